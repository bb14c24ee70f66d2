"""The start that every analysis of a table shares: options checked, data checked, a session open."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any, TypedDict

import numpy as np

from biasvar.analyses.finding import Finding, warning_findings
from biasvar.analyses.result import Provenance, call_text
from biasvar.data.dataset import Dataset, Structure
from biasvar.data.target import likely_task
from biasvar.errors import InputError
from biasvar.fitting.session import Execution, Session
from biasvar.models.learner import Learner, weight_argument
from biasvar.sampling.folds import is_explicit

_TASKS = ("regression", "classification")


class Options(TypedDict, total=False):
    """What every call on a table takes. docs/api.md describes each."""

    cv: Any
    groups: Any
    time: Any
    sample_weight: Any
    params: dict[str, Any] | None
    task: str | None
    n_jobs: int | str | None
    progress: bool | None
    cache: str | os.PathLike[str] | None
    random_state: Any


@dataclass(frozen=True, eq=False)
class Study:
    learner: Learner
    dataset: Dataset
    session: Session
    options: Options

    @property
    def cv(self) -> Any:
        return self.options.get("cv")

    def facts(self, function: str, findings: list[Finding], subject: object = None, **arguments: Any) -> dict[str, Any]:
        """The fields that all results on a table have. `arguments` are the call's own, for its record."""
        dataset, seed = self.dataset, self.session.seed
        given = {name: value for name, value in self.options.items() if name not in ("n_jobs", "progress", "cache")}
        call = call_text(function, subject or self.learner, "X", "y", **arguments, **given | {"random_state": seed})
        return {
            "provenance": Provenance(call, self.learner.name, seed),
            "findings": tuple(sorted(findings, key=lambda finding: not finding.undermines)),
            "task": dataset.task,
            "rows": len(dataset),
            "target": dataset.name,
            "unit": dataset.unit,
        }

    def closing_findings(self) -> list[Finding]:
        """What there is to say about the rows and the run. Raises the model's warnings, so call it once."""
        return [*row_findings(self.dataset, is_explicit(self.cv)), *warning_findings(self.session)]


def row_findings(dataset: Dataset, own_splits: bool = False) -> list[Finding]:
    findings = []
    if missing := dataset.missing_targets:
        message = f"Left out {missing:,} row{'s' * (missing > 1)} with no value of {dataset.name!r}."
        findings.append(Finding("missing_targets", message, (dataset.name,), {"rows": missing}))
    if dataset.copies is not None:
        copies = len(dataset) - int(dataset.copies.max()) - 1
        kept = not own_splits and dataset.groups is None
        outcome = "Copies stay together, so no model is tested on a row that it was trained on."
        if not kept:
            outcome = "Your own splits or groups were used as given. If they part copies, the error is too low."
        findings.append(Finding("duplicates", f"{copies:,} rows are copies of others. {outcome}", (), {"rows": copies}))
    return findings


def _part(kind: Any, options: Options) -> Any:
    return kind(**{entry.name: options[entry.name] for entry in fields(kind) if entry.name in options})  # type: ignore[literal-required]


@contextmanager
def open_study(estimator: Any, X: Any, y: Any, options: Options, reseed: bool = True) -> Iterator[Study]:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    learner = Learner.of(estimator, reseed)
    dataset = Dataset.checked(X, y, _task(learner, y, options.get("task")), _part(Structure, options))
    check_suits(learner, dataset)
    with Session(dataset, _part(Execution, options)) as session, np.errstate(invalid="ignore"):
        yield Study(learner, dataset, session, options)


def _task(learner: Learner, y: Any, asked: str | None) -> str:
    if asked is not None and asked not in _TASKS:
        raise InputError(f"task must be 'regression' or 'classification', not {asked!r}.")
    return asked or learner.task or likely_task(y)


def check_suits(learner: Learner, dataset: Dataset) -> None:
    if learner.task not in (None, dataset.task):
        raise InputError(f"{learner.name} is a model for {learner.task}, but this is {dataset.task}.")
    if dataset.weights is not None:
        weight_argument(learner.prototype)
