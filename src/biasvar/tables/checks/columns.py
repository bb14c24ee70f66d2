"""A bounded sample of a table's columns, in the forms that the checks read."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.core.free_text import is_free_text
from biasvar.core.periods import as_dates
from biasvar.tables.checks.names import words_of

_SAMPLED = 20_000
_VAST = 1e100
"""Larger values count as gaps, as infinite ones do, since sums of their squares overflow."""
_SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class SampledColumn:
    name: str
    cells: pd.Series

    @cached_property
    def words(self) -> set[str]:
        return set(words_of(self.name))

    @cached_property
    def codes(self) -> Array:
        """From 0, in order of first appearance. A missing value has one too."""
        plain = self.cells.dtype.kind in "iuf" and isinstance(self.cells.dtype, np.dtype)
        return np.asarray(pd.factorize(self.cells.to_numpy() if plain else self.cells, use_na_sentinel=False)[0])

    @cached_property
    def counts(self) -> Array:
        """The rows that have each code."""
        return np.bincount(self.codes)

    @cached_property
    def dates(self) -> pd.Series | None:
        return as_dates(self.cells)

    @cached_property
    def numbers(self) -> Array | None:
        """The values as floats, with dates and durations in days, and NaN for a gap. None for labels and text."""
        if self.cells.dtype.kind in "iuf":
            plain = isinstance(self.cells.dtype, np.dtype)  # which is many times quicker to read
            values = self.cells.to_numpy(dtype=float) if plain else self.cells.to_numpy(dtype=float, na_value=np.nan)
            return np.where(np.abs(values) < _VAST, values, np.nan)
        if self.dates is None and self.cells.dtype.kind != "m":
            return None
        durations = self.cells if self.dates is None else self.dates - self.dates.min()
        return np.asarray(durations.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan) / _SECONDS_IN_A_DAY)

    @cached_property
    def gaps(self) -> Array:
        return np.asarray(self.cells.isna()) if self.numbers is None else np.isnan(self.numbers)

    @cached_property
    def is_whole(self) -> bool:
        return self.cells.dtype.kind in "iuf" and self.numbers is not None and not (self.numbers % 1 > 0).any()

    @cached_property
    def is_labels(self) -> bool:
        return self.cells.dtype.kind in "OUT" and self.dates is None and not is_free_text(self.cells)


_SAMPLES: WeakKeyDictionary[Dataset, tuple[Rows, list[SampledColumn]]] = WeakKeyDictionary()


def sampled_columns(dataset: Dataset) -> tuple[Rows, list[SampledColumn]]:
    """Evenly spaced rows, one of each set of copies, and the columns at those rows. All checks share them."""
    if dataset not in _SAMPLES:
        _SAMPLES[dataset] = _sample(dataset)
    return _SAMPLES[dataset]


def _sample(dataset: Dataset) -> tuple[Rows, list[SampledColumn]]:
    rows = np.arange(len(dataset))
    if dataset.copies is not None:
        rows = np.sort(np.unique(dataset.copies, return_index=True)[1])
    rows = rows[:: len(rows) // _SAMPLED + 1]
    return rows, [] if sparse.issparse(dataset.frame) else columns_of(dataset.frame.take(rows))


def columns_of(frame: pd.DataFrame) -> list[SampledColumn]:
    # Cells that hold lists or arrays have no order and no equality to go by.
    return [
        SampledColumn(str(name), cells)
        for name, cells in frame.items()
        if cells.dtype != object or all(map(pd.api.types.is_scalar, cells))
    ]
