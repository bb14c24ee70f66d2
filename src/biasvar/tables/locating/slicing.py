"""The search for rules on one or two features whose rows have high scores, and the test that confirms one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import HeldOutRows
from biasvar.tables.locating.features import BINS, MISSING, Feature, totals_by_bin

# Limits on a rule, and on the search's time.
FEWEST_ROWS = 10
_LEAST_SHARE, _MOST_SHARE = 0.01, 0.6
_MOST_LABELS = 4
_MOST_FEATURES = 60
_BEAM = 4
"""How many of the best single rules are tried with a second feature."""
_PASSES = 3
"""Each condition of a pair is chosen again, given the other."""

# Chosen by benchmarks/fit_where.py.
_SECOND_FEATURE = 1.06
_SECOND_EDGE = 1.02
"""How many times better a rule must be for naming a second feature, or both ends of a range."""


@dataclass(frozen=True, eq=False)
class Slice:
    bins: dict[int, Array]
    """By a feature's position: the bins that a row must be in."""
    contrast: float

    def mask(self, bins: Array) -> Array:
        return np.asarray(np.all([np.isin(bins[at], kept) for at, kept in self.bins.items()], axis=0))


def contrast(total: Array, share: Array) -> Array:
    """The weighted total of centred scores in a share of the rows, over what chance gives so many. Up to a factor."""
    return np.asarray(total / np.sqrt(np.maximum(share * (1 - share), np.finfo(float).eps)))


def contrast_of(inside: Array, scores: Array, tested: HeldOutRows) -> float:
    return float(
        contrast(np.array(tested.mean(inside * (scores - tested.mean(scores)))), np.array(tested.mean(inside)))
    )


def pruned(found: Slice, bins: Array, scores: Array, tested: HeldOutRows) -> Slice:
    """Without a condition that adds nothing on these rows, which the search did not see."""
    singles = [Slice({at: kept}, found.contrast) for at, kept in found.bins.items()]
    options = [*(single for single in singles if tested.mean(single.mask(bins)) <= _MOST_SHARE), found]
    return max(options, key=lambda option: contrast_of(option.mask(bins), scores, tested))


def is_confirmed(inside: Array, scores: Array, tested: HeldOutRows, false_alarms: float) -> bool:
    """A one-sided score test of whether the rows inside score higher, with independent units as its sample."""
    products = (inside - tested.mean(inside)) * (scores - tested.mean(scores))
    return tested.count > 2 and tested.mean(products) > tested.half_width(products, 1 - 2 * false_alarms)


def best_slices(features: list[Feature], bins: Array, scores: Array, weights: Array, most: int) -> Iterator[Slice]:
    """The best rule, then the best among the rows that it leaves, and so on. `bins` is features × rows."""
    for _ in range(most):
        if len(scores) < 2 * FEWEST_ROWS or (found := _Search(features, bins, scores, weights).best()) is None:
            return
        yield found
        left = ~found.mask(bins)
        bins, scores, weights = bins[:, left], scores[left], weights[left]


@cache
def _ranges() -> tuple[Array, Array]:
    """The first bin and the one past the last, of every run of bins; and of the gaps."""
    first, past = np.triu_indices(BINS, 1)
    return np.r_[first, MISSING], np.r_[past, BINS]


class _Search:
    def __init__(self, features: list[Feature], bins: Array, scores: Array, weights: Array) -> None:
        self.bins, self.weights = bins, weights / weights.sum()
        self.amounts = self.weights * (scores - self.weights @ scores)
        self.is_labels = np.array([feature.starts is None for feature in features])
        self.named = np.array([len(one.labels if one.starts is None else one.starts) for one in features])
        self.usual = np.array([-1 if one.usual_bin is None else one.usual_bin for one in features])

    def best(self) -> Slice | None:
        singles = self._ranked(np.arange(len(self.bins)), Slice({}, 0), _MOST_FEATURES)
        if not singles:
            return None
        among = np.array([at for single in singles for at in single.bins])
        pairs = [self._paired(single, among) for single in singles[:_BEAM]]
        pair = max(pairs, key=lambda found: found.contrast)
        return pair if pair.contrast > _SECOND_FEATURE * singles[0].contrast else singles[0]

    def _paired(self, found: Slice, among: Array) -> Slice:
        for _ in range(_PASSES):
            newest = list(found.bins)[-1]
            better = self._ranked(among[among != newest], Slice({newest: found.bins[newest]}, 0), 1)
            if not better or better[0].contrast <= found.contrast:
                break
            found = better[0]
        return found

    def _ranked(self, among: Array, within: Slice, count: int) -> list[Slice]:
        """`within` and the best further condition on each of those features, the best first."""
        rows = np.flatnonzero(within.mask(self.bins)) if within.bins else np.arange(len(self.weights))
        if not len(among):
            return []
        bins, named, is_labels = self.bins[np.ix_(among, rows)], self.named[among, None], self.is_labels[among, None]
        tallies = [totals_by_bin(bins, each[rows]) for each in (self.amounts, self.weights, np.ones(len(self.weights)))]
        # Labels are put in order of their mean score, so that the best set of them is a run from the first.
        has_place = (np.arange(BINS) < named) & (tallies[2] > 0)
        means = np.where(has_place, tallies[0] / np.where(has_place, tallies[1], 1), -np.inf)
        order = np.where(is_labels, np.argsort(-means, axis=1, kind="stable"), np.arange(BINS))
        first, past = _ranges()
        sums = np.pad(
            np.take_along_axis(np.array(tallies), order[None], axis=2).cumsum(axis=2), ((0, 0), (0, 0), (1, 0))
        )
        runs, is_inner = sums[..., past] - sums[..., first], (first > 0) & (past < named)
        # The run of just the usual number stands for all the other numbers, which are what may be unusual.
        is_turned = (first == self.usual[among, None]) & (past == first + 1)
        total, share, size = np.where(is_turned, sums[..., [MISSING]] - runs, runs)
        of_labels = (first == 0) & (past <= np.minimum(has_place.sum(axis=1, keepdims=True), _MOST_LABELS))
        allowed = np.where(is_labels, of_labels, past <= named) | (first == MISSING)
        allowed &= (size >= FEWEST_ROWS) & (share >= _LEAST_SHARE) & (share <= _MOST_SHARE)
        contrasts = np.where(allowed, contrast(total, share), 0) / np.where(is_inner, _SECOND_EDGE, 1)
        best = contrasts.argmax(axis=1)
        heights = contrasts[np.arange(len(among)), best]

        def kept(at: int) -> Array:
            run = order[at, first[best[at]] : past[best[at]]]
            return np.asarray(np.setdiff1d(np.arange(named[at, 0]), run) if is_turned[at, best[at]] else run)

        return [
            Slice(within.bins | {int(among[at]): kept(at)}, float(heights[at]))
            for at in np.argsort(-heights, kind="stable")[:count]
            if heights[at] > 0
        ]
