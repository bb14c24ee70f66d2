"""Telling rows that were copied from rows that repeat by nature."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from biasvar.stats.arrays import Array, Rows

_TIMES_CHANCE = 10
_FEWEST_DISTINCT = 25
"""A table of fewer different rows than this is a list of cells, however often each comes."""
_SAMPLED = 2_000
_PARENTS = 6

_Column = Callable[[Rows], Any]


def find_copies(frame: Any, y: Array) -> Array | None:
    """A code for each row, shared by identical rows, if there are far more of those than chance gives."""
    identity = _identities(_columns(frame, y, whole_rows=True), len(y))
    if identity is None:
        return None
    _, distinct, counts = np.unique(identity, return_index=True, return_counts=True)
    if len(distinct) < _FEWEST_DISTINCT:
        return None
    pairs = len(distinct) * (len(distinct) - 1) / 2
    sampled = np.random.default_rng(0).permutation(distinct)[:_SAMPLED]
    chance = _chance_of_match([_codes(column(sampled)) for column in _columns(frame, y, whole_rows=False)])
    return identity if (counts > 1).sum() > _TIMES_CHANCE * chance * pairs else None


def _columns(frame: Any, y: Array, whole_rows: bool) -> Iterator[_Column]:
    for target in y.reshape(len(y), -1).T:
        yield target.take
    if not sparse.issparse(frame):
        for _, values in frame.items():
            yield values.take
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
    return _codes(first * (second.max() + 1) + second)


def _identities(columns: Iterator[_Column], n: int) -> Array | None:
    """Codes that identical rows share, or None if all differ. Rows drop out as soon as they are alone."""
    rows, codes = np.arange(n), np.zeros(n, dtype=np.intp)
    for column in columns:
        codes = _joint(codes, _codes(column(rows)))
        shared = np.bincount(codes)[codes] > 1
        rows, codes = rows[shared], codes[shared]
        if not len(rows):
            return None
    identity = np.arange(n)
    identity[rows] = n + codes
    return _codes(identity)


def _matching_pairs(codes: Array) -> float:
    counts = np.bincount(codes)
    return float(counts @ (counts - 1) / 2)


def _chance_of_match(columns: list[Array]) -> float:
    """The chance that two different rows agree in every column.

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
        if chance < 1e-18:
            break
    return chance
