"""`SGDRegressor` and `SGDClassifier` at each number of epochs.

Their `fit` cannot be watched, and `partial_fit` would take the rows in another order, to other weights. So a trial fit
shows how the model shuffles, and `partial_fit` is given the rows in that order. A real fit confirms the result.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice, pairwise, repeat
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.utils import check_array

from biasvar.core.arrays import Array, Rows
from biasvar.engine.failure import models_code
from biasvar.engine.fitted import Fitted
from biasvar.engine.responses import Refitted
from biasvar.engine.solvers.base import is_count
from biasvar.engine.solvers.epochs import ended
from biasvar.engine.solvers.stages import Refitter, Snapshots, SnapshotSolver
from biasvar.learners.labels import fit_targets

_FEWEST_REFITS_TO_SAVE = 4
"""With fewer, the trial fit and the calls of `partial_fit` take as long as refits do."""
_CELLS_IN_A_CALL = 500_000
"""A call of `partial_fit` takes as long as an epoch on a small table, so it gets several at once."""
_TOLERANCE = 1e-9
_TIMING_EACH_ROW = {
    "penalty": None, "fit_intercept": False, "learning_rate": "invscaling", "eta0": 1.0, "power_t": 1.0, "max_iter": 1,
    "tol": None, "average": False, "verbose": 0,
}  # fmt: skip
"""Under a loss whose slope is 1, the step for the t-th row is then 1/t."""


class SGDEpochs(SnapshotSolver):
    name = "epochs"
    shares_values = False
    sweeps: ClassVar = {"max_iter": is_count}
    free = (
        *("loss", "penalty", "alpha", "l1_ratio", "fit_intercept", "tol", "shuffle", "verbose", "epsilon", "n_jobs"),
        *("random_state", "learning_rate", "eta0", "power_t", "early_stopping", "validation_fraction"),
        *("n_iter_no_change", "class_weight", "warm_start", "average"),
    )

    def grow(self, refitter: Refitter) -> Fitted:
        models: dict[int, Fitted] = {}
        if self.model.tol is not None:
            whole = refitter.fit(self.sizes[-1])
            models = ended(whole, whole.model.n_iter_, self.sizes)
        left = [size for size in self.sizes if size not in models]
        if len(left) >= _FEWEST_REFITS_TO_SAVE and self._can_be_resumed():
            models |= _from_one_run(refitter, left)
        models |= {size: refitter.fit(size) for size in left if size not in models}
        return Snapshots(models, self.sweep.values)

    def _can_be_resumed(self) -> bool:
        """Whether `partial_fit` keeps all that an epoch hands to the next. Many classes each have their own order."""
        model, classes = self.model, self.dataset.classes
        forgets = model.penalty in ("l1", "elasticnet") or model.learning_rate == "adaptive" or model.early_stopping
        return not forgets and (classes is None or (len(classes) == 2 and model.class_weight != "balanced"))


def _from_one_run(refitter: Refitter, sizes: list[int]) -> dict[int, Fitted]:
    """The models of those rising sizes, or only the real fit of the second if the run does not match that."""
    real, models = refitter.fit(sizes[1]), dict[int, Fitted]()
    for epochs, weights in zip(sizes, _weights_at(refitter, sizes), strict=True):
        if epochs == sizes[1] and not _are_those_of(real.model, *weights):
            return {epochs: real}
        stage = copy.copy(real.model)
        stage.coef_, stage.intercept_ = weights
        models[epochs] = Refitted(stage, real.coding)
    return models


def _are_those_of(model: Any, coefficients: Array, intercept: Array) -> bool:
    ours, theirs = np.append(coefficients, intercept), np.append(model.coef_, model.intercept_)
    return bool(np.abs(ours - theirs).max() <= _TOLERANCE * np.abs(theirs).max())


def _weights_at(refitter: Refitter, sizes: list[int]) -> Iterator[tuple[Array, Array]]:
    training, shuffle = refitter.dataset.take(refitter.rows), _shuffle(refitter)
    with models_code():
        model = refitter.fresh.build(0).set_params(shuffle=False)
        X = check_array(training.X, accept_sparse="csr", dtype=[np.float64, np.float32], order="C")
    y, at_once = np.ravel(fit_targets(model, training)), max(_CELLS_IN_A_CALL // max(X.size, 1), 1)
    if training.classes is not None and model.class_weight is None:  # Each call checks the labels, and text is slow.
        y = np.unique(y, return_inverse=True)[1]
    classes = {} if training.classes is None else {"classes": np.unique(y)}
    # Each epoch shuffles the last one's order in the same way.
    orders = accumulate(repeat(shuffle), lambda order, again: order[again])
    for done, size in pairwise([0, *sizes]):
        for start in range(done, size, at_once):
            order = np.concatenate(list(islice(orders, min(at_once, size - start))))
            rows = X[order] if sparse.issparse(X) else X.take(order, axis=0)
            with models_code(), config_context(assume_finite=True, skip_parameter_validation=True):
                model.partial_fit(rows, y[order], sample_weight=training.weights_at(order), **classes)
        yield model.coef_.copy(), model.intercept_.copy()


def _shuffle(refitter: Refitter) -> Rows:
    """The order of the first epoch. Each row gets a feature of its own, whose coefficient shows when its turn came."""
    dataset = refitter.dataset
    if dataset.classes is None:
        y, loss = np.ones(len(dataset)), {"loss": "epsilon_insensitive", "epsilon": 0.0}
    else:
        y, loss = dataset.y, {"loss": "hinge", "class_weight": None}
    own_features = replace(dataset, X=sparse.identity(len(dataset), format="csr"), y=y, weights=None)
    trial = replace(refitter, dataset=own_features).fit(
        refitter.values[0], lambda model: model.set_params(**_TIMING_EACH_ROW, **loss)
    )
    return np.argsort(-np.abs(trial.model.coef_.ravel()[refitter.rows]))
