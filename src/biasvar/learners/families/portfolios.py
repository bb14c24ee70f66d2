"""For the families that need several settings changed together: a few that span the useful range.

They are raced on the diagnosis's folds, each read at every value of one parameter. A small budget takes the first few.
benchmarks/fit_portfolios.py picked those of the ensembles. The others are small grids.
"""

import math
from collections.abc import Callable

from biasvar.learners.families.record import Features, Portfolio, Settings

_ROUNDS = (10, 20, 35, 50, 75, 100, 150, 200, 275, 375, 500, 700, 1000)
_USUAL_ROUNDS = 200
_TIMES_THE_FEATURES = 4


def _table(*names: str, rows: list[tuple[object, ...]], **common: object) -> tuple[Settings, ...]:
    return tuple(dict(zip(names, row, strict=True)) | common for row in rows)


def _boosted(rounds: str, settings: tuple[Settings, ...], most: int = _ROUNDS[-1]) -> Portfolio:
    return Portfolio(settings, rounds, tuple(value for value in _ROUNDS if value <= most), _USUAL_ROUNDS, boosts=True)


LIGHTGBM = _boosted(
    "n_estimators",
    _table(
        "learning_rate", "num_leaves", "min_child_samples", "extra_trees", "reg_lambda", "colsample_bytree",
        "subsample",
        rows=[
            (0.05, 16, 2, True, 1.0, 1.0, 0.8),
            (0.02, 8, 2, False, 1.0, 1.0, 0.8),
            (0.02, 40, 2, True, 0.1, 1.0, 0.5),
            (0.05, 8, 2, False, 5.0, 0.4, 0.5),
            (0.03, 40, 2, False, 1.0, 1.0, 0.5),
            (0.03, 4, 2, True, 5.0, 0.7, 0.8),
        ],
        subsample_freq=1, max_depth=-1,
    ),
)  # fmt: skip
XGBOOST = _boosted(
    "n_estimators",
    _table(
        "learning_rate", "max_depth", "min_child_weight", "reg_lambda", "colsample_bytree", "colsample_bynode",
        "subsample",
        rows=[
            (0.03, 4, 1, 5.0, 1.0, 1.0, 0.8),
            (0.02, 8, 1, 5.0, 1.0, 1.0, 0.5),
            (0.03, 5, 1, 1.0, 0.4, 0.4, 0.5),
            (0.1, 3, 10, 5.0, 1.0, 1.0, 0.8),
            (0.02, 8, 1, 0.1, 1.0, 1.0, 0.5),
            (0.05, 8, 10, 5.0, 1.0, 1.0, 0.5),
        ],
    ),
)  # fmt: skip
CATBOOST = _boosted(
    "iterations",
    _table(
        "learning_rate", "depth", "l2_leaf_reg", "random_strength",
        rows=[
            (0.05, 6, 1.0, 1.0),
            (0.03, 8, 3.0, 5.0),
            (0.08, 5, 1.0, 0.1),
            (0.05, 8, 10.0, 1.0),
            (0.05, 4, 10.0, 5.0),
        ],
        border_count=128,
    ),
)  # fmt: skip
HISTOGRAM_BOOSTING = _boosted(
    "max_iter",
    _table(
        "max_leaf_nodes", "min_samples_leaf", "max_features", "l2_regularization", "learning_rate",
        rows=[
            (16, 5, 0.6, 1.0, 0.15),
            (8, 10, 0.3, 0.0, 0.15),
            (31, 5, 0.3, 1.0, 0.05),
            (16, 2, 1.0, 10.0, 0.1),
            (4, 10, 0.3, 10.0, 0.05),
        ],
        max_depth=None,
    ),
    most=200,
)  # fmt: skip
GRADIENT_BOOSTING = _boosted(
    "n_estimators",
    _table(
        "max_depth", "min_samples_leaf", "max_features", "learning_rate",
        rows=[(4, 5, 0.6, 0.1), (7, 2, 0.6, 0.03), (5, 20, 0.3, 0.1), (2, 20, 0.6, 0.05)],
        subsample=0.7,
    ),
    most=275,
)  # fmt: skip
FOREST = Portfolio(_table("max_features", "min_samples_leaf", rows=[(0.7, 2), (0.5, 15), (0.35, 1)], max_depth=None))
TREE = Portfolio(
    _table("min_samples_leaf", rows=[(3,), (10,), (30,)], max_leaf_nodes=None, ccp_alpha=0.0),
    "max_depth", (2, 3, 4, 5, 6, 8, 10, 15), 8,
)  # fmt: skip
NEIGHBOURS = Portfolio(
    _table("weights", "p", rows=[("uniform", 1), ("distance", 2), ("distance", 1)]),
    "n_neighbors", (2, 3, 5, 7, 10, 15, 20, 30, 50, 100), 10,
)  # fmt: skip


def forest(settings: Settings, features: Callable[[], Features]) -> Portfolio:
    """A tree's time grows with the features that it tries, so a forest that tries few is not made to try most."""
    own = settings["max_features"]
    if own is not None and not isinstance(own, float):
        count = features().count
        tried = {"sqrt": math.sqrt(count), "log2": math.log2(count + 1)}[own] if isinstance(own, str) else own
        own = tried / count
    scale = min(_TIMES_THE_FEATURES * (own or 1) / max(each["max_features"] for each in FOREST.settings), 1)
    return Portfolio(tuple({**each, "max_features": _round(scale * each["max_features"])} for each in FOREST.settings))


def support_vectors(settings: Settings, features: Callable[[], Features]) -> Portfolio:
    """Around the model's own C and gamma. A wider kernel goes with a weaker penalty."""
    if settings["kernel"] != "rbf":
        return Portfolio(())
    if isinstance(gamma := settings["gamma"], str):  # What "scale" comes to.
        seen = features()
        gamma = 1 / (seen.count * seen.variance)
    factors = [(1, 0.2), (30, 0.05), (10, 0.3), (1, 4), (10, 3)]
    return Portfolio(tuple({"C": _round(settings["C"] * c), "gamma": _round(gamma * width)} for c, width in factors))


def perceptron(settings: Settings, features: Callable[[], Features]) -> Portfolio:
    sizes = settings["hidden_layer_sizes"]
    widest = max(sizes, default=16) if isinstance(sizes, list | tuple) else sizes
    rows: list[tuple[object, ...]] = [((max(widest // 4, 4),), 1.0), ((widest,), 10.0), ((max(widest, 32),) * 2, 0.1)]
    faster = {"learning_rate_init": _round(3 * settings["learning_rate_init"])} if settings["solver"] != "lbfgs" else {}
    return Portfolio(_table("hidden_layer_sizes", "alpha", rows=rows, **faster))


def skorch_network(settings: Settings, features: Callable[[], Features]) -> Portfolio:
    """The module is the user's own, so only its training can be changed."""
    rate = settings.get("optimizer__lr") or settings["lr"]
    rows: list[tuple[object, ...]] = [(_round(rate / 4), 0.0), (rate, 0.01), (_round(4 * rate), 0.001)]
    epochs = settings["max_epochs"]
    values = tuple(sorted({max(epochs // 2, 1), epochs, 2 * epochs}))
    name = "optimizer__lr" if settings.get("optimizer__lr") else "lr"
    return Portfolio(_table(name, "optimizer__weight_decay", rows=rows), "max_epochs", values, epochs)


def _round(value: float) -> float:
    return float(f"{value:.2g}")
