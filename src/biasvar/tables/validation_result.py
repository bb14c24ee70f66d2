"""The result of `validation_curve`."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.finding import Finding, failure_findings
from biasvar.engine.predictions import Predictions
from biasvar.learners.complexity import current_value, direction, effective_values, magnitudes
from biasvar.learners.edges import edge_findings
from biasvar.learners.settings import short_name
from biasvar.tables.caveats import unscored_at
from biasvar.tables.curve import Curve, curve_clip_findings, curve_fields
from biasvar.tables.inference.choice import best_point, mean_curve, simplest_point
from biasvar.tables.sweeping import Swept


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ValidationCurve(Curve):
    """What `validation_curve` gives: the scores at each value of a parameter, and which value is `best`.

    `curve[name]` gives another of its metrics, from the same fits.

    Attributes
    ----------
    param_name : str
    values : list
    current : a value
        The one that the model came with.
    direction : {1, -1, 0}
        1 if larger values make a more complex model, −1 if a simpler one, 0 if not known.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("x^2", domain=(-1, 1), noise=0.1).sample(100)
    >>> curve = bv.validation_curve(bv.Polynomial(), X, y, param_name="degree", param_range=[1, 2, 20])
    >>> curve.best, curve.at_edge, curve.test.shape
    (2, False, (3, 5))
    """

    param_name: str
    values: list[Any]
    direction: int
    current: Any
    meanings: list[Any] | None = field(default=None, repr=False)
    """The values as the model's library means them: LightGBM's −1 is infinite, and XGBoost's `None` its default."""

    kind = "validation_curve"
    exported = ("param_name", "values", "scoring", "train", "test", "best", "simplest", "at_edge", "solver")
    headline = ("param_name", "best", "simplest")

    @classmethod
    def of(cls, swept: Swept, shared: dict[str, Any]) -> Self:
        learner, predictions, scorers = swept.learner, swept.predictions, swept.readout.scorers
        name = str(learner.sweep.name)
        curve = cls(
            param_name=name,
            values=list(learner.sweep.values),
            direction=direction(learner, name),
            meanings=effective_values(learner, name, learner.sweep.values),
            current=current_value(learner, name),
            **curve_fields(scorers, predictions.scores, predictions.seconds, predictions.solver, predictions.fits[0]),
            **shared,
        )
        return curve.with_findings(
            [
                *unscored_at(predictions, curve.best_index),
                *_failure_findings(curve, predictions),
                *(
                    _no_effect_findings(curve)
                    or ([] if swept.levelled_off else edge_findings(learner, name, curve.values, curve.best))
                ),
                *curve_clip_findings(scorers, predictions),
            ]
        )

    @property
    def has_effect(self) -> bool:
        """False if the values differ, and yet all give the same training and test scores on every split."""
        scores = self.scores[:2, :, np.isfinite(self.test).any(axis=1)]
        return (
            len(set(map(repr, self.values))) < 2
            or scores.shape[2] < 2
            or not np.allclose(scores, scores[:, :, :1], rtol=1e-12, atol=0, equal_nan=True)
        )

    @property
    def best_index(self) -> int:
        order = np.argsort(self._complexity, kind="stable")  # so that a tie goes to the simpler
        return int(order[best_point(self.metric.sign * self.test[order])])

    @property
    def simplest_index(self) -> int:
        return simplest_point(self.metric.sign * self.test, self._complexity, self.test_over_train)

    @property
    def best(self) -> Any:
        """The value with the best mean test score. One that failed on some split is never chosen."""
        return self.values[self.best_index]

    @property
    def simplest(self) -> Any:
        """The simplest value within one standard error of the best."""
        return self.values[self.simplest_index]

    @property
    def at_edge(self) -> bool:
        """Whether the best is the smallest or largest value tried, so that a better one may lie beyond."""
        sizes = magnitudes(self.meanings or self.values)
        if sizes is None or len(set(sizes)) < 2 or isinstance(self.best, bool) or not self.has_effect:
            return False
        return sizes[self.best_index] < np.inf and sizes[self.best_index] in (min(sizes), max(sizes))

    @property
    def _complexity(self) -> Array:
        sizes = magnitudes(self.meanings or self.values)
        if sizes is not None and self.direction:
            return self.direction * np.array(sizes)
        return np.nan_to_num(-self.metric.sign * mean_curve(self.train), nan=np.inf)  # a closer fit is more complex

    def to_frame(self) -> pd.DataFrame:
        frame = self._summary()
        numeric = all(isinstance(value, int | float) for value in self.values)
        frame.insert(0, "value", pd.Series(self.values, dtype=None if numeric else object))
        return frame


def _no_effect_findings(curve: ValidationCurve) -> list[Finding]:
    if curve.has_effect:
        return []
    message = (
        f"{short_name(curve.param_name)} has no effect: every value gives the same scores, so none is best. It may be "
        "misspelt, overridden by an alias or another setting, or too loose a limit to bind."
    )
    return [Finding("no_effect", message, details={"parameter": curve.param_name})]


def _failure_findings(curve: ValidationCurve, predictions: Predictions) -> list[Finding]:
    failed = [repr(curve.values[position]) for position in sorted({position for position, _ in predictions.failures})]
    where = f" (at {short_name(curve.param_name)} = {', '.join(failed[:6])}{', …' * (len(failed) > 6)})"
    return failure_findings(predictions.errors, curve.test.size, where)
