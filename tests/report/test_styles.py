"""Plots under the user's matplotlib style, and in grey."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb

from biasvar import report
from biasvar.report import palette
from biasvar.report.plots.canvas import blank

PLOTS = [("diagnosis", "terms"), ("diagnosis", "errors"), ("comparison", "differences"), ("sine", "fits")]


def contrast(first, second):
    """The ratio of WCAG 2, which asks for 3 in graphics and 4.5 in text."""
    channels = np.array([to_rgb(first), to_rgb(second)])
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    darker, lighter = sorted(linear @ [0.2126, 0.7152, 0.0722] + 0.05)
    return lighter / darker


@pytest.mark.parametrize(("name", "kind"), PLOTS)
def test_lines_and_labels_stand_out_from_a_dark_background(example, name, kind):
    with plt.style.context("dark_background"):
        ax = example(name).plot(kind, blank())
    assert min(contrast(line.get_color(), "black") for line in ax.lines) >= 3
    for text in (*ax.texts, ax.title):
        ground = text.get_bbox_patch().get_facecolor() if text.get_bbox_patch() else "black"
        assert contrast(text.get_color(), ground) >= 4.5


def test_the_users_own_lines_keep_their_colours(example):
    with plt.style.context("dark_background"):
        (own,) = (ax := blank()).plot([1, 2], [1, 2], color="white")
        example("sine").plot("errors", ax)
    assert own.get_color() == "white"


@pytest.mark.parametrize(("name", "kind"), PLOTS)
def test_a_poster_keeps_room_for_the_data_and_enlarges_all_lettering(example, name, kind):
    with plt.style.context("seaborn-v0_8-poster"):
        ax = example(name).plot(kind)
        ax.figure.canvas.draw()
        box, whole = ax.get_position(), ax.figure.get_tightbbox()
    plt.close(ax.figure)
    assert box.width * box.height > 0.5
    assert whole.width <= ax.figure.get_figwidth()
    assert min(text.get_size() for text in (*ax.texts, ax.title)) > 13
    assert all(line.get_markeredgewidth() > 0 for line in ax.lines)


def test_noise_differs_from_bias_by_more_than_its_colour(example):
    bars = example("diagnosis").plot("terms", blank()).patches
    assert {to_hex(bar.get_facecolor()).upper() for bar in bars if bar.get_hatch()} == {palette.NOISE}


@pytest.mark.parametrize("kind", ["errors", "terms", "heatmap"])
def test_a_depth_that_means_no_limit_is_the_deepest(example, kind):
    depths = (-1, 2, 4)
    study = replace(example("sizes"), param_name="max_depth", values=depths, settings=(), directions=())
    assert [label.get_text() for label in report.plot(study, kind, blank()).get_xticklabels()] == ["2", "4", "-1"]


def test_a_negative_value_of_another_parameter_is_just_a_number(example):
    study = replace(example("sizes"), param_name="power", values=(-1, 2, 4), settings=(), directions=())
    assert report.plot(study, "errors", blank()).get_xlim()[0] < -1


def test_a_diagnosis_plots_squared_error_in_the_targets_units(example):
    diagnosis = example("diagnosis")
    ax = diagnosis.plot("learning", blank())
    test = next(line for line in ax.lines if line.get_label().startswith("Test"))
    assert ax.get_ylabel() == "RMSE"
    np.testing.assert_allclose(test.get_ydata() ** 2, diagnosis.learning_curve.to_frame()["test"])
