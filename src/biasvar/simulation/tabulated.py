"""What the results of all simulations share: their figures as named columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.result import Result
from biasvar.errors import InputError, suggestion


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tabulated(Result):
    """A result whose figures are arrays, by the names of its frame's columns.

    Attributes
    ----------
    columns : dict of array
        The frame's figures. `result[name]` gives one of them.
    """

    columns: dict[str, Array]

    def __post_init__(self) -> None:
        super().__post_init__()
        for column in self.columns.values():
            column.flags.writeable = False

    def __getitem__(self, column: str) -> Array:
        if column not in self.columns:
            raise InputError(f"This result has no column {column!r}. {suggestion(column, self.columns)}")
        return self.columns[column]


def values_column(values: Sequence[Any]) -> pd.Series:
    """A parameter's values. pandas alone would turn None among numbers, as for a tree of any depth, into NaN."""
    return pd.Series(list(values), dtype=object if any(value is None for value in values) else None)
