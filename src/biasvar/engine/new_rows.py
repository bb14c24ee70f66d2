"""Fitting on rows of the dataset, and predicting rows that are not in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from biasvar.core.dataset import Dataset
from biasvar.core.parsed import ParsedRows, parsed
from biasvar.engine.batch import checked_response
from biasvar.engine.executor import Executor
from biasvar.engine.failure import ModelFailure, portable
from biasvar.engine.fits import Fit, Readout, cost_of
from biasvar.engine.outputs import as_outputs
from biasvar.engine.predicting import as_given_to
from biasvar.engine.predictions import Predictions
from biasvar.engine.solving import solve
from biasvar.learners.learner import Learner


def predict_new_rows(
    executor: Executor,
    dataset: Dataset,
    learner: Learner,
    fits: Sequence[Fit],
    X_new: Any,
    readout: Readout,
    stage: str,
) -> Predictions:
    """Each fit's responses on all of `X_new`, which its test rows must number from 0."""
    dataset = as_given_to(learner, dataset, readout)
    X_new = parsed(X_new) if isinstance(dataset.X, ParsedRows) else X_new
    predictions = Predictions.blank(fits, metrics=0, values=1)
    tasks = [_OnNewRows(learner, fit, readout) for fit in fits]
    for position, made in enumerate(executor.run(tasks, _Both(dataset, X_new), stage)):
        predictions.absorb(made, [0], [position])
    return predictions


@dataclass(frozen=True, eq=False)
class _Both:
    dataset: Dataset
    X_new: Any


@dataclass(frozen=True, eq=False)
class _OnNewRows:
    learner: Learner
    fit: Fit
    readout: Readout

    @property
    def cost(self) -> float:
        return cost_of(len(self.fit.train))

    def __call__(self, shared: _Both) -> Predictions:
        made = Predictions.blank([self.fit], metrics=0, values=1)
        made.made[:], made.rows_fitted, made.fits = True, len(self.fit.train), []
        (solution,) = solve(self.learner, shared.dataset, [self.fit.train], [self.fit.seed])
        try:
            inputs = solution.inputs(shared.X_new)
            responses = {
                method: checked_response(solution, method, inputs, shared.dataset) for method in self.readout.methods
            }
        except ModelFailure as failure:
            if self.readout.raises:
                raise failure.error from None
            made.failures[0, 0] = portable(failure.error)
            return made
        for method, response in responses.items():
            made.keep(method, 0, [0], as_outputs(response, shared.dataset, method))
        return made
