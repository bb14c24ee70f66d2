"""Predictions that were made elsewhere, standing in for a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding
from biasvar.core.losses import Task
from biasvar.engine.fits import PARTS, Fit, Readout
from biasvar.engine.outputs import as_outputs, as_response
from biasvar.engine.predictions import Predictions
from biasvar.errors import InputError, listed, suggestion
from biasvar.learners.source import Undefined
from biasvar.tables.plan import Plan
from biasvar.tables.supplied_order import order_findings, refuse_duplicates
from biasvar.tables.supplied_values import Values, read_values


@dataclass(frozen=True, eq=False, repr=False)
class SuppliedPredictions:
    """A plan with the predictions of its fits. `diagnose`, `decompose` and `compare` take it in place of a model.

    Attributes
    ----------
    plan : Plan
    name : str
        What results call the model.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("x^2", domain=(-1, 1), noise=0.1).sample(300)
    >>> plan = bv.plan(X, y, budget=4)
    >>> found = {fit.id: bv.Polynomial(1).fit(X[fit.train], y[fit.train]).predict(X[fit.to_predict]) for fit in plan}
    >>> bv.compare({"line": plan.with_predictions(found), "parabola": bv.Polynomial(2)}, X, y).best
    'parabola'
    """

    plan: Plan
    found: dict[str, Values]
    """By the fit's id."""
    name: str

    @classmethod
    def of(cls, plan: Plan, found: Mapping[str, Any], name: str) -> Self:
        if not isinstance(found, Mapping):
            raise InputError(f"with_predictions takes a dict of predictions by fit.id, not {type(found).__name__}.")
        fits = {fit.id: fit for fit in plan}
        if foreign := [key for key in found if key not in fits]:
            raise InputError(
                f"{foreign[0]!r} has predictions, but is no fit of this plan. {suggestion(foreign[0], fits)}"
            )
        read = {
            key: read_values(found[key], fit, plan.classes) for key, fit in fits.items() if found.get(key) is not None
        }
        _check_enough(plan, read)
        _check_alike(read)
        refuse_duplicates({key: values.outputs for key, values in read.items()})
        return cls(plan, read, name)

    @property
    def task(self) -> Task:
        return self.plan.task

    def offers(self, method: str) -> bool:
        return method == "predict" or (method == "predict_proba" and next(iter(self.found.values())).probabilities)

    def check_suits(self, dataset: Dataset) -> None:
        if self.task != dataset.task:
            raise InputError(f"The plan was made for {self.task}, but this is {dataset.task}.")
        self.plan.data.check(dataset)

    def in_order(self, dataset: Dataset) -> "SuppliedPredictions":
        """The same, with each pandas object that carries the index of X put in the order of `to_predict`."""
        if not isinstance(dataset.X, pd.DataFrame | pd.Series):
            return self
        index = dataset.X.index
        fits = (fit for fit in self.plan.fits if fit.id in self.found)
        found = {fit.id: self.found[fit.id].aligned_with(index[fit.to_predict], fit.id) for fit in fits}
        return SuppliedPredictions(self.plan, found, self.name)

    def replayed(self, dataset: Dataset, fits: Sequence[Fit], readout: Readout) -> Predictions:
        """What fitting the model would have given."""
        if unscorable := [scorer.metric.name for scorer in readout.scorers if scorer.needs_model]:
            raise InputError(
                f"The metric {unscorable[0]!r} needs the fitted model. With predictions alone, use a metric's name "
                "or scikit-learn's make_scorer."
            )
        predictions = Predictions.blank(fits, len(readout.scorers), values=1)
        for position, fit in enumerate(fits):
            if fit.id not in self.found:
                continue
            predictions.made[0, position] = True
            predictions.rows_fitted += len(fit.train)
            to_predict = fit.to_predict
            for part, rows in fit.parts(scoring=True).items():
                outputs = self._outputs(fit, dataset)[None, np.searchsorted(to_predict, rows)]
                for number, scorer in enumerate(readout.scorers):
                    score = scorer(partial(as_response, outputs, dataset), dataset, rows, 1, None)
                    predictions.scores[PARTS.index(part), number, :, position] = score
                for method in readout.methods if part == "test" else ():
                    predictions.keep(method, position, [0], as_outputs(as_response(outputs, dataset, method), dataset))
        return predictions

    def findings(self, dataset: Dataset, used: Sequence[Fit]) -> list[Finding]:
        """On the fits that were `used`. Refuses predictions that are plainly in the wrong order."""
        present = {fit: self._outputs(fit, dataset) for fit in used if fit.id in self.found}
        findings = order_findings(dataset, present)
        if missing := [fit.id for fit in used if fit not in present]:
            message = (
                f"{len(missing)} of {len(used)} fits have no predictions, and the rest were used: {listed(missing)}."
            )
            findings.append(Finding("missing_fits", message, details={"fits": missing}))
        if moved := [fit.id for fit in present if self.found[fit.id].reordered]:
            message = (
                f"The predictions of {listed(moved)} were in another order than the plan's, and were matched by row."
            )
            findings.append(Finding("misordered_predictions", message, details={"fits": moved}, settled=True))
        return findings

    def _outputs(self, fit: Fit, dataset: Dataset) -> Array:
        outputs = self.found[fit.id].outputs
        if dataset.classes is None and outputs.shape[1] != dataset.y[0].size:
            raise InputError(
                f"The predictions of {fit.id!r} have {outputs.shape[1]} numbers for each row, but the target "
                f"{dataset.name!r} has {dataset.y[0].size}. For classes, make the plan with the task 'classification'."
            )
        return outputs

    def as_python(self) -> Undefined:
        return Undefined("the plan with its predictions, as plan.with_predictions gave it")

    def __repr__(self) -> str:
        return "plan.with_predictions(found)"


def _check_enough(plan: Plan, found: Mapping[str, Values]) -> None:
    lacking = [[fit.id for fit in fold if fit.pieces <= 2 and fit.id not in found] for fold in plan.folds]
    if all(lacking):
        raise InputError(
            "Too few fits have predictions: at least one fold needs its full-size fit and both halves. "
            f"Add those of {listed(min(lacking, key=len))}."
        )


def _check_alike(found: Mapping[str, Values]) -> None:
    by_kind = {values.probabilities: key for key, values in found.items()}
    if len(by_kind) > 1:
        raise InputError(
            f"{by_kind[True]!r} has probabilities, but {by_kind[False]!r} has classes. Give one kind for all fits."
        )
