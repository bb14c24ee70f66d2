"""The large real tables, the models that are diagnosed on them, and which of both are kept out of tuning."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree

from biasvar.estimators.encoding import TableEncoder
from yardstick.truths import true_terms

QUANTITIES = [
    "bike",
    "california",
    "cps_earnings",
    "cpssw8",
    "deliveries",
    "diamonds",
    "elevators",
    "gss_vocab",
    "hotel_rates",
    "house_16h",
    "kin40k",
    "loan_rates",
    "nls_wages",
    "pol",
    "protein",
    "vic_electricity",
    "vietnam_pharmacy",
    "youth_weight",
]
CLASSES = [
    "adult",
    "car_claims",
    "connect4",
    "drug_sentences",
    "fertility",
    "happiness",
    "letter",
    "magic",
    "mothers_work",
    "nursery",
    "pendigits",
    "sleep",
    "taxi_tips",
]
# Of each kind, in alphabetical order, every other table. The rule was fixed before any result was seen.
TUNING, HELD_OUT = QUANTITIES[::2] + CLASSES[::2], QUANTITIES[1::2] + CLASSES[1::2]
NOISELESS = ("connect4", "nursery")
"""A solved game, and a table made by rules."""
IMBALANCED = ("car_claims", "connect4", "happiness", "taxi_tips")

SIZES = (400, 1_600, 6_400)
MOST_TEST_ROWS = 6_000
MOST_ROWS_FOR_UNSEEN_MODELS = 1_600

BOOSTING = {"n_estimators": 50, "learning_rate": 0.15, "max_bin": 63, "verbose": -1, "n_jobs": 1}
_NETWORK = {"hidden_layer_sizes": (24,), "alpha": 3.0, "solver": "lbfgs", "max_iter": 50}
MODELS = {
    "linear": (linear_model.Ridge(), linear_model.LogisticRegression(max_iter=200, tol=1e-3)),
    "neighbours": (neighbors.KNeighborsRegressor(10), neighbors.KNeighborsClassifier(10)),
    "tree, depth 4": (tree.DecisionTreeRegressor(max_depth=4), tree.DecisionTreeClassifier(max_depth=4)),
    "tree, full": (tree.DecisionTreeRegressor(), tree.DecisionTreeClassifier()),
    "forest": (ensemble.RandomForestRegressor(25, max_features=1 / 3), ensemble.RandomForestClassifier(25)),
    "boosting": (LGBMRegressor(**BOOSTING), LGBMClassifier(**BOOSTING)),
}
CLASS_WEIGHTED = {"boosting, class-weighted": (None, LGBMClassifier(class_weight="balanced", **BOOSTING))}
# Few tuning tables are imbalanced, so on those with two classes this gives more learning curves that rise.
OVERWEIGHTED = {"boosting, weighted 12 to 1": (None, LGBMClassifier(class_weight={0: 12, 1: 1}, **BOOSTING))}
UNSEEN_MODELS = {
    "network": (neural_network.MLPRegressor(**_NETWORK), neural_network.MLPClassifier(**_NETWORK)),
    "svm": (svm.SVR(), svm.SVC()),
}


@dataclass(frozen=True)
class Table:
    """Some of its rows are kept for testing. Disjoint samples of the rest, the pool, are independent training sets."""

    name: str
    folder: Path

    @property
    def is_tuning(self):
        return self.name in TUNING

    @property
    def is_noiseless(self):
        return self.name in NOISELESS

    @property
    def task(self):
        return "classification" if self.name in CLASSES else "regression"

    @cached_property
    def _shuffled(self):
        rows = pd.read_csv(self.folder / f"{self.name}.csv.gz")
        return rows.sample(frac=1, random_state=zlib.crc32(self.name.encode()), ignore_index=True)

    @cached_property
    def frame(self):
        return self._shuffled.iloc[:, :-1]

    @cached_property
    def X(self):
        """Encoded once for all the fits. That uses no target, so it leaks nothing."""
        return TableEncoder().fit_transform(self.frame)

    @cached_property
    def y(self):
        target = self._shuffled.iloc[:, -1]
        if self.task == "classification":
            return pd.factorize(target, sort=True)[0]
        return ((target - target.mean()) / target.std()).to_numpy()

    @property
    def classes(self):
        return int(self.y.max()) + 1 if self.task == "classification" else 0

    @property
    def pool(self):
        return np.arange(len(self.y) - min(MOST_TEST_ROWS, len(self.y) // 3))

    @property
    def test(self):
        return np.arange(len(self.pool), len(self.y))

    @property
    def sizes(self):
        """Those at which the pool also shows what four times the rows would give."""
        return [n for n in SIZES if 4 * n <= len(self.pool)]

    def models(self, n):
        models = MODELS | (CLASS_WEIGHTED if self.name in IMBALANCED else {})
        if self.is_tuning and self.classes == 2:
            models |= OVERWEIGHTED
        if not self.is_tuning and n <= MOST_ROWS_FOR_UNSEEN_MODELS:
            models |= UNSEEN_MODELS
        return {name: pair[self.task == "classification"] for name, pair in models.items()}

    def sample(self, n, draw):
        """The inputs as they are, the same encoded, and the target."""
        rows = np.random.default_rng([n, draw]).choice(self.pool, n, replace=False)
        return self.frame.iloc[rows].reset_index(drop=True), self.X[rows], self.y[rows]

    def truths(self, model_name, n, folder, gives_classes):
        """By loss, where None is the default one."""
        return {None: true_terms(self, model_name, n, folder, gives_classes)}


class TwoClassTable(Table):
    """One more task from a table: whether its quantity is high, or its class has an even code."""

    task = "classification"
    _HIGH_SHARES = (0.5, 0.25, 0.1)

    @cached_property
    def y(self):
        target = self._shuffled.iloc[:, -1]
        if self.name in CLASSES:
            return 1 - pd.factorize(target, sort=True)[0] % 2
        share = self._HIGH_SHARES[QUANTITIES.index(self.name) // 2 % len(self._HIGH_SHARES)]
        return (target.rank(pct=True) > 1 - share).to_numpy(dtype=int)
