"""One small result of each shape, made once."""

import warnings
from dataclasses import replace
from functools import cache

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv

matplotlib.use("agg")

SINE = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
ODD_NAMES = ["<script>alert(1)</script>", "$x$", "[bold]", "=1+1", "価格", "$\\bad{$"]


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 2)), columns=["a", "b"])
    return X, pd.Series(3 * X["a"] + X["b"] + rng.normal(size=120), name="price")


def odd():
    """Odd words wherever a user can put some."""
    X, y = table()
    model, y = SVR(), y.rename("$y$ <i>価格")
    curve = bv.validation_curve(model, X, y, param_name="C", param_range=range(1, len(ODD_NAMES) + 1), cv=3)
    words = " ".join(ODD_NAMES)
    provenance = replace(curve.provenance, source=words, call=f"biasvar '{words}'")
    findings = (bv.Finding("target_leak", f"Leak in {words}\x1b[2J"),)
    return replace(curve, values=ODD_NAMES, meanings=None, direction=0, provenance=provenance, findings=findings)


def boundary():
    problem = bv.Problem("1 / (1 + exp(-6*x2))", domain=[(-1, 1)] * 2, task="classification")
    sweep = {"param_name": "n_neighbors", "param_range": [15, 1]}
    return bv.simulate(KNeighborsClassifier(), problem, n=40, repeats=5, loss="zero-one", **sweep)


def several_inputs():
    problem = bv.Problem("x1 + x2*x3", domain=[(-1, 1)] * 3, noise=0.3)
    sweep = {"param_name": "max_depth", "param_range": [None, 1, -1, 3]}
    return bv.simulate(DecisionTreeRegressor(), problem, n=20, repeats=5, **sweep)


def grouped():
    return bv.learning_curve(Ridge(), *table(), groups=np.arange(120) // 4).answering([200], [1.5, 0.0])


def one_split():
    sweep = {"param_name": "kernel", "param_range": ["rbf", "no such kernel", "linear"]}
    return bv.validation_curve(SVR(), *table(), cv=ShuffleSplit(1, random_state=0), **sweep)


def degrees(n, values):
    return bv.simulate(bv.Polynomial(), SINE, n=n, param_name="degree", param_range=values)


def models():
    """With odd names, a grid for one model and none for another, and every other axis."""
    named = {"_$x$ <i>": bv.Polynomial(), "</script>": KNeighborsRegressor(), "line": bv.Polynomial(1)}
    grids = {"_$x$ <i>": {"degree": [1, 3, 9], "alpha": [0.001, 1]}, "</script>": {"n_neighbors": [1, 3, 99]}}
    return bv.simulate(named, SINE, n=[12, 40], noise=[0.1, 0.5], param_grid=grids)


def shifted():
    """At the highest degree the bias cannot be estimated."""
    problem = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, test_design=(0, 1.2))
    return bv.simulate(bv.Polynomial(), problem, n=15, param_name="degree", param_range=[1, 3, 5, 9], repeats=100)


RECIPES = {
    "models": models,
    "shifted": shifted,
    "sine": lambda: degrees(12, range(1, 12)),
    "sizes": lambda: degrees([12, 40, 160], [1, 3, 5]),
    "single": lambda: bv.simulate(bv.Polynomial(1), bv.Problem("sin(pi*x)", domain=(-1, 1)), n=2),
    "boundary": boundary,
    "several_inputs": several_inputs,
    "diagnosis": lambda: bv.diagnose(DecisionTreeRegressor(), *table(), cv=3),
    "exact_fit": lambda: bv.decompose(LinearRegression(), table()[0], table()[0]["a"] * 2, cv=3),
    "comparison": lambda: bv.compare({"$x$": Ridge(), "=1+1": KNeighborsRegressor(1)}, *table(), cv=3),
    "learning": lambda: bv.learning_curve(Ridge(), *table(), scoring=["r2", "mae"], holdout=0.2),
    "grouped": grouped,
    "one_split": one_split,
    "odd": odd,
}


def leak():
    X, y = table()
    return bv.diagnose(Ridge(), X.assign(part=y - X["b"], rest=X["b"] + 1), y, budget=8)


def recall():
    """The longest first screen: a metric apart from the terms' loss, and a long name."""
    X, y = bv.datasets.load("spam")
    X, y = X[::8], y[::8].rename("kind_of_message_as_the_reader_marked_it")
    return bv.diagnose(bv.model("lda", y), X, y, scoring="recall", budget=8)


def long_names():
    names = [f"ridge_regression_with_standardised_features_{word}_alpha_and_an_intercept" for word in ("low", "big")]
    return bv.compare({names[0]: Ridge(), names[1]: Ridge(2), "stiff": Ridge(1e6)}, *table(), cv=3)


FURTHER_RECIPES = {
    "leak": leak,
    "recall": recall,
    "long_names": long_names,
    "selection": lambda: bv.selection(bv.Polynomial(), SINE, n=12, param_range=range(1, 6), repeats=50),
    "statistic": lambda: bv.simulate_statistic(
        {"mean": np.mean, "median": np.median}, "poisson(2)", truth=2, n=[5, 40], repeats=99
    ),
    "grid": lambda: bv.validation_curve(
        KNeighborsRegressor(), *table(), param_grid={"p": [1, 2], "n_neighbors": [1, 9]}, scoring=["r2", "mae", "rmse"]
    ),
    "stability": lambda: bv.stability(Ridge(), *table(), threshold=0),
}


@cache
def made(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return (RECIPES | FURTHER_RECIPES)[name]()


@pytest.fixture(scope="session")
def example():
    return made


@pytest.fixture(params=RECIPES)
def name(request):
    return request.param


@pytest.fixture(params=RECIPES | FURTHER_RECIPES)
def any_name(request):
    return request.param


@pytest.fixture
def odd_names():
    return ODD_NAMES


@pytest.fixture(scope="session")
def page_of(tmp_path_factory):
    @cache
    def written(name):
        path = tmp_path_factory.mktemp("pages") / f"{name}.html"
        made(name).save(path)
        return path

    return written
