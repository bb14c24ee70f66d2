"""Natural cubic regression splines, with knots where R's `ns` puts them."""

from typing import Self

import numpy as np

from biasvar import limits
from biasvar.core.arrays import Array
from biasvar.estimators.basis import Basis, BasisRegressor, whole_number
from biasvar.estimators.polynomial import scaled
from biasvar.estimators.spline_knots import NaturalSplines


def quantile_knots(ordered: Array, df: int, weights: Array | None = None) -> Array:
    """The ends and df − 1 quantiles of sorted values, along the last axis. A weight of 2 counts as two rows."""
    ends = np.arange(1, ordered.shape[-1] + 1) if weights is None else np.cumsum(weights / min(weights.mean(), 1))
    below, beyond = np.divmod(np.arange(df + 1) * (ends[-1] - 1), df)
    low, high = (np.searchsorted(ends, below + step, side="right").clip(max=len(ends) - 1) for step in (0, 1))
    knots = ordered[..., low] + (ordered[..., high] - ordered[..., low]) * (beyond / df)
    knots[..., 0], knots[..., -1] = ordered[..., 0], ordered[..., -1]
    return knots


def _knots(x: Array, df: int, weights: Array | None) -> Array:
    order = np.argsort(x)
    ordered = x[order]
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(distinct) <= df + 1:
        return distinct
    knots = quantile_knots(ordered, df, None if weights is None else weights[order])
    # Knots piled on an end are wasted, and four in one place would tear the curve.
    piled = knots[0] == knots[1] or knots[-2] == knots[-1] or (knots[3:] == knots[:-3]).any()
    return quantile_knots(distinct, df) if piled else knots


class SplineBasis(Basis):
    """A natural cubic spline basis for each column. `NaturalSpline` explains `df`."""

    def __init__(self, df: int = 4) -> None:
        self.df = df

    def place(self, X: Array, weights: Array | None) -> Self:
        df = whole_number(self.df, "df", 1)
        self.low_, self.high_ = X.min(axis=0), X.max(axis=0)
        two_valued = np.all((self.low_ == X) | (self.high_ == X), axis=0)
        self.straight_ = np.flatnonzero(two_valued & (self.high_ > self.low_))
        self.knots_ = {int(column): _knots(X[:, column], df, weights) for column in np.flatnonzero(~two_valued)}
        terms = len(self.straight_) + sum(len(knots) - 1 for knots in self.knots_.values())
        limits.POLYNOMIAL_TERMS.check(terms, f"A spline with df {df:,} in each of {X.shape[1]:,} inputs")
        self._n_features_out = max(terms, 1)
        return self

    def expand(self, X: Array) -> Array:
        straight = self.straight_
        curved = (NaturalSplines(knots[None]).features(X[None, :, at])[0] for at, knots in self.knots_.items())
        return np.hstack([*curved, scaled(X[:, straight], self.low_[straight], self.high_[straight])])


class NaturalSpline(BasisRegressor):
    """A natural cubic spline by least squares, with an intercept. Several columns give an additive model.

    Parameters
    ----------
    df : int
        Coefficients for each column, as R's ``ns`` counts them: df − 1 inner knots at quantiles, with boundary
        knots at the ends and straight lines beyond. 1 is a line. No column gets more knots than it has distinct
        values, and where ties would pile knots up, they go to quantiles of the distinct values.
    alpha : float
        A ridge penalty, which draws each curve towards a constant.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0).sample(100)
    >>> bv.NaturalSpline(df=8).fit(X, y).predict([[0.5]]).round(1).tolist()
    [1.0]
    """

    def __init__(self, df: int = 4, alpha: float = 0) -> None:
        self.df = df
        self.alpha = alpha

    def basis(self) -> SplineBasis:
        return SplineBasis(self.df)

    def coefficients(self, inputs: int) -> int:
        return 1 + whole_number(self.df, "df", 1) * inputs
