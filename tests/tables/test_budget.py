"""The budget caps the work on the user's model, and every result says what it spent."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.engine.solvers.base import Declined
from biasvar.engine.solvers.ridge import RidgePath

pytestmark = pytest.mark.usefixtures("no_references")


@pytest.fixture
def larger(rng):
    X = rng.normal(size=(1200, 4))
    return X, X[:, 0] + rng.normal(size=1200)


def cuts(result):
    return [cut for finding in result.findings if finding.kind == "budget" for cut in finding.details["cuts"]]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(budget=st.floats(1.7, 60))
def test_the_model_sees_no_more_rows_than_the_budget_and_the_result_counts_them_all(budget, line, counting):
    kind, rows = counting(DecisionTreeRegressor)
    diagnosis = bv.diagnose(kind(), *line, budget=budget)
    assert diagnosis.spent <= budget + 1e-9
    assert sum(rows) / 300 == pytest.approx(diagnosis.spent)


def test_by_default_a_model_with_no_solver_costs_at_most_40_fits_and_still_gets_its_advice(larger, counting, rng):
    kind, rows = counting(DecisionTreeRegressor)
    diagnosis = bv.diagnose(kind(), *larger)
    assert 30 < sum(rows) / 1200 <= 40
    (advice,) = (advice for advice in diagnosis.advice if advice.kind == "parameter")
    X = rng.normal(size=(20_000, 4))
    before, after = (
        1 + np.mean((DecisionTreeRegressor(random_state=0, **settings).fit(*larger).predict(X) - X[:, 0]) ** 2)
        for settings in ({}, advice.setting)
    )
    assert 0.2 < advice.gain.low < 1 - after / before < advice.gain.high
    assert any("validation curve" in cut for cut in cuts(diagnosis))


def test_a_budget_of_4_gives_terms_and_a_forecast_from_one_split_with_wider_intervals(larger):
    one, five = (bv.diagnose(DecisionTreeRegressor(), *larger, budget=budget) for budget in (4, 16))
    assert [rung["pieces"] for rung in one.decomposition.ladder] == [1, 2, 4, 8]
    assert one.decomposition.error.half_width > 1.7 * five.decomposition.error.half_width  # about √5
    assert one.decomposition.variance.low < 1 < one.decomposition.variance.high  # a full tree copies one row's noise
    assert one.more_data.low < one.more_data.high
    assert cuts(one)[0] == "cross-validation has 1 of 5 folds, so the intervals are wider"
    assert "the trial of bagging was left out" in cuts(five)
    assert "the work of 3.2 full fits" in str(one)


def test_a_solver_that_declines_does_not_break_the_budget(larger, monkeypatch):
    def decline(*_):
        raise Declined

    rows, fit = [], Ridge.fit
    monkeypatch.setattr(RidgePath, "fit", decline)
    monkeypatch.setattr(Ridge, "fit", lambda self, X, y: rows.append(len(y)) or fit(self, X, y))
    diagnosis = bv.diagnose(Ridge(), *larger, budget=24)
    assert sum(rows) / 1200 == pytest.approx(diagnosis.spent, abs=0.05)  # a solver checks its settings on a few rows
    assert diagnosis.spent <= 24
    assert np.isfinite(diagnosis.validation_curve.test).all()


def test_values_that_the_user_names_are_all_tried_unless_their_own_budget_forbids_it(larger, counting):
    model, asked = counting(Ridge)[0](), {"param_name": "alpha", "param_range": range(1, 41)}
    assert len(bv.diagnose(model, *larger, **asked).validation_curve.values) == 40
    capped = bv.diagnose(model, *larger, **asked, budget=24)
    assert capped.spent <= 24
    assert (capped.validation_curve.values[0], capped.validation_curve.values[-1]) == (1, 40)


def test_curves_and_comparisons_say_what_they_spent(line, counting):
    model = counting(Ridge)[0]()
    assert bv.validation_curve(model, *line, param_range=[1, 2, 3], cv=5).spent == pytest.approx(3 * 5 * 0.8)
    assert bv.validation_curve(Ridge(), *line, param_range=[1, 2, 3], cv=5).spent == pytest.approx(5 * 0.8)
    assert bv.learning_curve(model, *line, train_sizes=[60, 120], cv=5).to_dict()["spent"] == pytest.approx(3)
    comparison = bv.compare({"a": Ridge(), "b": Ridge(9)}, *line, budget=4)
    assert [each.spent for each in comparison.decompositions.values()] == pytest.approx([3.2, 3.2])
    assert comparison.spent == pytest.approx(6.4)


@pytest.mark.parametrize(
    ("budget", "message"), [(1, "costs 1.6"), (0, "above 0"), ("4", "a number"), (np.nan, "above 0")]
)
def test_a_budget_that_cannot_work_is_refused(budget, message, line):
    with pytest.raises(bv.InputError, match=message):
        bv.decompose(Ridge(), *line, budget=budget)
