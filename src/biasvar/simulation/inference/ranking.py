"""Which of a simulation's values is best, which are statistically tied with it, and why the others are worse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import student
from biasvar.simulation.inference.tails import quantiles
from biasvar.simulation.inference.tally import TermEstimate

LEVEL = 0.95
"""Of the interval by which a difference counts as a tie."""
FENCE = 5
"""An error is an outlier from this many interquartile ranges above the upper quartile. It is the fewest at which
capping shrinks no light tail's standard error by 5% (benchmarks/tails.py)."""
_RELATIVE_ROUND_OFF, _SQUARED_ROUND_OFF = 1e-10, 1e-24


def paired_standard_error(errors: Array, baseline: Array, repeats: Array) -> Array:
    """Of each value's mean difference from a baseline over `repeats` training sets, given the errors on some of them.

    `errors` is sets × values, and `baseline` is sets × 1. Where `repeats` is 0 the means are exact.
    """
    if not repeats.any():
        return np.zeros(errors.shape[1])
    deviation = np.ma.filled(np.ma.masked_invalid(errors - baseline).std(axis=0, ddof=1), 0)
    return np.where(repeats > 0, deviation / np.sqrt(np.maximum(repeats, 1)), 0)


def outlier_fence(errors: Array) -> Array:
    """For each column of errors, where its outliers begin.

    Errors are capped there (winsorised) for a standard error. Otherwise one extreme fit would swell it as much as
    the mean, and any two means would be tied.
    """
    lower, upper = quantiles(errors, [0.25, 0.75])
    # Errors that take few distinct values may have no interquartile range.
    return np.maximum(upper + FENCE * (upper - lower), 2 * upper)


@dataclass(frozen=True, eq=False)
class Ranking:
    terms: dict[str, TermEstimate]
    errors: Array
    """Sets × values: E_out on single training sets."""
    repeats: Array
    """How many sets lie behind each mean; 0 if it is exact."""
    failed: Array
    complexity: Array
    """Settles equal errors in favour of the simplest."""
    scale: float
    """The truth's mean square, which sets the size of round-off."""

    @cached_property
    def best(self) -> int | None:
        return self.least(self.terms["e_out"].mean)

    def least(self, errors: Array) -> int | None:
        """The position of the least of these errors. A value that failed where another ran is never chosen."""
        usable = np.isfinite(errors)
        if not usable.any():
            return None
        usable &= self.failed == self.failed[usable].min()
        level = np.flatnonzero(usable & self._at_most(errors, errors[usable].min()))
        return int(level[np.argmin(self.complexity[level])])

    @cached_property
    def tied(self) -> Array:
        """Whether each value's paired difference from the best has zero in its 95% interval."""
        if self.best is None:
            return np.zeros(len(self.failed), dtype=bool)
        e_out, best = self.terms["e_out"], self.best
        repeats = np.minimum(self.repeats, self.repeats[best])
        # A value that is as good as the best has the best's fence. Its own may be as extreme as its mean.
        capped = np.minimum(self.errors, outlier_fence(self.errors[:, [best]]))
        from_sets = paired_standard_error(capped, capped[:, [best]], repeats)
        from_points = np.hypot.reduce(e_out.by_block - e_out.by_block[:, [best]], axis=0, initial=0)
        # Extreme fits swell this one too. Between two values with like errors it is at most the sum of their own.
        from_points = np.minimum(from_points, 2 * e_out.points_error[best])
        margin = student(int(self.repeats[best]) or len(e_out.by_block), LEVEL) * np.hypot(from_sets, from_points)
        return self._at_most(e_out.mean - margin, e_out.mean[best]) & (self.failed <= self.failed[best])

    def labels(self) -> Array:
        """A value that is worse than the best is named for the term that holds more of its excess error."""
        bias2, variance, e_out = (self.terms[name].mean for name in ("bias2", "variance", "e_out"))
        labels = np.full(len(e_out), "failed", dtype=object)
        if (best := self.best) is not None:
            ran = np.isfinite(e_out) & ((self.failed <= self.failed[best]) | (e_out > e_out[best]))
            biased = bias2 - bias2[best] > variance - variance[best]
            labels[ran] = np.where(biased, "underfitting", "overfitting")[ran]
            labels[self.tied], labels[best] = "tied", "best"
        return labels

    def _at_most(self, errors: Array, bound: Array) -> Array:
        return errors <= bound + _RELATIVE_ROUND_OFF * np.abs(bound) + _SQUARED_ROUND_OFF * self.scale
