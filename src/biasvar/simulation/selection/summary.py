"""From the measures of every training set to a `Selection`: the rules' choices, their cost, and the findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import student
from biasvar.core.finding import Finding, failure_findings
from biasvar.core.result import Provenance
from biasvar.errors import InputError, abridged, listed
from biasvar.learners.complexity import direction, magnitudes, parameter_named
from biasvar.learners.edges import edge_findings
from biasvar.simulation.fitting.experiment import Experiment
from biasvar.simulation.fitting.responding import not_finite
from biasvar.simulation.inference.means import mean_and_error
from biasvar.simulation.inference.ranking import LEVEL
from biasvar.simulation.inference.tails import heavy_tails, quantiles
from biasvar.simulation.selection.measures import Measures
from biasvar.simulation.selection.result import Selection
from biasvar.simulation.selection.rules import BY_PENALTY, Rule, choices, estimates, needs_of, simplest_within

_MOST_SAMPLES = 300
_MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Contest:
    """The rules, side by side on the same training sets. Arrays are sets × values, or sets × rules."""

    experiment: Experiment
    n: int
    rules: tuple[Rule, ...]
    measures: Measures

    def result(self, provenance: Provenance, method: str, cv: int, warnings: list[Finding]) -> Selection:
        if (self._chosen < 0).all():
            raise self.measures.error or InputError(
                f"No rule can choose at n = {self.n:,}: every fit passes through its points, or overflows. "
                "Raise n, or add simpler values."
            )
        problem, sweep, loss = self.experiment.problem, self.experiment.learner.sweep, self.experiment.sites.target.loss
        return Selection(
            provenance=provenance,
            findings=(*self._findings(), *warnings),
            method=method,
            problem=problem.name,
            task=problem.task,
            loss=loss.name,
            loss_label=loss.label,
            n=self.n,
            cv=cv,
            repeats=len(self._e_out),
            param_name=sweep.name,
            direction=self._direction,
            values=sweep.values,
            best_position=self._best,
            rules=self._names,
            columns=self._columns,
            counts=self._counts,
            by_value=self._curves(),
            claimed_samples=self._claimed[:_MOST_SAMPLES].T.copy(),
            e_out_samples=self._at_choices(self._e_out)[:_MOST_SAMPLES].T.copy(),
        )

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(rule.name for rule in self.rules)

    @property
    def _scale(self) -> float:
        return self.experiment.sites.target.scale

    @cached_property
    def _e_out(self) -> Array:
        target = self.experiment.sites.target
        return np.where(np.isfinite(self.measures.excess), self.measures.excess + target.noise @ target.weights, np.nan)

    @cached_property
    def _direction(self) -> int:
        return direction(self.experiment.learner, self.experiment.learner.sweep.name)

    @cached_property
    def _complexity(self) -> Array:
        """Each value's rank. Where the parameter's direction is not known, a closer fit in training is more complex."""
        learner = self.experiment.learner
        parameter = parameter_named(learner, learner.sweep.name)
        sizes = magnitudes(learner.sweep.values, parameter) if self._direction else None
        order = -mean_and_error(self.measures.e_in)[0] if sizes is None else self._direction * np.array(sizes)
        return np.argsort(np.argsort(order, kind="stable"))

    @cached_property
    def _best(self) -> int:
        """A value that failed where another ran is never the best."""
        failed = np.isnan(self._e_out).sum(axis=0)
        means = np.where(failed == failed.min(), mean_and_error(self._e_out)[0], np.nan)
        return int(simplest_within(means[None], 0, self._complexity, self._scale)[0])

    @cached_property
    def _estimates(self) -> list[Array]:
        """For each rule. It cannot choose a value whose fit to all the rows failed."""
        own = (estimates(rule, self.measures, needs_of(self.rules), self.n) for rule in self.rules)
        return [np.where(np.isfinite(scores + self._e_out), scores, np.nan) for scores in own]

    @cached_property
    def _chosen(self) -> Array:
        shared = self.measures, needs_of(self.rules), self._complexity, self._scale
        pairs = zip(self.rules, self._estimates, strict=True)
        return np.column_stack([choices(rule, scores, *shared) for rule, scores in pairs])

    @cached_property
    def _counts(self) -> Array:
        return np.array([np.bincount(own[own >= 0], minlength=len(self._complexity)) for own in self._chosen.T])

    def _at_choices(self, by_value: Array) -> Array:
        everywhere = np.broadcast_to(by_value, self._e_out.shape)
        return np.where(self._chosen >= 0, np.take_along_axis(everywhere, self._chosen, axis=1), np.nan)

    @cached_property
    def _claimed(self) -> Array:
        return np.column_stack([self._at_choices(scores)[:, at] for at, scores in enumerate(self._estimates)])

    @cached_property
    def _point_spread(self) -> Array:
        """Values × blocks: deviations whose squares sum to the squared error that the test points add to `e_out`."""
        blocks, fits = self.measures.point_spread.shape[1], np.isfinite(self._e_out).sum(axis=0)
        return self.measures.point_spread / np.maximum(fits, 1)[:, None] / np.sqrt(max(blocks * (blocks - 1), 1))

    @cached_property
    def _columns(self) -> dict[str, Array]:
        e_out, best, repeats = self._at_choices(self._e_out), self._best, self._counts.sum(axis=1)
        # The test points' error is the best value's, scaled. That of another value may come from fits never chosen.
        excess = mean_and_error(self._at_choices(self.measures.excess))[0]
        own_excess = mean_and_error(self.measures.excess[:, best])[0]
        best_spread = np.linalg.norm(self._point_spread[best])
        spread = best_spread * (excess / own_excess if own_excess > 0 else 1)
        means = {
            "picks_best": (self._at_choices(self._complexity == self._complexity[best]), 0),
            "e_out": (e_out, spread),
            "regret": (e_out - self._e_out[:, [best]], spread - best_spread),
            "hindsight_regret": (e_out - np.fmin.reduce(self._e_out, axis=1, keepdims=True), spread - best_spread),
            "claimed": (self._claimed, 0),
            "optimism": (e_out - self._claimed, spread),
        }
        summaries = {name: mean_and_error(samples) for name, (samples, _) in means.items()}
        return {
            **{name: mean for name, (mean, _) in summaries.items()},
            **{f"{name}_se": np.hypot(error, means[name][1]) for name, (_, error) in summaries.items()},
            "picks_simpler": mean_and_error(self._at_choices(self._complexity < self._complexity[best]))[0],
            "picks_more_complex": mean_and_error(self._at_choices(self._complexity > self._complexity[best]))[0],
            "e_out_median": quantiles(e_out, [0.5])[0],
            "claim_rmse": np.sqrt(mean_and_error((e_out - self._claimed) ** 2)[0]),
            "heavy_tails": heavy_tails(e_out, summaries["e_out"][0], self._scale),
            "repeats": repeats,
        }

    def _curves(self) -> dict[str, Array]:
        curves = {"dof": mean_and_error(self.measures.dof)[0]}
        samples = {"e_in": self.measures.e_in, "e_out": self._e_out}
        samples.update(zip(self._names, self._estimates, strict=True))
        for name, own in samples.items():
            curves[name], curves[f"{name}_se"] = mean_and_error(own)
            curves[f"{name}_median"] = quantiles(own, [0.5])[0]
        curves["e_out_se"] = np.hypot(curves["e_out_se"], np.linalg.norm(self._point_spread, axis=1))
        return curves | {"heavy_tails": heavy_tails(self._e_out, curves["e_out"], self._scale)}

    def _findings(self) -> Iterator[Finding]:
        for findings in (self._heavy_tails, self._failures, self._undecided, self._ties, self._edge):
            yield from findings()

    def _edge(self) -> list[Finding]:
        learner, sweep = self.experiment.learner, self.experiment.learner.sweep
        return edge_findings(learner, sweep.name, sweep.values, sweep.values[self._best]) if sweep.name else []

    def _failures(self) -> list[Finding]:
        resampled = [
            scores for name, scores in zip(self._names, self._estimates, strict=True) if name not in BY_PENALTY
        ]
        failed = np.isnan([self._e_out, *resampled]).any(axis=0)
        sweep = self.experiment.learner.sweep
        values = [str(sweep.values[at]) for at in np.flatnonzero(failed.any(axis=0))]
        where = f" at {sweep.name} = {abridged(values, _MOST_NAMED)}" if values and sweep.name else ""
        return failure_findings([self.measures.error or not_finite()] * int(failed.sum()), failed.size, where)

    def _undecided(self) -> Iterator[Finding]:
        if (missed := len(self._chosen) - self._columns["repeats"]).any():
            names = [self._names[at] for at in np.flatnonzero(missed)]
            message = (
                f"On up to {missed.max():,} of {len(self._chosen):,} training sets, {listed(names)} could score no "
                "value, as every fit failed or passed through its points. Those sets are left out for them."
            )
            yield Finding("no_choice", message, details={"rules": names})

    def _heavy_tails(self) -> Iterator[Finding]:
        if (heavy := np.flatnonzero(self._columns["heavy_tails"])).size:
            mean, median = (self._columns[name][heavy] for name in ("e_out", "e_out_median"))
            worst, names = np.argmax(mean - median), [self._names[at] for at in heavy]
            message = (
                f"Now and then {listed(names)} chose a fit with an extreme error. Those few dominate the "
                f"mean error and the regret, which another seed would change: where the mean is {mean[worst]:.3g}, "
                f"the median is {median[worst]:.3g}. How often each value is chosen is not affected."
            )
            yield Finding("heavy_tails", message, details={"rules": names})

    def _ties(self) -> Iterator[Finding]:
        gaps = self._e_out - self._e_out[:, [self._best]]
        mean, error = mean_and_error(gaps)
        error = np.hypot(error, np.linalg.norm(self._point_spread - self._point_spread[self._best], axis=1))
        # An extreme fit swells the standard error as much as the mean, which is no tie.
        steady = ~heavy_tails(self._e_out, mean_and_error(self._e_out)[0], self._scale)
        tied = (mean <= student(len(gaps), LEVEL) * error) & steady
        sweep = self.experiment.learner.sweep
        if values := [sweep.values[at] for at in np.flatnonzero(tied) if at != self._best]:
            message = (
                f"The best value is statistically tied with {abridged(list(map(str, values)), _MOST_NAMED)}, "
                "so the regret says more than how often a rule picks the best."
            )
            yield Finding("tied_best", message, details={"values": values})
