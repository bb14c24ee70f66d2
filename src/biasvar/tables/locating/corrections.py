"""Smooth functions of one or two features, fitted to a model's residuals, and what they gain on other rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.tables.inference.blend import chunks_of
from biasvar.tables.locating.features import BINS, MISSING, Feature, totals_by_bin
from biasvar.tables.locating.residuals import Residuals

# Limits.
_STEPS = (0.5, 1.0, 1.5)
"""The shares of a correction that are tried."""
_LEAST_KEPT = 0.1
"""Of a probability or an expected count, which a correction must not take to zero."""
_CLIPPED = 0.005
"""The share of residuals at either end that is drawn in, so that a few wild ones shape no correction."""

# Chosen by benchmarks/fit_where.py.
_RIDGE = 2.0
"""In rows of average weight."""
_KNOTS = 9


@dataclass(frozen=True, eq=False)
class FeatureBasis:
    """A linear spline for numbers, or an indicator for each label; and one more column for all other rows."""

    feature: Feature
    points: Array
    """The knots, or the labels' bins."""

    @classmethod
    def of(cls, feature: Feature, knots: int | None = None, labels: int = BINS) -> Self:
        knots = knots or _KNOTS
        if feature.starts is None:
            return cls(feature, np.arange(min(len(feature.labels), labels)))
        # The least value is one row's own, and may be far out.
        first = 0 if feature.is_discrete or len(feature.starts) < 3 else 1
        starts, counts = feature.starts[first:], np.bincount(feature.bins, minlength=BINS)[first : len(feature.starts)]
        if len(starts) <= knots:
            return cls(feature, starts)
        # Knots are spaced half by the bins and half by the rows, which may crowd into a few bins.
        place = np.linspace(0, 1, len(starts)) + (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
        nearest = np.abs(place - np.linspace(place[0], place[-1], knots)[:, None]).argmin(axis=1)
        return cls(feature, starts[np.unique(nearest)])

    @property
    def design(self) -> Array:
        """Rows × functions. Each row sums to one."""
        if self.feature.values is None or not len(self.points):
            return np.eye(len(self.points) + 1)[np.minimum(self.feature.bins, len(self.points))]
        place = np.interp(self.feature.values, self.points, np.arange(len(self.points)))
        place[self.feature.bins == MISSING] = len(self.points)
        return np.maximum(1 - np.abs(place[:, None] - np.arange(len(self.points) + 1)), 0)


def winsorised(values: Array) -> Array:
    return np.asarray(np.clip(values, *np.quantile(values, [_CLIPPED, 1 - _CLIPPED], axis=0)))


def directions(residuals: Residuals, predictions: Array) -> Array:
    """Which way each prediction should move, in the target's units: the residual, or its sign for a quantile."""
    gaps, quantile = residuals.targets - predictions, residuals.loss.quantile
    if quantile is not None:
        # For normal residuals, their spread over the density at the median makes this a Newton step.
        return np.asarray((quantile - (gaps < 0)) * np.pi * np.abs(gaps).mean(axis=0))
    if residuals.loss.task == "classification":
        return np.asarray(gaps)
    return winsorised(gaps)


def promising(residuals: Residuals, wanted: Array, count: int) -> list[int]:
    """The positions of the features whose bins explain most of `wanted`, beyond what chance would."""
    weights, bins = residuals.tested.weights, residuals.bins
    centred = wanted - weights @ wanted
    mass = totals_by_bin(bins, weights)
    sums = sum(totals_by_bin(bins, weights * output) ** 2 for output in centred.T)
    by_chance = totals_by_bin(bins, weights**2 * (centred**2).sum(axis=1))
    explained = ((sums - by_chance) / np.where(mass > 0, mass, 1)).sum(axis=1)
    return list(map(int, np.argsort(-explained, kind="stable")[:count]))


@dataclass(frozen=True, eq=False)
class Correction:
    predictions: Array
    """Each row's, corrected by a fit to the other chunks of rows."""
    losses: Array
    coefficients: Array
    """Functions × outputs, from all the rows."""

    @classmethod
    def of(cls, residuals: Residuals, predictions: Array, wanted: Array, design: Array) -> Self:
        """Ridge regression of `wanted` on the design."""
        chunks, weights = chunks_of(residuals.tested), residuals.tested.weights * len(residuals)
        parts = [np.flatnonzero(chunks == chunk) for chunk in range(chunks.max() + 1)]
        weighted = design * weights[:, None]
        grams = np.array([weighted[rows].T @ design[rows] for rows in parts])
        moments = np.array([weighted[rows].T @ wanted[rows] for rows in parts])
        gram, moment = grams.sum(axis=0) + _RIDGE * np.eye(design.shape[1]), moments.sum(axis=0)
        change = np.empty_like(wanted)
        for rows, coefficients in zip(parts, np.linalg.solve(gram - grams, moment - moments), strict=True):
            change[rows] = design[rows] @ coefficients
        options = [moved(residuals, predictions, step * change) for step in _STEPS]
        losses = [residuals.losses(option) for option in options]
        best = int(np.argmin([residuals.tested.mean(each) for each in losses]))
        return cls(options[best], losses[best], np.linalg.solve(gram, moment))


def moved(residuals: Residuals, predictions: Array, change: Array) -> Array:
    """The predictions after the change, kept within the loss's domain."""
    is_class = residuals.loss.task == "classification"
    if not is_class and not residuals.loss.clips:
        return np.asarray(predictions + change)
    positive = np.maximum(predictions + change, _LEAST_KEPT * predictions)
    return np.asarray(positive / positive.sum(axis=1, keepdims=True) if is_class else positive)
