"""Trying the changes that might become advice, on the ladder's folds and within the budget.

A kind of advice is one function in `_CHANGES`. Changes to the user's own model are listed in learners/remedies.py.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from biasvar.core.losses import LOSSES
from biasvar.engine.fits import Readout
from biasvar.engine.predictions import Predictions
from biasvar.engine.probing import may_be_counted, parameter_count
from biasvar.errors import listed
from biasvar.learners.candidate import Candidate, written
from biasvar.learners.complexity import UsualRange, complexity_change, current_value, is_current_value_known
from biasvar.learners.families import family_of
from biasvar.learners.families.record import Features
from biasvar.learners.learner import Learner
from biasvar.learners.rebalancing import recalibrated, with_thresholds, without_class_weights
from biasvar.learners.remedies import remedies
from biasvar.learners.settings import short_name
from biasvar.learners.sweep import Sweep
from biasvar.learners.tuning import features_of, trained_for, trained_longer, tuned_models
from biasvar.learners.wrappers import innermost
from biasvar.tables.held_out import pooled
from biasvar.tables.inference.aiming import at_thresholds, thresholds_for
from biasvar.tables.inference.gain import WORTHWHILE
from biasvar.tables.measurements import Measurements
from biasvar.tables.racing import race, trial
from biasvar.tables.references import predict_references
from biasvar.tables.statistics import Statistics
from biasvar.tables.sweeping import Swept, first_sweep, sweep_and_widen
from biasvar.tables.trainer import Stage, Trainer

_CURVES_SHARE = 0.5
"""Of what is left of the budget, when other changes to the model are still to be tried."""
_MOST_ROWS_FOR_AN_ENSEMBLE = 20_000
_ROWS_THAT_SHOW_THE_SCALE = 300
_MOST_ROWS_TO_COUNT_ON = 50_000

_ELSEWHERE = Learner(None)
"""Stands for a model that was fitted elsewhere, which can be advised on but not built."""

Tried = Iterator[tuple[Candidate, Predictions]]


def try_values(
    trainer: Trainer, measured: Measurements, statistics: Statistics, span: Sweep | UsualRange | None
) -> Swept | None:
    """The fits of the validation curve, unless there is no parameter to vary or no budget for it."""
    if span is None or trainer.learner is None:
        return None
    criterion = measured.criterion
    readout = criterion.readout(criterion.asked or (criterion.loss_scorer,))
    tunes = _has_headroom(statistics) and family_of(innermost(trainer.learner.prototype)[1]).portfolio is not None
    shares = isinstance(span, UsualRange) and (tunes or _changed_models(trainer, measured, statistics))
    share = _CURVES_SHARE if shares else 1
    return sweep_and_widen(
        trainer,
        trainer.learner,
        span,
        measured.fits,
        readout,
        share,
        _in_hand(trainer.learner, measured, first_sweep(span), readout),
    )


def _in_hand(learner: Learner, measured: Measurements, sweep: Sweep, readout: Readout) -> Swept | None:
    """What the ladder's full-size fits give of the curve: all of it, or else the model's own value."""
    predictions, name = measured.curve, str(sweep.name)
    if predictions is None:
        if not is_current_value_known(learner, name):
            return None
        sweep = Sweep(name, (current_value(learner, name),))
        predictions = replace(measured.full_size, solvers=Counter())
    scores = predictions.scores[:, [measured.criterion.position_of(scorer) for scorer in readout.scorers]]
    return Swept(replace(learner, sweep=sweep), replace(predictions, scores=scores), readout)


def try_changes(
    trainer: Trainer, measured: Measurements, statistics: Statistics, swept: Swept | None
) -> dict[Candidate, Predictions]:
    """Every model that might be advised, with its predictions on the first folds or on all."""
    if statistics.verdict.negligible:
        return {}
    tried = {} if swept is None else {_other_values(swept.learner): swept.predictions}
    for change in _CHANGES:
        tried.update(change(trainer, measured, statistics))
    return {candidate: predictions for candidate, predictions in tried.items() if predictions.fits}


def count_parameters(trainer: Trainer, measured: Measurements) -> int | None:
    if trainer.learner is None or not may_be_counted(trainer.learner, len(trainer.dataset) <= _MOST_ROWS_TO_COUNT_ON):
        return None
    rows = np.sort(measured.plan.randomness.rng("probe").permutation(len(trainer.dataset))[:_MOST_ROWS_TO_COUNT_ON])
    return trainer.probe(rows, measured.fits[0].seed, parameter_count, "Counting parameters")


def _other_values(learner: Learner) -> Candidate:
    name = str(learner.sweep.name)
    current = current_value(learner, name)

    def action(value: object) -> str:
        if repr(value) == repr(current):
            return ""
        ways = {1: "Make the model more flexible", -1: "Regularise more", 0: "Change a setting"}
        if short_name(name) == family_of(innermost(learner.prototype)[1]).epochs:
            ways |= {1: "Train longer", -1: "Stop training sooner"}
        way = ways[complexity_change(learner, name, current, value)]
        return f"{way}: set {short_name(name)}={written(value)} (now {written(current)})"

    return Candidate("parameter", learner, tuple(map(action, learner.sweep.values)))


def _other_models(trainer: Trainer, measured: Measurements, statistics: Statistics) -> Tried:
    yield from measured.references.items()
    yield from measured.candidates.items()


def _other_thresholds(trainer: Trainer, measured: Measurements, statistics: Statistics) -> Tried:
    """These need no fit: the probabilities in hand give the decisions at every threshold."""
    dataset, goal = measured.dataset, measured.criterion.goal
    if not goal.decides or dataset.classes is None or len(dataset.classes) > 2:
        return
    own = Candidate("threshold", trainer.learner or _ELSEWHERE, ("Move the decision threshold:",))
    # For accuracy the references, which are not class-weighted, already decide at the right point.
    references = {} if goal.loss is LOSSES["zero-one"] else measured.references
    models = {
        replace(each, actions=(f"{each.actions[0]}, and",)): predictions for each, predictions in references.items()
    }
    for candidate, predictions in ({own: measured.full_size} | models).items():
        if "predict_proba" in predictions.responses and predictions.ran.all():
            probabilities = pooled(dataset, predictions, "predict_proba")[0, :, dataset.positive]
            thresholds = thresholds_for(probabilities, float(np.mean(dataset.y == dataset.positive)))
            decisions = Predictions.blank(predictions.fits, metrics=0, values=len(thresholds))
            decisions.made[:] = True
            decisions.responses["predict"] = [
                None if fold is None else at_thresholds(fold[0], dataset.positive, thresholds)
                for fold in predictions.responses["predict_proba"]
            ]
            yield with_thresholds(candidate, dataset.classes.tolist()[dataset.positive], thresholds), decisions


def _more_columns(trainer: Trainer, measured: Measurements, statistics: Statistics) -> Tried:
    if measured.columns is None:
        return
    dataset, suspects = trainer.dataset, measured.suspects
    known = {*measured.columns, *suspects.columns}
    if unread := [name for name in dataset.frame.columns if name not in known]:
        lead = f"Use the columns that the model leaves out ({listed(unread)}), for instance in"
        columns = suspects.clean(dataset, None)
        tried = predict_references(
            trainer, measured.plan, measured.criterion, measured.fits, columns, "more_columns", lead, scored=False
        )
        yield from ((replace(each, must_beat_references=True), predictions) for each, predictions in tried.items())


def _tuning(trainer: Trainer, measured: Measurements, statistics: Statistics) -> Tried:
    if trainer.learner is None or not _has_headroom(statistics):
        return
    first, readout = measured.fits[0], measured.criterion.readout()

    def features() -> Features:
        rows = measured.plan.randomness.rng("probe").permutation(first.train)[:_ROWS_THAT_SHOW_THE_SCALE]
        seen = trainer.probe(rows, first.seed, features_of, "Looking at the features")
        return seen or Features(trainer.dataset.frame.shape[1])

    def is_cheap(learner: Learner) -> bool:
        return trainer.usual_cost(learner, [first], readout) < len(learner.sweep) * len(first.train)

    candidates = tuned_models(trainer.learner, len(first.train), features, is_cheap)
    others = _changed_models(trainer, measured, statistics)
    yield from race(
        trainer, measured, candidates, share=len(candidates) / max(len(candidates) + len(others), 1)
    ).items()


def _has_headroom(statistics: Statistics) -> bool:
    """Whether a term counts, or enough of the error may be avoidable to repay further fits."""
    terms = statistics.terms
    return statistics.verdict.word != "neither" or terms.noise_at_most.value < (1 - 2 * WORTHWHILE) * terms.error.value


def _changes_to_the_model(trainer: Trainer, measured: Measurements, statistics: Statistics) -> Tried:
    waiting = _changed_models(trainer, measured, statistics)
    for done, remedy in enumerate(waiting):
        name = f"the trial of {remedy.kind.replace('_', ' ').replace('columns', 'features')}"
        stage = Stage(name, share=1 / (len(waiting) - done), fits_each=remedy.fits_each)
        yield from trial(trainer, measured, remedy, stage).items()


def _changed_models(trainer: Trainer, measured: Measurements, statistics: Statistics) -> list[Candidate]:
    dataset, rows = trainer.dataset, len(measured.fits[0].train)
    if trainer.learner is None:
        return []
    features = dataset.frame.shape[1] if measured.columns is None else len(measured.columns)
    variance_counts = statistics.terms.variance.value >= statistics.verdict.line
    found = remedies(trainer.learner, dataset.task, rows, features) if variance_counts else []
    if dataset.classes is not None and (unweighted := without_class_weights(trainer.learner)):
        found.append(unweighted)
    if _has_headroom(statistics) and (longer := trained_longer(trainer.learner)):
        found.append(longer)
    loss, calibration = measured.criterion.goal.loss, statistics.calibration
    if loss is not None and loss.quantile is not None and (aimed := trained_for(loss.quantile, trainer.learner)):
        found.append(aimed)
    if calibration is not None and calibration.is_off and (loss is None or loss.bregman):
        found.append(recalibrated(trainer.learner))
    affordable = [remedy for remedy in found if remedy.kind != "bagging" or rows <= _MOST_ROWS_FOR_AN_ENSEMBLE]
    # The costliest goes first, since it may need more than its share to complete one fold.
    return sorted(affordable, key=lambda remedy: -remedy.fits_each)


_CHANGES = (_other_models, _other_thresholds, _more_columns, _tuning, _changes_to_the_model)
