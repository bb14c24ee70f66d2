"""Cubic smoothing splines, as R's `smooth.spline` fits them."""

from collections.abc import Iterator
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from biasvar import limits
from biasvar.core.arrays import Array
from biasvar.errors import InputError
from biasvar.estimators.basis import weights_from
from biasvar.estimators.least_squares import triangular
from biasvar.estimators.polynomial import scaled
from biasvar.estimators.roughness import RANK_TOLERANCE, TIE_TOLERANCE, RoughnessBasis, knot_positions, penalties_for

LINE_DOF = 2
"""A line has no roughness, so no penalty takes away its degrees of freedom."""
_CELLS_AT_ONCE = 2_000_000


class SmoothingSpline(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """The cubic spline with the least squared error plus λ ∫ f''(x)² dx, as R's ``smooth.spline(x, y, df=df)``.

    Beyond the training inputs it is straight. Several columns give an additive model, in which each column has
    the λ that it would have alone.

    Parameters
    ----------
    df : float
        The effective degrees of freedom, which set λ: the trace of the hat matrix, with the constant. 2 is a line.
        From the number of distinct inputs up, a spline with a knot at each of them passes through the points.
    all_knots : bool
        Whether every distinct input is a knot. Otherwise, as in R, that holds below 50 of them, and more get
        between 49 and about 200 knots.

    Attributes
    ----------
    dof_ : float
        The trace of the hat matrix. With one column it is `df`, unless the knots allow no such value.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3).sample(40)
    >>> round(bv.SmoothingSpline(df=6).fit(X, y).dof_, 6)
    6.0
    """

    def __init__(self, df: float = 5, all_knots: bool = False) -> None:
        self.df = df
        self.all_knots = all_knots

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Rows with a weight of zero are left out, also when the knots are placed."""
        if not isinstance(self.df, Real) or not self.df > 1:
            raise InputError(f"df must be a number above 1, not {self.df!r}. A straight line has 2.")
        inputs, targets = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        weights = weights_from(sample_weight, len(inputs))
        weights = np.ones(len(inputs)) if weights is None else weights / weights.max()
        inputs, targets, weights = inputs[weights > 0], targets[weights > 0].astype(float), weights[weights > 0]
        inputs = np.column_stack([_with_near_ties_joined(x) for x in inputs.T])
        self._place_knots(inputs)
        self.mean_: Array = np.average(targets, axis=0, weights=weights)
        self._solve(*self._reduced(inputs, (targets - self.mean_).reshape(len(inputs), -1), weights))
        return self

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=float, reset=False)
        predictions = self._lines(inputs) @ self.line_coef_
        for column, basis in self.bases_.items():
            predictions += basis.curves(self.curve_coef_[column][None], inputs[None, :, column])[0]
        return predictions.reshape(len(inputs), *np.shape(self.mean_)) + self.mean_

    def _place_knots(self, X: Array) -> None:
        self.low_, self.high_ = X.min(axis=0), X.max(axis=0)
        distinct = {column: np.unique(x) for column, x in enumerate(X.T) if self.df > LINE_DOF}
        knots = {at: x[knot_positions(len(x), self.all_knots)] for at, x in distinct.items() if len(x) > LINE_DOF}
        limits.POLYNOMIAL_TERMS.check(sum(map(len, knots.values())), "A smoothing spline with these knots")
        self.bases_ = {column: RoughnessBasis(points[None]) for column, points in knots.items()}

    def _lines(self, X: Array) -> Array:
        return np.column_stack([np.ones(len(X)), scaled(X, self.low_, self.high_)])

    def _weighted_pieces(self, X: Array, Y: Array, weights: Array) -> Iterator[tuple[Array, Array]]:
        terms = 1 + X.shape[1] + sum(basis.knots.size for basis in self.bases_.values())
        step = max(_CELLS_AT_ONCE // terms, 2 * terms)
        for rows in (slice(start, start + step) for start in range(0, len(X), step)):
            curves = [basis.features(X[None, rows, column])[0] for column, basis in self.bases_.items()]
            roots = np.sqrt(weights[rows, None])
            yield np.hstack([self._lines(X[rows]), *curves]) * roots, Y[rows] * roots

    def _reduced(self, X: Array, Y: Array, weights: Array) -> tuple[Array, Array]:
        """Features and targets with the same least-squares fits as the weighted rows, in bounded memory."""
        pieces = self._weighted_pieces(X, Y, weights)
        features, targets = next(pieces)
        for more_features, more_targets in pieces:
            R, projected = triangular(
                np.vstack([features, more_features])[None], np.vstack([targets, more_targets])[None]
            )
            features, targets = R[0], projected[0]
        return features, targets

    def _solve(self, features: Array, targets: Array) -> None:
        widths = [basis.knots.size for basis in self.bases_.values()]
        lines, *blocks, _ = np.hsplit(features, np.cumsum([1 + self.n_features_in_, *widths]))
        penalties = [self._penalty(lines[:, [0, 1 + at]], block) for at, block in zip(self.bases_, blocks, strict=True)]
        # On this scale every coefficient has a ridge penalty of 1.
        scales = np.repeat(np.power(penalties, -0.5), widths)
        curves = features[:, lines.shape[1] :] * scales
        onto_lines = np.linalg.pinv(lines, rcond=RANK_TOLERANCE)
        U, singular, Vt = np.linalg.svd(curves - lines @ (onto_lines @ curves), full_matrices=False)
        singular = _without_round_off(singular)
        gains = singular / (singular**2 + 1)
        coefficients = Vt.T @ (gains[:, None] * (U.T @ (targets - lines @ (onto_lines @ targets))))
        self.line_coef_ = onto_lines @ (targets - curves @ coefficients)
        by_column = np.split(coefficients * scales[:, None], np.cumsum(widths, dtype=int))[:-1]
        self.curve_coef_ = dict(zip(self.bases_, by_column, strict=True))
        self.dof_ = float(np.trace(onto_lines @ lines) + gains @ singular)

    def _penalty(self, line: Array, curves: Array) -> float:
        """The λ that gives one column alone `df` degrees of freedom."""
        Q = np.linalg.qr(line)[0]
        singular = _without_round_off(np.linalg.svd(curves - Q @ (Q.T @ curves), compute_uv=False))
        return float(penalties_for(singular[None] ** 2, np.array([self.df - LINE_DOF]))[0, 0])


def _without_round_off(singular: Array) -> Array:
    return np.where(singular > RANK_TOLERANCE * singular.max(initial=0), singular, 0)


def _with_near_ties_joined(x: Array) -> Array:
    """Inputs that R takes for equal all become the least of them."""
    order = np.argsort(x)
    ordered = x[order]
    lower, upper = np.quantile(ordered, [0.25, 0.75])
    spread = upper - lower or ordered[-1] - ordered[0] or 1
    first = np.diff(np.round((ordered - x.mean()) / (TIE_TOLERANCE * spread)), prepend=-np.inf) > 0
    joined = np.empty_like(x)
    joined[order] = ordered[first][np.cumsum(first) - 1]
    return joined
