"""What other models show of the noise: a bound, and how far below it the noise lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, HeldOutRows, Z
from biasvar.core.losses import Loss
from biasvar.core.metric_losses import on_rows
from biasvar.tables.inference import constants
from biasvar.tables.inference.aiming import aimed
from biasvar.tables.inference.blend import blend, blend_weights
from biasvar.tables.inference.ladder import Ladder

_BY_FAR = 0.25
"""A model that surely removes this share of the references' error has outrun them."""
_FEW_ROWS = 100
"""On about this many rows any flexible model overfits, so that says little about how well it suits the truth."""
_SIGNAL_LEVEL = 0.7
"""Without signal a cross-validated model loses to the constant, so a lenient test seldom errs."""


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Predictions on the ladder's tested rows, as models × rows × outputs."""

    targets: Array
    own: Array
    """Of the model under study, with no axis of models."""
    references: Array
    """The constant comes first."""
    training_ratios: Array
    """Each reference's squared error on its training rows, over that on its test rows."""
    is_linear: Array
    """For each reference."""
    training_rows: float
    """Of the references."""
    on_quarters: Array | None
    """The references again, from a quarter of each training set."""
    hard: bool = False
    """Whether the model gives only classes, so that the others are held to their classes too."""
    candidates: Sequence[Array] = ()
    """Other models that were tried, each rows × outputs. Some have only the first folds' rows."""
    single_losses: Sequence[Array] = ()
    """Each row's loss under each single model that might be advised. Likewise."""


@dataclass(frozen=True)
class BlendSummary:
    """All that the estimates need of other models. No fitted constant enters here."""

    error: float
    """Of the references' blend, with or without the model, whichever is less. No candidate is in it."""
    ratio_se: float
    """The relative standard error of that over the model's own error."""
    fall: float
    """The share by which the references' error fell from a quarter of the training rows to all."""
    fall_se: float
    overfit: float
    """The nonlinear references' gaps between training and test error, as shares, summed by their weights."""
    training_rows: float
    bound: float
    """The least error of any blend, with the candidates."""
    best_ratio: float
    """The error of the best single model that surely beats the model under study, over the latter's. Else 1."""
    constant_error: float
    has_signal: bool
    is_weak: bool
    """Whether no reference ran, or the model beats them by far."""
    rare_rows: int | None
    """With classes, the independent units that have a row outside the commonest class."""


@dataclass(frozen=True, eq=False)
class Blend:
    summary: BlendSummary
    predictions: Array
    """Of the blend of the references and the model."""
    row_losses: Array

    @classmethod
    def of(cls, ladder: Ladder, found: OutOfFold) -> Self:
        scoring = _Scoring(ladder, found.targets, found.hard)
        held_out, own_losses, known = ladder.held_out, ladder.rungs[0].errors, [*found.references, found.own]
        predictions = scoring.blended(known)
        of_references = scoring.blended(list(found.references))
        with_own, without = scoring.losses(predictions), scoring.losses(of_references)
        constant = scoring.losses(
            scoring.blended([np.broadcast_to(held_out.weights @ found.targets, found.targets.shape)])
        )
        error = min(map(held_out.mean, (with_own, without, constant)))
        with_all = _with_candidates(scoring, known, found.candidates, with_own)
        gains = [scoring.gain(own_losses, losses) for losses in found.single_losses]
        weights = blend_weights(found.targets, found.references, held_out)
        fall = _fall(scoring, found, weights, of_references)
        summary = BlendSummary(
            error=error,
            ratio_se=held_out.relative_se(with_own, own_losses),
            fall=fall.value,
            fall_se=fall.half_width / Z,
            overfit=float(weights @ np.where(found.is_linear, 0, np.maximum(1 - found.training_ratios, 0))),
            training_rows=found.training_rows,
            bound=min(error, held_out.mean(with_all)),
            best_ratio=1 - max((gain.value for gain in gains if gain.low > 0), default=0),
            constant_error=held_out.mean(constant),
            has_signal=held_out.gain(constant, with_all, _SIGNAL_LEVEL).low > 0,
            is_weak=len(found.references) == 1 or held_out.gain(without, own_losses).low > _BY_FAR,
            rare_rows=_rare_units(found.targets, held_out) if ladder.loss.task == "classification" else None,
        )
        return cls(summary, predictions, with_own)


@dataclass(frozen=True, eq=False)
class _Scoring:
    """Blends and scores predictions, which may have only the first of the tested rows."""

    ladder: Ladder
    targets: Array
    hard: bool

    def blended(self, models: Sequence[Array]) -> Array:
        rows = min(map(len, models))
        targets, held_out = self.targets[:rows], self.ladder.held_out.first(rows)
        stacked = np.array([model[:rows] for model in models])
        return aimed(self._loss(rows), targets, blend(targets, stacked, held_out), stacked, held_out, self.hard)

    def losses(self, predictions: Array) -> Array:
        return self._loss(len(predictions)).divergence(self.targets[: len(predictions)], predictions)

    def gain(self, before: Array, after: Array) -> Estimate:
        rows = min(len(before), len(after))
        return self.ladder.held_out.first(rows).gain(before[:rows], after[:rows])

    def _loss(self, rows: int) -> Loss:
        return on_rows(self.ladder.loss, self.ladder.held_out.weights[:rows], self.ladder.folds[:rows])


def _with_candidates(scoring: _Scoring, known: list[Array], candidates: Sequence[Array], before: Array) -> Array:
    """Each row's loss under the best blend, where `before` has that of the `known` models' blend."""
    options = [before]
    for rows in sorted({len(candidate) for candidate in candidates}):
        after = scoring.losses(scoring.blended([*known, *(each for each in candidates if len(each) >= rows)]))
        if rows == len(before):
            options.append(after)
        elif (gain := scoring.gain(before, after)).low > 0:  # A sure gain on the first folds holds for the rest.
            options.append(before * (1 - gain.value))
    return min(options, key=scoring.ladder.held_out.mean)


def _fall(scoring: _Scoring, found: OutOfFold, weights: Array, blended: Array) -> Estimate:
    """`weights` and `blended` are those of the references from all the training rows.

    In squared error, an efficient estimator gains from more rows just the squared distance by which they move its
    predictions (Hausman, Econometrica 1978). That distance holds none of the test targets' noise, so it is more precise
    than the difference of two errors.
    """
    if found.on_quarters is None:
        return Estimate(0, 0, 0)
    targets, held_out, loss = scoring.targets, scoring.ladder.held_out, scoring.ladder.loss
    if scoring.hard or (loss.task == "classification" and not loss.quadratic):
        return scoring.gain(scoring.losses(scoring.blended(list(found.on_quarters))), scoring.losses(blended))
    later = np.tensordot(weights, found.references, axes=1)
    earlier = np.tensordot(blend_weights(targets, found.on_quarters, held_out), found.on_quarters, axes=1)
    error, movement = (((later - other) ** 2).sum(axis=1) for other in (targets, earlier))
    fall = held_out.gain(error + movement, error)
    if loss.quadratic:
        return fall

    def in_the_loss(share: float) -> float:
        """What the loss gains if every residual shrinks as it must to remove that share of the squared error."""
        shrunk = targets + (blended - targets) * math.sqrt(1 - min(max(share, 0), 1))
        return scoring.gain(scoring.losses(blended), scoring.losses(shrunk)).value

    return Estimate(*map(in_the_loss, (fall.value, fall.low, fall.high)))


def _rare_units(targets: Array, held_out: HeldOutRows) -> int:
    return len(np.unique(held_out.units[targets[:, targets.sum(axis=0).argmax()] == 0]))


def excess(summary: BlendSummary, fall_normals: Array | float = 0, normals: Array | float = 0) -> Array:
    """The share of the blend's error that is its own bias and variance: the best estimate, or draws from normals.

    A reference that suits the truth needs few degrees of freedom and converges about as 1/n, so little is left of its
    fall. Where the weight goes to flexible models that overfit even many rows, they converge far more slowly.
    """
    misfit = summary.overfit * math.log1p(summary.training_rows / _FEW_ROWS)
    fall = np.maximum(summary.fall + summary.fall_se * fall_normals, 0)
    share = -np.expm1(-fall * (constants.SUITED_EXCESS + constants.MISFIT_EXCESS * misfit))
    return np.minimum(share * np.exp(constants.EXCESS_SD * normals), 1)
