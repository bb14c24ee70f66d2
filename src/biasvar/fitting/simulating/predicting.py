"""Every value's predictions from each of some training sets, for any model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.data.sample import Sample
from biasvar.data.sites import is_matrix
from biasvar.errors import InputError
from biasvar.fitting.measuring import as_outputs
from biasvar.fitting.simulating.experiment import Experiment, Trials
from biasvar.fitting.solvers.refit import Refitted
from biasvar.fitting.solving import Solution
from biasvar.stats.arrays import Array

_MOST_ROWS_SCORED = 4096


@dataclass(eq=False)
class Predictions:
    """Sets × values × rows × outputs. NaN stands where a fit failed."""

    train: Array
    """On each set's first rows."""
    test: Array
    dof: Array | None = None
    """Sets × values, where the fits know their own."""
    error: Exception | None = None


def not_finite() -> Exception:
    return ValueError("predict gave NaN or infinite values")


def predict_each(experiment: Experiment, trials: Trials) -> Predictions:
    problem, values = experiment.problem, len(experiment.recipe.sweep)
    sets, n, outputs = trials.truth.shape
    # Rows that are drawn one by one are all alike, so some of them give an unbiased training error.
    scored = min(n, _MOST_ROWS_SCORED) if problem.design.exchangeable else n
    responses = np.empty((sets, values, scored + len(experiment.sites), outputs))
    predictions = Predictions(responses[:, :, :scored], responses[:, :, scored:])
    for index, sample, solution in _solutions(experiment, trials):
        positions = slice(None) if len(solution.positions) == values else solution.positions
        try:
            responses[index, positions] = _respond(solution, experiment, sample, trials.inputs(index, scored))
        except InputError:
            raise
        except Exception as error:
            responses[index, positions], predictions.error = np.nan, predictions.error or error
    return predictions


def _solutions(experiment: Experiment, trials: Trials) -> Iterator[tuple[int, Sample, Solution]]:
    problem, recipe = experiment.problem, experiment.recipe
    sample = Sample(
        trials.X, problem.as_y(trials.targets).ravel(), np.arange(problem.classes) if problem.classes else None
    )
    training_sets, seeds = list(np.arange(len(sample)).reshape(len(trials), -1)), trials.seeds.tolist()
    if recipe.solver is None or not recipe.solver.shares_sets:
        yield from ((solution.index, sample, solution) for solution in recipe.solve(sample, training_sets, seeds))
        return
    # These sets have no row in common, so a solver that would work on all of them together is given each alone.
    for index, (rows, seed) in enumerate(zip(training_sets, seeds, strict=True)):
        yield from (
            (index, sample, solution) for solution in recipe.solve(sample.take(rows), training_sets[:1], [seed])
        )


def _respond(solution: Solution, experiment: Experiment, sample: Sample, train: Any) -> Array:
    if isinstance(solution.fitted, Exception):
        raise solution.fitted
    method, sites = "predict", experiment.sites
    if sample.classes is not None and not sites.target.loss.hard:
        # A setting that is swept may decide whether there are probabilities.
        model = solution.fitted.model if isinstance(solution.fitted, Refitted) else experiment.recipe.learner.prototype
        method = "predict_proba" if hasattr(model, "predict_proba") else method
    if is_matrix(train):
        response = solution.respond(method, solution.inputs(np.concatenate([train, sites.X])))
    else:
        response = np.concatenate([solution.respond(method, solution.inputs(X)) for X in (train, sites.X)], axis=1)
    if sample.classes is None and response.ndim != 2:
        raise ValueError(f"predict gave {response[0, 0].size} outputs for a target with one")
    return as_outputs(response, sample)
