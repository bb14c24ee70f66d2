"""The reader's public calls and their result."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from biasvar.errors import InputError, suggestion
from biasvar.io.columns import Column, Kind, Role, spelled_column, stored_column
from biasvar.io.formats import read_grid
from biasvar.io.grid import Grid, as_cells, is_spelled
from biasvar.io.labels import fold
from biasvar.io.layout import trimmed
from biasvar.io.numbers import Convention
from biasvar.io.source import load
from biasvar.io.spellings import Spellings
from biasvar.limits import FILE_BYTES

_WORD_BREAKS = re.compile(r"[-_.#\s]+")
_FEW_COLUMNS = 50
"""Up to this many, a copy of the table costs more than joining its columns saves."""


@dataclass(frozen=True)
class ColumnReading:
    """How one column was read. `distinct` leaves out missing values, and `note` may be empty."""

    name: str
    kind: Kind
    missing: int
    distinct: int
    note: str


@dataclass(frozen=True, eq=False)
class Table:
    """A file's table, and a sentence on each thing that was skipped or changed."""

    frame: pd.DataFrame
    name: str
    notes: tuple[str, ...]
    row_numbers: pd.Index
    """For each row of `frame`, from 1: its first line in a text file, its row in a sheet, or else its position."""
    _kinds: dict[str, Kind] = field(repr=False)
    _column_notes: dict[str, str] = field(repr=False)

    @cached_property
    def columns(self) -> tuple[ColumnReading, ...]:
        """How each column was read. Counting takes as long as reading, so it waits until it is asked for."""
        missing, distinct = self.frame.isna().sum().tolist(), self.frame.nunique().tolist()
        return tuple(
            ColumnReading(name, kind, missing[i], distinct[i], self._column_notes[name])
            for i, (name, kind) in enumerate(self._kinds.items())
        )

    def column(self, name: str) -> str:
        """The column that the user means by `name`: as typed, or else ignoring case and how words are parted."""
        return _resolve(name, list(self.frame.columns), self.name)


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    text: Iterable[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a text, Excel, ODS, JSON, Parquet, Feather, Stata or SAS file as people save it.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed. "-" is standard input.
    sheet : str or int, optional
        A workbook's sheet, by its name or by its number from 1. Needed only if several hold data.
    text : list of str, optional
        Columns to keep as strings, with no spellings merged.
    decimal : {".", ","}, optional
        The decimal mark, for a column such as 1.234 that does not show its own.
    day_first : bool, optional
        The order of dates such as 03/02/2024, for a column that does not show its own.
    encoding : str, optional
        The text's encoding, in place of the detected one.

    Returns
    -------
    pandas.DataFrame
        Its ``attrs["notes"]`` has a sentence on each thing that was skipped or changed.

    Examples
    --------
    >>> from pathlib import Path
    >>> import biasvar as bv
    >>> _ = Path("sales.csv").write_text("postcode;price\\n01067;1.250,50\\n80331;980,00\\n")
    >>> bv.read_table("sales.csv", text=["postcode"]).to_dict("list")
    {'postcode': ['01067', '80331'], 'price': [1250.5, 980.0]}
    """
    table = read(path, sheet=sheet, text=text, decimal=decimal, day_first=day_first, encoding=encoding)
    how = [f"Column {name!r}: {note}." for name, note in table._column_notes.items() if note]
    table.frame.attrs["notes"] = (*table.notes, *how)
    return table.frame


def read(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    time: str | None = None,
    target: str | None = None,
    text: Iterable[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
) -> Table:
    """As `read_table`, with the account. In `time`, numbers may have leading zeros; in `target`, 'NA' is missing."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A table is read from a file's path, not from a {type(path).__name__}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    asked: list[tuple[str | None, Role]] = [(target, "target")]
    asked += [(name, "text") for name in ([text] if isinstance(text, str) else text)]
    asked += [(time, "time")]
    try:
        source = load(os.fspath(path))
        grid = trimmed(read_grid(source, sheet, decimal, encoding), source.name)
        roles = {_resolve(name, grid.names, source.name): role for name, role in asked if name is not None}
        grid = _without_unsaved(grid, source.name, roles)
        columns = _typed_columns(grid, source.name, roles, decimal, day_first)
        frame = _frame(columns)
    except MemoryError:
        raise InputError(f"{os.fspath(path)} does not fit in memory. {FILE_BYTES.remedy}") from None
    notes = (*grid.notes, *(note for column in columns.values() for note in column.notes))
    kinds = {name: column.kind for name, column in columns.items()}
    column_notes = {name: column.note for name, column in columns.items()}
    return Table(frame, source.name, notes, grid.cells.index, kinds, column_notes)


def _without_unsaved(grid: Grid, file: str, roles: dict[str, Role]) -> Grid:
    """Refuse formulas that were never calculated. In a column that is read as text, they are missing values."""
    if not grid.unsaved:
        return grid
    names, cells = dict(zip(grid.cells.columns, grid.names, strict=True)), grid.cells.copy()
    for row, position in grid.unsaved:
        if position not in names or row not in cells.index:
            continue
        if roles.get(names[position]) != "text":
            raise InputError(
                f"Column {names[position]!r} of {file}, row {row}, has a formula with no saved value. "
                "Open the file in a spreadsheet program, recalculate it and save it."
            )
        cells.at[row, position] = ""
    return replace(grid, cells=cells)


def _typed_columns(
    grid: Grid, file: str, roles: dict[str, Role], decimal: str | None, day_first: bool | None
) -> dict[str, Column]:
    cells = {
        name: as_cells(column) if roles.get(name) == "text" else column
        for name, (_, column) in zip(grid.names, grid.cells.items(), strict=True)
    }
    spelled = {name: Spellings.of(column, name, file) for name, column in cells.items() if is_spelled(column)}
    marks = grid.decimal_marks.union(*(column.decimal_marks for column in spelled.values()))
    convention = Convention(decimal, marks, grid.separator)
    orders = {column.dates.day_first for column in spelled.values() if column.dates} - {None}
    if day_first is None and len(orders) == 1:
        day_first = orders.pop()
    return {
        name: spelled_column(spelled[name], roles.get(name, "input"), convention, day_first)
        if name in spelled
        else stored_column(column, name)
        for name, column in cells.items()
    }


def _frame(columns: dict[str, Column]) -> pd.DataFrame:
    """Copying joins the columns of each type into one block. Without it, pandas repeats each operation for each."""
    return pd.DataFrame({name: column.values for name, column in columns.items()}, copy=len(columns) > _FEW_COLUMNS)


def _resolve(typed: str, names: Sequence[str], file: str) -> str:
    if typed in names:
        return typed
    alike = [name for name in names if fold(name) == fold(str(typed))]
    alike = alike or [name for name in names if _words(name) == _words(str(typed))]
    if len(alike) > 1:
        raise InputError(f"Column {typed!r} could be {' or '.join(map(repr, alike))} in {file}. Type it exactly.")
    if not alike:
        raise InputError(f"Column {typed!r} is not in {file}. {suggestion(typed, names)}")
    return alike[0]


def _words(name: str) -> list[str]:
    return _WORD_BREAKS.sub(" ", fold(name)).split()
