"""Where the error is: its terms by row, and by the values of a column."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from biasvar.core import containers
from biasvar.core.arrays import Array, Rows
from biasvar.core.estimate import LEVEL
from biasvar.errors import InputError

_MOST_VALUES = 12
_ROUND_OFF = 1e-10
_RAKING_ROUNDS = 1_000


@dataclass(frozen=True, eq=False)
class RowTerms:
    """For each tested row. Errors and variances are scaled so that their means are the decomposition's."""

    rows: Rows
    """Positions among the rows that the user gave."""
    given: int
    weights: Array
    error: Array
    variance: Array
    reference_error: Array
    bias2: Array
    """The bias² bound, shared out by how far the model's average lies from the references' blend."""
    inputs: Any
    target: pd.Series | None
    index: pd.Index | None = None
    """Each row's entry in the user's index. None stands for its position."""
    units: Array | None = None
    """Codes of the sets of rows that are independent. None stands for single rows."""
    shrunk_variance: Array | None = None
    """Nearer the truth for a single row, but it would understate how kinds of row differ."""

    def by_row(self) -> pd.DataFrame:
        variance = self.variance if self.shrunk_variance is None else self.shrunk_variance
        terms = {"error": self.error, "variance": variance, "bias2_at_least": self.bias2}
        frame = pd.DataFrame(terms, index=pd.Index(self.rows, name="row")).groupby("row").mean()
        return frame if self.index is None else frame.set_axis(self.index[np.unique(self.rows, return_index=True)[1]])

    def by(self, column: Any, bins: int) -> pd.DataFrame:
        if not isinstance(bins, Integral) or bins < 1:
            raise InputError(f"bins must be a whole number from 1 up, not {bins!r}.")
        is_pair = isinstance(column, list | tuple) and len(column) in (1, 2)
        keys = [_binned(self._values(each), bins) for each in (column if is_pair else [column])]
        grouped = pd.Series(self.weights).groupby(keys, observed=True, dropna=False)
        sizes, cells = grouped.agg(["size", "sum"]), grouped.ngroup().to_numpy()
        shares = sizes["sum"].to_numpy()
        bias = self.error - self.variance - self.reference_error
        by_row = {"error": self.error, "variance": self.variance, "bias2_at_least": bias}
        by_row |= {"noise_at_most": self.reference_error}
        errors, *terms = (np.bincount(cells, self.weights * values) for values in by_row.values())
        means = dict(zip(by_row, np.array([errors, *_raked(np.array(terms))]) / shares, strict=True))
        table = {"rows": sizes["size"], **means, "share_of_error": errors / (errors.sum() or 1)}
        for name, mean in means.items():
            width = self._half_widths(by_row[name], cells, shares)
            table |= {
                f"{name}_low": np.maximum(mean - width, np.where(mean < 0, -np.inf, 0)),
                f"{name}_high": mean + width,
            }
        return pd.DataFrame(table, index=sizes.index)

    def _half_widths(self, values: Array, cells: Array, shares: Array) -> Array:
        """Of each cell's mean, from its independent units. NaN for a cell with only one."""
        deviations = self.weights * (values - (np.bincount(cells, self.weights * values) / shares)[cells])
        totals = pd.Series(deviations).groupby([cells, self.rows if self.units is None else self.units]).sum()
        squares, counts = (totals**2).groupby(level=0).agg(["sum", "size"]).to_numpy().T
        degrees = np.where(counts > 1, counts - 1, np.nan)
        return np.asarray(stdtrit(degrees, (1 + LEVEL) / 2) * np.sqrt(squares * counts / degrees) / shares)

    def _values(self, column: Any) -> pd.Series:
        if not isinstance(column, str | int):
            values = containers.as_array(column).ravel()
            if len(values) != self.given:
                raise InputError(f"by needs a column's name or {self.given:,} values, but got {len(values):,}.")
            return pd.Series(values[self.rows], name=getattr(column, "name", None) or "value")
        if self.target is not None and column == self.target.name and column not in getattr(self.inputs, "columns", ()):
            return self.target
        return containers.column(self.inputs, column).reset_index(drop=True)


def _raked(terms: Array) -> Array:
    """Terms × cells with none below zero, and the same sum for each term and each cell, by proportional fitting.

    Chance can take a cell's bias below zero. Cutting that off would leave the cells with more bias than the whole.
    """
    of_terms, of_cells = terms.sum(axis=1, keepdims=True), terms.sum(axis=0)
    round_off = _ROUND_OFF * np.abs(terms).sum()
    if terms.min() >= 0 or min(of_terms.min(), of_cells.min()) < -round_off:  # The effects of a metric can be negative.
        return terms
    of_terms, raked = np.maximum(of_terms, 0), np.maximum(terms, round_off)
    for _ in range(_RAKING_ROUNDS):
        raked *= of_terms / np.maximum(raked.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        raked *= np.maximum(of_cells, 0) / np.maximum(raked.sum(axis=0), np.finfo(float).tiny)
        if np.abs(raked.sum(axis=1, keepdims=True) - of_terms).max() <= round_off:
            break
    return raked


def _binned(values: pd.Series, bins: int) -> pd.Series:
    if values.dtype.kind in "iufM" and values.nunique() > max(bins, _MOST_VALUES):
        return pd.qcut(values.replace([np.inf, -np.inf], np.nan), bins, duplicates="drop")
    return values
