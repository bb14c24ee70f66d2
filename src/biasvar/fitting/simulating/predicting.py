"""Every value's predictions from each of some training sets, for any model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.data.containers import take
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


def predict_each(experiment: Experiment, trials: Trials) -> Predictions:
    problem, recipe = experiment.problem, experiment.recipe
    sets, n, outputs = trials.truth.shape
    # Rows that are drawn one by one are all alike, so some of them give an unbiased training error.
    scored = min(n, _MOST_ROWS_SCORED) if problem.design.exchangeable else n
    responses = np.empty((sets, len(recipe.sweep), scored + len(experiment.sites), outputs))
    predictions = Predictions(responses[:, :, :scored], responses[:, :, scored:])
    classes = np.arange(problem.classes) if problem.classes else None
    y, rows = problem.as_y(trials.targets), np.arange(n)
    soft = classes is not None and not experiment.sites.target.loss.hard
    offered = recipe.learner.offers("predict_proba")
    for index, seed in enumerate(trials.seeds.tolist()):
        sample = Sample(trials.inputs(index), y[index], classes)
        queries = _queries(take(sample.X, rows[:scored]), experiment.sites.X)
        for solution in recipe.solve(sample, [rows], [seed]):
            try:
                response = _respond(solution, queries, sample, soft, offered)
            except InputError:
                raise
            except Exception as error:
                response, predictions.error = np.array(np.nan), predictions.error or error
            responses[index, slice(None) if len(solution.positions) == len(recipe.sweep) else solution.positions] = (
                response
            )
    return predictions


def _queries(train: Any, test: Any) -> list[Any]:
    return [np.vstack([train, test])] if is_matrix(train) else [train, test]


def _respond(solution: Solution, queries: list[Any], sample: Sample, soft: bool, offered: bool) -> Array:
    if isinstance(solution.fitted, Exception):
        raise solution.fitted
    if isinstance(solution.fitted, Refitted):  # A setting that is swept may decide whether there are probabilities.
        offered = hasattr(solution.fitted.model, "predict_proba")
    parts = [solution.respond("predict_proba" if soft and offered else "predict", solution.inputs(X)) for X in queries]
    response = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    if sample.classes is None and response.ndim != 2:
        raise ValueError(f"predict gave {response[0, 0].size} outputs for a target with one")
    return as_outputs(response, sample)
