"""Making the fits of a plan's ladder: those that the terms need, and the validation curve if they hold it."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain

from biasvar.engine.fits import Fit, Readout
from biasvar.engine.predicting import as_fitted, fits_per_set
from biasvar.engine.predictions import Predictions
from biasvar.engine.solving import own_share
from biasvar.learners.complexity import current_value
from biasvar.learners.learner import Learner
from biasvar.learners.sweep import Sweep
from biasvar.tables.criterion import Criterion
from biasvar.tables.plan import Plan
from biasvar.tables.rungs import is_precise
from biasvar.tables.splitting.pieces import is_spare
from biasvar.tables.trainer import Trainer

_STAGE = "Ladder"


@dataclass(frozen=True, eq=False)
class LadderFits:
    predictions: Predictions
    curve: Predictions | None = None
    """The full-size fits at each value of the validation curve, if that took no further fit."""


def predict_ladder(trainer: Trainer, plan: Plan, criterion: Criterion, curve: Sweep | None = None) -> LadderFits:
    readout, (first, *later) = criterion.readout(criterion.scorers), plan.folds

    def predicted(fits: list[Fit]) -> LadderFits:
        return _with_curve(trainer, fits, readout, curve) or LadderFits(trainer.predict(fits, readout, _STAGE))

    made = [predicted(first)]
    ladder, rows = made[0].predictions, len(trainer.dataset)
    if ladder.ran.all():  # Otherwise a later fold must show how the pieces vary.
        later = [[fit for fit in fits if not is_spare(fit.pieces, fit.piece, criterion.loss, rows)] for fits in later]
    if later and not plan.stops_early:  # so that all run side by side
        later = [list(chain(*later))]
    for fits in later:
        made.append(predicted(fits))
        ladder = Predictions.joined([ladder, made[-1].predictions])
        if plan.stops_early and is_precise(trainer.dataset, ladder, criterion):
            break
    curves = [part.curve for part in made if part.curve is not None]
    return LadderFits(ladder, Predictions.joined(curves) if len(curves) == len(made) else None)


def _with_curve(trainer: Trainer, fits: list[Fit], readout: Readout, curve: Sweep | None) -> LadderFits | None:
    """None unless one fit gives both the model itself and the curve's values, as a deep tree does its own tops."""
    if curve is None or curve.name is None or trainer.learner is None:
        return None
    values = (*curve.values, current_value(trainer.learner, curve.name))
    learner = as_fitted(replace(trainer.learner, sweep=Sweep(curve.name, values)), trainer.dataset, readout)
    if (share := own_share(learner)) is None or fits_per_set(learner, trainer.dataset) > 1:
        return None
    whole = [at for at, fit in enumerate(fits) if fit.pieces == 1]
    swept = _by_solver(trainer, learner, [fits[at] for at in whole], readout)
    if swept is None:
        return None
    own = replace(swept.select(range(len(whole)), [len(curve)]), seconds=share * swept.seconds.sum(axis=0)[None])
    pieces = [at for at in range(len(fits)) if at not in whole]
    ladder = Predictions.blank(fits, len(readout.scorers), values=1)
    ladder.absorb(replace(own, solvers=Counter()), [0], whole)
    ladder.absorb(trainer.predict([fits[at] for at in pieces], readout, _STAGE), [0], pieces)
    return LadderFits(ladder, swept.select(range(len(whole)), range(len(curve))))


def _by_solver(trainer: Trainer, learner: Learner, fits: list[Fit], readout: Readout) -> Predictions | None:
    """None if the solver declines any fit, or any fails: the model itself may still run."""
    made = trainer.predict_other(replace(learner, solver_only=True), fits, readout, _STAGE, quiet=False)
    if not made.ran.all():
        return None
    trainer.budget.rows_spent += made.rows_fitted
    return made
