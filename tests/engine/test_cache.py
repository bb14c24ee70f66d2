"""The cache never gives a stale result, keeps no failure, and never stops a run."""

import errno
import functools
import importlib
import shutil
import sys
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import Ridge

import biasvar as bv
from biasvar.engine.fingerprint import fingerprint

MODEL = """
import numpy as np

class Model:
    def fit(self, X, y):
        import level_helper
        self.level = level_helper.LEVEL

    def predict(self, X):
        return np.full(len(X), self.level)
"""


@pytest.fixture
def cached(line, tmp_path):
    return lambda model: bv.learning_curve(model, *line, train_sizes=[1.0], cv=3, cache=tmp_path / "cache")


@pytest.mark.parametrize("place", ["", "site-packages"], ids=["checkout", "environment"])
def test_other_code_under_the_same_names_is_a_miss(place, cached, line, tmp_path, monkeypatch):
    def error(name, level):
        folder = tmp_path / name / place
        folder.mkdir(parents=True)
        (folder / "level_model.py").write_text(MODEL)
        (folder / "level_helper.py").write_text(f"LEVEL = {level}")
        with monkeypatch.context() as patch:
            patch.syspath_prepend(folder)
            scores = cached(importlib.import_module("level_model").Model()).test
        for module in ("level_model", "level_helper"):
            sys.modules.pop(module, None)
        return scores.mean()

    assert [error("first", 0), error("second", 9)] == pytest.approx([np.mean((line[1] - to) ** 2) for to in (0, 9)])


@pytest.mark.parametrize("decorator", [functools.cache, functools.cached_property, property, staticmethod])
def test_a_decorated_function_is_told_apart_by_its_code(decorator):
    def model_with(function):
        return type("Model", (), {"level": decorator(function)})()

    one, same, other = (fingerprint(model_with(level)) for level in (lambda _: 1, lambda _: 1, lambda _: 2))
    assert one == same != other


def test_what_a_function_reads_from_a_module_or_a_cached_function_is_part_of_its_key():
    options = types.ModuleType("options")

    def key(level, helper):
        options.LEVEL = level
        names = {"options": options, "helper": functools.cache(helper), "__name__": "__main__"}
        return fingerprint(eval("lambda: options.LEVEL + helper()", names))

    assert len({key(1, lambda: 1), key(2, lambda: 1), key(1, lambda: 2)}) == 3


class Flaky(Ridge):
    """Does whatever `Path` has been given as its `trouble`, which no key covers."""

    def fit(self, X, y):
        Path.trouble()
        return super().fit(X, y)


@pytest.mark.parametrize("error", [MemoryError, RuntimeError])
def test_a_failed_fit_is_made_again_and_the_others_are_not(error, cached, monkeypatch):
    fits = []

    def fail_once():
        fits.append(len(fits))
        if len(fits) == 1:
            raise error

    monkeypatch.setattr(Path, "trouble", fail_once, raising=False)
    assert np.isnan(cached(Flaky()).test).sum() == 1
    assert (np.isnan(cached(Flaky()).test).sum(), len(fits)) == (0, 4)


def test_a_global_setting_of_scikit_learn_is_part_of_the_key(cached, monkeypatch):
    fits = []
    monkeypatch.setattr(Path, "trouble", lambda: fits.append(1), raising=False)
    for output in ("default", "default", "pandas"):
        with sklearn.config_context(transform_output=output):
            cached(Flaky())
    assert len(fits) == 6


@pytest.mark.parametrize("cause", ["No such file", "No space left"])
def test_the_run_goes_on_and_says_so_when_the_folder_is_deleted_or_full(cause, cached, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def trouble():
        if cause == "No such file":
            shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        else:
            monkeypatch.setattr(Path, "write_bytes", full)

    monkeypatch.setattr(Path, "trouble", trouble, raising=False)
    curve = cached(Flaky())
    assert np.isfinite(curve.test).all()
    assert [(finding.kind, cause in finding.message) for finding in curve.findings] == [("cache", True)]


def test_a_second_run_on_nullable_columns_finds_all_its_work_done(line, tmp_path):
    X = pd.DataFrame({"size": line[0][:60, 0], "count": pd.array([None, *range(59)], dtype="Int64")})
    y, entries = line[1][:60], []
    for _ in range(2):
        bv.decompose(bv.model("ridge", y), X, y, budget=2, cache=tmp_path)
        entries.append(set(tmp_path.iterdir()))
    assert entries[0] == entries[1]
