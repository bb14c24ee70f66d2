"""Scores along one axis, as plain data. Curves and simulations both become this, and are drawn alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Z
from biasvar.core.metrics import Metric
from biasvar.core.reading import Reading
from biasvar.errors import InputError
from biasvar.report.slices import best_of, focus, value_words
from biasvar.report.stories.simulations import TERM_COLUMNS
from biasvar.report.wording import capital, count, listing, parameter
from biasvar.simulation.result import Simulation
from biasvar.tables.curve import Curve
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.learning_result import LearningCurve
from biasvar.tables.validation_result import ValidationCurve

BEST: Any = type("Best", (), {"__repr__": lambda _: "<the best>"})()
"""The default for a parameter's value, since None can be a value."""


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    mean: Array
    band: Array | None = None
    """The low and high ends of the 90% interval."""
    repeats: Array | None = None
    """Repeats × points."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreCourse:
    name: str
    values: Sequence[Any]
    direction: int = 0
    metric: Metric
    series: dict[str, Series]
    """By part: "train", "test" and perhaps "holdout"."""
    gap: Series
    marks: dict[str, int] = field(default_factory=dict)
    """The positions of the "Best" and the "Simplest" value."""
    floor: tuple[str, float] | None = None
    median: Array | None = None
    """Of the test score, where a few extreme fits dominate its mean."""
    terms: dict[str, Array] = field(default_factory=dict)
    repeat: str = "One split"
    is_root: bool = False
    """Whether the scores are the roots of the result's."""
    held: str = ""
    """What stays fixed along the course, in words."""


def learning_of(result: Any) -> Any:
    return result.learning_curve if isinstance(result, Diagnosis) else result


def course_of(result: Any, n: int | None = None, value: Any = BEST) -> ScoreCourse:
    """A simulation runs along its values at one `n` or, given a `value` or if it has only one, along its sizes."""
    if isinstance(result, Diagnosis):
        return _as_read(course_of(result.validation_curve, n, value))
    if isinstance(result, Simulation):
        if n is not None and value is not BEST:
            raise InputError("Give n, to plot along the parameter, or value, to plot along n, but not both.")
        by_size = value is not BEST or len(result.values) == 1
        return along_sizes(result, value) if by_size else _along_values(result, size_position(result, n))
    if n is not None or value is not BEST:
        raise InputError("The options n and value are for a simulation's plots. Leave them out.")
    return _of_validation(result) if isinstance(result, ValidationCurve) else _of_learning(result)


def learning_course(result: Any, value: Any = BEST) -> ScoreCourse:
    if isinstance(result, Diagnosis):
        return _as_read(course_of(result.learning_curve, value=value))
    return along_sizes(result, value) if isinstance(result, Simulation) else course_of(result, value=value)


def _as_read(course: ScoreCourse) -> ScoreCourse:
    """A diagnosis gives squared error as its root, so its curves do too."""
    reading = Reading.of(course.metric.label)
    if not reading.is_root:
        return course
    series = {
        part: Series(
            one.label, root(one.mean), *(None if each is None else root(each) for each in (one.band, one.repeats))
        )
        for part, one in course.series.items()
    }
    return replace(
        course,
        metric=replace(course.metric, label=reading.name),
        series=series,
        gap=replace(course.gap, mean=series["test"].mean - series["train"].mean),
        floor=course.floor and (course.floor[0], reading.value(course.floor[1])),
        is_root=True,
    )


def root(squares: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def size_position(study: Simulation, n: int | None) -> int:
    if n is not None and n not in study.sizes:
        raise InputError(f"n = {n!r} was not simulated. The sizes are {listing(map(count, study.sizes), 12)}.")
    return len(study.sizes) - 1 if n is None else study.sizes.index(n)


def value_position(study: Simulation, value: Any) -> int:
    """Where a value, a model's name or a dict of settings leaves a choice, the best is taken."""
    return focus(study) if value is BEST else best_of(study, study.positions_of(value))


def held(study: Simulation, position: int, row: int = -1) -> str:
    return ", ".join(filter(None, [value_words(study, position), f"n = {count(study.sizes[row])}"]))


def excess(study: Simulation, position: int, row: int = -1) -> str | None:
    """The term, "bias" or "variance", by which a value most exceeds the best. None if it is as good."""
    return {"underfitting": "bias", "overfitting": "variance"}.get(study["label"][row, position])


def error_metric(study: Simulation) -> Metric:
    return Metric(study.loss, study.loss_label, greater_is_better=False, low=0)


def along_sizes(study: Simulation, value: Any) -> ScoreCourse:
    position = value_position(study, value)
    scores = _simulated(study, np.s_[:, position], lambda lines: lines[:, :, position].T)
    return ScoreCourse(name="Training points, n", values=study.sizes, held=value_words(study, position), **scores)


def _along_values(study: Simulation, row: int) -> ScoreCourse:
    best = study.best_positions[row]
    return ScoreCourse(
        name=parameter(study.param_name),
        values=study.values,
        direction=study.direction,
        marks={} if best is None else {"Best": best},
        held=f"n = {count(study.sizes[row])}",
        **_simulated(study, np.s_[row], lambda lines: lines[row]),
    )


def _simulated(study: Simulation, cut: Any, repeats: Callable[[Array], Array]) -> dict[str, Any]:
    def series(label: str, column: str, lines: Array | None = None) -> Series:
        mean, width = study[column][cut], Z * study[f"{column}_se"][cut]
        # A heavy-tailed mean's standard error cannot be trusted, so it gets no band.
        width = np.where(study["heavy_tails"][cut] & (column != "e_in"), np.nan, width)
        band = None if study.method == "exact" else np.array([mean - width, mean + width])
        return Series(label, mean, band, None if lines is None else repeats(lines))

    noise = float(np.nanmax(study["noise"], initial=0))
    return {
        "metric": error_metric(study),
        "series": {
            "train": series("Training error, Eᵢₙ", "e_in", study.e_in_lines),
            "test": series("Test error, Eₒᵤₜ", "e_out", study.e_out_lines),
        },
        "gap": series("Gap", "gap"),
        "repeat": "One training set",
        "floor": (f"Noise floor: {noise:.3g}", noise) if noise > 0 else None,
        "median": study["e_out_median"][cut] if study["heavy_tails"][cut].any() else None,
        "terms": {term: study[column][cut] for term, column in TERM_COLUMNS.items()},
    }


def _of_validation(curve: ValidationCurve) -> ScoreCourse:
    marks = {"Best": curve.best_index}
    marks |= {} if curve.simplest_index == curve.best_index else {"Simplest as good": curve.simplest_index}
    name = parameter(curve.param_name)
    meanings = zip(curve.values, curve.meanings or curve.values, strict=True)
    values = [given if meant == np.inf else meant for given, meant in meanings]
    return ScoreCourse(name=name, values=values, direction=curve.direction, marks=marks, **_measured(curve))


def _of_learning(curve: LearningCurve) -> ScoreCourse:
    floor = None if curve.noise_at_most is None else ("Noise, at most", curve.noise_at_most)
    return ScoreCourse(
        name=capital(f"training {curve.unit}"), values=curve.sizes.tolist(), floor=floor, **_measured(curve)
    )


def _measured(curve: Curve) -> dict[str, Any]:
    frame = curve.to_frame()
    labels = {"train": "Training", "test": "Test (cross-validated)", "holdout": "Held out"}
    series = {
        part: Series(label, frame[part].to_numpy(), frame[[f"{part}_low", f"{part}_high"]].to_numpy().T, scores[0].T)
        for (part, label), scores in zip(labels.items(), curve.scores, strict=True)
        if part in frame
    }
    return {"metric": curve.metric, "series": series, "gap": Series("Gap", frame["gap"].to_numpy())}
