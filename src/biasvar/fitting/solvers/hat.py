"""Leave-one-out for penalised least squares, from one fit to all rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasvar.stats.arrays import Array

_FEWEST_DIGITS = 1e-6
"""A difference that is smaller than this share of its terms has lost too much to rounding."""
_CELLS_AT_A_TIME = 2**18


@dataclass(frozen=True, eq=False)
class Hat:
    """H = U diag(1 − shrinkage) Uᵀ for each value, on rows that are scaled by the roots of their weights."""

    basis: Array
    """U: rows × directions, orthonormal."""
    shrinkage: Array
    """Values × directions."""
    least_slack: Array
    """For each value, the 1 − leverage at or below which the fit without a row must be made after all."""

    @cached_property
    def is_complete(self) -> bool:
        return bool(self.basis.shape[0] == self.basis.shape[1])

    @cached_property
    def _squares(self) -> Array:
        return np.square(self.basis)

    def apply(self, factors: Array, Y: Array) -> Array:
        """(I − H)ᵏ Y, given the k-th powers of one value's shrinkage."""
        along = self.basis.T @ Y
        if self.is_complete:
            return self.basis @ (factors[:, None] * along)
        return Y - self.basis @ ((1 - factors)[:, None] * along)

    def diagonal(self, factors: Array) -> Array:
        """The diagonal of (I − H)ᵏ, likewise."""
        return self._squares @ factors if self.is_complete else 1 - self._squares @ (1 - factors)


class LeftOut:
    """The n fits that each leave one row out, for one value. Arrays are fits × outputs.

    With M = I − H and e = My, the fit without row i misses it by dᵢ = eᵢ / Mᵢᵢ, and has the residuals e − dᵢ M[:, i].
    """

    def __init__(self, hat: Hat, position: int, Y: Array, weights: Array) -> None:
        self.hat, self.shrinkage, self.root = hat, hat.shrinkage[position], np.sqrt(weights)[:, None]
        self.residuals = hat.apply(self.shrinkage, Y * self.root)
        slack = hat.diagonal(self.shrinkage)
        self.unsure = slack <= max(hat.least_slack[position], 0 if hat.is_complete else _FEWEST_DIGITS)
        self.misses = self.residuals / np.where(self.unsure, 1, slack)[:, None]
        self.predictions = Y - self.misses / self.root
        self.training_weight = (weights.sum() - weights)[:, None]
        self.unsure |= self.training_weight[:, 0] < _FEWEST_DIGITS * weights.sum()

    def squared_error(self) -> Array:
        """Each fit's mean squared error on its training rows. Marks the fits for which that is unsure."""
        whole = np.square(self.residuals).sum(axis=0)
        overlap = self.hat.apply(self.shrinkage, self.residuals)
        sums = whole - 2 * self.misses * overlap + self.misses**2 * self.hat.diagonal(self.shrinkage**2)[:, None]
        self.unsure |= (sums < _FEWEST_DIGITS * whole).any(axis=1)
        return np.maximum(sums, 0) / self.training_weight

    def absolute_error(self) -> Array:
        """Each fit's mean absolute error on its training rows. That has no closed form, and takes n² time."""
        sums = np.empty_like(self.misses)
        for fits, rows_of_m in self._rows_of_m():
            for output, (residuals, misses) in enumerate(zip(self.residuals.T, self.misses.T, strict=True)):
                sums[fits, output] = np.abs(residuals - misses[fits, None] * rows_of_m) @ self.root[:, 0]
        return sums / self.training_weight

    def _rows_of_m(self) -> Iterator[tuple[Array, Array]]:
        basis, n = self.hat.basis, len(self.misses)
        for fits in np.array_split(np.arange(n), min(n, 1 + n * n // _CELLS_AT_A_TIME)):
            block = (basis[fits] * (self.shrinkage - (not self.hat.is_complete))) @ basis.T
            block[np.arange(len(fits)), fits] += not self.hat.is_complete
            yield fits, block
