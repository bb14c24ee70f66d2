"""Forests: a smaller one is the first trees of a larger, and a shallower one is their tops."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

from biasvar.data.containers import take
from biasvar.fitting.solvers.base import Fitted, is_count
from biasvar.fitting.solvers.stages import running_means
from biasvar.fitting.solvers.tree import CUTS, GROWTH, Cuts, TreeSolver, as_response, node_answers, singles
from biasvar.models.learner import Learner
from biasvar.stats.arrays import Array


@dataclass(eq=False)
class _Forests(Fitted):
    trees: list[Any]
    sweep: Cuts | tuple[int, ...]
    classifies: bool
    takes_gaps: bool

    def respond(self, method: str, X: Any) -> Array:
        X = singles(X, self.takes_gaps)
        if isinstance(self.sweep, Cuts):
            mean = sum(self.sweep.answers(tree).take(tree.apply(X), axis=1) for tree in self.trees) / len(self.trees)
        else:
            mean = running_means((node_answers(tree).take(tree.apply(X), axis=0) for tree in self.trees), self.sweep)
        return as_response(np.asarray(mean), method, self.classifies)


class Forest(TreeSolver):
    name = "forest"
    estimators = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)
    sweeps: ClassVar = {"n_estimators": is_count, **CUTS}
    free: ClassVar[tuple[str, ...]] = (
        *GROWTH,
        "n_estimators",
        "bootstrap",
        "max_samples",
        "oob_score",
        "n_jobs",
        "verbose",
        "warm_start",
    )

    def fit(self, index: int, seed: Any) -> Fitted:
        rows, name, values = self.training_sets[index], str(self.sweep.name), self.sweep.values
        cuts = Cuts.of(name, values, len(rows)) if name in CUTS else None
        largest = {name: max(values)} if cuts is None else cuts.loosest
        model = Learner(self.model).build(largest | {"random_state": seed})
        model.fit(take(self.X, rows), self.labels(rows), self.sample.weights_at(rows))
        trees = [member.tree_ for member in model.estimators_]
        return _Forests(trees, cuts or values, self.sample.classes is not None, self.takes_gaps)


class PrunedForest(Forest):
    """Trees that are shaped as a whole cannot be cut, but they can still be counted."""

    sweeps: ClassVar = {"n_estimators": is_count}
    free = (*Forest.free, "max_leaf_nodes", "ccp_alpha", "monotonic_cst")
