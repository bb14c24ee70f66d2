"""A diagnosis's advice within a booster's own family, against 50 trials of Optuna with three folds.

    python benchmarks/tuning.py TABLES [--tuning] [--tables N] [--boosters NAME ...]

Both start from the library's defaults, and are scored on rows that neither saw. Times are CPU seconds on one thread.
Each case is cached in benchmarks/.cache/tuning.
"""

import argparse
import time
import warnings
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import optuna
import pandas as pd
import xgboost
from sklearn.base import clone
from sklearn.model_selection import KFold
from yardstick.fitting import as_targets, cached, fitted, predicted
from yardstick.tables import HELD_OUT, TUNING, Table

import biasvar as bv

CACHE = Path(__file__).parent / ".cache" / "tuning"
ROWS, TRIALS = 1_200, 50
BOOSTERS = {
    "LightGBM": (lightgbm.LGBMRegressor, lightgbm.LGBMClassifier, {"verbose": -1, "n_jobs": 1}),
    "XGBoost": (xgboost.XGBRegressor, xgboost.XGBClassifier, {"n_jobs": 1}),
    "CatBoost": (
        catboost.CatBoostRegressor,
        catboost.CatBoostClassifier,
        {"verbose": 0, "thread_count": 1, "allow_writing_files": False},
    ),
}


def suggested(trial, booster):
    """The ranges that the libraries' own guides to tuning speak of."""
    settings = {
        "n_estimators": trial.suggest_int("n_estimators", 30, 800, log=True),
        "learning_rate": trial.suggest_float("learning_rate", 0.01, 0.3, log=True),
        "reg_lambda": trial.suggest_float("reg_lambda", 0.01, 30, log=True),
    }
    if booster == "CatBoost":
        strength = trial.suggest_float("random_strength", 0.1, 10, log=True)
        return settings | {"depth": trial.suggest_int("depth", 2, 8), "random_strength": strength}
    settings |= {name: trial.suggest_float(name, 0.4, 1) for name in ("subsample", "colsample_bytree")}
    if booster == "XGBoost":
        weight = trial.suggest_float("min_child_weight", 0.5, 30, log=True)
        return settings | {"max_depth": trial.suggest_int("max_depth", 2, 10), "min_child_weight": weight}
    leaves, least = (
        trial.suggest_int("num_leaves", 3, 128, log=True),
        trial.suggest_int("min_child_samples", 2, 100, log=True),
    )
    return settings | {"num_leaves": leaves, "min_child_samples": least, "subsample_freq": 1}


def error(model, table, train, test):
    """Squared error, or the Brier score."""
    model = fitted(model, table.X[train], table.y[train], 0)
    return np.square(predicted(model, table.X[test], table.classes) - as_targets(table.y[test], table.classes)).mean()


def two_class_or_regression(names, folder):
    """With more classes a booster grows a tree for each in every round, which costs several times as much."""
    return [table for name in names if (table := Table(name, folder)).classes <= 2]


def default(table, booster):
    *kinds, quiet = BOOSTERS[booster]
    return kinds[table.task == "classification"](**quiet)


def by_optuna(table, booster):
    model, folds = default(table, booster), list(KFold(3).split(table.pool[:ROWS]))

    def tuned(trial):
        return clone(model).set_params(**suggested(trial, booster))

    started, study = time.process_time(), optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(lambda trial: np.mean([error(tuned(trial), table, *fold) for fold in folds]), n_trials=TRIALS)
    seconds, sample = time.process_time() - started, (table.pool[:ROWS], table.test)
    before = error(model, table, *sample)
    return {
        "before": before,
        "optuna_gain": 1 - error(tuned(study.best_trial), table, *sample) / before,
        "optuna_seconds": seconds,
    }


def by_diagnosis(table, booster):
    started, model, sample = time.process_time(), default(table, booster), table.pool[:ROWS]
    diagnosis = bv.diagnose(model, table.X[sample], table.y[sample])
    seconds = time.process_time() - started
    advised = next(
        (advice.estimator for advice in diagnosis.measured_advice if advice.kind in ("tuning", "parameter")), model
    )
    return {"after": error(advised, table, sample, table.test), "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="the folder of large tables")
    parser.add_argument("--tuning", action="store_true", help="use the tables that constants were fitted on")
    parser.add_argument("--tables", type=int, default=12, help="how many, evenly spaced in their list")
    parser.add_argument("--boosters", nargs="+", choices=BOOSTERS, default=list(BOOSTERS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    tables = two_class_or_regression(TUNING if options.tuning else HELD_OUT, options.folder)
    rows = pd.DataFrame(
        {"booster": booster, "table": table.name}
        | cached(CACHE / table.name / f"{booster} optuna.pkl", by_optuna, table, booster)
        | cached(CACHE / table.name / f"{booster} diagnosis.pkl", by_diagnosis, table, booster)
        for booster in options.boosters
        for table in (tables[at] for at in np.linspace(0, len(tables) - 1, options.tables).round().astype(int))
    ).assign(gain=lambda frame: 1 - frame["after"] / frame["before"])
    print(rows.drop(columns=["before", "after"]).round(3).to_string(index=False))
    sums = rows.groupby("booster").sum(numeric_only=True)
    print(
        pd.DataFrame(
            {"gain": sums["gain"] / sums["optuna_gain"], "time": sums["seconds"] / sums["optuna_seconds"]}
        ).round(2)
    )


if __name__ == "__main__":
    main()
