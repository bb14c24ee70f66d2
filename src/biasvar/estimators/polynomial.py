"""Least-squares polynomials, on a basis that stays accurate at high degrees and far from zero."""

from math import comb
from typing import Self

import numpy as np

from biasvar import limits
from biasvar.core.arrays import Array
from biasvar.errors import InputError
from biasvar.estimators.basis import Basis, BasisRegressor, whole_number

_MOST_COLUMNS_THAT_INTERACT = 3


def scaled(x: Array, low: Array, high: Array) -> Array:
    """`x` with the range from `low` to `high` moved onto [−1, 1]. What never varied stays at zero."""
    return (x - (low + high) / 2) / np.where(high > low, (high - low) / 2, np.inf)


def legendre(t: Array, degree: int) -> Array:
    """Degrees 1 to `degree` along a new first axis, each with a mean square of one on [−1, 1]."""
    values = np.empty((degree + 1, *t.shape))
    values[0], values[1:2] = 1, np.sqrt(3) * t
    orders = np.arange(1, degree + 1)
    links = orders / np.sqrt(4 * orders**2 - 1)
    for order in range(1, degree):
        values[order + 1] = (t * values[order] - links[order - 1] * values[order - 1]) / links[order]
    return values[1:]


def _interact(interactions: bool | str, columns: int) -> bool:
    if interactions not in (True, False, "auto"):
        raise InputError(f"interactions must be True, False or 'auto', not {interactions!r}.")
    return columns <= _MOST_COLUMNS_THAT_INTERACT if interactions == "auto" else bool(interactions)


def _check_terms(count: float, degree: int, columns: int) -> None:
    limits.POLYNOMIAL_TERMS.check(count, f"A polynomial of degree {degree:,} in {columns:,} input{'s' * (columns > 1)}")


class PolynomialBasis(Basis):
    """Legendre polynomials on each column's range, and their products. `Polynomial` explains the parameters."""

    def __init__(self, degree: int = 3, interactions: bool | str = True) -> None:
        self.degree = degree
        self.interactions = interactions

    def place(self, X: Array, weights: Array | None) -> Self:
        degree = whole_number(self.degree, "degree", 0)
        self.low_, self.high_ = X.min(axis=0), X.max(axis=0)
        self.degrees_ = [degree] if X.shape[1] == 1 else [min(degree, len(np.unique(x)) - 1) for x in X.T]
        _check_terms(sum(self.degrees_), degree, X.shape[1])
        self.products_ = (
            _products(self.degrees_, degree) if _interact(self.interactions, X.shape[1]) and X.shape[1] > 1 else []
        )
        self._n_features_out = max(sum(self.degrees_) + sum(len(left) for left, _ in self.products_), 1)
        return self

    def expand(self, X: Array) -> Array:
        t = scaled(X, self.low_, self.high_).T
        features = np.empty((sum(self.degrees_) + sum(len(left) for left, _ in self.products_), len(X)))
        end = 0
        for column, degree in zip(t, self.degrees_, strict=True):
            features[end : end + degree] = legendre(column, degree)
            end += degree
        for left, right in self.products_:
            features[end : end + len(left)] = features[left] * features[right]
            end += len(left)
        return features.T


def _products(degrees: list[int], most: int) -> list[tuple[Array, int]]:
    """The terms in several columns. Each entry multiplies some earlier terms by one power of a later column."""
    products: list[tuple[Array, int]] = []
    terms, totals = np.empty(0, dtype=int), np.empty(0, dtype=int)
    single, count = 0, sum(degrees)
    for degree in degrees:
        new_terms, new_totals = [single + np.arange(degree)], [1 + np.arange(degree)]
        for power in range(1, degree + 1):
            room = totals + power <= most
            if added := int(room.sum()):
                _check_terms(count + added, most, len(degrees))
                products.append((terms[room], single + power - 1))
                new_terms.append(count + np.arange(added))
                new_totals.append(totals[room] + power)
                count += added
        single += degree
        terms, totals = np.concatenate([terms, *new_terms]), np.concatenate([totals, *new_totals])
    return products


class Polynomial(BasisRegressor):
    """A least-squares polynomial.

    With more coefficients than points it is the interpolant with the least coefficients. Among several columns,
    none gets more powers than its distinct values can tell apart.

    Parameters
    ----------
    degree : int
        The highest total degree. 0 is a constant.
    alpha : float
        A ridge penalty on the coefficients of Legendre polynomials on the training range. The constant is free.
    interactions : bool or "auto"
        Whether terms may mix columns. "auto" allows it for up to three columns.

    Examples
    --------
    >>> import biasvar as bv
    >>> parabola = bv.Polynomial(degree=2).fit([[0], [1], [2]], [0, 1, 4])
    >>> parabola.predict([[3]]).round(6).tolist()
    [9.0]
    """

    def __init__(self, degree: int = 3, alpha: float = 0, interactions: bool | str = True) -> None:
        self.degree = degree
        self.alpha = alpha
        self.interactions = interactions

    def basis(self) -> PolynomialBasis:
        return PolynomialBasis(self.degree, self.interactions)

    def coefficients(self, inputs: int) -> int:
        degree = whole_number(self.degree, "degree", 0)
        return comb(degree + inputs, degree) if _interact(self.interactions, inputs) else 1 + degree * inputs
