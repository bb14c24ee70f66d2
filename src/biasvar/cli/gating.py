"""`--baseline`, `--fail-on` and `--accept`: what makes a run a failure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import click

import biasvar as bv
from biasvar import report
from biasvar.cli import values
from biasvar.cli.options import VERDICTS
from biasvar.core.finding_kinds import KINDS
from biasvar.errors import InputError, suggestion
from biasvar.report.stories.baseline import outcome_sentence
from biasvar.storage.baseline import since_baseline
from biasvar.tables.result import DataResult

_TERMS_OF = {"bias": {"bias"}, "variance": {"variance"}, "both": {"bias", "variance"}}


@dataclass(frozen=True)
class Gate:
    conditions: frozenset[str]
    baseline: DataResult | None
    accepted: frozenset[str] = frozenset()
    """Kinds of finding."""

    @classmethod
    def taken_from(cls, given: dict[str, Any], analysis: Callable[..., Any]) -> Self:
        """Checked before any fit. The baseline is read now, so that a report may take its place."""
        conditions = frozenset(values.words(given.pop("fail_on", ())))
        path, known = given.pop("baseline", None), ("worse", *VERDICTS, *KINDS)
        if unknown := sorted(conditions.difference(known)):
            raise InputError(f"--fail-on has no condition {unknown[0]!r}. {suggestion(unknown[0], known, len(known))}")
        if (verdicts := sorted(conditions.intersection(VERDICTS))) and analysis is not bv.diagnose:
            raise InputError(f"--fail-on {verdicts[0]} needs a verdict, which only diagnose gives.")
        if "worse" in conditions and path is None:
            raise InputError("--fail-on worse needs --baseline, with the JSON of an earlier run.")
        baseline = None if path is None else bv.load(path)
        if not isinstance(baseline, DataResult | None):
            raise InputError(f"The baseline {path} is not one result on a table. Give an earlier run's JSON.")
        if isinstance(baseline, bv.Stability):
            raise InputError(f"The baseline {path} is of stability, which has no error to compare with.")
        return cls(conditions, baseline, frozenset(given.pop("accept", ())))

    def accepting(self, result: DataResult) -> DataResult:
        findings = [
            replace(one, settled=True, fix=None) if one.kind in self.accepted else one for one in result.findings
        ]
        return replace(result, findings=()).with_findings(findings)

    def compared(self, result: DataResult) -> DataResult:
        return result if self.baseline is None else replace(result, baseline=since_baseline(result, self.baseline))

    def judge(self, result: DataResult) -> None:
        """Exit with 1, and the reasons, if the run fails."""
        reasons = list(self._failures(result)) if self.conditions else []
        for reason in reasons:
            click.echo(f"Failed: {report.literal(reason)}", err=True)
        if reasons:
            click.get_current_context().exit(1)
        if "worse" in self.conditions and result.baseline and result.baseline.change is None:
            raise InputError(f"--fail-on worse cannot be judged. {outcome_sentence(result.baseline)}")

    def _failures(self, result: DataResult) -> Iterator[str]:
        for finding in result.findings:
            if finding.undermines or finding.kind == "no_signal" or finding.kind in self.conditions - self.accepted:
                yield f"{finding.kind}. {finding.message}" + (f" Add {finding.fix}" if finding.fix else "")
        if "worse" in self.conditions and result.baseline and result.baseline.outcome == "worse":
            yield outcome_sentence(result.baseline)
        if isinstance(result, bv.Diagnosis) and self._is_met_by(result.verdict):
            if self._is_beyond_doubt(result):
                yield f"The verdict is {result.verdict!r}, which --fail-on makes a failure."
            else:
                click.echo(f"The verdict {result.verdict!r} is a close call, so it does not fail.", err=True)

    def _is_met_by(self, verdict: str) -> bool:
        return bool(self.conditions & {verdict, *_TERMS_OF.get(verdict, ())})

    def _is_beyond_doubt(self, diagnosis: bv.Diagnosis) -> bool:
        """A close call between "bias" and "both" leaves no doubt of the bias, and likewise for the variance."""
        terms = {"bias": diagnosis.decomposition.bias2, "variance": diagnosis.decomposition.variance}
        named = (term for name, term in terms.items() if name in self.conditions)
        return not diagnosis.is_close_call or any(term.low >= diagnosis.line for term in named)
