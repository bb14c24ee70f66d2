"""Whether a few rows make much of the error, and what the diagnosis would be without them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array, Rows
from biasvar.core.finding import Finding
from biasvar.core.splits import Split
from biasvar.engine.fits import Fit
from biasvar.errors import InputError
from biasvar.tables.checks.extremes import Extreme, code_findings
from biasvar.tables.checks.rows import counted_rows, named_rows
from biasvar.tables.held_out import tested_rows
from biasvar.tables.measurements import Measurements, measure
from biasvar.tables.rechecking import MUCH, in_words, row_losses
from biasvar.tables.statistics import estimate_terms
from biasvar.tables.trainer import Stage, Trainer

_MOST_ROWS = 0.25
"""The largest share of the table that may be left out. A code that fills more is only noted."""
_SHARE_OF_BUDGET = 0.25
"""Of what is left, for the error without the rows."""
_COLUMNS_SHOWN = 3
_FEW, _ROWS_FOR_EACH = 5, 50
"""The error counts as concentrated if most of it lies in that many rows, in a table with this many for each."""


def extreme_findings(trainer: Trainer, measured: Measurements, with_verdict: bool = False) -> list[Finding]:
    """A typo or a code also spoils the fits that train on it, so its effect is measured by fitting without it."""
    dataset, read = measured.dataset, measured.columns
    extremes = [one for one in measured.suspects.extremes if one.is_target or read is None or one.column in read]
    chosen, clean = _to_leave_out(extremes, len(dataset))
    if not chosen or (errors := _errors(trainer, measured, clean)) is None:
        return [*_concentration(measured), *code_findings(extremes)]
    error, without = errors
    rows = pd.unique(np.concatenate([one.rows for one in chosen]))
    where, labels = named_rows(dataset, rows)
    causes = "; ".join(map(str, chosen[:_COLUMNS_SHOWN])) + ("; and so on" if len(chosen) > _COLUMNS_SHOWN else "")
    them = "it" if len(rows) == 1 else "them"
    score, as_given, mended = in_words(measured, error, without)
    message = (
        f"{counted_rows(rows)} with extreme values ({where}) {'makes' if len(rows) == 1 else 'make'} "
        f"{_percent(1 - without / error)} of the error: {causes}. "
        f"The {score} is {as_given} with {them} and {mended} without."
    )
    details: dict[str, Any] = {"rows": labels, "error": error, "error_without": without}
    if with_verdict and (verdict := _verdict(trainer, measured, clean)):
        message += f" Without {them}, the verdict is {verdict!r}."
        details["verdict_without"] = verdict
    message += " Correct any typo, make any code a missing value, or drop the rows; then run again."
    columns = tuple(dict.fromkeys(one.column for one in chosen))
    others = [one for one in extremes if one not in chosen]
    return [Finding("extreme_rows", message, columns, details), *code_findings(others)]


def _to_leave_out(extremes: list[Extreme], rows: int) -> tuple[list[Extreme], Array]:
    """The extremes whose rows can be spared, the target's first; and for each row, whether it stays."""
    chosen, clean = [], np.ones(rows, dtype=bool)
    for extreme in sorted(extremes, key=lambda one: (not one.is_target, len(one.rows))):
        if rows - clean.sum() + clean[extreme.rows].sum() <= _MOST_ROWS * rows:
            chosen.append(extreme)
            clean[extreme.rows] = False
    return chosen, clean


def _without(fits: list[Fit], clean: Array) -> list[Fit]:
    """The same fits on the clean rows, in the folds where each of them has some."""

    def kept(rows: Rows) -> Rows:
        return rows[clean[rows]]

    fits = [
        replace(
            fit,
            split=Split(kept(fit.train), kept(fit.test)),
            scored=None if fit.scored is None else kept(fit.scored),
        )
        for fit in fits
    ]
    emptied = {fit.fold for fit in fits if not all(map(len, fit.parts(scoring=True).values()))}
    return [fit for fit in fits if fit.fold not in emptied]


def _errors(trainer: Trainer, measured: Measurements, clean: Array) -> tuple[float, float] | None:
    """The error with all rows and with the clean ones, if the others make much of it."""
    dataset, predictions = measured.dataset, measured.full_size
    losses = row_losses(measured, predictions)
    error = tested_rows(dataset, predictions.test_rows).mean(losses)
    if trainer.learner is not None:
        stage = Stage("the check of extreme rows", _SHARE_OF_BUDGET)
        fits, readout = _without(measured.fits, clean), measured.criterion.readout()
        refitted = trainer.predict_within_budget(trainer.learner, fits, readout, stage)
        # A model that cannot be refitted still shows what the rows add as test rows.
        if refitted.fits and not refitted.failures:
            predictions, losses = refitted, row_losses(measured, refitted)
    if not (counted := clean[predictions.test_rows]).any():
        return None
    without = tested_rows(dataset, predictions.test_rows[counted]).mean(losses[counted])
    return (error, without) if without < (1 - MUCH) * error else None


def _verdict(trainer: Trainer, measured: Measurements, clean: Array) -> str | None:
    """From a second ladder on the clean rows, of as many folds as the budget pays for."""
    if trainer.learner is None:
        return None
    plan = replace(measured.plan, fits=tuple(_without(measured.ladder.fits, clean)))
    costs = np.cumsum([sum(len(fit.train) for fit in fold) for fold in plan.folds])
    # The advice that follows is of no use until these rows are mended, so this may take all that is left.
    folds = plan.folds[: np.count_nonzero(costs <= trainer.budget.rows_left)]
    if not folds:
        trainer.budget.cuts.append("the verdict without the extreme rows was left out")
        return None
    plan = replace(plan, fits=tuple(fit for fold in folds for fit in fold))
    try:
        again = measure(trainer, plan, measured.criterion)
    except InputError:  # the model cannot be fitted on so few rows
        return None
    return estimate_terms(again).verdict.word


def _concentration(measured: Measurements) -> list[Finding]:
    """A note that a few rows make most of the error, though their values belong to their columns."""
    dataset, tested = measured.dataset, measured.full_size.test_rows
    if dataset.classes is not None:  # a classifier that is seldom wrong has all of its error in a few rows
        return []
    by_row = np.bincount(tested, row_losses(measured, measured.full_size) * dataset.shares(tested))
    most = min(_FEW, int(np.count_nonzero(by_row)) // _ROWS_FOR_EACH)
    if not most or not np.isfinite(by_row).all() or by_row.sum() <= np.finfo(float).eps * dataset.y.var():
        return []
    worst = np.argpartition(-by_row, most)[:most]
    worst = worst[np.argsort(-by_row[worst])]
    shares = np.cumsum(by_row[worst]) / by_row.sum()
    if shares[-1] <= 0.5:
        return []
    rows = worst[: np.argmax(shares > 0.5) + 1]
    (where, labels), share = named_rows(dataset, rows), float(shares[len(rows) - 1])
    message = (
        f"{_percent(share)} of the error comes from {counted_rows(rows)} ({where}). "
        "Check there for a mistake. If there is none, the errors have a long tail, and the terms mostly describe that."
    )
    return [Finding("concentrated_error", message, details={"rows": labels, "share": share})]


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"
