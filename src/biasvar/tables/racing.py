"""Racing changes to the user's model: all on the first folds, and on the rest only those that may still win."""

import math
from dataclasses import replace

import numpy as np

from biasvar.core.arrays import Array
from biasvar.engine.fits import Fit, Readout
from biasvar.engine.predictions import Predictions
from biasvar.learners.candidate import Candidate
from biasvar.tables.inference.gain import may_yet_be_advised
from biasvar.tables.measurements import Measurements
from biasvar.tables.trainer import Stage, Trainer

_HEAT = 0.4
"""The share of the folds that every setting runs on, if the budget allows."""
_FINALISTS = 2
_BEYOND_THE_BEST, _FINALISTS_BEYOND_THE_BEST, _FEWEST_ROUNDS = 4, 2, 100
"""Boosters grow to that many times the first one's best number of rounds, and finalists to that many times their own.
None stops before the last number."""
_STAGE = Stage("the tuning of several settings")


def race(
    trainer: Trainer, measured: Measurements, candidates: list[Candidate], share: float
) -> dict[Candidate, Predictions]:
    """Each candidate's predictions on the folds that it ran on. Spends up to that `share` of what is left."""
    if not candidates:
        return {}
    fits, readout = measured.fits, measured.criterion.readout()
    floor = trainer.budget.rows_left * (1 - share) if math.isfinite(trainer.budget.rows_left) else 0
    fold_cost = max(trainer.usual_cost(candidates[0].learner, [fit], readout) for fit in fits)
    runs = (trainer.budget.rows_left - floor) / fold_cost
    if runs < 2:
        trainer.budget.cuts.append(f"{_STAGE.name} was left out")
        return {}
    heat = math.ceil(_HEAT * len(fits))
    while heat > 1 and len(candidates) * heat + len(fits) - heat > runs:
        heat -= 1
    if (starters := int(min(len(candidates), runs))) < len(candidates):
        trainer.budget.cuts.append(f"{_STAGE.name} has {starters} of {len(candidates)} settings")
        candidates = candidates[:starters]
    tried = _heat(trainer, measured, candidates, fits[:heat], readout)
    leaders, runs = _leaders(measured, tried, heat), (trainer.budget.rows_left - floor) / fold_cost
    finalists = leaders[: _FINALISTS if runs >= _FINALISTS * (len(fits) - heat) else 1]
    if rest := fits[heat : heat + int(min(runs, len(fits)))]:
        later = replace(_STAGE, folds_made=heat)
        for each in finalists:
            so_far = tried.pop(each)
            kept = _rounds_worth_growing(measured, each, so_far, _FINALISTS_BEYOND_THE_BEST)
            finalist, so_far = each.at(kept), so_far.select(range(heat), kept)
            tried[finalist] = _continued(trainer, finalist, so_far, rest, readout, later)
    return tried


def trial(trainer: Trainer, measured: Measurements, change: Candidate, stage: Stage) -> dict[Candidate, Predictions]:
    """One change against the model itself. Its values that are futile after the first fold go no further."""
    (fit, *rest), readout, budget = measured.fits, measured.criterion.readout_for(change.learner), trainer.budget
    reserved = budget.rows_left * (1 - stage.share) if math.isfinite(budget.rows_left) else 0
    first = trainer.predict_within_budget(change.learner, [fit], readout, stage)
    if not first.fits or not rest:
        return {change: first}
    hopeful, rows_left = _hopeful_values(measured, change, first), max(budget.rows_left - reserved, 0)
    # One value on all the folds gives a surer gain than several do on a few.
    while len(hopeful) > 1 and trainer.usual_cost(change.learner.at(hopeful), rest, readout) > rows_left:
        hopeful.pop()
    kept, dropped = sorted(hopeful), [at for at in range(len(change.actions)) if at not in hopeful]
    tried = {change.at(dropped): first.select([0], dropped)} if dropped else {}
    if kept:
        share = max(1 - reserved / budget.rows_left, 0) if budget.rows_left > 0 else 0
        further, finalist = replace(stage, share=share, thins_first=False, folds_made=1), change.at(kept)
        tried[finalist] = _continued(trainer, finalist, first.select([0], kept), rest, readout, further)
    return tried


def _hopeful_values(measured: Measurements, change: Candidate, on_one_fold: Predictions) -> list[int]:
    """The best first. A fold that gives no score, as when it lacks a class, rules out none that ran."""
    dataset, goal, rows = measured.dataset, measured.criterion.goal, on_one_fold.test_rows
    tested, own = goal.tested(dataset, rows), goal.distances(dataset, measured.full_size.select([0]))[0]
    distances, seen = goal.distances(dataset, on_one_fold), len(rows) / len(measured.full_size.test_rows)

    def is_futile(each: Array) -> bool:
        scored = bool(np.isfinite(each).all())
        return scored and not may_yet_be_advised(tested.gain(own, each), seen, measured.change_to(change))

    ranked = np.argsort(distances @ tested.weights).tolist()
    return [at for at in ranked if on_one_fold.ran[at, 0] and not is_futile(distances[at])]


def _heat(
    trainer: Trainer, measured: Measurements, candidates: list[Candidate], fits: list[Fit], readout: Readout
) -> dict[Candidate, Predictions]:
    """Those that ran on all these folds. Of boosters, the first shows how many rounds are worth growing."""
    first, *others = candidates
    made = trainer.predict_within_budget(first.learner, fits, readout, _STAGE)
    if first.boosts and len(first.actions) > 1 and len(made.fits) == len(fits):
        kept = _rounds_worth_growing(measured, first, made, _BEYOND_THE_BEST)
        first, *others = (each.at(kept) for each in candidates)
        made = made.select(range(len(fits)), kept)
    tried = {first: made} | {
        each: trainer.predict_within_budget(each.learner, fits, readout, _STAGE) for each in others
    }
    return {each: predictions for each, predictions in tried.items() if len(predictions.fits) == len(fits)}


def _rounds_worth_growing(measured: Measurements, candidate: Candidate, made: Predictions, times: float) -> list[int]:
    """Positions in its sweep: up to so many times a booster's best number of rounds, and all for any other model."""
    if not candidate.boosts or not made.ran.all():
        return list(range(len(candidate.actions)))
    rounds = np.array(candidate.learner.sweep.values)
    best = rounds[measured.criterion.goal.distances(measured.dataset, made).mean(axis=1).argmin()]
    return [at for at, count in enumerate(rounds) if count <= max(times * best, _FEWEST_ROUNDS)]


def _leaders(measured: Measurements, tried: dict[Candidate, Predictions], folds: int) -> list[Candidate]:
    """The best first, less those that are futile or surely behind the leader, and so cannot win."""
    dataset, goal, own = measured.dataset, measured.criterion.goal, measured.full_size.select(range(folds))
    tested, best_rows = goal.tested(dataset, own.test_rows), {}
    for candidate, predictions in tried.items():
        distances = goal.distances(dataset, predictions)
        if np.isfinite(means := distances @ tested.weights).any():
            best_rows[candidate] = distances[np.nanargmin(means)]
    ranked = sorted(best_rows, key=lambda candidate: tested.mean(best_rows[candidate]))
    own_rows, seen = goal.distances(dataset, own)[0], len(own.test_rows) / len(measured.full_size.test_rows)
    return [
        each
        for each in ranked
        if may_yet_be_advised(tested.gain(own_rows, best_rows[each]), seen, measured.change_to(each))
        and tested.gain(best_rows[each], best_rows[ranked[0]]).low <= 0
    ]


def _continued(
    trainer: Trainer, candidate: Candidate, so_far: Predictions, fits: list[Fit], readout: Readout, stage: Stage
) -> Predictions:
    return Predictions.joined([so_far, trainer.predict_within_budget(candidate.learner, fits, readout, stage)])
