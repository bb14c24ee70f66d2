"""What is known of each family of models, against what its library does."""

import importlib

import numpy as np
import pytest
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import biasvar as bv
from biasvar.engine.probing import may_be_counted, parameter_count
from biasvar.learners.complexity import complexity_change, current_value, usual_range
from biasvar.learners.families import FAMILIES, exact_family_of, family_of
from biasvar.learners.families.logistic import PENALTY, logistic_regression
from biasvar.learners.learner import Learner
from biasvar.learners.remedies import remedies

BOOSTERS = {"XGB": "xgboost", "LGB": "lightgbm", "Cat": "catboost"}
QUIET = {
    "xgboost": {"n_jobs": 1},
    "lightgbm": {"n_jobs": 1, "verbose": -1},
    "catboost": {"thread_count": 1, "verbose": False, "allow_writing_files": False},
}


def booster(name, **settings):
    library = BOOSTERS[name[:3]]
    return getattr(pytest.importorskip(library), name)(**QUIET[library], **settings)


def usual_parameter(model):
    values = usual_range(Learner.of(model), 1000)
    return values and values.name


@pytest.mark.parametrize("family", [family for family in FAMILIES if family.module.startswith("sklearn")])
def test_a_record_holds_the_classes_that_it_names(family):
    for name in family.classes:
        assert exact_family_of(getattr(importlib.import_module(family.module), name)()) is family


def test_a_subclass_is_tuned_like_its_parent_but_not_assumed_to_fit_like_it():
    mine = type("Mine", (linear_model.Ridge,), {})()
    assert usual_parameter(mine) == "alpha"
    assert (family_of(mine).is_linear is not None, exact_family_of(mine).is_linear) == (True, None)


def test_a_namesake_from_elsewhere_is_not_known():
    assert family_of(type("Ridge", (BaseEstimator,), {"__module__": "sklearn_extras"})()).classes == ()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (ensemble.BaggingRegressor(tree.DecisionTreeRegressor()), "estimator__max_depth"),
        (ensemble.AdaBoostRegressor(tree.DecisionTreeRegressor()), "n_estimators"),
        (CalibratedClassifierCV(make_pipeline(StandardScaler(), svm.LinearSVC())), "estimator__linearsvc__C"),
        (GridSearchCV(linear_model.Ridge(), {"alpha": [1, 2]}), None),
        (linear_model.LogisticRegression(), PENALTY),
        (linear_model.LogisticRegression(C=5), "C"),
        (linear_model.LogisticRegression(C=np.inf), None),
        (logistic_regression(C=np.inf), None),
        (linear_model.LogisticRegressionCV(), None),
    ],
)
def test_the_usual_parameter_is_found_inside_wrappers(model, name):
    assert usual_parameter(model) == name


@pytest.mark.parametrize(
    ("name", "settings", "usual"),
    [
        ("XGBRegressor", {}, "n_estimators"),
        ("XGBRFClassifier", {}, "max_depth"),
        ("LGBMClassifier", {}, "n_estimators"),
        ("LGBMRegressor", {"num_iterations": 30}, "num_iterations"),
        ("CatBoostRegressor", {}, "iterations"),
        ("CatBoostClassifier", {"n_estimators": 30}, "n_estimators"),
    ],
)
def test_a_booster_is_tuned_under_the_name_that_takes_effect(name, settings, usual):
    assert usual_parameter(booster(name, **settings)) == usual


def test_a_fitted_catboost_is_tuned_like_a_fresh_one(line):
    assert usual_parameter(booster("CatBoostRegressor", iterations=2).fit(*line)) == "iterations"


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("XGBRegressor", {"n_estimators": 3}),
        ("XGBRFRegressor", {"n_estimators": 3}),
        ("LGBMRegressor", {"n_estimators": 3}),
        ("CatBoostRegressor", {"iterations": 3, "learning_rate": 0.3}),
    ],
)
def test_the_current_value_is_the_one_that_the_library_uses(name, size, line):
    model = booster(name, **size)
    learner, unset = Learner.of(model), clone(model).fit(*line).predict(line[0])
    names = [parameter.name for parameter in family_of(model).parameters if parameter.name in learner.settings]
    explicit = clone(model).set_params(**{name: current_value(learner, name) for name in names})
    assert None not in [explicit.get_params()[name] for name in names]
    np.testing.assert_array_equal(explicit.fit(*line).predict(line[0]), unset)


@pytest.mark.parametrize(
    ("name", "parameter", "old", "new", "change"),
    [
        ("LGBMRegressor", "max_depth", -1, 1, -1),
        ("LGBMRegressor", "max_depth", 3, -1, 1),
        ("LGBMRegressor", "max_depth", -1, 0, 0),
        ("LGBMRegressor", "alpha", 0.5, 0.9, 0),
        ("LGBMRegressor", "min_data_in_leaf", None, 5, 1),
        ("XGBRegressor", "max_depth", None, 10, 1),
        ("XGBRegressor", "max_depth", None, 2, -1),
        ("XGBRegressor", "max_depth", None, 6, 0),
        ("XGBRegressor", "max_depth", 20, 0, 1),
        ("XGBRegressor", "gamma", None, 1, -1),
        ("CatBoostRegressor", "depth", None, 8, 1),
        ("CatBoostRegressor", "l2_leaf_reg", None, 10, -1),
        ("CatBoostRegressor", "learning_rate", None, 0.1, 0),
    ],
)
def test_a_change_is_judged_by_the_librarys_own_meaning(name, parameter, old, new, change):
    learner = Learner.of(make_pipeline(StandardScaler(), booster(name)))
    assert complexity_change(learner, f"{name.lower()}__{parameter}", old, new) == change


@pytest.mark.parametrize(
    ("model", "parameter", "old", "new", "change"),
    [
        (tree.DecisionTreeRegressor(), "max_depth", None, 10, -1),
        (svm.SVR(), "gamma", 0.1, 1, 1),
        (svm.SVR(), "gamma", "scale", 1, 0),
        (MLPRegressor(), "hidden_layer_sizes", (100,), (80, 80), 1),
        (ensemble.GradientBoostingRegressor(), "alpha", 0.5, 0.9, 0),
    ],
)
def test_a_change_to_one_of_scikit_learns_models_has_a_direction(model, parameter, old, new, change):
    assert complexity_change(Learner.of(model), parameter, old, new) == change


def test_no_limit_comes_last_in_a_range():
    assert usual_range(Learner.of(booster("LGBMRegressor")), 1000, "max_depth").sweep.values[-2:] == (20, -1)


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (linear_model.LinearRegression(), 4 + 1),
        (linear_model.BayesianRidge(fit_intercept=False), 4),
        (tree.DecisionTreeRegressor(max_leaf_nodes=7), 7),
        (MLPRegressor(hidden_layer_sizes=(3,), max_iter=1), (4 + 1) * 3 + 3 + 1),
        (make_pipeline(StandardScaler(), TransformedTargetRegressor(make_pipeline(linear_model.Ridge()))), 4 + 1),
        (svm.SVR(), None),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_parameters_are_counted(model, count, line):
    assert may_be_counted(Learner.of(model)) == (count is not None)
    assert parameter_count(clone(model).fit(*line)) == count


@pytest.mark.parametrize(
    ("model", "task", "kinds"),
    [
        (linear_model.LinearRegression(), "regression", ["regularisation", "fewer_columns"]),
        (logistic_regression(C=np.inf), "classification", ["regularisation", "fewer_columns"]),
        (logistic_regression(), "classification", ["fewer_columns"]),
        (make_pipeline(StandardScaler(), tree.DecisionTreeRegressor()), "regression", ["fewer_columns", "bagging"]),
        (tree.DecisionTreeRegressor(), "regression", ["fewer_columns", "bagging"]),
        (bv.model("tree", np.arange(99) * 1e-12), "regression", ["fewer_columns", "bagging"]),
        (
            TransformedTargetRegressor(linear_model.LinearRegression()),
            "regression",
            ["regularisation", "fewer_columns"],
        ),
    ],
)
def test_each_remedy_is_a_model_that_fits(model, task, kinds, line):
    X, y = line[0], line[1] if task == "regression" else line[1] > 0
    found = remedies(Learner.of(model), task, 300, 4)
    assert [remedy.kind for remedy in found] == kinds
    for remedy in found:
        assert len(remedy.actions) == len(remedy.learner.sweep)
        assert remedy.learner.build(remedy.learner.sweep.settings(0)).fit(X, y).score(X, y) > 0.3


@pytest.mark.parametrize(("features", "kinds"), [(10, []), (100, ["fewer_columns"])])
def test_a_forest_is_tried_on_fewer_features_only_if_the_table_is_wide(features, kinds):
    found = remedies(Learner.of(ensemble.RandomForestRegressor()), "regression", 1000, features)
    assert [remedy.kind for remedy in found] == kinds


def test_a_logistic_curve_runs_from_underfitting_to_a_close_fit(two_classes):
    curve = bv.validation_curve(linear_model.LogisticRegression(), *two_classes, scoring="log_loss")
    assert (curve.param_name, curve.solver) == (PENALTY, "logistic")
    assert (np.diff(curve.train.mean(axis=1)) * curve.direction < 0).all()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_built_in_classifiers_take_c_on_every_release(two_classes):
    given = bv.model("ridge", two_classes[1], C=0.01).fit(*two_classes)
    expected = make_pipeline(StandardScaler(), logistic_regression(C=0.01)).fit(*two_classes)
    np.testing.assert_allclose(given[-1].coef_, expected[-1].coef_, rtol=1e-6)
    assert current_value(Learner.of(bv.model("ridge", two_classes[1])), "model__C") == 0.1


def test_no_limit_on_lightgbms_depth_is_the_complex_end_of_a_curve(rng):
    X = rng.normal(size=(400, 3))
    model = booster("LGBMRegressor", n_estimators=20, learning_rate=0.3)
    curve = bv.validation_curve(model, X, X[:, 0] * X[:, 1], param_name="max_depth", param_range=[-1, 1, 2], cv=2)
    assert (curve.best, curve.at_edge) == (-1, False)
    assert [label.get_text() for label in curve.plot().get_xticklabels()] == ["1", "2", "-1"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "depths", "action"),
    [
        ("LGBMRegressor", [-1, 1], "Regularise more: set max_depth=1 (now -1)"),
        ("XGBRegressor", [None, 1], "Regularise more: set max_depth=1 (now 6)"),
    ],
)
def test_advice_on_depth_reads_the_librarys_default(name, depths, action, rng):
    X = rng.normal(size=(300, 3))
    model = booster(name, n_estimators=20, learning_rate=0.6)
    diagnosis = bv.diagnose(model, X, X[:, 0] + rng.normal(size=300), param_name="max_depth", param_range=depths)
    assert [advice.action for advice in diagnosis.advice if advice.kind == "parameter"] == [action]


def test_each_value_of_a_logistic_curve_counts_as_a_fit(two_classes):
    one, three = (
        bv.validation_curve(logistic_regression(), *two_classes, param_range=values, cv=2)
        for values in ([1], [1, 2, 3])
    )
    assert (one.spent, three.spent) == (pytest.approx(1), pytest.approx(3))
