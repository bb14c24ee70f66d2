"""Several settings tuned together, longer training, and early stopping inside each training set."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.learners.families.record import Features
from biasvar.learners.learner import Learner
from biasvar.learners.tuning import features_of, trained_for, tuned_models

pytestmark = [pytest.mark.usefixtures("no_references"), pytest.mark.filterwarnings("ignore")]
QUIET = {
    "lightgbm": ("LGBMRegressor", {"verbose": -1, "n_jobs": 1}),
    "xgboost": ("XGBRegressor", {"n_jobs": 1}),
    "catboost": ("CatBoostRegressor", {"verbose": 0, "thread_count": 1, "allow_writing_files": False}),
}


def booster(library, **settings):
    kind, quiet = QUIET[library]
    return getattr(pytest.importorskip(library), kind)(**quiet | settings)


def portfolio(model):
    return tuned_models(Learner.of(model), 100, lambda: Features(4), lambda learner: True)


@pytest.mark.parametrize(
    "model",
    [
        *QUIET,
        HistGradientBoostingRegressor(),
        GradientBoostingRegressor(),
        RandomForestRegressor(3),
        DecisionTreeRegressor(),
        SVR(),
        KNeighborsRegressor(),
        MLPRegressor(max_iter=5),
    ],
    ids=str,
)
def test_every_setting_of_a_portfolio_can_be_fitted_inside_a_pipeline_and_makes_a_difference(model, line):
    X, y = line[0][:100], line[1][:100]
    candidates = portfolio(make_pipeline(StandardScaler(), booster(model) if model in QUIET else model))
    fitted = [
        each.learner.build(each.learner.sweep.settings(min(2, len(each.actions) - 1)), seed=0).fit(X, y)
        for each in candidates
    ]
    assert len({each.predict(line[0]).tobytes() for each in fitted}) == len(candidates) >= 3


def test_a_portfolio_sets_the_alias_that_the_user_has_used_and_leaves_a_search_alone():
    first = portfolio(booster("lightgbm", min_data_in_leaf=50))[1]
    assert first.learner.build({}).get_params()["min_data_in_leaf"] == first.setting["min_data_in_leaf"] != 50
    assert portfolio(GridSearchCV(SVR(), {"C": [1, 2]})) == []


def test_tuning_names_no_setting_that_stays_at_its_default_and_lets_early_stopping_find_the_rounds():
    assert all(each.setting.get("colsample_bytree") != 1 for each in portfolio(booster("xgboost")))
    stopping = Learner.of(booster("xgboost", early_stopping_rounds=10))
    assert {
        each.learner.sweep.values for each in tuned_models(stopping, 100, lambda: Features(1), lambda _: False)
    } == {(1000,)}


@pytest.mark.parametrize(
    ("own", "count", "most"), [("sqrt", 400, 0.2), ("sqrt", 16, 0.7), (8, 400, 0.08), (1.0, 9, 0.7)]
)
def test_a_forest_is_tuned_to_try_at_most_four_times_the_features_that_it_does(own, count, most):
    learner = Learner.of(RandomForestRegressor(max_features=own))
    candidates = tuned_models(learner, 100, lambda: Features(count), lambda _: True)
    assert max(each.setting["max_features"] for each in candidates) == most


def test_a_pipeline_inside_a_wrapper_is_tuned_though_its_features_cannot_be_seen(two_classes):
    X, y = pd.DataFrame(two_classes[0]).add_prefix("x").assign(kind="a"), two_classes[1]
    model = CalibratedClassifierCV(bv.model("svm", y, C=1e-3), cv=2)
    tried = bv.diagnose(model, X, y, cv=2, budget=20, candidates={"linear": bv.model("linear", y)}).tried
    assert "tuning" in set(tried["kind"])


def test_features_that_all_matter_are_given_up_on_after_one_fold(rng):
    X = rng.normal(size=(300, 4))
    tried = bv.diagnose(KNeighborsRegressor(1), X, X.sum(axis=1), cv=3).tried
    assert set(tried["rows"][tried["kind"] == "fewer_columns"]) == {100}
    assert tried["rows"][tried["kind"] == "tuning"].max() == 300


def test_on_a_tight_budget_only_the_best_value_of_a_trial_goes_on_and_is_tested_on_all_rows(rng):
    X = rng.normal(size=(60, 20))
    tried = bv.diagnose(LinearRegression(), X, X[:, 0] + rng.normal(size=60), cv=5, budget=28).tried
    assert sorted(tried["rows"][tried["kind"] == "fewer_columns"]) == [12, 12, 60]


@pytest.mark.parametrize("model", [*QUIET, HistGradientBoostingRegressor(), GradientBoostingRegressor()], ids=str)
def test_a_booster_that_is_trained_for_a_quantile_lies_above_that_share_of_the_targets(model, rng):
    X, y = rng.integers(3, size=(300, 1)), rng.normal(size=300)
    model = booster(model, n_estimators=60, learning_rate=0.2) if model in QUIET else model
    aimed = trained_for(0.8, Learner.of(make_pipeline(StandardScaler(), model))).learner
    assert np.mean(y <= aimed.build({}).fit(X, y).predict(X)) == pytest.approx(0.8, abs=0.05)
    assert trained_for(0.8, aimed) is None


def test_a_booster_of_the_mean_is_told_to_train_for_the_quantile_that_is_scored(line):
    diagnosis = bv.diagnose(booster("lightgbm", n_estimators=30), *line, scoring="pinball_0.9", cv=2, budget=12)
    assert diagnosis.advice[0].setting == {"objective": "quantile", "alpha": 0.9}


def test_the_kernels_scale_is_scikit_learns(line):
    X, y = line[0] * [1, 5, 20, 100], line[1]
    for model in (SVR(), make_pipeline(StandardScaler(), SVR())):
        name = "gamma" if isinstance(model, SVR) else "svr__gamma"
        expected = model.fit(X, y).predict(X)
        seen = features_of(model, X)
        by_scale = model.set_params(**{name: 1 / (seen.count * seen.variance)})
        np.testing.assert_allclose(by_scale.fit(X, y).predict(X), expected)


@pytest.mark.slow
def test_a_deep_booster_on_an_additive_truth_is_tuned_beyond_what_its_rounds_can_give(rng):
    def sample(rows):
        X = rng.normal(size=(rows, 6))
        return X, X[:, :4].sum(axis=1) + rng.normal(size=rows)

    (X, y), (new_X, new_y), model = sample(1100), sample(5000), booster("xgboost", n_estimators=30)
    diagnosis = bv.diagnose(model, X, y)
    (advice,) = (advice for advice in diagnosis.advice if advice.kind == "tuning")
    before, after = (np.mean((each.fit(X, y).predict(new_X) - new_y) ** 2) for each in (model, advice.estimator))
    assert advice.gain.low < 1 - after / before < advice.gain.high
    tried = diagnosis.tried
    assert advice.gain.value > tried["gain"][tried["kind"] == "parameter"].max() + 0.1
    assert sorted(set(tried["rows"][tried["kind"] == "tuning"])) == [440, 1100]  # losers were dropped after two folds
    assert diagnosis.spent <= 40


def test_an_undertrained_network_is_told_to_train_longer(line):
    diagnosis = bv.diagnose(
        MLPRegressor(hidden_layer_sizes=(8,), max_iter=3, learning_rate_init=0.01),
        *line,
        cv=2,
        candidates={"svr": SVR()},
    )
    (advice,) = (advice for advice in diagnosis.advice if advice.kind == "longer_training")
    assert advice.action.startswith("Train longer")
    assert advice.after.value < 1.5 < 4 < advice.before.value  # the noise is 1, and the target's variance 6.25


@pytest.mark.parametrize("library", QUIET)
@pytest.mark.parametrize("solver", ["auto", "refit"])
def test_a_booster_that_stops_early_does_so_on_rows_of_its_own_training_set(library, solver, line, rng):
    X, noise = line[0], rng.normal(size=300)
    settings = {"n_estimators": 100, "learning_rate": 0.3}
    stopping, running = (
        make_pipeline(StandardScaler(), booster(library, **settings, **more))
        for more in ({"early_stopping_rounds": 3}, {})
    )
    options = {"train_sizes": [1.0], "cv": KFold(2), "solver": solver, "sample_weight": rng.uniform(1, 2, 300)}
    stopped, overfitted = (bv.learning_curve(model, X, noise, **options) for model in (stopping, running))
    # There is nothing to learn, so a model that stops in time stays near the noise on both sides.
    assert stopped.train.mean() > 0.5 > overfitted.train.mean()
    assert stopped.test.mean() < 1.25 * noise.var() < overfitted.test.mean()
