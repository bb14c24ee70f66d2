"""Metrics that are no Bregman divergence, as losses: the distance to a perfect score, shared out among the rows.

They split into effects, as the 0-1 loss does (James, Machine Learning, 2003). A metric such as AUC is no mean over
rows. Its value for a row is the distance plus that row's influence on it, so the mean over the rows is still the
distance, and their spread gives its standard error (for AUC, that of DeLong et al., Biometrics, 1988).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.losses import LOSSES, Loss

_Influence = Callable[[Array, Array, Array], tuple[float, Array]]
"""(targets, predictions, weights that sum to one) of one class or output, to the distance and each row's influence."""


@dataclass(frozen=True, eq=False)
class SetDivergence:
    """The divergence of a metric of a whole test set. It is computed in each fold, as scikit-learn would."""

    influence: _Influence
    column: int | None = None
    """The positive class. With none, the metric is averaged over the classes or outputs."""
    decide: Callable[[Array], Array] = np.asarray
    weights: Array | None = None
    folds: Array | None = None

    def __call__(self, targets: Array, predictions: Array) -> Array:
        predictions, rows = self.decide(predictions), len(targets)
        weights = np.ones(rows) if self.weights is None else self.weights
        ends = np.flatnonzero(np.diff(np.zeros(rows) if self.folds is None else self.folds)) + 1
        values = np.empty(predictions.shape[:-1])
        for model in np.ndindex(predictions.shape[:-2]):
            whole = targets, predictions[model], weights
            by_row = np.concatenate(
                [self._in_one_set(*fold) for fold in zip(*(np.split(part, ends) for part in whole), strict=True)]
            )
            scored = np.isfinite(by_row).any()
            values[model] = with_gaps_averaged(by_row, weights) if scored else self._in_one_set(*whole)
        return values

    def _in_one_set(self, targets: Array, predictions: Array, weights: Array) -> Array:
        columns = range(targets.shape[1]) if self.column is None else [self.column]
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = [self.influence(targets[:, at], predictions[:, at], weights / weights.sum()) for at in columns]
        defined = [distance + influence for distance, influence in parts if np.isfinite(distance)]
        return np.mean(defined, axis=0) if defined else np.full(len(targets), np.nan)


def with_gaps_averaged(by_row: Array, weights: Array | None = None) -> Array:
    """A fold that lacks a class has no score, and counts as the others do on average."""
    known = np.isfinite(by_row)
    if known.all() or not known.any():
        return by_row
    return np.where(known, by_row, np.average(by_row[known], weights=None if weights is None else weights[known]))


def on_rows(loss: Loss, weights: Array | None, folds: Array | None = None) -> Loss:
    """The loss for test rows with those weights, fold after fold. Only a metric of whole sets needs to know."""
    if not isinstance(loss.divergence, SetDivergence):
        return loss
    return replace(loss, divergence=replace(loss.divergence, weights=weights, folds=folds))


def _by_score(scores: Array, *masses: Array) -> tuple[Array, list[Array]]:
    """Each row's rank among the distinct scores, from the highest, and the sum of each mass at each rank."""
    ranks = np.unique(-scores, return_inverse=True)[1]
    return ranks, [np.bincount(ranks, mass) for mass in masses]


def _misranked(y: Array, scores: Array, weights: Array) -> tuple[float, Array]:
    """1 − AUC: the chance that a negative row outranks a positive one."""
    ranks, (positive, negative) = _by_score(scores, weights * y, weights * (1 - y))
    negatives_above = (np.cumsum(negative) - negative / 2) / negative.sum()
    positives_below = 1 - (np.cumsum(positive) - positive / 2) / positive.sum()
    distance = positive @ negatives_above / positive.sum()
    of_positives, of_negatives = negatives_above[ranks] - distance, positives_below[ranks] - distance
    return distance, y * of_positives / positive.sum() + (1 - y) * of_negatives / negative.sum()


def _imprecision(y: Array, scores: Array, weights: Array) -> tuple[float, Array]:
    """1 − average precision. A row counts by its own precision, and by its effect on that of the rows below it."""
    ranks, (positive, total) = _by_score(scores, weights * y, weights)
    called = np.cumsum(total)
    precision = np.cumsum(positive) / called
    average = positive @ precision / positive.sum()
    raises, lowers = (
        np.cumsum(effect[::-1])[::-1][ranks] for effect in (positive / called, positive * precision / called)
    )
    return 1 - average, -(y * (precision[ranks] - average + raises) - lowers) / positive.sum()


def _missed(y: Array, called: Array, weights: Array) -> tuple[float, Array]:
    """1 − recall."""
    recall = weights @ (y * called) / (weights @ y)
    return 1 - recall, y * (recall - called) / (weights @ y)


def _one_less_f1(y: Array, called: Array, weights: Array) -> tuple[float, Array]:
    size = weights @ (y + called)
    f1 = 2 * weights @ (y * called) / size
    return 1 - f1, (f1 * (y + called) - 2 * y * called) / size


def _root_mean_square(y: Array, prediction: Array, weights: Array) -> tuple[float, Array]:
    squares = (prediction - y) ** 2
    root = np.sqrt(weights @ squares)
    return root, (squares - root**2) / (2 * root) if root > 0 else squares


def _pinball(quantile: float, target: Array, prediction: Array) -> Array:
    excess = target - prediction
    return np.maximum(quantile * excess, (quantile - 1) * excess).mean(axis=-1)


def _absolute(target: Array, prediction: Array) -> Array:
    return np.abs(target - prediction).mean(axis=-1)


def _absolute_share(target: Array, prediction: Array) -> Array:
    return (np.abs(target - prediction) / np.maximum(np.abs(target), np.finfo(float).eps)).mean(axis=-1)


def _standardised_squares(variances: Array, target: Array, prediction: Array) -> Array:
    return ((prediction - target) ** 2 / variances).mean(axis=-1)


def _of_numbers(
    name: str, label: str, divergence: Callable[[Array, Array], Array], quantile: float | None = None
) -> Loss:
    return Loss(name, divergence, np.asarray, np.asarray, label=label, bregman=False, quantile=quantile)


def _of_rankings(name: str, label: str, influence: _Influence, column: int | None) -> Loss:
    divergence = SetDivergence(influence, column)
    return Loss(name, divergence, np.asarray, np.asarray, task="classification", label=label, bregman=False, ranks=True)


def _of_decisions(name: str, label: str, influence: _Influence, column: int | None) -> Loss:
    votes = LOSSES["zero-one"]
    return replace(
        votes, name=name, metric=name, label=label, divergence=SetDivergence(influence, column, votes.to_dual)
    )


ABSOLUTE = _of_numbers("mean_absolute_error", "mean absolute error", _absolute, 0.5)
ABSOLUTE_SHARE = _of_numbers("mean_absolute_percentage_error", "mean absolute percentage error", _absolute_share, 0.5)
ROOT_SQUARED = _of_numbers("root_mean_squared_error", "root mean squared error", SetDivergence(_root_mean_square))
BALANCED = _of_decisions("balanced_accuracy", "balanced error rate", _missed, None)


def pinball(quantile: float) -> Loss:
    return _of_numbers("mean_pinball_loss", f"pinball loss at {quantile:g}", partial(_pinball, quantile), quantile)


def unexplained(variances: Array) -> Loss:
    """1 − R², given the variance of each output. It is squared error in other units."""
    divergence = partial(_standardised_squares, np.where(variances > 0, variances, 1))
    return replace(LOSSES["squared"], name="r2", metric="r2", label="1 − R²", divergence=divergence)


def misranking(positive: int | None) -> Loss:
    return _of_rankings("roc_auc", "1 − ROC AUC", _misranked, positive)


def imprecision(positive: int | None) -> Loss:
    return _of_rankings("average_precision", "1 − average precision", _imprecision, positive)


def one_less_f1(positive: int | None) -> Loss:
    return _of_decisions("f1", "1 − F1", _one_less_f1, positive)
