"""How far each row's prediction would move with another training set."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from biasvar.core import containers
from biasvar.core.finding import Finding, failure_findings
from biasvar.core.losses import Task
from biasvar.core.randomness import RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.engine.fits import Fit, Readout, cost_of
from biasvar.engine.predictions import Predictions
from biasvar.errors import InputError
from biasvar.learners.learner import Learner
from biasvar.learners.protocol import Model
from biasvar.learners.source import Undefined
from biasvar.tables.budget import Budget
from biasvar.tables.caveats import row_findings
from biasvar.tables.deciding import RowReading
from biasvar.tables.inference.instability import Resampled
from biasvar.tables.inputs import dataset_for, subject_of
from biasvar.tables.new_rows import checked_features
from biasvar.tables.options import Column, ErrorScore, Label, Options, Table, public_call
from biasvar.tables.planning import check_enough_rows
from biasvar.tables.result import shared_fields
from biasvar.tables.splitting.halves import Resampling
from biasvar.tables.stability_result import Stability
from biasvar.tables.trainer import Trainer

_MOST_CELLS_AT_ONCE = 2**23
"""Of the predictions of several fits for every class, before each is cut down to one number for a row."""


@public_call
def stability(
    estimator: Model,
    X: Table,
    y: Table,
    *,
    X_new: Table | None = None,
    threshold: float | None = None,
    budget: float | None = None,
    groups: Column = None,
    time: Column = None,
    sample_weight: Column = None,
    params: Mapping[str, Any] | None = None,
    task: Task | None = None,
    pos_label: Label | None = None,
    error_score: ErrorScore = math.nan,
    n_jobs: Jobs = None,
    progress: bool | None = None,
    cache: Folder | None = None,
    random_state: RandomState = 0,
) -> Stability:
    """For each row, how far its prediction would move with another training set, and whether a decision would flip.

    Parameters
    ----------
    estimator : a model, or a function that returns one
    X, y : features, and one target
    X_new : features of other rows, optional
        The rows to report on. By default those of X.
    threshold : float, optional
        The prediction from which a decision is yes: a quantity, or the probability of the positive class. Without it
        a classifier's own classes are its decisions, and a regressor makes none.
    budget : float, optional
        The most work on your model, in fits on all the rows. By default 47, which makes 99 fits.
    groups, time, sample_weight, params, task, pos_label, error_score, n_jobs, progress, cache, random_state
        As for `diagnose`. Whole groups, or stretches of time, go into a training set or stay out of it.

    Returns
    -------
    Stability
        Its `to_frame()` has `prediction`, `sd`, `low` and `high` on your index, and `flip` if there are decisions.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("houses")
    >>> rows = bv.stability(bv.model("ridge", y), X[:400], y[:400], X_new=X[400:405], threshold=150_000).to_frame()
    >>> list(rows.columns), list(rows.index)
    (['prediction', 'sd', 'low', 'high', 'flip'], [400, 401, 402, 403, 404])
    """
    options = Options(
        budget=budget, groups=groups, time=time, sample_weight=sample_weight, params=params, task=task,
        pos_label=pos_label, error_score=error_score, random_state=random_state,
    )  # fmt: skip
    learner = subject_of(estimator)
    if not isinstance(learner, Learner):
        raise InputError("stability needs a model that it can fit: a plan has too few fits to judge single rows by.")
    dataset = dataset_for([learner], X, y, options)
    check_enough_rows(dataset, "measuring stability")
    new = None if X_new is None else checked_features(X_new, dataset, "X_new")
    reading = RowReading.of(learner, dataset, threshold)
    plan = Resampling.of(dataset, None if new is None else containers.row_count(new), budget, options.randomness)
    with Executor(n_jobs, progress, cache) as executor:
        trainer = Trainer(executor, dataset, learner, Budget(len(dataset)), error_score)
        reading, resampled, errors = _refit(trainer, plan, reading, new)
        checks = trainer.model_findings()
    findings = [*checks, *failure_findings(errors, len(plan.fits)), *row_findings(dataset), *executor.findings()]
    if dataset.time is not None:
        message = "Rows in time order are not independent, and later rows may differ, so the ranges are approximate."
        findings.append(Finding("approximate", message))
    asked = {"X_new": None if new is None else Undefined("the rows to predict", "X_new"), "threshold": threshold}
    call = options.provenance("stability", learner, learner.name, options.randomness.seed, **asked)
    return Stability.of(reading, resampled, new, shared_fields(dataset, call, findings, trainer.budget.spent))


def _refit(
    trainer: Trainer, plan: Resampling, reading: RowReading, X_new: Any
) -> tuple[RowReading, list[Resampled], list[Exception]]:
    """The reading with its decisions; every fit's values, and then any margins; and the errors of fits that failed."""

    def predict(fits: list[Fit], readout: Readout, stage: str) -> Predictions:
        if X_new is None:
            return trainer.predict(fits, readout, stage)
        return trainer.predict_new_rows(fits, X_new, readout, stage)

    trainer.executor.progress.foresee(sum(cost_of(len(fit.train)) for fit in plan.fits))
    whole = predict([plan.whole], reading.readout(with_classes=True), "All the rows")
    if whole.errors and X_new is not None:
        raise InputError(
            f"The model cannot be fitted, or cannot predict X_new: {_cause(whole.errors)}"
        ) from whole.errors[0]
    whole.raise_if_all_failed()
    reading, pieces, rows = reading.settled(whole), plan.fits[1:], len(plan.whole.test)
    at_once, errors = max(_MOST_CELLS_AT_ONCE // reading.cells(rows), 1), []
    found = reading.read(whole).repeat(len(plan.fits), axis=1)
    for start in range(0, len(pieces), at_once):
        made = predict(pieces[start : start + at_once], reading.readout(), "Halves and quarters")
        found[:, 1 + start : 1 + start + at_once] = reading.read(made)
        errors += made.errors
    seen = np.zeros((len(pieces), rows), bool)
    for at, fit in enumerate(pieces if X_new is None else ()):
        seen[at, fit.train] = True
    by_kind = (np.split(each, [1, 1 + len(plan.halves)]) for each in found)
    resampled = [Resampled(first[0], halves, cuts, seen, plan.share_cut) for first, halves, cuts in by_kind]
    if not resampled[0].suffices:
        if not errors:
            raise InputError("Some rows are in nearly every training set. Give a larger budget, or smaller groups.")
        raise InputError(f"Too many fits on half of the rows fail to judge every row by: {_cause(errors)}") from errors[
            0
        ]
    return reading, resampled, errors


def _cause(errors: list[Exception]) -> str:
    return f"{type(errors[0]).__name__}: {errors[0]}"
