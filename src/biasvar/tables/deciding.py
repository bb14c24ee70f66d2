"""One number for each row from a model's response, and the decision that is made of it."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.engine.fits import Readout
from biasvar.engine.outputs import as_response
from biasvar.engine.predictions import Predictions
from biasvar.errors import InputError
from biasvar.learners.learner import Learner

_SCALES = {"predict_proba": "probability", "decision_function": "score", "predict": "vote"}
_TIE = np.finfo(float).tiny
"""Taken from a margin where a tie would be a flip."""


@dataclass(frozen=True, eq=False)
class RowReading:
    """A row's value is a quantity, or is about one class: the positive one of two, or else the one that is predicted.

    Its margin is how far a fit is from deciding otherwise than the model of all the rows. It is negative for a flip.
    """

    dataset: Dataset
    method: str
    threshold: float | None
    decisions: Array | None = None
    """Those of the model of all the rows: codes of classes, or whether a quantity reaches the threshold."""
    by_own_rule: bool = False
    """Whether the model's classes are not simply those with the highest values, as with a tuned threshold."""

    @classmethod
    def of(cls, learner: Learner, dataset: Dataset, threshold: float | None) -> Self:
        if (outputs := dataset.y[0].size) > 1:
            raise InputError(f"stability takes one target, but y has {outputs}. Call it for each in turn.")
        method = "predict" if dataset.classes is None else next(filter(learner.offers, _SCALES))
        if threshold is None:
            return cls(dataset, method, None)
        if isinstance(threshold, bool) or not isinstance(threshold, Real) or not math.isfinite(threshold):
            raise InputError(f"threshold must be a number, not {threshold!r}.")
        if dataset.classes is not None:
            if len(dataset.classes) > 2:
                raise InputError(
                    f"A threshold is for a quantity or two classes, but there are {len(dataset.classes)}. "
                    "Leave it out, and a flip is a change of the predicted class."
                )
            if method == "predict":
                raise InputError(f"{learner.name} gives only classes, so it has no use for a threshold. Leave it out.")
            if method == "predict_proba" and not 0 < threshold < 1:
                raise InputError(f"threshold is a probability here, so it must lie between 0 and 1, not {threshold!r}.")
        return cls(dataset, method, float(threshold))

    @property
    def scale(self) -> str:
        return "quantity" if self.dataset.classes is None else _SCALES[self.method]

    def readout(self, with_classes: bool = False) -> Readout:
        wants_classes = (with_classes or self.by_own_rule) and self.method != "predict" and self.threshold is None
        return Readout(keep=self.method, also_keep=("predict",) if wants_classes else ())

    def cells(self, rows: int) -> int:
        return rows * (1 if self.dataset.classes is None else len(self.dataset.classes))

    def settled(self, whole: Predictions) -> Self:
        """With the decisions of the model of all the rows."""
        outputs, positive = self._outputs(whole, 0, self.method), self.dataset.positive
        if self.dataset.classes is None:
            return self if self.threshold is None else replace(self, decisions=outputs[:, 0] >= self.threshold)
        if self.threshold is not None:
            return replace(self, decisions=np.where(outputs[:, positive] >= self.threshold, positive, 1 - positive))
        decisions = self._outputs(whole, 0, "predict").argmax(axis=1)
        return replace(self, decisions=decisions, by_own_rule=bool((_leads(outputs, decisions) < 0).any()))

    def read(self, made: Predictions) -> Array:
        """Values and any margins × fits × rows. NaN where a fit failed."""
        found = np.full((1 if self.decisions is None else 2, len(made.fits), len(made.fits[0].test)), np.nan)
        for at in np.flatnonzero(made.ran[0]).tolist():
            outputs = self._outputs(made, at, self.method)
            found[0, at] = values = self._values(outputs)
            if self.decisions is None:
                continue
            if self.threshold is None:
                found[1, at] = _leads(
                    self._outputs(made, at, "predict") if self.by_own_rule else outputs, self.decisions
                )
            else:
                is_yes = self.decisions == (True if self.dataset.classes is None else self.dataset.positive)
                found[1, at] = np.where(is_yes, values - self.threshold, self.threshold - values - _TIE)
        return found

    def _values(self, outputs: Array) -> Array:
        if self.dataset.classes is None:
            return outputs[:, 0]
        about = self.dataset.positive if len(self.dataset.classes) == 2 else self.decisions
        return np.asarray(outputs[np.arange(len(outputs)), about])

    def _outputs(self, made: Predictions, at: int, method: str) -> Array:
        """Rows × outputs, with decision scores in the model's own units."""
        outputs = made.responses[method][at]
        assert outputs is not None
        if method != "decision_function":
            return np.asarray(outputs[0])
        scores = as_response(outputs, self.dataset, method)[0]
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else np.asarray(scores)


def _leads(outputs: Array, classes: Array) -> Array:
    """How far each row's class is ahead of the best other. In a tie the earlier class wins, as in scikit-learn."""
    rows, others = np.arange(len(outputs)), outputs.astype(float)
    others[rows, classes] = -np.inf
    leads = outputs[rows, classes] - others.max(axis=1)
    return np.asarray(leads - _TIE * (others.argmax(axis=1) < classes))
