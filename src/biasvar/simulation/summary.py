"""From what each training size and noise level gave to a `Simulation`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.containers import take
from biasvar.core.finding import Finding
from biasvar.core.result import Provenance
from biasvar.simulation.findings import findings_on
from biasvar.simulation.fitting.experiment import Experiment, Outcome
from biasvar.simulation.inference.ranking import Ranking
from biasvar.simulation.inference.tails import bias_is_swamped, quantiles
from biasvar.simulation.inference.tally import Target
from biasvar.simulation.plan import RunPlan
from biasvar.simulation.result import Pointwise, Simulation, SingleFits
from biasvar.simulation.running import ProblemOutcomes

_QUANTILES = {"median": 0.5, "q05": 0.05, "q25": 0.25, "q75": 0.75, "q95": 0.95}
_MOST_LINES = 100
_MOST_ROWS_DRAWN = 2000
_MOST_SIZES_WITH_FITS = 10
_ROWS_KEPT_OF_A_SET = 150
_MOST_ROWS_REDRAWN = 200_000


def summarise(
    plan: RunPlan, found: Sequence[ProblemOutcomes], provenance: Provenance, model_warnings: Sequence[Finding]
) -> Simulation:
    def with_findings(study: Simulation, outcomes: Sequence[ProblemOutcomes]) -> Simulation:
        return replace(study, findings=(*findings_on(study, plan, outcomes), *model_warnings))

    studies = [with_findings(_on_one_problem(plan, outcomes, provenance), [outcomes]) for outcomes in found]
    levels = tuple(level for level in plan.problems if level is not None)
    if not levels:
        return studies[0]
    return with_findings(replace(studies[-1], noise_levels=levels, by_noise=tuple(studies)), found)


def _on_one_problem(plan: RunPlan, outcomes: ProblemOutcomes, provenance: Provenance) -> Simulation:
    problem, target, lineup = outcomes.experiment.problem, outcomes.experiment.sites.target, plan.lineup
    by_size, complexity = list(outcomes.by_size.values()), lineup.complexity
    rankings = [Ranking(one.terms, one.lines[1], one.repeats, one.failed, complexity, target.scale) for one in by_size]
    rows = [_columns(*row, target) for row in zip(plan.sizes, by_size, rankings, strict=True)]
    columns = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
    directions = lineup.directions
    if not lineup.named and not directions:
        columns["label"][:] = None
    kept = min(_MOST_LINES, *(outcome.lines.shape[1] for outcome in by_size))
    e_in_lines, e_out_lines = np.stack([outcome.lines[:, :kept] for outcome in by_size], axis=1)
    entries = [(one.name, settings) for one in lineup.contenders for settings in one.settings]
    param_name = next(iter(directions)) if len(directions) == 1 else None
    study = Simulation(
        provenance=provenance,
        method="exact" if plan.exact else "monte-carlo",
        problem=problem.name,
        task=problem.task,
        inputs=problem.inputs,
        loss=plan.loss.name,
        loss_label=plan.loss.label,
        param_name=param_name,
        direction=directions[param_name] if param_name else 0,
        values=tuple(settings.get(param_name or "") for _, settings in entries),
        sizes=plan.sizes,
        repeats=max(int(outcome.repeats.max()) for outcome in by_size),
        best_positions=tuple(ranking.best for ranking in rankings),
        tied=[],
        columns=columns,
        e_in_lines=e_in_lines,
        e_out_lines=e_out_lines,
        points=_pointwise(outcomes, np.isnan(columns["bias2"])),
        model_names=tuple(name for name, _ in entries if name is not None),
        settings=tuple(settings for _, settings in entries) if lineup.named or lineup.from_grid else (),
        directions=tuple(directions.items()),
        median_positions=tuple(map(Ranking.least, rankings, columns["e_out_median"])),
    )
    tied = [study.choice(position) for position in np.flatnonzero(rankings[-1].tied).tolist()]
    return replace(study, tied=list(dict.fromkeys(tied)) if lineup.named else tied)


def _columns(n: int, outcome: Outcome, ranking: Ranking, target: Target) -> dict[str, Array]:
    spread = quantiles(outcome.lines[1], list(_QUANTILES.values()))
    columns = {
        **{name: term.mean for name, term in outcome.terms.items()},
        **{f"{name}_se": term.standard_error for name, term in outcome.terms.items()},
        **{f"e_out_{name}": row for name, row in zip(_QUANTILES, spread, strict=True)},
        **({} if target.unshifted_weights is None else {"e_out_unshifted": outcome.unshifted}),
        "dof": outcome.dof,
        "rows_per_parameter": n / np.where(outcome.dof > 0, outcome.dof, np.nan),
        "label": ranking.labels(),
        "heavy_tails": outcome.heavy,
        "repeats": np.maximum(outcome.repeats - outcome.failed, 0),
        "failed": outcome.failed,
    }
    if outcome.repeats.any() and not target.loss.hard:
        # The average of k fits misses by variance / k, however small the jackknife finds its error.
        uncertainty = np.fmax(
            outcome.terms["bias2"].sampling_error, columns["variance"] / np.maximum(columns["repeats"], 1)
        )
        typical = np.minimum(columns["e_out_median"], _error_of_a_constant(target))
        swamped = bias_is_swamped(columns["bias2"], uncertainty, outcome.heavy, typical)
        swamped &= outcome.heavy | target.loss.quadratic  # Under other losses variance / k is only a rough guide.
        columns |= {name: np.where(swamped, np.nan, columns[name]) for name in ("bias2", "bias2_se")}
    return columns


def _error_of_a_constant(target: Target) -> float:
    """That of the best one. A bias² that is not known to within this says nothing."""
    constant = np.broadcast_to(target.weights @ target.truth, target.truth.shape)
    error = float((target.loss.divergence(target.truth, constant) + target.noise) @ target.weights)
    return error or np.inf


def _pointwise(outcomes: ProblemOutcomes, bias_missing: Array) -> Pointwise:
    experiment, sizes = outcomes.experiment, list(outcomes.by_size)
    sites, terms = experiment.sites, [outcome.pointwise for outcome in outcomes.by_size.values()]
    x, y = _training_sets(experiment, sizes[-1], 1, _MOST_ROWS_DRAWN)
    kept = [sizes[at] for at in _evenly(len(sizes), _MOST_SIZES_WITH_FITS)]
    single_fits = tuple(_single_fits(experiment, n, outcomes.by_size[n]) for n in kept)
    return Pointwise(
        x=_numbers(sites.X, sites.shown),
        shape=sites.shape,
        truth=sites.target.truth[sites.shown],
        noise=sites.target.noise[sites.shown],
        average=np.stack([term.average for term in terms]),
        bias2=np.where(bias_missing[..., None], np.nan, np.stack([term.bias2 for term in terms])),
        variance=np.stack([term.variance for term in terms]),
        fits=single_fits[-1].fits,
        sample_x=x[0],
        sample_y=y[0],
        by_size=single_fits,
        ranges=sites.ranges,
    )


def _single_fits(experiment: Experiment, n: int, outcome: Outcome) -> SingleFits:
    fits = outcome.fits.swapaxes(0, 1)
    if experiment.sites.shape is None:  # Training points cannot be drawn.
        return SingleFits(n, fits, np.empty((0, 0, 0)), np.empty((0, 0)))
    sets = min(len(outcome.fits), max(_MOST_ROWS_REDRAWN // n, 1))
    return SingleFits(n, fits, *_training_sets(experiment, n, sets, _ROWS_KEPT_OF_A_SET))


def _training_sets(experiment: Experiment, n: int, sets: int, most_rows: int) -> tuple[Array, Array]:
    """The inputs and targets of the first sets, as sets × rows [× inputs]."""
    trials, rows = experiment.trials(n, range(sets)), _evenly(n, most_rows)
    x = _numbers(trials.X, (n * np.arange(sets)[:, None] + rows).ravel())
    return x.reshape(sets, len(rows), x.shape[1]), experiment.problem.as_y(trials.targets[:, rows])


def _evenly(length: int, most: int) -> Array:
    """Up to `most` positions below `length`, with both ends."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(int)


def _numbers(X: object, rows: Array) -> Array:
    taken = take(X, rows)
    try:
        return np.asarray(taken, dtype=float).reshape(len(rows), -1)
    except (TypeError, ValueError):
        return np.empty((len(rows), 0))
