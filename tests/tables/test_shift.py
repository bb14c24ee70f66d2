"""A test set: its error, and whether its features or their relation to the target have moved."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression, LogisticRegression

import biasvar as bv
from biasvar.cli.commands import cli

pytestmark = pytest.mark.usefixtures("no_references")


def sample(rng, rows=500, spread=None):
    """The noise is larger where b is positive, which that share of the rows are."""
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    if spread is not None:
        X["b"] = X["b"].abs() * np.where(rng.random(rows) < spread, 1, -1)
    return X, 20 + 3 * X["a"] + rng.normal(size=rows) * np.where(X["b"] > 0, 2, 0.5)


def finding(result, kind="shift"):
    return next((each for each in result.findings if each.kind == kind), None)


def test_the_test_error_is_that_of_a_fit_on_all_the_rows_and_higher_prices_are_a_changed_relation(rng):
    (X, y), (X_test, y_test) = sample(rng), sample(rng)
    result = bv.diagnose(LinearRegression(), X, y, test=(X_test[["c", "b", "a"]], 1.25 * y_test), cv=2)
    error = np.mean((LinearRegression().fit(X, y).predict(X_test) - 1.25 * y_test) ** 2)
    assert result.test_error.value == pytest.approx(error)
    assert result.shift.value == pytest.approx(1 - result.decomposition.ladder[0]["error"] / error)
    assert (finding(result).details["relation_moved"], finding(result).columns) == (True, ())
    assert finding(result).undermines
    assert "higher than they predict" in str(result)


def test_more_of_the_noisy_rows_is_a_move_of_that_feature_and_not_of_the_relation(rng):
    result = bv.decompose(LinearRegression(), *sample(rng, 1000, 0.3), test=sample(rng, 500, 0.9), cv=2)
    assert (finding(result).columns, finding(result).details["relation_moved"]) == (("b",), False)
    assert result.expected_test_error.low < 0.9 * 4 + 0.1 * 0.25 < result.expected_test_error.high


def test_rows_beyond_the_training_range_leave_the_relation_open(rng):
    X_test, y_test = sample(rng)
    result = bv.decompose(LinearRegression(), *sample(rng), test=(X_test.assign(c=X_test["c"] + 9), y_test), cv=2)
    assert (finding(result).columns, finding(result).details["relation_moved"]) == (("c",), None)


def test_a_class_that_has_become_commoner_is_named(two_classes, rng):
    X, y = two_classes[0], np.array(["no", "yes"])[two_classes[1]]
    relabelled = np.where(rng.random(150) < 0.5, "yes", y[150:])
    result = bv.decompose(LogisticRegression(), X[:150], y[:150], test=(X[150:], relabelled), cv=2)
    assert "'yes' is" in finding(result).message
    with pytest.raises(bv.InputError, match="has 'maybe', but the classes"):
        bv.decompose(LogisticRegression(), X, y, test=(X, ["maybe"] * 300))


def test_random_splits_seldom_raise_an_alarm(rng):
    results = [bv.decompose(LinearRegression(), *sample(rng, 200), test=sample(rng, 100), cv=2) for _ in range(30)]
    # At a rate of 6%, more than five of thirty has a chance below 1%.
    assert sum(finding(result) is not None for result in results) <= 5
    assert not any(finding(result, "test_copies") for result in results)


def test_copies_across_the_two_sets_are_counted(rng):
    X, y = sample(rng)
    comparison = bv.compare(
        {"a": LinearRegression(), "b": LinearRegression(fit_intercept=False)},
        X[:400],
        y[:400],
        test=(X[360:], y[360:]),
        budget=4,
    )
    assert (finding(comparison, "test_copies").details, finding(comparison, "test_copies").undermines) == (
        {"rows": 40},
        True,
    )
    assert comparison.decompositions["b"].test_error.value > 50 * comparison.test_error.value
    assert comparison.spent <= 8


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: X, "a pair"),
        (lambda X, y: (X.drop(columns="b"), y), "lacks 'b'"),
        (lambda X, y: (X, y[1:]), "499 targets"),
        (lambda X, y: (X[:5], y[:5]), "Too few test rows"),
        (lambda X, y: (X.assign(a=np.nan), y), "cannot predict the test set"),
    ],
)
def test_a_faulty_test_set_is_refused(spoil, message, rng):
    with pytest.raises(bv.InputError, match=message):
        bv.decompose(LinearRegression(), *sample(rng), test=spoil(*sample(rng)))


def test_the_command_line_reads_a_test_file_and_draws_it(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, factor in (("train", 1), ("test", 1.25)):
        X, y = sample(rng)
        X.assign(town=rng.choice(["x", "y"], 500), price=factor * y).to_csv(f"{name}.csv", index=False)
    done = CliRunner().invoke(cli, "decompose train.csv --target price --test test.csv --cv 2 --json --report r.html")
    content = json.loads(done.stdout)
    assert content["shift"]["low"] > 0.8
    assert "The test set" in (tmp_path / "r.html").read_text()
    assert bv.decompose(LinearRegression(), X, y, cv=2).to_dict()["test_error"] is None


def test_a_test_set_of_few_groups_is_not_surer_than_so_few_groups_are(rng):
    def grouped():
        groups = np.arange(400) // 20
        return rng.normal(size=(400, 1)), 3 * rng.normal(size=20)[groups] + rng.normal(size=400), groups

    (X, y, groups), (X_test, y_test, _) = grouped(), grouped()
    result = bv.decompose(LinearRegression(), X, y, groups=groups, test=(X_test, y_test), cv=4, budget=6)
    losses = (LinearRegression().fit(X, y).predict(X_test) - y_test) ** 2
    by_groups = 1.73 * losses.reshape(20, 20).mean(axis=1).std(ddof=1) / np.sqrt(20)
    assert result.test_error.half_width == pytest.approx(by_groups, rel=0.3)


def test_weights_count_on_both_sides_or_on_neither(rng):
    (X, y), (X_test, y_test) = sample(rng), sample(rng)
    weights, test_weights = (pd.Series(np.where(each["b"] > 0, 0.01, 1), name="w") for each in (X, X_test))
    losses = (LinearRegression().fit(X, y, weights).predict(X_test) - y_test) ** 2
    for given, counted in ((X_test, None), (X_test.assign(w=test_weights), test_weights)):
        result = bv.decompose(LinearRegression(), X, y, sample_weight=weights, test=(given, y_test), cv=2)
        assert result.test_error.value == pytest.approx(np.average(losses, weights=counted))
        assert abs(result.shift.value) < 0.3


@pytest.mark.parametrize("budget", [3, 3.2, 4, 16])
def test_any_budget_leaves_room_for_the_test_sets_fit(rng, budget):
    assert bv.decompose(LinearRegression(), *sample(rng), test=sample(rng), budget=budget).spent <= budget + 1e-9
