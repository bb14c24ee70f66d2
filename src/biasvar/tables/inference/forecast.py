"""Carrying a learning curve past its last point: one law, for a diagnosis's ladder and for any other curve."""

import math
from dataclasses import dataclass
from functools import cached_property

from scipy.special import exprel, stdtrit

from biasvar.core.estimate import LEVEL, Z
from biasvar.tables.inference import constants
from biasvar.tables.inference.curve_shape import CurveShape, PowerLaw

MORE = 4
"""How many times the data `more_data` speaks of."""
_FLAT = 0.03
"""Slopes of about this size count as level when two are compared."""
_LEAST_DAMPING = -0.3
"""A fall may speed up, as that of a heavily penalised model does, but no more than this."""
_LEAST_DAMPING_OF_A_RISE = 0.25
_DAMPING_OF_DOUBT = 0.5
"""An error in the slope matters ever less for each further step, as the slope itself does."""
_LARGEST_SD = 1.0
_LEAST_RATIO = 1e-9
_TAIL_DEGREES = 3
"""Misses have heavy tails, like Student's t with these degrees of freedom."""


@dataclass(frozen=True)
class Extrapolation:
    """The error at some multiple of the last measured size, over the last measured error."""

    shape: CurveShape
    headroom: float | None = None
    """The share of the last error that is not noise. Only a diagnosis knows it, and the next three."""
    reference_fall: float | None = None
    parameters_per_row: float | None = None
    """Given where the ladder follows the law of least squares."""
    offset: float = 0
    """Of a classifier's probabilities from the classes' shares, over its RMSE."""
    power_law: PowerLaw | None = None
    sd_factor: float = 1
    """For a metric that is harder to forecast than those that the constants were fitted on."""

    def ratio(self, times: float) -> float:
        if self.parameters_per_row is not None:
            return (1 - self.parameters_per_row) / (1 - self.parameters_per_row / times)
        headroom = constants.USUAL_HEADROOM if self.headroom is None else max(self.headroom, _LEAST_RATIO)
        falling = 1 + headroom * math.expm1(-self._rate * _reach(times, self._damping) / headroom)
        rising = 1 + self.shape.last_slope * _reach(times, max(self._damping, _LEAST_DAMPING_OF_A_RISE))
        ratio = falling + self._chance_of_a_rise * (rising - falling) + self._drift(times)
        if self.power_law is not None:
            ratio += self.power_law.weight * (self.power_law.ratio(times) - ratio)
        return max(ratio, _LEAST_RATIO)

    def sd(self, start: float, end: float, upwards: bool = False) -> float:
        """Of the log of the error's change between two multiples of the last size, on one side of the forecast."""
        change = abs(math.log(self.ratio(end) / self.ratio(start)))
        distance = _distance(end / start)
        per_distance = constants.FORECAST_SD_OF_CHANGE**2 * change
        if self.headroom is None:
            per_distance += constants.FORECAST_SD_OF_BARE_CURVE**2 * (change + abs(self.shape.overall_slope) * distance)
        variance = per_distance * distance + (constants.FORECAST_SD_OF_SLOPE * self.shape.last_slope_se * distance) ** 2
        variance += (self._drift(end) - self._drift(start)) ** 2
        if upwards and self.headroom is None:
            variance *= constants.BARE_CURVE_UPWARD_FACTOR**2
        variance *= 1 - (0 if self.power_law is None else self.power_law.weight)
        return min(self.sd_factor * math.sqrt(variance), _LARGEST_SD)

    def _drift(self, times: float) -> float:
        """The rise in the error that class weights will cause.

        A model that fits its training rows exactly is not moved by their weights. As more rows close the gap between
        training and test error, its probabilities drift towards the weighted shares.
        """
        return constants.OFFSET_WEIGHT * self.offset * (1 - self._training[0]) ** 2 * _distance(times)

    @property
    def _training(self) -> tuple[float, float]:
        ratio, slope = self.shape.training_ratio, self.shape.training_slope
        if ratio is None or slope is None:
            return constants.USUAL_TRAINING_RATIO, 0
        return ratio, slope

    @cached_property
    def _rate(self) -> float:
        """At which the error is now falling, on log-log axes."""
        training_ratio, training_slope = self._training
        reference_fall, fall = self.reference_fall, max(-self.shape.slope, 0)
        if reference_fall is None:  # A curve that has never fallen may have nothing to learn.
            overall_fall = max(-self.shape.overall_slope, 0)
            reference_fall = constants.USUAL_REFERENCE_FALL * overall_fall / (overall_fall + _FLAT)
        if fall > 0:
            fall /= 1 + (constants.SLOPE_SHRINKAGE * self.shape.last_slope_se / fall) ** 2
        return (
            constants.SLOPE_WEIGHT * fall
            + constants.TRAINING_SLOPE_WEIGHT * max(-training_slope, 0)
            + constants.GAP_WEIGHT * (1 - training_ratio) * reference_fall
        )

    @cached_property
    def _damping(self) -> float:
        """The rate dies away as size^−damping."""
        training_ratio, training_slope = self._training
        level = _FLAT + self.shape.last_slope_se
        slowing = math.log((level + max(-self.shape.overall_slope, 0)) / (level + max(-self.shape.slope, 0)))
        saturation = constants.SATURATION_DAMPING * max(training_slope, 0)
        return max(saturation + constants.CURVATURE_DAMPING * training_ratio * slowing, _LEAST_DAMPING)

    @cached_property
    def _chance_of_a_rise(self) -> float:
        """A rise lasts if it is beyond chance and the training error rises with it: the model is settling on a bias.

        A rise while the training rows are still fitted exactly is the peak of a double descent, and passes.
        Without training scores, the whole curve must have been rising.
        """
        slope, training_slope = self.shape.last_slope, self.shape.training_slope
        support = self.shape.overall_slope if training_slope is None else training_slope
        if slope <= 0 or support <= 0:
            return 0.0
        return max(1 - (self.shape.last_slope_se / slope) ** 2, 0) * min(support / slope, 1)


def _reach(times: float, damping: float) -> float:
    """The integral of size^−damping over log(size), from 1 to `times`."""
    return float(math.log(times) * exprel(-damping * math.log(times)))


def _distance(times: float) -> float:
    """How far a forecast goes, where `more_data` goes 1."""
    return _reach(times, _DAMPING_OF_DOUBT) / _reach(MORE, _DAMPING_OF_DOUBT)


def standard_miss(probability: float) -> float:
    """That quantile of a forecast's miss, in units of its `sd`. Its 90% interval is the normal one."""
    return float(Z * stdtrit(_TAIL_DEGREES, probability) / stdtrit(_TAIL_DEGREES, (1 + LEVEL) / 2))
