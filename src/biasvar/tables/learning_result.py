"""The result of `learning_curve`, and where its scores are heading."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Z
from biasvar.core.finding import failure_findings
from biasvar.core.result import plain
from biasvar.engine.predictions import Predictions
from biasvar.engine.scoring import Scorer
from biasvar.errors import InputError
from biasvar.tables.caveats import unscored_at
from biasvar.tables.curve import Curve, curve_clip_findings, curve_fields
from biasvar.tables.inference.choice import mean_curve
from biasvar.tables.inference.trend import Trend
from biasvar.tables.measurements import Measurements
from biasvar.tables.rungs import by_rung
from biasvar.tables.statistics import Statistics


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningCurve(Curve):
    """What `learning_curve` gives: the scores by training size, and where they are heading.

    `curve[name]` gives another of its metrics, from the same fits.

    Attributes
    ----------
    sizes : array
        In rows or, with groups, in whole groups.
    largest_size, last_score : int, float
        The last point, and its mean test score to four digits.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("spam")
    >>> curve = bv.learning_curve(bv.model("lda", y), X, y, train_sizes=[100, 300, 1000], scoring="roc_auc")
    >>> curve.test.shape
    (3, 5)
    >>> curve.forecast(4000).value > curve.last_score, curve.rows_needed(0.9).value < 1000
    (True, True)
    """

    sizes: Array
    trends: tuple[tuple[str, Trend], ...] = ()
    """By metric: forecasts that rest on a decomposition, which beat those from the curve alone."""
    floors: tuple[tuple[str, float], ...] = ()
    forecasts: tuple[tuple[float, Estimate], ...] = ()
    """Sizes that `answering` was given, each with its score."""
    goals: tuple[tuple[float, Estimate], ...] = ()
    """Scores that `answering` was given, each with the size that it needs."""

    kind = "learning_curve"
    exported = ("sizes", "scoring", "train", "test", "holdout", "solver")
    headline = ("scoring", "largest_size", "last_score")

    @classmethod
    def of(
        cls,
        sizes: Array,
        points: list[int],
        predictions: Predictions,
        scorers: tuple[Scorer, ...],
        shared: dict[str, Any],
    ) -> Self:
        """`points` has the position among the `sizes` of each fit."""
        folds = [fit.fold for fit in predictions.fits]
        shape = len(sizes), max(folds) + 1
        scores, seconds = np.full((*predictions.scores.shape[:2], *shape), np.nan), np.full(shape, np.nan)
        scores[:, :, points, folds], seconds[points, folds] = predictions.scores[:, :, 0], predictions.seconds[0]
        largest = predictions.select([at for at, point in enumerate(points) if point == max(points)])
        curve = cls(
            sizes=sizes, **curve_fields(scorers, scores, seconds, predictions.solver, largest.fits[0]), **shared
        )
        return curve.with_findings(
            [
                *unscored_at(largest),
                *failure_findings(predictions.errors, len(points)),
                *curve_clip_findings(scorers, predictions),
            ]
        )

    @classmethod
    def of_ladder(cls, measured: Measurements, statistics: Statistics, shared: dict[str, Any]) -> Self:
        """The ladder's rungs are a learning curve, so it costs no fit of its own."""
        criterion, ladder, terms = measured.criterion, measured.ladder, statistics.terms
        scores, seconds = (
            by_rung(ladder, values)[..., ::-1, :] for values in (ladder.scores[:, :, 0], ladder.seconds[0])
        )
        # The Brier score of classes without probabilities is the error rate, but twice that with three or more.
        name, classes = criterion.loss_scorer.metric.name, measured.dataset.classes
        same_units = (name == criterion.loss.metric and not criterion.terms.metric.greater_is_better) or (
            criterion.hard and criterion.loss.quadratic and classes is not None and len(classes) == 2
        )
        trend = terms.trend(criterion.terms.metric, criterion.terms.best)
        return cls(
            sizes=statistics.ladder.sizes[::-1].round().astype(int),
            trends=((name, trend),) if same_units or trend.metric.name == name else (),
            floors=((name, terms.noise_at_most.value),) if same_units else (),
            **curve_fields(criterion.scorers, scores, seconds, ladder.solver, measured.fits[0]),
            **shared,
        )

    @property
    def holdout(self) -> Array | None:
        """Points × splits: scores on the rows that were set aside, if any were."""
        return None if np.isnan(self.scores[2]).all() else self.scores[2, 0]

    @property
    def noise_at_most(self) -> float | None:
        """The bound on the noise in this metric, if the curve is part of a diagnosis."""
        return dict(self.floors).get(self.scoring)

    @property
    def largest_size(self) -> int:
        return int(self.sizes[-1])

    @property
    def last_score(self) -> float:
        return float(f"{mean_curve(self.test)[-1]:.4g}")

    @property
    def can_forecast(self) -> bool:
        return self.scoring in dict(self.trends) or np.isfinite(self.test).any(axis=1).sum() >= Trend.FEWEST

    def forecast(self, n: float) -> Estimate:
        """The test score that training on `n` rows (or groups) would give."""
        return self._trend().at(checked_size(n))

    def rows_needed(self, score: float, assurance: float = 0.5) -> Estimate:
        """The training size at which the test score reaches `score`.

        Parameters
        ----------
        score : the goal, in the metric's natural units
        assurance : the chance with which it is to be met
            At the default, the goal is as likely missed as met.

        Returns
        -------
        Estimate
            In rows, or groups. It is infinite when the goal is out of reach with that assurance.
        """
        if not isinstance(score, Real) or not np.isfinite(float(score)):
            raise InputError(f"The score to reach must be a number, not {score!r}.")
        if not isinstance(assurance, Real) or not 0 < float(assurance) < 1:
            raise InputError(f"assurance must be a chance between 0 and 1, such as 0.8, not {assurance!r}.")
        return self._trend().size_needed(score, assurance)

    def answering(self, sizes: Sequence[float] = (), goals: Sequence[float] = ()) -> "LearningCurve":
        """The curve with these forecasts and goals worked out, so that its views show them."""
        forecasts = tuple((n, self.forecast(n)) for n in sizes)
        return replace(self, forecasts=forecasts, goals=tuple((score, self.rows_needed(score)) for score in goals))

    def to_dict(self) -> dict[str, Any]:
        forecasts = [{"n": n, **vars(score)} for n, score in self.forecasts]
        goals = [{"score": score, "reachable": size.value < np.inf, **vars(size)} for score, size in self.goals]
        return super().to_dict() | dict(plain({"forecast": forecasts, "rows_needed": goals}))

    def _trend(self) -> Trend:
        if self.scoring in dict(self.trends):
            return dict(self.trends)[self.scoring]
        summary = self._summary().dropna(subset="test")
        last_se = float(np.nan_to_num((summary["test_high"] - summary["test_low"]).iloc[-1] / (2 * Z)))
        test, train = summary["test"].to_numpy(), summary["train"].to_numpy() if "train" in summary else None
        return Trend.fitted(self.metric, self.sizes[summary.index], test, train, last_se)

    def to_frame(self) -> pd.DataFrame:
        frame = self._summary()
        frame.insert(0, "size", self.sizes)
        return frame


def checked_size(n: float) -> float:
    if not 0 < n < np.inf:
        raise InputError(f"The size to forecast for must be a number above zero, not {n!r}.")
    return float(n)
