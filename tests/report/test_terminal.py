import io
import re
import subprocess
import sys
from dataclasses import replace

import pytest

import biasvar as bv
from biasvar import report
from biasvar.io import read
from biasvar.report import wording

COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Screen(io.TextIOWrapper):
    def __init__(self, encoding, terminal):
        super().__init__(io.BytesIO(), encoding=encoding, write_through=True)
        self.terminal = terminal

    def isatty(self):
        return self.terminal


@pytest.fixture
def shown(monkeypatch):
    def show(result, encoding="utf-8", terminal=True):
        for variable in ("NO_COLOR", "TTY_COMPATIBLE"):
            monkeypatch.delenv(variable, raising=False)
        for variable, value in {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "30"}.items():
            monkeypatch.setenv(variable, value)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", screen := Screen(encoding, terminal))
            report.show(result)
        return screen.buffer.getvalue().decode(encoding)

    return show


def test_every_result_fits_one_screen_and_says_its_task(example, name, shown):
    result = example(name)
    lines = COLOUR.sub("", shown(result)).splitlines()
    # Notes and advice are never cut, and these have many.
    assert len(lines) <= (55 if name in ("models", "shifted", "diagnosis") else 30)
    assert max(map(len, lines)) <= 80
    assert result.task in str(result)
    assert result.kind == "simulation" or "120 rows used" in str(result)
    assert not re.search(r"\bnan\b|optimal", str(result))


def test_a_pipe_gets_the_plain_text(example, shown):
    piped = shown(example("sine"), terminal=False)
    assert piped == f"{example('sine')}\n"
    assert not re.search("[\x1b█]", piped)
    assert re.search(r"3 +0.0666 +0.1213 +0.0061 +0.0252 +0.0900 +best", piped)


def test_a_terminal_gets_coloured_bars_in_proportion(example, shown):
    screen = shown(example("sine"))
    bias, variance, noise = map(len, re.findall("█+", screen))
    assert COLOUR.search(screen)
    assert bias < variance
    assert noise / variance == pytest.approx(0.09 / 0.025227, rel=0.15)


def test_a_long_table_is_thinned_but_keeps_its_best_row(shown):
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    study = bv.simulate(bv.Polynomial(), sine, n=80, param_name="degree", param_range=range(40))
    screen = COLOUR.sub("", shown(study))
    assert re.search(rf"  {study.best} .* best", screen)
    assert "of 40 rows" in screen


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp932"])
def test_any_encoding_will_do(example, shown, encoding, terminal):
    assert "Variance" in shown(example("sine"), encoding, terminal)
    assert ("価格" if encoding == "cp932" else "\\u4fa1\\u683c") in shown(example("odd"), encoding, terminal)


def test_odd_names_stay_literal_and_control_nothing(example, shown, odd_names):
    screen = COLOUR.sub("", shown(example("odd")))
    assert all(word in screen for word in odd_names)
    assert "\x1b" not in screen
    assert "\\x1b[2J" in screen


def test_literal_spells_out_controls_and_keeps_the_rest():
    assert report.literal("a\x07\r\x9b\u202e\udcff\n価格") == "a\\x07\\r\\x9b\\u202e\\udcff\n価格"


def test_only_findings_that_undermine_come_before_the_verdict(example):
    findings = bv.Finding("file", "A mild remark."), bv.Finding("target_leak", "A grave fault.")
    diagnosis = replace(example("diagnosis"), findings=findings)
    for view in (str(diagnosis), diagnosis._repr_html_()):
        assert view.index("A grave fault.") < view.index("Verdict") < view.index("A mild remark.")


def test_a_diagnosis_gives_its_error_in_the_targets_units_and_each_piece_of_advice(example):
    diagnosis = example("diagnosis")
    text, terms = str(diagnosis), diagnosis.decomposition
    own, plain, constant = map(
        float, re.search(r"(?s)RMSE (\S+) on.*? gives (\S+)\. .*? gives (\S+)\.\n", text).groups()
    )
    assert (own**2, plain**2) == pytest.approx((terms.error.value, terms.cross_validated_error), rel=0.01)
    assert constant == pytest.approx(11**0.5, rel=0.15)
    assert diagnosis.advice
    for one in diagnosis.advice:
        assert one.action.partition(":")[0] in text
        assert f" to {one.after.value**0.5:.2f}: {1 - (1 - one.gain.value) ** 0.5:.0%} smaller" in text


def test_round_off_is_not_split_into_shares(example):
    assert "next to nothing" in str(example("exact_fit"))
    assert "%" not in str(example("exact_fit"))


def test_forecasts_and_goals_are_told(example):
    text = str(example("grouped"))
    assert "Forecast at 200 groups" in text
    assert "error of 1.5: needs about" in text
    assert "error of 0: out of reach" in text


def test_an_inspection_lists_every_column_and_says_each_note_once(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("[bold],y\n1,a\n,b\n3,a\n")
    table = replace(read(tmp_path / "t.csv"), notes=("Skipped a line.",))
    report.show_inspection(table, "classification", "y", [bv.Finding("file", "Skipped a line.")])
    printed = capsys.readouterr().out
    assert re.search(r"\[bold\] +number +1 +2", printed)
    assert "classification of y" in printed
    assert printed.count("Skipped a line.") == 1


def test_text_loads_neither_matplotlib_nor_jinja():
    code = "import sys; from biasvar.report import show, save; print({'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (0.025227, "0.0252"),
        (36_149, "36,100"),
        (999_999, "1,000,000"),
        (-1.3e9, "-1.30e9"),
        (2.5e-7, "2.50e-7"),
        (0, "0"),
    ],
)
def test_numbers_have_three_significant_digits(value, words):
    assert wording.number(value) == words
