"""One fit, made to look at the model itself: which columns it reads, and how many parameters it has."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import as_frame, is_table, take, with_columns
from biasvar.core.dataset import Dataset
from biasvar.engine.failure import ModelFailure, models_code
from biasvar.engine.fits import Readout, cost_of
from biasvar.engine.predicting import as_given_to
from biasvar.engine.refit import fit_afresh
from biasvar.estimators.encoding import TableEncoder
from biasvar.learners.families import family_of
from biasvar.learners.learner import Learner
from biasvar.learners.parts import KNOWN_LIBRARIES
from biasvar.learners.wrappers import final_step, unwrapped

_PROBE_ROWS = 200
_MOST_PROBED_COLUMNS = 1_000
_MAY_PICK = ("ColumnTransformer", "FeatureUnion", "FunctionTransformer", "Pipeline")


def may_pick_columns(learner: Learner, dataset: Dataset) -> bool:
    """False for a model that is known to be given every column."""
    model = unwrapped(learner.prototype)
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    picks = any(
        type(step).__name__ in _MAY_PICK
        or not type(step).__module__.startswith((*KNOWN_LIBRARIES, "builtins"))
        or (isinstance(step, TableEncoder) and step.columns is not None)
        for step in steps
    )
    return picks and is_table(dataset.X) and dataset.X.shape[1] <= _MOST_PROBED_COLUMNS


def may_be_counted(learner: Learner, on_all_rows: bool = True) -> bool:
    """Whether `parameter_count` knows the model's family. A tree's leaves can only be counted on all the rows."""
    family = family_of(_counted_part(learner.prototype, fitted=False))
    return family.count is not None and (on_all_rows or not family.count_grows_with_rows)


def _counted_part(model: Any, fitted: bool) -> Any:
    """The model inside any pipelines, searches and target transformers."""
    inner = final_step(unwrapped(model, fitted))[1]
    return model if inner is model else _counted_part(inner, fitted)


@dataclass(frozen=True, eq=False)
class Probe:
    """A task that fits the learner on `rows` and returns what `look` makes of it, or None if the model fails."""

    learner: Learner
    rows: Rows
    seed: int
    look: Callable[[Any, Any], Any]

    @property
    def cost(self) -> float:
        return cost_of(len(self.rows))

    def __call__(self, dataset: Dataset) -> Any:
        try:
            build = partial(self.learner.build, {}, self.seed, models_code)
            model = fit_afresh(build, as_given_to(self.learner, dataset, Readout()), self.rows, self.seed).model
            return self.look(unwrapped(model, fitted=True), take(dataset.X, self.rows[:_PROBE_ROWS]))
        except ModelFailure:
            return None


def columns_read(model: Any, X: Any) -> list[str]:
    """The columns that change what reaches the model, or make it fail, when they are shuffled or made infinite.

    A model that reads a column and then makes nothing of it, as a stump does, still objects to infinities.
    """
    frame = as_frame(X)
    staged = isinstance(model, Pipeline) and len(model) > 1
    respond = model[:-1].transform if staged else getattr(model, "predict_proba", model.predict)

    def output(inputs: Any) -> Array:
        with models_code():
            result = respond(inputs)
            return np.asarray(result.toarray() if sparse.issparse(result) else result)

    def is_read(position: int) -> bool:
        values = frame.iloc[:, position].to_numpy()
        corrupted = [np.roll(values, len(values) // 2 + 1), *([np.full(len(X), np.inf)] * (values.dtype.kind in "iuf"))]
        try:
            return any(_differ(output(with_columns(X, {position: other})), clean) for other in corrupted)
        except ModelFailure:
            return True

    clean = output(X)
    return [name for position, name in enumerate(frame.columns) if is_read(position)]


def _differ(first: Array, second: Array) -> bool:
    if first.shape != second.shape:
        return True
    common = np.result_type(first, second)
    return not pd.Series(first.astype(common).ravel()).equals(pd.Series(second.astype(common).ravel()))


def parameter_count(model: Any, _: Any = None) -> int | None:
    """A fitted model's coefficients, weights or leaves."""
    counted = _counted_part(model, fitted=True)
    count = family_of(counted).count
    return None if count is None else count(counted)
