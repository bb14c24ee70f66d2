"""The noise bound: no model's held-out error is below the noise, so the best blend of many bounds it."""

import numpy as np
from scipy.optimize import nnls

from biasvar.core.arrays import Array
from biasvar.core.estimate import HeldOutRows

_CHUNKS = 10
_LEAST_EIGENVALUE = 1e-9
"""Models that predict alike then share their weight."""


def chunks_of(held_out: HeldOutRows) -> Array:
    """Each row's chunk. What is chosen on the other chunks is judged fairly on this one."""
    return held_out.units % min(_CHUNKS, held_out.count)


def blend(targets: Array, predictions: Array, held_out: HeldOutRows) -> Array:
    """Each row's prediction by the non-negative weights, summing to one, that suit the other rows best.

    `predictions` is models × rows × outputs, all made out of fold.
    """
    chunk = chunks_of(held_out)
    products = _products_by_chunk(targets, predictions, held_out)
    blended = np.empty_like(targets, dtype=float)
    for number in range(len(products)):
        weights = _simplex_weights(np.delete(products, number, axis=0).sum(axis=0))
        blended[chunk == number] = np.tensordot(weights, predictions[:, chunk == number], axes=1)
    return blended


def blend_weights(targets: Array, predictions: Array, held_out: HeldOutRows) -> Array:
    """The weights that suit all the rows best."""
    return _simplex_weights(_products_by_chunk(targets, predictions, held_out).sum(axis=0))


def _products_by_chunk(targets: Array, predictions: Array, held_out: HeldOutRows) -> Array:
    """Chunks × models × models: the weighted products of the models' residuals."""
    chunk, products = chunks_of(held_out), []
    for rows in (chunk == number for number in range(chunk.max() + 1)):
        residuals = (predictions[:, rows] - targets[rows]) * np.sqrt(held_out.weights[rows])[:, None]
        products.append(np.tensordot(residuals, residuals, axes=((1, 2), (1, 2))))
    return np.array(products)


def _simplex_weights(products: Array) -> Array:
    """Minimise w·Pw over w ≥ 0 with Σw = 1. Up to scale, that w also minimises w·Pw + (Σw − 1)²."""
    sizes = np.sqrt(np.diag(products))
    if sizes.min() == 0:
        return np.eye(len(sizes))[sizes.argmin()]
    # Each model in units of its own error, so that one wild model does not swamp the arithmetic.
    values, vectors = np.linalg.eigh(products / np.outer(sizes, sizes))
    root = (vectors * np.sqrt(np.maximum(values, _LEAST_EIGENVALUE))).T
    scaled = nnls(np.vstack([root, sizes.min() / sizes]), np.r_[np.zeros(len(sizes)), 1], maxiter=1000)[0] / sizes
    return np.asarray(scaled / scaled.sum())


def winners_out_of_fold(losses: Array, held_out: HeldOutRows) -> Array:
    """For each row, the candidate that the rows of the other chunks favour."""
    chunk = chunks_of(held_out)
    totals = np.array([np.bincount(chunk, held_out.weights * loss) for loss in losses])
    winners = (totals.sum(axis=1, keepdims=True) - totals).argmin(axis=0)
    return np.asarray(winners[chunk])
