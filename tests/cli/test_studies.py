import json
import shlex

import pytest
from click.testing import CliRunner

import biasvar as bv
from biasvar.cli.commands import cli
from biasvar.cli.study_commands import statistic
from biasvar.simulation.statistic.named import STATISTICS

SINE = "--truth 'sin(pi*x)' --domain -1 1 --noise 0.3"


def run(line):
    return CliRunner().invoke(cli, shlex.split(line))


def result_of(line):
    outcome = run(f"{line} --json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout, parse_constant=pytest.fail)


def test_selection_gives_what_the_library_gives():
    typed = result_of(f"selection {SINE} --model polynomial --values 0..5 --rule cv,aic --rule 3-fold --repeats 50")
    options = {"n": 50, "param_range": range(6), "rules": ["cv", "aic", "3-fold"], "repeats": 50}
    called = bv.selection(bv.Polynomial(), bv.Problem("sin(pi*x)", (-1, 1), 0.3), **options).to_dict()
    assert (typed["table"], typed["choices"]) == (called["table"], called["choices"])
    assert [sum(counts) for counts in typed["choices"].values()] == [50] * 3


@pytest.mark.parametrize("model", ["polynomial --set degree=7", "'polynomial(degree=7)'"])
def test_a_setting_fixes_the_usual_parameter(model):
    assert result_of(f"selection {SINE} --model {model} --repeats 2")["values"] == [7]


def test_a_rule_that_does_not_apply_is_refused():
    outcome = run(f"selection {SINE} --model tree --rule bic")
    assert outcome.exit_code == 2
    assert "no degrees of freedom for 'bic'" in outcome.stderr


def test_a_smoothing_spline_is_simulated_exactly_over_its_degrees_of_freedom():
    study = result_of(f"simulate {SINE} --design grid --n 30 --model smoothing-spline")
    assert (study["method"], study["param_name"]) == ("exact", "df")
    assert [row["dof"] for row in study["table"]] == pytest.approx(study["values"])


def test_statistic_takes_names_and_a_users_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def doubled(x):\n    return 2 * x.mean()\n")
    line = "statistic --statistic max,mine.py:doubled --distribution 'uniform(0, pi)' --truth pi --n 3,9 --repeats 500"
    study = result_of(line)
    assert (study["best"], study["sizes"], study["truth"]) == ("max", [3, 9], pytest.approx(3.14159265))
    assert abs(study["table"][-1]["bias"]) < 3 * study["table"][-1]["bias_se"]


def test_the_help_lists_every_named_statistic():
    listed = statistic.params[0].help.partition(";")[0].replace(" or ", ", ").split(", ")
    assert listed == list(STATISTICS)


def test_two_parameters_make_a_validation_grid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bv.datasets.table("penguins").to_csv("p.csv", index=False)
    line = "validation-curve p.csv --target species --model tree --param max_depth --values 1,None --param criterion"
    grid = result_of(f"{line} --values gini,entropy --cv 2")
    assert grid["param_grid"] == {"max_depth": [1, None], "criterion": ["gini", "entropy"]}
    assert (grid["best"]["max_depth"], len(grid["table"])) == (None, 4)
    assert "with its own --values" in run(line).stderr


@pytest.mark.parametrize("beyond", ["--test-domain 2 3", "--test-design 'uniform(2, 1)'"])
def test_selection_tests_on_another_design(beyond):
    # On a grid about zero a constant averages 0 with variance 1/20, and the mean of x² from 2 to 3 is 19/3.
    line = "selection --truth x --domain -1 1 --noise 1 --design grid --n 20 --model polynomial --values 0,1 --rule cv"
    constant = result_of(f"{line} {beyond}")["curves"][0]
    assert constant["e_out"] == pytest.approx(19 / 3 + 1 / 20 + 1, abs=4 * constant["e_out_se"])


def test_selection_takes_a_users_loss(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    functions = "lambda m: 2 * m**2, lambda m: 4 * m, lambda d: d / 4"
    (tmp_path / "mine.py").write_text(f"import biasvar as bv\ndouble = bv.Loss.from_generator('double', {functions})")
    line = f"selection {SINE} --model polynomial --values 1,3 --rule cv --repeats 3"
    doubled, squared = (
        result_of(f"{line} --loss {loss}")["table"][0]["e_out"] for loss in ("mine.py:double", "squared")
    )
    assert doubled == pytest.approx(2 * squared)
