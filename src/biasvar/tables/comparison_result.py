"""The result of `compare`."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from biasvar.core.dataset import Dataset
from biasvar.core.estimate import Estimate, HeldOutRows
from biasvar.core.finding import Finding
from biasvar.core.result import Provenance
from biasvar.errors import InputError, listed
from biasvar.tables.decomposition_result import TERMS, Decomposition
from biasvar.tables.goal import Goal
from biasvar.tables.measurements import Measurements
from biasvar.tables.result import DataResult, shared_fields
from biasvar.tables.shift import Shift
from biasvar.tables.statistics import Statistics


@dataclass(frozen=True, eq=False)
class Entry:
    """What a comparison keeps of one model, so that its predictions need not stay in memory."""

    decomposition: Decomposition
    verdict: str
    goal: Goal
    distance: Estimate
    """From a perfect score, in the metric that decides."""
    more_data: Estimate
    rows: pd.DataFrame
    """The `distance` and the independent `unit` of each tested row, by its position."""

    @classmethod
    def of(cls, measured: Measurements, statistics: Statistics, shift: Shift, shared: dict[str, Any]) -> Self:
        goal, terms, tested = measured.criterion.goal, statistics.terms, measured.full_size.test_rows
        distances, units = (
            goal.distances(measured.dataset, measured.full_size)[0],
            goal.tested(measured.dataset, tested),
        )
        rows = pd.DataFrame({"distance": distances, "unit": units.units}, tested)
        return cls(
            Decomposition.of(measured, statistics, shared).with_shift(shift),
            statistics.verdict.word,
            goal,
            terms.error if goal is measured.criterion.terms else units.estimate(distances),
            terms.more_data,
            rows.groupby(level=0).agg({"distance": "mean", "unit": "first"}),
        )

    @property
    def loss(self) -> float:
        """To be minimised, and comparable between models even where each counts its distance from another score."""
        return self.goal.metric.sign * self.goal.score(self.distance).value


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(DataResult):
    """What `compare` gives: which model is best, and why each of them errs.

    Attributes
    ----------
    best : str
        The name of the model with the best score.
    best_with_more_data : str
        The model with the least error at four times the rows, in the loss of the terms.
    scoring : str
        The metric that decides, in words.
    scores : dict of Estimate
        By model, in that metric's own units.
    differences : dict of Estimate
        How much worse each model's score is than the best's, with an interval from differences paired by row.
    verdicts : dict of str
        Each model's verdict, as `diagnose` gives it.
    decompositions : dict of Decomposition

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("x^2", domain=(-1, 1), noise=0.1).sample(300)
    >>> comparison = bv.compare({"line": bv.Polynomial(1), "parabola": bv.Polynomial(2)}, X, y, budget=4)
    >>> comparison.best, comparison.verdicts["line"]
    ('parabola', 'bias')
    """

    best: str
    decompositions: dict[str, Decomposition]
    differences: dict[str, Estimate]
    verdicts: dict[str, str]
    scoring: str | None = None
    scores: dict[str, Estimate] = field(default_factory=dict)
    best_with_more_data: str | None = None

    kind = "comparison"
    exported = ("best", "tied", "differences", "verdicts", "decompositions", "scoring", "scores", "best_with_more_data")
    headline = ("best", "tied")

    @classmethod
    def of(cls, entries: dict[str, Entry], dataset: Dataset, call: Provenance, on_the_run: list[Finding]) -> Self:
        decompositions = {name: entry.decomposition for name, entry in entries.items()}
        best = min(entries, key=lambda name: entries[name].loss)
        ahead = {name: entry.decomposition.error.value * (1 - entry.more_data.value) for name, entry in entries.items()}
        findings = _findings_of(decompositions)
        spent = sum(each.spent or 0 for each in decompositions.values())
        return cls(
            best=best,
            decompositions=decompositions,
            differences={name: _difference(entry, entries[best], dataset) for name, entry in entries.items()},
            verdicts={name: entry.verdict for name, entry in entries.items()},
            scoring=entries[best].goal.metric.label,
            scores={name: entry.goal.score(entry.distance) for name, entry in entries.items()},
            best_with_more_data=min(ahead, key=ahead.__getitem__),
            **shared_fields(dataset, call, [*findings, *on_the_run], spent),
        )

    @property
    def test_error(self) -> Estimate | None:
        """The best model's. Each of the `decompositions` has its own."""
        return self.decompositions[self.best].test_error

    @property
    def shift(self) -> Estimate | None:
        return self.decompositions[self.best].shift

    @property
    def tied(self) -> list[str]:
        """The models that are statistically tied with the best, with the best itself."""
        return [name for name, difference in self.differences.items() if difference.low <= 0]

    def to_frame(self) -> pd.DataFrame:
        """One row for each model, the best first."""
        rows = [
            {
                "model": name,
                **{term: getattr(decomposition, term).value for term in TERMS},
                "difference": self.differences[name].value,
                "difference_low": self.differences[name].low,
                "difference_high": self.differences[name].high,
                "verdict": self.verdicts.get(name),
                **({"score": self.scores[name].value} if self.scores else {}),
            }
            for name, decomposition in self.decompositions.items()
        ]
        return pd.DataFrame(rows).sort_values("difference", kind="stable", ignore_index=True)


def _findings_of(decompositions: dict[str, Decomposition]) -> list[Finding]:
    """Each finding once. One that is not about all the models names those that it is about."""
    owners: dict[Finding, list[str]] = {}
    for name, decomposition in decompositions.items():
        for finding in decomposition.findings:
            same = next((known for known in owners if known.message == finding.message), finding)
            owners.setdefault(same, []).append(name)
    return [
        finding
        if len(names) == len(decompositions)
        else replace(finding, message=f"For {listed(names)}: {finding.message}")
        for finding, names in owners.items()
    ]


def _difference(model: Entry, best: Entry, dataset: Dataset) -> Estimate:
    paired = model.rows.join(best.rows.add_suffix("_of_best"), how="inner")
    if paired.empty:
        raise InputError("The models have no fold in common whose fits all ran, so they cannot be compared.")
    tested = HeldOutRows.of(paired["unit_of_best"].to_numpy(), dataset.weights_at(paired.index.to_numpy()))
    width = tested.half_width((paired["distance"] - paired["distance_of_best"]).to_numpy())
    return Estimate.around(model.loss - best.loss, width)
