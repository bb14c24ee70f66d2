"""Early stopping for the boosting libraries, which leave it to their caller to set rows aside."""

import inspect
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from biasvar.core.arrays import Array
from biasvar.core.containers import row_count, take
from biasvar.core.dataset import Dataset
from biasvar.learners.families import family_of
from biasvar.learners.settings import settings_of
from biasvar.learners.wrappers import final_step

_SET_ASIDE = 0.15


def needs_validation_rows(model: Any, arguments: dict[str, Any]) -> bool:
    """Whether the model is set to stop early, and was given no rows to stop by. `arguments` are those of its `fit`."""
    prefix, final = final_step(model)
    names = family_of(final).stops_early_by
    if not names or any(arguments.get(prefix + name) is not None for name in ("eval_set", "eval_X")):
        return False
    callbacks = [*(arguments.get(f"{prefix}callbacks") or ()), *(getattr(final, "callbacks", None) or ())]
    by_callback = any("earlystop" in type(callback).__name__.lower() for callback in callbacks)
    settings = settings_of(final)
    return by_callback or any(settings.get(name) or arguments.get(prefix + name) for name in names)


def validation_rows(training: Dataset) -> Array:
    """For each training row, whether it is set aside: the latest, or else whole groups or rows at random.

    The first row of every class is trained on, so that the model knows them all. The fit's seed has been set.
    """
    if training.time is not None:
        aside = training.time > np.quantile(training.time, 1 - _SET_ASIDE)
    else:
        units = np.unique(training.units, return_inverse=True)[1]
        aside = np.random.permutation(units.max() + 1)[units] < max(_SET_ASIDE * (units.max() + 1), 1)  # noqa: NPY002
    if training.classes is not None:
        aside[np.unique(training.y, return_index=True)[1]] = False
    return aside if 0 < aside.sum() < len(aside) else np.arange(len(aside)) == len(aside) - 1


def fit_stopping_early(model: Any, X: Any, y: Any, arguments: dict[str, Any], aside: Array) -> None:
    """Fit any early steps on all the training rows, and the booster on those that are not set aside."""
    prefix, final = final_step(model)
    while isinstance(model, Pipeline):
        X, model = model[:-1].fit_transform(X, y) if len(model) > 1 else X, model[-1]
    kept, held = np.flatnonzero(~aside), np.flatnonzero(aside)
    own = {name.removeprefix(prefix): value for name, value in arguments.items()}
    by_row = {
        name: take(value, kept)
        for name, value in own.items()
        if hasattr(value, "shape") and row_count(value) == len(aside)
    }
    quiet = {} if family_of(final).module == "lightgbm" else {"verbose": False}
    watched = _watched(final, take(X, held), take(y, held))
    final.fit(take(X, kept), take(y, kept), **quiet | own | by_row | watched)


def _watched(booster: Any, X: Any, y: Any) -> dict[str, Any]:
    """LightGBM 4.7 deprecates `eval_set`."""
    return (
        {"eval_X": X, "eval_y": y} if "eval_X" in inspect.signature(booster.fit).parameters else {"eval_set": [(X, y)]}
    )
