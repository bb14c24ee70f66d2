"""What the ladder's fits show at the sizes at which they were made. No fitted constant enters here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import HeldOutRows
from biasvar.core.losses import Loss
from biasvar.core.metric_losses import SetDivergence, with_gaps_averaged
from biasvar.tables.inference.curve_shape import CurveShape

_ROWS_FOR_PAIRS = 5_000
_OFFSET_STANDARD_ERRORS = 3
"""A mean residual within this many standard errors of zero is taken for chance."""


@dataclass(frozen=True, eq=False)
class Rung:
    """Means over the pieces of one size, for each tested row."""

    pieces: int
    size: float
    training_ratio: float
    """The training error over the test error."""
    pair_se: float
    """The relative standard error of a spread that rests on one pair of pieces in each fold."""
    errors: Array
    variances: Array
    """Corrected for the count of pieces. That is exact for squared error and Brier, and else needs many."""
    spreads: Array
    """How far pairs of pieces differ. Two pieces measure this without bias, under any loss."""
    residuals: Array
    """Of the commonest class's probability. They are 0 where the loss is not one of probabilities."""

    @classmethod
    def of(
        cls,
        pieces: int,
        size: float,
        training_ratio: float,
        folds: Sequence[tuple[Loss, Array, Array]],
        halves: "Rung | None" = None,
    ) -> Self:
        """Each fold is the loss on its rows, its targets, and its predictions as pieces × rows × outputs.

        A fold with one piece takes the spread of its `halves`, scaled as in the folds that have more.
        """
        variations = [_variation_of_pairs(loss, made[:, :_ROWS_FOR_PAIRS]) for loss, _, made in folds if len(made) > 2]
        variation = np.mean(variations) if variations else 1.0  # That of a model with two coefficients.
        terms = np.hstack([row_terms(*fold) for fold in folds])
        if isinstance(folds[0][0].divergence, SetDivergence):
            terms = np.array([with_gaps_averaged(term) for term in terms])
        alone = np.concatenate([np.full(len(targets), len(made) == 1) for _, targets, made in folds])
        if halves is not None and alone.any():
            known = halves.spreads[~alone].mean()
            means = terms[1:, ~alone].mean(axis=1, keepdims=True)
            terms[1:, alone] = means * (halves.spreads[alone] / known if known > 0 else 1)
        (errors, variances, spreads), pair_se = terms, float(variation / np.sqrt(len(folds)))
        return cls(pieces, size, training_ratio, pair_se, errors, variances, spreads, _residuals(folds))


@dataclass(frozen=True, eq=False)
class Ladder:
    loss: Loss
    rungs: tuple[Rung, ...]
    """From one piece to the most."""
    held_out: HeldOutRows
    folds: Array
    """Each tested row's fold."""
    size: int
    """Of all the data."""

    def means(self, quantity: str) -> Array:
        return np.array([self.held_out.mean(getattr(rung, quantity)) for rung in self.rungs])

    @property
    def sizes(self) -> Array:
        return np.array([rung.size for rung in self.rungs])

    @property
    def training_errors(self) -> Array:
        return self.means("errors") * [rung.training_ratio for rung in self.rungs]


@dataclass(frozen=True)
class LadderSummary:
    """All that the estimates need of a ladder. Lists run from the top rung down, and standard errors are relative."""

    size: int
    sizes: list[float]
    errors: list[float]
    training_errors: list[float]
    spreads: list[float]
    error_se: float
    step_se: float
    """Of the change in error from the halves to the top rung."""
    spread_se: float
    """Of the halves' spread as a share of their error."""
    variance_per_spread: float
    """1 under a quadratic loss. Under others only many pieces give the variance, so a finer rung converts."""
    conversion_se: float
    is_squared: bool
    is_quadratic: bool
    offset: float = 0
    """How far the mean probability of the commonest class lies from its share, over the top rung's RMSE."""
    is_class_metric: bool = False
    """Whether the loss is one of classes, other than the Brier score."""

    @classmethod
    def of(cls, ladder: Ladder, imbalance: float = 0) -> Self:
        """For a model with class weights or resampling, `imbalance` is that of the classes."""
        held_out, loss, errors = ladder.held_out, ladder.loss, ladder.means("errors")
        top, halves, finest = ladder.rungs[0], ladder.rungs[1], ladder.rungs[-1]
        variances, spread = _to_convert_by(ladder)
        converts = not loss.quadratic and spread > 0
        least_variance = 0 if loss.ranks else -np.inf
        return cls(
            size=ladder.size,
            sizes=ladder.sizes.tolist(),
            errors=errors.tolist(),
            training_errors=ladder.training_errors.tolist(),
            spreads=ladder.means("spreads").tolist(),
            error_se=held_out.relative_se(top.errors),
            step_se=held_out.relative_se(halves.errors, top.errors),
            spread_se=float(np.hypot(held_out.relative_se(halves.spreads, halves.errors), finest.pair_se)),
            variance_per_spread=max(held_out.mean(variances), least_variance) / spread if converts else 1.0,
            conversion_se=held_out.standard_error(variances) / spread if converts else 0.0,
            is_squared=loss.quadratic and loss.task == "regression",
            is_quadratic=loss.quadratic,
            offset=_offset(ladder, imbalance),
            is_class_metric=loss.task == "classification" and not loss.quadratic,
        )

    @cached_property
    def shape(self) -> CurveShape:
        sizes, errors, training_errors = np.array([self.sizes, self.errors, self.training_errors])[:, ::-1]
        return CurveShape.of(sizes, errors, training_errors, self.step_se)


def imbalance_of(targets: Array, held_out: HeldOutRows) -> float:
    """By how much the commonest class's share exceeds an equal one."""
    return float((held_out.weights @ targets).max() - 1 / targets.shape[1])


def _residuals(folds: Sequence[tuple[Loss, Array, Array]]) -> Array:
    loss = folds[0][0]
    if loss.task != "classification" or loss.hard or loss.ranks:
        return np.zeros(sum(len(targets) for _, targets, _ in folds))
    commonest = np.argmax(sum(targets.sum(axis=0) for _, targets, _ in folds))
    return np.concatenate([made[..., commonest].mean(axis=0) - targets[:, commonest] for _, targets, made in folds])


def _offset(ladder: Ladder, imbalance: float) -> float:
    """The largest significant offset on any rung or, if larger, the one that a growing training error foretells."""
    held_out = ladder.held_out
    squared_error = held_out.mean(ladder.rungs[0].residuals ** 2)
    if squared_error <= 0:
        return 0.0
    shown = max(
        held_out.mean(rung.residuals) ** 2 - (_OFFSET_STANDARD_ERRORS * held_out.standard_error(rung.residuals)) ** 2
        for rung in ladder.rungs
    )
    top, *lower = ladder.training_errors
    growth = 1 - min(lower) / top if top > 0 else 0
    expected = min(imbalance**2 / squared_error, 1) * growth**2 if growth > 0 else 0
    return float(np.sqrt(np.clip(max(shown / squared_error, expected), 0, 1)))


def _to_convert_by(ladder: Ladder) -> tuple[Array, float]:
    """Each row's variance on a rung of many pieces, and the spread that it stands for."""
    errors, spreads = ladder.means("errors"), ladder.means("spreads")
    if ladder.loss.ranks and len(errors) > 2 and errors[1] > 0:
        # Rankings from few rows differ most where the classes do not, so their spread overstates what they lose.
        # The variance's share of the error is steadier, so the quarters' share is taken for that of the halves.
        return ladder.rungs[2].variances, float(spreads[1] * errors[2] / errors[1])
    return ladder.rungs[-1].variances, float(spreads[-1])


def row_terms(loss: Loss, targets: Array, predictions: Array) -> Array:
    """Errors, variances and spreads of each row, from the predictions of independent pieces."""
    count = len(predictions)
    errors = loss.divergence(targets, predictions).mean(axis=0)
    if count == 1:
        return np.array([errors, 0 * errors, 0 * errors])
    if loss.quadratic:
        variances = loss.divergence(loss.centre(predictions), predictions).sum(axis=0) / (count - 1)
        return np.array([errors, variances, variances])
    # The centre of k pieces keeps about 1/k of their variance, so go on from k/2 and k to infinitely many.
    halves = np.array_split(predictions, 2)
    variances = 2 * _effect(loss, targets, predictions) - sum(_effect(loss, targets, half) for half in halves) / 2
    pairs = np.array([predictions, np.roll(predictions, 1, axis=0)])
    if loss.hard or loss.ranks:  # Two voters can only tie, and two rankings' effect is noisy. Their distance is not.
        return np.array([errors, variances, loss.disagreement(*pairs).mean(axis=0)])
    return np.array([errors, variances, 2 * _effect(loss, targets, pairs).mean(axis=0)])


def _variation_of_pairs(loss: Loss, predictions: Array) -> float:
    """The coefficient of variation of a pair's spread, from pair to pair."""
    pairs = np.array([loss.disagreement(*pair).mean() for pair in pairwise([*predictions, predictions[0]])])
    return float(pairs.std(ddof=1) / pairs.mean()) if pairs.mean() > 0 else 0.0


def _effect(loss: Loss, targets: Array, predictions: Array) -> Array:
    """What single predictions lose beyond their centre."""
    return loss.divergence(targets, predictions).mean(axis=0) - loss.divergence(targets, loss.centre(predictions))
