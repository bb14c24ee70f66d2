"""Fitting a model at each value of one parameter, and at further values while the best lies at the edge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biasvar.engine.fits import Fit, Readout
from biasvar.engine.predictions import Predictions
from biasvar.engine.solving import shares_values
from biasvar.errors import InputError
from biasvar.learners.complexity import UsualRange, usual_range
from biasvar.learners.learner import Learner
from biasvar.learners.sweep import Sweep
from biasvar.tables.inference.choice import best_point, mean_curve
from biasvar.tables.trainer import Stage, Trainer

_MOST_WIDENINGS = 3
_FLAT = 1e-3
"""A step that moves the score by less than this share of it shows that the curve has levelled off."""
_FIRST_RANGES_SHARE = 0.8
"""Of the curve's part of the budget. The rest is for widening the range."""
_FITS_THAT_SET_THE_RANGE = 20


@dataclass(frozen=True, eq=False)
class Swept:
    learner: Learner
    """With the values that were fitted."""
    predictions: Predictions
    readout: Readout
    levelled_off: bool = False
    """Whether the range is ours, and widening it further would gain nothing."""

    def improving_end(self) -> int:
        """+1 or −1 if the score is best, and still improving, at the last or the first value. Otherwise 0."""
        errors, values = (
            self.readout.scorers[0].metric.sign * self.predictions.part("test")[0],
            self.learner.sweep.values,
        )
        if len(values) < 2 or not np.isfinite(errors).any():
            return 0
        best, means = best_point(errors), mean_curve(errors)
        end = {0: -1, len(values) - 1: 1}.get(best, 0) if values[best] is not None else 0
        return end if abs(means[best - end] - means[best]) > _FLAT * abs(means[best - end]) else 0


def choose_range(
    learner: Learner | None, fits: Sequence[Fit], name: str | None, values: Iterable[Any] | None
) -> Sweep | UsualRange | None:
    """The user's values, or a range of ours that can be widened. None if the model has no known parameter."""
    if learner is None:
        if name is not None or values is not None:
            raise InputError(
                "A model that was fitted elsewhere has no parameter to vary. Compare its variants instead."
            )
        return None
    name = None if name is None else learner.setting_named(name)
    usual = usual_range(learner, min(len(fit.train) for fit in fits[:_FITS_THAT_SET_THE_RANGE]), name)
    if values is not None and (name or usual):
        return learner.swept(name or (usual and usual.name) or None, values).sweep
    if usual is None and name is not None:
        raise InputError(f"No usual range is known for {name!r}. Give the values to try.")
    if usual is None and values is not None:
        raise InputError(f"No complexity parameter is known for {learner.name}. Say which one the values are for.")
    return usual


def first_sweep(span: Sweep | UsualRange) -> Sweep:
    """The values before any widening."""
    return span.sweep if isinstance(span, UsualRange) else span


def sweep_and_widen(
    trainer: Trainer,
    learner: Learner,
    span: Sweep | UsualRange,
    fits: Sequence[Fit],
    readout: Readout,
    share: float = 1,
    in_hand: Swept | None = None,
) -> Swept | None:
    """Spend up to that `share` of what is left of the budget. None if that pays for no fold.

    Some of the values may be `in_hand` on those fits.
    """
    stage = Stage("the validation curve", share, quiet=False)
    if isinstance(span, Sweep):
        trainer.budget.allow(len(span) * len(fits[0].train))
        asked = replace(learner, sweep=span)
        return _completed(trainer, asked, in_hand, fits, readout, replace(stage, thins_first=False))
    reserved = trainer.budget.rows_left * (1 - share) if share < 1 else 0
    first = replace(stage, share=share * _FIRST_RANGES_SHARE)
    swept = _completed(trainer, replace(learner, sweep=span.sweep), in_hand, fits, readout, first)
    if swept is None:
        return None
    for _ in range(_MOST_WIDENINGS):
        if not (end := swept.improving_end()) or (wider := span.widened(upwards=end > 0)) == span:
            break
        added = wider.sweep.values[len(span.sweep) :] if end > 0 else wider.sweep.values[: -len(span.sweep)]
        beyond, folds = replace(learner, sweep=Sweep(span.name, added)), swept.predictions.fits
        if trainer.usual_cost(beyond, folds, readout) > trainer.budget.rows_left - reserved:
            break
        more = trainer.predict_within_budget(beyond, folds, readout, replace(stage, share=1))
        if len(more.fits) < len(folds) or not more.made.all():
            break
        span, swept = wider, _merged([swept, Swept(beyond, more, readout)][::end])
    return replace(swept, levelled_off=not swept.improving_end())


def _completed(
    trainer: Trainer, learner: Learner, in_hand: Swept | None, fits: Sequence[Fit], readout: Readout, stage: Stage
) -> Swept | None:
    """The learner's sweep, without fitting again what is in hand."""
    names = list(map(repr, learner.sweep.values))
    known = [] if in_hand is None else list(map(repr, in_hand.learner.sweep.values))
    if names == known:
        return in_hand
    missing = [at for at, name in enumerate(names) if name not in known]
    if in_hand is None or shares_values(learner) or len(missing) + len(known) != len(names):
        swept = _sweep(trainer, learner, fits, readout, stage)
        if swept is not None:
            swept.predictions.raise_if_all_failed()
        return swept
    if (made := _sweep(trainer, learner.at(missing), fits, readout, stage)) is None:
        return None
    folds = range(len(made.predictions.fits))
    both = _merged([made, replace(in_hand, predictions=in_hand.predictions.select(folds))])
    order = np.argsort([names.index(repr(value)) for value in both.learner.sweep.values]).tolist()
    return Swept(both.learner.at(order), both.predictions.select(folds, order), readout)


def _sweep(trainer: Trainer, learner: Learner, fits: Sequence[Fit], readout: Readout, stage: Stage) -> Swept | None:
    predictions = trainer.predict_within_budget(learner, fits, readout, stage)
    if not predictions.fits:
        return None
    complete = np.flatnonzero(predictions.made.all(axis=1)).tolist()
    if len(complete) < len(learner.sweep):
        learner, predictions = learner.at(complete), predictions.select(range(len(predictions.fits)), complete)
    return Swept(learner, predictions, readout)


def _merged(parts: list[Swept]) -> Swept:
    """The values of each part in turn, on the same fits."""
    first, values = parts[0], tuple(value for part in parts for value in part.learner.sweep.values)
    fits, start = first.predictions.fits, 0
    predictions = Predictions.blank(fits, len(first.readout.scorers), len(values))
    for part in parts:
        predictions.absorb(part.predictions, range(start, start + len(part.learner.sweep)), range(len(fits)))
        start += len(part.learner.sweep)
    return Swept(replace(first.learner, sweep=replace(first.learner.sweep, values=values)), predictions, first.readout)
