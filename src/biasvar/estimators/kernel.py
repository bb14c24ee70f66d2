"""A kernel model that finds which inputs matter, and needs no tuning. It is a reference for smooth truths."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import blas, cholesky, eigh, lapack
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state

from biasvar.core.arrays import Array
from biasvar.core.losses import one_hot

_SEARCH_ROWS, _SEARCH_LANDMARKS, _LANDMARKS = 1500, 120, 350
_ROUNDS = 4
_BINS = 8
_MOST_INPUTS_TO_PAIR = 300
_PENALTIES = np.geomspace(1e-7, 1, 15)
_MOST_OUTPUTS, _SLOPE_ROWS = 10, 300
"""Relevance is judged on no more outputs and rows than these."""
_MOST_OUTPUTS_TO_TUNE_ON = 30
_CHANCE_EXCESS, _LEAST_RELEVANCE = 4, 0.05
"""A χ² must exceed its mean by this much to count, and no input starts with less relevance than this."""
_MARGINAL_WIDTH, _EVEN_WIDTH, _WIDTH_STEP = 1.0, 0.8, 0.55
"""Where the search for the kernel's width starts, with relevant or with equal scales, and its factor."""
_DAMPING = 0.8
"""The power of the squared slopes that gives the next relevance. Below one, an input is dropped more slowly."""
_LEAST_GAIN = 0.01
_LEAST_SPREAD = 0.02
"""Of the fitted class indicators, so that a fit of pure noise is not blown up before the logistic link."""


@dataclass(frozen=True, eq=False)
class _Ridge:
    """Kernel ridge regression on some landmark rows (Nyström), its penalty chosen by leave-one-out."""

    scales: Array
    landmarks: Array
    coefficients: Array
    left_out: Array
    error: float

    @classmethod
    def fitted(cls, X: Array, Y: Array, root: Array, scales: Array, count: int) -> "_Ridge":
        landmarks = X[:count] * scales
        features, whitening = _nystroem_features(X * scales, landmarks)
        features *= root
        values, vectors = eigh(features.T @ features, check_finite=False, driver="evd")
        weighted = Y * root
        products = vectors.T @ (features.T @ weighted)
        shrinkage = 1 / (values[:, None] + _PENALTIES * len(X))
        leaving_out = _LeavingOut.of(features, vectors, shrinkage)
        residuals = leaving_out.residuals(_summed_outputs(weighted), _summed_outputs(products), slice(None))
        best = int(np.einsum("rpo,rpo->p", residuals, residuals).argmin())
        chosen = leaving_out.residuals(weighted, products, slice(best, best + 1))[:, 0]
        coefficients = whitening.T @ (vectors @ (shrinkage[:, [best]] * products))
        return cls(scales, landmarks, coefficients, Y - chosen / root, float((chosen**2).mean()))

    def predict(self, X: Array) -> Array:
        blocks = np.array_split(X, len(X) // 5000 + 1)
        return np.vstack(
            [_gaussian_kernel(block * self.scales, self.landmarks) @ self.coefficients for block in blocks]
        )

    def relevance(self, X: Array) -> Array:
        """The mean squared slope of the fit along each input."""
        Z = X * self.scales
        kernel = _gaussian_kernel(Z, self.landmarks)
        slopes = (
            (kernel * one) @ self.landmarks - (kernel @ one)[:, None] * Z for one in self.coefficients.T[:_MOST_OUTPUTS]
        )
        return np.asarray(sum((slope**2).mean(axis=0) for slope in slopes) * self.scales**2)


@dataclass(frozen=True, eq=False)
class _LeavingOut:
    """Leave-one-out residuals of ridge regression, from features that are rotated to be orthogonal."""

    rotated: Array
    shrinkage: Array
    """Features × penalties."""
    remainders: Array
    """Rows × penalties: one less the leverage."""

    @classmethod
    def of(cls, features: Array, vectors: Array, shrinkage: Array) -> "_LeavingOut":
        # Single precision is twice as fast, and is enough unless the fit can pass through nearly every row.
        precision = np.float32 if len(features) > 2 * len(vectors) else np.float64
        rotated = features.astype(precision, copy=False) @ vectors.astype(precision, copy=False)
        return cls(rotated, shrinkage, np.maximum(1 - rotated**2 @ shrinkage.astype(precision), 1e-6))

    def residuals(self, Y: Array, products: Array, penalties: slice) -> Array:
        """Rows × penalties × outputs. `products` are those of the rotated features with `Y`."""
        unit = max(np.abs(Y).max(), 1e-300)
        paths = (self.shrinkage[:, penalties, None] * products[:, None] / unit).astype(self.rotated.dtype)
        fits = (self.rotated @ paths.reshape(len(paths), -1)).reshape(len(Y), -1, Y.shape[1])
        return np.asarray((Y[:, None] - fits * np.float64(unit)) / self.remainders[:, penalties, None])


def _summed_outputs(Y: Array) -> Array:
    """Many outputs as a few sums with random signs, whose squared errors add up to about the same (a count sketch)."""
    outputs = Y.shape[1]
    if outputs <= _MOST_OUTPUTS_TO_TUNE_ON:
        return Y
    signs = np.random.default_rng(0).choice([-1, 1], (outputs, 1))
    return np.asarray(Y @ (signs * one_hot(np.arange(outputs) % _MOST_OUTPUTS_TO_TUNE_ON, _MOST_OUTPUTS_TO_TUNE_ON)))


def _nystroem_features(Z: Array, landmarks: Array) -> tuple[Array, Array]:
    """Features whose products approximate the kernel, and the matrix that makes them. The first rows are landmarks."""
    kernel, count = _gaussian_kernel(Z, landmarks), len(landmarks)
    factor = cholesky(kernel[:count] + 1e-7 * np.eye(count), lower=True, check_finite=False)
    whitening = lapack.dtrtri(factor, lower=True)[0]
    return blas.dtrmm(1, whitening, kernel.T, lower=True, overwrite_b=True).T, whitening


def _gaussian_kernel(Z: Array, landmarks: Array) -> Array:
    # Two more columns put the squared norms into the one product, which saves two passes over its result.
    left = np.column_stack([Z, np.einsum("ij,ij->i", Z, Z) / -2, np.ones(len(Z))])
    right = np.column_stack([landmarks, np.ones(len(landmarks)), np.einsum("ij,ij->i", landmarks, landmarks) / -2])
    exponent = left @ right.T
    return np.asarray(np.exp(exponent.clip(-60, 0, out=exponent), out=exponent))


def _marginal_relevance(X: Array, Y: Array) -> Array:
    """What each input explains beyond chance, by its bins or its products. Among many, the search needs this start."""
    edges = np.quantile(X, np.arange(1, _BINS) / _BINS, axis=0)
    bins = (edges[:, None] < X).sum(axis=0)
    members = [(bins == number).T for number in range(_BINS)]
    explained = sum(((rows @ Y) ** 2).sum(axis=1) / np.maximum(rows.sum(axis=1), 1) for rows in members)
    excess = explained / max((Y**2).sum() / len(Y), 1e-300) - sum(rows.any(axis=1) for rows in members) + 1
    return np.asarray(np.sqrt(np.maximum(excess - _CHANCE_EXCESS, 0) + _by_products(X, Y) + _LEAST_RELEVANCE))


def _by_products(X: Array, Y: Array) -> Array:
    """For each input, the squared z-scores of the target's covariance with its products, where they stand out."""
    inputs = X.shape[1]
    if inputs > _MOST_INPUTS_TO_PAIR:
        return np.zeros(inputs)
    scores = [((X * y[:, None]).T @ X) ** 2 / ((X * y[:, None]).T ** 2 @ X**2 + 1e-300) for y in Y.T[:_MOST_OUTPUTS]]
    return np.asarray((np.maximum(np.mean(scores, axis=0) - 4 * np.log(inputs + 1), 0) * (1 - np.eye(inputs))).sum(1))


def _scales(relevance: Array, width: float) -> Array:
    return np.sqrt(relevance / max(relevance.sum(), 1e-300)) / width


def _search(X: Array, Y: Array, root: Array) -> Array:
    """A scale for each input: in turn, find the best width, and weigh the inputs by the fit's slopes."""

    def fit(relevance: Array, width: float) -> _Ridge:
        return _Ridge.fitted(X, Y, root, _scales(relevance, width), _SEARCH_LANDMARKS)

    marginal = _marginal_relevance(X, Y)
    starts = [(marginal, _MARGINAL_WIDTH), (np.ones(X.shape[1]), _EVEN_WIDTH)]
    best, relevance, width = min(((fit(*start), *start) for start in starts), key=lambda trial: trial[0].error)
    step = _WIDTH_STEP
    for _ in range(_ROUNDS):
        before = best.error
        if X.shape[1] > 1:
            slopes = best.relevance(X[:_SLOPE_ROWS]) ** _DAMPING
            if (trial := fit(slopes, width)).error < best.error:
                best, relevance = trial, slopes
        for factor in (step, 1 / step):
            if (trial := fit(relevance, width * factor)).error < best.error:
                best, width, step = trial, width * factor, factor
                break
        if best.error > (1 - _LEAST_GAIN) * before:
            break
    return best.scales


class _Kernel(BaseEstimator):
    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def _compressed(self, X: Any) -> Array:
        """Standardised inputs, with the far tails drawn in so that a few outliers don't set the distances."""
        return 2 * np.arcsinh(np.asarray(X, dtype=float) / 2)

    def _fit(self, X: Any, Y: Array, weights: Any) -> Array:
        """Fit, and return each row's prediction by the fit without it."""
        order = check_random_state(self.random_state).permutation(len(Y))
        weights = np.ones(len(Y)) if weights is None else np.asarray(weights) / np.mean(weights)
        self.mean_ = np.average(Y, axis=0, weights=weights)
        Z, Y, root = self._compressed(X)[order], (Y - self.mean_)[order], np.sqrt(weights[order, None])
        scales = _search(Z[:_SEARCH_ROWS], Y[:_SEARCH_ROWS], root[:_SEARCH_ROWS])
        self.ridge_ = _Ridge.fitted(Z, Y, root, scales, _LANDMARKS)
        return self.ridge_.left_out[np.argsort(order)] + self.mean_

    def _predict(self, X: Any) -> Array:
        return self.ridge_.predict(self._compressed(X)) + self.mean_


class KernelRegressor(RegressorMixin, _Kernel):
    """Kernel ridge regression with a learnt scale for each input. The inputs should be standardised."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = np.asarray(y, dtype=float)
        self.output_shape_ = y.shape[1:]
        self._fit(X, y.reshape(len(y), -1), sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        return self._predict(X).reshape(-1, *self.output_shape_)


class KernelClassifier(ClassifierMixin, _Kernel):
    """The same fit to the classes' indicators, turned into probabilities by logistic regression."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        left_out = self._fit(X, one_hot(codes, len(self.classes_))[:, len(self.classes_) == 2 :], sample_weight)
        self.spread_ = max(float((left_out - self.mean_).std()), _LEAST_SPREAD)
        self.link_ = LogisticRegression(max_iter=300).fit((left_out - self.mean_) / self.spread_, codes, sample_weight)
        return self

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self.link_.predict_proba((self._predict(X) - self.mean_) / self.spread_))

    def predict(self, X: Any) -> Array:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
