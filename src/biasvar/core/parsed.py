"""A table's columns as arrays, parsed once for all the fits of a call.

Each cell is parsed by itself, so nothing is learnt here, and no row tells a fit about another.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import as_frame, take
from biasvar.core.free_text import is_free_text, may_be_free_text, tokens
from biasvar.core.periods import as_dates, dates_in, may_be_date

_SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class _Column:
    """Each form is worked out when it is first asked for."""

    cells: pd.Series

    @cached_property
    def coded(self) -> tuple[Array, list[Any]]:
        """A code from 1 for each cell, or 0 if it is missing; and the distinct values."""
        cells: Any = self.cells.array
        codes, values = (cells.codes, cells.categories) if hasattr(cells, "codes") else cells.factorize()
        return codes.astype(np.intp) + 1, values.tolist()

    @cached_property
    def levels(self) -> Array:
        """A name for each code."""
        return np.array(["", *(f"={value}" for value in self.coded[1])])

    @cached_property
    def is_dates(self) -> bool:
        return as_dates(self.cells) is not None

    @cached_property
    def is_plain(self) -> bool:
        """Whether no choice of rows could pass for dates or free text."""
        if self.cells.dtype == object and not all(map(pd.api.types.is_scalar, self.cells)):
            return False
        values = self.coded[1]
        is_coded = isinstance(self.cells.dtype, pd.CategoricalDtype)
        return (is_coded or not may_be_free_text(values)) and not any(map(may_be_date, values))

    @cached_property
    def days(self) -> Array:
        stamps = dates_in(self.cells).dt.tz_localize(None).to_numpy("datetime64[s]")
        return np.where(np.isnat(stamps), np.nan, stamps.astype(float) / _SECONDS_IN_A_DAY)

    @cached_property
    def word_counts(self) -> tuple[Any, pd.Index]:
        texts = self.cells.astype(object).fillna("").astype(str).tolist()
        if not any(map(tokens, texts)):
            return sparse.csr_matrix((len(texts), 0)), pd.Index([], dtype=object)
        counter = CountVectorizer(tokenizer=tokens, token_pattern=None, dtype=float)
        return counter.fit_transform(texts).sorted_indices(), pd.Index(counter.get_feature_names_out(), dtype=object)


@dataclass(frozen=True, eq=False)
class ParsedTable:
    frame: pd.DataFrame
    """With text for column names."""

    @cached_property
    def is_number(self) -> dict[str, bool]:
        """For each column."""
        return {name: dtype.kind in "iufbm" for name, dtype in self.frame.dtypes.items()}

    @cached_property
    def _columns(self) -> dict[str, _Column]:
        return {}

    @cached_property
    def _matrices(self) -> dict[tuple[str, ...], Array]:
        return {}

    def column(self, name: str) -> _Column:
        if name not in self._columns:
            self._columns[name] = _Column(self.frame[name])
        return self._columns[name]

    def matrix(self, names: tuple[str, ...]) -> Array:
        if names not in self._matrices:
            chosen = self.frame if names == tuple(self.is_number) else self.frame[list(names)]
            self._matrices[names] = chosen.to_numpy(dtype=float, na_value=np.nan)
        return self._matrices[names]

    def __getstate__(self) -> dict[str, Any]:
        """Each task of a worker gets a copy. Only text takes longer to parse than to send, so only that is sent."""
        others = (self.column(name) for name, is_number in self.is_number.items() if not is_number)
        texts = {column.cells.name: column for column in others if is_free_text(column.cells) and column.word_counts}
        return {"frame": self.frame, "_columns": texts}


@dataclass(frozen=True, eq=False)
class ParsedRows:
    """Some rows of a parsed table. They stand in for a frame, as the inputs of our encoder."""

    table: ParsedTable
    rows: Rows

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.table.is_number)

    def __getitem__(self, rows: Rows) -> "ParsedRows":
        return ParsedRows(self.table, self.rows[rows])

    def __deepcopy__(self, _: Any) -> "ParsedRows":
        """No model can change it."""
        return self

    def kind_of(self, name: str) -> str:
        """What these rows of a column hold: "numbers", "dates", "text" or "labels"."""
        if self.table.is_number[name]:
            return "numbers"
        column = self.table.column(name)
        if column.is_dates:
            return "dates"
        if column.is_plain:
            return "labels"
        cells = column.cells.take(self.rows)
        return "dates" if as_dates(cells) is not None else "text" if is_free_text(cells) else "labels"

    def numbers(self, names: tuple[str, ...]) -> Array:
        """A new array, with NaN for a gap."""
        matrix = self.table.matrix(names)
        return np.asarray(take(matrix, self.rows) if matrix.flags.c_contiguous else matrix.T.take(self.rows, axis=1).T)

    def days(self, name: str) -> Array:
        """Since 1970, with NaN for a cell that is no date."""
        return self.table.column(name).days[self.rows]

    def labels(self, name: str) -> tuple[Array, Array]:
        """A code for each row, and a name for each code. Some codes may not occur."""
        column = self.table.column(name)
        return column.coded[0][self.rows], column.levels

    def word_counts(self, name: str) -> tuple[Any, pd.Index]:
        """A sparse matrix of rows × words, and the words in order. Some may not occur."""
        counts, words = self.table.column(name).word_counts
        return counts[self.rows], words


def parsed(X: Any) -> Any:
    """Any inputs as `ParsedRows`, but for a sparse matrix, which needs no parsing."""
    if isinstance(X, ParsedRows):
        return X
    frame = as_frame(X)
    return frame if sparse.issparse(frame) else ParsedRows(ParsedTable(frame), np.arange(len(frame)))
