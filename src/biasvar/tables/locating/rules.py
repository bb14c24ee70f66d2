"""Rules that pick out rows by a column's values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biasvar.core import containers
from biasvar.core.arrays import Array
from biasvar.core.periods import dates_in
from biasvar.errors import InputError

_EPOCH = pd.Timestamp(0, tz="UTC")


def numbers_of(cells: pd.Series, is_date: bool = False) -> Array:
    """Floats, with NaN for a gap or an infinity. Dates are seconds since 1970, and durations are seconds."""
    if is_date:
        cells = pd.to_datetime(dates_in(cells), utc=True) - _EPOCH
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    values = cells.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def labels_of(cells: pd.Series) -> tuple[Array, list[str]]:
    """Each cell's code, which is −1 for a gap, and the text of each code."""
    codes, levels = pd.factorize(cells)
    return codes, [str(level) for level in levels]


def written(value: float, is_date: bool = False) -> str:
    if is_date:
        return pd.Timestamp(value, unit="s").isoformat(" ").removesuffix(" 00:00:00")
    return f"{value:z.12g}"


@dataclass(frozen=True)
class Condition:
    """On one column: `at_least ≤ value < below`, one number or all but one, some labels, or a missing value."""

    column: str
    at_least: float | None = None
    below: float | None = None
    equals: float | None = None
    labels: tuple[str, ...] = ()
    missing: bool = False
    is_date: bool = False
    """Whether the numbers are seconds since 1970."""
    other_than: float | None = None

    def mask(self, frame: Any) -> Array:
        cells = containers.column(frame, self.column)
        if self.labels:
            codes, levels = labels_of(cells)
            return np.isin(codes, [code for code, level in enumerate(levels) if level in self.labels])
        if self.missing:
            return np.isnan(numbers_of(cells)) if cells.dtype.kind == "f" else cells.isna().to_numpy()
        try:
            values = numbers_of(cells, self.is_date)
        except (TypeError, ValueError):
            raise InputError(f"The rule {self} needs numbers, but {self.column!r} holds other values.") from None
        if self.equals is not None:
            return np.asarray(values == self.equals)
        if self.other_than is not None:
            return np.asarray((values != self.other_than) & ~np.isnan(values))
        low = -np.inf if self.at_least is None else self.at_least
        return (low <= values) & (values < (np.inf if self.below is None else self.below))

    def __str__(self) -> str:
        if self.missing:
            return f"{self.column} is missing"
        if self.labels:
            *others, last = self.labels
            return f"{self.column} is {', '.join(others)} or {last}" if others else f"{self.column} is {last}"
        if self.other_than is not None:
            return f"{self.column} != {written(self.other_than, self.is_date)}"
        low, high, only = (
            None if value is None else written(value, self.is_date)
            for value in (self.at_least, self.below, self.equals)
        )
        if only:
            return f"{self.column} = {only}"
        if low and high:
            return f"{low} <= {self.column} < {high}"
        if low:
            return f"{self.column} >= {low}"
        return f"{self.column} < {high}" if high else f"{self.column} is not missing"
