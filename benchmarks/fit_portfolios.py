"""Picks each ensemble's portfolio on the tuning tables: the few settings that, between them, leave the least error.

    python benchmarks/fit_portfolios.py TABLES [FAMILY ...]

A diagnosis picks from a portfolio on few rows, so a setting that wins there by luck does harm. Here too, the pick is
made on as many rows as were trained on, and scored on others. It prints rows for
src/biasvar/learners/families/portfolios.py. Losses are cached in benchmarks/.cache/portfolios.
"""

import argparse
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import qmc
from sklearn import ensemble
from tuning import BOOSTERS
from yardstick.fitting import cached
from yardstick.tables import TUNING, Table, TwoClassTable

from biasvar.core.dataset import Dataset
from biasvar.core.splits import Split
from biasvar.engine.executor import Executor
from biasvar.engine.fits import Fit, Readout
from biasvar.engine.predicting import predict
from biasvar.learners.families import portfolios
from biasvar.learners.families.record import Portfolio
from biasvar.learners.learner import Learner

CACHE = Path(__file__).parent / ".cache" / "portfolios"
SIZES, TEST_ROWS, PICKS = (800, 2_000), 3_300, 40


@dataclass(frozen=True)
class Family:
    portfolio: Portfolio
    models: tuple
    """The regressor, the classifier, and settings that keep them quiet."""
    pool_size: int
    space: dict

    @property
    def common(self):
        """What every setting of the portfolio has in common, outside the space."""
        first, *others = self.portfolio.settings
        shared = (name for name in first if all(other[name] == first[name] for other in others))
        return {name: first[name] for name in shared if name not in self.space}

    def default(self, table):
        *kinds, quiet = self.models
        return kinds[table.task == "classification"](**quiet)

    def pool(self):
        """Settings that are spread evenly over the space."""
        points = qmc.Sobol(len(self.space), seed=0).random(self.pool_size)
        return [
            {name: values[int(at * len(values))] for (name, values), at in zip(self.space.items(), point, strict=True)}
            for point in points
        ]


# No space has coarser bins than 128. They help a little on most tables, but ruin one with a finely graded feature.
_SHARED = {
    "colsample_bytree": (0.4, 0.7, 1.0, 1.0),
    "reg_lambda": (0.1, 1.0, 5.0, 20.0),
    "subsample": (0.5, 0.8),
    "learning_rate": (0.02, 0.03, 0.05, 0.1),
}
FAMILIES = {
    "LightGBM": Family(
        portfolios.LIGHTGBM, BOOSTERS["LightGBM"], 48,
        {"num_leaves": (4, 8, 16, 40), "min_child_samples": (2, 5, 10, 20), "extra_trees": (False, True), **_SHARED},
    ),
    "XGBoost": Family(
        portfolios.XGBOOST, BOOSTERS["XGBoost"], 48,
        {"max_depth": (2, 3, 4, 5, 6, 8), "min_child_weight": (1, 1, 3, 10), "colsample_bynode": (0.4, 1.0), **_SHARED},
    ),
    "CatBoost": Family(
        portfolios.CATBOOST, BOOSTERS["CatBoost"], 24,
        {
            "depth": (2, 4, 5, 6, 7, 8),
            "l2_leaf_reg": (0.1, 1.0, 3.0, 10.0),
            "random_strength": (0.1, 1.0, 5.0),
            "learning_rate": (0.03, 0.05, 0.08),
            "border_count": (128,),
        },
    ),
    "histogram-boosting": Family(
        portfolios.HISTOGRAM_BOOSTING,
        (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier, {}), 24,
        {
            "max_leaf_nodes": (4, 8, 16, 31),
            "min_samples_leaf": (2, 5, 10, 30),
            "max_features": (0.3, 0.6, 1.0),
            "l2_regularization": (0.0, 1.0, 10.0),
            "learning_rate": (0.05, 0.1, 0.15),
        },
    ),
    "gradient-boosting": Family(
        portfolios.GRADIENT_BOOSTING, (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier, {}), 16,
        {
            "max_depth": (2, 4, 5, 7),
            "min_samples_leaf": (2, 5, 10, 20),
            "max_features": (0.3, 0.6),
            "learning_rate": (0.03, 0.05, 0.1),
        },
    ),
    "forest": Family(
        portfolios.FOREST, (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, {}), 16,
        {"max_features": (0.2, 0.35, 0.5, 0.7), "min_samples_leaf": (1, 2, 5, 15)},
    ),
}  # fmt: skip


def tasks(folder):
    """Tables of more than two classes are cut down to two, since a booster grows a tree for each class."""
    tables = (Table(name, folder) for name in TUNING)
    return [table if table.classes <= 2 else TwoClassTable(table.name, folder) for table in tables]


def row_losses(table, rows, learner):
    """Values of the sweep × test rows: squared error, or the Brier score."""
    test, classes = table.test[:TEST_ROWS], np.arange(2) if table.classes else None
    readout = Readout(keep="predict_proba" if table.classes else "predict")
    with Executor(None, False, None) as executor:
        fits = [Fit(Split(table.pool[:rows], test), 0)]
        made = predict(executor, Dataset(table.X, table.y, classes), learner, fits, readout, "Portfolios")
    return np.square(made.outputs[0][..., -1] - table.y[test]).astype(np.float32)


def losses_of_pool(table, rows, family):
    """Settings × rounds × test rows, as shares of the error of the library's defaults."""
    portfolio, losses = family.portfolio, []
    for settings in family.pool():
        learner = Learner.of(family.default(table).set_params(**family.common, **settings))
        swept = learner.swept(portfolio.swept, portfolio.values) if portfolio.swept else learner
        losses.append(row_losses(table, rows, swept))
    return np.array(losses) / row_losses(table, rows, Learner.of(family.default(table))).mean()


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
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = tasks(options.folder)
    for name in options.families:
        family, picks = FAMILIES[name], []
        for number, table in enumerate(tables):
            rows = SIZES[number % len(SIZES)]
            losses = cached(CACHE / table.name / f"{name}.pkl", losses_of_pool, table, rows, family)
            picks.append(picked_and_scored(losses, rows))
        (seen, unseen), members = np.concatenate(picks, axis=1), []
        for _ in family.portfolio.settings:
            others = [at for at in range(family.pool_size) if at not in members]
            members.append(max(others, key=lambda at: mean_gain(seen, unseen, [*members, at])))
            print(name, family.pool()[members[-1]], f"mean gain {mean_gain(seen, unseen, members):.4f}")


if __name__ == "__main__":
    main()
