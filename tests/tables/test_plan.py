"""Fits made anywhere: the plan, its predictions, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

import biasvar as bv

FIRST, HALF = "fold1-piece1of1", "fold1-piece1of2"


def make(plan, model, X, y, method="predict", weights=None):
    found = {}
    for fit in plan:
        seeded = clone(model).set_params(**{"random_state": fit.seed} if hasattr(model, "random_state") else {})
        seeded.fit(X[fit.train], y[fit.train], **{} if weights is None else {"sample_weight": weights[fit.train]})
        found[fit.id] = getattr(seeded, method)(X[fit.to_predict])
    return found


def terms(result):
    return result.to_frame()[["value", "low", "high"]].to_numpy()


def kinds(result):
    return {finding.kind: finding for finding in result.findings}


@pytest.fixture
def made(line, no_references):
    plan = bv.plan(*line, cv=2)
    return plan, make(plan, LinearRegression(), *line)


def test_a_seeded_model_has_the_same_terms_and_forecast_through_a_plan_as_directly(line):
    model, plan = ExtraTreesRegressor(3), bv.plan(*line, budget=4, random_state=5)
    supplied = bv.diagnose(plan.with_predictions(make(plan, model, *line)), *line, scoring="mae")
    direct = bv.diagnose(model, *line, budget=4, random_state=5, scoring="mae")
    np.testing.assert_allclose(terms(supplied), terms(direct))
    np.testing.assert_allclose(supplied.learning_curve.scores, direct.learning_curve.scores)
    assert (supplied.verdict, supplied.more_data.value) == (direct.verdict, pytest.approx(direct.more_data.value))
    assert supplied.spent == pytest.approx(plan.cost) == pytest.approx(3.2)


@pytest.mark.parametrize(("model", "method"), [(LogisticRegression(), "predict_proba"), (LinearSVC(), "predict")])
def test_probabilities_and_text_classes_give_the_terms_of_the_classifier(model, method, line, no_references):
    X, y = line[0], np.array(["low", "mid", "high"])[np.digitize(line[1], [-1, 1])]
    plan = bv.plan(X, y, cv=2)
    assert plan.classes.tolist() == ["high", "low", "mid"]
    supplied = bv.decompose(plan.with_predictions(make(plan, model, X, y, method)), X, y)
    np.testing.assert_allclose(terms(supplied), terms(bv.decompose(model, X, y, cv=2)), atol=1e-9)


@pytest.mark.parametrize("role", ["groups", "time", "sample_weight"])
def test_a_saved_plan_remembers_groups_time_and_weights_and_skips_rows_with_no_target(
    role, line, tmp_path, no_references
):
    X, y = line[0], np.where(np.arange(300) % 50 == 3, np.nan, line[1])
    values = {"groups": np.arange(300) // 6, "time": np.arange(300), "sample_weight": np.arange(300) % 7 / 3}[role]
    bv.plan(X, y, cv=2, **{role: values}).save(tmp_path)
    plan = bv.Plan.load(tmp_path)
    found = make(plan, LinearRegression(), X, y, weights=values if role == "sample_weight" else None)
    direct = bv.decompose(LinearRegression(), X, y, cv=2, **{role: values})
    np.testing.assert_allclose(terms(bv.decompose(plan.with_predictions(found), X, y)), terms(direct), atol=1e-9)


def test_a_large_table_stops_at_the_same_fold_either_way(rng, no_references):
    X = rng.normal(size=(30_000, 1))
    y = X[:, 0] + rng.normal(size=len(X))
    plan = bv.plan(X, y)
    supplied = bv.decompose(plan.with_predictions(make(plan, LinearRegression(), X, y)), X, y)
    np.testing.assert_allclose(terms(supplied), terms(bv.decompose(LinearRegression(), X, y)), atol=1e-9)
    assert supplied.spent < plan.cost


@pytest.mark.parametrize(("scoring", "count"), [("mse", 8 + 4 * 1), ("mae", 5 * 8)])
def test_later_folds_need_only_one_small_piece_under_squared_error(scoring, count, rng, no_references, counting):
    X, y, (kind, rows) = rng.normal(size=(1100, 2)), rng.normal(size=1100), counting(LinearRegression)
    direct, plan = bv.decompose(kind(), X, y, scoring=scoring), bv.plan(X, y)
    assert rows.count(110) == count  # eighths of a training set
    supplied = bv.decompose(plan.with_predictions(make(plan, LinearRegression(), X, y)), X, y, scoring=scoring)
    np.testing.assert_allclose(terms(supplied), terms(direct))
    assert direct.by_row()["variance"].mean() == pytest.approx(direct.variance.value)


def test_if_the_first_fold_lacks_fits_the_later_ones_give_every_rung_its_variance(rng, no_references):
    X, y = rng.normal(size=(1100, 2)), rng.normal(size=1100)
    plan = bv.plan(X, y)
    found = {key: made for key, made in make(plan, LinearRegression(), X, y).items() if not key.startswith("fold1-")}
    rungs = bv.decompose(plan.with_predictions(found), X, y).ladder[1:]
    # Least squares with three coefficients, in unit noise.
    assert [rung["variance"] * rung["size"] for rung in rungs] == pytest.approx([3, 3, 3], rel=0.5)


def test_predictions_compare_with_a_model_that_is_fitted_here(made, line):
    plan, found = made
    comparison = bv.compare({"there": plan.with_predictions(found), "here": LinearRegression()}, *line)
    assert comparison.differences["there"].value == pytest.approx(0, abs=1e-9)
    other = bv.plan(*line, cv=2, random_state=1)
    with pytest.raises(bv.InputError, match="different plans"):
        bv.compare(
            {"a": plan.with_predictions(found), "b": other.with_predictions(make(other, LinearRegression(), *line))},
            *line,
        )


@given(st.integers(20, 400), st.floats(1.7, 70), st.booleans())
def test_the_pieces_of_a_rung_part_the_training_rows_and_the_plan_keeps_to_its_budget(n, budget, grouped):
    rng = np.random.default_rng(n)
    groups = np.arange(n) // 2 if grouped else None
    plan = bv.plan(rng.normal(size=(n, 2)), rng.normal(size=n), budget=budget, groups=groups)
    assert sum(len(fit.train) for fit in plan) <= budget * n + 1e-6
    assert len({fit.id for fit in plan}) == len(plan)
    for whole, *pieces in plan.folds:
        assert not np.isin(whole.test, whole.train).any()
        assert np.isin(whole.test, whole.to_predict).all()
        for count in {fit.pieces for fit in pieces}:
            rung = np.concatenate([fit.train for fit in pieces if fit.pieces == count])
            assert sorted(rung) == sorted(whole.train)


def test_missing_fits_are_named_and_the_rest_are_used(made, line):
    plan, found = made
    del found[FIRST], found["fold2-piece3of8"]
    result = bv.decompose(plan.with_predictions(found), *line)
    assert kinds(result)["missing_fits"].details["fits"] == [FIRST, "fold2-piece3of8"]
    (second,) = (fit for fit in plan if fit.id == "fold2-piece1of1")
    held_out = found[second.id][np.isin(second.to_predict, second.test)]
    assert result.ladder[0]["error"] == pytest.approx(np.mean((held_out - line[1][second.test]) ** 2))
    del found["fold2-piece2of2"]
    with pytest.raises(bv.InputError, match=f"Too few fits.*{FIRST}"):
        plan.with_predictions(found)


def table(plan, found, fit=HALF):
    (rows,) = (each.to_predict for each in plan if each.id == fit)
    return pd.DataFrame({"row": rows + 1, "prediction": found[fit]})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda plan, found: found[HALF][:-1], "shape"),
        (lambda plan, found: np.r_[np.nan, found[HALF][1:]], "missing for 1 rows"),
        (lambda plan, found: np.r_[np.inf, found[HALF][1:]], "infinite"),
        (lambda plan, found: np.c_[found[HALF], found[HALF]], "2 numbers for each row"),
        (lambda plan, found: found["fold1-piece2of2"], "same predictions"),
        (lambda plan, found: found[HALF][::-1], "another order"),
        (lambda plan, found: table(plan, found).iloc[1:], "lack 1 of"),
        (lambda plan, found: pd.concat([table(plan, found)] * 2), "more than once"),
        (lambda plan, found: table(plan, found, "fold1-piece2of2"), "not one of its rows"),
        (lambda plan, found: table(plan, found).assign(row=lambda frame: frame["row"] - 1), "count from 1"),
    ],
)
def test_faulty_predictions_are_refused_by_the_name_of_their_fit(spoil, message, made, line):
    plan, found = made
    with pytest.raises(bv.InputError, match=message) as refusal:
        bv.decompose(plan.with_predictions(found | {HALF: spoil(plan, found)}), *line)
    assert HALF in str(refusal.value)


def test_predictions_for_a_fit_that_is_not_in_the_plan_are_refused(made):
    plan, found = made
    with pytest.raises(bv.InputError, match="'fold3-piece1of1' has predictions, but is no fit"):
        plan.with_predictions(found | {"fold3-piece1of1": found[FIRST]})


def test_predictions_that_say_which_row_they_are_for_may_come_in_any_order(made, line):
    plan, found = made
    X = pd.DataFrame(line[0], index=[f"r{row}" for row in range(300)])
    numbered = table(plan, found)
    for given_as in (numbered.iloc[::-1], pd.Series(found[HALF], X.index[numbered["row"] - 1]).iloc[::-1]):
        result = bv.decompose(plan.with_predictions(found | {HALF: given_as}), X, line[1])
        np.testing.assert_allclose(terms(result), terms(bv.decompose(plan.with_predictions(found), *line)))
        assert kinds(result)["misordered_predictions"].details["fits"] == [HALF]


def test_predictions_that_are_all_shuffled_undermine_the_result(made, line, rng):
    plan, found = made
    result = bv.decompose(plan.with_predictions({fit: rng.permutation(values) for fit, values in found.items()}), *line)
    assert kinds(result)["misordered_predictions"].undermines


def test_honest_predictions_of_pure_noise_are_not_called_misordered(line, rng, no_references):
    X, y = line[0], rng.normal(size=300)
    plan = bv.plan(X, y)
    result = bv.decompose(plan.with_predictions(make(plan, LinearRegression(), X, y)), X, y)
    assert "misordered_predictions" not in kinds(result)


@pytest.mark.parametrize(
    "form",
    [
        lambda p: p[:, 1],
        lambda p: pd.DataFrame({"yes": p[:, 1], "no": p[:, 0]}),
        lambda p: pd.DataFrame({".pred_no": p[:, 0]}),
        lambda p: p.tolist(),
    ],
)
def test_two_classes_probabilities_may_be_named_or_given_for_one_class(form, two_classes, no_references):
    X, y = two_classes[0], np.array(["no", "yes"])[two_classes[1]]
    plan = bv.plan(X, y, budget=4)
    found = make(plan, LogisticRegression(), X, y, "predict_proba")
    result = bv.decompose(plan.with_predictions({fit: form(values) for fit, values in found.items()}), X, y)
    np.testing.assert_allclose(terms(result), terms(bv.decompose(plan.with_predictions(found), X, y)), atol=1e-12)
    with pytest.raises(bv.InputError, match="not probabilities"):
        plan.with_predictions(make(plan, LogisticRegression(), X, y, "decision_function"))


def test_a_plan_refuses_other_data_but_not_another_container(made, line):
    supplied, (X, y) = made[0].with_predictions(made[1]), line
    changed = X.copy()
    changed[7, 2] += 1e-9
    others = [
        (X[:-1], y[:-1], "299 rows"),
        (X[::-1], y[::-1], "target"),
        (changed, y, "'x2'"),
        (X[:, :3], y, "3 features"),
    ]
    for other_X, other_y, cause in others:
        with pytest.raises(bv.InputError, match=f"not the data that the plan was made for.*{cause}"):
            bv.decompose(supplied, other_X, other_y)
    for option in ({"groups": np.arange(300) // 2}, {"cv": 3}, {"budget": 4}):
        with pytest.raises(bv.InputError, match=next(iter(option))):
            bv.decompose(supplied, X, y, **option)
    assert bv.decompose(supplied, pd.DataFrame(X, columns=list("abcd")), list(y)).rows == 300


def test_a_plan_is_not_written_over_another_and_notices_damage(line, tmp_path):
    plan = bv.plan(*line, budget=4)
    plan.save(tmp_path)
    plan.save(tmp_path)
    with pytest.raises(bv.InputError, match="holds another plan"):
        bv.plan(*line, budget=4, random_state=1).save(tmp_path)
    rows = tmp_path / "train" / f"{HALF}.csv"
    rows.write_text(rows.read_text().rstrip().rpartition("\n")[0])
    with pytest.raises(bv.InputError, match="damaged"):
        bv.Plan.load(tmp_path)
    index = tmp_path / "plan.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": 2}))
    with pytest.raises(bv.InputError, match="newer biasvar"):
        bv.Plan.load(tmp_path)
