import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import validation_curve
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.estimators.kernel import KernelRegressor


def test_compare_fits_the_references_once_for_each_set_of_features(line, monkeypatch):
    widths, fit = [], KernelRegressor.fit
    monkeypatch.setattr(KernelRegressor, "fit", lambda model, X, y: widths.append(X.shape[1]) or fit(model, X, y))
    on_two = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), Ridge())
    X = pd.DataFrame(line[0], columns=list("abcd"))
    bv.compare({"all": Ridge(), "two": on_two, "all again": Ridge(9)}, X, line[1], cv=2)
    assert sorted(widths) == [2] * 4 + [4] * 4  # two folds, at full size and at a quarter


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        (DecisionTreeRegressor(), "max_depth", [1, 3, 5]),
        (RandomForestRegressor(4), "max_depth", [2, 4]),
        (RandomForestRegressor(4), "n_estimators", [2, 9]),
        (GradientBoostingRegressor(n_estimators=5, subsample=0.5), "n_estimators", [2, 9]),
    ],
    ids=str,
)
def test_a_curve_that_the_ladders_fits_hold_costs_nothing_and_leaves_the_terms_alone(
    model, name, values, line, no_references
):
    X, y, asked = line[0][:, :1], line[1], {"budget": 3.2, "scoring": ["mse", "mae"]}  # One feature leaves no ties.
    diagnosis = bv.diagnose(model, X, y, param_name=name, param_range=values, **asked)
    terms = bv.decompose(model, X, y, **asked)
    assert diagnosis.spent == pytest.approx(terms.spent)
    for name_of_term in ("error", "variance"):
        assert vars(getattr(diagnosis.decomposition, name_of_term)) == pytest.approx(vars(getattr(terms, name_of_term)))
    fit = next(iter(bv.plan(X, y, budget=3.2)))
    for value, error in zip(values, diagnosis.validation_curve.test[:, 0], strict=True):
        refit = model.set_params(**{name: value}, random_state=fit.seed).fit(X[fit.train], y[fit.train])
        assert error == pytest.approx(np.mean((refit.predict(X[fit.test]) - y[fit.test]) ** 2))


def test_a_curve_of_refits_takes_the_models_own_value_from_the_ladder(line, no_references, counting):
    kind, rows = counting(Ridge)
    curve = bv.diagnose(kind(alpha=30), *line, param_name="alpha", param_range=[1, 30, 900], cv=2).validation_curve
    assert rows.count(150) < 2 * (1 + 3)  # two folds, of the ladder and of three values
    splits = [(fit.train, fit.test) for fit in bv.plan(*line, cv=2) if fit.pieces == 1]
    asked = {"param_name": "alpha", "param_range": [1, 30, 900], "scoring": "neg_mean_squared_error", "cv": splits}
    np.testing.assert_allclose(-np.array([curve.train, curve.test]), validation_curve(Ridge(), *line, **asked))


def test_a_curve_on_which_only_the_models_own_value_runs_is_still_given(line, no_references):
    curve = bv.diagnose(Ridge(), *line, param_name="alpha", param_range=[-1.0, 1.0], cv=2).validation_curve
    assert np.isfinite(curve.test).all(axis=1).tolist() == [False, True]


def test_a_factorys_argument_is_not_taken_for_the_setting_of_the_same_name(line, no_references):
    def model(alpha=3):
        return Ridge(alpha=alpha * 100)

    curve = bv.diagnose(model, *line, param_name="alpha", param_range=[3, 300], cv=2).validation_curve
    assert (curve.train[0] < curve.train[1]).all()


def test_a_tree_is_not_read_off_a_deeper_one_which_would_break_its_ties_otherwise(line, no_references):
    asked = {"param_name": "max_depth", "param_range": [2, 9], "budget": 3.2}
    assert bv.diagnose(DecisionTreeRegressor(max_depth=6), *line, **asked).validation_curve is None
