"""What stories share: the facts, the findings and the three terms."""

from collections.abc import Sequence
from typing import Any

from biasvar.core.finding import Finding
from biasvar.report.stories.story import Bar, Caution
from biasvar.report.wording import counted, percent
from biasvar.tables.result import DataResult

NEGLIGIBLE = "The error is next to nothing, so its split into bias, variance and noise means nothing."
_MEANINGS = {
    "bias": "Underfitting: real patterns that the model is too rigid to learn from any sample of this size.",
    "bias-beyond": "Patterns that no model tried finds yet. Learning them takes more data and a flexible model.",
    "variance": "Overfitting: the model changes with its training data. Another sample would give another model.",
    "noise": "What the features do not tell. No model removes it; only better features can.",
}


def findings_of(findings: Sequence[Finding]) -> dict[str, Any]:
    return {
        "warnings": tuple(Caution(one.message, one.fix or "") for one in findings if one.undermines),
        "notes": tuple(finding.message for finding in findings if not finding.undermines),
    }


def opening(result: DataResult, title: str, findings: Sequence[Finding] | None = None) -> dict[str, Any]:
    """`findings` are those that the story does not tell in its own way: by default, all."""
    source, model = result.provenance.source, result.provenance.model
    facts = (f"{result.task} of {result.target}", f"{counted(result.rows, 'rows')} used", model, *_work(result))
    told = findings_of(result.findings if findings is None else findings)
    return {"title": f"{title} of {source}" if source else title, "facts": facts, **told}


def _work(result: DataResult) -> tuple[str, ...]:
    return (
        () if result.spent is None else (f"the work of {result.spent:,.{0 if result.spent >= 10 else 1}f} full fits",)
    )


def bar(term: str, label: str, part: float, whole: float, value: str, interval: str = "") -> Bar:
    share = part / whole if whole > 0 else 0
    return Bar(term, label, value, interval, share, percent(share), _MEANINGS[term])
