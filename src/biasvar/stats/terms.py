"""Carrying the ladder's error and variance up to all the rows, and beyond.

The error has two parts, which move differently: the variance, and the rest (bias² and noise). Each goes on
along its own trend. Sizes are counted in doublings from the top rung. The constants were fitted on the
tuning problems of benchmarks/calibration_cases.py.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from biasvar.stats.arrays import Array
from biasvar.stats.estimate import Estimate
from biasvar.stats.rungs import Ladder

MORE = 4
"""How many times the data `more_data` speaks of."""
_TINY = 1e-300
_MOST_SMOOTHING = np.array([-0.04, 0.04])
"""How far the lower rungs may move the top rung's error from plain cross-validation."""
_VOTE_CORRECTION = 1.15
"""What a vote of eight still hides of the 0-1 variance effect, after the correction for their count."""


class _Course(Protocol):
    def at(self, doublings: float) -> tuple[float, float]:
        """The variance and the rest, that many doublings above the top rung."""


@dataclass(frozen=True)
class _Drift:
    """The general course: variance along a power of the size, and the rest falling by ever smaller steps."""

    variance: float
    slope: float
    rest: float
    step: float
    fading: float
    room: float
    """How far the rest can fall."""
    rebound: float
    """The share of lost variance that returns as bias: fits that agree no longer average their faults away."""

    def at(self, doublings: float) -> tuple[float, float]:
        variance = self.variance * 2 ** (self.slope * doublings)
        steps = self.fading * (1 - self.fading**doublings) / (1 - self.fading) if self.fading != 1 else doublings
        fall = self.room * -np.expm1(-self.step * steps / max(self.room, _TINY))
        return variance, self.rest - fall + self.rebound * (self.variance - variance)


@dataclass(frozen=True)
class _LeastSquares:
    """With p coefficients and m rows the variance is rest · p / (m − p), which no power of m follows."""

    rest: float
    crowding: float
    """p / m on the top rung."""

    def at(self, doublings: float) -> tuple[float, float]:
        return self.rest * self.crowding / (2**doublings - self.crowding), self.rest


@dataclass(frozen=True, eq=False)
class Terms:
    """For a model trained on all the data. It is also the learning curve's trend."""

    course: _Course
    size: float
    sizes: Array
    errors: Array
    """Measured, like the sizes from the top rung down."""
    error_width: float
    variance_width: float
    drop_width: float
    """Each is half an interval, relative to its quantity. The drop's is relative to the error."""

    def _parts(self, size: float) -> tuple[float, float]:
        variance, rest = self.course.at(float(np.log2(size / self.sizes[0])))
        return variance, max(variance + rest, 0)

    @property
    def error(self) -> Estimate:
        return _by_ratio(self._parts(self.size)[1], self.error_width)

    @property
    def variance(self) -> Estimate:
        variance, error = self._parts(self.size)
        return _by_ratio(min(variance, error), self.variance_width).clipped(-np.inf, self.error.high)

    @property
    def more_data(self) -> Estimate:
        return self._gain(MORE * self.size)

    def _gain(self, size: float) -> Estimate:
        variance, error = self._parts(self.size)
        if error <= 0:
            return Estimate(0, 0, 0)
        gain = 1 - self._parts(size)[1] / error
        parts = [0.13 * np.sqrt(abs(gain)), np.hypot(0.3, 2.3 * self.error_width) * gain, 0.02 * variance / error]
        reach = np.sqrt(abs(np.log(size / self.size)) / np.log(MORE))
        return Estimate.around(gain, reach * min(float(np.linalg.norm([*parts, self.drop_width])), 0.3)).clipped(
            -np.inf, 1
        )

    def at(self, n: float) -> Estimate:
        if n < self.sizes[0]:
            errors = np.r_[self.errors[:0:-1], self._parts(self.sizes[0])[1]]
            return _by_ratio(float(np.interp(np.log(n), np.log(self.sizes[::-1]), errors)), self.error_width)
        gain = self._gain(n)
        width = np.hypot(self.error_width, gain.half_width / max(1 - gain.value, 0.1))
        return _by_ratio(self._parts(n)[1], float(width))


def _by_ratio(value: float, width: float) -> Estimate:
    """Means of losses are skewed, so their intervals reach further up than down."""
    ends = value * np.exp(min(width, 5) * np.array([-1, 1]))
    return Estimate(value, ends.min(), ends.max())


def carry_up(ladder: Ladder, noise: float) -> Terms:
    """`noise` is the references' bound on it, which says how far the bias has left to fall."""
    errors, spreads = ladder.means("errors"), ladder.means("spreads")
    top, halves = ladder.rungs[:2]
    error, spread = max(errors[0], _TINY), max(spreads[1], _TINY)
    # Rows show how a mean depends on which are tested. Folds also show how it depends on the pieces.
    by_rows = ladder.tested.half_width(top.errors) / error
    wobble = _by_folds(ladder, halves.spreads) / spread if ladder.has_many_folds else ladder.piece_scatter
    drops = halves.errors - top.errors
    drop_error = _by_folds(ladder, drops) if ladder.has_many_folds else ladder.tested.standard_error(drops)
    per_spread = _variance_per_spread(ladder)
    course = _least_squares(ladder) or _drift(ladder, per_spread, wobble, drop_error, noise)
    parts = [1.35 * ladder.tested.half_width(halves.spreads) / spread, 2.5 * wobble, 2 * by_rows, 0.05]
    if not ladder.loss.quadratic:
        finest = ladder.rungs[-1].variances
        parts += [0.3, 2 * ladder.tested.half_width(finest) / max(abs(ladder.tested.mean(finest)), _TINY)]
    widths = 1.17 * by_rows, float(np.linalg.norm(parts)), 0.9 * drop_error / error
    return Terms(course, ladder.size, ladder.sizes, errors, *widths)


def _by_folds(ladder: Ladder, values: Array) -> float:
    weights = ladder.tested.weights
    means = np.bincount(ladder.folds, weights * values) / np.bincount(ladder.folds, weights)
    return float(means.std(ddof=1) / np.sqrt(len(means)))


def _variance_per_spread(ladder: Ladder) -> float:
    """Only many pieces give the variance of log and 0-1 loss, so the finest rung converts the others' spreads."""
    variance, spread = ladder.means("variances")[-1], ladder.means("spreads")[-1]
    if ladder.loss.quadratic or spread <= 0:
        return 1.0
    return float(variance / spread * (_VOTE_CORRECTION if ladder.loss.hard else 1))


def _least_squares(ladder: Ladder) -> _LeastSquares | None:
    """The course of an unregularised linear fit with many columns, if the ladder shows its signs.

    Such a fit explodes where the rows are as few as the columns, which may be just where the halves are.
    """
    if ladder.loss.name != "squared" or len(ladder.rungs) < 3:
        return None
    errors, variances = ladder.means("errors"), ladder.means("variances")
    training = errors * [rung.training_share for rung in ladder.rungs]
    if not 0 < 1e-6 * errors[0] < training[0] < 0.75 * errors[0]:
        return None
    # Its training error is rest · (1 − p/m), and its test error rest / (1 − p/m).
    rest, crowding = np.sqrt(training[0] * errors[0]), 1 - np.sqrt(training[0] / errors[0])
    expected = max(1 - 2 * crowding, 0) / (1 - crowding)
    if abs(training[1] / training[0] - expected) > (0.03 if crowding > 0.62 else 0.2):
        return None
    if crowding < 0.4:
        explodes = variances[1] > 0.65 * rest * 2 * crowding / (1 - 2 * crowding)
    else:
        explodes = variances[1] > 1.3 * variances[2] or errors[1] > 1.5 * errors[0]
    if explodes and crowding < 0.4:  # here the two training errors give p/m with less noise
        crowding = (crowding + 1 - training[0] / (2 * training[0] - training[1])) / 2
    return _LeastSquares(float(errors[0] * (1 - crowding)), float(crowding)) if explodes else None


def _spread_trend(ladder: Ladder, wobble: float) -> tuple[float, float]:
    """The spread on the top rung and its slope against the size, from a line through the others on log-log axes.

    Finer rungs have more pieces, and so less noise, but lie further from the top.
    """
    spreads, errors = np.maximum(ladder.means("spreads")[1:], _TINY), ladder.means("errors")
    logs = np.r_[0, np.cumsum(np.diff(np.log2(spreads)).clip(-0.5, 1.7))]
    below = np.arange(len(logs))
    weights = 1 / ((2.3 * wobble) ** 2 / (2 ** (below + 1) - 1) + 0.05**2 + (0.11 * below) ** 2)
    middle, level = np.average(below, weights=weights), np.average(logs, weights=weights)
    precision = max(weights @ (below - middle) ** 2, _TINY)
    fit, fit_below = (float(np.clip(rung.training_share, 0, 1)) for rung in ladder.rungs[:2])
    # A model that fits its training rows exactly keeps its variance. One that cannot soon loses it.
    usual = -0.07 - 0.7 * fit
    measured = -weights @ ((below - middle) * logs) / precision if len(logs) > 1 else usual
    pull = (usual - measured) / (1 + precision * 0.34**2)
    slope = measured + np.clip(pull, *np.array([-1.15, 1.15]) / np.sqrt(precision))
    # Models with a fixed count of coefficients have a slope of −1, and noisy steps near that are theirs.
    slope += fit * np.clip((-0.8 - measured) / 0.2, 0, 1) * min(-1 - slope, 0)
    at_halves = spreads[0] * 2 ** (level + slope * middle)
    # A training error that has begun to rise shows a model that is running out of freedom.
    rise = fit - fit_below * (0.4 + 0.6 * errors[1] / max(errors[0], _TINY))
    slope = float(np.clip(slope + 0.02 - np.clip(rise, -0.1, 0.4), -1.2, 0.1))
    return float(at_halves * 2**slope), slope


def _drift(ladder: Ladder, per_spread: float, wobble: float, drop_error: float, noise: float) -> _Drift:
    errors, variances = ladder.means("errors"), ladder.means("spreads") * per_spread
    rests, (spread, slope) = np.maximum(errors - variances, 0), _spread_trend(ladder, wobble)
    change = rests[2] - rests[1] if len(rests) > 2 else 0.0
    earlier_step = max(change, 0)
    variance, rest = min(spread * per_spread, errors[0]), max(rests[1] - 0.15 * earlier_step, 0)
    # The top rung's error departs from this by a further fall in bias, and by the luck of a few fits.
    surprise, doubt = errors[0] - variance - rest, (0.43 * earlier_step) ** 2
    real = doubt / max(doubt + drop_error**2, _TINY)
    rest = max(rest + real * surprise, 0)
    settled = errors[0] - float(np.clip(0.55 * (1 - real) * surprise, *errors[0] * _MOST_SMOOTHING))
    scale = max(settled, 0) / max(variance + rest, _TINY)
    step, floor = max(rests[1] - rest, 0), 0.01 * errors[0] + _TINY
    shed = variances[2] - variances[1] if len(rests) > 2 else 0.0
    return _Drift(
        variance=float(scale * variance),
        slope=float(np.clip(slope, -1, 0)),
        rest=float(scale * rest),
        step=float(step),
        fading=float(min(0.52 + 0.53 * (step + floor) / (earlier_step + floor), 1.3)),
        room=float(min(1.1 * max(scale * rest - noise, 0) + 0.08 * abs(scale * variance), scale * rest)),
        rebound=float(0.55 * np.clip(-change / shed, 0, 1)) if shed > 0 else 0.0,
    )
