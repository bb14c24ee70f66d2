"""Where the table ends, and which of its columns are data."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd

from biasvar.data.reading.dates import is_date
from biasvar.data.reading.grid import Grid, as_cell, is_blank, listed, quoted
from biasvar.data.reading.numbers import is_number
from biasvar.errors import InputError

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totaal|totale|average|mean):?", re.IGNORECASE)
_REMARK = re.compile(
    r"(source|notes?|generated|exported|printed|copyright)\b.+|[#*©].+|```|\(\d+ rows.*\)", re.I
)
_NO_NAME = re.compile(r"Unnamed: \d+|__index_level_\d+__")
_FOOTER_ROWS = 10


def trimmed(grid: Grid, file: str) -> Grid:
    """The grid without footers and the columns that are not data, and with a distinct name for each."""
    if grid.cells.empty:
        raise InputError(f"{file} has no rows of data, at most a header. Export the table again.")
    cells, footer_notes = _without_footer(grid.cells)
    names, column_notes = _named_columns(grid.names, cells, file)
    notes = (*grid.notes, *footer_notes, *column_notes)
    return replace(grid, names=list(names.values()), cells=cells[list(names)], notes=notes)


def _without_footer(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    tail = cells.tail(_FOOTER_ROWS)
    rows = [[str(as_cell(cell)).strip() for cell in row] for row in tail.astype(object).to_numpy().tolist()]
    notes: list[str] = []
    while len(rows) > 2:
        row, at = rows.pop(), len(rows)
        column, label = next(((i, text) for i, text in enumerate(row) if text), (0, ""))
        alone = sum(map(bool, row)) == 1 and all(sum(map(bool, other)) > 1 for other in rows[:2])
        set_apart = tail.index[at] - tail.index[0] > at and " " in label and not is_number(label)
        # A label that other rows have too is a category.
        is_total = _TOTAL.fullmatch(label) and len(row) > 1 and (cells.iloc[:, column] == label).sum() <= 1
        if not (is_total or (alone and (_REMARK.fullmatch(label) or (set_apart and not is_date(label))))):
            break
        notes.insert(0, f"Skipped row {tail.index[at]} below the table, starting {quoted(label)}.")
    return cells.iloc[: len(cells) - len(notes)], notes


def _named_columns(header: list[str], cells: pd.DataFrame, file: str) -> tuple[dict[int, str], list[str]]:
    """The name of each column to keep, by position."""
    names: dict[int, str] = {}
    empty, unnamed, notes = [], [], []
    for position, written in enumerate(header):
        name = " ".join(unicodedata.normalize("NFC", written).split())
        if name and not _NO_NAME.fullmatch(name):
            names[position] = name
        elif is_blank(cells[position].dropna()):
            empty.append(position + 1)
        elif not names and position + 1 < len(header) and _is_index(cells[position]):
            notes.append(f"Left out column {position + 1}, an index with no name.")
        else:
            names[position] = f"column {position + 1}"
            unnamed.append(repr(names[position]))
    if empty:
        notes.append(f"Skipped empty {listed('column', empty)}.")
    if unnamed:
        notes.append(f"Where the header is blank, gave the {listed('name', unnamed)}.")
    _check_distinct(names, file)
    return names, notes


def _is_index(column: pd.Series) -> bool:
    """Row numbers, in any order, or row names. Dates and measurements are data even with no name."""
    if not column.is_unique:
        return False
    if column.dtype != object:
        return column.dtype.kind != "M" and bool(np.all(column % 1 == 0))
    texts = [str(cell).strip() for cell in column.head(100)]
    return all(text.isdigit() or not (is_number(text) or is_date(text)) for text in texts)


def _check_distinct(names: dict[int, str], file: str) -> None:
    first: dict[str, int] = {}
    for position, name in names.items():
        if first.setdefault(name, position) != position:
            both = f"Columns {first[name] + 1} and {position + 1} of {file}"
            raise InputError(f"{both} are both named {name!r} in the header row. Rename one of them.")
