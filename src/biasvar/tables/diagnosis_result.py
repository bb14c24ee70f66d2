"""The result of `diagnose`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.estimate import Estimate
from biasvar.core.finding import Finding
from biasvar.core.result import views
from biasvar.tables.advice import Advice, Outcomes
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.fixes import FIX, fixes_for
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
        The changes that help, the best first. It is empty if none does. A finding that undermines the result puts its
        fix before them, with the kind "fix" and a gain of NaN.
    held_back : tuple of Advice
        Changes that seemed to help, but that rest on such a finding. They hold only if it does not apply.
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
    events : int or None
        For classes, the rows of the rarest.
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
    held_back: tuple[Advice, ...] = ()
    events: int | None = None

    kind = "diagnosis"
    exported = (
        *("verdict", "summary", "remedy", "outlook", "confidence", "headroom", "line", "more_data"),
        *("advice", "held_back", "parameters", "events", "events_per_parameter"),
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
        dataset, located = measured.dataset, locate(measured)
        return cls(
            verdict=verdict.word,
            confidence=verdict.confidence,
            line=verdict.line,
            decomposition=Decomposition.of(measured, statistics, shared),
            learning_curve=LearningCurve.of_ladder(measured, statistics, for_curves),
            validation_curve=curve,
            more_data=statistics.terms.more_data,
            advice=(*outcomes.advice, *located.advice(statistics.terms.headroom)),
            changes=outcomes.tried,
            reliability=reliability_of(measured),
            parameters=parameters,
            events=None if dataset.classes is None else int(np.unique(dataset.y, return_counts=True)[1].min()),
            **vars(located),
            **shared,
        ).with_findings(curve.findings if curve else ())

    def with_findings(self, more: Iterable[Finding]) -> Self:
        """The same result with those findings too. Their fixes lead the advice, and hold back what rests on them."""
        found = super().with_findings(more)
        fixes, measured = fixes_for(found.findings), self.measured_advice
        held = tuple(piece for piece in measured if any(fix.holds_back(piece) for fix in fixes))
        free = (piece for piece in measured if piece not in held)
        return replace(found, advice=(*(fix.advice for fix in fixes), *free), held_back=held)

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
        """Why the model errs, in words."""
        return str(views().why(self))

    @property
    def remedy(self) -> str:
        """The first step and what it gains, in words."""
        return str(views().first_step(self))

    @property
    def outlook(self) -> str:
        """Whether more rows would help, in words."""
        return str(views().more_rows(self))

    @property
    def measured_advice(self) -> tuple[Advice, ...]:
        """Every change that was found to help, held back or not, the best first."""
        measured = (piece for piece in (*self.advice, *self.held_back) if piece.kind != FIX)
        return tuple(sorted(measured, key=lambda piece: (piece.kind == "check_labels", -piece.gain.value)))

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
    def rows_per_parameter(self) -> float | None:
        """Context only, against the rule of thumb of ten. The verdict does not use it."""
        return self.rows / self.parameters if self.parameters else None

    @property
    def events_per_parameter(self) -> float | None:
        """For classes, what the rule of thumb counts in place of rows: those of the rarest class."""
        return self.events / self.parameters if self.events and self.parameters else None

    def to_frame(self) -> pd.DataFrame:
        return self.decomposition.to_frame()
