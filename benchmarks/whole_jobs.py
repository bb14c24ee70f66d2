"""Whole diagnoses: beside the tools that one replaces, beside the last release, and in the corners that cost most.

python benchmarks/whole_jobs.py [JOB ...]

Times are CPU seconds on one thread, and the two sides of a ratio are measured one after the other.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from clock import command_seconds, cpu_seconds, peak_bytes
from sklearn import model_selection
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from synthetic_tables import table
from threadpoolctl import threadpool_limits
from timings import job, time_job

import biasvar as bv

_HERE = Path(__file__).parent
_RELEASE = "9f11132"
"""The commit of 0.1.0."""
_MLXTEND_ROUNDS, _ROUNDS_TIMED = 200, 20
"""Its rounds are all alike, so a few of its default number are timed, and scaled up."""
_CHEAP_DIAGNOSES = """
import biasvar as bv
from clock import cpu_seconds
X, y = bv.datasets.load({table!r})
X = X.sample(2000, random_state=0)
bv.diagnose(bv.model("ridge", y), X[:60], y[X.index[:60]], cv=2)
print(min(cpu_seconds(lambda: bv.diagnose(bv.model({model!r}, y), X, y[X.index])) for _ in range(2)))
"""
_PEAK_MEMORY = """
import resource, sys, biasvar as bv
from synthetic_tables import table
X, y = table(40_000, 10, classes=200)
bv.diagnose(bv.model({model!r}, y), X, y)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def forest():
    from mlxtend.evaluate import bias_variance_decomp

    X, y = bv.datasets.load("houses")
    X, y, model = pd.get_dummies(X).to_numpy(dtype=float), y.to_numpy(dtype=float), RandomForestRegressor()
    depths = {"param_name": "max_depth", "param_range": [2, 4, 6, 8, 10, 12, 16, 20]}
    X_train, X_test, y_train, y_test = model_selection.train_test_split(X, y, random_state=0)
    halves = X_train, y_train, X_test, y_test
    peers = cpu_seconds(lambda: model_selection.learning_curve(model, X, y))
    peers += cpu_seconds(lambda: model_selection.validation_curve(model, X, y, **depths))
    some_rounds = cpu_seconds(lambda: bias_variance_decomp(model, *halves, loss="mse", num_rounds=_ROUNDS_TIMED))
    peers += some_rounds * _MLXTEND_ROUNDS / _ROUNDS_TIMED
    ours = cpu_seconds(lambda: bv.diagnose(model, X, y, **depths))
    yield f"a forest on houses ({ours:.0f} s), over two curves and mlxtend", ours / peers, 1 / 8


def cheap():
    archive = subprocess.run(["git", "archive", _RELEASE, "src"], cwd=_HERE.parent, capture_output=True, check=True)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        for model, name in (("ridge", "houses"), ("tree", "houses"), ("ridge", "spam")):
            script = _CHEAP_DIAGNOSES.format(model=model, table=name)
            released, now = (_printed_by(script, Path(root) / "src") for root in (folder, _HERE.parent))
            yield f"{model} on 2,000 rows of {name} ({now:.1f} s), over 0.1.0", now / released, 1


def text():
    X, y = table(8_000, 8, text=True, seed=1)
    for name in ("ridge", "tree"):
        without, with_text = (cpu_seconds(job("diagnose", name, part, y)) for part in (X.drop(columns="notes"), X))
        yield f"{name} on 8,000 rows with text ({with_text:.1f} s), over the same without", with_text / without, 4


def wide():
    X, y = table(60, 5_001)
    X = X.drop(columns="kind").copy()
    with tempfile.TemporaryDirectory() as folder:
        job("diagnose", "ridge", *table(60, 4), folder)()  # which imports what is needed
        library, command = (cpu_seconds(job("diagnose", "ridge", X, y, where)) for where in (None, folder))
    yield f"a 60 × 5,000 file as a command ({command:.1f} s), over the library", command / library, 1.5


def classes():
    for name in ("ridge", "knn"):
        peak = _printed_by(_PEAK_MEMORY.format(model=name), _HERE.parent / "src")
        yield f"{name} with 200 classes on 40,000 rows, the process's peak in GB", peak / 1e9, 1


def boosting():
    for rows, count in ((1_200, 0), (12_000, 0), (4_000, 2), (1_200, 30)):
        X, y = table(rows, 10, count)
        single = cpu_seconds(lambda X=X, y=y: bv.model("boosting", y).fit(X, y))
        whole, own, references = time_job(job("diagnose", "boosting", X, y))
        name = f"boosting on {rows:,} rows{f', {count} classes' if count else ''} ({whole:.0f} s)"
        yield f"{name}, in single fits", whole / single, 40
        yield "    the same, over the fits that it makes", whole / (own + references), 2


def growth():
    def cost(*shape):
        run = job("diagnose", "ridge", *table(*shape))
        return np.array([cpu_seconds(run), peak_bytes(run)])

    shapes = {"rows": ((5_000, 10), (50_000, 10)), "columns": ((1_000, 30), (1_000, 300))}
    for what, (small, large) in (shapes | {"classes": ((3_000, 10, 13), (3_000, 10, 130))}).items():
        time, memory = cost(*large) / cost(*small)
        yield f"ridge on ten times the {what}: time", time, 12
        yield f"ridge on ten times the {what}: memory", memory, 12


def million():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 20))
    y = X @ rng.normal(size=20) + rng.normal(size=len(X))
    tenth, whole = (cpu_seconds(lambda n=n: bv.diagnose(Ridge(), X[:n], y[:n])) for n in (100_000, len(X)))
    yield "Ridge() on 1,000,000 × 20, seconds", whole, 60
    yield "    the same, over the time for a tenth of the rows", whole / tenth, 12
    yield "    the same, extra memory over the data's", peak_bytes(lambda: bv.diagnose(Ridge(), X, y)) / X.nbytes, 4


def commands():
    with tempfile.TemporaryDirectory() as folder:
        bv.datasets.table("spam").to_csv(spam := Path(folder) / "spam.csv", index=False)
        lda = command_seconds("diagnose", spam, "--target=type", "--model=lda", "--jobs=1")
        yield "biasvar --help, seconds", command_seconds("--help"), 0.3
        yield "biasvar diagnose, lda on spam, seconds", lda, 10
        yield "biasvar demo, seconds", command_seconds("demo", "--out", folder), 60


def _printed_by(script, source):
    """The number that a new process prints, with biasvar taken from that folder."""
    settings = {"PYTHONPATH": os.pathsep.join(map(str, (source, _HERE))), "OMP_NUM_THREADS": "1"}
    ran = subprocess.run([sys.executable, "-c", script], env=os.environ | settings, stdout=subprocess.PIPE, check=True)
    return float(ran.stdout)


JOBS = {each.__name__: each for each in (forest, cheap, text, wide, classes, boosting, growth, million, commands)}


def main(names=()):
    print(f"{'Diagnosis':<78}{'Figure':>9}{'At most':>9}")
    with threadpool_limits(1):
        for name in names or JOBS:
            for label, figure, most in JOBS[name]():
                print(f"{label:<78}{figure:>9.3g}{most:>9g}{'  missed' * bool(figure > most)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
