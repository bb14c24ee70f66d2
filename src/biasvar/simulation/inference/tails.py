"""The spread of the error over training sets, and whether a few extreme fits dominate its mean."""

import numpy as np

from biasvar.core.arrays import Array

HEAVY_SHAPE = 0.35
"""From a Pareto shape of 1/2 the variance is infinite, and a standard error means nothing. Estimates run low, so
benchmarks/tails.py fits the least threshold at which no light tail gives more than 2% of false alarms."""
_LEAST_TAIL_WEIGHT = 0.04
"""The share by which the errors beyond the 95th percentile must raise the mean. Those of χ² raise it by 10% with one
degree of freedom and by 3% with five, so a tail that weighs less is no worse than an ordinary small model's."""
_FAR, _BEYOND_DOUBT = 8, 50
"""Distances of the worst error from the median, in interquartile ranges. χ² with one degree of freedom, the most
skewed of light tails, passes the first about once in 1,000 repeats, and the second less than once in 10¹⁴."""
_ROUND_OFF = 1e-16
_CLEAR_Z_SCORE = 4
"""A normal estimate of zero passes it once in 30,000 times: seldom even in a sweep of 2,000 values."""
_UNCERTAINTY_ALLOWED_UNDER_HEAVY_TAILS = 0.01
"""As a share of a typical error. It leaves room for the true uncertainty to be a hundred times the measured one."""


def quantiles(errors: Array, shares: list[float]) -> Array:
    """Shares × values, from repeats × values. NaN is left out."""
    ordered = np.sort(errors, axis=0)
    places = np.outer(shares, np.maximum(np.isfinite(errors).sum(axis=0) - 1, 0))
    low, high = (np.take_along_axis(ordered, end(places).astype(int), axis=0) for end in (np.floor, np.ceil))
    return low + (high - low) * (places % 1)


def heavy_tails(errors: Array, mean: Array, scale: float) -> Array:
    """For each value, from repeats × values of errors and the mean of these and any more.

    The tail must both weigh on the mean and fall off slowly. `scale` is the truth's mean square.
    """
    lower, median, upper, cap, worst = quantiles(errors, [0.25, 0.5, 0.75, 0.95, 1])
    known = np.isfinite(errors)
    capped = np.minimum(errors, cap).sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    matters = mean > (1 + _LEAST_TAIL_WEIGHT) * capped + _ROUND_OFF * scale
    reach = (worst - median) / np.maximum(upper - lower, median / 100 + 1e-100)
    heavy = matters & (reach > _BEYOND_DOUBT)
    for position in np.flatnonzero(matters & (reach > _FAR) & ~heavy):
        heavy[position] = _pareto_shape(errors[:, position]) > HEAVY_SHAPE
    return heavy


def bias_is_swamped(bias2: Array, uncertainty: Array, heavy: Array, typical_error: Array) -> Array:
    """Whether the sampling error of the average fit hides its bias, for each value.

    That takes an estimate that is not clearly above zero, and an uncertainty that matters beside a typical error. A
    heavy tail understates the uncertainty, so there far less of it is allowed.
    """
    allowed = typical_error * np.where(heavy, _UNCERTAINTY_ALLOWED_UNDER_HEAVY_TAILS, 1)
    return np.asarray((uncertainty > allowed) & (bias2 < _CLEAR_Z_SCORE * uncertainty))


def _pareto_shape(errors: Array) -> float:
    """The shape of the largest errors' tail, by probability-weighted moments. An exponential tail has 0."""
    ordered = np.sort(errors[np.isfinite(errors)])
    count = int(min(len(ordered) / 5, 3 * np.sqrt(len(ordered))))
    if count < 2 or ordered[-1] == ordered[-count - 1]:
        return np.inf
    excesses = ordered[-count:] - ordered[-count - 1]
    weighted = np.mean(excesses * (1 - (np.arange(1, count + 1) - 0.35) / count))
    return float(2 - excesses.mean() / (excesses.mean() - 2 * weighted))
