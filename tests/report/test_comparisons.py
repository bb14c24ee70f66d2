import re
from dataclasses import replace

import pytest
from matplotlib.colors import to_hex
from sklearn.linear_model import Ridge, SGDRegressor

import biasvar as bv
from biasvar.report import palette
from biasvar.report.captions import caption
from biasvar.report.plots.canvas import blank
from biasvar.report.wording import distinct_names


@pytest.fixture
def comparison(example):
    """Two ridges with long names that differ in the middle, and one that is no better than a constant."""
    return example("long_names")


def test_the_ranking_comes_before_the_parts_and_marks_ties(comparison):
    text = str(comparison)
    assert re.findall(r"(?m)^  \S+ +[\d.]+  (best|tied|worse)", text) == ["best", "tied", "worse"]
    assert text.index("Ranking") < text.index("Variance")


def test_a_gap_is_the_difference_of_the_scores_as_they_are_shown(comparison):
    best = float(re.search(r"([\d.]+)  best", str(comparison))[1])
    score, gap = map(float, re.search(r"([\d.]+)  worse +([\d.]+)", str(comparison)).groups())
    assert best**2 == pytest.approx(comparison.decompositions[comparison.best].error.value, rel=0.02)
    assert gap == pytest.approx(score - best, abs=0.011)


def test_no_bias_is_largest_when_none_is_found(comparison):
    nothing = {"bias2": bv.Estimate(0, 0, 0.01)}
    unbiased = replace(
        comparison, decompositions={k: replace(v, **nothing) for k, v in comparison.decompositions.items()}
    )
    assert "Bias is largest for stiff" in caption(comparison, "terms")[1]
    assert "No model shows much bias" in caption(unbiased, "terms")[1]
    assert str(unbiased).count("none found") >= 3


def test_a_bar_that_leaves_the_axis_keeps_its_colours_in_proportion(comparison):
    ax, stiff = comparison.plot("terms", blank()), comparison.decompositions["stiff"]
    bars = {to_hex(bar.get_facecolor()).upper(): bar for bar in ax.patches if bar.get_center()[1] == pytest.approx(2)}
    end = max(bar.get_x() + bar.get_width() for bar in bars.values())
    assert end < ax.get_xlim()[1] < stiff.error.value
    assert bars[palette.BIAS].get_width() / end == pytest.approx(stiff.bias2_at_least.value / stiff.error.value)


@pytest.mark.parametrize("kind", ["terms", "differences"])
def test_long_names_stay_distinct_in_plots(comparison, kind):
    labels = [label.get_text() for label in comparison.plot(kind, blank()).get_yticklabels()]
    assert sorted(word for label in labels for word in re.findall("low|big|stiff", label)) == ["big", "low", "stiff"]
    assert max(map(len, labels)) <= 22


@pytest.mark.parametrize(
    "names",
    [
        ["a" * 30 + "1" + "b" * 30, "a" * 30 + "2" + "b" * 30],
        ["one two three four five six seven eight", "one two three five four six seven eight"],
        ["x", 1, "forest (500 trees, depth 12, all features)", "forest (500 trees, depth 14, all features)"],
    ],
)
def test_shortening_never_makes_two_names_alike(names):
    assert len(set(distinct_names(names, 12))) == len(names)


def test_a_finding_about_one_model_names_it():
    X, y = bv.Problem("x", domain=(0, 1000), noise=1).sample(60)
    found = bv.compare({"calm": Ridge(), "wild": SGDRegressor(max_iter=5, tol=None)}, X, y, cv=3).findings
    assert next(finding for finding in found if finding.kind == "diverged").message.startswith("For 'wild': ")
