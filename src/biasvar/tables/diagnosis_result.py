"""The result of `diagnose`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from biasvar.core.estimate import Estimate
from biasvar.tables.advice import Advice, Outcomes
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.inference.forecast import MORE
from biasvar.tables.inference.gain import WORTHWHILE, surely_helps
from biasvar.tables.inference.verdict import CLOSE_CALL
from biasvar.tables.learning_result import LearningCurve
from biasvar.tables.locating.locate import locate
from biasvar.tables.locating.missed import MissedEffect
from biasvar.tables.locating.segments import Segment
from biasvar.tables.locating.suspect_labels import LabelCheck, frame_of
from biasvar.tables.measurements import Measurements
from biasvar.tables.miscalibration import reliability_of
from biasvar.tables.result import DataResult
from biasvar.tables.shift import Shift
from biasvar.tables.statistics import Statistics
from biasvar.tables.sweeping import Swept
from biasvar.tables.validation_result import ValidationCurve

_NOTABLE_GAIN = 0.1
"""A curve is not called flat while its gain from more data might be this large."""
_WORDS = {
    "bias": (
        "The model is too simple for these data: its avoidable error is bias.",
        "Use a richer model, or add features.",
    ),
    "variance": (
        "The model overfits: it changes too much with its training data, so its avoidable error is variance.",
        "Regularise it, or use fewer features.",
    ),
    "both": (
        "The model both misses real structure (bias) and changes too much with its training data (variance).",
        "Tuning only trades one for the other. A family of models that suits the data can lower both.",
    ),
    "neither": (
        "No headroom found: neither bias nor variance is a notable part of the error.",
        "What is left looks like noise. Only new features are likely to lower it.",
    ),
    "unclear": (
        "These data cannot tell whether the error is bias, variance or noise.",
        "See the findings and the intervals for why.",
    ),
}
_EXTREME_ROWS = (
    "A few extreme rows make much of the error, so this verdict says little about the model.",
    "Mend those rows first, and run again.",
)
_MISCALIBRATED = (
    "The model's probabilities are shifted, as by class weights or resampling: that miscalibration is bias.",
    "Recalibrate them or drop the weights. If only the ranking or the decisions matter, score by that instead.",
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosis(DataResult):
    """What `diagnose` gives: why the model errs, what to do about it, and where the error is.

    Attributes
    ----------
    verdict : {"bias", "variance", "both", "neither", "unclear"}
        Which terms are a notable part of the error.
    confidence : float
        The chance that the verdict is right. It is 0 for "unclear".
    line : float
        The size from which a term counts towards the verdict.
    more_data : Estimate
        The share of the error that four times the data would remove.
    advice : tuple of Advice
        The changes that help, the best first. It is empty if none does.
    segments : tuple of Segment
        Kinds of row with much error, the worst first. Each has a `description`, `columns`, `row_share`, `error_share`,
        a `cause` and `mask(X)`.
    missed : tuple of MissedEffect
        The columns, or pairs, whose effect the model misses. Each has `columns` and a `gain`.
    decomposition : Decomposition
        The error, split into bias², variance and noise.
    learning_curve : LearningCurve
    validation_curve : ValidationCurve or None
        None if the model has no known parameter and none was named, or if the budget left it out.
    parameters : int or None
        The model's coefficients, weights or leaves, where they can be counted.
    changes : tuple of dict
        The rows of `tried`.
    reliability : tuple of dict
        For a model with probabilities, by bin: the mean `predicted`, and the share `observed` with `low` and `high`.
    label_check : LabelCheck or None
        What stands behind `suspect_labels`. None if nothing stands out.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("x^2", domain=(-1, 1), noise=0.1).sample(300)
    >>> diagnosis = bv.diagnose(bv.Polynomial(1), X, y, budget=4)
    >>> diagnosis.verdict, diagnosis.headroom.value > 0.8
    ('bias', True)
    >>> better = diagnosis.advice[0].estimator.fit(X, y)
    """

    verdict: str
    confidence: float
    line: float
    decomposition: Decomposition
    learning_curve: LearningCurve
    validation_curve: ValidationCurve | None
    more_data: Estimate
    advice: tuple[Advice, ...]
    parameters: int | None
    changes: tuple[dict[str, Any], ...] = ()
    reliability: tuple[dict[str, float], ...] = ()
    segments: tuple[Segment, ...] = ()
    missed: tuple[MissedEffect, ...] = ()
    label_check: LabelCheck | None = None

    kind = "diagnosis"
    exported = (
        *(
            "verdict",
            "summary",
            "remedy",
            "outlook",
            "confidence",
            "headroom",
            "line",
            "more_data",
            "advice",
            "parameters",
        ),
        *("rows_per_parameter", "decomposition", "learning_curve", "validation_curve", "changes", "reliability"),
        *("segments", "missed", "label_check"),
    )
    headline = ("verdict", "more_data")

    @classmethod
    def of(
        cls,
        measured: Measurements,
        statistics: Statistics,
        swept: Swept | None,
        outcomes: Outcomes,
        parameters: int | None,
        shared: dict[str, Any],
    ) -> Self:
        verdict, for_curves = statistics.verdict, shared | {"findings": ()}
        curve = None if swept is None else ValidationCurve.of(swept, for_curves)
        located = locate(measured)
        return cls(
            verdict=verdict.word,
            confidence=verdict.confidence,
            line=verdict.line,
            decomposition=Decomposition.of(measured, statistics, shared),
            learning_curve=LearningCurve.of_ladder(measured, statistics, for_curves),
            validation_curve=curve,
            more_data=statistics.terms.more_data,
            advice=(*outcomes.advice, *located.advice),
            changes=outcomes.tried,
            reliability=reliability_of(measured),
            parameters=parameters,
            **vars(located),
            **shared,
        ).with_findings(curve.findings if curve else ())

    def with_shift(self, shift: Shift) -> Self:
        return replace(self, decomposition=self.decomposition.with_shift(shift)).with_findings(shift.findings)

    @property
    def test_error(self) -> Estimate | None:
        """On the test set, if one was given."""
        return self.decomposition.test_error

    @property
    def shift(self) -> Estimate | None:
        """The share of the test error that lies beyond the cross-validated error."""
        return self.decomposition.shift

    @property
    def headroom(self) -> Estimate:
        """The share of the error that is not noise."""
        return self.decomposition.headroom

    @property
    def is_close_call(self) -> bool:
        """Whether a term lies so near the line that the verdict might well be another."""
        return self.verdict != "unclear" and self.confidence < CLOSE_CALL

    @property
    def summary(self) -> str:
        """The verdict in one sentence."""
        return self._words[0]

    @property
    def remedy(self) -> str:
        """What follows from the verdict."""
        return self._words[1]

    @property
    def _words(self) -> tuple[str, str]:
        """Extreme rows, or a shift of the probabilities, explain a verdict better than its usual words do."""
        if extreme := next((finding for finding in self.findings if finding.kind == "extreme_rows"), None):
            without = extreme.details.get("verdict_without")
            return _EXTREME_ROWS[0] + (f" Without them it is {without!r}." if without else ""), _EXTREME_ROWS[1]
        terms = self.decomposition
        shifted = any(finding.kind == "miscalibrated" and finding.details["shifted"] for finding in self.findings)
        if shifted and self.verdict in ("bias", "both") and terms.loss in ("brier", "log"):
            return _MISCALIBRATED
        return _WORDS[self.verdict]

    @property
    def tried(self) -> pd.DataFrame:
        """Every change that was tried, also those that did not help, the best first.

        `before` and `after` are scores, `gain` is as for advice, and `rows` counts the rows that it was tested on.
        """
        columns = ["kind", "action", "before", "after", "gain", "gain_low", "gain_high", "rows", "advised"]
        return pd.DataFrame(self.changes, columns=columns).sort_values("gain", ascending=False, ignore_index=True)

    @property
    def suspect_labels(self) -> pd.DataFrame:
        """On the user's index, the most suspect first: `label`, `expected`, and the `chance` that it is wrong."""
        return frame_of(self.label_check)

    @property
    def outlook(self) -> str:
        """Where the learning curve is heading."""
        gain, more = self.more_data, f"{MORE} times the {self.unit}"
        if surely_helps(gain):
            span = f"{gain.value:.0%} ({gain.low:.0%} to {gain.high:.0%})"
            return f"The learning curve is still falling: {more} would cut the error by about {span}."
        if surely_helps(rise := Estimate(-gain.value, -gain.high, -gain.low)):
            span = f"{rise.value:.0%} ({rise.low:.0%} to {rise.high:.0%})"
            return f"The learning curve is rising: {more} would add about {span} to the error."
        if gain.high > _NOTABLE_GAIN or gain.value <= -WORTHWHILE:
            span = f"{-gain.high:+.0%} to {-gain.low:+.0%}"
            return f"It is not clear that more {self.unit} would help: {more} would change the error by {span}."
        return f"The learning curve has flattened, so more {self.unit} would help little or not at all."

    @property
    def rows_per_parameter(self) -> float | None:
        """Context only, against the rule of thumb of ten. The verdict does not use it."""
        return self.rows / self.parameters if self.parameters else None

    def to_frame(self) -> pd.DataFrame:
        return self.decomposition.to_frame()
