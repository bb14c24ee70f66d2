import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv

SINE = bv.Problem("sin(4*x1) + 0*x5", (0, 1), noise=0.5)
SPARSE = bv.Problem("x1 + x2 + 0*x80", design="norm(0, 1)", noise=2)


@pytest.fixture(scope="module")
def overfitted():
    return bv.diagnose(make_pipeline(FunctionTransformer(lambda X: X), DecisionTreeRegressor()), *SINE.sample(1200))


def true_error(model, problem, n):
    return bv.simulate(model, problem, n=n, repeats=8, test_points=1000).to_frame()["e_out"].iloc[0]


def test_advice_followed_on_fresh_data_delivers_its_gain(overfitted):
    before = true_error(DecisionTreeRegressor(), SINE, 1200)
    assert {advice.kind for advice in overfitted.advice} >= {"parameter", "other_family", "bagging"}
    for advice in filter(lambda advice: advice.estimator, overfitted.advice):
        assert 1 - true_error(advice.estimator, SINE, 1200) / before == pytest.approx(advice.gain.value, abs=0.07)


def test_advice_is_ranked_and_names_the_exact_setting(overfitted):
    gains = [advice.gain.value for advice in overfitted.advice]
    advice = next(advice for advice in overfitted.advice if advice.kind == "parameter")
    assert gains == sorted(gains, reverse=True)
    assert advice.setting == {"decisiontreeregressor__max_depth": overfitted.validation_curve.best}
    assert advice.action.startswith(f"Regularise more: set max_depth={overfitted.validation_curve.best}")


def test_crowded_least_squares_is_told_to_regularise_and_to_drop_columns():
    diagnosis = bv.diagnose(LinearRegression(), *SPARSE.sample(300))
    assert diagnosis.verdict == "variance"
    assert {advice.kind for advice in diagnosis.advice} >= {"fewer_columns", "regularisation", "more_rows"}
    assert diagnosis.more_data.value == pytest.approx(1 - (1199 / 1118) / (299 / 218), abs=0.08)
    curve = diagnosis.learning_curve
    assert 1 - curve.forecast(1200).value / curve.forecast(300).value == pytest.approx(diagnosis.more_data.value)


def test_a_result_is_frozen_picklable_and_strict_json(overfitted):
    with pytest.raises(dataclasses.FrozenInstanceError):
        overfitted.verdict = "bias"
    with pytest.raises(ValueError, match="read-only"):
        overfitted.learning_curve.test[0, 0] = 0
    content = json.loads(json.dumps(pickle.loads(pickle.dumps(overfitted)).to_dict(), allow_nan=False))
    assert (content["format"], content["task"], content["rows"], content["verdict"]) == (
        1,
        "regression",
        1200,
        "variance",
    )
    assert content["decomposition"]["variance"] == vars(overfitted.decomposition.variance)
    assert len(repr(overfitted)) < 120


def test_the_breakdown_finds_where_each_term_is(rng):
    X = pd.DataFrame({"x": rng.uniform(-1, 1, 1500), "part": rng.choice(["bent", "noisy", "easy"], 1500)})
    y = (X["part"] == "bent") * 3 * np.sin(5 * X["x"]) + rng.normal(size=1500) * np.where(X["part"] == "noisy", 2, 0.3)
    parts = bv.decompose(bv.model("linear", y), X, y)
    table = parts.by("part")
    assert (table["bias2_at_least"].idxmax(), table["noise_at_most"].idxmax()) == ("bent", "noisy")
    assert table.loc["noisy", "noise_at_most"] == pytest.approx(4, rel=0.2)
    assert np.average(table["error"], weights=table["rows"]) == pytest.approx(parts.error.value)
    assert parts.by_row()["variance"].mean() == pytest.approx(parts.variance.value)
    assert list(parts.by("x", bins=4)["rows"]) == [375] * 4


def test_compare_ranks_models_and_pairs_their_differences(line):
    models = {"knn": KNeighborsRegressor(1), "ridge": Ridge(), "twin": Ridge(alpha=1.001)}
    comparison = bv.compare(models, *line, cv=5)
    assert sorted(comparison.tied) == ["ridge", "twin"] or comparison.differences["twin"].high < 1e-4
    assert comparison.best != "knn"
    assert comparison.differences["knn"].low > 0.5
    assert comparison.differences[comparison.best] == bv.Estimate(0, 0, 0)
    assert comparison.decompositions["ridge"].error == bv.decompose(clone(models["ridge"]), *line, cv=5).error


def test_folds_stop_once_the_intervals_are_tight_but_never_when_cv_is_given(rng):
    X = rng.normal(size=(30_000, 1))
    y = X[:, 0] + rng.normal(size=30_000)
    tested = [len(bv.decompose(Ridge(), X, y, cv=cv).by_row()) for cv in (None, 3)]
    assert tested == [12_000, 30_000]
