"""The score that a story speaks in: what it means, where the model stands in it, and what a change gains."""

import math
import re
from dataclasses import dataclass
from typing import Self

from biasvar.core.estimate import Estimate
from biasvar.core.reading import Reading
from biasvar.report.wording import Format, capital, share_within
from biasvar.tables.advice import Advice
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.result import DataResult

_MEANINGS = {
    "RMSE": "the root mean squared error, in the units of {target}",
    "mean absolute error": "the average miss, in the units of {target}",
    "mean absolute percentage error": "the average miss, as a share of {target}",
    "R²": "the share of the variance of {target} that is explained; 1 is perfect",
    "pinball loss": "the average miss of quantile q, with one side weighted more; 0 is perfect",
    "Poisson deviance": "the error in a count; 0 is perfect",
    "Brier score": "the squared error of the predicted probabilities; 0 is perfect",
    "log loss": "the error of the predicted probabilities, where sure mistakes cost most; 0 is perfect",
    "error rate": "the share of rows that get the wrong class",
    "accuracy": "the share of rows that get the right class",
    "balanced error rate": "the share of wrong rows in each class, averaged",
    "balanced accuracy": "the share of right rows in each class, averaged",
    "ROC AUC": "the chance that a row of {positive} ranks above any other; 1 is perfect",
    "average precision": "how well the rows of {positive} rank first; 1 is perfect",
    "F1": "the harmonic mean of precision and recall for {positive}; 1 is perfect",
    "recall": "the share of the rows of {positive} that are found",
    "precision": "the share of the rows called {positive} that truly are",
}
_COMPLEMENTS = {"error rate": "accuracy", "balanced error rate": "balanced accuracy"}


def meaning(name: str, result: DataResult) -> str:
    """A sentence on the score of that name, or nothing for one of the user's own."""
    known = _MEANINGS.get(name) or _MEANINGS.get(re.split(r" \(| of ", name.removeprefix("mean "))[0])
    positive = "a class" if result.positive_class is None else f"class {result.positive_class!r}"
    return f"{capital(name)} is {known.format(target=result.target, positive=positive)}." if known else ""


def reading_of(split: Decomposition, metric: str | None) -> Reading:
    """How to read the terms' error, for a user who asked for that `metric`."""
    if metric is not None and _COMPLEMENTS.get(split.loss_label) == metric:
        return Reading(metric, is_score=True)
    return Reading.of(split.loss_label)


@dataclass(frozen=True)
class Score:
    """A metric, with one format for all its figures in a story."""

    reading: Reading
    now: float
    """The model's error or, for a metric that the terms are not in, its score."""
    form: Format
    in_terms: bool = True

    @classmethod
    def of_terms(cls, result: Diagnosis | Decomposition) -> Self:
        if isinstance(result, Decomposition):
            reading, error = reading_of(result, None), result.error.value
            return cls(reading, error, reading.format(error))
        reading = reading_of(result.decomposition, result.learning_curve.metric.label)
        error = result.decomposition.error.value
        afters = (error * (1 - piece.gain.value) for piece in result.measured_advice)
        return cls(reading, error, reading.format(error, *afters))

    @classmethod
    def of_advice(cls, diagnosis: Diagnosis, advice: Advice) -> Self:
        """That of the terms, unless the advice was measured in another metric."""
        terms = cls.of_terms(diagnosis)
        if advice.before is None or advice.after is None or advice.metric is None:
            return terms
        before = advice.before.value
        if any(math.isclose(before, score) for score in (terms.now, 1 - terms.now)):
            return terms
        reading, alike = (
            Reading.of(advice.metric),
            (one for one in diagnosis.measured_advice if one.before == advice.before),
        )
        return cls(reading, before, reading.format(before, *(one.after.value for one in alike if one.after)), False)

    @property
    def name(self) -> str:
        return self.reading.name

    def __call__(self, error: float) -> str:
        return self.form(self.reading.value(error))

    def after(self, advice: Advice) -> str:
        return self(self.now * (1 - advice.gain.value) if self.in_terms or advice.after is None else advice.after.value)

    def less(self, gain: Estimate) -> str:
        """A gain in words, as a share of the figure that is shown."""
        return share_within(self.reading.gain(gain), "smaller" if self.name == "RMSE" else "less error")


def error_name(split: Decomposition) -> str:
    """What the shares are shares of."""
    return "squared error" if split.loss == "squared" else "error"
