"""Whole diagnoses: beside the tools that one replaces, as a process, and at scale."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from clock import command_seconds, peak_bytes, seconds
from sklearn import model_selection
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

import biasvar as bv


def measure():
    """(job, peer seconds, our seconds, target ratio)"""
    from mlxtend.evaluate import bias_variance_decomp

    X, y = bv.datasets.load("houses")
    X, y, forest = pd.get_dummies(X).to_numpy(dtype=float), y.to_numpy(dtype=float), RandomForestRegressor()
    depths = {"param_name": "max_depth", "param_range": [2, 4, 6, 8, 10, 12, 16, 20]}

    def peers():
        model_selection.learning_curve(forest, X, y)
        model_selection.validation_curve(forest, X, y, **depths)
        X_train, X_test, y_train, y_test = model_selection.train_test_split(X, y, random_state=0)
        bias_variance_decomp(forest, X_train, y_train, X_test, y_test, loss="mse")

    ours = seconds(lambda: bv.diagnose(forest, X, y, **depths))
    return [("diagnose a forest on houses, against two curves and mlxtend", seconds(peers), ours, 3)]


def budgets():
    """(job, figure, most allowed)"""
    with tempfile.TemporaryDirectory() as folder:
        spam = Path(folder) / "spam.csv"
        bv.datasets.table("spam").to_csv(spam, index=False)
        yield "biasvar --help, seconds", command_seconds("--help"), 0.3
        yield (
            "biasvar diagnose, lda on spam, seconds",
            command_seconds("diagnose", spam, "--target=type", "--model=lda"),
            10,
        )
        yield "biasvar demo, seconds", command_seconds("demo", "--out", folder), 60
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 20))
    y = X @ rng.normal(size=20) + rng.normal(size=len(X))
    tenth, whole = (seconds(lambda n=n: bv.diagnose(Ridge(), X[:n], y[:n])) for n in (100_000, len(X)))
    yield "diagnose ridge on 1,000,000 × 20, seconds", whole, 60
    yield "the same, over the time for a tenth of the rows", whole / tenth, 12
    yield "the same, extra memory over the data's", peak_bytes(lambda: bv.diagnose(Ridge(), X, y)) / X.nbytes, 4
