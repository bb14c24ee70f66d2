"""Things about the data or the run that the reader of a result should know."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

_UNDERMINING = {
    "target_leak",
    "extreme_rows",
    "unscored_rows",
    "diverged",
    "shift",
    "test_copies",
    "pretrained_model",
    "lost_setting",
    "misordered_predictions",
    "identifier",
    "grouped_rows",
    "time_order",
    "clipped_probabilities",
    "heavy_tails",
}
_SYMPTOMS = {
    "extreme_rows": {"no_signal", "diverged", "imprecise", "weak_reference"},
    "concentrated_error": {"no_signal"},
    "target_leak": {"weak_reference"},
}


@dataclass(frozen=True)
class Finding:
    """Something about the data or the run that the reader of a result should know.

    Attributes
    ----------
    kind : str
        Such as "target_leak". docs/diagnosing.md lists them.
    message : str
        What was found, and what to do about it.
    columns : tuple of str
        The columns that it is about.
    details : dict
        The figures in the message, by name.
    settled : bool
        Whether it has been dealt with, or was found to change little.
    fix : str or None
        For one that undermines, what to type where that is known: a statement or a keyword argument in Python, and
        an option on the command line.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("penguins")
    >>> leaky = X.assign(answer=y)
    >>> first = bv.decompose(bv.model("tree", y), leaky, y, budget=4).findings[0]
    >>> first.kind, first.columns, first.undermines
    ('target_leak', ('answer',), True)
    >>> first.fix
    "X = X.drop(columns=['answer'])"
    """

    kind: str
    message: str
    columns: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict, hash=False)
    settled: bool = False
    fix: str | None = None

    @property
    def undermines(self) -> bool:
        """Whether the result may mislead until this is dealt with. Such findings are shown first."""
        return self.kind in _UNDERMINING and not self.settled


def without_symptoms(findings: Iterable[Finding]) -> list[Finding]:
    """Leave out those that would blame the model or the features for what a few rows, or a leak, have done."""
    findings = list(findings)
    symptoms = {kind for finding in findings for kind in _SYMPTOMS.get(finding.kind, ())}
    return [finding for finding in findings if finding.kind not in symptoms]


def in_one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def failure_findings(errors: list[Exception], fits: int, where: str = "") -> list[Finding]:
    if not errors:
        return []
    cause = in_one_line(errors[0])
    message = f"{len(errors):,} of {fits:,} fits failed{where}, and were left out. The first cause: {cause}"
    return [Finding("failed_fits", message, details={"failed": len(errors), "fits": fits, "cause": cause})]
