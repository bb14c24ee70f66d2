"""Baselines, the gate of --fail-on, and the command that shows a stored result."""

import ast
import json
import shlex
import zipfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression

import biasvar as bv
from biasvar.cli.commands import cli
from biasvar.cli.gating import Gate
from biasvar.core.estimate import HeldOutRows
from biasvar.core.finding_kinds import KINDS
from biasvar.storage.baseline import since_baseline

ON_THE_TABLE = "t.csv --target y --budget 4"


def table(seed, rows=400):
    """Leaving out `b` adds its variance, a quarter, to an error of 1."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)})
    return frame.assign(y=2 * frame["a"] + 0.5 * frame["b"] + rng.normal(size=rows)).round(4)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(0, 1000).to_csv("t.csv", index=False)


@pytest.fixture(scope="module")
def diagnosis():
    return bv.diagnose(LinearRegression(), table(0, 100)[["a"]], table(0, 100)["y"], budget=4)


def run(line):
    return CliRunner().invoke(cli, shlex.split(line))


@pytest.mark.parametrize("command", [f"decompose {ON_THE_TABLE}", "learning-curve t.csv --target y --sizes 0.5,1.0"])
def test_a_worse_error_fails_and_an_equal_or_better_one_passes(command):
    assert run(f"{command} --report last.json").exit_code == 0
    gated = f"{command} --baseline last.json --fail-on worse"
    same = run(gated)
    assert (same.exit_code, "No change" in same.stdout) == (0, True)

    worse = run(f"{gated} --drop b --json --report last.json --report page.html")
    since = json.loads(worse.stdout)["baseline"]
    assert (worse.exit_code, since["outcome"], since["paired"]) == (1, "worse", True)
    assert since["change"]["low"] < 0.25 < since["change"]["high"]
    assert "data_hash" in since["differences"]
    assert "Failed: Worse" in worse.stderr
    assert "Worse, beyond chance" in Path("page.html").read_text("utf-8")
    assert json.loads(run("show last.json --json").stdout) == json.loads(worse.stdout)

    better = run(gated)
    assert (better.exit_code, "Better, beyond chance" in better.stdout) == (0, True)


def test_a_lower_score_is_worse_where_greater_is_better():
    X, y = table(0)[["a", "b"]], table(0)["y"]
    good, poor = (bv.learning_curve(LinearRegression(), part, y, scoring="r2") for part in (X, X[["b"]]))
    assert (since_baseline(poor, good).outcome, since_baseline(good, poor).outcome) == ("worse", "better")


def test_chance_alone_fails_one_run_in_twenty_even_where_rows_come_in_groups(rng, diagnosis):
    template = diagnosis.decomposition
    rows = HeldOutRows.of(np.arange(400) // 10)

    def equally_good():
        losses = rng.exponential(size=40).repeat(10) * rng.exponential(size=400)
        return replace(template, error=rows.estimate(losses), block_errors=tuple(rows.block_means(losses)))

    pairs = [(equally_good(), equally_good()) for _ in range(1000)]
    for seen in (lambda result: result, lambda result: replace(result, block_errors=())):
        alarms = np.mean([since_baseline(seen(now), then).outcome == "worse" for now, then in pairs])
        assert alarms == pytest.approx(0.05, abs=0.021)  # three standard errors


def test_a_baseline_of_an_earlier_release_is_compared(tmp_path):
    with zipfile.ZipFile(sorted((Path(__file__).parent / "releases").glob("*.zip"))[0]) as archive:
        archive.extract("diagnosis.json")
    old = bv.load("diagnosis.json")
    error = old.decomposition.error
    doubled = replace(old.decomposition, error=bv.Estimate(2 * error.value, 2 * error.low, 2 * error.high))
    assert since_baseline(replace(old, decomposition=doubled), old).change.value == pytest.approx(1)

    table(0).rename(columns={"y": "price"}).to_csv("t.csv", index=False)
    outcome = run("diagnose t.csv --target price --budget 4 --baseline diagnosis.json --fail-on worse")
    assert outcome.exit_code == 0
    assert f"The verdict was {old.verdict!r}, and is now" in outcome.stdout
    assert "rows from 120 to 400" in outcome.stdout


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (lambda frame: frame.assign(copy=3 * frame["y"]), "target_leak"),
        (lambda frame: frame.assign(y=frame["y"].to_numpy()[::-1]), "no_signal"),
    ],
)
def test_a_leaked_or_shuffled_target_fails_any_gate_and_only_a_gate(spoil, kind):
    spoil(table(0)).to_csv("t.csv", index=False)
    gated = run(f"diagnose {ON_THE_TABLE} --fail-on bias")
    assert (gated.exit_code, f"Failed: {kind}" in gated.stderr) == (1, True)
    assert run(f"decompose {ON_THE_TABLE}").exit_code == 0


def test_an_accepted_finding_is_a_note_that_holds_back_no_advice_and_fails_no_run():
    table(0).assign(copy=lambda frame: 3 * frame["y"]).to_csv("t.csv", index=False)
    plain, accepted = (
        run(f"diagnose {ON_THE_TABLE} --fail-on target_leak --json {option}") for option in ("", "--accept target_leak")
    )
    assert (plain.exit_code, accepted.exit_code) == (1, 0)
    before, after = (json.loads(outcome.stdout) for outcome in (plain, accepted))
    assert before["advice"][0]["kind"] == "fix"
    assert (after["advice"], after["held_back"]) == (before["held_back"], [])
    assert "target_leak" in {finding["kind"] for finding in after["findings"]}


@pytest.mark.parametrize(
    ("verdict", "confidence", "bias", "condition", "fails"),
    [
        ("bias", 0.95, (0.3, 0.2, 0.4), "bias", True),
        ("bias", 0.95, (0.3, 0.2, 0.4), "variance", False),
        ("both", 0.95, (0.3, 0.2, 0.4), "variance", True),
        ("bias", 0.55, (0.11, 0.05, 0.2), "bias", False),
        ("neither", 0.55, (0.09, 0.05, 0.2), "neither", False),
        ("both", 0.55, (0.3, 0.2, 0.4), "variance", False),
        ("both", 0.55, (0.3, 0.2, 0.4), "bias", True),
        ("unclear", 0, (0.1, 0, 0.9), "unclear", True),
    ],
)
def test_a_close_call_fails_only_for_a_term_that_is_not_in_doubt(
    diagnosis, verdict, confidence, bias, condition, fails
):
    """The line is at 0.1, and the variance lies on it."""
    split = replace(diagnosis.decomposition, bias2=bv.Estimate(*bias), variance=bv.Estimate(0.1, 0.05, 0.15))
    result = replace(diagnosis, verdict=verdict, confidence=confidence, line=0.1, decomposition=split, findings=())
    command = click.command()(lambda: Gate(frozenset([condition]), None).judge(result))
    assert CliRunner().invoke(command, catch_exceptions=False).exit_code == fails


def test_a_finding_that_only_informs_fails_when_it_is_named():
    frame = table(0)
    frame.assign(y=frame["y"].where(frame.index > 5)).to_csv("t.csv", index=False)
    curve = "learning-curve t.csv --target y --sizes 50"
    assert run(f"{curve} --fail-on duplicates").exit_code == 0
    assert run(f"{curve} --fail-on duplicates,missing_targets").exit_code == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fail-on target_leek", "Did you mean 'target_leak'"),
        ("--fail-on bias", "only diagnose"),
        ("--fail-on worse", "needs --baseline"),
        ("--baseline nowhere.json", "nowhere.json cannot be read"),
        ("--baseline t.csv", "not a stored result"),
        ("--baseline last.json --fail-on worse --scoring mae", "another metric"),
    ],
)
def test_a_gate_that_cannot_be_judged_is_an_error_and_not_a_pass(options, message):
    curve = "learning-curve t.csv --target y --sizes 50"
    run(f"{curve} --report last.json")
    outcome = run(f"{curve} {options}")
    assert (outcome.exit_code, message in outcome.stderr) == (2, True)


def test_show_prints_and_converts_but_never_overwrites_its_file():
    first = run("learning-curve t.csv --target y --report last.json --report first.csv")
    assert run("show last.json --report again.csv").stdout == first.stdout
    assert Path("again.csv").read_text() == Path("first.csv").read_text()
    assert run("show last.json --report last.json").exit_code == 2


def test_every_kind_of_finding_on_a_table_can_be_named():
    sources = [path for path in Path(bv.__file__).parent.rglob("*.py") if "simulation" not in path.parts[-3:]]
    nodes = (
        node
        for path in sources
        if "Finding(" in (text := path.read_text("utf-8"))
        for node in ast.walk(ast.parse(text))
    )
    calls = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Finding"]
    made = {call.args[0].value for call in calls if call.args and isinstance(call.args[0], ast.Constant)}
    assert len(made) > 20
    assert made <= set(KINDS), "Add them to core/finding_kinds.py."
