"""The result of `validation_curve` with a `param_grid`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.finding import Finding, failure_findings
from biasvar.engine.predictions import Predictions
from biasvar.learners.complexity import current_value, direction, magnitudes, parameter_named
from biasvar.tables.caveats import unscored_at
from biasvar.tables.curve import curve_clip_findings, curve_fields
from biasvar.tables.grid import ParameterGrid
from biasvar.tables.inference.choice import mean_curve
from biasvar.tables.sweeping import Swept
from biasvar.tables.validation_result import ValidationCurve


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ValidationGrid(ValidationCurve):
    """A validation curve whose points are all combinations of some parameters' values.

    Each of `values`, and so `best` and `simplest`, is a dict by parameter. The last parameter changes fastest, and
    the frame has a column for each.

    Attributes
    ----------
    param_grid : dict
        The values of each parameter.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("x^2", domain=(-1, 1), noise=0.1).sample(100)
    >>> grid = bv.validation_curve(bv.Polynomial(), X, y, param_grid={"degree": [1, 2], "alpha": [0, 10, 100]})
    >>> grid.best, grid.shape
    ({'degree': 2, 'alpha': 0}, (2, 3))
    """

    param_grid: dict[str, list[Any]]
    directions: dict[str, int]
    """For each parameter, as `direction` is for a curve."""
    magnitudes: dict[str, list[float] | None]
    """For each parameter, its values as numbers that sort like them, if they have an order."""

    kind = "validation_grid"
    exported = ("param_grid", *ValidationCurve.exported[1:])

    @classmethod
    def of_grid(cls, grid: ParameterGrid, swept: Swept, shared: dict[str, Any]) -> Self:
        learner, predictions, scorers = grid.learner, swept.predictions, swept.readout.scorers
        full = {name: str(sweep.name) for name, sweep in grid.sweeps.items()}
        result = cls(
            param_name=", ".join(full),
            values=list(grid.combinations),
            direction=0,
            current={name: current_value(learner, full[name]) for name in full},
            param_grid=grid.values,
            directions={name: direction(learner, full[name]) for name in full},
            magnitudes={name: magnitudes(grid.values[name], parameter_named(learner, full[name])) for name in full},
            **curve_fields(scorers, predictions.scores, predictions.seconds, predictions.solver, predictions.fits[0]),
            **shared,
        )
        return result.with_findings(
            [
                *unscored_at(predictions, result.best_index),
                *result._failure_findings(predictions),
                *result._range_findings(),
                *curve_clip_findings(scorers, predictions),
            ]
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of values of each parameter: `test.reshape(*shape, -1)` has an axis for each."""
        return tuple(map(len, self.param_grid.values()))

    @property
    def at_edge(self) -> bool:
        """Whether the best lies at either end of some parameter's range, so that a better one may lie beyond."""
        return any(self._is_at_edge(name) for name in self.param_grid)

    def to_frame(self) -> pd.DataFrame:
        frame = self._summary()
        for at, (name, values) in enumerate(self.param_grid.items()):
            numeric = all(isinstance(value, int | float) for value in values)
            column = pd.Series([settings[name] for settings in self.values], dtype=None if numeric else object)
            frame.insert(at, f"param_{name}" if name in frame else name, column)
        return frame

    @property
    def _complexity(self) -> Array:
        """A closer fit in training is more complex. Among equal fits, the parameters' known directions decide."""
        closeness = np.nan_to_num(-self.metric.sign * mean_curve(self.train), nan=np.inf)
        ranks = np.zeros(len(closeness))
        if all(self.directions[name] and self.magnitudes[name] for name in self.param_grid):
            signed = (self.directions[name] * np.array(self.magnitudes[name]) for name in self.param_grid)
            ranks = np.sum(np.meshgrid(*(own.argsort().argsort() for own in signed), indexing="ij"), axis=0).ravel()
        return np.argsort(np.lexsort([ranks, closeness]))

    def _matters(self, name: str) -> bool:
        scores = np.moveaxis(self.scores[:2].reshape(2, len(self.metrics), *self.shape, -1), self._axis(name) + 2, 0)
        return not np.allclose(scores, scores[0], rtol=1e-12, atol=0, equal_nan=True)

    def _axis(self, name: str) -> int:
        return list(self.param_grid).index(name)

    def _is_at_edge(self, name: str) -> bool:
        sizes, at = self.magnitudes[name], np.unravel_index(self.best_index, self.shape)[self._axis(name)]
        if sizes is None or isinstance(self.best[name], bool) or np.isinf(sizes[at]) or not self._matters(name):
            return False
        return sizes[at] in (min(sizes), max(sizes))

    def _range_findings(self) -> Iterator[Finding]:
        for name, values in self.param_grid.items():
            if len(set(map(repr, values))) > 1 and not self._matters(name):
                message = f"{name} has no effect anywhere on the grid: all its values give the same scores."
                yield Finding("no_effect", message, details={"parameter": name})
            elif self._is_at_edge(name):
                best = self.best[name]
                message = f"The best {name}, {best!r}, lies at the edge of the range tried. Widen it if you can."
                yield Finding("edge_of_range", message, details={"parameter": name, "value": best})

    def _failure_findings(self, predictions: Predictions) -> list[Finding]:
        failed = sorted({position for position, _ in predictions.failures})
        if not failed:
            return []
        first = ", ".join(f"{name} = {value!r}" for name, value in self.values[failed[0]].items())
        others = f", and {len(failed) - 1:,} more" * (len(failed) > 1)
        return failure_findings(predictions.errors, self.test.size, f" (at {first}{others})")
