"""The type of each column, and the account of how it was read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasvar.data.reading import dates
from biasvar.data.reading.grid import quoted
from biasvar.data.reading.labels import is_free_text, merge_spellings, present_labels
from biasvar.data.reading.numbers import EXACT, Convention, Number, describe, evident_marks
from biasvar.data.reading.spellings import Spellings

Kind = Literal["number", "date", "category", "text", "empty"]
Role = Literal["input", "target", "time", "text"]


@dataclass(frozen=True)
class ColumnReading:
    """How one column was read. `distinct` leaves out missing values, and `note` may be empty."""

    name: str
    kind: Kind
    missing: int
    distinct: int
    note: str


@dataclass(frozen=True)
class Column:
    values: Any  # A NumPy or pandas array.
    reading: ColumnReading
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class _Meaning:
    """What each of a column's spellings stands for."""

    kind: Kind
    values: NDArray[Any]
    phrases: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def stored_column(name: str, column: pd.Series) -> Column:
    """A column that came from the parser as numbers or dates."""
    is_date = column.dtype.kind == "M"
    values = column.to_numpy().astype(dates.DTYPE) if is_date else _narrowest(column.to_numpy())
    absent = pd.isna(values)
    present = np.sort(values[~absent])  # Sorting is several times faster than hashing.
    if not len(present):
        return Column(np.full(len(values), np.nan), ColumnReading(name, "empty", len(values), 0, ""))
    distinct = 1 + int(np.count_nonzero(present[1:] != present[:-1]))
    note = "" if is_date else ", ".join(_infinite(present[[0, -1]]))
    return Column(
        values, ColumnReading(name, "date" if is_date else "number", int(absent.sum()), distinct, note)
    )


def spelled_column(column: Spellings, role: Role, convention: Convention) -> Column:
    meaning = None
    if role != "text":
        meaning = _as_booleans(column) or _as_dates(column, role) or _as_numbers(column, role, convention)
    meaning = meaning or _as_labels(column, role)
    absent = pd.isna(meaning.values)
    words = sorted({column.texts[i] for i in np.flatnonzero(absent)} - {""})
    phrases = meaning.phrases + ([f"{', '.join(map(quoted, words[:4]))} as missing"] if words else [])
    kind = "empty" if absent.all() else meaning.kind
    values = np.full(len(absent), np.nan) if kind == "empty" else meaning.values
    distinct = len(set(values[~absent])) if values.dtype == object else len(np.unique(values[~absent]))
    reading = ColumnReading(column.name, kind, int(column.counts[absent].sum()), distinct, ", ".join(phrases))
    # Through a Series, strings get the type that this version of pandas gives them.
    return Column(pd.Series(values).take(column.codes).array, reading, meaning.notes)


def _as_booleans(column: Spellings) -> _Meaning | None:
    if not column.sample or not {text.lower() for text in column.sample} <= {"true", "false"}:
        return None
    texts = np.array([text.capitalize() for text in column.texts], dtype=object)
    if not set(texts[column.filled]) <= {"True", "False"}:
        return None
    # NumPy's booleans have no missing value.
    return _Meaning(
        "category", texts == "True" if column.filled.all() else np.where(column.filled, texts, np.nan)
    )


def _as_dates(column: Spellings, role: Role) -> _Meaning | None:
    if 4 * sum(map(dates.is_date, column.sample)) <= len(column.sample):
        return None
    found = dates.Dates(column.texts)
    day_first, open_to_doubt = found.day_first, found.order_matters
    order = "day first" if day_first else "month first"
    times = found.times(bool(day_first))
    if not column.are_all(f"date with the {order}" if open_to_doubt else "date", ~np.isnat(times)):
        return None
    notes = []
    if open_to_doubt and day_first is None:
        if role == "time":
            problem = "could have the day or the month first, and no date in the column tells which."
            raise column.fault(open_to_doubt[0], f"{problem} Write the dates year first, as in 2024-01-31.")
        example = quoted(column.texts[open_to_doubt[0]])
        notes.append(f"In column {column.name!r}, {example} could be day first. It was read month first.")
    phrases = [order] if open_to_doubt else []
    return _Meaning("date", times, phrases + ["in UTC"] * any(map(dates.has_offset, column.sample)), notes)


def _as_numbers(column: Spellings, role: Role, convention: Convention) -> _Meaning | None:
    numbers = [number for number in column.numbers if number]
    # Amounts in several units, or street addresses, are not one quantity.
    if not numbers or _several_units(column, numbers):
        return None
    if role != "time" and any(number.is_code for number in numbers):
        return None
    if not column.are_all("number", [number is not None for number in column.numbers]):
        return None
    mark = _decimal_mark(column, convention)
    exact = [
        cell if isinstance(cell, float) else number.value(mark) if number else np.nan
        for cell, number in zip(column.cells, column.numbers, strict=True)
    ]
    values = np.array(exact, dtype=float)
    if any(isinstance(value, int) and abs(value) >= EXACT for value in exact):
        if all(isinstance(value, int) and abs(value) < 2**63 for value in exact):
            values = np.array(exact, dtype=np.int64)
        elif not any(value % 1 > 0 for value in exact) and any(float(v) != v for v in exact if v == v):
            return None  # Long identifiers, which floats would round into one another.
    return _Meaning("number", _narrowest(values), describe(numbers, mark) + _infinite(values))


def _several_units(column: Spellings, numbers: list[Number]) -> bool:
    return len({number.symbol or number.unit for number in numbers} - {""}) > 1


def _decimal_mark(column: Spellings, convention: Convention) -> str:
    marks = evident_marks(column.numbers)
    if len(marks) == 1:
        return marks.pop()
    if marks:
        first = {
            mark: next(i for i, n in enumerate(column.numbers) if n and n.marks == mark) for mark in marks
        }
        early, late = sorted(first.values())
        other = f"{quoted(column.texts[early])} in row {column.row(early)}"
        raise column.fault(late, f"has another decimal mark than {other}. Write them all the same way.")
    for position, number in enumerate(column.numbers):
        if number and number.ambiguous:
            if mark := convention.mark_for(number.digits):
                return mark
            raise column.fault(
                position,
                "could have a decimal mark or a thousands separator, and nothing in the file tells which. "
                f"If it has decimals, write it as {number.digits}0. If not, remove the separators.",
            )
    return "."


def _as_labels(column: Spellings, role: Role) -> _Meaning:
    labels, notes = present_labels(column, is_target=role == "target"), list[str]()
    is_text = is_free_text(column, labels)
    if not is_text and role != "text":
        labels, notes = merge_spellings(column, labels)
    phrases = ["spellings merged"] if notes else []
    if any(
        text != cell for text, cell in zip(column.texts, column.cells, strict=True) if isinstance(cell, str)
    ):
        phrases.append("spaces trimmed")
    if kept := [word for word in ("NA", "None") if word in labels]:
        phrases.append(f"{' and '.join(map(repr, kept))} as a label")
    if role != "text" and any(column.numbers) and (why := _why_not_numbers(column)):
        phrases.append(f"not numbers: {why}")
        notes.append(f"Column {column.name!r} was read as labels, not numbers: it has {why}.")
    values = np.array([np.nan if label is None else label for label in labels], dtype=object)
    return _Meaning("text" if is_text else "category", values, phrases, notes)


def _why_not_numbers(column: Spellings) -> str:
    numbers = [number for number in column.numbers if number]
    for text, number, filled in zip(column.texts, column.numbers, column.filled, strict=True):
        if filled and not number:
            return f"words such as {quoted(text)}"
    if _several_units(column, numbers):
        return "several units"
    return (
        "leading zeros" if any(number.is_code for number in numbers) else "integers too long to hold exactly"
    )


def _narrowest(values: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers as int64, since a workbook cannot tell 12 from 12.0 and all formats must agree."""
    whole = values.dtype.kind != "f" or ((np.abs(values) < EXACT) & (values == np.rint(values))).all()
    return values.astype(np.int64 if whole else np.float64, copy=False)


def _infinite(values: NDArray[Any]) -> list[str]:
    return ["has infinite values"] if np.isinf(values).any() else []
