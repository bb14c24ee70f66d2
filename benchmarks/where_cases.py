"""The cases of where.py: a fault in a subsample of a table, and the predictions that a diagnosis makes on it."""

import pickle
import warnings
import zlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from leaks import subsample, tables
from where_faults import FAULTS

import biasvar as bv
from biasvar.core.dataset import Dataset
from biasvar.engine.executor import Executor
from biasvar.tables.criterion import Criterion
from biasvar.tables.inputs import dataset_for, plan_for, subject_of
from biasvar.tables.locating.residuals import Residuals
from biasvar.tables.measurements import measure
from biasvar.tables.options import Options
from biasvar.tables.trainer import Trainer

ROWS = 1500
MODELS = {
    "linear": ("linear", {}),
    "spline": ("spline", {}),
    "knn": ("knn", {"n_neighbors": 15}),
    "stumps": ("boosting", {"max_depth": 1, "max_iter": 40, "learning_rate": 0.4}),
    "boosting": ("boosting", {"max_depth": 4, "max_iter": 40, "learning_rate": 0.15}),
}
FAMILIES = {
    "noise": ("linear", "knn", "boosting"),
    "bias": ("linear", "spline", "stumps"),
    "variance": ("linear", "spline"),
    "even": ("linear", "knn", "boosting"),
    "curve": ("linear", "knn"),
    "interaction": ("linear", "spline", "stumps"),
    "flipped": ("linear", "boosting"),
    "drawn": ("linear", "boosting"),
    "as given": ("linear",),
}
"""The models that each fault is planted for. One that can learn an effect has no fault to find."""


@dataclass(frozen=True, eq=False)
class Case:
    table: str
    fault: str
    family: str
    dataset: Dataset
    residuals: Residuals
    truth: Any


def diagnosed(X, y, task, families):
    """The dataset, its columns that no rule may use, and each family's residuals. All share the references' fits."""
    options, measured, residuals = Options(cv=3, task=task), None, {}
    for family in families:
        name, settings = MODELS[family]
        subject = subject_of(bv.model(name, y, task=task, **settings))
        dataset = dataset_for([subject], X, y, options)
        plan = plan_for([subject], dataset, options)
        plan = replace(plan, fits=tuple(fit for fit in plan.fits if fit.pieces <= 2))
        with Executor(1, False, None) as executor, warnings.catch_warnings(action="ignore"):
            trainer = Trainer.of(executor, dataset, subject, plan, np.nan)
            # The references' own learning curve has no part in where the error is.
            with mock.patch("biasvar.tables.measurements.predict_references_on_quarters", return_value={}):
                measured = measure(trainer, plan, Criterion.of(subject, dataset, None), earlier=measured)
        residuals[family] = Residuals.of(measured)
    return dataset, measured.suspects.columns, residuals


def halved(folder, wanted):
    """The tables of one half. Within each task they go to the two halves in turn."""
    seen = Counter()
    for name, whole, target, task in tables(folder):
        if ("tuning", "held-out")[seen[task] % 2] == wanted:
            yield name, whole, target.astype(float if task == "regression" else str), task
        seen[task] += 1


def cases(folder, store, faults, half, draws=1):
    Path(store).mkdir(exist_ok=True)
    for name, whole, target, task in halved(folder, half):
        for fault, draw in ((fault, draw) for fault in faults for draw in range(draws)):
            path = Path(store) / f"{half}.{name}.{fault}.{draw}.pickle"
            if not path.exists():
                rng = np.random.default_rng([zlib.crc32(f"{name} {fault}".encode()), draw])
                planted = FAULTS[fault](*subsample(whole, target, ROWS, rng), rng)
                path.write_bytes(
                    pickle.dumps(planted and (*diagnosed(*planted[:2], task, FAMILIES[fault]), planted[2]))
                )
            if stored := pickle.loads(path.read_bytes()):
                dataset, left_out, by_family, truth = stored
                features = by_family["linear"].with_features(dataset, left_out).features
                for family, residuals in by_family.items():
                    yield Case(name, fault, family, dataset, replace(residuals, features=features), truth)
