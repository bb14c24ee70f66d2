"""The fields that a result's JSON holds in another form, or that 0.1.0's JSON only implies."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, split_standard_error, student
from biasvar.core.losses import LOSSES
from biasvar.core.metrics import Metric
from biasvar.engine.fits import PARTS
from biasvar.engine.scoring import metric_named
from biasvar.errors import InputError
from biasvar.storage.trends import ForecastTable
from biasvar.tables.comparison_result import Comparison
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.validation_result import ValidationCurve

_Json = dict[str, Any]
_NEGLIGIBLE_IN_0_1 = 1e-6
"""Of a constant's error."""


def array_of(values: list[Any]) -> Array:
    """Null is NaN among numbers, and None among words."""
    array = np.array(values)
    if array.dtype.kind in "OU" and any(isinstance(entry, str) for entry in array.flat):
        return np.array(values, object)
    return array.astype(float) if array.dtype == object else array


def _columns(rows: list[_Json], names: list[str], shape: tuple[int, ...] = (-1,)) -> dict[str, Array]:
    return {name: array_of([row[name] for row in rows]).reshape(shape) for name in names}


def _columns_after(key: str, rows: list[_Json], shape: tuple[int, ...] = (-1,)) -> dict[str, Array]:
    """The table's columns to the right of its last key."""
    names = list(rows[0])
    return _columns(rows, names[names.index(key) + 1 :], shape)


def _loss_label(content: _Json) -> _Json:
    return {"loss_label": content.get("loss_label") or LOSSES[content["loss"]].label}


def _decomposition(content: _Json) -> _Json:
    implied = (content["error"]["value"] or 0) <= _NEGLIGIBLE_IN_0_1 * (content["constant_error"] or 0)
    return _loss_label(content) | {"negligible": content.get("negligible", implied)}


def _curve(content: _Json) -> _Json:
    metrics = tuple(map(_metric, content["metrics"])) if "metrics" in content else _implied_metrics(content)
    scores = np.full((len(PARTS), len(metrics), *np.shape(content["test"])), np.nan)
    for position, metric in enumerate(metrics):
        by_part = content if position == 0 else content.get("further_scores", {}).get(metric.name)
        for part, held in zip(PARTS, scores[:, position], strict=True):
            if by_part is None:  # 0.1.0 kept only the means, so they count as one split, with no interval
                held[:, 0] = np.array([row.get(f"{part}_{metric.name}") for row in content["table"]], float)
            elif by_part.get(part) is not None:
                held[:] = np.array(by_part[part], float)
    ratio = content.get("test_over_train") or _implied_ratio(content, scores[:2, 0], metrics[0])
    return {"metrics": metrics, "scores": scores, "test_over_train": ratio}


def _metric(content: _Json) -> Metric:
    ends = {"low": -math.inf, "high": math.inf}
    given = {end: content[end] for end in ends if content[end] is not None}
    return Metric(content["name"], content["label"], content["greater_is_better"], **ends | given)


def _implied_metrics(content: _Json) -> tuple[Metric, ...]:
    rows = content["table"]
    further = [name[5:] for name in rows[0] if name.startswith("test_") and name not in ("test_low", "test_high")]
    # The gap is the test score's distance from the training score, in the worse direction.
    rises = any(row["gap"] * (row["test"] - row["train"]) < 0 for row in rows if row["gap"] is not None)
    return _metric_named(content["scoring"], rises), *(_metric_named(name, True) for name in further)


def _metric_named(name: str, greater_is_better: bool) -> Metric:
    try:
        return metric_named(name)
    except InputError:  # the user's own scorer
        return Metric(name, name.replace("_", " "), greater_is_better)


def _implied_ratio(content: _Json, scores: Array, metric: Metric) -> float:
    """The ratio of test to training rows that gives the table's intervals. Where all are cut off, the usual one."""
    for part, by_point in zip(PARTS, scores, strict=False):
        for row, splits in zip(content["table"], by_point, strict=True):
            count, ends = int(np.isfinite(splits).sum()), (row[f"{part}_low"], row[f"{part}_high"])
            uncut = [end for end in ends if end is not None and metric.low < end < metric.high]
            without_overlap = float(split_standard_error(splits, 0)) * student(count)
            if uncut and without_overlap > 1e-6 * abs(row[part]):
                return float((((uncut[0] - row[part]) / without_overlap) ** 2 - 1) / count)
    return 0.25


def _learning_curve(content: _Json) -> _Json:
    def estimate(row: _Json, null: float) -> Estimate:
        return Estimate(*(null if row[end] is None else row[end] for end in ("value", "low", "high")))

    def table(columns: _Json) -> ForecastTable:
        estimates = np.array([columns[end] for end in ("value", "low", "high")], float).T
        return ForecastTable(np.array(columns["n"]), estimates, columns.get("sign", 1))

    return _curve(content) | {
        "forecasts": tuple((row["n"], estimate(row, math.nan)) for row in content["forecast"]),
        "goals": tuple((row["score"], estimate(row, math.inf)) for row in content["rows_needed"]),
        "floors": tuple(content.get("floors", {}).items()),
        "trends": tuple((name, table(columns)) for name, columns in content.get("trends", {}).items()),
    }


def _validation_curve(content: _Json) -> _Json:
    return _curve(content) | {"direction": content.get("direction", 0), "values": list(map(_value, content["values"]))}


def _validation_grid(content: _Json) -> _Json:
    magnitudes = {name: sizes and _unlimited(sizes) for name, sizes in content["magnitudes"].items()}
    grid = {name: list(map(_value, values)) for name, values in content["param_grid"].items()}
    return _validation_curve(content | {"magnitudes": None}) | {"param_grid": grid, "magnitudes": magnitudes}


def _unlimited(magnitudes: list[float | None]) -> list[float]:
    """Null stands for a value that sets no limit."""
    return [math.inf if size is None else size for size in magnitudes]


def _value(value: Any) -> Any:
    """A parameter's value. Those that JSON holds as lists, such as the sizes of layers, are nearly always tuples."""
    if isinstance(value, dict):
        return {name: _value(entry) for name, entry in value.items()}
    return tuple(map(_value, value)) if isinstance(value, list) else value


def _simulation(content: _Json) -> _Json:
    values, sizes = content["values"], content["sizes"]
    rows = content["table"][-len(sizes) * len(values) :]  # those of the highest level of noise
    columns = _columns_after("value", rows, (len(sizes), len(values)))
    if columns["label"].dtype != object:  # all null
        columns["label"] = np.full(columns["e_out"].shape, None)
    fields = _loss_label(content) | {"columns": columns, "direction": content.get("direction", 0)}
    fields |= {"values": tuple(map(_value, values)), "tied": list(map(_value, content["tied"]))}
    fields["settings"] = _value(content.get("settings", []))
    fields |= {name: np.empty((len(sizes), 0, len(values))) for name in ("e_in_lines", "e_out_lines")}
    if "best_positions" not in content:
        ran, best = [np.isfinite(errors).any() for errors in columns["e_out"]], content["best_by_n"]
        fields["best_positions"] = tuple(
            values.index(best[str(n)]) if ok else None for n, ok in zip(sizes, ran, strict=True)
        )
    return fields


def _selection(content: _Json) -> _Json:
    return {
        "columns": _columns_after("rule", content["table"]),
        "by_value": _columns_after("value", content["curves"]),
        "counts": np.array([content["choices"][rule] for rule in content["rules"]]),
        "values": tuple(map(_value, content["values"])),
    }


def _statistic(content: _Json) -> _Json:
    return {"columns": _columns_after("n", content["table"], (len(content["sizes"]), len(content["names"])))}


def _stability(content: _Json) -> _Json:
    return {"columns": _columns_after("row", content["table"]), "numbers": _columns(content["table"], ["row"])["row"]}


def _with_direction(curve: ValidationCurve, content: _Json) -> ValidationCurve:
    """0.1.0 did not write which way is more complex, but its best and simplest values show it where it matters."""
    if "direction" in content:
        return curve
    chosen = _value(content["best"]), _value(content["simplest"])
    guesses = (replace(curve, direction=direction) for direction in (0, 1, -1))
    return next((guess for guess in guesses if (guess.best, guess.simplest) == chosen), curve)


def _with_floor(diagnosis: Diagnosis, content: _Json) -> Diagnosis:
    if "floors" in content["learning_curve"]:
        return diagnosis
    floor = LOSSES[diagnosis.decomposition.loss].metric, diagnosis.decomposition.noise_at_most.value
    return replace(diagnosis, learning_curve=replace(diagnosis.learning_curve, floors=(floor,)))


def _with_own_names(comparison: Comparison, content: _Json) -> Comparison:
    """Models may be named by numbers, which are text as JSON's keys."""
    names = {str(row["model"]): _value(row["model"]) for row in content["table"]}
    by_name = {key: each for key, each in vars(comparison).items() if isinstance(each, dict)}
    renamed: _Json = {key: {names.get(name, name): one for name, one in each.items()} for key, each in by_name.items()}
    return replace(comparison, **renamed)


FIELDS: dict[str, Callable[[_Json], _Json]] = {
    "decomposition": _decomposition,
    "learning_curve": _learning_curve,
    "selection": _selection,
    "simulation": _simulation,
    "stability": _stability,
    "statistic": _statistic,
    "validation_curve": _validation_curve,
    "validation_grid": _validation_grid,
}
CORRECTIONS: dict[str, Callable[[Any, _Json], Any]] = {
    "comparison": _with_own_names,
    "diagnosis": _with_floor,
    "validation_curve": _with_direction,
}
"""For what can be told only from the result, once it is built."""
