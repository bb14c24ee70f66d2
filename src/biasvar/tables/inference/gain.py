"""What is gained by moving to the best of several other models, and whether that is sure enough to advise."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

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

    optimism_weight: float = 0.548
    """The multiple of the bootstrap's optimism by which the best alternative's gain is overstated."""
    shrinkage: float = 0.409
    """In standard errors. Models gain less from a change on all the rows than on the folds, and by luck."""
    training_set_factor: float = 1.43
    """Widens the test rows' interval, which leaves out how both models vary with their training rows."""
    factor_for_selection: float = 2.04
    """In its place where features are selected, since other training rows may select others."""
    factor_for_more_rows: float = 1.45
    """Widens the forecast under a metric of classes other than the Brier score."""
    log_odds_of_harm: float = -1.36
    per_standard_error: float = -0.916
    for_classes: float = 1.19
    """Of tuning a booster, at no expected gain; and what each standard error of gain, and a target of classes, add."""


FITTED = GainConstants()


@dataclass(frozen=True)
class Change:
    """What is known of a change before it is measured."""

    classifies: bool = False
    tunes_a_booster: bool = False
    selects_features: bool = False

    def training_set_factor(self, fitted: GainConstants = FITTED) -> float:
        return fitted.factor_for_selection if self.selects_features else fitted.training_set_factor

    def least_z_score(self, fitted: GainConstants = FITTED) -> float:
        """The standard errors of expected gain from which its interval is above zero, or its risk is low enough."""
        sure = Z * self.training_set_factor(fitted)
        at_no_gain = fitted.log_odds_of_harm + fitted.for_classes * self.classifies
        safe = float(logit(MOST_RISK) - at_no_gain) / fitted.per_standard_error
        return min(sure, safe) if self.tunes_a_booster else sure


def surely_helps(gain: Estimate) -> bool:
    return gain.value >= WORTHWHILE and gain.low > 0


def may_yet_be_advised(so_far: Estimate, share_of_rows: float, change: Change) -> bool:
    """Whether a gain on that share of the test rows has a chance of 5% or more to be enough on them all.

    That chance is its predictive power, as in stopping a clinical trial for futility.
    """
    standard_error = (so_far.value - so_far.low) / Z
    enough = max(WORTHWHILE, (FITTED.shrinkage + change.least_z_score()) * standard_error * math.sqrt(share_of_rows))
    return so_far.value + Z * standard_error * math.sqrt(1 - share_of_rows) >= enough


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

    def expected_gain(self, fitted: GainConstants = FITTED) -> float:
        """On new rows, of models that are trained on all the rows."""
        return self.gain - fitted.optimism_weight * self.optimism - fitted.shrinkage * self.standard_error

    def expected(self, change: Change, fitted: GainConstants = FITTED) -> Estimate:
        half_width = Z * change.training_set_factor(fitted) * self.standard_error
        return Estimate.around(self.expected_gain(fitted), half_width).clipped(-np.inf, 1)

    def z_score(self, fitted: GainConstants = FITTED) -> float:
        return self.expected_gain(fitted) / max(self.standard_error, np.finfo(float).eps)

    def is_advised(self, change: Change, fitted: GainConstants = FITTED) -> bool:
        return self.gain >= WORTHWHILE and self.z_score(fitted) > change.least_z_score(fitted)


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


def best_alternative(losses: Array, rivals: Array, tested: HeldOutRows, change: Change) -> tuple[int, Estimate] | None:
    """The best of the alternatives and its gain over the first rival, if it is to be advised over them all.

    Both `losses` and `rivals` are models × rows. An alternative that failed has a loss that is not finite.
    """
    ran = np.flatnonzero(np.isfinite(losses).all(axis=1))
    if not len(ran):
        return None
    winners = [Winner.of(losses[ran], rival, tested) for rival in rivals]
    if not all(winner.is_advised(change) for winner in winners):
        return None
    return int(ran[(losses[ran] @ tested.weights).argmin()]), winners[0].expected(change)


def remaining(distance: Estimate, gain: Estimate) -> Estimate:
    """What is left of the distance after the gain, with the uncertainty of both."""
    left = 1 - gain.value
    value = distance.value * left
    below = np.hypot(left * (distance.value - distance.low), distance.value * (gain.high - gain.value))
    above = np.hypot(left * (distance.high - distance.value), distance.value * (gain.value - gain.low))
    return Estimate(value, max(value - below, 0), value + above)
