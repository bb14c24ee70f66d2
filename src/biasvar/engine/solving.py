"""Fitting a learner on training sets, by the fastest solver that is exact for it."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import row_count, take
from biasvar.core.dataset import Dataset
from biasvar.engine import refit
from biasvar.engine.failure import ModelFailure, models_code
from biasvar.engine.fitted import Fitted, in_all_classes
from biasvar.engine.responses import Refitted
from biasvar.engine.solvers import solver_claiming
from biasvar.engine.solvers.base import Declined, Fresh, Solver
from biasvar.estimators.encoding import encoder_of
from biasvar.learners.labels import fit_targets
from biasvar.learners.learner import Learner
from biasvar.learners.metadata import takes_metadata
from biasvar.learners.wrappers import pipeline_steps


@dataclass(frozen=True, eq=False)
class Solution:
    """What one training set gave for some of the sweep's values: models, or the error that stopped them."""

    index: int
    positions: Sequence[int]
    """The values that this solution answers for."""
    solver: str
    fitted: Fitted | Exception
    present: Array | None = None
    """Codes of the classes in the training set, if the responses are about those alone."""
    classes: int = 0
    transformer: "_Transformer | None" = None
    source: Solver | None = None

    @property
    def model(self) -> Any:
        """The fitted model as a scorer must see it, if there is one: a solver makes none."""
        return self.fitted.labelled_model if isinstance(self.fitted, Refitted) else None

    @property
    def fits(self) -> int:
        """How many fits of the model it counts as."""
        return 1 if self.source is None or self.source.shares_values else len(self.positions)

    @property
    def training_error(self) -> Array | None:
        """Positions × outputs: the mean squared error on the training rows, if it is known without predicting."""
        # Early steps may give other inputs for the training rows once they are fitted, as target encoders do.
        if isinstance(self.fitted, Exception) or self.transformer is not None or self.fitted.training_error is None:
            return None
        return self.fitted.training_error[list(self.positions)]

    def inputs(self, X: Any, rows: Rows | None = None) -> Any:
        """Those rows of `X`, or all of them, as `respond` takes them. `X` itself is never at risk."""
        if self.transformer is not None:
            return self.transformer(X, rows, at_risk=self.source is None)
        if self.source is not None and X is self.source.dataset.X:
            X = self.source.X
        if rows is None:
            return copy.deepcopy(X) if self.solver == refit.NAME else X
        return take(X, rows)

    def respond(self, method: str, inputs: Any) -> Array:
        """Positions × rows [× outputs], in the whole sample's classes. Raises the error of a failed fit."""
        if isinstance(self.fitted, Exception):
            raise ModelFailure(self.fitted)
        response = self.fitted.respond(method, inputs)
        if self.fitted.declined:
            response = response[list(self.positions)]
        if self.present is None:
            return response
        if method == "predict":
            return response if len(self.present) == self.classes else self.present[response]
        return in_all_classes(response, method, self.present, self.classes)


class _Transformer:
    """A pipeline's early steps, fitted as the pipeline would. They transform the rows in hand once for all values."""

    def __init__(self, steps: list[Any], shared: bool) -> None:
        self.steps, self.shared = [step for step in steps if step is not None and not isinstance(step, str)], shared
        self.last: tuple[Any, Rows | None, Any] | None = None

    def fit_transform(self, X: Any, y: Any) -> Any:
        with models_code():
            for step in self.steps:
                X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
        return X

    def __call__(self, X: Any, rows: Rows | None, at_risk: bool) -> Any:
        if self.last is None or self.last[0] is not X or self.last[1] is not rows:
            inputs = copy.deepcopy(X) if rows is None else take(X, rows)
            with models_code():
                for step in self.steps:
                    inputs = step.transform(inputs)
            self.last = X, rows, inputs
        return copy.deepcopy(self.last[2]) if self.shared and at_risk else self.last[2]


@lru_cache(maxsize=16)
def solver_for(learner: Learner) -> type[Solver] | None:
    """The solver that claims the learner's last step and its sweep, if any does."""
    return None if learner.last_step is None else solver_claiming(*learner.last_step)


def shares_values(learner: Learner) -> bool:
    """Whether a solver makes all values of the sweep from one fit."""
    solver = solver_for(learner)
    return solver is not None and solver.shares_values


def own_share(learner: Learner) -> float | None:
    """The share of a solver's one fit that is the refit at the sweep's last value. None if no part of it is."""
    solver = solver_for(learner)
    return None if solver is None or learner.last_step is None else solver.share_of_last(learner.last_step[1])


def suited_to(learner: Learner, dataset: Dataset) -> Learner:
    """The learner, set to refit only if that is what fitting on such a dataset would come to."""
    if learner.refit_only:
        return learner
    if dataset.one_hot or dataset.unlabelled is not None or takes_metadata(learner.prototype, dataset):
        return replace(learner, refit_only=True)
    if (
        solver_for(learner)
        and not learner.shared_steps
        and start_solver(learner, dataset.take(np.arange(1)), []) is None
    ):
        return replace(learner, refit_only=True)
    return learner


def start_solver(learner: Learner, dataset: Dataset, training_sets: Sequence[Rows]) -> Solver | None:
    """The last step's solver, on the inputs that that step would get, unless it declines them."""
    solver = solver_for(learner)
    if solver is None or learner.last_step is None:
        return None
    try:
        return solver(*learner.last_step, dataset, training_sets)
    except Declined:
        return None


def solve(
    learner: Learner, dataset: Dataset, training_sets: Sequence[Rows], seeds: Sequence[int]
) -> Iterator[Solution]:
    """Solutions that cover every training set and value, one at a time, so that few models are held."""
    learner = suited_to(learner, dataset)
    solver = None if learner.shared_steps else start_solver(learner, dataset, training_sets)
    for index, (rows, seed) in enumerate(zip(training_sets, seeds, strict=True)):
        present = None if dataset.classes is None else np.flatnonzero(np.bincount(dataset.y[rows]))
        classes = 0 if dataset.classes is None else len(dataset.classes)
        blank = Solution(index, range(len(learner.sweep)), refit.NAME, Declined(), present, classes)
        if learner.shared_steps:
            yield from _solve_pipeline(learner, blank, dataset.take(rows), seed)
        else:
            yield from _solve_last_step(learner, blank, solver, index, dataset, rows, seed)


def _solve_pipeline(learner: Learner, blank: Solution, training: Dataset, seed: int) -> Iterator[Solution]:
    refit.seed_globals(seed)
    try:
        steps, model = _early_steps(learner, seed)
        transformer = _Transformer(steps, shared=len(learner.sweep) > 1)
        X = transformer.fit_transform(training.X, fit_targets(learner.prototype if model is None else model, training))
        if (transformed := _row_count(X)) != len(training):
            raise ModelFailure(ValueError(f"The pipeline's steps turned {len(training)} rows into {transformed}"))
    except ModelFailure as failure:
        yield replace(blank, fitted=failure.error)
        return
    # Some transformers give a kind of sparse matrix whose rows cannot be taken.
    training, rows = replace(training, X=X.tocsr() if sparse.issparse(X) else X), np.arange(len(training))
    solver, blank = start_solver(learner, training, [rows]), replace(blank, transformer=transformer)
    yield from _solve_last_step(learner, blank, solver, 0, training, rows, seed, model)


def _early_steps(learner: Learner, seed: int) -> tuple[list[Any], Any]:
    """The shared steps, unfitted, and the pipeline that they are part of, if one had to be built."""
    encoder = encoder_of(learner.prototype)
    if encoder is not None and learner.shared_steps == 1 and learner.factory is None:
        return [copy.copy(encoder)], None  # Building a pipeline takes longer than a solver's fit of a small table.
    model = learner.build({}, seed, models_code)
    return [step for _, step in pipeline_steps(model)[: learner.shared_steps]], model


def _row_count(transformed: Any) -> int:
    with models_code():
        return row_count(transformed)


def _solve_last_step(
    learner: Learner,
    blank: Solution,
    solver: Solver | None,
    index: int,
    dataset: Dataset,
    rows: Rows,
    seed: int,
    built: Any = None,
) -> Iterator[Solution]:
    """`built` is a pipeline whose later steps are still unfitted."""
    left = blank.positions
    if solver is not None and (fitted := _attempt(learner, solver, index, seed)) is not None:
        left = sorted(fitted.declined)
        if solved := [position for position in blank.positions if position not in fitted.declined]:
            present = None if fitted.about_all_classes else blank.present
            yield replace(blank, positions=solved, solver=solver.name, fitted=fitted, present=present, source=solver)
    unused = [] if built is None or learner.sweep.name else [built]

    def build(position: int) -> Any:
        model = unused.pop() if unused else learner.build(learner.sweep.settings(position), seed, models_code)
        return _later_steps(model, learner.shared_steps)

    for position in () if learner.solver_only else left:
        outcome: Fitted | Exception
        try:
            outcome = refit.fit_afresh(partial(build, position), dataset, rows, seed)
        except ModelFailure as failure:
            outcome = failure.error
        yield replace(blank, positions=[position], fitted=outcome, present=None)


def _attempt(learner: Learner, solver: Solver, index: int, seed: int) -> Fitted | None:
    def build(position: int) -> Any:
        return pipeline_steps(learner.build(learner.sweep.settings(position), seed, models_code))[-1][1]

    own = getattr(solver.model, "random_state", None)
    try:
        return solver.fit(index, Fresh(seed, seed if learner.reseed or own is None else copy.deepcopy(own), build))
    except Declined:
        return None


def _later_steps(model: Any, shared_steps: int) -> Any:
    if not shared_steps:
        return model
    later = pipeline_steps(model)[shared_steps:]
    if len(later) == 1:
        return later[0][1]
    return Pipeline([(path.removesuffix("__").replace("__", "."), step) for path, step in later])
