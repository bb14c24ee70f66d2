import io
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import biasvar as bv
from biasvar import report
from biasvar.core.metrics import Metric
from biasvar.report.plots import drawing
from biasvar.report.plots.abscissa import Abscissa
from biasvar.report.plots.ordinate import Ordinate

ERROR = Metric("error", "error", greater_is_better=False, low=0)
pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing")


def drawn(result, kind=None, **options):
    return result.plot(kind, Figure(layout="constrained").add_subplot(), **options)


def line(ax, start):
    return next(one for one in ax.lines if one.get_label().startswith(start))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_kind_is_drawn_with_named_axes_and_nothing_cut_off(example, name):
    for kind in report.kinds(example(name)):
        ax = drawn(example(name), kind)
        ax.figure.draw_without_rendering()
        assert ax.has_data()
        assert ax.get_xlabel()
        assert ax.figure.bbox.padded(1).count_contains(ax.get_tightbbox().corners()) == 4, kind


def test_a_plot_goes_on_the_users_axes_and_changes_no_setting(example):
    before, figures = matplotlib.rcParams.copy(), pyplot.get_fignums()
    left, right = Figure().subplots(1, 2)
    assert example("sine").plot("terms", ax=right) is right
    assert not left.has_data()
    assert (matplotlib.rcParams, pyplot.get_fignums()) == (before, figures)


def test_without_axes_a_plot_is_one_that_pyplot_can_show(example):
    ax = example("sine").plot()
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "heatmap"}, "no plot of kind 'heatmap'. Choose from 'errors', 'terms'"),
        ({"kind": "fits", "valeu": 3}, "Did you mean 'value'"),
        ({"kind": "fits", "value": 99}, "99 was not simulated"),
        ({"kind": "sample", "values": 3}, "must be a list"),
        ({"n": 13}, "n = 13 was not simulated"),
        ({"yscale": "cubic"}, "'linear' or 'log'"),
        ({"ax": [None]}, "one matplotlib Axes"),
    ],
)
def test_a_bad_request_is_explained_and_leaves_no_figure(example, arguments, message):
    figures = pyplot.get_fignums()
    with pytest.raises(bv.InputError, match=message):
        example("sine").plot(**arguments)
    assert pyplot.get_fignums() == figures


def test_the_sine_plot_shows_the_known_errors_and_the_floor_at_sigma_squared(example):
    ax = drawn(example("sine"))
    assert line(ax, "Test").get_ydata()[[0, 2]] == pytest.approx([0.318212, 0.121345], abs=1e-5)
    assert line(ax, "Training").get_ydata()[2] == pytest.approx(0.066564, abs=1e-5)
    assert line(ax, "Noise").get_ydata()[0] == pytest.approx(0.3**2)
    assert line(ax, "Best").get_xdata()[0] == 3
    assert not any("bias" in label.lower() for label in ax.get_legend_handles_labels()[1])


def test_an_error_far_above_the_rest_goes_off_the_axis_with_its_figure(example):
    ax = drawn(example("sine"))
    assert 0.43 < ax.get_ylim()[1] < 1
    assert "3.16" in [text.get_text() for text in ax.texts]
    assert drawn(example("sine"), yscale="linear").get_ylim()[1] > 3.16


def test_the_stack_is_as_high_as_the_error(example):
    top = drawn(example("sine"), "terms").collections[-1].get_paths()[0].vertices
    assert top[top[:, 0] == 3, 1].max() == pytest.approx(0.121345, abs=1e-5)


def test_terms_below_zero_are_lines_and_not_a_stack(example):
    study = example("sine")
    ax = drawn(replace(study, columns=study.columns | {"variance": -study["noise"] / 2}), "terms")
    assert not ax.collections
    assert ax.get_ylim()[0] < line(ax, "Variance").get_ydata()[0] == pytest.approx(-0.045)


def test_many_far_errors_make_the_axis_logarithmic():
    assert Ordinate.of(np.geomspace(1, 1e4, 9), [], ERROR).scale == "log"


def test_a_flat_curve_is_not_magnified():
    window = Ordinate.of(np.ones(4), [], Metric("accuracy", "accuracy", True, 0, 1))
    assert window.high - window.low > 0.05


def test_a_wild_r2_goes_off_the_bottom():
    window = Ordinate.of(np.array([0.5, 0.8, 0.7, 0.6, -900]), [], Metric("r2", "R²", True, high=1))
    assert -1 < window.low < 0.5 < 0.8 < window.high


@pytest.mark.parametrize(
    ("values", "scale", "order"),
    [
        ([3, 1, 2], "linear", [1, 2, 0]),
        ([1, 30, 15], "log", [0, 2, 1]),
        ([0, 0.01, 0.1, 1], "category", [0, 1, 2, 3]),
        ([None, 4, 2], "category", [2, 1, 0]),
        ([(50, 50), (10,)], "category", [1, 0]),
        (["b", {"a": 1}, "a"], "category", [0, 1, 2]),
    ],
)
def test_values_get_the_axis_that_suits_them(values, scale, order):
    across = Abscissa.of(values)
    assert (across.scale, across.order) == (scale, order)


def test_none_can_be_asked_for_as_a_value(example):
    assert "max_depth = None" in drawn(example("several_inputs"), "fits", value=None).get_title()


def test_a_sample_shows_the_fits_that_are_asked_for(example):
    ax = drawn(example("sine"), "sample", values=[1, 4])
    x, y = line(ax, "One training set").get_data()
    fit = line(ax, "Fit, degree = 4")
    assert fit.get_ydata() == pytest.approx(np.polyval(np.polyfit(x, y, 4), fit.get_xdata()))


def test_the_true_boundary_is_drawn_where_the_classes_are_equally_likely(example):
    vertices = drawn(example("boundary"), "boundary").collections[0].get_paths()[0].vertices
    assert vertices[:, 1] == pytest.approx(0, abs=0.01)
    assert np.ptp(vertices[:, 0]) > 1.9


def test_a_forecast_reaches_the_size_that_was_asked_for(example):
    ax = drawn(example("grouped"))
    assert ax.get_xlabel() == "Training groups"
    assert line(ax, "Forecast").get_xdata()[-1] == pytest.approx(200)


def test_a_value_that_failed_is_marked(example):
    assert [text.get_position()[0] for text in drawn(example("one_split")).texts if text.get_text() == "failed"] == [1]


def test_odd_names_stay_literal_in_a_plot(example):
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        drawn(example("odd")).figure.savefig(svg, format="svg")
    texts = [node.text for node in ElementTree.fromstring(svg.getvalue()).iter("{http://www.w3.org/2000/svg}text")]
    assert {"$x$", "[bold]", "=1+1", "価格", "$\\bad{$"} <= set(texts)
    assert any("$y$ <i>価格" in text for text in texts)


@pytest.mark.filterwarnings("error")
def test_letters_that_the_default_font_lacks_come_from_another(example, tmp_path):
    if not any("CJK" in font.name for font in matplotlib.font_manager.fontManager.ttflist):
        pytest.skip("no CJK font is installed")
    example("odd").save(tmp_path / "odd.pdf")
    if shutil.which("pdftotext"):
        read = subprocess.run(["pdftotext", tmp_path / "odd.pdf", "-"], capture_output=True, text=True, check=True)
        assert not read.stderr
    assert any("CJK" in family for family in drawn(example("odd")).title.get_fontfamily())


@pytest.mark.slow
def test_the_manual_describes_every_kind_of_plot(example, any_name):
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
    described = re.findall(r"(?m)^\| `(\w+)` \|", manual.partition("| Kind | Shows |")[2].partition("\n\n")[0])
    assert {*report.kinds(example(any_name)), *drawing._PAINTERS} <= set(described)
