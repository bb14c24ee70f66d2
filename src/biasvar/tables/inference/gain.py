"""What is gained by moving to the best of several other models, and whether that is sure enough to advise."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, HeldOutRows, Z

WORTHWHILE = 0.02
"""The least gain, as a share of the error, that is worth anyone's trouble."""
MOST_RISK = 0.1
"""Tuning a booster seldom does harm, and is advised up to this chance that it does."""
_DRAWS = 200


@dataclass(frozen=True)
class GainConstants:
    """`python benchmarks/fit_advice.py` prints the values; docs/advice.md has the formulas."""

    optimism_weight: float = 0.892
    """The multiple of the bootstrap's optimism by which the best alternative's gain is overstated."""
    shrinkage: float = 0.364
    """In standard errors. Models gain less from a change on all the rows than on the folds, and by luck."""
    training_set_factor: float = 1.25
    """Widens the test rows' interval, which leaves out how both models vary with their training rows."""
    log_odds_of_harm: float = -1.65
    per_standard_error: float = -0.898
    for_classes: float = 0.892
    """Of tuning, at an expected gain of zero; and what each standard error of gain, and a target of classes, add."""


FITTED = GainConstants()


def surely_helps(gain: Estimate) -> bool:
    return gain.value >= WORTHWHILE and gain.low > 0


def may_yet_be_advised(so_far: Estimate, share_of_rows: float, lenient: bool = False) -> bool:
    """Whether a gain on that share of the test rows has a chance of 5% or more to be enough on them all.

    That chance is its predictive power, as in stopping a clinical trial for futility.
    """
    standard_error = (so_far.value - so_far.low) / Z
    sure = (FITTED.shrinkage + Z * FITTED.training_set_factor) * standard_error * math.sqrt(share_of_rows)
    return so_far.value + Z * standard_error * math.sqrt(1 - share_of_rows) >= max(WORTHWHILE, 0 if lenient else sure)


@dataclass(frozen=True)
class Winner:
    """What the test rows show of the best alternative. All is in shares of the rival's error."""

    gain: float
    standard_error: float
    optimism: float
    """How much of the gain is the luck of having been picked from many."""

    @classmethod
    def of(cls, losses: Array, rival: Array, tested: HeldOutRows) -> Self:
        """`losses` is alternatives × rows."""
        gain, error = tested.gain(rival, losses[(losses @ tested.weights).argmin()]), tested.mean(rival)
        if error <= 0:
            return cls(0, 0, 0)
        # If the error lies in few rows, the alternative may have met none of its own. Allow for one such row.
        one_error = float(np.sum((tested.weights * rival / error) ** 2))
        measured = (gain.value - gain.low) / Z  # The upper end may have been cut off at 1.
        return cls(gain.value, math.hypot(measured, one_error), _optimism(losses, tested) / error)

    def expected(self, fitted: GainConstants = FITTED) -> Estimate:
        """The gain on new rows, of models that are trained on all the rows."""
        value = self.gain - fitted.optimism_weight * self.optimism - fitted.shrinkage * self.standard_error
        return Estimate.around(value, Z * fitted.training_set_factor * self.standard_error).clipped(-np.inf, 1)

    def z_score(self, fitted: GainConstants = FITTED) -> float:
        return self.expected(fitted).value / max(self.standard_error, np.finfo(float).eps)

    def risk_of_tuning(self, classifies: bool, fitted: GainConstants = FITTED) -> float:
        """The chance that it makes the metric worse."""
        at_no_gain = fitted.log_odds_of_harm + fitted.for_classes * classifies
        return float(expit(at_no_gain + fitted.per_standard_error * self.z_score(fitted)))

    def is_advised(self, tunes: bool, classifies: bool, fitted: GainConstants = FITTED) -> bool:
        is_safe = self.expected(fitted).low > 0 or (tunes and self.risk_of_tuning(classifies, fitted) <= MOST_RISK)
        return self.gain >= WORTHWHILE and is_safe


def _optimism(losses: Array, tested: HeldOutRows) -> float:
    """By how much the least mean loss flatters the alternative that has it, by a Gaussian bootstrap over the units."""
    means = losses @ tested.weights
    totals = np.array([np.bincount(tested.units, tested.weights * each) for each in losses - means[:, None]])
    # Only differences decide the pick, and without the shared part the arithmetic is better conditioned.
    totals -= totals[means.argmin()]
    values, vectors = np.linalg.eigh(totals @ totals.T)
    normals = np.random.default_rng(0).normal(size=(_DRAWS, len(means)))
    luck = np.vstack([normals, -normals]) @ (vectors * np.sqrt(values.clip(0))) @ vectors.T
    return float(-luck[np.arange(len(luck)), (means + luck).argmin(axis=1)].mean())


def best_alternative(
    losses: Array, rivals: Array, tested: HeldOutRows, tunes: bool = False, classifies: bool = False
) -> tuple[int, Estimate] | None:
    """The best of the alternatives and its gain over the first rival, if it is to be advised over them all.

    Both `losses` and `rivals` are models × rows. An alternative that failed has a loss that is not finite.
    `tunes` says that they are settings of a booster.
    """
    ran = np.flatnonzero(np.isfinite(losses).all(axis=1))
    if not len(ran):
        return None
    winners = [Winner.of(losses[ran], rival, tested) for rival in rivals]
    if not all(winner.is_advised(tunes, classifies) for winner in winners):
        return None
    return int(ran[(losses[ran] @ tested.weights).argmin()]), winners[0].expected()


def remaining(distance: Estimate, gain: Estimate) -> Estimate:
    """What is left of the distance after the gain, with the uncertainty of both."""
    left = 1 - gain.value
    value = distance.value * left
    below = np.hypot(left * (distance.value - distance.low), distance.value * (gain.high - gain.value))
    above = np.hypot(left * (distance.high - distance.value), distance.value * (gain.value - gain.low))
    return Estimate(value, max(value - below, 0), value + above)
