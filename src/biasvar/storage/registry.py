"""The classes that a stored result may hold, by the names under which they are stored."""

import types
import typing
from dataclasses import MISSING, fields
from functools import cache
from typing import Any

from biasvar.core.baseline import SinceBaseline
from biasvar.core.estimate import Estimate
from biasvar.core.finding import Finding
from biasvar.core.metrics import Metric
from biasvar.core.result import Provenance, Result
from biasvar.core.stored import NotStored
from biasvar.errors import InputError
from biasvar.simulation.result import Pointwise, Simulation, SingleFits
from biasvar.simulation.selection.result import Selection
from biasvar.simulation.statistic.result import StatisticSimulation
from biasvar.storage.older_fields import implied_fields
from biasvar.storage.trends import ForecastTable, Trend010
from biasvar.tables.advice import Advice
from biasvar.tables.breakdown import RowTerms
from biasvar.tables.comparison_result import Comparison
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.grid_result import ValidationGrid
from biasvar.tables.inference.curve_shape import CurveShape, PowerLaw
from biasvar.tables.inference.forecast import Extrapolation
from biasvar.tables.inference.trend import Trend
from biasvar.tables.learning_result import LearningCurve
from biasvar.tables.locating.missed import MissedEffect
from biasvar.tables.locating.rules import Condition
from biasvar.tables.locating.segments import Segment
from biasvar.tables.locating.suspect_labels import LabelCheck
from biasvar.tables.stability_result import Stability
from biasvar.tables.validation_result import ValidationCurve

# The names are in users' files: a class may move or be renamed, but its name here stays. A new field needs a
# default, or a type that admits None, which is what older files then give.
CLASSES: dict[str, type] = {
    "Comparison": Comparison,
    "Decomposition": Decomposition,
    "Diagnosis": Diagnosis,
    "LearningCurve": LearningCurve,
    "Selection": Selection,
    "Simulation": Simulation,
    "Stability": Stability,
    "StatisticSimulation": StatisticSimulation,
    "ValidationCurve": ValidationCurve,
    "ValidationGrid": ValidationGrid,
    "Advice": Advice,
    "Condition": Condition,
    "Estimate": Estimate,
    "Finding": Finding,
    "ForecastTable": ForecastTable,
    "LabelCheck": LabelCheck,
    "Metric": Metric,
    "MissedEffect": MissedEffect,
    "Pointwise": Pointwise,
    "Provenance": Provenance,
    "RowTerms": RowTerms,
    "Segment": Segment,
    "SinceBaseline": SinceBaseline,
    "SingleFits": SingleFits,
    "Trend010": Trend010,
    "Trend": Trend,
    "Extrapolation": Extrapolation,
    "CurveShape": CurveShape,
    "PowerLaw": PowerLaw,
}
NAMES = {kind: name for name, kind in CLASSES.items()}
RESULTS = {kind.kind: kind for kind in CLASSES.values() if issubclass(kind, Result)}

_DESCRIPTIONS = {
    "row_terms": "the terms of single rows, which by and by_row need",
    "points": "the fits at single points",
}


def instance(name: str, values: dict[str, Any]) -> Any:
    """An object of that stored name. A field that is left out takes its default, or None, or else is `NotStored`."""
    if name not in CLASSES:
        raise InputError(f"It holds a {name!r}, which this release of biasvar does not know. Upgrade biasvar.")
    kind, given, values = CLASSES[name], {}, implied_fields(name, values) | values
    for entry in fields(kind):
        if entry.name in values:
            given[entry.name] = values[entry.name]
        elif entry.default is MISSING and entry.default_factory is MISSING:
            optional = type(None) in alternatives(field_types(kind)[entry.name])
            given[entry.name] = None if optional else NotStored(_DESCRIPTIONS.get(entry.name, f"its {entry.name}"))
    return kind(**given)


@cache
def field_types(kind: type) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    return {entry.name: hints[entry.name] for entry in fields(kind)}


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The types of a union, or else the type alone."""
    is_union = typing.get_origin(annotation) in (types.UnionType, typing.Union)
    return typing.get_args(annotation) if is_union else (annotation,)
