"""The steps that turn inputs into a smoother's features, on a stack."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from biasvar.core.arrays import Array
from biasvar.estimators.polynomial import legendre, scaled
from biasvar.estimators.spline import quantile_knots
from biasvar.estimators.spline_knots import NaturalSplines
from biasvar.simulation.selection.smoothers.base import StackedFits, StackedSmoother, without_ties

Transform = Callable[[Array], Array]
_EPSILON = np.finfo(float).eps
_LEAST_GAP = 2e-3
"""Truncated powers are far quicker than B-splines, and keep eight digits if knots lie this share of the range apart."""


class StackedStep(ABC):
    learns = True
    """Whether it takes anything from the training rows."""
    polynomial = False
    """Whether, with a constant, its features span polynomials in its inputs that no shift or scale alters."""

    @abstractmethod
    def place(self, X: Array) -> Transform:
        """Fit the step to each set's rows."""

    def columns(self, inputs: int) -> int:
        return inputs

    def ignores(self, X: Array) -> Array:
        """Sets × rows: whether it learns the same without that row."""
        return np.full(X.shape[:2], not self.learns)

    def suits(self, X: Array, held: int) -> Array:
        return np.ones(len(X), dtype=bool)


@dataclass(frozen=True)
class Standardised(StackedStep):
    with_mean: bool
    with_std: bool

    polynomial = True

    def place(self, X: Array) -> Transform:
        shares = np.full((1, X.shape[1]), 1 / X.shape[1])
        means = shares @ X
        deviations = np.sqrt(shares @ (X - means) ** 2)
        varies = deviations > X.shape[1] * _EPSILON * np.abs(means)
        shift, factor = means * self.with_mean, 1 / np.where(varies & self.with_std, deviations, 1)
        return lambda queries: (queries - shift) * factor


class _OnRange(StackedStep):
    """It learns each column's least and greatest value."""

    polynomial = True

    def ignores(self, X: Array) -> Array:
        ordered = np.sort(X, axis=1)
        return np.all((ordered[:, 1:2] <= X) & (ordered[:, -2:-1] >= X), axis=2)


@dataclass(frozen=True)
class Rescaled(_OnRange):
    low: float
    high: float

    def place(self, X: Array) -> Transform:
        least, extent = X.min(axis=1, keepdims=True), np.ptp(X, axis=1, keepdims=True)
        factor = (self.high - self.low) / np.where(extent > 0, extent, 1)
        return lambda queries: (queries - least) * factor + self.low


@dataclass(frozen=True, eq=False)
class Legendre(_OnRange):
    """`PolynomialBasis`, with its terms in order of their degree."""

    degree: int
    powers: Array | None
    """Terms × columns, if terms mix columns."""

    def place(self, X: Array) -> Transform:
        low, high = X.min(axis=1, keepdims=True), X.max(axis=1, keepdims=True)

        def transform(queries: Array) -> Array:
            single = legendre(scaled(queries, low, high).transpose(2, 0, 1), self.degree)
            if self.powers is None:
                return single.reshape(self.columns(X.shape[2]), *single.shape[2:]).transpose(1, 2, 0)
            terms = np.ones((len(self.powers), *single.shape[2:]))
            for term, column in zip(*np.nonzero(self.powers), strict=True):
                terms[term] *= single[self.powers[term, column] - 1, column]
            return terms.transpose(1, 2, 0)

        return transform

    def columns(self, inputs: int) -> int:
        return self.degree * inputs if self.powers is None else len(self.powers)

    def suits(self, X: Array, held: int) -> Array:
        # Among several columns, none gets more powers than its distinct values can tell apart.
        enough = (X.shape[2] == 1) | (without_ties(X, 0) & (X.shape[1] - held > self.degree))
        for at in np.flatnonzero(~enough):
            counts = (np.sort(np.unique(x, return_counts=True)[1]) for x in X[at].T)
            enough[at] = all((count.cumsum() > held).sum() > self.degree for count in counts)
        return enough


@dataclass(frozen=True, eq=False)
class RowByRow(StackedStep):
    """A real transformer, already fitted, that treats every set alike."""

    transform: Transform
    outputs: int
    polynomial: bool = False

    learns = False

    def place(self, X: Array) -> Transform:
        return lambda queries: self.transform(queries.reshape(-1, queries.shape[2])).reshape(*queries.shape[:2], -1)

    def columns(self, inputs: int) -> int:
        return self.outputs


@dataclass(frozen=True)
class NaturalSplineColumns(StackedStep):
    """`SplineBasis`, on columns with no ties."""

    df: int
    any_basis: bool
    """Whether only the span of the features matters, as it does without a penalty."""

    def place(self, X: Array) -> Transform:
        knots = quantile_knots(np.sort(X.transpose(2, 0, 1)), min(self.df, X.shape[1] - 1))
        spread_out = (np.diff(knots) > _LEAST_GAP * np.ptp(knots, axis=2, keepdims=True)).all()
        if self.any_basis and spread_out and self.columns(X.shape[2]) < X.shape[1] // 2:
            return partial(_truncated_powers, knots)
        splines = list(map(NaturalSplines, knots))

        def transform(queries: Array) -> Array:
            columns = np.broadcast_to(queries, (len(X), *queries.shape[1:])).transpose(2, 0, 1)
            return np.concatenate([spline.features(x) for spline, x in zip(splines, columns, strict=True)], axis=2)

        return transform

    def columns(self, inputs: int) -> int:
        return self.df * inputs

    def suits(self, X: Array, held: int) -> Array:
        return without_ties(X, 0) & (X.shape[1] - held > 2)


def _truncated_powers(knots: Array, X: Array) -> Array:
    """The truncated power basis of natural cubic splines, for columns × sets × knots."""
    start, span = knots[..., :1], np.ptp(knots, axis=2, keepdims=True)
    t, places = (X.transpose(2, 0, 1) - start) / span, np.moveaxis((knots - start) / span, 2, 0)[:-1, ..., None]
    # Past the last knot each curve is straight. Up to it, only its own knot's cube counts.
    past = np.maximum(np.minimum(t, 1) - places, 0)
    curves = past * past
    curves *= past
    curves /= 1 - places
    if (t > 1).any():
        curves += 3 * (1 - places) * np.maximum(t - 1, 0)
    curves[:-1] -= curves[-1]
    curves[-1] = t
    return curves.reshape(-1, *curves.shape[2:]).transpose(1, 2, 0)


@dataclass(frozen=True, eq=False)
class StackedPipeline(StackedSmoother):
    steps: tuple[StackedStep, ...]
    final: StackedSmoother
    placing_matters: bool = True
    """Whether what the steps learn can change the fit. Unpenalised polynomials give the same fit on any scale."""

    def fit(self, X: Array, Y: Array) -> StackedFits:
        return _PipelineFits(self, X, Y)

    def width(self, rows: int, columns: int) -> int:
        for step in self.steps:
            columns = step.columns(columns)
        return max(self.final.width(rows, columns), columns)

    def suits(self, X: Array, held: int) -> Array:
        suited = np.ones(len(X), dtype=bool)
        for step in self.steps:
            suited &= step.suits(X, held)
            X = step.place(X)(X)
        return suited & self.final.suits(X, held)


class _PipelineFits(StackedFits):
    def __init__(self, pipeline: StackedPipeline, X: Array, Y: Array) -> None:
        self.pipeline, self.inputs = pipeline, []
        self.transforms: list[Transform] = []
        for step in pipeline.steps:
            self.inputs.append(X)
            self.transforms.append(step.place(X))
            X = self.transforms[-1](X)
        self.final: StackedFits = pipeline.final.fit(X, Y)

    @cached_property
    def fitted(self) -> Array:  # type: ignore[override]
        return self.final.fitted

    @cached_property
    def leverage(self) -> Array:  # type: ignore[override]
        return self.final.leverage

    def predict(self, queries: Array) -> Array:
        for transform in self.transforms:
            queries = transform(queries)
        return self.final.predict(queries)

    def leave_one_out(self) -> tuple[Array, Array]:
        predictions, holds = self.final.leave_one_out()
        if self.pipeline.placing_matters:
            for step, X in zip(self.pipeline.steps, self.inputs, strict=True):
                holds &= step.ignores(X)
        return predictions, holds

    def held_out(self, rows: Array) -> Array | None:
        return None if any(step.learns for step in self.pipeline.steps) else self.final.held_out(rows)
