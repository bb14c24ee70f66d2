"""How far each row's prediction would move with another training set of the table's size.

Fits on many random halves show which rows move most. But such halves overlap, and are small. A few cuts into quarters
measure what each of these does to the variance, for the table as a whole. Predictions are NaN where a fit failed.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtri

from biasvar.core.arrays import Array
from biasvar.core.estimate import LEVEL
from biasvar.tables.inference.shrinkage import NEGLIGIBLE_VARIANCE, shrunk, trend_cues

HALVES_OF_A_CUT = tuple(combinations(range(4), 2))
"""Each by its two quarters."""
FITS_IN_A_CUT = 4 + len(HALVES_OF_A_CUT)
_ROUND_OFF = 1e-13
_MOST_VARIANCE_OF_A_PROBABILITY = 0.25
_LEAST_PROBABILITY = 1e-5
_NORMAL_POINTS = ndtri((np.arange(60) + 0.5) / 60)

# Chosen by benchmarks/fit_stability.py.
_LOG_ODDS_WEIGHT = 0.5
"""In a smooth model's variance of a probability: the weight of the estimate that is made on the log odds."""
_NOISE_FACTOR = 1.7
"""The noise in a row's log variance, over that which the limited number of halves alone would give it."""

_PAIRS_OF_QUARTERS = list(combinations(range(4), 2))
_PAIRS_OF_HALVES = {
    overlap: [
        (4 + first, 4 + second)
        for (first, one), (second, other) in combinations(enumerate(HALVES_OF_A_CUT), 2)
        if bool({*one} & {*other}) == overlap
    ]
    for overlap in (False, True)
}


@dataclass(frozen=True)
class Scaling:
    overlap: float
    """The variance among disjoint halves, over that among random ones: 2 for a mean, and near 1 for a deep tree."""
    growth: float
    """The variance at the table's size, over that at half of it: 1/2 for a mean, and near 1 for a deep tree."""

    @property
    def smoothness(self) -> float:
        """1 for a model that is linear in its training rows, and near 0 for a deep tree."""
        return (self.overlap - 1) ** 2

    @classmethod
    def of(cls, cuts: Array, share_cut: float) -> Self:
        """`cuts` is cuts × fits × rows, with NaN also where a fit saw the row. They divide that share of the rows.

        The halves of a cut are made of its quarters, so for a mean both ratios come out with no sampling error.
        """
        pairings = _PAIRS_OF_QUARTERS, _PAIRS_OF_HALVES[False], _PAIRS_OF_HALVES[True]
        squares = np.array([np.mean([(cuts[:, a] - cuts[:, b]) ** 2 for a, b in pairs], axis=0) for pairs in pairings])
        squares = squares[:, np.isfinite(squares).all(axis=0)]
        sizes = squares.sum(axis=0)
        if not sizes.any():  # The cuts failed, or show no movement to compare. This is right for a mean.
            return cls(2, 0.5)
        quarters, disjoint, overlapping = squares @ _levelling(sizes)
        overlap = min(max(disjoint / overlapping, 1), 2) if overlapping else 2
        return cls(overlap, _growth(disjoint / quarters if quarters else 1, share_cut))


def _growth(measured: float, share_cut: float) -> float:
    """From the variance of a cut's halves over that of its quarters. A variance is taken not to rise with the rows.

    One that falls more slowly than 1/n is a constant plus a term in 1/n. A faster fall is that of least squares,
    whose variance goes as 1/(n − p).
    """
    in_halves = np.array([1, 2]) / share_cut  # Half the table and all of it, counted in a cut's halves.
    if measured >= 0.5:
        falling = max(1 - measured, 0)
        at_half, at_whole = 1 - 2 * falling + falling / in_halves
    else:
        at_half, at_whole = 1 / (1 + 2 * (1 - measured) * (in_halves - 1))
    return float(at_whole / at_half)


@dataclass(frozen=True, eq=False)
class Resampled:
    """One number for each row, from each fit."""

    whole: Array
    """From the fit on all the rows."""
    halves: Array
    cuts: Array
    """Both are fits × rows."""
    seen: Array
    """For the fits of both in turn: whether it was trained on the row."""
    share_cut: float

    @property
    def _unseen_cuts(self) -> Array:
        unseen = np.where(self.seen[len(self.halves) :], np.nan, self.cuts)
        return unseen.reshape(-1, FITS_IN_A_CUT, len(self.whole))

    @cached_property
    def _unseen_halves(self) -> Array:
        """The random ones, and those of the cuts."""
        random = np.where(self.seen[: len(self.halves)], np.nan, self.halves)
        return np.concatenate([random, *self._unseen_cuts[:, 4:]])

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(self._unseen_cuts, self.share_cut)

    @property
    def suffices(self) -> bool:
        """Whether every row has two predictions from random halves that did not see it."""
        return bool(np.isfinite(self._unseen_halves[: len(self.halves)]).sum(axis=0).min() >= 2)

    @cached_property
    def _centres(self) -> tuple[Array, Array]:
        """Of the halves' predictions, and of those at the table's size, which most models shrink less.

        The whole's prediction is the best guide to the second for a linear model, and no guide for a deep tree.
        """
        return self._centres_by(self.scaling)

    def _centres_by(self, scaling: Scaling) -> tuple[Array, Array]:
        of_halves = np.nanmean(self._unseen_halves, axis=0)
        return of_halves, of_halves + scaling.smoothness * (self.whole - of_halves)

    @property
    def _variance_of_halves(self) -> Array:
        return _variance(self.halves, self.seen[: len(self.halves)])

    def sd(self, is_probability: bool) -> Array:
        """Of each row's prediction, over training sets of the table's size."""
        variance, centre = self.scaling.overlap * self.scaling.growth * self._variance_of_halves, self._centres[1]
        cues = trend_cues(centre)
        if is_probability:  # It has less room to move once more rows have taken it nearer to 0 or 1.
            of_halves, at_full_size = (np.maximum(each * (1 - each), 0) for each in self._centres)
            ratio = np.divide(at_full_size, of_halves, out=np.ones(len(variance)), where=of_halves > 0)
            # A probability near zero in a few fits, as of a class that they lack, makes the log odds scatter wildly.
            by_log_odds = np.minimum(self._variance_by_log_odds(), variance)
            weight = _LOG_ODDS_WEIGHT * self.scaling.smoothness
            variance = (variance * np.minimum(ratio, 1)) ** (1 - weight) * by_log_odds**weight
            cues = np.column_stack([cues, np.log(np.maximum(at_full_size, NEGLIGIBLE_VARIANCE))])
        variance = shrunk(variance, cues, _NOISE_FACTOR * 2 / len(self.halves))
        if is_probability:
            variance = np.minimum(variance, _MOST_VARIANCE_OF_A_PROBABILITY)
        round_off = _ROUND_OFF * np.abs(self.whole).max()
        return np.where(variance > round_off**2, np.sqrt(variance), 0)

    def _variance_by_log_odds(self) -> Array:
        """Of a probability whose log odds are normal. Theirs is at most that among random halves, as a mean's is."""
        whole, halves, cuts = (
            logit(np.clip(each, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
            for each in (self.whole, self.halves, self.cuts)
        )
        log_odds, scaling = replace(self, whole=whole, halves=halves, cuts=cuts), self.scaling
        sd = np.sqrt(min(scaling.overlap * scaling.growth, 1) * log_odds._variance_of_halves)
        return np.asarray(expit(log_odds._centres_by(scaling)[1] + _NORMAL_POINTS[:, None] * sd).var(axis=0))

    def others(self) -> Array:
        """Fits × rows: a sample of what other training sets of the table's size would give, with gaps as NaN.

        It is wider than `sd`, since the centre that they scatter about is known only from this one table.
        """
        overlap, (of_halves, at_full_size) = self.scaling.overlap, self._centres
        # The centre's variance is what overlap hides: that among disjoint halves, less that among random ones.
        stretch = math.sqrt(max(overlap * self.scaling.growth + overlap - 1, 1))
        return np.asarray(at_full_size + stretch * (self._unseen_halves - of_halves))


def central_range(sample: Array) -> Array:
    """The two ends that hold `LEVEL` of further draws, for each column of a sample with gaps."""
    ordered, count = np.sort(sample, axis=0), np.isfinite(sample).sum(axis=0)
    outside = np.maximum(np.round((1 - LEVEL) / 2 * (count + 1)).astype(int) - 1, 0)
    return np.take_along_axis(ordered, np.array([outside, count - 1 - outside]), axis=0)


def _variance(halves: Array, seen: Array) -> Array:
    """Each row's, among the halves that have not `seen` it.

    The other halves add what they can: much for a linear model, and nothing for one that repeats its training rows.
    """
    (outside, outside_dof), (inside, inside_dof) = (_squares(np.where(skip, np.nan, halves)) for skip in (seen, ~seen))
    outside_mean, inside_mean = outside / outside_dof, inside / np.maximum(inside_dof, 1)
    if not inside.any() or not outside.any():
        return np.asarray(outside_mean)
    weights = _levelling(outside_mean + inside_mean)
    worth = (weights @ inside_mean) / (weights @ outside_mean)
    return np.asarray((outside + inside) / (outside_dof + worth * inside_dof))


def _squares(predictions: Array) -> tuple[Array, Array]:
    """Each row's sum of squares about its mean, and its degrees of freedom."""
    count = np.isfinite(predictions).sum(axis=0)
    mean = np.nansum(predictions, axis=0) / np.maximum(count, 1)
    return np.nansum((predictions - mean) ** 2, axis=0), np.maximum(count - 1, 0)


def _levelling(sizes: Array) -> Array:
    """Weights by which rows that move more than most count alike, so that a few wild ones set no ratio."""
    return np.asarray(1 / np.maximum(sizes + np.median(sizes[sizes > 0]), np.finfo(float).eps * sizes.max()))
