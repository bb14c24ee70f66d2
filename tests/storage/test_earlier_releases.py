"""What a release stored opens whole. The expected values are that release's own: see releases/make.py."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import InconsistentVersionWarning

import biasvar as bv
from biasvar import report

ARCHIVES = sorted((Path(__file__).parent / "releases").glob("*.zip"))
MEMBERS = zipfile.ZipFile(ARCHIVES[0]).namelist()
NAMES = [name.removesuffix(".json") for name in MEMBERS if name.endswith(".json")]
PICKLES = [name for name in MEMBERS if not name.endswith((".json", ".answers"))]
SENTENCES = ("summary", "remedy", "outlook")
"""Derived from the numbers, in today's words."""


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.stem)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(folder)
    return folder


def read(path):
    return json.loads(path.read_text())


def assert_frame_is(frame, expected):
    # Pandas 2 and 3 spell a missing key in different ways.
    spelled = [[key.replace("<NA>", "nan") for key in keys] for keys in (map(str, frame.index), expected["index"])]
    assert spelled[0] == spelled[1]
    np.testing.assert_allclose(frame[expected["columns"]].to_numpy(float), expected["cells"], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "file", [pytest.param(file, marks=[pytest.mark.slow] * ("of_steps" in file)) for file in PICKLES]
)
def test_a_pickle_gives_all_that_its_release_gave(stored, file, assert_within):
    result, name = bv.load(stored / file), file.partition(".")[0]
    assert_within(read(stored / f"{name}.json"), result.to_dict(), reworded=SENTENCES)
    answers = read(stored / f"{name}.answers")
    split, curve = getattr(result, "decomposition", result), getattr(result, "learning_curve", None)
    for column, expected in answers.get("by", {}).items():
        # 0.1.0's terms did not add up to the whole's, so only the other columns are the same.
        kept = [expected["columns"].index(name) for name in ("rows", "error", "share_of_error")]
        same = {"columns": [expected["columns"][at] for at in kept], "cells": np.array(expected["cells"])[:, kept]}
        assert_frame_is(split.by(column), expected | same)
    if "by_row" in answers:
        assert_frame_is(split.by_row(), answers["by_row"])
    for n, *expected in answers.get("forecast", []):
        assert list(vars(curve.forecast(n)).values()) == pytest.approx(expected, rel=1e-9)
    for goal, *expected in answers.get("rows_needed", []):
        assert list(vars(curve.rows_needed(goal)).values()) == pytest.approx(expected, abs=1)
    if "pointwise" in answers:
        assert_within(answers["pointwise"], result.pointwise().mean().to_dict())
    assert set(answers["plots"]) <= set(report.kinds(result))


@pytest.mark.parametrize("name", NAMES)
def test_json_gives_the_same_json_again(stored, name, assert_within):
    result = bv.load(stored / f"{name}.json")
    assert_within(read(stored / f"{name}.json"), result.to_dict(), reworded=SENTENCES)
    result.save(stored / "again.json")
    assert bv.load(stored / "again.json").to_dict() == read(stored / "again.json")


@pytest.mark.slow
@pytest.mark.parametrize("file", [f"{name}.{suffix}" for name in NAMES for suffix in ("pickle", "json")])
def test_it_can_be_pickled_again(stored, file):
    result = bv.load(stored / file)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


QUICK = ("diagnosis.pickle", "comparison.json")


@pytest.mark.parametrize("stored", ARCHIVES[-1:], ids=lambda path: path.stem, indirect=True)
@pytest.mark.parametrize(
    "file",
    [
        pytest.param(file, marks=[] if file in QUICK else pytest.mark.slow)
        for file in MEMBERS
        if file.endswith((".pickle", ".json"))
    ],
)
def test_it_prints_plots_and_saves(stored, file, show_every_way):
    show_every_way(bv.load(stored / file))


def test_an_advised_model_of_ours_is_found_where_it_has_moved_to(stored, recwarn):
    diagnosis = bv.load(stored / "diagnosis.pickle")
    models = [advice.estimator for advice in diagnosis.advice if advice.kind != "more_rows"]
    X = pd.DataFrame({"a": np.linspace(-2, 2, 60), "b": 0.0, "kind": ["y", "z"] * 30})
    assert models
    if any(warning.category is InconsistentVersionWarning for warning in recwarn):
        pytest.skip("The models opened, but scikit-learn supports their use only in the version that pickled them")
    for model in models:
        assert model.fit(X, 2 * X["a"]).score(X, 2 * X["a"]) > 0.5


def test_what_json_does_not_hold_is_refused_with_the_reason(stored):
    diagnosis, study = bv.load(stored / "diagnosis.json"), bv.load(stored / "simulation.json")
    advice = next(advice for advice in diagnosis.advice if advice.kind != "more_rows")
    for asking in (lambda: diagnosis.decomposition.by("a"), lambda: advice.estimator, study.pointwise):
        with pytest.raises(bv.InputError, match="loaded from JSON, which does not hold"):
            asking()
    with pytest.raises(bv.InputError, match="no plot of kind 'fits'"):
        study.plot("fits")


@pytest.mark.parametrize("file", ["diagnosis.pickle", "simulation.pickle", "decomposition.protocol0"])
def test_plain_pickle_points_to_load(stored, file):
    with pytest.raises(ImportError, match=r"biasvar\.load\(path\)"):
        pickle.loads((stored / file).read_bytes())


@pytest.mark.parametrize("file", ["diagnosis.json", "comparison.json"])
def test_what_its_release_only_bounded_is_shown_as_a_bound(stored, file):
    text = str(bv.load(stored / file))
    assert "needs more rows" not in text
    assert "Bias², at least" in text
    assert "Noise, at most" in text
