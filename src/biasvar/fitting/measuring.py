"""Dividing a plan of fits into tasks, running them, and gathering their readings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from biasvar.data.sample import Sample
from biasvar.fitting.batch import Batch
from biasvar.fitting.leaving_out import LeaveOneOut
from biasvar.fitting.plan import Fit, Job, Readings
from biasvar.fitting.session import Session
from biasvar.fitting.solving import Recipe
from biasvar.sampling.folds import AllBut
from biasvar.stats.arrays import Array

_MOST_SETS_IN_A_BATCH = 256
_MOST_CELLS_IN_A_RESPONSE = 2**26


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
    tasks = [Batch(_narrowed(job, positions), [fits[at] for at in indices]) for positions, indices in shares]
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
