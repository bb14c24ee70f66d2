"""Any table as numbers. All that it learns, it learns from the rows that it is fitted on.

A diagnosis fits it hundreds of times on small pieces, where a ColumnTransformer of imputers, scalers and
encoders would take several times as long as a linear model itself.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, TargetEncoder, normalize

from biasvar.core.arrays import Array
from biasvar.core.parsed import ParsedRows, parsed

_MOST_LEVELS = 40
"""Levels of a category that get a column each. The rest are told apart by their mean target."""
_TOPICS = 60
_MOST_CLASSES_TO_ENCODE_BY = 5


class TableEncoder(TransformerMixin, BaseEstimator):
    """Imputes and standardises numbers, and encodes categories, dates and free text.

    Parameters
    ----------
    dense : bool
        Reduce text and sparse input to their leading components, for models that take no sparse matrix.
    clip : bool
        Hold numbers within the training range, for models that run wild outside it.
    columns : list of names or positions, optional
        Read only these.
    task : "regression" or "classification", optional
        That of the built-in model which the encoder is part of. Numbered classes are then not taken for a quantity.
    max_words : int
        How many of the commonest words of a text column are read.
    """

    def __init__(
        self,
        dense: bool = False,
        clip: bool = False,
        columns: list[Any] | None = None,
        task: str | None = None,
        max_words: int = 20_000,
    ) -> None:
        self.dense, self.clip, self.columns, self.task, self.max_words = dense, clip, columns, task, max_words

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None, **_: Any) -> Any:
        table = parsed(X)
        self.parts_: list[Any] = [_Wide(MaxAbsScaler(), self.dense)] if sparse.issparse(table) else self._parts(table)
        return _joined([part.learn(table, y) for part in self.parts_])

    def transform(self, X: Any) -> Any:
        table = parsed(X)
        return _joined([part.apply(table) for part in self.parts_])

    def _parts(self, table: ParsedRows) -> list[Any]:
        names = table.table.is_number if self.columns is None else map(str, self.columns)
        kinds = {name: table.kind_of(name) for name in names}
        numbers, dates = (tuple(name for name in kinds if kinds[name] == kind) for kind in ("numbers", "dates"))
        others = [
            _Wide(_Words(name, self.max_words), self.dense)
            if kind == "text"
            else _Category(name, self.task == "classification")
            for name, kind in kinds.items()
            if kind in ("text", "labels")
        ]
        return [_Numbers(numbers, dates, self.clip), *others]


def encoder_of(model: Any) -> TableEncoder | None:
    """The first step of a pipeline, if that is our encoder."""
    first = model.steps[0][1] if isinstance(model, Pipeline) else None
    return first if isinstance(first, TableEncoder) else None


def is_built_in(model: Any) -> bool:
    """Whether `bv.model` made it. A model of the user's that the command line put behind an encoder is not."""
    encoder = encoder_of(model)
    return encoder is not None and encoder.task is not None


def _joined(blocks: list[Any]) -> Any:
    wide = [block for block in blocks if block.shape[1]]
    if not wide:  # nothing varied in training, and a model needs one column
        return np.zeros((blocks[0].shape[0], 1))
    if any(sparse.issparse(block) for block in wide):
        return sparse.hstack([sparse.csr_matrix(block) for block in wide], format="csr", dtype=float)
    return np.hstack(wide, dtype=float) if len(wide) > 1 else wide[0].astype(float, copy=False)


class _Numbers:
    def __init__(self, numbers: tuple[str, ...], dates: tuple[str, ...], clip: bool) -> None:
        self.numbers, self.dates, self.clip = numbers, dates, clip

    def _values(self, table: ParsedRows) -> Array:
        values = table.numbers(self.numbers)
        return np.hstack([values, *(_calendar(table.days(name)) for name in self.dates)]) if self.dates else values

    def learn(self, table: ParsedRows, y: Any) -> Array:
        values = self._values(table)
        known = np.isfinite(values)
        self.fill = np.zeros(values.shape[1])
        complete = known.all(axis=0)
        self.gappy = np.flatnonzero(~complete & known.any(axis=0))
        self.fill[complete] = values[:, complete].mean(axis=0)
        for position in self.gappy:
            self.fill[position] = np.median(values[known[:, position], position])
        np.copyto(values, self.fill, where=~known)
        self.low, self.high = values.min(axis=0), values.max(axis=0)
        self.mean, self.spread = values.mean(axis=0), values.std(axis=0)
        return self._scaled(values, known)

    def apply(self, table: ParsedRows) -> Array:
        values = self._values(table)
        known = np.isfinite(values)
        np.copyto(values, self.fill, where=~known)
        return self._scaled(values.clip(self.low, self.high) if self.clip else values, known)

    def _scaled(self, values: Array, known: Array) -> Array:
        # A column that was constant becomes zeros, so that every training set gives the same columns.
        values -= self.mean
        values /= np.where(self.high > self.low, self.spread, np.inf)
        return np.hstack([values, ~known[:, self.gappy]]) if len(self.gappy) else values


def _calendar(days: Array) -> Array:
    """The passing of time, and where each date falls in its year, week and day."""
    turns = 2 * np.pi * np.column_stack([days / 365.2425 % 1, np.floor(days) % 7 / 7, days % 1])
    return np.column_stack([days, np.sin(turns).round(9), np.cos(turns).round(9)])


class _Category:
    """A missing value is a level like any other. A level that was not seen in training is none of them."""

    def __init__(self, name: str, labels: bool) -> None:
        self.name, self.labels = name, labels
        self.by_target: list[Any] = []

    def learn(self, table: ParsedRows, y: Any) -> Array:
        codes, self.levels = table.labels(self.name)
        counts = np.bincount(codes, minlength=len(self.levels))
        repeated = np.flatnonzero(counts > 1)
        self.common = repeated[np.lexsort((self.levels[repeated], -counts[repeated]))]
        count = len(self.common)
        self.width = min(count, _MOST_LEVELS) - bool(count == np.count_nonzero(counts) <= 2)
        ranks = self._ranks(codes, self.levels)
        if count <= _MOST_LEVELS or y is None:
            return ranks == np.arange(self.width)
        means = []
        for target in _standard_targets(y, self.labels).T:
            self.by_target.append(TargetEncoder(target_type="continuous"))
            means.append(self.by_target[-1].fit_transform(ranks, target))
        return np.hstack([ranks == np.arange(self.width), *means])

    def apply(self, table: ParsedRows) -> Array:
        ranks = self._ranks(*table.labels(self.name))
        return np.hstack([ranks == np.arange(self.width), *(encoder.transform(ranks) for encoder in self.by_target)])

    def _ranks(self, codes: Array, levels: Array) -> Array:
        """Each row's place among the common levels, or −1."""
        if levels is self.levels:  # as when both sets of rows are from one parsed table
            ranks = np.full(len(levels), -1)
            ranks[self.common] = np.arange(len(self.common))
        else:
            known = {level: rank for rank, level in enumerate(self.levels[self.common].tolist())}
            ranks = np.array([known.get(level, -1) for level in levels.tolist()])
        return ranks[codes, None]


def _standard_targets(y: Any, labels: bool) -> Array:
    values = np.asarray(y).reshape(len(y), -1)
    if labels or values.dtype.kind not in "iuf":
        common = pd.Series(values.ravel()).value_counts().index[:_MOST_CLASSES_TO_ENCODE_BY]
        values = values == common.to_numpy()[: 1 if len(common) == 2 else None]
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)


class _Words:
    """TF-IDF of the commonest words in the training rows, as `TfidfVectorizer(sublinear_tf=True)` gives it."""

    def __init__(self, name: str, most: int) -> None:
        self.name, self.most = name, most

    def fit_transform(self, table: ParsedRows) -> Any:
        counts, self.words = table.word_counts(self.name)
        totals = np.bincount(counts.indices, counts.data, len(self.words))
        self.kept = np.flatnonzero(totals)
        if len(self.kept) > self.most:
            self.kept = np.sort(np.argsort(-totals, kind="stable")[: self.most])
        self.idf = 1 + np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices)[self.kept]))
        return self._weighted(counts[:, self.kept])

    def transform(self, table: ParsedRows) -> Any:
        counts, words = table.word_counts(self.name)
        if words is self.words:
            return self._weighted(counts[:, self.kept])
        counts.resize(counts.shape[0], len(words) + 1)  # an empty last column stands for each word that is not there
        return self._weighted(counts[:, words.get_indexer(self.words[self.kept])])

    def _weighted(self, counts: Any) -> Any:
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return normalize(counts, copy=False)


class _Wide:
    """Free text as TF-IDF, or a sparse matrix scaled. They stay sparse unless the model cannot take that."""

    def __init__(self, transformer: Any, dense: bool) -> None:
        self.transformer, self.dense = transformer, dense
        self.topics: Any = None

    def learn(self, table: Any, y: Any) -> Any:
        matrix = self.transformer.fit_transform(table)
        if self.dense and matrix.shape[1] > 4 * _TOPICS:
            self.topics = TruncatedSVD(min(_TOPICS, matrix.shape[0]), n_iter=2, random_state=0).fit(matrix)
        return self._finished(matrix)

    def apply(self, table: Any) -> Any:
        return self._finished(self.transformer.transform(table))

    def _finished(self, matrix: Any) -> Any:
        if self.topics is not None:
            return self.topics.transform(matrix)
        return matrix.toarray() if self.dense else matrix
