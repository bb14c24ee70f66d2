"""A table's columns in bins, whose edges are round numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array, Rows
from biasvar.tables.checks.columns import SampledColumn, columns_of
from biasvar.tables.locating.rules import Condition, labels_of, numbers_of

# Limits on how finely a column is cut.
_QUANTILES = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]
_SLACK = 0.004
"""An edge may move by this share of the rows, to reach a round number."""
_MOST_VALUES = 28
BINS = _MOST_VALUES + 1
MISSING = BINS - 1
"""The last bin holds the gaps."""
_RARE_LABELS = MISSING - 1
_FEWEST_ROWS_OF_A_LABEL = 5
_SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    bins: Array
    """Each row's."""
    values: Array | None = None
    """None for labels."""
    starts: Array | None = None
    """The lower edge of each bin of numbers. The first bin has none, so its entry is the least value."""
    labels: tuple[str, ...] = ()
    """Of the first bins, the commonest first. Rarer labels share a bin that no rule names."""
    is_discrete: bool = False
    """Whether each bin holds one value."""
    is_date: bool = False
    usual_bin: int | None = None
    """That of a number which most rows share, with others on both sides of it, as zero often is."""

    @classmethod
    def of_numbers(cls, name: str, values: Array, is_date: bool = False) -> Self:
        known = np.sort(values[~np.isnan(values)])
        starts = np.unique(known)
        is_discrete = len(starts) <= _MOST_VALUES
        if not is_discrete:
            starts = np.unique([known[0], *_round_quantiles(known, is_date)])
            starts = starts[np.unique(np.linspace(0, len(starts) - 1, _MOST_VALUES).round().astype(int))]
        bins = np.where(np.isnan(values), MISSING, np.searchsorted(starts, values, side="right") - 1)
        middle = known[len(known) // 2]
        usual = int(np.searchsorted(starts, middle))
        is_usual = 0 < usual < len(starts) - 1 and starts[usual] == middle and np.mean(known == middle) > 0.5
        is_usual = is_usual and np.array_equal(bins == usual, values == middle)
        return cls(name, bins.astype(np.int8), values, starts, (), is_discrete, is_date, usual if is_usual else None)

    @classmethod
    def of_labels(cls, name: str, cells: pd.Series) -> Self:
        codes, levels = labels_of(cells)
        counts = np.bincount(codes[codes >= 0], minlength=len(levels))
        common = np.argsort(-counts, kind="stable")[:_RARE_LABELS]
        common = common[counts[common] >= _FEWEST_ROWS_OF_A_LABEL]
        bin_of_code = np.r_[np.full(len(levels), _RARE_LABELS), MISSING].astype(np.int8)
        bin_of_code[common] = np.arange(len(common))
        return cls(name, bin_of_code[codes], labels=tuple(levels[code] for code in common))

    def at(self, rows: Rows) -> Self:
        return replace(self, bins=self.bins[rows], values=None if self.values is None else self.values[rows])

    def condition(self, bins: Array) -> Condition:
        """The rule for those bins, which for numbers are neighbours, or all but the `usual_bin`."""
        if bins[0] == MISSING:
            return Condition(self.name, missing=True)
        if self.starts is None:
            return Condition(self.name, labels=tuple(sorted(self.labels[at] for at in bins)))
        if self.usual_bin is not None and bins[0] < self.usual_bin < bins[-1] and self.usual_bin not in bins:
            return Condition(self.name, other_than=float(self.starts[self.usual_bin]), is_date=self.is_date)
        if self.is_discrete and len(bins) == 1:
            return Condition(self.name, equals=float(self.starts[bins[0]]), is_date=self.is_date)
        edges = [None, *self.starts[1:].tolist(), None]
        return Condition(self.name, edges[bins[0]], edges[bins[-1] + 1], is_date=self.is_date)


def features_of(frame: pd.DataFrame) -> list[Feature]:
    """The columns of numbers, dates and labels that vary. Free text has no bins."""
    return [feature for feature in map(_feature, columns_of(frame)) if feature and np.ptp(feature.bins) > 0]


def _feature(column: SampledColumn) -> Feature | None:
    if column.dates is not None or column.cells.dtype.kind in "iufm":
        values = numbers_of(column.cells, is_date := column.dates is not None)
        return None if np.isnan(values).all() else Feature.of_numbers(column.name, values, is_date)
    return Feature.of_labels(column.name, column.cells) if column.is_labels or column.cells.dtype.kind == "b" else None


def _round_quantiles(ordered: Array, is_date: bool) -> Iterator[float]:
    lows, highs = (ordered[((_QUANTILES + side) * (len(ordered) - 1)).astype(int)] for side in (-_SLACK, _SLACK))
    for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
        if low == high:  # A value that many rows share gets a bin of its own.
            yield low
            low, high = high, float(ordered[min(np.searchsorted(ordered, high, side="right"), len(ordered) - 1)])
        midnight = high // _SECONDS_IN_A_DAY * _SECONDS_IN_A_DAY
        yield midnight if is_date and midnight > low else _roundest(low, high)


def _roundest(low: float, high: float) -> float:
    """A number with few digits, above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    for digits in range(15):
        for near in ((low + high) / 2, high):
            if low < (rounded := float(f"{near:.{digits}e}")) <= high:
                return rounded
    return high


def totals_by_bin(bins: Array, amounts: Array) -> Array:
    """Features × bins, from the bins as features × rows and an amount for each row."""
    return np.array([np.bincount(row, amounts, BINS) for row in bins])
