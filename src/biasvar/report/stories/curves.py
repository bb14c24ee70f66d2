"""The stories of validation and learning curves."""

import math

import numpy as np
import pandas as pd

from biasvar.core.estimate import Estimate
from biasvar.core.reading import Reading
from biasvar.report.stories.common import opening
from biasvar.report.stories.scores import meaning
from biasvar.report.stories.story import Story, StoryTable
from biasvar.report.wording import (
    Format,
    assignment,
    capital,
    count,
    counted,
    estimate,
    like,
    listing,
    parameter,
    setting,
    span,
)
from biasvar.tables.curve import Curve
from biasvar.tables.inference.forecast import MORE
from biasvar.tables.learning_result import LearningCurve
from biasvar.tables.validation_result import ValidationCurve

_PARTS = {"train": "Training", "test": "Test", "holdout": "Held out"}


def of_validation(curve: ValidationCurve) -> Story:
    best = assignment(curve.param_name, curve.best)
    return Story(
        **opening(curve, "Validation curve"),
        label=f"Best: {best}" if curve.has_effect else f"No effect: {parameter(curve.param_name)}",
        headline=best_sentence(curve),
        lines=(*explained(curve, curve.best_index), simplest_sentence(curve)),
        table=validation_table(curve),
    )


def best_sentence(curve: ValidationCurve) -> str:
    score = estimate(_test_at(curve, curve.best_index), _format(curve), first=True)
    return f"On rows that the model has not seen, the best {curve.metric.label} is {score}."


def simplest_sentence(curve: ValidationCurve) -> str:
    return on_the_simplest(curve, "value", assignment(curve.param_name, curve.simplest))


def on_the_simplest(curve: ValidationCurve, noun: str, simplest: str) -> str:
    if not curve.has_effect:
        return f"Every {noun} that was tried gives the same scores."
    if curve.simplest_index == curve.best_index:
        return f"No simpler {noun} that was tried does as well."
    return f"The simplest that does about as well is {simplest}."


def explained(curve: Curve, point: int) -> tuple[str, ...]:
    """What the score means. For squared error, what the score at that point is in the target's units."""
    reading = Reading.of(curve.metric.label)
    if reading.is_root:
        (root,) = reading.show(_test_at(curve, point).value)
        return (f"In the units of {curve.target}, the root of that mean squared error (RMSE) is {root}.",)
    return tuple(filter(None, [meaning(reading.name, curve)]))


def of_learning(curve: LearningCurve) -> Story:
    form, last = _format(curve), last_point(curve)
    size, score = counted(curve.sizes[last], curve.unit), estimate(_test_at(curve, last), form, first=True)
    return Story(
        **opening(curve, "Learning curve"),
        headline=f"Trained on {size}, the model's {curve.metric.label} on new rows is {score}.",
        lines=(*explained(curve, last), *_holdout_sentence(curve), trend_sentence(curve)),
        outlook=(
            *(f"Forecast at {counted(n, curve.unit)}: {estimate(value, form)}." for n, value in curve.forecasts),
            *(_goal_sentence(curve, score, needed) for score, needed in curve.goals),
        ),
        table=learning_table(curve),
    )


def last_point(curve: LearningCurve) -> int:
    """The largest size that has a score."""
    return int(np.flatnonzero(np.isfinite(curve.test).any(axis=1))[-1])


def last_score(curve: LearningCurve) -> Estimate:
    return _test_at(curve, last_point(curve))


def trend_sentence(curve: LearningCurve) -> str:
    if not curve.can_forecast:
        return "There are too few sizes to forecast from."
    last = last_point(curve)
    size, now = MORE * curve.sizes[last], _test_at(curve, last)
    ahead = curve.forecast(size)
    lead = f"With {MORE} times the {curve.unit} ({count(size)}) the forecast is {estimate(ahead, _format(curve))}"
    if now.low <= ahead.value <= now.high:
        return f"{lead}, which is within the uncertainty of the last score."
    return f"{lead}."


def _holdout_sentence(curve: LearningCurve) -> tuple[str, ...]:
    if curve.holdout is None:
        return ()
    score = curve.to_frame()["holdout"].iloc[last_point(curve)]
    return (f"On the rows that were held out from the start, the {curve.metric.label} is {_format(curve)(score)}.",)


def _goal_sentence(curve: LearningCurve, score: float, needed: Estimate) -> str:
    lead = f"{capital(curve.metric.label)} of {score:,.10g}"
    if math.isinf(needed.value):
        hope = f", though at best {counted(needed.low, curve.unit)} might do" if math.isfinite(needed.low) else ""
        return f"{lead}: out of reach{hope}."
    ends = span(needed.low, needed.high, count)
    if math.isinf(needed.high):
        ends = f"at least {count(needed.low)}, and it may never get there"
    return f"{lead}: needs about {counted(needed.value, curve.unit)} ({ends})."


def validation_table(curve: ValidationCurve, as_read: bool = False) -> StoryTable:
    marks = {curve.simplest_index: "simplest", curve.best_index: "best"} if curve.has_effect else {}
    name = parameter(curve.param_name)
    return score_table(curve, {name: [setting(value) for value in curve.values]}, marks, as_read)


def learning_table(curve: LearningCurve, as_read: bool = False) -> StoryTable:
    return score_table(curve, {f"training {curve.unit}": [count(size) for size in curve.sizes]}, {}, as_read)


def score_table(curve: Curve, keys: dict[str, list[str]], marks: dict[int, str], as_read: bool = False) -> StoryTable:
    """With `as_read`, squared error is given as its root."""
    frame, form, name = curve.to_frame(), _format(curve), curve.metric.label
    if as_read and (reading := Reading.of(name)).is_root:
        name, form = reading.name, _of_roots(reading, frame["test"].min())
    columns = list(keys.items())
    for part, label in _PARTS.items():
        if part in frame:
            columns.append((label, [form(score) for score in frame[part]]))
        if part == "test" and frame["test_low"].notna().any():
            ends = zip(frame["test_low"], frame["test_high"], strict=True)
            columns.append(("90% interval", [span(low, high, form) for low, high in ends]))
    for metric in curve.metrics[1:]:
        scores = frame[f"test_{metric.name}"]
        columns.append((f"Test {metric.label}", list(map(_suited_to(scores), scores))))
    notes = ["failed" if math.isnan(score) else marks.get(row, "") for row, score in enumerate(frame["test"])]
    header, cells = zip(*columns, *([("", notes)] if any(notes) else []), strict=True)
    title = f"{capital(name)} by {listing(keys)}"
    return StoryTable(
        title, header, tuple(zip(*cells, strict=True)), tuple(marks), words=(*range(len(keys)), len(columns))
    )


def _of_roots(reading: Reading, least: float) -> Format:
    form = like(reading.value(least), 3)
    return lambda error: form(reading.value(error))


def _test_at(curve: Curve, point: int) -> Estimate:
    return Estimate(*curve.to_frame()[["test", "test_low", "test_high"]].iloc[point])


def _format(curve: Curve) -> Format:
    return _suited_to(curve.to_frame()["test"], curve.metric.high == 1)


def _suited_to(scores: pd.Series, share: bool = False) -> Format:
    return like(0.5 if share else float(scores.abs().min()))
