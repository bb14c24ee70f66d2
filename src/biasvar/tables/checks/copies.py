"""Telling rows that were copied from rows that repeat by nature."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaincinv

from biasvar.core.arrays import Array, Rows
from biasvar.tables.checks.columns import columns_of
from biasvar.tables.checks.identifiers import is_counter, is_distinct
from biasvar.tables.checks.names import is_identifier_name

_TIMES_CHANCE, _SIGNIFICANCE = 10, 1e-4
_FEWEST_DISTINCT = 25
"""A table of fewer different rows than this is a list of cells, however often each comes."""
_OFTEN = 5
_MOST_DIFFERING = 0.25
"""The share of different rows that may share their inputs with another, in a table of copies."""
_SAMPLED = 2_000
_PARENTS = 6
_MIXER = np.uint64(0xD6E8FEB86659FD93)
"""Odd, so that multiplying by it spreads bits and loses none."""

_Column = Callable[[Rows], Any]


def find_copies(frame: Any, y: Array) -> Array | None:
    """A code for each row, shared by identical rows, if there are far more of those than chance gives.

    Rows that differ only in an identifier are identical.
    """
    if not sparse.issparse(frame) and 0 < len(names := _row_names(frame)) < frame.shape[1]:
        frame = frame.drop(columns=names)
    columns = list(_columns(frame, y, whole_rows=True))
    identity = _identities(columns, np.arange(len(y)))
    if identity is None:
        return None
    _, distinct, counts = np.unique(identity, return_index=True, return_counts=True)
    if len(distinct) < _FEWEST_DISTINCT:
        return None
    outputs = y.size // len(y)
    by_inputs = _identities(columns[outputs:], distinct)
    # Draws from a few cells repeat each often, but with differing targets. A copy takes its target along.
    differing = 0 if by_inputs is None else np.mean(np.bincount(by_inputs)[by_inputs] > 1)
    if np.median(counts) >= _OFTEN and differing > _MOST_DIFFERING and counts.var() > counts.mean() / 2:
        return None
    sampled = np.random.default_rng(0).permutation(distinct)[:_SAMPLED]
    singly = _columns(frame, y, whole_rows=False) if sparse.issparse(frame) else columns
    codes = [_bits(column(sampled)) for column in singly]
    if by_inputs is None:
        codes = codes[outputs:]  # the inputs settle the target, so it makes a match no less likely
    pairs = len(distinct) * (len(distinct) - 1) / 2
    repeated = (counts > 1).sum()
    # The most repeats that chance may be expected to give: far fewer than there are, and surely so (Poisson).
    telling = min(repeated / _TIMES_CHANCE, gammaincinv(repeated, _SIGNIFICANCE)) / pairs
    return identity if _chance_of_match(codes, telling) < telling else None


def _row_names(frame: pd.DataFrame) -> list[str]:
    """Columns that tell rows apart by a label, a counter or a number that is called an identifier."""
    floats = np.array([dtype.kind == "f" for dtype in frame.dtypes], dtype=bool)
    fractional = floats.copy()
    with np.errstate(invalid="ignore"):
        fractional[floats] = frame.iloc[:1, floats].to_numpy(dtype=float, na_value=np.nan)[0] % 1 > 0
    return [
        column.name
        for column in columns_of(frame.iloc[:_SAMPLED, ~fractional])
        if is_distinct(column)
        and (column.is_labels or is_identifier_name(column.name) or is_counter(column, len(frame)))
    ]


def _columns(frame: Any, y: Array, whole_rows: bool) -> Iterator[_Column]:
    for target in y.reshape(len(y), -1).T:
        yield target.take
    if not sparse.issparse(frame) and set(frame.dtypes) == {np.dtype(float)}:
        yield from (values.__getitem__ for values in frame.to_numpy().T)
    elif not sparse.issparse(frame):
        for _, values in frame.items():
            yield (values.to_numpy() if isinstance(values.dtype, np.dtype) else values).take
    elif whole_rows:
        yield (frame @ np.random.default_rng(0).normal(size=frame.shape[1])).take
    else:
        for position in np.argsort(-np.bincount(frame.indices, minlength=frame.shape[1]))[:500]:
            yield lambda rows, at=position: frame[rows][:, [at]].toarray().ravel()  # type: ignore[misc]


def _codes(values: Any) -> Array:
    try:
        return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])
    except TypeError:  # cells that hold lists or arrays
        return np.asarray(pd.factorize(np.array([repr(value) for value in values]))[0])


def _joint(first: Array, second: Array) -> Array:
    return (first ^ (first >> np.uint64(32))) * _MIXER + second


def _bits(values: Any) -> Array:
    """A number for each value, equal for equal values. Floats are their own, which spares hashing them."""
    is_double = isinstance(values, np.ndarray) and values.dtype == np.float64
    return (values + 0.0).view(np.uint64) if is_double else _codes(values).astype(np.uint64)


def _identities(columns: list[_Column], among: Rows) -> Array | None:
    """Codes that identical rows share, or None if all differ. Rows that are alone drop out along the way."""
    n = len(among)
    rows, keys = np.arange(n), np.zeros(n, dtype=np.uint64)
    for seen, column in enumerate(columns, 1):
        keys ^= _bits(column(among[rows]))
        for _ in range(2):
            keys ^= keys >> np.uint64(32)
            keys *= _MIXER
        if seen.bit_count() == 1 or seen == len(columns):
            codes = _codes(keys)
            shared = np.bincount(codes)[codes] > 1
            rows, keys = rows[shared], keys[shared]
            if not len(rows):
                return None
    identity = np.arange(n)
    identity[rows] = n + _codes(keys)
    return _codes(identity)


def _matching_pairs(codes: Array) -> float:
    ordered = np.sort(codes)
    ends = np.concatenate([[-1], np.flatnonzero(ordered[1:] != ordered[:-1]), [len(codes) - 1]])
    counts = ends[1:] - ends[:-1]
    return float(counts @ (counts - 1) / 2)


def _chance_of_match(columns: list[Array], enough: float) -> float:
    """The chance that two different rows agree in every column, or a bound on it that is below `enough`.

    Columns depend on each other, so each counts only for what it adds to the one that predicts it best.
    """
    pairs = len(columns[0]) * (len(columns[0]) - 1) / 2
    ranked = sorted(((_matching_pairs(codes), codes) for codes in columns), key=lambda entry: entry[0])
    chance = 1.0
    for position, (matching, codes) in enumerate(ranked):
        alone = min((matching + 0.1) / pairs, 1)
        parents = ranked[: min(position, _PARENTS)] + ranked[max(position - 1, _PARENTS) : position]
        given = [(_matching_pairs(_joint(parent, codes)) + alone) / (count + 1) for count, parent in parents]
        chance *= max([alone, *given])
        if chance < enough:
            break
    return chance
