"""Means and centred cross-products, which are all that least squares and its kin need of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biasvar.stats.arrays import Array, Rows

_CELLS_AT_A_TIME = 2**18


@dataclass(frozen=True, eq=False)
class Moments:
    weight: float
    origin: Array
    """One of the rows. Means are kept relative to it, so that a constant column has a scatter of exactly zero."""
    offset: Array
    scatter: Array

    @property
    def mean(self) -> Array:
        return self.origin + self.offset


def merged(parts: Sequence[Moments]) -> Moments:
    """The moments of disjoint sets of rows taken together. Nothing is subtracted, so no digits are lost."""
    if len(parts) == 1:
        return parts[0]
    origin, weights = parts[0].origin, np.array([part.weight for part in parts])
    means = (np.array([part.origin for part in parts]) - origin) + np.array([part.offset for part in parts])
    offset = weights @ means / weights.sum()
    spread = (means - offset) * np.sqrt(weights)[:, None]
    scatter = spread.T @ spread
    for part in parts:
        scatter += part.scatter
    return Moments(float(weights.sum()), origin, offset, scatter)


@dataclass(frozen=True, eq=False)
class Columns:
    """Inputs and any targets, side by side without a copy."""

    X: Array
    Y: Array | None = None
    weights: Array | None = None

    @property
    def width(self) -> int:
        return int(self.X.shape[1] + (0 if self.Y is None else self.Y.shape[1]))

    def moments(self, rows: Rows) -> Moments:
        step = max(_CELLS_AT_A_TIME // self.width, 4 * self.width)
        total = self._moments(rows[:step])
        for start in range(step, len(rows), step):
            total = merged([total, self._moments(rows[start : start + step])])
        return total

    def _moments(self, rows: Rows) -> Moments:
        block = self.X[rows] if self.Y is None else np.hstack([self.X[rows], self.Y[rows]])
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        weight, origin = float(weights.sum()), block[0].copy()
        block -= origin
        offset = weights @ block / weight
        block -= offset
        if self.weights is not None:
            block *= np.sqrt(weights)[:, None]
        return Moments(weight, origin, offset, block.T @ block)
