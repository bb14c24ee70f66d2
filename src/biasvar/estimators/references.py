"""A few cheap models of different shapes. Their blend bounds the noise, and each is a family to suggest."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.core.free_text import is_free_text
from biasvar.estimators.named import FEWER_WORDS, model

MOST_ROWS = 12_000
"""References train on no more rows than this."""
LINEAR = "auto-linear"
_MOST_BOOSTED_CLASSES = 12
_WIDE = 150
_ROWS_TO_STOP_EARLY, _ROWS_OF_A_CLASS_TO_STOP_EARLY = 1_000, 30
"""With fewer, the tenth that is set aside is too small to say when boosting should stop."""


def reference_settings(dataset: Dataset, rows: int, columns: list[str] | None) -> dict[str, dict[str, Any]]:
    """Built-in models by name, with settings that suit this many training rows and those columns, or all."""
    classes = 0 if dataset.classes is None else len(dataset.classes)
    width = dataset.frame.shape[1] if columns is None else len(columns)
    has_text = _has_free_text(dataset, columns)
    is_wide = width > _WIDE or has_text
    settings: dict[str, dict[str, Any]] = {
        LINEAR: {},
        "kernel": {},
        "tree": {"max_leaf_nodes": 10, "min_samples_leaf": int(np.clip(rows / 30, 1, 5))},
        "extra-trees": {
            "n_estimators": 10 if has_text else 25,
            "min_samples_leaf": 3 if classes else 2,
            "max_features": "sqrt" if is_wide else 0.5 if width > 5 else 1.0,
        },
    }
    if classes <= _MOST_BOOSTED_CLASSES and dataset.y.ndim == 1 and width <= 10 * _WIDE:
        rarest = np.bincount(dataset.y).min() * rows / len(dataset) if classes else rows
        stops_early = rows >= _ROWS_TO_STOP_EARLY and rarest >= _ROWS_OF_A_CLASS_TO_STOP_EARLY
        rounds = 160 if stops_early else 50
        settings["boosting"] = {
            "max_iter": rounds // (3 if classes > 2 else 1),
            "learning_rate": 0.3 if classes > 2 else 0.15,
            "max_leaf_nodes": int(np.clip(np.sqrt(rows) / 4.5, 4, 16)),
            "min_samples_leaf": int(np.clip(rows / 60, 2, 15)),
            "max_features": 0.4 if width > 5 else 1.0,
            "l2_regularization": 1.0,
            "max_bins": 63 if rows < 4000 or has_text else 255,
            "early_stopping": bool(stops_early),
        } | ({"tol": 0} if stops_early else {})  # The default is absolute, and so depends on the target's units.
    if has_text:
        return {name: own if name == LINEAR else own | {"max_words": FEWER_WORDS} for name, own in settings.items()}
    return settings


def _has_free_text(dataset: Dataset, columns: list[str] | None) -> bool:
    """Such a column is encoded as thousands of words."""
    if sparse.issparse(dataset.frame):
        return False
    frame = dataset.frame if columns is None else dataset.frame[columns]
    return any(is_free_text(column) for _, column in frame.items() if column.dtype.kind not in "iufbmM")


def references(dataset: Dataset, rows: int, columns: list[str] | None) -> dict[str, tuple[Pipeline, dict[str, Any]]]:
    """Each reference, reading those columns or else all, with the settings that it was given."""
    return {
        name: (model(name, dataset.y, task=dataset.task, columns=columns, **settings), settings)
        for name, settings in reference_settings(dataset, min(rows, MOST_ROWS), columns).items()
    }


def constant_predictions(dataset: Dataset, train: Array, count: int) -> Array:
    """The training rows' mean target, or class shares, for `count` rows."""
    return np.tile(dataset.shares(train) @ dataset.targets(train), (count, 1))
