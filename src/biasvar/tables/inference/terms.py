"""The terms of the error at the table's full size, from the summaries of the ladder and of the blend."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from biasvar.core.arrays import Array
from biasvar.core.estimate import LEVEL, Estimate, Z
from biasvar.core.metrics import Metric
from biasvar.tables.inference import constants, gain, variance
from biasvar.tables.inference.forecast import MORE, Extrapolation
from biasvar.tables.inference.ladder import LadderSummary
from biasvar.tables.inference.noise import BlendSummary, excess
from biasvar.tables.inference.trend import Trend

_NORMALS = ndtri(np.outer(np.sqrt([2, 3, 5, 7, 11, 13]), np.arange(1, 1025)) % 1)
"""Six standard normals at evenly spread points (a Kronecker sequence), so that no seed is needed."""
_LARGEST_SD = 2.0
"""On the log scale. An interval this wide says nothing, and a wider one would overflow."""


@dataclass(frozen=True, eq=False)
class Shares:
    """Of the error: best estimates, or draws from their joint uncertainty."""

    variance: Array
    noise: Array
    noise_at_most: Array

    @property
    def bias2(self) -> Array:
        return np.maximum(1 - self.variance - self.noise, 0)

    @property
    def bias2_at_least(self) -> Array:
        return np.maximum(1 - self.variance - self.noise_at_most, 0)


@dataclass(frozen=True, eq=False)
class Terms:
    """For a model trained on all the data. The error, the variance and `more_data` owe nothing to candidates."""

    ladder: LadderSummary
    blend: BlendSummary

    @cached_property
    def error(self) -> Estimate:
        value = self.ladder.errors[0] * self.extrapolation.ratio(self._times)
        return Estimate(value, *value * np.exp(Z * self._error_sd * np.array([-1, 1])))

    @property
    def variance(self) -> Estimate:
        return self._term(self.shares.variance, self.draws.variance)

    @property
    def bias2(self) -> Estimate:
        return self._term(self.shares.bias2, self.draws.bias2)

    @property
    def noise(self) -> Estimate:
        return self._term(self.shares.noise, self.draws.noise)

    @property
    def bias2_at_least(self) -> Estimate:
        return self._term(self.shares.bias2_at_least, self.draws.bias2_at_least)

    @property
    def noise_at_most(self) -> Estimate:
        return self._term(self.shares.noise_at_most, self.draws.noise_at_most)

    @property
    def bias2_beyond(self) -> Estimate:
        """The bias that no model tried can learn from this many rows."""
        return self._term(*(shares.noise_at_most - shares.noise for shares in (self.shares, self.draws)))

    @property
    def headroom(self) -> Estimate:
        return _from_draws(1 - self.shares.noise, 1 - self.draws.noise).clipped(0, 1)

    @cached_property
    def more_data(self) -> Estimate:
        if self.ladder.errors[0] <= 0:
            return Estimate(0, 0, 0)
        now, later = self._times, MORE * self._times
        ratio = self.extrapolation.ratio(later) / self.extrapolation.ratio(now)
        sd = self.extrapolation.sd(now, later)
        return Estimate(*1 - ratio * np.exp(Z * sd * np.array([0, 1, -1])))

    def trend(self, metric: Metric, ideal: float) -> Trend:
        """The learning curve in a metric whose distance from that best score is the mean loss."""
        sizes, errors = np.array(self.ladder.sizes[::-1]), np.array(self.ladder.errors[::-1])
        return Trend(metric, ideal, sizes, errors, self._error_sd, self.extrapolation)

    @cached_property
    def extrapolation(self) -> Extrapolation:
        errors = self.ladder.errors
        if errors[0] <= 0:
            return Extrapolation(self.ladder.shape, 0, 0)
        # The model's own variance is no noise, nor is what its error would still lose if it converged as 1/n.
        own_fall = 1 - errors[0] / max(errors[:3])
        headroom = max(1 - self._noise_by_references / errors[0], self._variance_share, own_fall / (MORE - 1))
        fall, parameters_per_row = max(self.blend.fall, 0), variance.parameters_per_row(self.ladder)
        factor = gain.FITTED.factor_for_more_rows if self.ladder.is_class_metric else 1
        return Extrapolation(
            self.ladder.shape, headroom, fall, parameters_per_row, self.ladder.offset, sd_factor=factor
        )

    @cached_property
    def shares(self) -> Shares:
        return self._shares(np.array(self._variance_share), 1, excess(self.blend))

    @cached_property
    def draws(self) -> Shares:
        _, for_spread, for_conversion, for_blend, *for_excess = _NORMALS
        spread = self._spread_share * np.exp(min(variance.spread_sd(self.ladder), _LARGEST_SD) * for_spread)
        conversion = self.ladder.variance_per_spread + variance.conversion_sd(self.ladder) * for_conversion
        # The model's measured error also varies with the variance that its few full-size fits happened to show.
        by_rows, by_fits = (
            constants.TRAINING_SET_FACTOR * self.blend.ratio_se,
            self.ladder.spread_se * self._variance_share,
        )
        blend_factor = np.exp(min(math.hypot(by_rows, by_fits), _LARGEST_SD) * for_blend)
        return self._shares(np.minimum(spread * conversion, 1), blend_factor, excess(self.blend, *for_excess))

    def _shares(self, variance_share: Array, blend_factor: Array | float, excess_share: Array) -> Shares:
        error = self.error.value or 1
        at_most = np.minimum(blend_factor * self.blend.bound / error, 1 - variance_share)
        # No change removes noise, so the gain of another model, or of more rows, caps it too.
        left_by_advice = blend_factor * min(self.blend.best_ratio, 1 - self.more_data.value)
        by_references = blend_factor * self.blend.error * (1 - excess_share) / error
        return Shares(variance_share, np.minimum(np.minimum(by_references, left_by_advice), at_most), at_most)

    def _term(self, share: Array, draws: Array) -> Estimate:
        error = self.error.value
        return _from_draws(error * share, error * np.exp(self._error_sd * _NORMALS[0]) * draws)

    @property
    def _times(self) -> float:
        return max(self.ladder.size / self.ladder.sizes[0], 1)

    @cached_property
    def _noise_by_references(self) -> float:
        return self.blend.error * (1 - float(excess(self.blend)))

    @property
    def _error_sd(self) -> float:
        return min(constants.TRAINING_SET_FACTOR * self.ladder.error_se, _LARGEST_SD)

    @cached_property
    def _spread_share(self) -> float:
        return variance.spread_share(self.ladder)

    @property
    def _variance_share(self) -> float:
        return min(self._spread_share * self.ladder.variance_per_spread, 1)


def _from_draws(value: Array, draws: Array) -> Estimate:
    tail = math.floor(len(draws) * (1 - LEVEL) / 2)
    low, high = np.sort(draws)[[tail, -1 - tail]]
    return Estimate(float(value), min(low, float(value)), max(high, float(value)))
