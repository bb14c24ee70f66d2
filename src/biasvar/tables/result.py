"""What all results on a real table share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from biasvar.core.baseline import SinceBaseline
from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding, without_symptoms
from biasvar.core.result import Provenance, Result, in_order, plain
from biasvar.tables.data_record import data_hash
from biasvar.tables.fixes import with_python_fixes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DataResult(Result):
    """A result on a real table.

    Attributes
    ----------
    task : {"regression", "classification"}
    target : str
        The name of what was predicted.
    rows : int
        How many rows were used.
    unit : {"rows", "groups"}
        What training sizes count.
    spent : float
        The work on your model, in fits on all the rows: the training rows of all its fits, over `rows`.
    positive_class : a label, or None
        Of two classes, the one that recall, precision and the like are about.
    baseline : SinceBaseline or None
        What has changed since the result that `--baseline` named.
    """

    task: str
    rows: int
    target: str
    unit: str
    spent: float | None = None
    positive_class: Any = None
    baseline: SinceBaseline | None = None

    def to_dict(self) -> dict[str, Any]:
        names = ("task", "rows", "target", "unit", "spent", "positive_class")
        return super().to_dict() | {name: plain(getattr(self, name)) for name in names}


def shared_fields(
    dataset: Dataset, provenance: Provenance, findings: Iterable[Finding], spent: float
) -> dict[str, Any]:
    """The fields of a `DataResult`."""
    return {
        "provenance": replace(provenance, data_hash=data_hash(dataset)),
        "findings": in_order(with_python_fixes(without_symptoms(findings), dataset)),
        "task": dataset.task,
        "rows": len(dataset),
        "target": dataset.name,
        "unit": dataset.unit,
        "spent": spent,
        "positive_class": dataset.positive_class,
    }
