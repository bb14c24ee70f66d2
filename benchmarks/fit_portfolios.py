"""Picks each booster's portfolio on the tuning tables: the few settings that, between them, leave the least error.

    python benchmarks/fit_portfolios.py TABLES [BOOSTER ...]

A diagnosis picks from a portfolio on few rows, so a setting that wins there by luck does harm. Here too, the pick is
made on as many rows as were trained on, and scored on others. It prints rows for
src/biasvar/learners/families/portfolios.py. Losses are cached in benchmarks/.cache/portfolios.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from scipy.stats import qmc
from tuning import BOOSTERS, default, two_class_or_regression
from yardstick.fitting import cached
from yardstick.tables import TUNING

from biasvar.core.dataset import Dataset
from biasvar.core.splits import Split
from biasvar.engine.executor import Executor
from biasvar.engine.fits import Fit, Readout
from biasvar.engine.predicting import predict
from biasvar.learners.families import portfolios
from biasvar.learners.learner import Learner

CACHE = Path(__file__).parent / ".cache" / "portfolios"
SIZES, TEST_ROWS, PICKS = (800, 2_000), 3_300, 40
_SHARED = {
    "colsample_bytree": (0.4, 0.7, 1.0, 1.0),
    "reg_lambda": (0.1, 1.0, 5.0, 20.0),
    "subsample": (0.5, 0.8),
    "learning_rate": (0.02, 0.03, 0.05, 0.1),
}
SPACES = {
    "LightGBM": {
        "num_leaves": (4, 8, 16, 40),
        "min_child_samples": (2, 5, 10, 20),
        "extra_trees": (False, True),
        **_SHARED,
    },
    "XGBoost": {
        "max_depth": (2, 3, 4, 5, 6, 8),
        "min_child_weight": (1, 1, 3, 10),
        "colsample_bynode": (0.4, 1.0),
        "max_bin": (32, 256),
        **_SHARED,
    },
    "CatBoost": {
        "depth": (2, 3, 4, 5, 6, 7),
        "l2_leaf_reg": (0.3, 1.0, 3.0, 10.0),
        "random_strength": (0.1, 1.0, 5.0),
        "border_count": (32, 128),
        "grow_policy": ("SymmetricTree", "SymmetricTree", "SymmetricTree", "Depthwise"),
        "learning_rate": (0.03, 0.05, 0.08, 0.12),
    },
}
PORTFOLIOS = {"LightGBM": portfolios.LIGHTGBM, "XGBoost": portfolios.XGBOOST, "CatBoost": portfolios.CATBOOST}
POOLS = {"LightGBM": 48, "XGBoost": 48, "CatBoost": 16}


def pool(booster):
    """Settings that are spread evenly over the space."""
    space = SPACES[booster]
    points = qmc.Sobol(len(space), seed=0).random(POOLS[booster])
    return [
        {name: values[int(at * len(values))] for (name, values), at in zip(space.items(), point, strict=True)}
        for point in points
    ]


def row_losses(table, rows, learner):
    """Values of the sweep × test rows: squared error, or the Brier score."""
    test, classes = table.test[:TEST_ROWS], np.arange(2) if table.classes else None
    readout = Readout(keep="predict_proba" if table.classes else "predict")
    with Executor(None, False, None) as executor:
        fits = [Fit(Split(table.pool[:rows], test), 0)]
        made = predict(executor, Dataset(table.X, table.y, classes), learner, fits, readout, "Portfolios")
    return np.square(made.outputs[0][..., -1] - table.y[test]).astype(np.float32)


def losses_of_pool(table, rows, booster):
    """Settings × rounds × test rows, as shares of the error of the library's defaults."""
    portfolio, model = PORTFOLIOS[booster], default(table, booster)
    learners = (
        Learner.of(default(table, booster).set_params(**portfolio.settings[0] | settings)) for settings in pool(booster)
    )
    losses = [row_losses(table, rows, learner.swept(portfolio.swept, portfolio.values)) for learner in learners]
    return np.array(losses) / row_losses(table, rows, Learner.of(model)).mean()


def picked_and_scored(losses, rows):
    """Two arrays of picks × settings: the least mean loss on some rows, and that of the same rounds on the others."""
    rng, count = np.random.default_rng(0), min(rows, losses.shape[-1] // 2)
    chosen = np.array([rng.permutation(losses.shape[-1]) < count for _ in range(PICKS)])
    seen, unseen = (np.moveaxis(losses @ part.T / part[0].sum(), -1, 0) for part in (chosen, ~chosen))
    return seen.min(axis=-1), np.take_along_axis(unseen, seen.argmin(axis=-1)[..., None], axis=-1)[..., 0]


def mean_gain(seen, unseen, members):
    return 1 - np.take_along_axis(unseen[:, members], seen[:, members].argmin(axis=1)[:, None], axis=1).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="the folder of large tables")
    parser.add_argument("boosters", nargs="*", default=list(BOOSTERS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = two_class_or_regression(TUNING, options.folder)
    for booster in options.boosters:
        picks = []
        for number, table in enumerate(tables):
            rows = SIZES[number % len(SIZES)]
            losses = cached(CACHE / table.name / f"{booster}.pkl", losses_of_pool, table, rows, booster)
            picks.append(picked_and_scored(losses, rows))
        (seen, unseen), members = np.concatenate(picks, axis=1), []
        for _ in PORTFOLIOS[booster].settings:
            others = [at for at in range(POOLS[booster]) if at not in members]
            members.append(max(others, key=lambda at: mean_gain(seen, unseen, [*members, at])))
            print(booster, pool(booster)[members[-1]], f"mean gain {mean_gain(seen, unseen, members):.4f}")


if __name__ == "__main__":
    main()
