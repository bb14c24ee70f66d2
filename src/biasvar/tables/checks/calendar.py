"""Calendar columns, such as the hour of the day. They come round again, so none of them is an axis of time."""

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.tables.checks.columns import SampledColumn
from biasvar.tables.checks.names import SUBJECT_WORDS

_CYCLES = {
    **dict.fromkeys(("minute", "second"), (60,)),
    **dict.fromkeys(("hour", "hr", "hh", "hod", "hourofday"), (24,)),
    **dict.fromkeys(("weekday", "dow", "wday", "dayofweek"), (7,)),
    **dict.fromkeys(("dom", "mday", "dd", "dayofmonth"), (31,)),
    **dict.fromkeys(("doy", "yday", "dayofyear"), (366,)),
    **dict.fromkeys(("week", "wk", "woy", "weekofyear"), (53,)),
    **dict.fromkeys(("month", "mnth", "mon", "mth", "mo"), (12,)),
    **dict.fromkeys(("quarter", "qtr", "season"), (4,)),
    "day": (7, 31, 366),
}
"""The lengths of the cycles that a word may stand for."""
_YEAR_WORDS = {"year", "yr"}
_MOST_OF_CYCLE = 0.9
_FEWEST_STEPS = 10
_STEADY = 0.9
"""The share of a calendar column's changes that go one way, in a table that is in time order."""
_FIRST_ROWS = 5_000


def is_cyclic(column: SampledColumn) -> bool:
    """Whether the column gives a position within a day, week, month or year."""
    if column.dates is not None or column.words & SUBJECT_WORDS:
        return False
    cycles = [cycle for word in column.words & _CYCLES.keys() for cycle in _CYCLES[word]]
    if column.numbers is None or np.isnan(column.numbers).all():
        return len(column.counts) <= max(cycles, default=0)
    if not cycles and not column.is_whole:
        return False
    low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
    if not cycles:  # in any language, the values tell an hour of the day
        return (low, high, len(column.counts)) == (0, 23, 24)
    # Days 1 to 20 may be those of an experiment. Days that fill a month are the calendar's.
    if "day" in column.words and "of" not in column.words:
        return low >= 0 and any(_MOST_OF_CYCLE * cycle <= high <= cycle for cycle in cycles)
    return low >= 0 and high <= max(cycles)


def row_times(frame: pd.DataFrame, columns: list[SampledColumn]) -> tuple[tuple[str, ...], Array] | None:
    """If calendar columns advance from row to row as a clock does, their names, and each row's rank in time."""
    years = [column.name for column in columns if column.words <= _YEAR_WORDS and column.words and column.is_whole]
    cyclic = [column.name for column in columns if is_cyclic(column)]
    ways = {name: _direction(SampledColumn(name, frame[name].iloc[:_FIRST_ROWS])) for name in cyclic}
    if not any(ways.values()):
        return None
    backwards = any(way < 0 and frame[name].dtype.kind in "iuf" for name, way in ways.items())
    rows = slice(None, None, -1 if backwards else 1)
    # Years that start again belong to one subject after another.
    if not all(frame[name].iloc[rows].dropna().is_monotonic_increasing for name in years):
        return None
    clock = tuple(name for name, way in ways.items() if way)
    codes = np.column_stack([pd.factorize(frame[name].iloc[rows])[0] for name in (*clock, *years)])
    ranks = np.concatenate([[0], np.diff(codes, axis=0).any(axis=1).cumsum()])
    return clock, ranks[rows]


def _direction(column: SampledColumn) -> int:
    """1 or -1 if it steps round its cycle one way, and 0 if it does not, or changes too seldom to tell."""
    known = column.codes if column.numbers is None else column.numbers[np.isfinite(column.numbers)]
    levels, positions = np.unique(known, return_inverse=True)
    steps = np.diff(positions) % max(len(levels), 1)
    steps = steps[steps != 0]
    if len(steps) < _FEWEST_STEPS or len(levels) < 3:
        return 0
    forward = np.mean(steps < len(levels) / 2)
    return 1 if forward >= _STEADY else -1 if np.mean(steps > len(levels) / 2) >= _STEADY else 0
