"""Dividing a list of fits into tasks, running them, and gathering their predictions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.engine.batch import Batch
from biasvar.engine.executor import Executor
from biasvar.engine.fits import Fit, Readout
from biasvar.engine.leaving_out import LeaveOneOut
from biasvar.engine.predictions import Predictions
from biasvar.engine.solving import shares_values, solver_for, suited_to
from biasvar.estimators.encoding import encoder_of, is_built_in
from biasvar.learners.learner import Learner

_MOST_SETS_IN_A_BATCH = 256
_MOST_CELLS_IN_A_RESPONSE = 2**26


def predict(
    executor: Executor,
    dataset: Dataset,
    learner: Learner,
    fits: Sequence[Fit],
    readout: Readout,
    stage: str,
    *,
    quiet: bool = False,
    wanted: Array | None = None,
) -> Predictions:
    """Make each fit at each value of the learner's sweep, or only where `wanted` (values × fits) is true."""
    learner = as_fitted(learner, dataset, readout)
    dataset = as_given_to(learner, dataset, readout)
    predictions = Predictions.blank(fits, len(readout.scorers), len(learner.sweep))
    if wanted is None and LeaveOneOut.suits(learner, fits, readout):
        rows = predictions.test_rows
        (closed,) = executor.run([LeaveOneOut(learner, rows, readout)], dataset, stage, quiet)
        predictions = predictions if closed is None else replace(closed, fits=list(fits))
    most = _values_at_a_time(dataset)
    rectangles = _rectangles(~predictions.made if wanted is None else wanted)
    shares = [share for rectangle in rectangles for share in _divide(learner, *rectangle, most)]
    tasks = [Batch(_narrowed(learner, values), [fits[at] for at in indices], readout) for values, indices in shares]
    for share, result in zip(shares, executor.run(tasks, dataset, stage, quiet), strict=True):
        predictions.absorb(result, *share)
    return predictions


def as_given_to(learner: Learner, dataset: Dataset, readout: Readout) -> Dataset:
    """Built-in models get weights that average one, and our encoder gets inputs that are parsed already."""
    if dataset.weights is not None and is_built_in(learner.prototype):
        dataset = dataset.with_relative_weights
    return dataset.with_parsed_inputs if _only_our_encoder_reads(learner, readout) else dataset


def _only_our_encoder_reads(learner: Learner, readout: Readout) -> bool:
    """Whether the inputs go nowhere else: to no scorer, and to no step that a sweep puts in the encoder's place."""
    if learner.factory is not None or encoder_of(learner.prototype) is None:
        return False
    replaces_it = learner.sweep.name in ("steps", learner.prototype.steps[0][0])
    return not replaces_it and not any(scorer.needs_model for scorer in readout.scorers)


def as_fitted(learner: Learner, dataset: Dataset, readout: Readout) -> Learner:
    """The learner, set to refit only if the dataset or a scorer leaves no other way."""
    if any(scorer.needs_model for scorer in readout.scorers) and not learner.refit_only:
        return replace(learner, refit_only=True)
    return suited_to(learner, dataset)


def fits_per_set(learner: Learner, dataset: Dataset) -> int:
    """How many fits the whole sweep takes on one training set, if no solver declines."""
    return math.ceil(len(learner.sweep) / (_values_at_a_time(dataset) if shares_values(learner) else 1))


def _values_at_a_time(dataset: Dataset) -> int:
    """A solver responds for all its values at once, which must fit in memory."""
    cells = dataset.y.size * (1 if dataset.classes is None else len(dataset.classes))
    return max(_MOST_CELLS_IN_A_RESPONSE // cells, 1)


def _rectangles(wanted: Array) -> Iterator[tuple[list[int], list[int]]]:
    """Values, with the fits that each of them needs."""
    alike: dict[bytes, list[int]] = {}
    for value in np.flatnonzero(wanted.any(axis=1)).tolist():
        alike.setdefault(wanted[value].tobytes(), []).append(value)
    return ((values, np.flatnonzero(wanted[values[0]]).tolist()) for values in alike.values())


def _divide(learner: Learner, values: list[int], fits: list[int], most: int) -> Iterator[tuple[list[int], list[int]]]:
    """Values and fits for each task: as few as they can be without repeating shared work."""
    solver = solver_for(learner)
    fits_at_once = _MOST_SETS_IN_A_BATCH if solver and solver.shares_sets and not learner.shared_steps else 1
    values_at_once = most if solver else len(values) if learner.shared_steps else 1
    for start in range(0, len(fits), fits_at_once):
        for first in range(0, len(values), values_at_once):
            yield values[first : first + values_at_once], fits[start : start + fits_at_once]


def _narrowed(learner: Learner, values: list[int]) -> Learner:
    if len(values) == len(learner.sweep):
        return learner
    refit_only = not (solver_for(learner) or learner.shared_steps)
    return replace(learner, sweep=learner.sweep.at(values), refit_only=refit_only)
