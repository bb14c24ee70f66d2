"""Carrying out a simulation's plan: every learner at every size, on each problem."""

from dataclasses import dataclass

import numpy as np

from biasvar import limits
from biasvar.core.finding import Finding
from biasvar.engine.executor import Executor
from biasvar.simulation.design import PointsRequest
from biasvar.simulation.fitting.exact import exact
from biasvar.simulation.fitting.experiment import Experiment, Outcome
from biasvar.simulation.fitting.monte_carlo import Effort, monte_carlo
from biasvar.simulation.fitting.runs import Run, SmootherRun, StackedRun
from biasvar.simulation.fitting.stacked import stacked_terms
from biasvar.simulation.plan import RunPlan
from biasvar.simulation.problem import Problem
from biasvar.simulation.sites import Sites

_USUAL_REPEATS = {Run: 200, StackedRun: 1000, SmootherRun: 1000}
_MOST_REPEATS_FOR_A_TOLERANCE = 1_000_000
_MOST_POINTS_FOR_A_TOLERANCE = 2**17
_POINTS_SAFETY_FACTOR = 3
"""Half of the squared tolerance is the test points' share, which calls for 2. Their error is itself an estimate."""
_MOST_INPUTS_FOR_EXACT_QUADRATURE = 3


@dataclass(frozen=True, eq=False)
class ProblemOutcomes:
    """What all the learners gave on one problem."""

    experiment: Experiment
    """The first learner's. The problem, the points and the training sets are those of all."""
    by_size: dict[int, Outcome]

    def largest_error(self, kind: str = "standard_error") -> float:
        return max(outcome.largest_error(kind) for outcome in self.by_size.values())


def carry_out(plan: RunPlan, executor: Executor) -> tuple[list[ProblemOutcomes], list[Finding]]:
    """The outcomes at each noise level, and the models' warnings. If every fit fails, the first error is raised."""
    problems, found = list(plan.problems.values()), []
    for done, problem in enumerate(problems, 1):
        points = plan.test_points
        while True:
            outcomes = _outcomes(plan, executor, sites_for(plan, problem, points), problem, len(problems) - done)
            if (needed := _points_needed(plan, outcomes, points)) <= points:
                break
            points = needed
        found.append(outcomes)
    everything = [outcome for outcomes in found for outcome in outcomes.by_size.values()]
    if all(np.isnan(outcome.terms["e_out"].mean).all() for outcome in everything):
        raise next(outcome.error for outcome in everything if outcome.error is not None)
    return found, executor.findings()


def sites_for(plan: RunPlan, problem: Problem, points: int) -> Sites:
    outputs = len(plan.lineup) * max(problem.classes, 1)
    limits.SAMPLE_CELLS.check(points * problem.inputs, "The set of test points")
    limits.PREDICTIONS.check(points * outputs, "Each repeat")
    request = PointsRequest(
        points, np.random.default_rng([plan.seed, 0]), _MOST_INPUTS_FOR_EXACT_QUADRATURE if plan.exact else 1
    )
    tested = problem.test_design.test_points(request)
    sites = Sites.of(problem, plan.loss, tested, problem.design.test_points(request) if problem.shifted else None)
    limits.PREDICTIONS.check(len(plan.problems) * len(plan.sizes) * len(sites.shown) * outputs, "The result")
    return sites


def _points_needed(plan: RunPlan, outcomes: ProblemOutcomes, points: int) -> int:
    """More than `points` if their sampling error, which no repeat lessens, keeps the tolerance from being met."""
    tolerance, problem = plan.precision.tolerance, outcomes.experiment.problem
    if tolerance is None or plan.precision.test_points is not None or outcomes.largest_error() <= tolerance:
        return points
    share = (outcomes.largest_error("points_error") / tolerance) ** 2
    if share < 0.5:
        return points
    room = limits.PREDICTIONS.most // (2 * max(len(plan.lineup) * max(problem.classes, 1), problem.inputs))
    return min(points * 2 ** int(np.ceil(np.log2(_POINTS_SAFETY_FACTOR * share))), _MOST_POINTS_FOR_A_TOLERANCE, room)


def _outcomes(plan: RunPlan, executor: Executor, sites: Sites, problem: Problem, problems_left: int) -> ProblemOutcomes:
    experiments = [
        Experiment(problem, learner, sites, plan.seed, len(plan.lineup) - len(learner.sweep))
        for learner in plan.learners
    ]
    runs = {n: [_run_for(plan, experiment, n) for experiment in experiments] for n in plan.sizes}
    efforts = {n: _effort(plan, runs[n]) for n in plan.sizes}
    # How many repeats a tolerance will take is not known beforehand, and a closed form costs about one.
    known = not plan.exact and plan.precision.tolerance is None
    costs = [run.over([0, efforts[n].repeats if known else 1]).cost for n in plan.sizes for run in runs[n]]
    later, by_size = problems_left * sum(costs), {}
    for n in plan.sizes:
        parts = []
        for experiment, run in zip(experiments, runs[n], strict=True):
            costs.pop(0)
            executor.progress.foresee(later + sum(costs))
            parts.append(
                exact(executor, experiment, n) if plan.exact else monte_carlo(executor, experiment, run, efforts[n])
            )
        by_size[n] = Outcome.joined(parts, plan.order)
    return ProblemOutcomes(experiments[0], by_size)


def _run_for(plan: RunPlan, experiment: Experiment, n: int) -> Run:
    linear = plan.is_linear(experiment.learner, n)
    kind = SmootherRun if linear else Run if stacked_terms(experiment, n) is None else StackedRun
    return kind(n, len(experiment.learner.sweep))


def _effort(plan: RunPlan, runs: list[Run]) -> Effort:
    """The slowest learner sets the usual repeats for all, so that they are compared on the same training sets."""
    tolerance = plan.precision.tolerance
    usual = min(_USUAL_REPEATS[type(run)] for run in runs) if tolerance is None else _MOST_REPEATS_FOR_A_TOLERANCE
    return Effort(plan.precision.repeats or usual, tolerance)
