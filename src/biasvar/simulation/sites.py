"""The points at which a known problem's fits are read: those that test them, and those that draw them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.core.arrays import Array, Rows
from biasvar.core.losses import Loss
from biasvar.errors import InputError
from biasvar.simulation.design import TableRows, TestPoints
from biasvar.simulation.inference.quadrature import product
from biasvar.simulation.inference.tally import Target
from biasvar.simulation.problem import Problem

_STEPS = {1: 201, 2: 48}
_MOST_SHOWN = 256
_TAIL = 0.005


@dataclass(frozen=True, eq=False)
class Sites:
    """The test points and the points that plots show, in one table, so that each fit predicts only once."""

    X: Any
    """In order, if there is one input."""
    target: Target
    shown: Rows
    """The points to draw."""
    shape: tuple[int, ...] | None
    """Their layout, if they are a grid."""
    ranges: Array | None = None
    """Training and test × inputs × (low, high): where the inputs mostly lie, if the test inputs are shifted."""

    @classmethod
    def of(cls, problem: Problem, loss: Loss, tested: TestPoints, unshifted: TestPoints | None = None) -> "Sites":
        """`unshifted` are points like the training inputs, for a problem whose test inputs are not."""
        count, samples = len(tested.weights), [tested] if unshifted is None else [unshifted, tested]
        parts = [(points.X, *_truth_and_noise(problem, loss, points.X)) for points in samples[::-1]]
        shown, shape = np.arange(min(count, _MOST_SHOWN)), None
        for grid in _grids(problem, samples):
            try:
                parts.append((grid, *_truth_and_noise(problem, loss, grid)))
            except InputError:  # A truth such as log(x) may fail on the very edge, where no test point lies.
                continue
            shown = sum(len(points.weights) for points in samples) + np.arange(len(grid))
            shape = (round(len(grid) ** (1 / problem.inputs)),) * problem.inputs
            break
        # The user's own container may have no way to be joined, but it is never one of several parts.
        X, truth, noise = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(X[:, 0], kind="stable") if is_line(X) else np.arange(len(truth))

        def placed(weights: Array, start: int = 0) -> Array:
            padding = [(0, 0)] * (weights.ndim - 1) + [(start, len(truth) - start - weights.shape[-1])]
            return np.pad(weights, padding)[..., order]

        blocks = np.repeat(np.eye(tested.blocks), count // tested.blocks, axis=1) * tested.weights * tested.blocks
        target = Target(
            loss,
            truth[order],
            noise[order],
            placed(tested.weights),
            placed(blocks if tested.blocks > 1 else blocks[:0]),
            None if unshifted is None else placed(unshifted.weights, count),
        )
        ranges = None if unshifted is None else np.array([_bulk(points) for points in samples])
        return cls(X[order] if is_line(X) else X, target, np.sort(np.argsort(order)[shown]), shape, ranges)

    def __len__(self) -> int:
        return len(self.target.weights)


def is_matrix(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype == float


def is_line(X: Any) -> bool:
    return is_matrix(X) and X.shape[1] == 1


def _truth_and_noise(problem: Problem, loss: Loss, X: Any) -> tuple[Array, Array]:
    truth = problem.expected(X)
    return truth, problem.noise.floor(X, truth, loss)


def _grids(problem: Problem, samples: list[TestPoints]) -> Iterator[Array]:
    """Regular grids that would show the problem, best first."""
    if isinstance(problem.design, TableRows) or problem.inputs > (2 if problem.classes else 1):
        return
    if any(points.blocks > 1 and len(np.unique(x)) < len(x) / 2 for points in samples for x in points.X.T):
        return  # Between the values of a discrete input, a model need not be defined.
    bounded = problem.domain is not None and np.isfinite(problem.domain).all()
    ranges = np.array([problem.domain if bounded else _bulk(samples[0]), *map(_bulk, samples[1:])])
    bounds = np.column_stack([ranges[..., 0].min(axis=0), ranges[..., 1].max(axis=0)])
    steps = _STEPS[problem.inputs]
    for shares in (np.linspace(0, 1, steps), (np.arange(steps + steps % 2) + 0.5) / (steps + steps % 2)):
        yield product([low + shares * (high - low) for low, high in bounds])


def _bulk(tested: TestPoints) -> Array:
    """Each input's range, less its far tails."""
    return np.quantile(tested.X, [_TAIL, 1 - _TAIL], axis=0, weights=tested.weights, method="inverted_cdf").T
