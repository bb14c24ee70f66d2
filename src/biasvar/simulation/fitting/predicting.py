"""Every value's predictions from each of some training sets, for any model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.containers import take
from biasvar.core.dataset import Dataset
from biasvar.engine.failure import ModelFailure
from biasvar.engine.solving import Solution, solve, solver_for
from biasvar.simulation.fitting.experiment import Experiment, Trials
from biasvar.simulation.fitting.responding import cause_of, respond
from biasvar.simulation.sites import is_matrix

_MOST_ROWS_SCORED = 2048


@dataclass(eq=False)
class SetPredictions:
    """Sets × values × rows × outputs. NaN stands where a fit failed."""

    train: Array
    """On each set's first rows."""
    test: Array
    dof: Array
    """Sets × values: NaN, unless the fit knows its own."""
    elsewhere: Array | None = None
    """On the first rows of the next set, whose noise the fit has not seen. The last set's next is the first."""
    error: Exception | None = None


def predict_each(experiment: Experiment, trials: Trials) -> SetPredictions:
    design, values = experiment.problem.design, len(experiment.learner.sweep)
    sets, n, outputs = trials.truth.shape
    # Rows that are drawn one by one are all alike, so some of them give an unbiased training error.
    scored = min(n, _MOST_ROWS_SCORED) if design.exchangeable else n
    shifts = np.arange(1 if design.fixed or sets == 1 else 2)[:, None]
    responses = np.empty((sets, values, len(shifts) * scored + len(experiment.sites), outputs))
    train, test = np.split(responses, [len(shifts) * scored], axis=2)
    predictions = SetPredictions(train[:, :, :scored], test, np.full((sets, values), np.nan))
    predictions.elsewhere = train[:, :, -scored:] if sets > 1 else None
    for index, sample, solution in _solutions(experiment, trials):
        positions = slice(None) if len(solution.positions) == values else solution.positions
        rows = ((index + shifts) % sets * n + np.arange(scored)).ravel()
        try:
            responses[index, positions] = _on_rows_and_sites(solution, experiment, sample, take(trials.X, rows))
        except ModelFailure as failure:
            error = cause_of(failure)
            responses[index, positions], predictions.error = np.nan, predictions.error or error
        model: Any = getattr(solution.fitted, "model", None)
        if type(model).__module__.startswith("biasvar.") and hasattr(model, "dof_"):
            predictions.dof[index, positions] = model.dof_
    return predictions


def _solutions(experiment: Experiment, trials: Trials) -> Iterator[tuple[int, Dataset, Solution]]:
    problem, learner = experiment.problem, experiment.learner
    classes = np.arange(problem.classes) if problem.classes else None
    sample = Dataset(trials.X, problem.as_y(trials.targets).ravel(), classes)
    sets, seeds = list(np.arange(len(sample)).reshape(len(trials), -1)), trials.seeds.tolist()
    if (solver := solver_for(learner)) is None or not solver.shares_sets:
        yield from ((solution.index, sample, solution) for solution in solve(learner, sample, sets, seeds))
        return
    # These sets have no row in common, so a solver that would work on all of them together is given each alone.
    for index, (rows, seed) in enumerate(zip(sets, seeds, strict=True)):
        yield from ((index, sample, solution) for solution in solve(learner, sample.take(rows), sets[:1], [seed]))


def _on_rows_and_sites(solution: Solution, experiment: Experiment, sample: Dataset, train: Any) -> Array:
    if isinstance(solution.fitted, Exception):
        raise ModelFailure(solution.fitted)
    # One call is quicker than two, but only arrays can be joined.
    tables = [np.concatenate([train, experiment.sites.X])] if is_matrix(train) else [train, experiment.sites.X]
    responses = [respond(solution, experiment, sample, solution.inputs(X)) for X in tables]
    return responses[0] if len(responses) == 1 else np.concatenate(responses, axis=1)
