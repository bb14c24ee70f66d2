"""`simulate` beside the programs that people write for the same experiments.

Each pair must agree on the answer, or its times are not reported.
"""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from clock import peak_bytes, timed
from numpy.polynomial import polynomial
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import biasvar as bv

Row = tuple[str, float, float, float]
"""The job, the peer's seconds, our seconds, and the ratio that is aimed for."""

SINE_REPEATS = 20_000
LOOP_REPEATS = 200
LOOP_TEST_POINTS = 512


def usual_sine_program() -> list[float]:
    """E_out by degree, from `polyfit` and `polyval` per repeat, with every prediction kept for one degree at a time."""
    x, points = np.linspace(-1, 1, 12), np.linspace(-1, 1, 2001)
    targets = np.sin(np.pi * x) + np.random.default_rng(0).normal(0, 0.3, (SINE_REPEATS, 12))
    predictions, e_in, e_out = np.empty((SINE_REPEATS, len(points))), np.empty(SINE_REPEATS), []
    for degree in range(1, 12):
        for repeat, y in enumerate(targets):
            coefficients = polynomial.polyfit(x, y, degree)
            e_in[repeat] = np.mean((polynomial.polyval(x, coefficients) - y) ** 2)
            predictions[repeat] = polynomial.polyval(points, coefficients)
        bias2 = np.mean((predictions.mean(axis=0) - np.sin(np.pi * points)) ** 2)
        e_out.append(bias2 + predictions.var(axis=0).mean() + 0.09)
    return e_out


def sine() -> list[Row]:
    problem = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")

    def study(**options: Any) -> bv.Simulation:
        return bv.simulate(bv.Polynomial(), problem, n=12, param_name="degree", param_range=range(1, 12), **options)

    def sampled() -> bv.Simulation:
        return study(method="monte-carlo", repeats=SINE_REPEATS)

    peer, e_out = timed(usual_sine_program)
    (exact_seconds, exact), (sampled_seconds, by_sampling) = timed(study, runs=9), timed(sampled, runs=3)
    np.testing.assert_allclose([exact["e_out"][0], by_sampling["e_out"][0]], [e_out, e_out], rtol=0.05)
    return [
        ("Sine, exact, against polyfit", peer, exact_seconds, 2000),
        (f"Sine, 20,000 repeats in {peak_bytes(sampled) / 1e6:.0f} MB, against polyfit", peer, sampled_seconds, 100),
    ]


def splines() -> list[Row]:
    if shutil.which("Rscript") is None:
        return []
    script = Path(__file__).with_name("splines.R")
    peer, e_out = map(float, subprocess.run(["Rscript", script], capture_output=True, check=True).stdout.split())
    problem = bv.Problem("5 - 0.1*x + 0.004*x^2 - 0.00003*x^3", domain=(0, 100), noise=0.5)
    sweep = {"param_name": "df", "param_range": range(1, 31)}
    ours, study = timed(lambda: bv.simulate(bv.NaturalSpline(), problem, n=50, repeats=100, **sweep), runs=3)
    np.testing.assert_allclose(study["e_out"][0, 4], e_out, rtol=0.06)
    return [("Splines, 100 repeats, against R", peer, ours, 40)]


def plain_loop(kind: Any, name: str, values: range) -> np.ndarray:
    """E_out by value, from one fit for each repeat and value."""
    rng, points = np.random.default_rng(0), np.linspace(-1, 1, LOOP_TEST_POINTS)[:, None]
    predictions, e_in = np.empty((LOOP_REPEATS, len(values), len(points))), np.empty((LOOP_REPEATS, len(values)))
    for repeat in range(LOOP_REPEATS):
        X = rng.uniform(-1, 1, (100, 1))
        y = np.sin(np.pi * X[:, 0]) + rng.normal(0, 0.3, 100)
        for position, value in enumerate(values):
            model = kind(**{name: value}).fit(X, y)
            e_in[repeat, position] = np.mean((model.predict(X) - y) ** 2)
            predictions[repeat, position] = model.predict(points)
    bias2 = (predictions.mean(axis=0) - np.sin(np.pi * points[:, 0])) ** 2
    return (bias2 + predictions.var(axis=0)).mean(axis=1) + 0.09


def against_loop(job: str, kind: Any, name: str, values: range) -> Row:
    problem = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3)
    options = {"n": 100, "param_name": name, "param_range": values, "repeats": LOOP_REPEATS}
    peer, e_out = timed(lambda: plain_loop(kind, name, values), runs=2)
    ours, study = timed(lambda: bv.simulate(kind(), problem, **options), runs=3)
    np.testing.assert_allclose(study["e_out"][0], e_out, rtol=0.05)
    return f"{job}, against a loop of fits", peer, ours, 10


def measure() -> list[Row]:
    with threadpool_limits(1):
        return [
            *sine(),
            *splines(),
            against_loop("Tree over 12 depths", DecisionTreeRegressor, "max_depth", range(1, 13)),
            against_loop("Neighbours over 20 k", KNeighborsRegressor, "n_neighbors", range(1, 21)),
        ]
