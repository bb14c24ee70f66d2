"""XGBoost and LightGBM, read at each number of rounds. Neither is imported here.

Each size adds its own trees to the margins of the size before, so that no tree is walked twice.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, softmax

from biasvar.core.arrays import Array
from biasvar.engine.failure import models_code
from biasvar.engine.fitted import Fitted
from biasvar.engine.solvers.base import is_count
from biasvar.engine.solvers.stages import Refitter, StagedSolver, Stages
from biasvar.learners.sweep import Sweep

_SHARED = (
    *("objective", "learning_rate", "max_depth", "min_child_weight", "subsample", "colsample_bytree", "reg_alpha"),
    *("reg_lambda", "scale_pos_weight", "max_bin", "monotone_constraints", "interaction_constraints"),
    *("importance_type", "verbosity", "n_jobs", "random_state"),
)


class _Booster(StagedSolver):
    name = "boosting"
    sweeps: ClassVar = {"n_estimators": is_count}
    links: ClassVar[dict[str | None, Callable[[Array], Array]]]
    """From a regressor's margin to its prediction, by objective."""
    class_objectives: ClassVar[tuple[str | None, ...]]

    @classmethod
    def claims(cls, model: Any, sweep: Sweep) -> bool:
        known = cls.class_objectives if hasattr(model, "predict_proba") else tuple(cls.links)
        return super().claims(model, sweep) and model.objective in known

    @abstractmethod
    def margins(self, model: Any, X: Any, rounds: range, before: Array | None) -> Array:
        """The margins after those rounds, given the margins before them."""

    def stages(self, model: Any, method: str, X: Any, trees: Mapping[int, int] | None = None) -> Array:
        """`trees` says how many rounds of trees each size has, where that is not the size itself."""
        ends = [size if trees is None else trees[size] for size in self.sweep.values]
        found: dict[int, Array] = {}
        start = 0
        for end in sorted(set(ends)):
            found[end], start = self.margins(model, X, range(start, end), found.get(start)), end
        margins = np.stack([found[end] for end in ends]).astype(float)
        if self.dataset.classes is None:
            return self.links[model.objective](margins)
        if method == "decision_function":
            return margins
        if margins.ndim == 3:
            return margins.argmax(axis=-1) if method == "predict" else softmax(margins, axis=-1)
        return (margins > 0).astype(np.intp) if method == "predict" else expit(np.stack([-margins, margins], axis=-1))


class XGBoost(_Booster):
    links: ClassVar = {
        **dict.fromkeys(("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"), np.asarray),
        **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), np.exp),
    }
    class_objectives = ("binary:logistic", "multi:softprob")
    free = (
        *_SHARED,
        *("max_leaves", "grow_policy", "tree_method", "gamma", "max_delta_step", "colsample_bylevel"),
        *("colsample_bynode", "base_score", "missing", "enable_categorical", "max_cat_to_onehot"),
        *("max_cat_threshold", "eval_metric"),
    )

    def margins(self, model: Any, X: Any, rounds: range, before: Array | None) -> Array:
        span = rounds.start, rounds.stop
        with models_code():
            return np.asarray(model.predict(X, output_margin=True, base_margin=before, iteration_range=span))


class LightGBM(_Booster):
    links: ClassVar = {
        **dict.fromkeys((None, "regression", "regression_l1", "l1", "l2", "huber", "quantile"), np.asarray),
        **dict.fromkeys(("poisson", "gamma", "tweedie"), np.exp),
    }
    class_objectives = (None, "binary", "multiclass")
    free = (
        *_SHARED,
        *("num_leaves", "subsample_for_bin", "class_weight", "min_split_gain", "min_child_samples", "subsample_freq"),
        *("verbose", "deterministic", "force_row_wise", "force_col_wise", "is_unbalance", "alpha", "metric"),
        *("feature_fraction", "bagging_fraction", "bagging_freq", "min_data_in_leaf", "lambda_l1", "lambda_l2"),
        "extra_trees",
    )

    def grow(self, refitter: Refitter) -> Fitted:
        """A round in which no leaf can be split adds no tree, so the trees are counted after each."""
        trees: dict[int, int] = {}

        def count_trees(progress: Any) -> None:
            trees[progress.iteration + 1] = progress.model.current_iteration()

        model = refitter.fit(self.sizes[-1], callbacks=[count_trees]).model
        return Stages(partial(self.stages, model, trees=trees))

    def margins(self, model: Any, X: Any, rounds: range, before: Array | None) -> Array:
        with models_code():
            added = model.predict(X, raw_score=True, start_iteration=rounds.start, num_iteration=len(rounds))
        return np.asarray(added if before is None else before + added)
