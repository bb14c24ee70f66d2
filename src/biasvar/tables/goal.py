"""The metric that decides: how it judges any model's predictions, row by row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasvar.core import metric_losses
from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.core.estimate import Estimate, HeldOutRows
from biasvar.core.losses import LOSSES, Loss, decided
from biasvar.core.metrics import Metric
from biasvar.engine.failure import ModelFailure
from biasvar.engine.outputs import as_response
from biasvar.engine.predictions import Predictions
from biasvar.engine.scoring import Scorer
from biasvar.tables.held_out import loss_on, pooled, tested_rows
from biasvar.tables.inference.blend import chunks_of

_ROUNDING = 1e-6
_CELLS_AT_ONCE = 2_000_000
_BY_FUNCTION = {
    "mean_squared_error": LOSSES["squared"],
    "root_mean_squared_error": metric_losses.ROOT_SQUARED,
    "mean_absolute_error": metric_losses.ABSOLUTE,
    "mean_absolute_percentage_error": metric_losses.ABSOLUTE_SHARE,
    "mean_poisson_deviance": LOSSES["poisson"],
    "brier": LOSSES["brier"],
    "brier_score_loss": LOSSES["brier"],
    "log_loss": LOSSES["log"],
    "balanced_accuracy": metric_losses.BALANCED,
    **dict.fromkeys(("accuracy", "error_rate", "zero_one_loss"), LOSSES["zero-one"]),
}
_SCORES = ("roc_auc", "average_precision", "f1", "balanced_accuracy", "r2")
"""The losses that are one less a score."""
_OF_A_CLASS = {
    "roc_auc": metric_losses.misranking,
    "average_precision": metric_losses.imprecision,
    "f1": metric_losses.one_less_f1,
}


def loss_of(scorer: Scorer, dataset: Dataset) -> Loss | None:
    """The loss whose mean is the metric's distance to a perfect score, if one is known."""
    loss = _loss_of_function(scorer, dataset)
    # Unless it is told otherwise, make_scorer gives even AUC the predicted classes, which makes it another metric.
    misfed = loss is not None and loss.task == "classification" and not loss.hard and scorer.takes_predict
    return None if misfed else loss


def _loss_of_function(scorer: Scorer, dataset: Dataset) -> Loss | None:
    name, options = scorer.recipe
    name = name.removesuffix("_score")
    if name in _OF_A_CLASS and dataset.classes is not None:
        return _of_a_class(name, options, scorer, dataset.classes.tolist())
    if name == "mean_pinball_loss" and options.keys() <= {"alpha"}:
        loss = metric_losses.pinball(float(options.get("alpha", 0.5)))
    elif name == "r2":
        rows = np.arange(len(dataset))
        targets, shares = dataset.targets(rows), dataset.shares(rows)
        loss = metric_losses.unexplained(shares @ (targets - shares @ targets) ** 2)
    elif name in _BY_FUNCTION:
        loss = _BY_FUNCTION[name]
    else:
        return None
    return loss if loss.task == dataset.task and options.keys() <= {"alpha"} else None


def _of_a_class(name: str, options: dict[str, object], scorer: Scorer, classes: list[object]) -> Loss | None:
    average = options.get("average", "binary" if name == "f1" else "macro")
    plain = options.keys() <= {"average", "pos_label", "multi_class", "zero_division"}
    if not plain or average not in ("binary", "macro") or options.get("multi_class") == "ovo":
        return None
    if len(classes) > 2 or (name == "f1" and average == "macro"):
        return _OF_A_CLASS[name](None)
    labels, positive = classes if scorer.labels is None else scorer.labels.tolist(), options.get("pos_label", 1)
    return _OF_A_CLASS[name](labels.index(positive) if positive in labels else 1)


@dataclass(frozen=True, eq=False)
class Goal:
    """Scores become distances, which are to be minimised: from the best possible score, where that is known."""

    metric: Metric
    method: str
    """The response that it judges, where the model offers it."""
    loss: Loss | None = None
    scorer: Scorer | None = None
    """Stands in where no loss is known."""
    best: float = 0.0
    """The score at a distance of zero."""

    @classmethod
    def of_loss(cls, metric: Metric, loss: Loss, method: str) -> Self:
        """The loss knows the metric's direction, even if its scorer was made with the wrong sign."""
        is_score = metric.greater_is_better if loss is LOSSES["zero-one"] else loss.name in _SCORES
        return cls(replace(metric, greater_is_better=is_score), method, loss, best=float(is_score))

    @property
    def decides(self) -> bool:
        """Whether its loss is on predicted classes, so that any model's probabilities must first be decided."""
        return self.loss is not None and self.loss.task == "classification" and self.method == "predict"

    def anchored(self, dataset: Dataset, own: Predictions) -> Self | None:
        """For a scorer with no known loss: the goal with a best score, or None if predictions do not give its score.

        Where no best score is known, distances are counted from the nearest of 0 and 1 that the model has not reached.
        """
        measured, first = own.part("test")[0, 0], np.arange(len(own.fits[0].test))
        if not np.isclose(self._replayed(dataset, own, 0)(first), measured[0], rtol=_ROUNDING):
            return None
        score = float(np.nanmean(measured))
        best = self.metric.high if self.metric.greater_is_better else self.metric.low
        beyond = [end for end in (0.0, 1.0) if self.metric.sign * (score - end) > 0]
        nearest = min(beyond, key=lambda end: abs(end - score), default=score - self.metric.sign * (abs(score) or 1))
        return replace(self, best=best if np.isfinite(best) else nearest)

    def distance(self, score: Array) -> Array:
        return self.metric.sign * (score - self.best)

    def score(self, distance: Estimate) -> Estimate:
        value, *ends = (self.best + self.metric.sign * end for end in (distance.value, distance.low, distance.high))
        return Estimate(value, min(ends), max(ends)).clipped(self.metric.low, self.metric.high)

    def tested(self, dataset: Dataset, rows: Rows) -> HeldOutRows:
        """The rows, in the units that are independent as far as `distances` can tell."""
        tested = tested_rows(dataset, rows)
        return tested if self.loss is not None else HeldOutRows.of(chunks_of(tested), tested.weights)

    def distances(self, dataset: Dataset, predictions: Predictions, partly: bool = False) -> Array:
        """Values × test rows, whose weighted mean is each value's distance.

        A value that failed in any fold is infinite on every row or, if `partly`, NaN on the rows of that fold.
        """
        ran = np.flatnonzero(predictions.ran.all(axis=1) | partly)
        distances = np.full((len(predictions.made), len(predictions.test_rows)), np.inf)
        if self.loss is None:
            for value in ran.tolist():
                distances[value] = self._pseudo_values(dataset, predictions, value)
        else:
            loss, targets = loss_on(self.loss, dataset, predictions.fits), dataset.targets(predictions.test_rows)
            at_once = max(_CELLS_AT_ONCE // targets.size, 1)
            for start in range(0, len(ran), at_once):
                values = ran[start : start + at_once].tolist()
                outputs = pooled(dataset, predictions.select(range(len(predictions.fits)), values), self.method)
                distances[values] = loss.divergence(targets, decided(outputs, self.decides))
        return distances

    def _replayed(self, dataset: Dataset, predictions: Predictions, value: int) -> Callable[[Array], float]:
        """Gives the score on some of the test rows from the predictions in hand, or NaN if it cannot be had so."""
        assert self.scorer is not None
        methods, rows = dict.fromkeys(("predict", *predictions.responses)), predictions.test_rows
        responses = {
            method: as_response(pooled(dataset, predictions, method)[[value]], dataset, method) for method in methods
        }
        scorer = replace(self.scorer, offered=tuple(methods))

        def score(among: Array) -> float:
            try:
                return scorer.replayed(lambda method: responses[method][:, among], dataset, rows[among])
            except ModelFailure:  # The scorer needs something that this model does not give.
                return np.nan

        return score

    def _pseudo_values(self, dataset: Dataset, predictions: Predictions, value: int) -> Array:
        """By the jackknife: each row has its chunk's influence on the score."""
        tested = self.tested(dataset, predictions.test_rows)
        score = self._replayed(dataset, predictions, value)
        whole, shares = score(np.arange(len(tested.units))), np.bincount(tested.units, tested.weights)
        without = np.array([score(np.flatnonzero(tested.units != chunk)) for chunk in range(tested.count)])
        influences = np.nan_to_num((whole - without) * (1 - shares) / shares)
        return np.nan_to_num(self.distance(whole + influences - shares @ influences), nan=np.inf, posinf=np.inf)[
            tested.units
        ]
