"""From the objects that 0.1.0 pickled to today's.

`_stored` says what each old object is in plain values. Only the last step, `instance`, knows today's classes.
"""

from typing import Any

from biasvar.core.losses import LOSSES
from biasvar.storage.pickles.description import Described
from biasvar.storage.pickles.rebuilding import Rebuild, rebuilt
from biasvar.storage.registry import instance
from biasvar.storage.state import result_from

_KEPT_AS_THEY_WERE = {
    "analyses.advice.Advice",
    "analyses.breakdown.RowTerms",
    "analyses.comparison.Comparison",
    "analyses.diagnosis.Diagnosis",
    "analyses.finding.Finding",
    "analyses.learning.LearningCurve",
    "analyses.result.Provenance",
    "analyses.simulated.Pointwise",
    "analyses.simulated.Simulation",
    "analyses.validation.ValidationCurve",
    "stats.estimate.Estimate",
    "stats.metrics.Metric",
}


def migrated(content: Any) -> Any:
    """What a pickle holds, with each result as today's, whichever release wrote it, and other objects as text."""
    return rebuilt(content, _as_today)


def _as_today(part: Any, rebuild: Rebuild) -> Any:
    if not isinstance(part, Described):
        return part
    if (part.module, part.name) == ("biasvar.storage", "restore") and part.arguments:
        return result_from(part[0], part[1], trusted=False)
    if (stored := _stored(part)) is None:
        return part.text()
    name, fields = stored
    return instance(name, {field: rebuild(entry) for field, entry in fields.items()})


def _stored(thing: Described) -> tuple[str, dict[str, Any]] | None:
    """The stored name and the fields of one of 0.1.0's objects."""
    path = f"{thing.module}.{thing.name}".removeprefix("biasvar.")
    if thing.library != "biasvar" or thing.arguments is None:
        return None
    if path in _KEPT_AS_THEY_WERE:
        return thing.name, thing.state
    if path == "analyses.decomposition.Decomposition":
        return thing.name, thing.state | {"loss_label": LOSSES[thing.state["loss"]].label}
    if path == "stats.terms.Terms":
        return "Trend010", thing.state | {"course": thing.state["course"].state}
    return None
