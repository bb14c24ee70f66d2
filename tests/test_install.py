"""The package as a stranger gets it: installed into a clean environment, and run outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import biasvar as bv

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_runs_the_demo_and_a_diagnosis(source, tmp_path):
    def run(*command, check=True):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=check)

    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
        (requirement,) = tmp_path.glob("biasvar-*.whl")
    run(sys.executable, "-m", "venv", "clean")
    run(tmp_path / "clean/bin/pip", "install", requirement)
    biasvar, houses = tmp_path / "clean/bin/biasvar", bv.datasets.table("houses")
    houses.to_csv(tmp_path / "houses.csv", index=False)
    houses.to_parquet(tmp_path / "houses.parquet")

    run(biasvar, "demo")
    assert len(list((tmp_path / "biasvar-demo").glob("*.html"))) == 4
    assert (
        json.loads(run(biasvar, "diagnose", "houses.csv", "--target=Sale_Price", "--json").stdout)["verdict"] == "bias"
    )
    for extra, arguments in {"parquet": ["houses.parquet"], "cluster": ["houses.csv", "--scheduler=x"]}.items():
        refusal = run(biasvar, "decompose", *arguments, "--target=Sale_Price", check=False)
        assert (refusal.returncode, f"pip install '.[{extra}]'" in refusal.stderr) == (2, True)
