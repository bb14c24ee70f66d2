"""A program that follows the manual of an earlier release still finds all that it uses."""

import pickle
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.slow
def test_nothing_that_a_release_offered_is_gone():
    offered = {line for release in HERE.glob("*.txt") for line in release.read_text(encoding="utf-8").splitlines()}
    assert "diagnosis.verdict" in offered
    assert offered - runpy.run_path(str(HERE / "interface.py"))["interface"]() == set()


@pytest.mark.parametrize("place", ["encoding\nTableEncoder", "polynomial\nPolynomial", "spline\nNaturalSpline"])
def test_a_model_that_0_1_0_pickled_says_to_fit_it_again(place):
    with pytest.raises(ImportError, match="Fit it again"):
        pickle.loads(f"cbiasvar.models.{place}\n.".encode())
