"""Turning predicted means and probabilities into what a metric rewards: a quantile, or a tuned decision.

Every adjustment is chosen on other rows than those that it is applied to.
"""

import numpy as np
from scipy.optimize import minimize

from biasvar.core.arrays import Array
from biasvar.core.estimate import HeldOutRows
from biasvar.core.losses import LOSSES, Loss, decided, one_hot
from biasvar.tables.inference.blend import chunks_of, winners_out_of_fold

_THRESHOLD_QUANTILES = np.linspace(0, 1, 25)[1:-1]
_ODDS_RATIOS = np.geomspace(1 / 3, 3, 11)
_PRIOR_POWERS = (0, 0.25, 0.5, 0.75, 1)
_SHRINKAGES = (0, 0.003, 0.01, 0.03, 0.1)
_PARTS, _MOST_ROWS_TO_ADJUST_ON = 5, 5_000


def aimed(loss: Loss, targets: Array, blended: Array, models: Array, tested: HeldOutRows, hard: bool) -> Array:
    """The `blended` predictions of those `models`, as the loss would have them. If `hard`, as classes."""
    if loss.quantile is not None:
        best = models[(loss.divergence(targets, models) @ tested.weights).argmin()]
        return _adjusted(loss, targets, blended, best, tested)
    if loss.hard and loss.divergence is not LOSSES["zero-one"].divergence:
        options = _decisions(blended, tested.weights @ targets)
    elif loss.clips:  # A prediction near zero can cost more than all the other rows together.
        options = np.array(
            [(1 - share) * np.maximum(blended, 0) + share * tested.weights @ targets for share in _SHRINKAGES]
        )
    else:
        return decided(blended, hard)
    return options[winners_out_of_fold(loss.divergence(targets, options), tested), np.arange(len(targets))]


def thresholds_for(probabilities: Array, share: float) -> list[float]:
    """Round values that span the probabilities of one class, which has that share of the rows.

    They lie closer where about that share is predicted, since the best F1 or accuracy of a rare class is found there.
    """
    predicted = share * _ODDS_RATIOS / (1 - share + share * _ODDS_RATIOS)
    cuts = np.quantile(probabilities, np.r_[_THRESHOLD_QUANTILES, (1 - predicted).clip(0, 1)])
    rounded = (float(f"{cut:.2g}") if cut < 0.5 else 1 - float(f"{1 - cut:.2g}") for cut in (*cuts, 0.5))
    return sorted({round(cut, 12) for cut in rounded if 0 < cut < 1})


def at_thresholds(probabilities: Array, positive: int, thresholds: list[float]) -> Array:
    """Thresholds × rows × two classes: the decisions."""
    called = probabilities[:, positive] >= np.array(thresholds)[:, None]
    return one_hot(np.where(called, positive, 1 - positive), 2)


def _decisions(probabilities: Array, prior: Array) -> Array:
    """Ways to decide: at each threshold or, for more classes, with the rare ones ever more favoured."""
    if len(prior) == 2:
        rare = int(prior.argmin())
        thresholds = {*thresholds_for(probabilities[:, rare], prior[rare]), prior[rare] / 2, 1 - prior[rare] / 2}
        return at_thresholds(probabilities, rare, sorted(thresholds))
    favoured = [probabilities / np.maximum(prior, 1e-12) ** power for power in _PRIOR_POWERS]
    return one_hot(np.argmax(favoured, axis=-1), len(prior))


def _adjusted(loss: Loss, targets: Array, blended: Array, best: Array, tested: HeldOutRows) -> Array:
    """The blend shifted, stretched and moved towards the best single model, so as to minimise the loss."""
    residual_scale = np.abs(targets - blended).mean(axis=0)
    directions = np.array(
        [np.broadcast_to(residual_scale, blended.shape), blended - blended.mean(axis=0), best - blended]
    )
    part, adjusted = chunks_of(tested) % _PARTS, np.empty_like(blended)
    for number in np.unique(part):
        others = np.flatnonzero(part != number)
        rows = others[:: len(others) // _MOST_ROWS_TO_ADJUST_ON + 1]
        steps = _best_steps(loss, targets[rows], blended[rows], directions[:, rows], tested.weights[rows])
        adjusted[part == number] = (blended + np.tensordot(steps, directions, axes=1))[part == number]
    return adjusted


def _best_steps(loss: Loss, targets: Array, start: Array, directions: Array, weights: Array) -> Array:
    def mean_loss(steps: Array) -> float:
        return float(loss.divergence(targets, start + np.tensordot(steps, directions, axes=1)) @ weights)

    count = len(directions)
    simplex = np.vstack([np.zeros(count), np.eye(count) / 2])
    options = {"initial_simplex": simplex, "xatol": 0.01, "fatol": np.inf}
    return np.asarray(minimize(mean_loss, simplex[0], method="Nelder-Mead", options=options).x)
