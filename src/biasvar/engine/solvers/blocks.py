"""Sharing moments between training sets that overlap.

A block is the rows that belong to the same sets. Its moments are computed once, and a set's are merged from its
blocks'. Folds and nested subsets make few blocks. Sets that would cut them too fine start a new run.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from biasvar.core.arrays import Array, Rows
from biasvar.engine.solvers.moments import Columns, Moments, merged

_PRODUCTS_THAT_A_BLOCK_COSTS = 400_000
"""The overhead of one more block, in multiplications."""
_ROWS_THAT_A_BLOCK_COSTS = 20
_CELLS_THAT_ARE_ALWAYS_SPARE = 2**22


class _Run:
    """Consecutive training sets, and the blocks that they cut the rows into."""

    def __init__(self, columns: Columns, strata: Array) -> None:
        self.columns, self.block_of = columns, strata.copy()
        self.sizes = np.bincount(strata)
        self.strata = np.arange(len(self.sizes))
        self.members = np.zeros((0, len(self.sizes)), dtype=bool)
        """Sets × blocks."""
        self.known: dict[int, Moments] = {}
        self.rows: list[Rows] = []
        self.last: tuple[Array, dict[int, Moments]] | None = None

    def admit(self, rows: Rows) -> bool:
        """Take in another set, unless cutting the blocks for it would cost more than it saves."""
        old = self.block_of[rows]
        inside = np.bincount(old, minlength=len(self.sizes))
        cut = np.flatnonzero((inside > 0) & (inside < self.sizes))
        if not self._repays(inside, cut):
            return False
        renamed = np.arange(len(self.sizes))
        renamed[cut] = len(self.sizes) + np.arange(len(cut))
        self.block_of[rows] = renamed[old]
        member = np.concatenate([(inside > 0) & (inside == self.sizes), np.ones(len(cut), dtype=bool)])
        self.members = np.vstack([np.hstack([self.members, self.members[:, cut]]), member])
        self.sizes[cut] -= inside[cut]
        self.sizes = np.concatenate([self.sizes, inside[cut]])
        self.strata = np.concatenate([self.strata, self.strata[cut]])
        return True

    def _repays(self, inside: Array, cut: Array) -> bool:
        cells, used = self.columns.width**2, self.members.sum(axis=0) > 0
        overhead = _ROWS_THAT_A_BLOCK_COSTS + _PRODUCTS_THAT_A_BLOCK_COSTS / cells
        fits = (len(self.sizes) + len(cut)) * cells <= max(self.columns.X.size / 2, _CELLS_THAT_ARE_ALWAYS_SPARE)
        return bool(fits and used[cut].sum() * overhead <= inside[used].sum())

    def by_stratum(self, number: int) -> Iterator[Moments]:
        member = new = self.members[number]
        parts: dict[int, list[Moments]] = {}
        if self.last is not None and not (self.last[0] & ~member).any():  # It grew out of the set before it.
            new, parts = member & ~self.last[0], {stratum: [moments] for stratum, moments in self.last[1].items()}
        for block, stratum in zip(np.flatnonzero(new).tolist(), self.strata[new].tolist(), strict=True):
            parts.setdefault(stratum, []).append(self._moments(block))
        self.last = member, {stratum: merged(parts[stratum]) for stratum in sorted(parts)}
        return iter(self.last[1].values())

    def _moments(self, block: int) -> Moments:
        if not self.rows:
            order = np.argsort(self.block_of.astype(np.min_scalar_type(len(self.sizes))), kind="stable")
            self.rows = np.split(order, np.cumsum(self.sizes)[:-1])
        if block not in self.known:
            self.known[block] = self.columns.moments(self.rows[block])
        return self.known[block]


class SharedMoments:
    """The moments of each training set. Asked for in order, they hold one run's blocks in memory at a time."""

    def __init__(self, columns: Columns, training_sets: Sequence[Rows], strata: Array | None = None) -> None:
        self.columns, self.training_sets, self.strata = columns, training_sets, strata
        self.overlap = sum(map(len, training_sets)) > len(columns.X)
        self.run: _Run | None = None
        self.covered = range(0)

    def by_stratum(self, index: int) -> Iterator[Moments]:
        """The moments of each stratum that the set has rows of, in order."""
        rows = self.training_sets[index]
        if index not in self.covered and self._worth_sharing(rows):
            self._start_run(index)
        if self.run is not None and index in self.covered:
            return self.run.by_stratum(index - self.covered.start)
        if self.strata is None:
            return iter([self.columns.moments(rows)])
        strata = self.strata[rows]
        return (self.columns.moments(rows[strata == stratum]) for stratum in np.flatnonzero(np.bincount(strata)))

    def _worth_sharing(self, rows: Rows) -> bool:
        return self.overlap and len(rows) * self.columns.width**2 > _PRODUCTS_THAT_A_BLOCK_COSTS

    def _start_run(self, start: int) -> None:
        strata = np.zeros(len(self.columns.X), dtype=np.intp) if self.strata is None else self.strata
        self.run, stop = _Run(self.columns, strata.astype(np.intp, copy=False)), start
        for rows in self.training_sets[start:]:
            if _has_repeats(rows) or not self.run.admit(rows):
                break
            stop += 1
        self.covered = range(start, stop)


def _has_repeats(rows: Rows) -> bool:
    return bool((rows[1:] <= rows[:-1]).any() and np.bincount(rows).max() > 1)
