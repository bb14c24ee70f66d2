"""Past a limit the refusal is quick and costs no memory. The reader's limits have their own tests."""

import subprocess
import sys

import pytest

SCRIPT = """
import resource, time
import numpy as np, psutil
import biasvar as bv
from sklearn.linear_model import LogisticRegression, Ridge

simulate, curve, line = bv.simulate, bv.validation_curve, bv.Problem("x", (0, 1))
X = np.random.default_rng(0).normal(size=(5000, 30))
jobs = {
    "classes": lambda: curve(LogisticRegression(), X, np.arange(5000) // 3),
    "values": lambda: curve(Ridge(), X, X[:, 0], param_range=range(10**12)),
    "repeats": lambda: simulate(Ridge(), line, n=10, repeats=10**12),
    "cells": lambda: simulate(Ridge(), line, n=10**12),
    "predictions": lambda: simulate(Ridge(), line, n=10, test_points=2 * 10**7),
    "characters": lambda: bv.Problem("x+" * 10**6 + "x", (0, 1)),
    "terms": lambda: curve(bv.Polynomial(), X, X[:, 0], param_range=[30]),
}
cap = psutil.Process().memory_info().vms + 2**28
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for unit, job in jobs.items():
    started = time.process_time()
    try:
        job()
    except bv.InputError as error:
        print(unit, time.process_time() - started, error, sep="|")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_every_limit_refuses_within_two_seconds_under_a_cap_on_memory():
    refusals = [
        line.split("|") for line in subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).splitlines()
    ]
    assert len(refusals) == 7
    for unit, seconds, message in refusals:
        assert unit in message.partition("more than the limit of")[2]
        assert float(seconds) < 2
