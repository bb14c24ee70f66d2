"""Models that grow a member, a round or an epoch at a time: the largest is fitted, and the others are its stages."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.engine.fitted import Fitted
from biasvar.engine.refit import fit_afresh
from biasvar.engine.responses import Refitted
from biasvar.engine.solvers.base import Declined, Fresh, Solver, declining
from biasvar.learners.sweep import Sweep


def at_sizes(stages: Iterable[Array], sizes: Sequence[int]) -> Array:
    """The stage of each size. An ensemble that stopped early stays as it was."""
    wanted, found = set(sizes), {}
    for size, stage in enumerate(stages, 1):
        if size in wanted:
            found[size] = stage.copy()
    return np.stack([found.get(size, stage) for size in sizes])


def share_of_last_size(sweep: Sweep) -> float:
    return float(sweep.values[-1] / max(sweep.values))


def running_means(members: Iterable[Array], sizes: Sequence[int]) -> Array:
    """The mean of the first members, for each size."""
    totals = at_sizes(accumulate(members), sizes)
    return totals / np.reshape(sizes, (-1,) + (1,) * (totals.ndim - 1))


@dataclass(frozen=True, eq=False)
class Refitter:
    """Makes real fits on one training set, just as refits are made."""

    dataset: Dataset
    rows: Rows
    fresh: Fresh
    values: Sequence[int]

    def fit(self, size: int, prepare: Callable[[Any], Any] = lambda model: model, **params: Any) -> Refitted:
        """At one of the sweep's values. `prepare` gets the unfitted model, and `params` go to its `fit`."""
        position, dataset = self.values.index(size), replace(self.dataset, params=params)
        return fit_afresh(lambda: prepare(self.fresh.build(position)), dataset, self.rows, self.fresh.seed)


class GrowingSolver(Solver):
    """The real model gets the user's own container, so it reads categories and gaps as it always does."""

    calls_the_model = True

    def fit(self, index: int, fresh: Fresh) -> Fitted:
        rows = self.training_sets[index]
        if self.dataset.classes is not None and np.ptp(self.dataset.y[rows]) == 0:
            raise Declined
        with declining():  # Smaller sizes may still fit.
            return self.grow(Refitter(self.dataset, rows, fresh, self.sweep.values))

    @property
    def sizes(self) -> list[int]:
        """The sweep's distinct values, rising."""
        return sorted(set(self.sweep.values))

    @abstractmethod
    def grow(self, refitter: Refitter) -> Fitted:
        """The models of all sizes. May raise `ModelFailure`."""


@dataclass(eq=False)
class Stages(Fitted):
    """One model that can respond as it was at each size."""

    stages: Callable[[str, Any], Array]
    about_all_classes: bool = False

    def respond(self, method: str, X: Any) -> Array:
        return self.stages(method, X)


class StagedSolver(GrowingSolver):
    """For ensembles, whose largest holds all the others."""

    @classmethod
    def share_of_last(cls, sweep: Sweep) -> float | None:
        return share_of_last_size(sweep)

    def grow(self, refitter: Refitter) -> Fitted:
        return Stages(partial(self.stages, refitter.fit(self.sizes[-1]).model))

    @abstractmethod
    def stages(self, model: Any, method: str, X: Any) -> Array:
        """The response of the fitted model as it was at each size of the sweep."""


class SnapshotSolver(GrowingSolver):
    """For models of which a real copy is kept at each size, and read as a refit is."""

    @staticmethod
    def reads_targets(model: Any, dataset: Dataset) -> bool:
        return True


class Snapshots(Fitted):
    """Real models, by size. A size that has none is refitted."""

    about_all_classes = True

    def __init__(self, models: Mapping[int, Fitted], sizes: Sequence[int], change_inputs: bool = False) -> None:
        """`change_inputs` says that the models may write into what they predict on."""
        self.models, self.sizes, self.change_inputs = models, sizes, change_inputs
        self.declined = [position for position, size in enumerate(sizes) if size not in models]

    def respond(self, method: str, X: Any) -> Array:
        # Where training stopped early, several sizes share one model.
        distinct = list(dict.fromkeys(self.models.values()))
        responses = {one: one.respond(method, copy.deepcopy(X) if self.change_inputs else X) for one in distinct}
        return np.concatenate([responses[self.models.get(size, distinct[0])] for size in self.sizes])
