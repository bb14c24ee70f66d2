"""Findings about columns that flatter the error: leaks, identifiers, subjects and time."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from biasvar.analyses.climbing import Climb, Folds, response_for
from biasvar.analyses.finding import Finding
from biasvar.analyses.study import Study
from biasvar.data import roles
from biasvar.data.containers import is_table, with_columns
from biasvar.data.dataset import Dataset
from biasvar.data.leaks import target_leaks
from biasvar.errors import InputError
from biasvar.fitting.measuring import measure
from biasvar.fitting.plan import Fit, Job
from biasvar.fitting.probing import Probe, columns_read, may_pick_columns
from biasvar.fitting.solving import Recipe
from biasvar.sampling.folds import is_explicit, make_splits
from biasvar.stats.arrays import Array
from biasvar.stats.estimate import Tested

_MUCH = 0.2
"""A share of the error that is a change worth a finding."""
_SUBJECTS_TRIED = 2
_PROBE_TRAINING_ROWS = 1_000


@dataclass(frozen=True)
class Suspects:
    """What the columns show by themselves, before any model is fitted."""

    identifiers: tuple[str, ...]
    leaks: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, dataset: Dataset) -> "Suspects":
        identifiers = roles.identifiers(dataset)
        return cls(tuple(identifiers), tuple(target_leaks(dataset, set(identifiers))))

    @property
    def columns(self) -> set[str]:
        return {*self.identifiers, *(name for leak in self.leaks for name in leak)}

    def clean(self, dataset: Dataset, read: list[str] | None) -> list[str] | None:
        """The columns among `read` that references may see. None stands for all."""
        if sparse.issparse(dataset.frame) or (read is None and not self.columns):
            return None
        return [name for name in (dataset.frame.columns if read is None else read) if name not in self.columns]

    def leak_findings(self, target: str, read: list[str] | None = None) -> list[Finding]:
        findings = []
        for leak in self.leaks:
            if read is None or set(leak) & set(read):
                gives = "is all but a function of" if len(leak) == 1 else "together give exactly"
                message = (
                    f"{listed(leak)} {gives} the target {target!r}. Unless that is known before the target is, "
                    "leave it out: the error here is far lower than it will be in use."
                )
                findings.append(Finding("target_leak", message, leak))
        return findings


def listed(names: tuple[str, ...] | list[str]) -> str:
    shown = [repr(name) for name in names[:8]] + [f"{len(names) - 8} more"] * (len(names) > 8)
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def read_by_model(study: Study, fit: Fit) -> list[str] | None:
    """The columns that the study's model reads. None stands for all."""
    if not may_pick_columns(study.learner, study.dataset):
        return None
    rows = study.session.rng("probe").permutation(fit.split.train)[:_PROBE_TRAINING_ROWS]
    [read] = study.session.run([Probe(study.learner, rows, fit.seed, columns_read)], "Columns", quiet=True)
    return read if read and len(read) < study.dataset.frame.shape[1] else None


def identifier_findings(study: Study, climb: Climb, suspects: Suspects, read: list[str] | None) -> list[Finding]:
    names = tuple(name for name in suspects.identifiers if read is None or name in read)
    if not names or not is_table(study.dataset.X):
        return []
    error = climb.folds.tested.mean(climb.ladder.rungs[0].errors)
    without = climb.folds.tested.mean(_losses(study, climb, climb.folds, partial(_blanked, names=names)))
    message = f"{listed(names)} looks like an identifier, which says nothing about new rows. Leave it out."
    if np.isfinite(without):
        message += f" The error is {error:.4g} with it and {without:.4g} without it."
    details = {"error": error, "error_without": without}
    return [Finding("identifier", message, names, details, settled=bool(abs(without - error) < _MUCH / 4 * error))]


def _blanked(dataset: Dataset, names: tuple[str, ...]) -> Dataset:
    """The dataset with those columns constant, as a model that picks columns needs them to be there."""
    frame = dataset.frame
    blanks = {frame.columns.get_loc(name): frame[name].dropna().to_numpy()[[0] * len(frame)] for name in names}
    return replace(dataset, X=with_columns(dataset.X, blanks))


def split_findings(study: Study, climb: Climb, suspects: Suspects) -> list[Finding]:
    """Try splitting by a column that looks like a subject or like time, and report if the error rises much."""
    dataset = study.dataset
    if is_explicit(study.cv):
        return []
    findings = []
    subjects = [] if dataset.groups is not None else roles.subjects(dataset, suspects.columns)[:_SUBJECTS_TRIED]
    for name, codes in subjects:
        if errors := _if_worse(study, climb, replace(dataset, groups=codes)):
            message = (
                f"Rows with the same {name!r} are alike. The error is {errors['error']:.4g} on values of it that were "
                f"trained on, but {errors['error_if_split']:.4g} on new ones. If the model is for new ones, give the "
                "column as the groups."
            )
            findings.append(Finding("grouped_rows", message, (name,), errors))
            break
    axis = None if dataset.time is not None else roles.time_axis(dataset, suspects.columns)
    if axis and (errors := _if_worse(study, climb, replace(dataset, time=axis[1]))):
        message = (
            f"{axis[0]!r} looks like time. The error is {errors['error']:.4g} with the rows shuffled, but "
            f"{errors['error_if_split']:.4g} when trained on the past alone. If the model is to predict the future, "
            "give the column as the time."
        )
        findings.append(Finding("time_order", message, axis[:1], errors))
    return findings


def _if_worse(study: Study, climb: Climb, arranged: Dataset) -> dict[str, float] | None:
    """Both errors on the same rows, if splitting as `arranged` says raises it much."""
    try:
        splits = make_splits(arranged, None, study.session.rng("other splits"))[-len(climb.folds.fits) :]
    except InputError:
        return None
    folds = Folds(arranged, [Fit(split, fit.seed) for split, fit in zip(splits, climb.folds.fits, strict=False)])
    by_row = np.full(len(arranged), np.nan)
    by_row[climb.folds.rows] = climb.ladder.rungs[0].errors
    before, after = by_row[folds.rows], _losses(study, climb, folds)
    both = np.isfinite(before) & np.isfinite(after)
    if not both.any():
        return None
    tested = Tested.of(folds.tested.units[both], folds.tested.weights[both])
    flattery = tested.gain(after[both], before[both])
    if flattery.value < _MUCH or flattery.low <= 0:
        return None
    return {"error": tested.mean(before[both]), "error_if_split": tested.mean(after[both])}


def _losses(study: Study, climb: Climb, folds: Folds, view: "partial[Dataset] | None" = None) -> Array:
    loss = climb.ladder.loss
    job = Job(Recipe(study.learner), keep=response_for(study, loss), view=view)
    readings = measure(study.session, job, folds.fits, "Checking the splits", quiet=True)
    return loss.divergence(folds.targets, folds.predictions(readings)[0])
