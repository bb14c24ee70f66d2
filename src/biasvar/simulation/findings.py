"""What the reader of a simulation should know. Arrays here are noise levels × sizes × values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.finding import Finding, failure_findings
from biasvar.core.losses import CLIP
from biasvar.errors import abridged
from biasvar.learners.edges import edge_findings
from biasvar.simulation.design import Given, Independent, PointsRequest, Sampled, Uniform
from biasvar.simulation.fitting.experiment import Outcome
from biasvar.simulation.fitting.stacked import own_models
from biasvar.simulation.plan import RunPlan
from biasvar.simulation.result import Simulation
from biasvar.simulation.running import ProblemOutcomes

_MOST_NAMED = 6
_MOST_AXES_NAMED = 2
_CLEAR_Z_SCORE = 3
_ROUND_OFF = 1e-9
_POINTS_TO_CHECK_A_DOMAIN = 2048
_MOST_OUTSIDE, _LEAST_COVERED = 1e-3, 0.8
"""A distribution fits a domain if this share of its points lies outside, and it spans this share of each input."""


def findings_on(study: Simulation, plan: RunPlan, found: Sequence[ProblemOutcomes]) -> Iterator[Finding]:
    checks = _Checks(study, plan, found)
    yield from checks.failures()
    yield from checks.heavy_tails()
    yield from checks.missing_bias()
    yield from checks.clipping()
    yield from checks.too_many_coefficients()
    yield from checks.training_error_above_test()
    yield from checks.edges()
    yield from checks.ignored_domain()
    yield from checks.missed_tolerance()


@dataclass(frozen=True, eq=False)
class _Checks:
    study: Simulation
    plan: RunPlan
    found: Sequence[ProblemOutcomes]

    def failures(self) -> list[Finding]:
        failed = self._column("failed")
        first = next((outcome.error for outcome in self._outcomes if outcome.error is not None), None)
        fits = sum(int(np.maximum(outcome.repeats, 1).sum()) for outcome in self._outcomes)
        return [] if first is None else failure_findings([first] * int(failed.sum()), fits, self._where(failed > 0))

    def heavy_tails(self) -> Iterator[Finding]:
        if not (heavy := self._column("heavy_tails")).any():
            return
        mean, median = (self._column(name)[heavy] for name in ("e_out", "e_out_median"))
        worst, study = np.argmax(mean - median), self.study
        message = (
            f"A few extreme fits dominate the mean error{self._where(heavy)}, so neither it nor its standard error "
            f"can be trusted there. Go by the median: where the mean is {mean[worst]:.3g}, it is {median[worst]:.3g}."
        )
        if len(study.values) > 1 and (pick := study.median_positions[-1]) is not None:
            agrees = pick == study.best_positions[-1]
            message += f" The median {'also ' * agrees}picks {self._words(pick)}{self._headline_cell}."
        # Extreme fits far from the best value do not put the choice of it in doubt.
        settled = bool(np.isin(self._column("label")[heavy], ("underfitting", "overfitting")).all())
        values = [study.choice(at) for at in np.unique(np.nonzero(heavy)[2]).tolist()]
        yield Finding("heavy_tails", message, details={"values": values}, settled=settled)

    def missing_bias(self) -> Iterator[Finding]:
        if (missing := np.isnan(self._column("bias2")) & np.isfinite(self._column("e_out"))).any():
            message = (
                f"The bias cannot be estimated{self._where(missing)}, and is left out. The fits vary so much there "
                "that the sampling error of their average hides it."
            )
            yield Finding("bias_not_estimable", message)

    def clipping(self) -> Iterator[Finding]:
        e_out = self._column("e_out")
        if (dominated := np.reshape([outcome.clipped for outcome in self._outcomes], e_out.shape) > e_out / 2).any():
            message = (
                f"Most of the {self.study.loss_label}{self._where(dominated)} comes from "
                f"predictions of 0, which are taken as {CLIP:g}. The default loss needs no such choice."
            )
            yield Finding("clipped_probabilities", message, details={"clip": CLIP})

    def too_many_coefficients(self) -> Iterator[Finding]:
        counts = []
        for learner in self.plan.learners:
            own = [0 if model.alpha else model.coefficients(self.study.inputs) for model in own_models(learner)]
            counts += own or [0] * len(learner.sweep)
        many = np.array([[[counts[at] > n for at in self.plan.order] for n in self.study.sizes]] * len(self.found))
        if many.any():
            message = (
                f"There are more coefficients than training points{self._where(many)}. Many curves then pass "
                "through every point, and the figures are those of one of them. Raise n, or set alpha."
            )
            yield Finding("too_many_coefficients", message)

    def training_error_above_test(self) -> Iterator[Finding]:
        e_in, gap, gap_se = map(self._column, ("e_in", "gap", "gap_se"))
        round_off = _ROUND_OFF * (e_in + _ROUND_OFF * self.found[0].experiment.sites.target.scale)
        above = -gap > _CLEAR_Z_SCORE * gap_se + round_off
        problem = self.found[0].experiment.problem
        # On one distribution the two differ this way only by chance, which a few repeats cannot rule out.
        if not above.any() or (problem.design.exchangeable and not problem.shifted):
            return
        if problem.shifted:
            cause = "The test inputs have a design of their own, and lie where the error is lower."
        elif problem.design.fixed:
            points = "given points" if isinstance(problem.design, Given) else "grid's points, ends included,"
            cause = f"The {points} are harder for such a fit than the uniform test points."
        else:
            cause = "The sampler spreads the rows of a small set differently from those of the larger test set."
        message = f"The training error is above the test error{self._where(above)}. {cause}"
        yield Finding("training_error_above_test", message)

    def edges(self) -> Iterator[Finding]:
        if (best := self.study.best_positions[-1]) is None:
            return
        name = self.study.model_names[best] if self.study.model_names else None
        contender = next(one for one in self.plan.lineup.contenders if one.name == name)
        for parameter, value in self.study.settings_at(best).items():
            sweep = contender.sweeps[parameter]
            yield from edge_findings(contender.learner, str(sweep.name), sweep.values, value)

    def ignored_domain(self) -> Iterator[Finding]:
        problem = self.found[0].experiment.problem
        if problem.domain is None or not isinstance(problem.design, Independent | Sampled):
            return
        if isinstance(problem.test_design, Uniform) and np.array_equal(problem.test_design.domain, problem.domain):
            return
        points = problem.design.test_points(PointsRequest(_POINTS_TO_CHECK_A_DOMAIN, np.random.default_rng(0)))
        low, high = problem.domain.T
        outside = float(points.weights @ ((low > points.X) | (high < points.X)).any(axis=1))
        likely = points.X[points.weights > _MOST_OUTSIDE / len(points.weights)]
        narrow = (np.isfinite(high - low) & (np.ptp(likely, axis=0) < _LEAST_COVERED * (high - low))).any()
        if outside > _MOST_OUTSIDE or narrow:
            fact = f"{outside:.1%} of them lie outside it" if outside > _MOST_OUTSIDE else "they fill only part of it"
            message = (
                f"The design ignores the domain: the inputs come from its own distribution, and {fact}. "
                "For uniform inputs on the domain, use the design 'random'."
            )
            yield Finding("domain_ignored", message, details={"outside": outside})

    def missed_tolerance(self) -> Iterator[Finding]:
        if (tolerance := self.plan.precision.tolerance) is None:
            return
        if (reached := max(outcomes.largest_error() for outcomes in self.found)) > tolerance:
            message = (
                f"The largest standard error is {reached:.2g}, above the tolerance of {tolerance:.2g}, "
                "which is out of reach. Allow more repeats or test points, or a larger tolerance."
            )
            yield Finding("tolerance_missed", message, details={"tolerance": tolerance, "reached": reached})

    @property
    def _outcomes(self) -> list[Outcome]:
        return [outcome for outcomes in self.found for outcome in outcomes.by_size.values()]

    def _column(self, name: str) -> Array:
        return self.study[name].reshape(len(self.found), len(self.study.sizes), -1)

    @property
    def _headline_cell(self) -> str:
        """Words for the largest size and noise level, where there are others."""
        axes = (("n", self.study.sizes), ("noise", self.study.noise_levels))
        places = [f"{name} = {labels[-1]:g}" for name, labels in axes if len(labels) > 1]
        return f" at {' and '.join(places)}" if places else ""

    def _words(self, position: int) -> str:
        settings = ", ".join(f"{name} = {_shown(value)}" for name, value in self.study.settings_at(position).items())
        return " with ".join(filter(None, [*self.study.model_names[position : position + 1], settings]))

    def _where(self, marked: Array) -> str:
        """Words for some cells: the labels along each axis that any of them has, or with many axes an example."""
        study, places = self.study, []
        levels, rows, positions = (np.unique(axis).tolist() for axis in np.nonzero(marked))
        axes = {"model": [repr(study.model_names[at]) for at in positions]} if len(study.models) > 1 else {}
        for at in positions if len(study.values) > 1 else ():
            for name, value in study.settings_at(at).items():
                axes.setdefault(name, []).append(_shown(value))
        for name, labels, found in (("n", study.sizes, rows), ("noise", study.noise_levels, levels)):
            axes |= {name: [_shown(labels[at]) for at in found]} if len(labels) > 1 else {}
        for name, listed in axes.items():
            places.append(f"{name} = {abridged(list(dict.fromkeys(listed)), _MOST_NAMED)}")
        if marked.sum() > 1 and (len(places) > _MOST_AXES_NAMED or (len(study.models) > 1 and len(places) > 1)):
            first = (np.arange(marked.size) == marked.argmax()).reshape(marked.shape)
            return f" in {marked.sum():,} of {marked.size:,} cases, such as{self._where(first).removeprefix(' at')}"
        return f" at {(', ' if len(places) > _MOST_AXES_NAMED else ' and ').join(places)}" if places else ""


def _shown(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else repr(value)
