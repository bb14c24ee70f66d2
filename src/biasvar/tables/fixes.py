"""What to do about a finding that undermines a result, exactly, and which advice must wait for it."""

import math
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biasvar.core.containers import is_table
from biasvar.core.dataset import Dataset
from biasvar.core.estimate import Estimate
from biasvar.core.finding import Finding
from biasvar.errors import listed
from biasvar.tables.advice import Advice

FIX = "fix"
"""The kind of advice that deals with a finding."""
_MOST_ROWS_SPELLED = 20
_FORECASTS = ("more_rows", "check_labels")
"""The kinds of advice that were not measured by fitting another model."""


@dataclass(frozen=True)
class Fault:
    """A kind of finding that undermines. `{}` stands for its columns."""

    problem: str
    action: str
    spoils_fits: bool = True
    """Whether every error that was measured may be wrong. If not, another model that does better is still better."""
    spoils_forecasts: bool = True
    proviso: str = ""
    """When the action is called for, if not always. The finding's message says so too."""


# In the order in which to mend them, since the later ones may be symptoms of the earlier.
_FAULTS = {
    "misordered_predictions": Fault(
        "the predictions seem to be out of order", "Give the predictions in the order of fit.to_predict"
    ),
    "pretrained_model": Fault("the model was already trained", "Give a function that builds an untrained model"),
    "lost_setting": Fault("copies of the model lose a setting", "Give a function that builds the model"),
    "target_leak": Fault("the target seems to leak through {}", "Drop {}", proviso="unless known before the target is"),
    "identifier": Fault("the model learns from an identifier", "Drop {}"),
    "extreme_rows": Fault("a few extreme rows make much of the error", "Correct those rows, or leave them out"),
    "unscored_rows": Fault("fits failed, so some rows were not scored", "Remove the cause of the failures"),
    "diverged": Fault(
        "the model's predictions run wild", "Scale the features and the target, or regularise more", spoils_fits=False
    ),
    "grouped_rows": Fault(
        "rows with the same {} are in both training and test sets",
        "Split the rows by {}",
        proviso="if the model is for new values of it",
    ),
    "time_order": Fault(
        "the model is trained on later rows than it is tested on",
        "Split the rows by time",
        proviso="if the model is to predict the future",
    ),
    "clipped_probabilities": Fault(
        "probabilities of zero make most of the log loss", "Judge the model by the Brier score", spoils_fits=False
    ),
    "shift": Fault(
        "the test set differs from the training rows", "Train on rows like the test set's", spoils_fits=False
    ),
    "test_copies": Fault(
        "the test set has copies of training rows",
        "Remove the copies from one set",
        spoils_fits=False,
        spoils_forecasts=False,
    ),
}
_OF_A_CANDIDATE = Fault(
    "a candidate's error may be too low, and with it the noise",
    "Give a function that builds the candidate untrained",
    spoils_fits=False,
    spoils_forecasts=False,
)
"""The model's own error is not in doubt, so only the advice to use that candidate waits."""


@dataclass(frozen=True)
class Fix:
    """One thing to mend, for all the findings of its kind."""

    fault: Fault
    findings: tuple[Finding, ...]

    @property
    def columns(self) -> list[str]:
        return _columns(self.findings)

    @property
    def problem(self) -> str:
        return self._named(self.fault.problem)

    @property
    def action(self) -> str:
        return self._named(self.fault.action)

    @property
    def messages(self) -> str:
        return " ".join(finding.message for finding in self.findings)

    @property
    def code(self) -> str:
        return self.findings[0].fix or ""

    @property
    def advice(self) -> Advice:
        """Its gain is not known, and the error may well rise: the aim is an error that can be believed."""
        setting = {"finding": self.findings[0].kind, "columns": self.columns}
        action = ", ".join(filter(None, (self.action, self.fault.proviso)))
        return Advice(
            FIX, f"{action}: {self.code}" if self.code else action, Estimate(math.nan, math.nan, math.nan), setting
        )

    def holds_back(self, advice: Advice) -> bool:
        if self.fault is _OF_A_CANDIDATE:
            return advice.setting.get("candidate") in [finding.details["candidate"] for finding in self.findings]
        return self.fault.spoils_forecasts if advice.kind in _FORECASTS else self.fault.spoils_fits

    def _named(self, words: str) -> str:
        return words.format(listed(self.columns) if self.columns else "a column")


def fixes_for(findings: Sequence[Finding]) -> list[Fix]:
    """The most basic first."""
    own = [finding for finding in findings if "candidate" not in finding.details]
    fixes = [Fix(fault, alike) for kind, fault in _FAULTS.items() if (alike := _undermining(own, kind))]
    of_candidates = tuple(finding for finding in findings if finding.undermines and finding not in own)
    return [*fixes, Fix(_OF_A_CANDIDATE, of_candidates)] if of_candidates else fixes


def with_python_fixes(findings: Iterable[Finding], dataset: Dataset) -> list[Finding]:
    return _with_fixes(findings, lambda finding, columns: _python(finding, columns, dataset))


def with_option_fixes(findings: Iterable[Finding]) -> list[Finding]:
    """For the command line."""
    return _with_fixes(findings, _options)


def _with_fixes(findings: Iterable[Finding], spell: Callable[[Finding, list[str]], str | None]) -> list[Finding]:
    findings = list(findings)
    return [
        replace(one, fix=spell(one, _columns(_undermining(findings, one.kind)))) if one.undermines else one
        for one in findings
    ]


def _undermining(findings: Sequence[Finding], kind: str) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if finding.kind == kind and finding.undermines)


def _columns(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(name for finding in findings for name in finding.columns))


def _options(finding: Finding, columns: list[str]) -> str | None:
    match finding.kind:
        case "target_leak" | "identifier" if columns:
            entries = columns if any("," in name for name in columns) else [",".join(columns)]
            return shlex.join(word for entry in entries for word in ("--drop", entry))
        case "grouped_rows":
            return shlex.join(["--group", columns[0]])
        case "time_order" if "row_order" not in finding.details:
            return shlex.join(["--time", columns[0]])
        case "clipped_probabilities" if finding.fix:
            return "--loss brier"
    return None


def _python(finding: Finding, columns: list[str], dataset: Dataset) -> str | None:
    """A statement, or a keyword argument of the call."""
    match finding.kind:
        case "target_leak" | "identifier":
            return _without_columns(columns, dataset)
        case "extreme_rows":
            return _without_rows(finding.details["rows"], dataset)
        case "grouped_rows":
            return f"groups={columns[0]!r}"
        case "time_order":
            by_position = {1: "time=range(len(y))", -1: "time=range(len(y), 0, -1)"}
            return by_position.get(finding.details.get("row_order", 0), f"time={columns[0]!r}")
        case "clipped_probabilities":
            return "loss='brier'"
    return None


def _without_columns(columns: list[str], dataset: Dataset) -> str | None:
    X = dataset.X
    if not is_table(X):
        return None
    positions = dataset.frame.columns.get_indexer(columns).tolist()
    if isinstance(X, np.ndarray):
        return f"X = np.delete(X, {positions}, axis=1)"
    if isinstance(X, pd.DataFrame):
        return f"X = X.drop(columns={X.columns[positions].tolist()})"
    return f"X = X.drop({columns})"  # as polars and Arrow both spell it


def _without_rows(rows: list[int | str], dataset: Dataset) -> str | None:
    """`rows` are labels of a unique index, or else positions."""
    X = dataset.X
    if len(rows) > _MOST_ROWS_SPELLED or not all(isinstance(row, int) for row in rows):
        return None
    if isinstance(X, pd.DataFrame) and X.index.is_unique:
        return f"kept = ~X.index.isin({rows}); X, y = X[kept], y[kept]"
    if isinstance(X, np.ndarray | pd.DataFrame):
        return f"kept = ~np.isin(range(len(y)), {rows}); X, y = X[kept], y[kept]"
    return None
