"""Fitting a learner on training sets, by the fastest solver that is exact for it."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.pipeline import Pipeline

from biasvar.data.containers import take
from biasvar.data.sample import Sample
from biasvar.fitting.solvers import SOLVERS, refit
from biasvar.fitting.solvers.base import Declined, Fitted, Solver
from biasvar.models.learner import Learner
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
    source: Solver | None = None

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
        if self.source is not None and X is self.source.sample.X:
            X = self.source.X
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
        unseen = 0.0 if method == "predict_proba" else response.min(axis=-1, keepdims=True) - 1
        widened = np.full((*response.shape[:2], self.classes), unseen)
        widened[..., self.present] = response
        return widened


class _Transformer:
    """A pipeline's fitted early steps. They transform the rows in hand once for all values."""

    def __init__(self, steps: Pipeline, shared: bool) -> None:
        self.steps, self.shared = steps, shared
        self.last: tuple[Any, Rows | None, Any] | None = None

    def __call__(self, X: Any, rows: Rows | None, at_risk: bool) -> Any:
        if self.last is None or self.last[0] is not X or self.last[1] is not rows:
            self.last = X, rows, self.steps.transform(copy.deepcopy(X) if rows is None else take(X, rows))
        return copy.deepcopy(self.last[2]) if self.shared and at_risk else self.last[2]


@dataclass(frozen=True, eq=False)
class Recipe:
    """A learner, the values to sweep, and from those the way to fit."""

    learner: Learner
    sweep: Sweep = Sweep()  # noqa: RUF009
    plain: bool = False
    """Refit the whole model every time."""

    @cached_property
    def _early(self) -> int:
        """How many of a pipeline's steps are the same for all values."""
        steps = _steps(self.learner.prototype)
        if self.plain or self.sweep.name in self.learner.factory_arguments:
            return 0
        if self.sweep.name is None:
            return len(steps) - 1
        swept = f"{self.sweep.name}__"
        touched = (at for at, (path, _) in enumerate(steps) if swept.startswith(path) or path.startswith(swept))
        return next(touched, 0)

    @property
    def staged(self) -> bool:
        """Whether the model is a pipeline whose early steps are fitted once for all values."""
        return self._early > 0

    @cached_property
    def _final(self) -> tuple[Any, Sweep] | None:
        """The last step and its own name for the sweep, if the sweep changes nothing else."""
        path, model = _steps(self.learner.prototype)[-1]
        name = self.sweep.name
        if self.plain or name in self.learner.factory_arguments or not (name is None or name.startswith(path)):
            return None
        return model, Sweep(name and name.removeprefix(path), self.sweep.values)

    @cached_property
    def solver(self) -> type[Solver] | None:
        if self._final is None:
            return None
        return next((solver for solver in SOLVERS if solver.claims(*self._final)), None)

    def suited_to(self, sample: Sample) -> "Recipe":
        """This recipe, or a plain one if that is what fitting on such a sample would come to."""
        routed = sample.weights is not None and get_config()["enable_metadata_routing"]
        if sample.params or sample.row_params or routed:
            return self if self.plain else replace(self, plain=True)
        if self.solver and not self.staged and self.start(sample.take(np.arange(1)), []) is None:
            return replace(self, plain=True)
        return self

    def start(self, sample: Sample, training_sets: Sequence[Rows]) -> Solver | None:
        """The last step's solver, on the inputs that that step would get, unless it declines them."""
        if self.solver is None or self._final is None:
            return None
        try:
            return self.solver(*self._final, sample, training_sets)
        except Declined:
            return None

    def solve(self, sample: Sample, training_sets: Sequence[Rows], seeds: Sequence[int]) -> Iterator[Solution]:
        """Solutions that cover every training set and value, one at a time, so that few models are held."""
        recipe = self.suited_to(sample)
        solver = None if recipe.staged else recipe.start(sample, training_sets)
        for index, (rows, seed) in enumerate(zip(training_sets, seeds, strict=True)):
            present = None if sample.classes is None else np.flatnonzero(np.bincount(sample.y[rows]))
            classes = 0 if sample.classes is None else len(sample.classes)
            blank = Solution(index, range(len(self.sweep)), refit.NAME, Declined(), present, classes)
            if recipe.staged:
                yield from recipe._solve_staged(blank, sample.take(rows), seed)
            else:
                yield from recipe._solve_final(blank, solver, index, sample, rows, seed)

    def _solve_staged(self, blank: Solution, training: Sample, seed: int) -> Iterator[Solution]:
        try:
            refit.seed_globals(seed)
            model = self.learner.build({}, seed)
            steps = _joined(_steps(model)[: self._early])
            X = steps.fit_transform(training.X, refit.fit_targets(model, training))
        except Exception as error:
            yield replace(blank, fitted=error)
            return
        # Some transformers give a kind of sparse matrix whose rows cannot be taken.
        training, rows = replace(training, X=X.tocsr() if sparse.issparse(X) else X), np.arange(len(training))
        blank = replace(blank, transformer=_Transformer(steps, shared=len(self.sweep) > 1))
        yield from self._solve_final(blank, self.start(training, [rows]), 0, training, rows, seed, model)

    def _solve_final(
        self,
        blank: Solution,
        solver: Solver | None,
        index: int,
        sample: Sample,
        rows: Rows,
        seed: int,
        built: Any = None,
    ) -> Iterator[Solution]:
        """`built` is a pipeline whose later steps are still unfitted."""
        left = blank.positions
        if solver is not None and (fitted := self._attempt(solver, index, seed)) is not None:
            left = sorted(fitted.declined)
            if solved := [position for position in blank.positions if position not in fitted.declined]:
                yield replace(blank, positions=solved, solver=solver.name, fitted=fitted, source=solver)
        for position in left:
            outcome: Fitted | Exception
            try:
                refit.seed_globals(seed)
                settings = self.sweep.settings(position)
                model = self.learner.build(settings, seed) if settings or built is None else built
                outcome = refit.refit(self._later_steps(model), sample.take(rows))
            except Exception as error:
                outcome = error
            yield replace(blank, positions=[position], fitted=outcome)

    def _attempt(self, solver: Solver, index: int, seed: int) -> Fitted | None:
        own = getattr(solver.model, "random_state", None)
        try:
            return solver.fit(index, seed if self.learner.reseed or own is None else copy.deepcopy(own))
        except Exception:  # Declined, or a fault in the data that the model should report in its own words
            return None

    def _later_steps(self, model: Any) -> Any:
        if not self.staged:
            return model
        later = _steps(model)[self._early :]
        return later[0][1] if len(later) == 1 else _joined(later)


def _steps(model: Any, path: str = "") -> list[tuple[str, Any]]:
    """Each step with the prefix of its parameters' names. A pipeline that ends a pipeline is opened up."""
    if type(model) is not Pipeline:
        return [(path, model)]
    *early, (name, last) = model.steps
    return [*((f"{path}{own}__", step) for own, step in early), *_steps(last, f"{path}{name}__")]


def _joined(steps: list[tuple[str, Any]]) -> Pipeline:
    return Pipeline([(path.removesuffix("__").replace("__", "."), step) for path, step in steps])
