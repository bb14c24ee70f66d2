"""Running a plan of fits on a dataset, and reading scores and predictions off the models."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any

import cloudpickle
import numpy as np

from biasvar.data.dataset import Dataset
from biasvar.data.sample import Sample
from biasvar.errors import InputError
from biasvar.fitting.leaving_out import ClosedForms, LeaveOneOut
from biasvar.fitting.scoring import Scorer
from biasvar.fitting.session import Session
from biasvar.fitting.solvers import refit
from biasvar.fitting.solving import Recipe, Solution
from biasvar.sampling.folds import AllBut, AnySplit
from biasvar.stats import metrics
from biasvar.stats.arrays import Array, Rows
from biasvar.stats.losses import CLIP, one_hot

PARTS = ("train", "test", "holdout")
_ROWS_THAT_A_FIT_COSTS = 300
"""What any fit takes, however few its rows, as a number of rows."""
_MOST_SETS_IN_A_BATCH = 256
_MOST_CELLS_IN_A_RESPONSE = 2**26


@dataclass(frozen=True, eq=False)
class Fit:
    split: AnySplit
    seed: int
    holdout: Rows | None = None
    scored: Rows | None = None
    """The training rows that give the training score, if not all of them."""

    def parts(self, scoring: bool) -> dict[str, Rows]:
        if not scoring:
            return {"test": self.split.test}
        parts = {"train": self.split.train if self.scored is None else self.scored, "test": self.split.test}
        return parts if self.holdout is None else parts | {"holdout": self.holdout}


@dataclass(frozen=True, eq=False)
class Job:
    """What to fit, and what to read off each fit."""

    recipe: Recipe
    scorers: tuple[Scorer, ...] = ()
    keep: str | None = None
    """The response to keep on the test rows, as the losses take it."""
    view: Callable[[Dataset], Sample] | None = None
    """Gives other inputs for the same rows, for our own models."""


@dataclass
class Readings:
    """What came of a list of fits. NaN stands where a fit failed."""

    scores: Array
    """Parts × metrics × values × fits."""
    predictions: list[Array | None]
    """For each fit, values × test rows × outputs."""
    solvers: Counter[str] = field(default_factory=Counter)
    failures: dict[tuple[int, int], Exception] = field(default_factory=dict)
    """By (value, fit)."""
    clipped: float = 0
    """Summed over fits and values: the share of test rows whose own class got a probability below the clip."""

    @classmethod
    def blank(cls, job: Job, fits: int) -> "Readings":
        return cls(np.full((len(PARTS), len(job.scorers), len(job.recipe.sweep), fits), np.nan), [None] * fits)

    @classmethod
    def of_closed_forms(cls, job: Job, closed: ClosedForms) -> "Readings":
        readings = cls.blank(job, closed.unsure.shape[1])
        readings.part("train")[:], readings.part("test")[:] = closed.train, closed.test
        readings.solvers[closed.solver] = int((~closed.unsure).sum())
        if closed.predictions is not None:
            readings.predictions = list(closed.predictions)
        return readings

    def part(self, name: str) -> Array:
        """Metrics × values × fits."""
        return self.scores[PARTS.index(name)]

    @property
    def solver(self) -> str:
        """The solver that did most of the work."""
        return max(sorted(self.solvers), key=self.solvers.__getitem__, default=refit.NAME)

    def raise_if_all_failed(self) -> None:
        if len(self.failures) == np.prod(self.scores.shape[2:]):
            raise self.failures[min(self.failures)]

    def keep(self, fit: int, positions: Sequence[int], predictions: Array) -> None:
        kept = self.predictions[fit]
        if kept is None:
            kept = self.predictions[fit] = np.full((self.scores.shape[2], *predictions.shape[1:]), np.nan)
        kept[list(positions)] = predictions

    def absorb(self, other: "Readings", positions: Sequence[int], fits: Sequence[int]) -> None:
        self.scores[:, :, np.array(positions)[:, None], np.array(fits)] = other.scores
        for fit, predictions in zip(fits, other.predictions, strict=True):
            if predictions is not None:
                self.keep(fit, positions, predictions)
        self.solvers += other.solvers
        self.clipped += other.clipped
        self.failures |= {(positions[value], fits[fit]): error for (value, fit), error in other.failures.items()}


def measure(session: Session, job: Job, fits: Sequence[Fit], stage: str, quiet: bool = False) -> Readings:
    """Run the fits on the session's dataset."""
    if any(scorer.needs_model for scorer in job.scorers):
        job = replace(job, recipe=replace(job.recipe, plain=True))
    if job.view is None:
        job = replace(job, recipe=job.recipe.suited_to(session.shared))
    readings = Readings.blank(job, len(fits))
    wanted = np.ones((len(job.recipe.sweep), len(fits)), dtype=bool)
    if _leaves_one_out(job, fits):
        rows = np.array([fit.split.test[0] for fit in fits])
        (closed,) = session.run([LeaveOneOut(job.recipe, job.scorers, rows, bool(job.keep))], stage, quiet)
        if closed is not None:
            readings, wanted = Readings.of_closed_forms(job, closed), closed.unsure
    most = _values_at_a_time(session.shared)
    shares = [share for rectangle in _rectangles(wanted) for share in _divide(job.recipe, *rectangle, most)]
    tasks = [_Batch(_narrowed(job, positions), [fits[at] for at in indices]) for positions, indices in shares]
    for share, result in zip(shares, session.run(tasks, stage, quiet), strict=True):
        readings.absorb(result, *share)
    return readings


def _leaves_one_out(job: Job, fits: Sequence[Fit]) -> bool:
    plain = (isinstance(fit.split, AllBut) and fit.holdout is None and fit.scored is None for fit in fits)
    return len(fits) > 1 and job.view is None and all(plain) and LeaveOneOut.suits(job.recipe, job.scorers)


def _values_at_a_time(sample: Sample) -> int:
    """A solver responds for all its values at once, which must fit in memory."""
    cells = sample.y.size * (1 if sample.classes is None else len(sample.classes))
    return max(_MOST_CELLS_IN_A_RESPONSE // cells, 1)


def _rectangles(wanted: Array) -> Iterator[tuple[list[int], list[int]]]:
    """Values and fits that cover the wanted pairs: the values that need every fit, and then the rest."""
    whole = wanted.all(axis=1)
    for values in (whole, ~whole & wanted.any(axis=1)):
        if values.any():
            yield np.flatnonzero(values).tolist(), np.flatnonzero(wanted[values].any(axis=0)).tolist()


def cost_of(rows: float, fits: int = 1) -> float:
    return fits * (rows + _ROWS_THAT_A_FIT_COSTS)


def _divide(recipe: Recipe, positions: list[int], fits: list[int], most: int) -> Iterator[tuple[list[int], list[int]]]:
    """Values and fits for each task: as small as they can be without repeating shared work."""
    step = _MOST_SETS_IN_A_BATCH if recipe.solver and recipe.solver.shares_sets and not recipe.staged else 1
    values = most if recipe.solver else len(positions) if recipe.staged else 1
    for start in range(0, len(fits), step):
        for first in range(0, len(positions), values):
            yield positions[first : first + values], fits[start : start + step]


def _narrowed(job: Job, positions: list[int]) -> Job:
    recipe = job.recipe
    if len(positions) == len(recipe.sweep):
        return job
    plain = not (recipe.solver or recipe.staged)
    return replace(job, recipe=replace(recipe, sweep=recipe.sweep.at(positions), plain=plain))


@dataclass(frozen=True, eq=False)
class _Batch:
    job: Job
    fits: list[Fit]

    @property
    def cost(self) -> float:
        models = 1 if self.job.recipe.solver else len(self.job.recipe.sweep)
        return sum(cost_of(len(fit.split.train), models) for fit in self.fits)

    def __call__(self, dataset: Dataset) -> Readings:
        sample = dataset if self.job.view is None else self.job.view(dataset)
        readings = Readings.blank(self.job, len(self.fits))
        training_sets, seeds = [fit.split.train for fit in self.fits], [fit.seed for fit in self.fits]
        layout = None
        for solution in self.job.recipe.solve(sample, training_sets, seeds):
            parts = self.fits[solution.index].parts(bool(self.job.scorers))
            if (known := self._known_training_scores(solution, sample)) is not None:
                del parts["train"]
            if layout is None or not layout.serves(solution, parts):
                layout = _Layout(solution, parts, len(sample))
            readings.solvers[solution.solver] += len(solution.positions)
            try:
                scores = self._read(solution, sample, layout, readings)
            except Exception as error:
                readings.failures |= {(position, solution.index): portable(error) for position in solution.positions}
                continue
            if known is not None:
                scores[PARTS.index("train")] = known
            readings.scores[:, :, list(solution.positions), solution.index] = scores
        return readings

    def _known_training_scores(self, solution: Solution, sample: Sample) -> Array | None:
        """Metrics × values, where all follow from a squared error that the solver has in hand."""
        fit, functions = self.fits[solution.index], [scorer.function for scorer in self.job.scorers]
        if not functions or fit.scored is not None or (error := solution.training_error) is None:
            return None
        if not all(function in metrics.OF_SQUARED_ERROR for function in functions):
            return None
        rows = fit.split.train
        spread = metrics.spread(sample.y[rows], sample.shares(rows)) if metrics.r2 in functions else None
        return np.array([metrics.from_squared_error(function, error, spread) for function in functions])

    def _read(self, solution: Solution, sample: Sample, layout: "_Layout", readings: Readings) -> Array:
        """Parts × metrics × values. Predictions go straight into the readings."""
        if isinstance(solution.fitted, Exception):
            raise solution.fitted
        responses = _Responses(solution, sample, layout)
        model = getattr(solution.fitted, "model", None)
        scores = np.full((len(PARTS), len(self.job.scorers), len(solution.positions)), np.nan)
        for part, rows in layout.parts.items():
            respond = partial(responses.on, part)
            for number, scorer in enumerate(self.job.scorers):
                scores[PARTS.index(part), number] = _score(scorer, respond, sample, rows, solution, model)
            if part == "test" and any(scorer.metric.name == "log_loss" for scorer in self.job.scorers):
                own = respond("predict_proba")[:, np.arange(len(rows)), sample.y[rows]]
                readings.clipped += float((own <= CLIP).mean(axis=1).sum())
            if part == "test" and self.job.keep:
                readings.keep(solution.index, solution.positions, as_outputs(respond(self.job.keep), sample))
        return scores


class _Layout:
    """The rows that one fit must respond on, and where each part lies among them."""

    def __init__(self, solution: Solution, parts: dict[str, Rows], n: int) -> None:
        self.transformer, self.source, self.parts = solution.transformer, solution.source, parts
        self.taken: Any = None
        ends = list(accumulate(map(len, parts.values())))
        self.rows: Rows | None = None
        self.places: dict[str, Any] = parts
        # A solver reads the table where it lies, which saves a copy of it.
        in_place = solution.source is not None and solution.transformer is None
        if not in_place or ends[-1] * getattr(solution.fitted, "rows_per_copy", 1) < n:
            self.rows = np.concatenate(list(parts.values()))
            self.places = {part: slice(end - len(parts[part]), end) for part, end in zip(parts, ends, strict=True)}

    def serves(self, solution: Solution, parts: dict[str, Rows]) -> bool:
        """Whether another solution can use the same rows, so that they are taken or transformed only once."""
        if self.transformer is not None:
            return solution.transformer is self.transformer
        same = parts.keys() == self.parts.keys() and all(rows is self.parts[part] for part, rows in parts.items())
        return same and solution.source is self.source

    def inputs(self, solution: Solution, X: Any) -> Any:
        if solution.source is None:  # A real model may change what it is given.
            return solution.inputs(X, self.rows)
        if self.taken is None:
            self.taken = solution.inputs(X, self.rows)
        return self.taken


class _Responses:
    """A solution's responses on each part of the rows. Each method is called once, for all parts."""

    def __init__(self, solution: Solution, sample: Sample, layout: _Layout) -> None:
        self.solution, self.sample, self.layout = solution, sample, layout
        self.inputs = layout.inputs(solution, sample.X)
        self.everywhere: dict[str, Array] = {}
        self.by_part: dict[tuple[str, str], Array] = {}

    def on(self, part: str, method: str) -> Array:
        if method not in self.everywhere:
            self.everywhere[method] = self._checked(method)
        if (part, method) not in self.by_part:
            response, places = self.everywhere[method], self.layout.places[part]
            self.by_part[part, method] = response[:, places] if isinstance(places, slice) else response.take(places, 1)
        return self.by_part[part, method]

    def _checked(self, method: str) -> Array:
        response, y = self.solution.respond(method, self.inputs), self.sample.y
        if not np.isfinite(response.sum()):
            raise ValueError(f"{method} gave NaN or infinite values")
        if self.sample.classes is None and response.shape[2:] != y.shape[1:]:
            raise ValueError(f"predict gave {response[0, 0].size} outputs for a target with {y[0].size}")
        return response


def as_outputs(response: Array, sample: Sample) -> Array:
    """Models × rows × outputs. A predicted class becomes a probability of one."""
    if response.ndim == 3:
        return response
    return response[..., None] if sample.classes is None else one_hot(response, len(sample.classes))


def _score(scorer: Scorer, respond: Any, sample: Sample, rows: Rows, solution: Solution, model: Any) -> Array:
    if scorer.method is not None:
        return scorer(respond, sample, rows, len(solution.positions), model)
    respond("predict")  # so that a fault of the model's is not put down to the metric
    try:
        return scorer(respond, sample, rows, len(solution.positions), model)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"The metric {scorer.metric.name!r} cannot be computed here: {error}") from error


def portable(error: Exception) -> Exception:
    """The error, or its words if it would not survive the way back from a worker."""
    try:
        return pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
