"""Decision trees: the largest is grown, and the others are read off it."""

import copy
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.utils import get_tags
from sklearn.utils.validation import check_array

from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import take
from biasvar.engine.failure import models_code
from biasvar.engine.fitted import Fitted
from biasvar.engine.solvers.base import Fresh, Solver, declining, is_count, is_nothing, is_positive
from biasvar.engine.solvers.stages import share_of_last_size
from biasvar.engine.solvers.tables import accepted, queries
from biasvar.learners.sweep import Sweep

_UNLIMITED = 2**31 - 1
_CHECKS = {"dtype": np.float32, "accept_sparse": "csr", "ensure_all_finite": "allow-nan"}

CUTS: dict[str | None, Callable[[Any], bool]] = {
    "max_depth": lambda depth: depth is None or is_count(depth),
    "min_samples_split": lambda size: size > 1 if is_count(size) else is_positive(size) and size < 1,
}
GROWTH = (
    *("max_depth", "min_samples_split"),
    *("criterion", "min_samples_leaf", "min_weight_fraction_leaf", "max_features", "min_impurity_decrease"),
    *("class_weight", "random_state"),
)
"""Settings under which a node is split or not whatever becomes of the other nodes."""


@dataclass(frozen=True, eq=False)
class Cuts:
    """For each value of a sweep, where a tree stops growing."""

    name: str
    limits: Array

    @classmethod
    def of(cls, name: str, values: Sequence[Any], rows: int) -> "Cuts":
        if name == "max_depth":
            return cls(name, np.array([_UNLIMITED if depth is None else depth for depth in values]))
        sizes = [size if isinstance(size, Integral) else max(2, math.ceil(size * rows)) for size in values]
        return cls(name, np.array(sizes))

    @property
    def loosest(self) -> dict[str, int]:
        """The setting that grows a tree of which all the others are the top."""
        return {self.name: int(self.limits.max() if self.name == "max_depth" else self.limits.min())}

    def answers(self, tree: Any) -> Array:
        """Values × nodes × outputs: what each cut tree says of the rows that reach a node of the whole one."""
        nodes, left = np.arange(tree.node_count), tree.children_left
        parent, split = np.zeros_like(nodes), np.flatnonzero(left >= 0)
        parent[left[split]] = parent[tree.children_right[split]] = split
        if self.name == "max_depth":
            grown = tree.compute_node_depths() - 1 <= self.limits[:, None]
        else:
            grown = tree.n_node_samples[parent] >= self.limits[:, None]
        # A node that was never grown points to its parent. Each round doubles how far up the pointers reach.
        starts = len(nodes) * np.arange(len(self.limits))[:, None]
        pointer = np.where(grown, nodes, parent) + starts
        for _ in range(int(tree.max_depth).bit_length()):
            pointer = pointer.take(pointer)
        return node_answers(tree).take(pointer - starts, axis=0)


def node_answers(tree: Any) -> Array:
    """Nodes × outputs or classes."""
    return np.asarray(tree.value.reshape(tree.node_count, -1))


def as_response(answers: Array, method: str, classifies: bool) -> Array:
    if not classifies:
        return answers[..., 0] if answers.shape[-1] == 1 else answers
    return answers.argmax(axis=-1) if method == "predict" else answers


def singles(X: Any, width: int, takes_gaps: bool) -> Any:
    """Inputs as a fitted tree walks them."""
    finite = "allow-nan" if takes_gaps and not sparse.issparse(X) else True
    X = queries(X, width, **_CHECKS | {"ensure_all_finite": finite})
    if X.dtype == np.float32:
        return X
    if np.abs(X).max() < np.finfo(np.float32).max:
        return X.astype(np.float32)
    with models_code():
        return check_array(X, **_CHECKS)


class _Generators(threading.local):
    """One for each thread, as a forest may grow its trees side by side."""

    def __init__(self) -> None:
        self.own = np.random.RandomState()


_GENERATORS = _Generators()


def seeded(seed: Any) -> Any:
    """A generator with that seed, good until the next call. Making a new one costs as much as growing a small tree."""
    if not isinstance(seed, int) or not 0 <= seed < 2**32:
        return seed
    _GENERATORS.own.seed(seed)
    return _GENERATORS.own


class TreeSolver(Solver):
    """Trees and their forests work in single precision, whatever they are given."""

    calls_the_model = True
    features_to_compare_on = 1
    """With more, a cut tree breaks ties between features as another seed would."""

    @classmethod
    def share_of_last(cls, sweep: Sweep) -> float | None:
        """Only the tree that is grown is its refit. A cut one breaks ties between features as another seed would."""
        if sweep.name is None or sweep.name not in CUTS:
            return share_of_last_size(sweep)
        if not all(value is None or is_count(value) for value in sweep.values):  # Shares depend on the rows.
            return None
        cuts = Cuts.of(sweep.name, sweep.values, rows=0)
        return 1.0 if cuts.loosest == {sweep.name: cuts.limits[-1]} else None

    def convert(self, X: Any) -> Any:
        return accepted(self.model, X, **_CHECKS)

    @cached_property
    def takes_gaps(self) -> bool:
        return bool(get_tags(self.model).input_tags.allow_nan)

    def training_inputs(self, rows: Rows) -> Any:
        with declining():
            return singles(take(self.X, rows), self.X.shape[1], self.takes_gaps)


@dataclass(eq=False)
class _CutTrees(Fitted):
    tree: Any
    answers: Array
    classifies: bool
    takes_gaps: bool

    def respond(self, method: str, X: Any) -> Array:
        leaves = self.tree.apply(singles(X, self.tree.n_features, self.takes_gaps))
        return as_response(self.answers, method, self.classifies).take(leaves, axis=1)


class CutTree(TreeSolver):
    name = "tree"
    sweeps: ClassVar = {None: is_nothing, **CUTS}
    free = (*GROWTH, "splitter")

    _has_fitted = False
    """Whether a fit has found the settings valid, so that later ones need not check them."""

    def fit(self, index: int, fresh: Fresh) -> Fitted:
        rows = self.training_sets[index]
        cuts = None if self.sweep.name is None else Cuts.of(self.sweep.name, self.sweep.values, len(rows))
        X, model = self.training_inputs(rows), copy.copy(self.model)
        vars(model).update({} if cuts is None else cuts.loosest, random_state=seeded(fresh.random_state))
        needs_checks = sparse.issparse(X) or np.isnan(X).any() or model.criterion == "poisson"
        y, weights = self.labels(rows), self.dataset.weights_at(rows)
        with declining(), models_code(), config_context(skip_parameter_validation=self._has_fitted):
            tree = model.fit(X, y, weights, check_input=bool(needs_checks)).tree_
        self._has_fitted = True
        answers = node_answers(tree)[None] if cuts is None else cuts.answers(tree)
        return _CutTrees(tree, answers, self.dataset.classes is not None, self.takes_gaps)
