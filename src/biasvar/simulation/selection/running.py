"""Trying a model on one training set to see whether its fits can be stacked, and then measuring it on all."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from biasvar.core.arrays import Array
from biasvar.core.containers import take
from biasvar.engine.executor import Executor
from biasvar.engine.fits import cost_of
from biasvar.engine.worker import own_randomness
from biasvar.simulation.fitting.experiment import Experiment, Trials
from biasvar.simulation.fitting.linearity import why_not_linear
from biasvar.simulation.selection.measures import Measures, Needs
from biasvar.simulation.selection.refitting import TrainingSet, measure_by_refitting
from biasvar.simulation.selection.smoothers.recognising import SmootherGroup, smoother_groups
from biasvar.simulation.selection.stacking import as_stack, measure_stacked
from biasvar.simulation.sites import is_matrix

_AGREEMENT = 1e-5
"""How far a stacked fit may lie from the real model's, beside the largest prediction."""
_SETS_TRIED = 4
"""A set may have tied inputs by chance. After this many in a row, the design itself is taken to have ties."""
_MOST_CELLS_IN_A_SET = 25_000_000
"""Neighbours and kernels hold n × n numbers."""
_CELLS_IN_A_TASK = 2_500_000
_MOST_STACKED_REPEATS = 250
_ROWS_IN_A_TASK = 50_000


@dataclass(frozen=True)
class Traits:
    """What is known of a model."""

    linear: bool
    stackable: bool
    why_no_dof: str | None

    @classmethod
    def of(cls, experiment: Experiment, n: int, may_stack: bool) -> "Traits":
        trials = experiment.trials(n, range(1))
        training = TrainingSet.of(experiment, trials, 0)
        with own_randomness(), warnings.catch_warnings(action="ignore"):  # The tasks will raise them again.
            _, test, dof = training.whole_fit()
            if experiment.sites.target.loss.name != "squared":
                return cls(False, False, "they count only under the squared error of a regression")
            obstacle = why_not_linear(experiment.learner, training.dataset.X, training.dataset.y)
            stackable = may_stack and obstacle is None and training.error is None
            stackable = stackable and _stack_agrees(experiment, trials, test)
        has_dof = obstacle is None or np.isfinite(dof).any()
        return cls(obstacle is None, stackable, None if has_dof else f"{obstacle}, and the model has no dof_")


def _stack_agrees(experiment: Experiment, trials: Trials, predictions: Array) -> bool:
    """Whether stacked smoothers give the real model's `predictions` at the test points, on one training set."""
    if not is_matrix(trials.X) or not is_matrix(experiment.sites.X):
        return False
    n, inputs = trials.X.shape
    groups = smoother_groups(experiment.learner, inputs)
    if not groups or n * max(group.smoother.width(n, inputs) for group in groups) > _MOST_CELLS_IN_A_SET:
        return False
    for repeat in range(1, _SETS_TRIED + 1):
        if _suited(groups, trials.X[None], 0).all():
            break
        trials = experiment.trials(n, range(repeat, repeat + 1))
        predictions = TrainingSet.of(experiment, trials, 0).whole_fit()[1]
    else:
        return False
    with np.errstate(all="ignore"):
        fits = (group.smoother.fit(*as_stack(experiment, trials)) for group in groups)
        stacked = np.vstack([fit.predict(experiment.sites.X[None])[0].mT for fit in fits])
    return bool(np.all(np.abs(stacked - predictions) <= _AGREEMENT * np.abs(predictions).max(axis=1, keepdims=True)))


def _suited(groups: list[SmootherGroup], X: Array, held: int) -> Array:
    return np.all([group.smoother.suits(X, held) for group in groups], axis=0)


def measure(executor: Executor, experiment: Experiment, task: "Repeats") -> Measures:
    """Run all of `task`, in pieces that do not depend on the number of workers."""
    step = task.most_repeats(experiment)
    starts = range(0, len(task.repeats), step)
    tasks = [replace(task, repeats=task.repeats[start : start + step]) for start in starts]
    executor.progress.foresee(task.cost)
    return Measures.joined(executor.run(tasks, experiment, f"Choosing at n = {task.n:,}"))


@dataclass(frozen=True)
class Repeats:
    """Some of the training sets, and how to measure them."""

    n: int
    values: int
    repeats: range
    needs: Needs
    traits: Traits

    @property
    def cost(self) -> float:
        return len(self.repeats) * self._cost_of_one

    @property
    def _cost_of_one(self) -> float:
        return cost_of(self.n, self.values * (1 + sum(self.needs.folds) + self.n * self.needs.leave_one_out))

    def most_repeats(self, experiment: Experiment) -> int:
        if not self.traits.stackable:
            return max(int(_ROWS_IN_A_TASK / self._cost_of_one), 1)
        cells = self.n * max(self.values, experiment.problem.inputs)
        return min(max(_CELLS_IN_A_TASK // cells, 1), _MOST_STACKED_REPEATS)

    def __call__(self, experiment: Experiment) -> Measures:
        trials = experiment.trials(self.n, self.repeats)
        if not self.traits.stackable:
            return measure_by_refitting(experiment, trials, self.needs, self.traits.linear)
        X = as_stack(experiment, trials)[0]
        groups = smoother_groups(experiment.learner, X.shape[2])
        suited = np.broadcast_to(_suited(groups, X, self.needs.most_held(self.n)), len(trials))
        stacked, refitted, parts = np.flatnonzero(suited), np.flatnonzero(~suited), []
        if len(stacked):
            with threadpool_limits(1, "blas"):  # The last digit would depend on how many threads a worker has.
                parts.append(measure_stacked(experiment, _some(trials, stacked), groups, self.needs))
        if len(refitted):
            parts.append(measure_by_refitting(experiment, _some(trials, refitted), self.needs, linear=True))
        return Measures.joined(parts, np.argsort(np.concatenate([stacked, refitted])))


def _some(trials: Trials, sets: Array) -> Trials:
    n = trials.targets.shape[1]
    rows = (sets[:, None] * n + np.arange(n)).ravel()
    return Trials(take(trials.X, rows), trials.truth[sets], trials.targets[sets], trials.seeds[sets])
