"""Forests: a smaller one is the first trees of a larger, and a shallower one is their tops."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from biasvar.core.arrays import Array
from biasvar.engine.failure import models_code
from biasvar.engine.fitted import Fitted
from biasvar.engine.solvers.base import Fresh, declining, is_count, is_nothing
from biasvar.engine.solvers.stages import running_means
from biasvar.engine.solvers.tree import CUTS, GROWTH, Cuts, TreeSolver, as_response, node_answers, seeded, singles
from biasvar.learners.sweep import Sweep


@cache
def _quickly_set_up(tree_class: Any) -> Any:
    """That class of tree, with its parameters' names looked up once and its generator reused.

    A forest clones, configures and seeds a tree for each member, which takes longer than growing a small one.
    """
    names = tuple(tree_class().get_params())

    class Tree(tree_class):
        def __sklearn_clone__(self) -> Any:
            twin = object.__new__(Tree)
            twin.__dict__.update(self.__dict__)
            return twin

        def get_params(self, deep: bool = True) -> dict[str, Any]:
            return {name: self.__dict__[name] for name in names}

        def set_params(self, **params: Any) -> Any:
            self.__dict__.update(params)
            return self

        @property
        def random_state(self) -> Any:
            return seeded(self.__dict__["random_state"])

        @random_state.setter
        def random_state(self, seed: Any) -> None:
            self.__dict__["random_state"] = seed

    return Tree


@dataclass(eq=False)
class _Forests(Fitted):
    trees: list[Any]
    sweep: Cuts | tuple[int, ...]
    classifies: bool
    takes_gaps: bool

    def respond(self, method: str, X: Any) -> Array:
        X = singles(X, self.trees[0].n_features, self.takes_gaps)
        if isinstance(self.sweep, Cuts):
            mean = sum(self.sweep.answers(tree).take(tree.apply(X), axis=1) for tree in self.trees) / len(self.trees)
        else:
            mean = running_means((node_answers(tree).take(tree.apply(X), axis=0) for tree in self.trees), self.sweep)
        return as_response(np.asarray(mean), method, self.classifies)


class Forest(TreeSolver):
    name = "forest"
    sweeps: ClassVar = {None: is_nothing, "n_estimators": is_count, **CUTS}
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

    @classmethod
    def claims(cls, model: Any, sweep: Sweep) -> bool:
        return super().claims(model, sweep) and is_count(model.n_estimators)

    def fit(self, index: int, fresh: Fresh) -> Fitted:
        rows, name = self.training_sets[index], self.sweep.name or "n_estimators"
        values = tuple(self.values_of(name))
        cuts = Cuts.of(name, values, len(rows)) if name in CUTS else None
        largest = {name: max(values)} if cuts is None else cuts.loosest
        X, y, weights = self.training_inputs(rows), self.labels(rows), self.dataset.weights_at(rows)
        with declining(), models_code():
            forest = fresh.build(0).set_params(**largest)
            tree_class: type = type(forest.estimator)
            forest.estimator = _quickly_set_up(tree_class)(**forest.estimator.get_params())
            forest.fit(X, y, weights)
        trees = [member.tree_ for member in forest.estimators_]
        return _Forests(trees, cuts or values, self.dataset.classes is not None, self.takes_gaps)


class PrunedForest(Forest):
    """Trees that are shaped as a whole cannot be cut, but they can still be counted."""

    sweeps: ClassVar = {None: is_nothing, "n_estimators": is_count}
    free = (*Forest.free, "max_leaf_nodes", "ccp_alpha", "monotonic_cst")
