"""Dates and periods that a frame holds as text, in the spellings that have just one meaning."""

import re

import pandas as pd

_QUARTER = re.compile(r"(?P<year>\d{4})[-/:. ]?Q(?P<number>[1-4])", re.IGNORECASE)
_QUARTER_FIRST = re.compile(r"Q(?P<number>[1-4])[-/ ]?(?P<year>\d{4})", re.IGNORECASE)
_MONTH = re.compile(r"(?P<year>\d{4})-?M(?P<number>0?[1-9]|1[0-2])", re.IGNORECASE)
_MONTHS_IN = {_QUARTER: 3, _QUARTER_FIRST: 3, _MONTH: 1}
_WEEK = re.compile(r"\d{4}-W\d\d")
_ISO = re.compile(r"[12]\d{3}-\d\d(-\d\d([T ]\d\d:.*)?)?")


def as_dates(column: pd.Series) -> pd.Series | None:
    """The start of each cell's period, if all are dates or such as `1990Q1`, `1990M01`, `1990-W05` or `1990-01-31`."""
    if column.dtype.kind == "M":
        return column
    if column.dtype.kind not in "OUT":
        return None
    cells = map(column.array.__getitem__, range(len(column)))  # iterating would first convert the whole column
    first = next((cell for cell in cells if not pd.api.types.is_scalar(cell) or pd.notna(cell)), "")
    if not may_be_date(first):
        return None
    dates = dates_in(column)
    return dates if dates.count() == column.count() else None


def may_be_date(cell: object) -> bool:
    """Whether it is spelt as one."""
    return _start_text(str(cell)) is not None


def dates_in(column: pd.Series) -> pd.Series:
    """The start of each cell's period, and NaT for a cell that is none."""
    if column.dtype.kind == "M":
        return column
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    texts = pd.Series([_start_text(str(level)) for level in levels], dtype=object)
    weeks = texts.str.contains("W", na=False)
    form = "%G-W%V-%u" if weeks.any() else "ISO8601"
    starts = pd.to_datetime(texts, format=form, utc=True, errors="coerce")
    return starts.take(codes).set_axis(column.index)


def _start_text(text: str) -> str | None:
    text = text.strip()
    if _ISO.fullmatch(text):
        return text
    for pattern, months in _MONTHS_IN.items():
        if found := pattern.fullmatch(text):
            return f"{found['year']}-{(int(found['number']) - 1) * months + 1:02}-01"
    return f"{text}-1" if _WEEK.fullmatch(text) else None
