"""Every value's predictions from each of some training sets, for any model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.data.containers import take
from biasvar.data.sample import Sample
from biasvar.data.sites import is_matrix
from biasvar.errors import InputError
from biasvar.fitting.batch import as_outputs
from biasvar.fitting.simulating.experiment import Experiment, Trials
from biasvar.fitting.solvers.refit import Refitted
from biasvar.fitting.solving import Solution
from biasvar.models.basis import BasisRegressor
from biasvar.stats.arrays import Array

_MOST_ROWS_SCORED = 2048


@dataclass(eq=False)
class Predictions:
    """Sets × values × rows × outputs. NaN stands where a fit failed."""

    train: Array
    """On each set's first rows."""
    test: Array
    dof: Array
    """Sets × values: NaN, unless the fit knows its own."""
    elsewhere: Array | None = None
    """On the first rows of the next set, whose noise the fit has not seen. The last set's next is the first."""
    error: Exception | None = None


def not_finite() -> Exception:
    return ValueError("predict gave NaN or infinite values")


def predict_each(experiment: Experiment, trials: Trials) -> Predictions:
    design, values = experiment.problem.design, len(experiment.recipe.sweep)
    sets, n, outputs = trials.truth.shape
    # Rows that are drawn one by one are all alike, so some of them give an unbiased training error.
    scored = min(n, _MOST_ROWS_SCORED) if design.exchangeable else n
    shifts = np.arange(1 if design.fixed or sets == 1 else 2)[:, None]
    responses = np.empty((sets, values, len(shifts) * scored + len(experiment.sites), outputs))
    train, test = np.split(responses, [len(shifts) * scored], axis=2)
    predictions = Predictions(train[:, :, :scored], test, np.full((sets, values), np.nan))
    predictions.elsewhere = train[:, :, -scored:] if sets > 1 else None
    for index, sample, solution in _solutions(experiment, trials):
        positions = slice(None) if len(solution.positions) == values else solution.positions
        rows = ((index + shifts) % sets * n + np.arange(scored)).ravel()
        try:
            responses[index, positions] = _respond(solution, experiment, sample, take(trials.X, rows))
        except InputError:
            raise
        except Exception as error:
            responses[index, positions], predictions.error = np.nan, predictions.error or error
        if isinstance(model := getattr(solution.fitted, "model", None), BasisRegressor):
            predictions.dof[index, positions] = model.dof_
    return predictions


def _solutions(experiment: Experiment, trials: Trials) -> Iterator[tuple[int, Sample, Solution]]:
    problem, recipe = experiment.problem, experiment.recipe
    classes = np.arange(problem.classes) if problem.classes else None
    sample = Sample(trials.X, problem.as_y(trials.targets).ravel(), classes)
    sets, seeds = list(np.arange(len(sample)).reshape(len(trials), -1)), trials.seeds.tolist()
    if recipe.solver is None or not recipe.solver.shares_sets:
        yield from ((solution.index, sample, solution) for solution in recipe.solve(sample, sets, seeds))
        return
    # These sets have no row in common, so a solver that would work on all of them together is given each alone.
    for index, (rows, seed) in enumerate(zip(sets, seeds, strict=True)):
        yield from ((index, sample, solution) for solution in recipe.solve(sample.take(rows), sets[:1], [seed]))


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
