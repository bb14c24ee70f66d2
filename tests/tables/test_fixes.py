"""A finding that undermines a result leads its advice, with a fix that works as it is printed."""

import json
import pickle
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.cli.commands import cli

TREE = DecisionTreeRegressor()


def leaked():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 4)), columns=["casual", "signed up", "heat", "wind"])
    return X, (X["casual"] + X["signed up"]).rename("total")


def mistyped():
    X, _ = leaked()
    y = X["heat"] + np.random.default_rng(1).normal(size=len(X))
    return X.set_index(X.index + 1000), np.where(X.index == 7, 1e4, y)


def faults(result):
    return [finding for finding in result.findings if finding.undermines]


@pytest.fixture(scope="module")
def diagnosis():
    return bv.diagnose(TREE, *leaked(), budget=10)


def test_the_fix_leads_the_advice_and_the_rest_is_held_back(diagnosis):
    (fix,) = diagnosis.advice
    assert (fix.kind, fix.estimator) == ("fix", None)
    assert fix.action.endswith("X = X.drop(columns=['casual', 'signed up'])")
    assert "more_rows" in {piece.kind for piece in diagnosis.held_back}
    assert diagnosis.held_back == diagnosis.measured_advice
    assert "Collect more" not in str(diagnosis)


def test_the_fix_and_what_it_holds_back_are_stored(diagnosis, tmp_path):
    diagnosis.save(tmp_path / "r.json")
    for stored in (bv.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(diagnosis))):
        assert (str(stored), stored.to_dict()) == (str(diagnosis), diagnosis.to_dict())
        assert stored.advice[0].estimator is None


def test_a_shifted_test_set_holds_back_more_of_the_same_rows_but_not_a_better_model(diagnosis):
    other = bv.Advice("other_family", "Switch", bv.Estimate(0.3, 0.2, 0.4), {})
    shifted = replace(diagnosis, findings=(), advice=(other,)).with_findings([bv.Finding("shift", "Moved.")])
    assert [piece.kind for piece in shifted.held_back] == ["more_rows"]
    assert (shifted.advice[0].kind, other in shifted.advice) == ("fix", True)


def test_a_candidate_that_was_trained_beforehand_holds_back_only_the_advice_to_use_it(diagnosis):
    old, new = (
        bv.Advice("candidate", name, bv.Estimate(0.3, 0.2, 0.4), {"candidate": name}) for name in ("old", "new")
    )
    finding = bv.Finding("pretrained_model", "Frozen.", details={"candidate": "old"})
    found = replace(diagnosis, findings=(), advice=(old, new)).with_findings([finding])
    assert found.held_back == (old,)
    assert "a candidate's error may be too low" in str(found)


@pytest.mark.parametrize("table", [leaked, mistyped])
@pytest.mark.parametrize(
    "container",
    [
        pd.DataFrame,
        np.asarray,
        pytest.param(lambda X: X.set_axis(range(10, 14), axis=1), id="numbered", marks=pytest.mark.slow),
    ],
)
def test_the_python_fix_runs_and_ends_the_finding(table, container):
    X, y = table()
    names = {"X": container(X), "y": y, "np": np}
    (finding,) = faults(bv.decompose(TREE, names["X"], y, budget=5))
    exec(finding.fix, names)
    assert faults(bv.decompose(TREE, names["X"], names["y"], budget=4)) == []


@pytest.mark.slow
def test_the_keyword_for_groups_ends_the_finding():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 8)
    X = pd.DataFrame({"patient": patient, "dose": rng.normal(size=320)})
    y = 3 * rng.normal(size=40)[patient] + X["dose"] + 0.3 * rng.normal(size=320)
    (finding,) = faults(bv.diagnose(TREE, X, y, budget=12))
    assert (finding.kind, finding.fix) == ("grouped_rows", "groups='patient'")
    assert faults(bv.diagnose(TREE, X, y, budget=4, **eval(f"dict({finding.fix})"))) == []


@pytest.mark.parametrize("command", ["diagnose --budget 4", "learning-curve --sizes 0.5,1.0"])
def test_the_option_that_is_printed_ends_the_finding(tmp_path, command):
    X, y = leaked()
    X.assign(total=y).to_csv(tmp_path / "t.csv", index=False)

    def run(*more):
        words = [*command.split(), str(tmp_path / "t.csv"), "--target", "total", "--model", "tree", "--json", *more]
        content = json.loads(CliRunner().invoke(cli, words).stdout)
        return [finding["fix"] for finding in content["findings"] if finding["kind"] == "target_leak"]

    assert run() == ["--drop 'casual,signed up'"]
    assert run(*shlex.split(run()[0])) == []
