"""The reader's public calls and their result."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from biasvar.data.reading.columns import Column, ColumnReading, Role, spelled_column, stored_column
from biasvar.data.reading.formats import read_grid
from biasvar.data.reading.grid import Grid, as_cell
from biasvar.data.reading.labels import fold
from biasvar.data.reading.layout import trimmed
from biasvar.data.reading.numbers import Convention, evident_marks
from biasvar.data.reading.source import load
from biasvar.data.reading.spellings import Spellings
from biasvar.errors import InputError, suggestion


@dataclass(frozen=True, eq=False)
class Table:
    """A file's table, how each column was read, and a sentence on each thing that was skipped or changed."""

    frame: pd.DataFrame
    name: str
    columns: tuple[ColumnReading, ...]
    notes: tuple[str, ...]

    def column(self, name: str) -> str:
        """The column that the user means by `name`: as typed, or else ignoring case and stray spaces."""
        return _resolve(name, list(self.frame.columns), self.name)


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    text: Iterable[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, ODS, Parquet or JSON Lines file as people save it.

    Parameters
    ----------
    path : str or path
        The file, which may be gzipped or zipped. "-" is standard input.
    sheet : str or int, optional
        A workbook's sheet, by its name or by its number from 1. Needed only if several hold data.
    text : list of str, optional
        Columns to keep as strings, with no spellings merged.
    decimal : {".", ","}, optional
        The decimal mark, for a column such as 1.234 that does not show its own.
    encoding : str, optional
        The text's encoding, in place of the detected one.

    Returns
    -------
    pandas.DataFrame
        Its ``attrs["notes"]`` has a sentence on each thing that was skipped or changed.
    """
    table = read(path, sheet=sheet, text=text, decimal=decimal, encoding=encoding)
    how = [f"Column {column.name!r}: {column.note}." for column in table.columns if column.note]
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
    encoding: str | None = None,
) -> Table:
    """As `read_table`, with the account. Dates in `time` are never guessed; 'NA' in `target` is missing."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A table is read from a file's path, not from a {type(path).__name__}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    path = os.fspath(path)
    file = "standard input" if path == "-" else os.path.basename(path)
    grid = trimmed(read_grid(load(path, file), file, sheet, decimal, encoding), file)
    asked: list[tuple[str | None, Role]] = [
        (name, "text") for name in ([text] if isinstance(text, str) else text)
    ]
    asked += [(target, "target"), (time, "time")]
    roles = {_resolve(name, grid.names, file): role for name, role in asked if name is not None}
    columns = _typed(grid, file, roles, decimal)
    frame = pd.DataFrame({column.reading.name: column.values for column in columns}, copy=False)
    notes = (*grid.notes, *(note for column in columns for note in column.notes))
    return Table(frame, file, tuple(column.reading for column in columns), notes)


def _typed(grid: Grid, file: str, roles: dict[str, Role], decimal: str | None) -> list[Column]:
    cells = {name: column for name, (_, column) in zip(grid.names, grid.cells.items(), strict=True)}
    for name, role in roles.items():
        if role == "text":
            cells[name] = pd.Series(map(as_cell, cells[name].tolist()), grid.cells.index, dtype=object)
    spelled = {
        name: Spellings.of(column, name, file) for name, column in cells.items() if column.dtype == object
    }
    marks = grid.decimal_marks.union(*(evident_marks(column.numbers) for column in spelled.values()))
    convention = Convention(decimal, marks, grid.separator)
    return [
        spelled_column(spelled[name], roles.get(name, "input"), convention)
        if name in spelled
        else stored_column(name, column)
        for name, column in cells.items()
    ]


def _resolve(typed: str, names: Sequence[str], file: str) -> str:
    if typed in names:
        return typed
    alike = [name for name in names if fold(name) == fold(str(typed))]
    if len(alike) > 1:
        raise InputError(
            f"Column {typed!r} could be {' or '.join(map(repr, alike))} in {file}. Type it exactly."
        )
    if not alike:
        raise InputError(f"Column {typed!r} is not in {file}. {suggestion(typed, names)}")
    return alike[0]
