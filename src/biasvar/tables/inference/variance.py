"""The variance at the table's full size, as a share of the error there."""

import math

import numpy as np

from biasvar.tables.inference import constants
from biasvar.tables.inference.curve_shape import local_slope
from biasvar.tables.inference.ladder import LadderSummary

_SLOPES = -1.2, 0.3
"""A variance falls no faster than 1/n, but for the noise in a measured slope."""
_EXPLOSION = 1.5
_LAW_TOLERANCE = 0.2
_TRAINING_RATIOS_OF_THE_LAW = 0.05, 0.75
"""Outside these, a model interpolates on every rung, or has too few coefficients to explode on any that matters."""


def parameters_per_row(ladder: LadderSummary) -> float | None:
    """p / m on the top rung, if the ladder follows the law of least squares with many columns.

    With p coefficients and m rows the training error is c · (1 − p/m), and the test error c / (1 − p/m). That
    explodes on a rung with about as many rows as columns, so no slope through the rungs holds.
    """
    errors, training = ladder.errors, np.array(ladder.training_errors)
    low, high = _TRAINING_RATIOS_OF_THE_LAW
    explodes = max(errors[1:3]) >= _EXPLOSION * errors[0]
    if not ladder.is_squared or not explodes or not low * errors[0] < training[0] < high * errors[0]:
        return None
    ratio = 1 - math.sqrt(training[0] / errors[0])
    expected = np.maximum(1 - ratio * ladder.sizes[0] / np.array(ladder.sizes), 0) / (1 - ratio)
    return ratio if np.abs(training / training[0] - expected).max() <= _LAW_TOLERANCE else None


def spread_share(ladder: LadderSummary) -> float:
    """The spread over the error at the full size: that of the halves, carried up along a power of the size."""
    if (ratio := parameters_per_row(ladder)) is not None:
        return ratio * ladder.sizes[0] / ladder.size
    if min(ladder.errors[1:]) <= 0 or min(ladder.spreads[1:]) <= 0:
        return ladder.spreads[1] / ladder.errors[1] if ladder.errors[1] > 0 else 0.0
    sizes, shares = np.array(ladder.sizes[1:]), np.divide(ladder.spreads[1:], ladder.errors[1:])
    measured = min(max(local_slope(sizes, np.log(shares)), _SLOPES[0]), _SLOPES[1]) if len(sizes) > 1 else -1
    # A model that fits its training rows exactly keeps its share. One with a fixed count of coefficients loses it.
    rigidity, saturation = ladder.shape.training_ratio or 0, max(ladder.shape.training_slope or 0, 0)
    slope = rigidity**constants.RIGIDITY_POWER * measured - rigidity * (
        constants.SATURATION_WEIGHT * saturation + constants.PARTIAL_FIT_WEIGHT * (1 - rigidity)
    )
    return float(shares[0] * (ladder.size / sizes[0]) ** max(slope, _SLOPES[0]))


def spread_sd(ladder: LadderSummary) -> float:
    """Of the log of `spread_share`. Where it follows the measured slope, the halves' sampling error enters twice."""
    times = 1 + (ladder.shape.training_ratio or 0) ** constants.RIGIDITY_POWER
    return math.hypot(constants.VARIANCE_SD, constants.VARIANCE_SD_OF_PIECES * times * ladder.spread_se)


def conversion_sd(ladder: LadderSummary) -> float:
    """Of the ladder's `variance_per_spread`."""
    return 0.0 if ladder.is_quadratic else math.hypot(constants.VARIANCE_SD_OF_CONVERSION, ladder.conversion_se)
