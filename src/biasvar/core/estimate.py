"""A value with its 90% interval, and the standard errors behind one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from biasvar.core.arrays import Array

LEVEL = 0.9
Z = float(ndtri((1 + LEVEL) / 2))
_BLOCKS = 30
"""With this many, Student's interval is within 4% of the normal one."""


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its 90% interval. `float(estimate)` is the value.

    Attributes
    ----------
    value, low, high : float

    Examples
    --------
    >>> import biasvar as bv
    >>> error = bv.Estimate(value=2.0, low=1.5, high=2.5)
    >>> float(error), error.half_width
    (2.0, 0.5)
    """

    value: float
    low: float
    high: float

    def __post_init__(self) -> None:
        for name in ("value", "low", "high"):
            object.__setattr__(self, name, float(getattr(self, name)))

    @classmethod
    def around(cls, value: float, half_width: float) -> "Estimate":
        return cls(value, value - half_width, value + half_width)

    def clipped(self, low: float, high: float = np.inf) -> "Estimate":
        return Estimate(*np.clip([self.value, self.low, self.high], low, high))

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"Estimate(value={self.value:.4g}, low={self.low:.4g}, high={self.high:.4g})"


def student(count: int, level: float = LEVEL) -> float:
    """Standard errors in half an interval, for a mean of `count` independent things."""
    return float(stdtrit(max(count - 1, 1), (1 + level) / 2))


@dataclass(frozen=True)
class HeldOutRows:
    """Held-out rows: how much each counts, and which of them vary together.

    Fold means overlap in their training rows, so their spread understates the uncertainty. The losses of
    independent units (rows, groups or stretches of time) do not. A row tested twice is still one unit.
    """

    weights: Array
    """Sum to one."""
    units: Array
    """Codes from 0."""

    @classmethod
    def of(cls, units: Array, weights: Array | None = None) -> "HeldOutRows":
        weights = np.ones(len(units)) if weights is None else weights
        return cls(weights / weights.sum(), np.unique(units, return_inverse=True)[1])

    def first(self, rows: int) -> "HeldOutRows":
        return self if rows == len(self.units) else self.of(self.units[:rows], self.weights[:rows])

    @property
    def count(self) -> int:
        return int(self.units.max()) + 1

    def mean(self, values: Array) -> float:
        return float(values @ self.weights)

    def standard_error(self, values: Array) -> float:
        totals = np.bincount(self.units, self.weights * (values - self.mean(values)))
        return float(np.sqrt(totals @ totals * self.count / max(self.count - 1, 1)))

    def relative_se(self, values: Array, base: Array | None = None) -> float:
        """Of the mean of `values` or, paired by row, of its ratio to that of `base`. Few units widen it, by Student."""
        scaled = [
            each / mean if (mean := self.mean(each)) > 0 else 0 * each for each in (values, base) if each is not None
        ]
        return self.half_width(scaled[0] - sum(scaled[1:])) / Z

    def half_width(self, values: Array, level: float = LEVEL) -> float:
        return student(self.count, level) * self.standard_error(values)

    def block_means(self, values: Array) -> Array:
        """Independent estimates of the mean, which is theirs: the units are dealt out in turn to at most `_BLOCKS`."""
        blocks = min(self.count, _BLOCKS)
        return blocks * np.bincount(self.units % blocks, self.weights * values)

    def estimate(self, values: Array) -> Estimate:
        return Estimate.around(self.mean(values), self.half_width(values))

    def gain(self, before: Array, after: Array, level: float = LEVEL) -> Estimate:
        """The share of the mean loss `before` that is gone `after`, paired by row."""
        base = self.mean(before)
        if base <= 0:
            return Estimate(0, 0, 0)
        ratio = self.mean(after) / base
        return Estimate.around(1 - ratio, self.half_width((after - ratio * before) / base, level)).clipped(-np.inf, 1)


def split_standard_error(scores: Array, test_over_train: float) -> Array:
    """Standard error of the mean over the last axis, the splits, corrected for their overlap.

    Nadeau and Bengio (Machine Learning, 2003). NaN scores are left out; one split gives NaN.
    """
    known = np.isfinite(scores)
    count = known.sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.where(known, scores, 0).sum(axis=-1) / count
        variance = np.where(known, (scores - mean[..., None]) ** 2, 0).sum(axis=-1) / (count - 1)
        return np.where(count > 1, np.sqrt(variance * (1 / count + test_over_train)), np.nan)
