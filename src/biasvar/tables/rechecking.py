"""Checks that fit the model again: without an identifier, and with the rows split by subject or by time."""

from dataclasses import replace

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.containers import is_table, with_columns
from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding
from biasvar.core.reading import Reading
from biasvar.engine.fits import Fit
from biasvar.engine.predictions import Predictions
from biasvar.errors import InputError, listed
from biasvar.tables.checks import roles
from biasvar.tables.held_out import tested_rows
from biasvar.tables.measurements import Measurements
from biasvar.tables.references import predict_reference
from biasvar.tables.splitting.folds import make_splits
from biasvar.tables.statistics import Statistics
from biasvar.tables.trainer import Stage, Trainer

MUCH = 0.2
"""A share of the error that is a change worth a finding."""
_LITTLE = 0.05
_SUBJECTS_TRIED = 2
_SHARE_OF_BUDGET = 0.125
"""Of what is left, for each check. A change of a fifth shows on a few folds."""


def identifier_findings(trainer: Trainer, measured: Measurements) -> list[Finding]:
    dataset, read = trainer.dataset, measured.columns
    names = tuple(name for name in measured.suspects.identifiers if read is None or name in read)
    if not names or not is_table(dataset.X):
        return []
    message = f"{listed(names)} looks like an identifier, which says nothing about new rows. Drop it."
    if len(names) > 1:
        message = f"{listed(names)} look like identifiers, which say nothing about new rows. Drop them."
    if trainer.learner is None:  # Whether a model that was fitted elsewhere was given the column is not known.
        return [Finding("identifier", message, names, settled=True)]
    blanked = replace(trainer, dataset=_blanked(dataset, names))
    stage = Stage("the check of identifiers", _SHARE_OF_BUDGET)
    refitted = blanked.predict_within_budget(trainer.learner, measured.fits, measured.criterion.readout(), stage)
    if not refitted.fits or refitted.failures:
        return [Finding("identifier", message, names)]
    tested = tested_rows(dataset, refitted.test_rows)
    as_given = measured.full_size.select(range(len(refitted.fits)))
    error, without = (tested.mean(row_losses(measured, predictions)) for predictions in (as_given, refitted))
    message += " The {} is {} as the table is, and {} after that.".format(*in_words(measured, error, without))
    details = {"error": error, "error_without": without}
    return [Finding("identifier", message, names, details, settled=bool(abs(without - error) < _LITTLE * error))]


def split_findings(trainer: Trainer, measured: Measurements, statistics: Statistics) -> list[Finding]:
    """Try splitting by a column that looks like a subject or like time, and report if the error rises much."""
    dataset, excluded = trainer.dataset, measured.suspects.columns
    if measured.plan.own_splits or statistics.verdict.negligible:
        return []
    findings = []
    for name, codes in [] if dataset.groups is not None else roles.subjects(dataset, excluded)[:_SUBJECTS_TRIED]:
        if found := _if_worse(trainer, measured, replace(dataset, groups=codes), name):
            whose, errors = found
            score, usual, split = in_words(measured, *errors.values())
            message = (
                f"Rows with the same {name!r} are alike. The {score}{whose} is {usual} on values of it that were "
                f"trained on, but {split} on new ones. If the model is for new ones, give the column as the groups."
            )
            findings.append(Finding("grouped_rows", message, (name,), errors))
            break
    return findings if dataset.time is not None else [*findings, *_time_findings(trainer, measured)]


def _time_findings(trainer: Trainer, measured: Measurements) -> list[Finding]:
    dataset = trainer.dataset
    columns: tuple[str, ...]
    if axis := roles.time_axis(dataset, measured.suspects.columns):
        columns, ranks = axis[:1], axis[1]
        clue, remedy = f"{axis[0]!r} looks like time", "give the column as the time"
    elif order := roles.row_order(dataset):
        columns, ranks = order
        clue = f"The rows are in time order, to judge by {listed(columns)}"
        remedy = f"give a column that numbers the rows {'up' if ranks[0] < ranks[-1] else 'down'}wards as the time"
    else:
        return []
    if (found := _if_worse(trainer, measured, replace(dataset, time=ranks), columns[0])) is None:
        return []
    whose, errors = found
    score, usual, split = in_words(measured, *errors.values())
    message = (
        f"{clue}. The {score}{whose} is {usual} with the rows shuffled, but {split} when "
        f"trained on the past alone. If the model is to predict the future, {remedy}."
    )
    by_position = {} if axis else {"row_order": 1 if ranks[0] < ranks[-1] else -1}
    return [Finding("time_order", message, columns, errors | by_position)]


def _blanked(dataset: Dataset, names: tuple[str, ...]) -> Dataset:
    """The dataset with those columns constant, as a model that picks columns needs them to be there."""
    frame = dataset.frame
    blanks = {frame.columns.get_loc(name): frame[name].dropna().to_numpy()[[0] * len(frame)] for name in names}
    return replace(dataset, X=with_columns(dataset.X, blanks))


def _if_worse(
    trainer: Trainer, measured: Measurements, arranged: Dataset, column: str
) -> tuple[str, dict[str, float]] | None:
    """Whose error was measured, and both errors on the same rows, if splitting as `arranged` says raises it much."""
    try:
        splits = make_splits(arranged, None, measured.plan.randomness.rng("other splits"))[-len(measured.fits) :]
    except InputError:  # too few subjects, or too few times
        return None
    fits = [Fit(split, fit.seed, fold=fit.fold) for split, fit in zip(splits, measured.fits, strict=False)]
    if (both := _on_both_splits(trainer, measured, fits, column)) is None:
        return None
    whose, usual, other = both
    by_row = np.full(len(arranged), np.nan)
    by_row[usual.test_rows] = row_losses(measured, usual)
    before, after = by_row[other.test_rows], row_losses(measured, other)
    known = np.isfinite(before) & np.isfinite(after)
    if not known.any():
        return None
    tested = tested_rows(arranged, other.test_rows[known])
    optimism = tested.gain(after[known], before[known])
    if optimism.value < MUCH or optimism.low <= 0:
        return None
    return whose, {"error": tested.mean(before[known]), "error_if_split": tested.mean(after[known])}


def _on_both_splits(
    trainer: Trainer, measured: Measurements, fits: list[Fit], column: str
) -> tuple[str, Predictions, Predictions] | None:
    """The model on its usual folds and on those `fits`. If it cannot be refitted, the best reference stands in."""
    if trainer.learner is not None and len(fits[0].train) <= trainer.budget.rows_left:
        stage = Stage(f"the check of {column!r}", _SHARE_OF_BUDGET)
        other = trainer.predict_within_budget(trainer.learner, fits, measured.criterion.readout(), stage)
        return "", measured.full_size, other
    ran = {reference: usual for reference, usual in measured.references.items() if usual.ran.all()}
    if not ran:
        return None
    best = min(ran, key=lambda reference: row_losses(measured, ran[reference]).mean())
    return (
        f" of the reference model {best.name!r}",
        ran[best],
        predict_reference(trainer, best, fits, measured.plan),
    )


def in_words(measured: Measurements, *errors: float) -> list[str]:
    """The name of the score that the errors are read as, and then each of them."""
    reading = Reading.of(measured.criterion.loss.label)
    return [reading.name, *reading.show(*errors)]


def row_losses(measured: Measurements, predictions: Predictions) -> Array:
    return np.asarray(measured.criterion.terms.distances(measured.dataset, predictions, partly=True)[0])
