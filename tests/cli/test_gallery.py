import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import biasvar as bv
from biasvar.cli.gallery import GALLERY

SCRIPTS = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


def test_every_script_is_a_demo_with_a_caption_of_one_line():
    assert {script.stem.replace("_", "-") for script in SCRIPTS} == set(GALLERY)
    assert all(len(demo.__doc__.splitlines()) == 1 for demo in GALLERY.values())


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_script_uses_only_public_names(script):
    text = script.read_text(encoding="utf-8")
    attributes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Attribute)]
    assert {node.attr for node in attributes if getattr(node.value, "id", None) == "bv"} <= set(bv.__all__)
    assert "from biasvar" not in text


def test_listing_the_demos_loads_no_numpy():
    subprocess.run(
        [sys.executable, "-c", "import sys, biasvar.cli.gallery; assert 'numpy' not in sys.modules"], check=True
    )


@pytest.mark.parametrize(("name", "best"), [("sine", 3), ("splines", 5), ("two-points", 0)])
def test_the_classic_demos_find_the_published_best(name, best):
    assert GALLERY[name](progress=False)[name].best == best


@pytest.mark.parametrize(
    ("name", "part"), [("ridge", "ridge"), ("neighbours", "neighbours"), ("bagging", "bagged-trees")]
)
def test_variance_falls_where_the_caption_says_so(name, part):
    variance = GALLERY[name]()[part]["variance"][0]
    assert (np.diff(variance) < 0).all()
    assert variance[-1] < variance[0] / 2


def test_double_descent_falls_rises_and_falls_again():
    slopes = np.sign(np.diff(GALLERY["double-descent"]()["double-descent"]["e_out"][0]))
    assert (slopes[0], np.count_nonzero(np.diff(slopes))) == (-1, 2)


def test_more_rows_cure_variance_and_not_bias():
    studies = GALLERY["learning-curves"]()
    stiff, loose = (studies[f"learning-curve-{term}"]["e_out"][:, 0] for term in ("bias", "variance"))
    assert stiff[-1] > 0.85 * stiff[0]
    assert loose[-1] < 0.25 * loose[0]
