"""All the fits of leave-one-out as one task, for the models and metrics that have closed forms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.data.sample import Sample
from biasvar.fitting.scoring import Scorer
from biasvar.fitting.solvers.base import Declined, Smoother
from biasvar.fitting.solvers.hat import Hat, LeftOut
from biasvar.fitting.solving import Recipe
from biasvar.stats import metrics
from biasvar.stats.arrays import Array, Rows

_METRICS = (*metrics.OF_SQUARED_ERROR, metrics.mean_absolute_error)


@dataclass(frozen=True, eq=False)
class ClosedForms:
    solver: str
    train: Array
    """Metrics × values × fits."""
    test: Array
    predictions: Array | None
    """Fits × values × the one test row × outputs."""
    unsure: Array
    """Values × fits: those that must be fitted after all."""


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    recipe: Recipe
    scorers: tuple[Scorer, ...]
    rows: Rows
    """The row that each fit leaves out."""
    keep: bool

    @staticmethod
    def suits(recipe: Recipe, scorers: tuple[Scorer, ...]) -> bool:
        smooths = recipe.solver is not None and issubclass(recipe.solver, Smoother) and not recipe.staged
        return smooths and all(scorer.function in _METRICS for scorer in scorers)

    @property
    def cost(self) -> float:
        return len(self.rows)

    def __call__(self, sample: Sample) -> ClosedForms | None:
        solver = self.recipe.start(sample, [])
        if not isinstance(solver, Smoother):
            return None
        try:
            hat = solver.hat()
        except (Declined, ValueError, np.linalg.LinAlgError):
            return None
        train, test, predictions, unsure = zip(*self._by_value(hat, sample), strict=True)
        kept = np.stack(predictions, axis=1)[:, :, None] if self.keep else None
        return ClosedForms(solver.name, np.stack(train, axis=1), np.stack(test, axis=1), kept, np.array(unsure))

    def _by_value(self, hat: Hat, sample: Sample) -> Iterator[tuple[Array, Array, Any, Array]]:
        Y = sample.y.reshape(len(sample), -1)
        weights = np.ones(len(Y)) if sample.weights is None else sample.weights
        functions = [scorer.function for scorer in self.scorers]
        spread, doubtful = _training_spread(Y, weights) if metrics.r2 in functions else (None, False)
        for position in range(len(self.recipe.sweep)):
            fits = LeftOut(hat, position, Y, weights)
            scores = np.reshape([_scores(function, fits, Y, spread) for function in functions], (-1, 2, len(Y)))
            train, test = scores[..., self.rows].swapaxes(0, 1)
            yield train, test, fits.predictions[self.rows] if self.keep else None, (fits.unsure | doubtful)[self.rows]


def _scores(metric: Callable[..., Array], fits: LeftOut, Y: Array, spread: Array | None) -> tuple[Array, Array]:
    """Each fit's training and test score."""
    if metric is metrics.mean_absolute_error:
        return fits.absolute_error().mean(axis=1), np.abs(fits.predictions - Y).mean(axis=1)
    test = metrics.from_squared_error(metric, np.square(fits.predictions - Y), metrics.spread(Y[:1], np.ones(1)))
    return metrics.from_squared_error(metric, fits.squared_error(), spread), test


def _training_spread(Y: Array, weights: Array) -> tuple[Array, Array]:
    """The targets' variance without each row, which is the training error of a mean; and where that is unsure."""
    constant = np.sqrt(weights / weights.sum())[:, None]
    means = LeftOut(Hat(constant, np.zeros((1, 1)), np.zeros(1)), 0, Y - Y[0], weights)
    return means.squared_error(), means.unsure
