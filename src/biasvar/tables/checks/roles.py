"""Columns that may say how the rows should be split: subjects and time axes, told by their names and values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.tables.checks.calendar import is_cyclic, row_times
from biasvar.tables.checks.columns import SampledColumn, sampled_columns
from biasvar.tables.checks.names import MEASURE_WORDS, SUBJECT_WORDS, TIME_WORDS

_FEWEST_MOMENTS, _FEWEST_SUBJECTS = 20, 6
_MOST_COLUMNS = 300
_LEAST_ROWS_EACH, _LARGEST_SHARE = 1.5, 0.3
"""Subjects have this many rows each on average, and none has more than this share of the rows."""
_MANY_SUBJECTS, _MANY_LABELS = 20, 40
_RUNS_EACH = 1.5
_FEWEST_APART = 2
_DURATION_WORDS = {"hour", "hours", "minute", "minutes"}


def time_axis(dataset: Dataset, excluded: set[str]) -> tuple[str, Array] | None:
    """The column that looks most like time, with its ranks."""
    found = [
        (likelihood, len(column.counts), column.name)
        for column in sampled_columns(dataset)[1]
        if column.name not in excluded and (likelihood := _clues_of_time(column))
    ]
    for *_, name in sorted(found, key=lambda entry: entry[:2], reverse=True):
        moments = SampledColumn(name, dataset.frame[name]).numbers
        if moments is not None and np.isfinite(moments).all():
            return name, np.unique(moments, return_inverse=True)[1]
    return None


def _clues_of_time(column: SampledColumn) -> int:
    if column.numbers is None or len(column.counts) < _FEWEST_MOMENTS:
        return 0
    steps = np.diff(column.numbers)
    ordered = bool((steps >= 0).all() or (steps <= 0).all())
    if not ordered and is_cyclic(column):
        return 0
    named, dated = bool(column.words & TIME_WORDS), column.dates is not None
    stamped = named and column.words <= TIME_WORDS - _DURATION_WORDS
    counter = column.is_whole and not column.words & (MEASURE_WORDS | SUBJECT_WORDS)
    counted = ordered and (named or (counter and len(column.counts) > len(column.codes) / 2))
    return dated + ordered + named if dated or stamped or counted else 0


class RowOrder(NamedTuple):
    columns: tuple[str, ...]
    """The calendar columns that advance from row to row."""
    ranks: Array


def row_order(dataset: Dataset) -> RowOrder | None:
    """Time as the order of the rows, where calendar columns show that it is."""
    found = row_times(dataset.frame, sampled_columns(dataset)[1])
    return None if found is None or found[1].max() < _FEWEST_MOMENTS else RowOrder(*found)


def subjects(dataset: Dataset, excluded: set[str]) -> list[tuple[str, Array]]:
    """Columns that look as if they said whose rows these are, the likeliest first, with their codes."""
    columns = sampled_columns(dataset)[1][:_MOST_COLUMNS]
    found = [
        (-clues, -len(column.counts), column.name)
        for column in columns
        if column.name not in excluded and _may_be_subject(column) and (clues := _clues_of_subject(column, columns)) > 0
    ]
    return [(name, pd.factorize(dataset.frame[name], use_na_sentinel=False)[0]) for *_, name in sorted(found)]


def _may_be_subject(column: SampledColumn) -> bool:
    if not (column.is_whole or column.is_labels) or column.words & TIME_WORDS or is_cyclic(column):
        return False
    counts, rows = column.counts, len(column.codes)
    return _FEWEST_SUBJECTS <= len(counts) <= rows / _LEAST_ROWS_EACH and counts.max() <= _LARGEST_SHARE * rows


def _clues_of_subject(column: SampledColumn, columns: list[SampledColumn]) -> int:
    counts = column.counts
    traits = _count_traits(column, columns)
    in_runs = np.count_nonzero(np.diff(column.codes)) < _RUNS_EACH * len(counts)
    even = len(counts) >= _MANY_SUBJECTS and counts.std() < counts.mean() / 2
    by_name = 2 * bool(column.words & SUBJECT_WORDS) - 2 * bool(column.words & MEASURE_WORDS)
    return int(by_name + min(traits, 2) + in_runs + even + (column.is_labels and len(counts) >= _MANY_LABELS))


def _count_traits(subject: SampledColumn, columns: list[SampledColumn]) -> int:
    """The other columns that have one value for each subject, and tell apart some subjects with several rows.

    A column that is nearly always zero has one value for each by chance.
    """
    first = np.unique(subject.codes, return_index=True)[1]
    repeated = first[subject.counts > 1]
    return sum(
        len(repeated) - np.bincount(other.codes[repeated]).max() >= _FEWEST_APART
        for other in columns
        if other is not subject and (other.codes == other.codes[first][subject.codes]).all()
    )
