"""What validation and learning curves share: scores by point and split, for one or more metrics."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.estimate import split_standard_error, student
from biasvar.core.finding import Finding
from biasvar.core.metrics import Metric
from biasvar.engine.fits import PARTS, Fit
from biasvar.engine.predictions import Predictions
from biasvar.engine.scoring import Scorer, metric_name
from biasvar.errors import InputError, suggestion
from biasvar.tables.caveats import clip_findings
from biasvar.tables.inference.choice import mean_curve
from biasvar.tables.result import DataResult


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Curve(DataResult):
    """Training and test scores at several points.

    Attributes
    ----------
    scoring : str
        The name of the metric that leads.
    train, test : array of points × splits
        NaN where there is no score. `to_frame()` has the means and their intervals.
    fit_times : array of points × splits
        In seconds. Points that a solver fits together share their time equally.
    solver : str
        The fast solver that made the fits, or "refit".
    """

    metrics: tuple[Metric, ...]
    """The first leads."""
    scores: Array
    """Parts (training, test, held out) × metrics × points × splits. NaN where there is no score."""
    solver: str
    fit_times: Array | None = None
    test_over_train: float = field(default=0.25)
    """The ratio of the splits' sizes, which says how much their scores overlap."""

    @property
    def metric(self) -> Metric:
        return self.metrics[0]

    @property
    def scoring(self) -> str:
        return self.metric.name

    @property
    def train(self) -> Array:
        """Points × splits."""
        return self.scores[0, 0]

    @property
    def test(self) -> Array:
        """Points × splits."""
        return self.scores[1, 0]

    def __getitem__(self, name: str) -> Self:
        """The same fits, led by another of the metrics."""
        names = [metric.name for metric in self.metrics]
        wanted = name if name in names else metric_name(name)
        if wanted not in names:
            raise InputError(f"{name!r} was not among this curve's metrics. {suggestion(name, names)}")
        order = sorted(range(len(names)), key=lambda position: names[position] != wanted)
        return replace(self, metrics=tuple(self.metrics[at] for at in order), scores=self.scores[:, order])

    def _summary(self) -> pd.DataFrame:
        """Each part's mean and 90% band, the gap between training and test, and the other metrics' means."""
        columns: dict[str, Any] = {}
        for part, scores in zip(PARTS, self.scores, strict=True):
            if part == "holdout" and np.isnan(scores).all():
                continue
            mean = mean_curve(scores[0])
            counts = np.isfinite(scores[0]).sum(axis=1)
            width = split_standard_error(scores[0], self.test_over_train) * [student(count) for count in counts]
            low, high = np.clip([mean - width, mean + width], self.metric.low, self.metric.high)
            columns |= {part: mean, f"{part}_low": low, f"{part}_high": high}
            others = zip(self.metrics[1:], scores[1:], strict=True)
            columns |= {f"{part}_{metric.name}": mean_curve(other) for metric, other in others}
        return pd.DataFrame(columns | {"gap": self.metric.sign * (columns["test"] - columns["train"])})


def curve_fields(
    scorers: tuple[Scorer, ...], scores: Array, seconds: Array, solver: str, largest: Fit
) -> dict[str, Any]:
    if np.isnan(scores[1, 0]).all():
        raise InputError(
            f"The metric {scorers[0].metric.name!r} is undefined on every test set. "
            "Use fewer folds, so that each has more rows and every class."
        )
    ratio = len(largest.test) / len(largest.train)
    metrics = tuple(scorer.metric for scorer in scorers)
    return {"metrics": metrics, "scores": scores, "fit_times": seconds, "solver": solver, "test_over_train": ratio}


def curve_clip_findings(scorers: tuple[Scorer, ...], predictions: Predictions) -> list[Finding]:
    clipping = [scorer.clips for scorer in scorers]
    if not any(clipping):
        return []
    scores = predictions.part("test")[clipping.index(True)]
    return clip_findings(predictions.clipped.sum() / np.isfinite(scores).sum(), float(np.nanmean(scores)))
