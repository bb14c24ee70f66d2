"""Curves over iterations and epochs, which come from one run of training."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.neural_network import MLPRegressor

X, Y = make_friedman1(90, 5, noise=1, random_state=0)
LABELS = np.array(["low", "middle", "high"])[np.digitize(Y, np.quantile(Y, [0.4, 0.7]))]


@pytest.fixture
def sizes_fitted(monkeypatch):
    """Records one setting at every call of a class's `fit` that is not stopped by a callback."""

    def watch(kind, name):
        seen, fit = [], kind.fit

        def recording(model, *arguments, **params):
            seen.extend([model.get_params()[name]] * ("callbacks" not in params))
            return fit(model, *arguments, **params)

        monkeypatch.setattr(kind, "fit", recording)
        return seen

    return watch


def test_a_network_is_trained_once_for_each_split(both_ways, assert_alike, sizes_fitted):
    seen = sizes_fitted(MLPRegressor, "max_iter")
    model = MLPRegressor(hidden_layer_sizes=(4,), batch_size=16, random_state=3)
    assert_alike(*both_ways(model, X, Y, "max_iter", [1, 2, 5], cv=2))
    assert seen[:2] == [5, 5]
    assert len(seen) == 2 + 6


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (SGDRegressor(tol=None), Y),
        (SGDRegressor(tol=None, shuffle=False, loss="huber", average=True), Y),
        (SGDClassifier(tol=None, class_weight={"low": 3}), np.where(Y > 14, "high", "low")),
    ],
    ids=["shuffled", "averaged", "classes"],
)
def test_gradient_descent_runs_once_through_all_its_epochs(model, target, both_ways, assert_alike, sizes_fitted):
    seen = sizes_fitted(type(model), "max_iter")
    assert_alike(*both_ways(model, pd.DataFrame(X).add_prefix("x"), target, "max_iter", [1, 2, 5, 9, 30], cv=2))
    assert seen[:4] == [2, 1] * 2  # the fit that confirms the run, and the trial that shows the order
    assert len(seen) == 4 + 10


def test_gradient_descent_is_refitted_if_its_run_differs_from_a_real_fit(both_ways, assert_alike, monkeypatch):
    monkeypatch.setattr("biasvar.engine.solvers.sgd._shuffle", lambda refitter: np.arange(len(refitter.rows)))
    assert_alike(*both_ways(SGDRegressor(tol=None), X, Y, "max_iter", [1, 2, 5, 9], cv=2))


def test_gradient_descent_is_not_repeated_beyond_where_it_stops(both_ways, assert_alike, sizes_fitted):
    seen = sizes_fitted(SGDRegressor, "max_iter")
    assert_alike(*both_ways(SGDRegressor(tol=1e3), X, Y, "max_iter", [2, 50, 100, 200], cv=2))
    assert seen[:4] == [200, 2, 200, 2]
    assert len(seen) == 4 + 8


@pytest.fixture
def catboost():
    return pytest.importorskip("catboost")


SMALL_TREES = {"depth": 2, "border_count": 8, "thread_count": 1}


def test_catboost_is_fitted_once_for_each_split(catboost, both_ways, assert_alike, sizes_fitted):
    seen = sizes_fitted(catboost.CatBoostRegressor, "n_estimators")
    model = catboost.CatBoostRegressor(n_estimators=3, l2_leaf_reg=1, random_state=4, **SMALL_TREES)
    assert_alike(*both_ways(model, X, Y, "n_estimators", [1, 2, 5], cv=2))
    assert seen[:2] == [5, 5]
    assert len(seen) == 2 + 6


def test_catboost_is_fitted_again_where_its_defaults_change(catboost, both_ways, assert_alike, sizes_fitted):
    """Below 200 iterations it takes fewer steps for each leaf, and combines no categories."""
    seen = sizes_fitted(catboost.CatBoostClassifier, "iterations")
    frame = pd.DataFrame({"x": X[:, 3], "kind": (X[:, 0] * 5).astype(int), "sort": (X[:, 1] * 4).astype(int)})
    model = catboost.CatBoostClassifier(learning_rate=0.1, cat_features=["kind", "sort"], **SMALL_TREES)
    assert_alike(*both_ways(model, frame, LABELS == "low", "iterations", [5, 20, 200, 210], cv=2))
    assert seen[:4] == [210, 20, 210, 20]


@pytest.mark.parametrize("settings", [{}, {"learning_rate": 0.1, "monotone_constraints": [1, 0, 0, 0, 0]}])
def test_catboost_is_refitted_where_the_first_trees_depend_on_the_rest(settings, catboost, both_ways):
    fast, _ = both_ways(catboost.CatBoostRegressor(**settings, **SMALL_TREES), X, Y, "iterations", [1, 2], cv=2)
    assert fast.solver == "refit"


@pytest.mark.slow
@pytest.mark.parametrize("callback", [None, "stopping", "best", "schedule"])
def test_skorch_equals_refitting(callback, both_ways, assert_alike):
    skorch, nn = pytest.importorskip("skorch"), pytest.importorskip("torch").nn
    callbacks = {
        None: None,
        "stopping": [skorch.callbacks.EarlyStopping(patience=2, threshold=0.5)],
        "best": [skorch.callbacks.EarlyStopping(patience=2, threshold=0.5, load_best=True)],
        "schedule": [skorch.callbacks.LRScheduler("StepLR", step_size=1)],
    }

    def network():
        module = nn.Sequential(nn.Linear(5, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 3), nn.Softmax(-1))
        return skorch.NeuralNetClassifier(
            module, callbacks=callbacks[callback], iterator_train__shuffle=True, verbose=0
        )

    codes = np.unique(LABELS, return_inverse=True)[1]
    fast, plain = both_ways(network, X.astype(np.float32), codes, "max_epochs", [5, 1, 2], cv=2)
    assert set(fast.solvers) == {"refit" if callback in ("best", "schedule") else "epochs"}
    assert not fast.failures
    assert_alike(fast, plain, 1e-6)  # PyTorch predicts in single precision.


class Descent:
    """Least squares on targets, or on the indicators of class codes, by one noisy step in each epoch.

    It writes into its inputs.
    """

    steps = 0

    def __init__(self, epochs=3, kind="regressor"):
        self.epochs, self._estimator_type = epochs, kind

    def fit(self, X, y, sample_weight=None):
        self.history_ = []
        for _ in range(self.epochs):
            self.step(X, y, sample_weight)
        X[:] = 0
        return self

    def step(self, X, y, sample_weight=None):
        Descent.steps += 1
        targets = y if y.dtype == float else np.eye(3)[y]
        slopes = self.history_[-1] if self.history_ else np.zeros((X.shape[1], *targets.shape[1:]))
        weights = np.random.uniform(size=len(X)) * (1 if sample_weight is None else sample_weight)  # noqa: NPY002
        self.history_.append(slopes + 0.3 * (X.T * weights) @ (targets - X @ slopes) / len(X))

    def predict(self, X):
        *_, last = self.stages(X)
        X[:] = 0
        return last

    def stages(self, X):
        return (X @ slopes if slopes.ndim == 1 else (X @ slopes).argmax(axis=1) for slopes in self.history_)


class Silent(Descent):
    partial_fit = Descent.step


class Continuing(Silent):
    staged_param = "epochs"


class Staging(Descent):
    staged_param = "epochs"
    staged_predict = Descent.stages


@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 2, len(Y))])
@pytest.mark.parametrize(("y", "scoring"), [(Y, "mse"), (LABELS, "accuracy")])
@pytest.mark.parametrize("kind", [Continuing, Staging])
def test_a_class_that_offers_its_stages_is_trained_once(kind, y, scoring, weights, both_ways, assert_alike):
    Descent.steps = 0
    model = kind(kind="classifier" if y is LABELS else "regressor")
    fast, plain = both_ways(model, X, y, "epochs", [6, 2, 3], cv=2, weights=weights, scoring=scoring)
    assert set(fast.solvers) == {"stages"}
    assert not fast.failures
    assert_alike(fast, plain)
    steps_that_refused_the_labels = 2 + 6 if y is LABELS else 0
    assert Descent.steps == 2 * 6 + 2 * (6 + 2 + 3) + steps_that_refused_the_labels


def test_partial_fit_alone_is_no_promise_to_equal_fit(both_ways):
    assert both_ways(Silent(), X, Y, "epochs", [1, 2], cv=2)[0].solver == "refit"
