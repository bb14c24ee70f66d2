"""The measures of any model, from a fit to each training set, each of its folds and each row left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import take
from biasvar.core.dataset import Dataset
from biasvar.engine.failure import ModelFailure
from biasvar.engine.responses import Refitted
from biasvar.engine.solving import Solution, solve
from biasvar.learners.wrappers import final_step
from biasvar.simulation.fitting.experiment import Experiment, Trials
from biasvar.simulation.fitting.responding import cause_of, not_finite, respond
from biasvar.simulation.selection.measures import Folds, Measures, Needs

_CELLS_AT_ONCE = 2_000_000


@dataclass(eq=False)
class TrainingSet:
    """One of the trials, and the real model's fits to it. Predictions are values × rows × outputs."""

    experiment: Experiment
    dataset: Dataset
    targets: Array
    seed: int
    error: Exception | None = None
    """The first failure so far."""

    @classmethod
    def of(cls, experiment: Experiment, trials: Trials, index: int) -> "TrainingSet":
        problem, targets = experiment.problem, trials.targets[index]
        X = take(trials.X, index * len(targets) + np.arange(len(targets)))
        dataset = Dataset(X, problem.as_y(targets), np.arange(problem.classes) if problem.classes else None)
        return cls(experiment, dataset, targets, int(trials.seeds[index]))

    def whole_fit(self) -> tuple[Array, Array, Array]:
        """Predictions for its own rows and for the test points, and each value's `dof_` where the model has one."""
        sites, rows = self.experiment.sites, np.arange(len(self.dataset))
        train, test, dof = self._blank(len(rows)), self._blank(len(sites)), np.full(self._values, np.nan)
        for solution in solve(self.experiment.learner, self.dataset, [rows], [self.seed]):
            train[solution.positions] = self._predict(solution, self.dataset.X, rows)
            test[solution.positions] = self._predict(solution, sites.X)
            if isinstance(solution.fitted, Refitted):
                dof[solution.positions] = getattr(final_step(solution.fitted.model)[1], "dof_", np.nan)
        return train, test, dof

    def held_out_losses(self, held: list[Rows]) -> Array:
        """Values × rows: each row's loss under a fit without its part of `held`."""
        n = len(self.dataset)
        predictions = self._blank(n)
        for parts in _in_pieces(held, _CELLS_AT_ONCE // n):
            kept = [np.delete(np.arange(n), rows) for rows in parts]
            for solution in solve(self.experiment.learner, self.dataset, kept, [self.seed] * len(parts)):
                rows = parts[solution.index]
                predictions[np.ix_(solution.positions, rows)] = self._predict(solution, self.dataset.X, rows)
        return self.losses(self.targets, predictions)

    def hat_trace(self) -> Array:
        """For each value of a model that is linear in y, from fits to the columns of the identity matrix."""
        n, trace = len(self.dataset), np.zeros(self._values)
        for rows in _in_pieces(np.arange(n), _CELLS_AT_ONCE // (n * self._values)):
            units = Dataset(self.dataset.X, (np.arange(n)[:, None] == rows).astype(float))
            for solution in solve(self.experiment.learner, units, [np.arange(n)], [self.seed]):
                try:
                    hat = solution.respond("predict", solution.inputs(units.X, rows))
                    trace[solution.positions] += np.trace(hat.reshape(-1, len(rows), len(rows)), axis1=1, axis2=2)
                except ModelFailure as failure:
                    trace[solution.positions] = self._failed(cause_of(failure))
        return trace

    def losses(self, targets: Array, predictions: Array) -> Array:
        loss = self.experiment.sites.target.loss
        if loss.clips:  # `Noise.floor` has checked that targets below zero are negligibly rare.
            targets = np.maximum(targets, 0)
        with np.errstate(all="ignore"):
            losses = loss.divergence(targets, predictions)
        # Under the 0-1 loss a prediction of NaN would still pick a class.
        return np.where(np.isfinite(predictions).all(axis=2) & np.isfinite(losses), losses, np.nan)

    @property
    def _values(self) -> int:
        return len(self.experiment.learner.sweep)

    def _blank(self, rows: int) -> Array:
        return np.full((self._values, rows, self.targets.shape[1]), np.nan)

    def _predict(self, solution: Solution, X: Any, rows: Rows | None = None) -> Array | float:
        try:
            outputs = respond(solution, self.experiment, self.dataset, solution.inputs(X, rows))
        except ModelFailure as failure:
            return self._failed(cause_of(failure))
        if not np.isfinite(outputs).all():
            self._failed(not_finite())
        return outputs

    def _failed(self, error: Exception) -> float:
        self.error = self.error or error
        return np.nan


def _in_pieces(items: Any, most: int) -> Iterator[Any]:
    step = max(most, 1)
    return (items[start : start + step] for start in range(0, len(items), step))


def measure_by_refitting(experiment: Experiment, trials: Trials, needs: Needs, linear: bool) -> Measures:
    """A `linear` model that has no `dof_` gets the trace of its hat matrix."""
    target, every = experiment.sites.target, slice(None)
    measures = Measures.blank(len(trials), len(experiment.learner.sweep), needs, len(target.blocks))
    weights, all_folds = np.vstack([target.weights, target.blocks]).T, Folds.of(trials, needs.folds)
    for index in range(len(trials)):
        training = TrainingSet.of(experiment, trials, index)
        train, test, dof = training.whole_fit()
        excess = training.losses(target.truth, test) @ weights
        measures.e_in[index], measures.excess[index] = training.losses(training.targets, train).mean(1), excess[:, 0]
        measures.add_point_spread(every, excess[:, None])
        if needs.dof and linear and np.isnan(dof).any():
            dof = measures.dof[0] if index and experiment.problem.design.fixed else training.hat_trace()
        measures.dof[index] = dof
        for number, folds in enumerate(all_folds):
            held = [rows[index] for rows in folds.held]
            losses = training.held_out_losses(held)
            errors = np.column_stack([losses[:, rows].mean(axis=1) for rows in held])
            measures.set_cv(slice(index, index + 1), every, number, errors[None])
        if needs.leave_one_out:
            measures.leave_one_out[index] = training.held_out_losses(list(np.c_[: len(train[0])])).mean(axis=1)
        measures.error = measures.error or training.error
    return measures
