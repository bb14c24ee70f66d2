"""Rows that are not part of the table, checked against it: a test set, or rows to predict."""

from typing import Any

import numpy as np
import pandas as pd

from biasvar.core import containers, target
from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.errors import InputError, listed

_FEWEST_TEST_ROWS = 10


def checked_features(X_new: Any, dataset: Dataset, name: str) -> Any:
    """With the columns of the dataset, in its order."""
    if isinstance(dataset.X, pd.DataFrame) and isinstance(X_new, pd.DataFrame):
        if missing := [column for column in dataset.X.columns if column not in X_new.columns]:
            raise InputError(f"{name} lacks {listed(missing)}, which X has.")
        X_new = X_new if X_new.columns.equals(dataset.X.columns) else X_new[dataset.X.columns]
    X_new = containers.indexable(X_new)
    rows, width = containers.as_frame(X_new).shape
    if not rows or width != dataset.frame.shape[1]:
        raise InputError(
            f"{name} has {rows:,} rows of {width:,} features, but X has {dataset.frame.shape[1]:,} features."
        )
    return X_new


def checked_test(test: Any, dataset: Dataset, sample_weight: Any = None) -> Dataset | None:
    """The test set, with its classes coded as the dataset's are. Rows with no target are left out."""
    if test is None:
        return None
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("test must be a pair: (X_test, y_test).")
    X, (values, known) = checked_features(test[0], dataset, "The test set"), target.target_array(test[1])
    if containers.row_count(X) != len(values):
        raise InputError(f"The test set has {containers.row_count(X):,} rows of features but {len(values):,} targets.")
    if len(rows := np.flatnonzero(known)) < _FEWEST_TEST_ROWS:
        raise InputError(f"Too few test rows: {len(rows)} have a target, and at least {_FEWEST_TEST_ROWS} are needed.")
    X, weights = containers.take(X, rows), _weights(test[0], sample_weight, rows)
    y = (
        _numbers(values[rows], dataset)
        if dataset.classes is None
        else _codes(values[rows], dataset.classes, dataset.one_hot)
    )
    return Dataset(X, y, dataset.classes, weights, name=dataset.name, kept=known, positive=dataset.positive)


def _weights(X_test: Any, sample_weight: Any, rows: Rows) -> Array | None:
    """From the test set's column that is named as the training weights are, if it has one."""
    name = sample_weight if isinstance(sample_weight, str) else getattr(sample_weight, "name", None)
    if name is None or name not in getattr(frame := containers.as_frame(containers.indexable(X_test)), "columns", ()):
        return None
    weights = pd.to_numeric(frame[name], errors="coerce").to_numpy(dtype=float, na_value=np.nan)[rows]
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError(f"The test set's weights, {name!r}, must be numbers from 0 up, and not all 0.")
    return np.asarray(weights)


def _numbers(values: Array, dataset: Dataset) -> Array:
    y = target.numbers(values, f"{dataset.name} of the test set")
    if y.shape[1:] != dataset.y.shape[1:]:
        raise InputError(f"The test set's target has {y[0].size} outputs, but y has {dataset.y[0].size}.")
    return y


def _codes(values: Array, classes: Array, one_hot: bool) -> Array:
    if one_hot:
        return np.asarray(values.argmax(axis=1))
    codes = pd.Index(classes, dtype=object).get_indexer(values.ravel().astype(object))
    if (codes < 0).any():
        unknown = pd.unique(values.ravel()[codes < 0]).tolist()
        raise InputError(f"The test set has {listed(unknown)}, but the classes of y are {listed(classes.tolist())}.")
    return np.asarray(codes)
