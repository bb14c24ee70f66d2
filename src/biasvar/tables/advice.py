"""What to do next. Each piece was tried on the diagnosis's own folds or, for more rows, forecast."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import cloudpickle
import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, HeldOutRows
from biasvar.core.stored import NotStored
from biasvar.engine.predictions import Predictions
from biasvar.estimators.unpickling import unpickled_estimator
from biasvar.learners.candidate import Candidate
from biasvar.learners.source import python_source
from biasvar.tables.goal import Goal
from biasvar.tables.held_out import fold_of_row
from biasvar.tables.inference.forecast import MORE
from biasvar.tables.inference.gain import WORTHWHILE, best_alternative, remaining, surely_helps
from biasvar.tables.measurements import Measurements
from biasvar.tables.statistics import Statistics

_NOTICEABLE = 0.002
"""Gains that differ by less read the same."""


@dataclass(frozen=True)
class Advice:
    """One change, and what it gains. Gains are alternatives, and do not add up.

    Attributes
    ----------
    kind : str
        Such as "more_rows" or "parameter". docs/advice.md lists them.
    action : str
        What to do, in words.
    gain : Estimate
        The share that it removes of the distance to a perfect score.
    before, after : Estimate or None
        The score on new rows, without the change and with it.
    metric : str or None
        The metric of `before` and `after`, in words.
    setting : dict
        What the change sets, by name.
    code : str or None
        Python that builds the advised model, as `model`.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("x^2", domain=(-1, 1), noise=0.1).sample(300)
    >>> first = bv.diagnose(bv.Polynomial(1), X, y, budget=4).advice[0]
    >>> first.after.value < first.before.value, first.gain.value > 0.8
    (True, True)
    """

    kind: str
    action: str
    gain: Estimate
    setting: dict[str, Any] = field(hash=False)
    pickled: bytes | None = field(default=None, repr=False)
    metric: str | None = None
    before: Estimate | None = None
    after: Estimate | None = None
    code: str | None = None

    @property
    def estimator(self) -> Any:
        """The model to use instead, unfitted. None where the advice is to get more rows, or to check labels."""
        if isinstance(self.pickled, NotStored):
            self.pickled.refuse()
        return None if self.pickled is None else unpickled_estimator(self.pickled)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What came of all the changes that were tried."""

    advice: tuple[Advice, ...]
    """Those that very likely help, the best first: one of each kind, and each of the user's own candidates."""
    tried: tuple[dict[str, Any], ...]
    """A row for each change."""


def advise(measured: Measurements, statistics: Statistics, tried: dict[Candidate, Predictions]) -> Outcomes:
    if statistics.verdict.negligible:
        return Outcomes((), ())
    judge, by_kind = _Judge.of(measured, statistics), dict[object, dict[Candidate, Predictions]]()
    for candidate, predictions in tried.items():
        by_kind.setdefault(candidate if candidate in measured.candidates else candidate.kind, {})[candidate] = (
            predictions
        )
    pieces, rows = [_more_rows(measured, statistics)], list[dict[str, Any]]()
    for alike in by_kind.values():
        distances = {candidate: judge.distances(predictions) for candidate, predictions in alike.items()}
        pieces.append(judge.best_of(distances))
        rows += [row for each in distances.items() for row in judge.rows(*each)]
    advice = sorted(_without_needless_tuning(list(filter(None, pieces))), key=lambda piece: -piece.gain.value)
    actions = {piece.action for piece in advice}
    return Outcomes(tuple(advice), tuple(row | {"advised": row["action"] in actions} for row in rows))


def _without_needless_tuning(pieces: list[Advice]) -> list[Advice]:
    """Several settings are not worth changing if one does as well."""
    by_one = max((piece.gain.value for piece in pieces if piece.kind == "parameter"), default=-np.inf)
    return [piece for piece in pieces if piece.kind != "tuning" or piece.gain.value > by_one + _NOTICEABLE]


def _more_rows(measured: Measurements, statistics: Statistics) -> Advice | None:
    terms, dataset = statistics.terms, measured.dataset
    if not surely_helps(terms.more_data):
        return None
    size, scores = MORE * dataset.size(), _scores(measured.criterion.terms, terms.error, terms.more_data)
    return Advice(
        "more_rows", f"Collect more {dataset.unit}: {size:,} in all", terms.more_data, {dataset.unit: size}, **scores
    )


def _at_most(gain: Estimate, most: float) -> Estimate:
    return Estimate(min(gain.value, most), min(gain.low, most), gain.high)


def _scores(goal: Goal, distance: Estimate, gain: Estimate) -> dict[str, Any]:
    return {"metric": goal.metric.label, "before": goal.score(distance), "after": goal.score(remaining(distance, gain))}


@dataclass(frozen=True, eq=False)
class _Judge:
    """Holds every change to the model under study, in the metric that decides, on the rows that both were tested on."""

    measured: Measurements
    own: Array
    """The model's distance on each test row."""
    distance: Estimate
    headroom: float
    """No change removes more than this share of the distance."""

    @classmethod
    def of(cls, measured: Measurements, statistics: Statistics) -> Self:
        dataset, goal = measured.dataset, measured.criterion.goal
        own = goal.distances(dataset, measured.full_size)[0]
        # So that the advice starts from the error that the terms add up to, if it is in their metric.
        if goal is measured.criterion.terms:
            return cls(measured, own, statistics.terms.error, statistics.terms.headroom.value)
        return cls(measured, own, goal.tested(dataset, measured.full_size.test_rows).estimate(own), 1.0)

    @property
    def goal(self) -> Goal:
        return self.measured.criterion.goal

    def distances(self, predictions: Predictions) -> Array:
        """Values × rows, for the first of the ladder's folds or for all."""
        return self.goal.distances(self.measured.dataset, predictions)

    def best_of(self, distances: dict[Candidate, Array]) -> Advice | None:
        """Among those that were tested on the most rows. Any others were dropped along the way."""
        rows = max(each.shape[1] for each in distances.values())
        finalists = {candidate: each for candidate, each in distances.items() if each.shape[1] == rows}
        rivals, first = [self._own_on(rows)], next(iter(finalists))
        if first.must_beat_references:
            references = np.concatenate([self.distances(each) for each in self.measured.references.values()])
            rivals += [each for each in references if np.isfinite(each).all()]
        losses, change = np.concatenate(list(finalists.values())), self.measured.change_to(first)
        if (best := best_alternative(losses, np.array(rivals), self._tested(rows), change)) is None:
            return None
        position, gain = best[0], _at_most(best[1], self.headroom)
        candidate, value = [(each, value) for each in finalists for value in range(len(each.actions))][position]
        if not candidate.actions[value] or self.headroom < WORTHWHILE:
            return None
        swept = candidate.learner.sweep.settings(value)
        built = {} if candidate.learner.prototype is None else _built(candidate.learner.build(swept))
        scores = _scores(self.goal, self.distance, gain)
        return Advice(candidate.kind, candidate.actions[value], gain, candidate.setting | swept, **built, **scores)

    def rows(self, candidate: Candidate, distances: Array) -> Iterator[dict[str, Any]]:
        """Each value's gain as measured, with no allowance for having been picked from many."""
        count = distances.shape[1]
        tested, own, unknown = self._tested(count), self._own_on(count), Estimate(np.nan, np.nan, np.nan)
        for action, each in zip(candidate.actions, distances, strict=True):
            gain = tested.gain(own, each) if np.isfinite(each).all() else unknown
            scores = _scores(self.goal, self.distance, gain)
            if action:
                yield {
                    "kind": candidate.kind,
                    "action": action,
                    "before": scores["before"].value,
                    "after": scores["after"].value,
                    "gain": gain.value,
                    "gain_low": gain.low,
                    "gain_high": gain.high,
                    "rows": count,
                }

    def _tested(self, rows: int) -> HeldOutRows:
        return self.goal.tested(self.measured.dataset, self.measured.full_size.test_rows[:rows])

    def _own_on(self, rows: int) -> Array:
        """A jackknife's values depend on which rows there are, so they cannot just be cut short."""
        if rows == len(self.own) or self.goal.loss is not None:
            return self.own[:rows]
        folds = int(fold_of_row(self.measured.fits)[rows])
        return np.asarray(self.distances(self.measured.full_size.select(range(folds)))[0])


def _built(estimator: Any) -> dict[str, Any]:
    """The model in forms that keep the result picklable, even if it holds a lambda."""
    try:
        pickled: bytes | None = bytes(cloudpickle.dumps(estimator))
    except (pickle.PicklingError, TypeError):
        pickled = None
    return {"pickled": pickled, "code": python_source(estimator).script("model")}
