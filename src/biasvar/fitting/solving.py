"""Fitting a learner on training sets, by the fastest solver that is exact for it."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from biasvar.data.containers import take
from biasvar.data.sample import Sample
from biasvar.fitting.solvers import SOLVERS, refit
from biasvar.fitting.solvers.base import Declined, Fitted, Solver
from biasvar.models.learner import Learner, final_step
from biasvar.models.sweep import Sweep
from biasvar.stats.arrays import Array, Rows


@dataclass(frozen=True, eq=False)
class Solution:
    """What one training set gave for some of the sweep's values: models, or the error that stopped them."""

    index: int
    positions: Sequence[int]
    """The values that this solution answers for."""
    solver: str
    fitted: Fitted | Exception
    present: Array | None = None
    """Codes of the classes in the training set."""
    classes: int = 0
    transformer: "_Transformer | None" = None

    def inputs(self, X: Any, rows: Rows | None = None) -> Any:
        """Those rows of `X`, or all of them, as `respond` takes them. `X` itself is never at risk."""
        if self.transformer is not None:
            return self.transformer(X, rows)
        if rows is None:
            return copy.deepcopy(X) if self.solver == refit.NAME else X
        return take(X, rows)

    def respond(self, method: str, inputs: Any) -> Array:
        """Positions × rows [× outputs], in the whole sample's classes. Raises the error of a failed fit."""
        if isinstance(self.fitted, Exception):
            raise self.fitted
        response = self.fitted.respond(method, inputs)
        if self.fitted.declined:
            response = response[list(self.positions)]
        if self.present is None or len(self.present) == self.classes:
            return response
        if method == "predict":
            return self.present[response]
        if response.ndim == 2:
            response = np.stack([-response, response], axis=-1)
        unseen = 0.0 if method == "predict_proba" else response.min() - 1
        widened = np.full((*response.shape[:2], self.classes), unseen)
        widened[..., self.present] = response
        return widened


class _Transformer:
    """A pipeline's fitted early steps. They transform the rows in hand once for all values."""

    def __init__(self, steps: Pipeline, shared: bool) -> None:
        self.steps, self.shared = steps, shared
        self.last: tuple[Any, Rows | None, Any] | None = None

    def __call__(self, X: Any, rows: Rows | None) -> Any:
        if self.last is None or self.last[0] is not X or self.last[1] is not rows:
            self.last = X, rows, self.steps.transform(copy.deepcopy(X) if rows is None else take(X, rows))
        return copy.deepcopy(self.last[2]) if self.shared else self.last[2]


@dataclass(frozen=True, eq=False)
class Recipe:
    """A learner, the values to sweep, and from those the way to fit."""

    learner: Learner
    sweep: Sweep = Sweep()  # noqa: RUF009
    plain: bool = False
    """Refit the whole model every time."""

    @cached_property
    def staged(self) -> bool:
        """Whether the model is a pipeline whose early steps are the same for all values."""
        model = self.learner.prototype
        if self.plain or type(model) is not Pipeline or self.sweep.name in self.learner.factory_arguments:
            return False
        last = model.steps[-1][0]
        return len(model) > 1 and (self.sweep.name or last).partition("__")[0] == last

    @cached_property
    def solver(self) -> type[Solver] | None:
        model, sweep = self.learner.prototype, self.sweep
        if self.plain or sweep.name in self.learner.factory_arguments:
            return None
        if self.staged:
            model, sweep = model.steps[-1][1], self._final_sweep
            if self.sweep.name is not None and sweep.name is None:
                return None
        return next((solver for solver in SOLVERS if solver.claims(model, sweep)), None)

    @property
    def _final_sweep(self) -> Sweep:
        return Sweep((self.sweep.name or "").partition("__")[2] or None, self.sweep.values)

    def solve(self, sample: Sample, training_sets: Sequence[Rows], seeds: Sequence[int]) -> Iterator[Solution]:
        """Solutions that cover every training set and value, one at a time, so that few models are held."""
        recipe = replace(self, plain=True) if sample.params or sample.row_params else self
        solver = None if recipe.staged else recipe._start(self.sweep, sample, training_sets)
        for index, (rows, seed) in enumerate(zip(training_sets, seeds, strict=True)):
            blank = Solution(index, range(len(self.sweep)), refit.NAME, Declined())
            if sample.classes is not None:
                present = np.flatnonzero(np.bincount(sample.y[rows]))
                blank = replace(blank, present=present, classes=len(sample.classes))
            if recipe.staged:
                yield from recipe._solve_staged(blank, sample.take(rows), seed)
            else:
                yield from recipe._solve_final(blank, solver, index, sample, rows, seed)

    def _start(self, sweep: Sweep, sample: Sample, training_sets: Sequence[Rows]) -> Solver | None:
        if self.solver is None:
            return None
        try:
            return self.solver(final_step(self.learner.prototype)[1], sweep, sample, training_sets)
        except Declined:
            return None

    def _solve_staged(self, blank: Solution, training: Sample, seed: int) -> Iterator[Solution]:
        try:
            refit.seed_globals(seed)
            model = self.learner.build({}, seed)
            steps = model[:-1]
            training = replace(training, X=steps.fit_transform(training.X, refit.fit_targets(model, training)))
        except Exception as error:
            yield replace(blank, fitted=error)
            return
        rows = np.arange(len(training))
        solver = self._start(self._final_sweep, training, [rows])
        blank = replace(blank, transformer=_Transformer(steps, shared=len(self.sweep) > 1))
        yield from self._solve_final(blank, solver, 0, training, rows, seed)

    def _solve_final(
        self, blank: Solution, solver: Solver | None, index: int, sample: Sample, rows: Rows, seed: int
    ) -> Iterator[Solution]:
        left = blank.positions
        if solver is not None:
            own = getattr(solver.model, "random_state", None)
            try:
                fitted = solver.fit(index, seed if self.learner.reseed or own is None else copy.deepcopy(own))
            except Exception:  # Declined, or a fault in the data that the model should report in its own words
                pass
            else:
                left = sorted(fitted.declined)
                if solved := [position for position in blank.positions if position not in left]:
                    yield replace(blank, positions=solved, solver=solver.name, fitted=fitted)
        for position in left:
            outcome: Fitted | Exception
            try:
                refit.seed_globals(seed)
                model = self.learner.build(self.sweep.settings(position), seed)
                outcome = refit.refit(model.steps[-1][1] if self.staged else model, sample.take(rows))
            except Exception as error:
                outcome = error
            yield replace(blank, positions=[position], fitted=outcome)
