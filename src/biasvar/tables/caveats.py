"""Findings on the rows, the fits and the terms: what the reader of a result should know before trusting it."""

from collections.abc import Sequence

import numpy as np

from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding, failure_findings
from biasvar.core.losses import CLIP
from biasvar.core.target import task_findings
from biasvar.engine.fits import Fit
from biasvar.engine.predictions import Predictions
from biasvar.tables.held_out import pooled
from biasvar.tables.inference.verdict import FEWEST_RARE_ROWS, has_rare_class
from biasvar.tables.measurements import Measurements
from biasvar.tables.miscalibration import miscalibration_findings
from biasvar.tables.statistics import Statistics

_DIVERGED = 100
"""A model whose error is this many times a constant's has not learnt badly; its fit has broken down."""


def row_findings(dataset: Dataset, own_splits: bool = False) -> list[Finding]:
    findings = []
    if missing := dataset.missing_targets:
        message = f"Left out {missing:,} row{'s' * (missing > 1)} with no value of {dataset.name!r}."
        findings.append(Finding("missing_targets", message, (dataset.name,), {"rows": missing}))
    if dataset.unlabelled is not None:
        rows = len(dataset.unlabelled.rows)
        message = f"{rows:,} rows with the label −1 are taken as unlabelled: they join the training sets, untested."
        findings.append(Finding("unlabelled_rows", message, (dataset.name,), {"rows": rows}))
    if dataset.task_guessed and dataset.classes is None:
        findings += task_findings(dataset.y, dataset.task, dataset.name)
    if dataset.copies is not None:
        copies = len(dataset) - int(dataset.copies.max()) - 1
        outcome = "Copies stay together, so no model is tested on a row that it was trained on."
        if own_splits or dataset.groups is not None:
            outcome = "Your own splits or groups were used as given. If they part copies, the error is too low."
        counted = "1 row is a copy of another" if copies == 1 else f"{copies:,} rows are copies of others"
        findings.append(Finding("duplicates", f"{counted}. {outcome}", (), {"rows": copies}))
    return findings


def unscored_findings(scored: Sequence[Fit], lost: Sequence[Fit], errors: list[Exception]) -> list[Finding]:
    """Say how many test rows are missing from the headline figure because the `lost` fits failed."""
    if not lost or not errors:
        return []
    counted, left_out = (sum(len(fit.test) for fit in fits) for fits in (scored, lost))
    share, cause = left_out / (counted + left_out), _cause(errors[0])
    message = (
        f"{share:.0%} of the test rows ({left_out:,} of {counted + left_out:,}) were not scored, because fits failed. "
        f"They may be the hardest ones, so the error may be too low. The first cause: {cause}"
    )
    return [Finding("unscored_rows", message, details={"rows": left_out, "share": share, "cause": cause})]


def unscored_at(predictions: Predictions, value: int = 0) -> list[Finding]:
    """The same, for the fits at one value of a sweep."""
    failed = {fit: error for (at, fit), error in sorted(predictions.failures.items()) if at == value}
    scored = [fit for at, fit in enumerate(predictions.fits) if at not in failed]
    return unscored_findings(scored, [predictions.fits[at] for at in failed], list(failed.values()))


def clip_findings(share_of_rows: float, log_loss: float) -> list[Finding]:
    """Say so when rows whose probability was clipped give most of the log loss."""
    share = min(share_of_rows * -np.log(CLIP) / log_loss, 1) if log_loss > 0 else 0
    if not share > 0.5:
        return []
    message = (
        f"The model gave the true class a probability below {CLIP:g} in {share_of_rows:.1%} of test rows. Clipped "
        f"there, they make {share:.0%} of the log loss, which so reflects the clip. Prefer the Brier score."
    )
    return [Finding("clipped_probabilities", message, details={"share_of_rows": share_of_rows, "share": share})]


def caveats(measured: Measurements, statistics: Statistics) -> list[Finding]:
    """All that the fits and the terms of one decomposition show."""
    return [
        *measured.suspects.leak_findings(measured.dataset.name, measured.columns),
        *measured.on_supplied,
        *_on_the_ladder(measured),
        *_on_other_models(measured),
        *_on_the_terms(measured, statistics),
        *measured.criterion.findings,
        *miscalibration_findings(measured, statistics.calibration),
        *row_findings(measured.dataset, measured.plan.own_splits),
    ]


def _on_the_ladder(measured: Measurements) -> list[Finding]:
    ladder = measured.ladder
    failed_folds = {ladder.fits[position].fold for _, position in ladder.failures}
    lost = [fit for fit in ladder.fits if fit.pieces == 1 and fit.fold in failed_folds and fit not in measured.fits]
    return [*unscored_findings(measured.fits, lost, ladder.errors), *failure_findings(ladder.errors, len(ladder.fits))]


def _on_other_models(measured: Measurements) -> list[Finding]:
    findings = []
    for role, models in (("reference", measured.references), ("candidate", measured.candidates)):
        for candidate, predictions in models.items():
            if errors := predictions.errors:
                message = (
                    f"The {role} model {candidate.name!r} failed on {len(errors)} of {len(predictions.fits)} folds and "
                    f"was left out, so some bias may be counted as noise. The first cause: {_cause(errors[0])}"
                )
                details = {"model": candidate.name, "cause": _cause(errors[0])}
                findings.append(Finding(f"lost_{role}", message, details=details))
    return findings


def _on_the_terms(measured: Measurements, statistics: Statistics) -> list[Finding]:
    dataset, ladder, blend, verdict = measured.dataset, statistics.ladder, statistics.blend.summary, statistics.verdict
    findings = []
    if (error := statistics.terms.error.value) > _DIVERGED * blend.constant_error:
        times = error / blend.constant_error
        message = (
            f"The model's error is {times:.3g} times that of a constant guess: its predictions run wild on some rows. "
            "Scale the features and the target, lower the learning rate, or regularise more."
        )
        findings.append(Finding("diverged", message, details={"times_a_constant": times}))
    if not blend.has_signal and not has_rare_class(blend):
        message = "No model tried here predicts the target better than a constant does. The features may say nothing."
        findings.append(Finding("no_signal", message))
    if blend.is_weak and not verdict.negligible:
        any_ran = any(predictions.ran.all() for predictions in measured.references.values())
        cause = "The model beats every reference by far" if any_ran else "No reference model could run"
        findings.append(Finding("weak_reference", f"{cause}, so some of what is counted as noise may be bias."))
    if has_rare_class(blend) and not verdict.negligible:
        purpose = "Telling bias from variance" if verdict.obstacle == "rare_class" else "A result to rely on"
        message = (
            f"Too few positives: only {blend.rare_rows} of the tested {dataset.unit} are outside the commonest class. "
            f"{purpose} needs {FEWEST_RARE_ROWS} or more, however many {dataset.unit} there are."
        )
        findings.append(Finding("imprecise", message, details={"positives": blend.rare_rows}))
    elif verdict.obstacle == "imprecise":
        message = (
            f"The error rests on too few {dataset.unit} to measure its terms: each might be nothing, or much. "
            "That is usual for a small table, or for a model that is seldom wrong."
        )
        findings.append(Finding("imprecise", message))
    if dataset.time is not None:
        message = "Rows in time order are not independent, so the split into bias, variance and noise is approximate."
        findings.append(Finding("approximate", message))
    if ladder.loss.needs_probabilities:
        own = (pooled(dataset, measured.full_size)[0] * dataset.targets(measured.full_size.test_rows)).sum(axis=1)
        findings += clip_findings(ladder.held_out.mean(own <= CLIP), ladder.held_out.mean(ladder.rungs[0].errors))
    return findings


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
