"""What every format is read into: named columns of cells that have no type yet."""

import datetime
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from biasvar.limits import COLUMNS, TABLE_CELLS

# Text as it was written, or a fraction that the file stored as a number and so has no convention.
Cell = str | float


@dataclass(frozen=True)
class Grid:
    """`cells` has a column for each of `names` ("" for none), and is indexed by the file's row numbers.

    A column holds `Cell`s, or numbers or dates where the parser has settled the type. Blank rows are gone.
    """

    names: list[str]
    cells: pd.DataFrame
    notes: tuple[str, ...] = ()
    separator: str = ""
    decimal_marks: frozenset[str] = frozenset()  # Those seen in the columns that are numbers already.


def check_shape(rows: int, columns: int, name: str) -> None:
    COLUMNS.check(columns, name)
    TABLE_CELLS.check(rows * columns, name)


def as_cell(value: object) -> Cell:
    """A stored value as a CSV file would have it, so that one set of rules types every format."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | Decimal):
        number = float(value)
        return "" if number != number else str(int(value)) if number.is_integer() else number
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, list | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_plain)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray) else str(value)


def is_blank(row: Iterable[object]) -> bool:
    return not any(str(cell).strip() for cell in row)


def without_blank_rows(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """For formats whose cells are all at hand, so that a blank cannot be a spelling of "missing"."""
    blank = cells.index
    for position in cells:
        column = cells[position].loc[blank]
        if column.dtype == object:
            blank = blank[np.array([is_blank([cell]) for cell in column], dtype=bool)]
        else:
            blank = blank[column.isna().to_numpy()]
        if blank.empty:
            return cells, []
    return cells.drop(index=blank), blank_rows_note(list(blank))


def blank_rows_note(rows: Sequence[int]) -> list[str]:
    return [f"Skipped empty {listed('row', rows)}."] if rows else []


def listed(noun: str, items: Sequence[object], most: int = 5) -> str:
    """As "row 3" or "rows 3, 4, 9, 11, 12 and 20 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(map(str, items[:most]))}{more}"


def quoted(text: object, most: int = 60) -> str:
    text = str(text)
    return repr(text if len(text) <= most else text[:most] + "…")
