"""The story of a decomposition: where the model stands, and the parts of its error."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from biasvar.core.estimate import Estimate
from biasvar.report.stories.common import NEGLIGIBLE, bar, opening
from biasvar.report.stories.scores import Score, error_name, meaning
from biasvar.report.stories.story import Answer, Bar, Story, StoryTable
from biasvar.report.wording import Format, capital, count, counted, estimate, like, percent, span, term_names
from biasvar.tables.decomposition_result import Decomposition

NONE_FOUND = "none found"
UNMEASURED = "The error could not be measured on these data."
_NEGATIVE_VARIANCE = "The variance is below zero: in this score, chance changes in the fit undo some of its bias."
_AVOIDABLE_NOW = "Underfitting: patterns that the model misses, and that another learns from the same data."


def of_decomposition(split: Decomposition) -> Story:
    score = Score.of_terms(split)
    return Story(
        **opening(split, "Decomposition"),
        headline=_shares(split),
        answers=(standing(split, score),),
        **parts_of(split, score),
        more_tables=evidence(split),
    )


def terms_of(split: Decomposition) -> list[tuple[str, str, Estimate]]:
    """The parts that add up to the error: each one's key, label and estimate."""
    names = term_names(split.loss)
    variance = "variance", names["variance"], split.variance
    if split.has_only_bounds:
        return [("bias", f"{names['bias']}, at least", split.bias2), variance, ("noise", "Noise, at most", split.noise)]
    return [
        ("bias", f"{names['bias']}, avoidable now", split.bias2_at_least),
        ("bias-beyond", f"{names['bias']}, needs more {split.unit}", split.bias2_beyond),
        variance,
        ("noise", names["noise"], split.noise),
    ]


def part_words(term: str, part: float, form: Format) -> str:
    """Bias that was not found is not known to be nil, and neither is noise."""
    return NONE_FOUND if term != "variance" and form(part) == form(0) else form(part)


def standing(split: Decomposition, score: Score) -> Answer:
    """The error, beside the plain cross-validated one, a constant's and that on the test set."""
    error, plain = split.error.value, split.cross_validated_error
    if math.isnan(error):
        return Answer("Score now", "Not known.", detail=meaning(score.name, split))
    if split.negligible:
        score = replace(score, form=score.reading.format(split.constant_error))
    guess = "always guessing the commonest class" if split.loss == "zero-one" else "a constant guess"
    constant = score(split.constant_error)
    lead = f"{capital(score.name)} {score(error)} on new {split.unit}."
    words = f"That is for training on all the {split.unit}; plain cross-validation gives {score(plain)}. "
    if error < split.constant_error:
        words += f"{capital(guess)} gives {constant}."
    else:
        how = "worse" if split.error.low > split.constant_error and score(error) != constant else "no better"
        words += f"It is {how} than {guess}, which gives {constant}."
    if split.test_error is not None:
        words += f" The test set gives {estimate(score.reading.estimate(split.test_error), score.form)}."
    distance = f"The error is 1 − {score.name}." * score.reading.is_score
    return Answer("Score now", lead, words, f"{meaning(score.name, split)} {distance}".strip())


def parts_of(split: Decomposition, score: Score) -> dict[str, Any]:
    """The fields of a story that show the parts."""
    if split.negligible or math.isnan(split.error.value):
        return {}
    form = like(split.error.value, 3)
    bars = [_bar(term, label, part, split.error.value, form) for term, label, part in terms_of(split)]
    is_negative = split.variance.value < 0 and form(split.variance.value) != form(0)
    return {
        "bars_title": f"{capital(split.loss_label)}: {estimate(split.error, form, first=True)}",
        "bars": (replace(bars[0], meaning=_AVOIDABLE_NOW), *bars[1:]),
        "bars_notes": (*[_NEGATIVE_VARIANCE] * is_negative, *_in_other_units(split, score, form)),
    }


def evidence(split: Decomposition) -> tuple[StoryTable, ...]:
    form, score = like(split.error.value), Score.of_terms(split)
    rungs = tuple(
        (count(rung["pieces"]), count(rung["size"]), form(rung["error"]), form(rung["variance"]))
        for rung in split.ladder
    )
    errors = {**split.references, "a constant guess": split.constant_error}
    references = tuple((name, score(error)) for name, error in sorted(errors.items(), key=lambda pair: pair[1]))
    header = ("Pieces", f"{capital(split.unit)} in each", "Error", "Variance")
    return (
        StoryTable("Fits on disjoint pieces of the data, behind the variance", header, rungs, words=()),
        StoryTable("Reference models, behind the noise bound", ("Model", capital(score.name)), references),
    )


def _bar(term: str, label: str, part: Estimate, error: float, form: Format) -> Bar:
    value, low, high = part_words(term, part.value, form), form(part.low), form(part.high)
    interval = "" if low == high else f"up to {high}" if value == NONE_FOUND else span(part.low, part.high, form)
    drawn = bar(term, label, part.value, error, value, interval)
    return replace(drawn, percent="") if value == NONE_FOUND else drawn


def _in_other_units(split: Decomposition, score: Score, form: Format) -> Iterator[str]:
    """The links between the parts and a score that is their sum's root, or one less their sum."""
    reading = score.reading
    if (reading.is_root or reading.is_score) and not split.has_only_bounds and form(split.noise.value) != form(0):
        floor = estimate(reading.estimate(split.noise), score.form)
        yield f"With noise alone, the {score.name} would be about {floor}."
    if reading.is_root:
        size, plain = counted(split.ladder[0]["size"], split.unit), form(split.cross_validated_error)
        yield f"Cross-validation trains on {size} and gives {plain}, which is carried up to all the {split.unit}."


def _shares(split: Decomposition) -> str:
    if split.negligible:
        return NEGLIGIBLE
    if math.isnan(split.error.value):
        return UNMEASURED
    bias, variance, noise = (
        percent(term.value / split.error.value) for term in (split.bias2, split.variance, split.noise)
    )
    about, most = ("at least", "at most ") if split.has_only_bounds else ("about", "")
    return (
        f"Of the {error_name(split)}, {about} {bias} is bias (underfitting), {variance} is variance (overfitting), "
        f"and {most}{noise} is noise."
    )
