"""For each figure of a result on a table, a heading and a few sentences on how to read it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from biasvar.core.estimate import Estimate
from biasvar.report.course import ScoreCourse, course_of, learning_course, learning_of
from biasvar.report.course_captions import bands, best_score, gap, repeats, scores_by_size
from biasvar.report.order import rising
from biasvar.report.plots.bar_rows import readable
from biasvar.report.stories.common import NEGLIGIBLE
from biasvar.report.stories.comparison import Standings
from biasvar.report.stories.curves import simplest_sentence, trend_sentence
from biasvar.report.where_captions import CAPTIONS as _OF_PLACES
from biasvar.report.wording import capital, listing, percent, setting
from biasvar.tables.comparison_result import Comparison
from biasvar.tables.diagnosis_result import Diagnosis

_SLIGHT = 0.05
"""Of the best model's error."""


def caption(result: Any, kind: str) -> tuple[str, str]:
    heading, write = _CAPTIONS[kind]
    return heading, " ".join(filter(None, write(result)))


def _errors(result: Any) -> list[str]:
    course = course_of(result)
    curve: Any = result.validation_curve if isinstance(result, Diagnosis) else result
    plain = "These scores are from plain cross-validation, so they differ a little from those of the steps."
    return [
        *best_score(course),
        *_either_side(course, course.marks["Best"]),
        simplest_sentence(curve),
        plain * (isinstance(result, Diagnosis) and bool(result.advice)),
        bands(course),
    ]


def _either_side(course: ScoreCourse, best: int) -> list[str]:
    """Only where the end of the range is worse than the best's interval allows."""
    if not course.direction:
        return []
    test, sign = course.series["test"], course.metric.sign
    order = [at for at in rising(course.values, course.name)[:: course.direction] if np.isfinite(test.mean[at])]
    edge = np.nanmax(sign * np.r_[test.mean[best], [] if test.band is None else test.band[:, best]])
    ends = (order[0], "too simple, and underfits"), (order[-1], "too complex, and overfits")
    return [f"At {setting(course.values[at])} the model is {how}." for at, how in ends if sign * test.mean[at] > edge]


def _learning(result: Any) -> list[str]:
    curve = learning_of(result)
    course = learning_course(result)
    return [
        result.outlook if isinstance(result, Diagnosis) else "",
        *scores_by_size(course, curve.unit),
        "Squares are the score on rows that were set aside at the start." if "holdout" in course.series else "",
        "" if isinstance(result, Diagnosis) else trend_sentence(curve),
        "The noise lies at or below the dashed grey line, which marks the best model tried." if course.floor else "",
        bands(course),
    ]


def _test_set(result: Any) -> list[str]:
    shifts = [finding.message for finding in result.findings if finding.kind == "shift"]
    return [
        *(shifts or ["Nothing shows that the test set differs from the training rows."]),
        "Lines are 90% intervals.",
    ]


def _reliability(diagnosis: Diagnosis) -> list[str]:
    return [
        "Rows are grouped by the probability that the model gave the positive class or, among more classes, its "
        "first choice. Each point shows how often that class was the true one, with a 90% interval.",
        "Points below the dashed line are probabilities that are too high, and points above it too low.",
    ]


def _terms(result: Any) -> list[str]:
    if isinstance(result, Comparison):
        return _models(result)
    if result.negligible:
        return [NEGLIGIBLE]
    terms = {"bias": result.bias2, "variance": result.variance, "noise": result.noise}
    term, part = max(terms.items(), key=lambda entry: entry[1].value)
    most = f"The largest is {term}, with {percent(part.value / result.error.value)}."
    return ["The top bar is the sum of the others.", most, "Lines are 90% intervals."]


def _models(comparison: Comparison) -> list[str]:
    standings = Standings(comparison)
    splits = {standings.labels[name]: split for name, split in standings.splits.items()}
    errors = [split.error for split in splits.values()]
    return [
        "A shorter bar is a better model. Bias is underfitting, and variance is overfitting.",
        _largest("bias", {name: split.bias2 for name, split in splits.items()}, errors[0]),
        _largest("variance", {name: split.variance for name, split in splits.items()}, errors[0]),
        "A bar with a break is too long for the axis, and is shrunk to fit." * (len(readable(errors)) < len(errors)),
        "Lines are 90% intervals.",
    ]


def _largest(term: str, parts: dict[str, Estimate], least_error: Estimate) -> str:
    """No model is singled out for a part that is slight in all, or that the intervals do not tell apart."""
    first, *others = sorted(parts, key=lambda name: -parts[name].value)
    if parts[first].value < _SLIGHT * least_error.value:
        return f"No model shows much {term}."
    if parts[first].low <= min(parts[name].value for name in others):
        return f"The models do not clearly differ in {term}."
    return f"{capital(term)} is largest for {first}."


def _differences(comparison: Comparison) -> list[str]:
    tied = [str(name) for name in comparison.tied if name != comparison.best]
    return [
        f"Each model is set against {comparison.best} on the same rows, which is sharper than comparing bars.",
        f"The interval reaches zero for {listing(tied)}, so that lead may be chance."
        if tied
        else "No interval reaches zero, so the lead is more than chance.",
    ]


def _advice(diagnosis: Diagnosis) -> list[str]:
    return ["Each gain is for that change alone, so they do not add up. Lines are 90% intervals."]


_CAPTIONS: dict[str, tuple[str, Callable[[Any], list[str]]]] = {
    "advice": ("Which change gains most?", _advice),
    "differences": ("Is the lead real?", _differences),
    "errors": ("How complex should the model be?", _errors),
    "gap": ("How much does it overfit?", gap),
    "learning": ("Would more data help?", _learning),
    "test": ("The test set", _test_set),
    "reliability": ("Do the probabilities mean what they say?", _reliability),
    "repeats": ("How much is luck?", repeats),
    "terms": ("What is the error made of?", _terms),
    **_OF_PLACES,
}
