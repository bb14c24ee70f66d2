import base64
import json
import re
import zlib
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv


def explorer_data(path):
    packed = re.search(r'data-fits="([^"]*)"', path.read_text(encoding="utf-8"))[1]
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def test_a_page_is_small_and_whole_in_itself(page_of, name):
    html = page_of(name).read_text(encoding="utf-8")
    ids = re.findall(r' id="([^"]*)"', html)
    assert page_of(name).stat().st_size < 1_500_000
    assert not re.search(r"https?:", html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:url\(|href=")#([^")]*)', html)) <= set(ids)
    assert html.count("<svg") == len(re.findall(r'role="img" aria-label="[^"]{15,}"', html)) > 0


def test_many_rough_fits_still_make_a_small_page(tmp_path):
    problem = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=1)
    sweep = {"param_name": "n_neighbors", "param_range": range(1, 51)}
    bv.simulate(KNeighborsRegressor(), problem, n=300, repeats=20, **sweep).save(tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 1_500_000


def test_the_slider_stops_at_each_of_thirty_splines(tmp_path):
    problem = bv.Problem("5 - 0.1*x + 0.004*x**2 - 0.00003*x**3", domain=(0, 100), noise=0.5)
    study = bv.simulate(bv.NaturalSpline(), problem, n=50, param_name="df", param_range=range(1, 31), repeats=20)
    study.save(tmp_path / "r.html")
    stops = explorer_data(tmp_path / "r.html")["models"][0]["sliders"][0]["labels"]
    assert stops == [str(df) for df in range(1, 31)]


@pytest.mark.slow
def test_long_axes_are_thinned_to_a_small_page_that_keeps_their_ends_and_the_best(tmp_path):
    problem = bv.Problem("sin(pi*x)", domain=(-1, 1), design="grid")
    axes = {"n": range(60, 300, 20), "noise": np.linspace(0.1, 1, 10), "param_range": range(1, 41)}
    study = bv.simulate(KNeighborsRegressor(), problem, **axes)
    study.save(tmp_path / "r.html")
    data = explorer_data(tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 1_500_000
    assert {"1", "40", str(study.best)} <= set(data["models"][0]["sliders"][0]["labels"])
    assert [data["sizes"][0], data["sizes"][-1], data["levels"][0], data["levels"][-1]] == ["60", "280", "0.1", "1"]


def test_each_fit_in_the_explorer_is_the_fit_to_its_sample(page_of):
    data = explorer_data(page_of("sizes"))
    smallest = data["cells"][0][0]
    assert (data["sizes"], len(smallest["samples"])) == (["12", "40", "160"], 20)
    for (x, y), fit in zip(smallest["samples"], smallest["values"]["1"]["fits"], strict=True):
        np.testing.assert_allclose(np.cumsum(fit), np.polyval(np.polyfit(x, y, 3), data["x"]), atol=4)  # of 400 steps


def test_a_result_without_the_newer_fields_still_makes_a_page(example, tmp_path):
    study = example("sizes")
    replace(study, points=replace(study.points, by_size=()), directions=(), median_positions=()).save(
        tmp_path / "r.html"
    )
    assert explorer_data(tmp_path / "r.html")["sizes"] == ["160"]


def test_a_diagnosis_is_told_in_order(example, tmp_path):
    diagnosis = example("diagnosis")
    diagnosis.save(tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    first_screen = ["can be avoided", diagnosis.summary, "constant guess", "First step", "More rows?"]
    parts = [*first_screen, "avoidable now", "Other steps", "<svg", "<table"]
    places = [html.index(part) for part in (*parts, "bv.diagnose(", "Seed 0", f"biasvar&nbsp;{bv.__version__}")]
    assert places == sorted(places)


def test_a_page_ignores_the_users_matplotlib_settings_and_keeps_them(example, page_of, tmp_path):
    usual = page_of("learning").read_bytes()
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        example("learning").save(tmp_path / "r.html")
        assert matplotlib.rcParams == before
    assert (tmp_path / "r.html").read_bytes() == usual


def test_a_page_shows_the_fits_that_are_asked_for(example, tmp_path):
    example("sine").featuring(2, 7).save(tmp_path / "r.html")
    assert re.findall(r"Fit, degree = (\d+)", (tmp_path / "r.html").read_text(encoding="utf-8")) == ["2", "7"]
    with pytest.raises(bv.InputError, match="is for a picture"):
        example("learning").save(tmp_path / "r.html", values=[2])


def test_the_notebook_view_is_compact_and_has_no_script(example, name):
    html = example(name)._repr_html_()
    assert len(html) < 10_000
    assert "<script" not in html
    assert example(name).task in html
