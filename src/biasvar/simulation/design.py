"""Where a known problem's inputs come from, for training and for testing."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from biasvar.core.arrays import Array
from biasvar.core.containers import row_count, take
from biasvar.errors import InputError
from biasvar.simulation.distributions import is_discrete
from biasvar.simulation.inference.quadrature import normal_rule, product, spread_points, unit_rule

_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class TestPoints:
    X: Any
    weights: Array
    blocks: int = 1
    """How many independent runs of equal length the points form. One means that they are not sampled."""

    __test__ = False

    @classmethod
    def even(cls, X: Any, blocks: int = 1) -> "TestPoints":
        return cls(X, np.full(row_count(X), 1 / row_count(X)), blocks)


@dataclass(frozen=True)
class PointsRequest:
    """What test points are wanted."""

    count: int
    rng: np.random.Generator
    most_inputs_for_rule: int = 1
    """A product rule suits smooth fits, but gives a tree few distinct values along each input."""

    @property
    def blocks(self) -> int:
        return min(_BLOCKS, self.count)

    @property
    def block_size(self) -> int:
        return -(-self.count // self.blocks)


class Design(ABC):
    inputs: int
    fixed = False
    """Whether every training set of one size has the same inputs."""
    exchangeable = False
    """Whether the rows of a training set are known to be drawn independently."""

    @abstractmethod
    def draw(self, n: int, sets: int, rng: np.random.Generator) -> Any:
        """The inputs of `sets` training sets of `n` rows, one below the other."""

    @abstractmethod
    def test_points(self, request: PointsRequest) -> TestPoints: ...

    def draw_blocks(self, n: int, sets: int, generators: list[np.random.Generator]) -> tuple[Any, list[Any]]:
        """A `draw` from each generator: all of them as one table, and each alone."""
        blocks = [self.draw(n, sets, rng) for rng in generators]
        return np.concatenate(blocks), blocks

    def check_size(self, n: int) -> None:  # noqa: B027
        """Refuse a size that the design cannot give."""


class _Product(Design):
    """Independent inputs, each with a known quantile function."""

    exchangeable = True
    continuous = True

    @abstractmethod
    def quantiles(self, shares: Array) -> Array: ...

    def rule(self, count: int) -> tuple[Array, Array]:
        return unit_rule(count)

    def draw(self, n: int, sets: int, rng: np.random.Generator) -> Array:
        return self.quantiles(rng.random((sets * n, self.inputs)))

    def test_points(self, request: PointsRequest) -> TestPoints:
        if self.inputs > request.most_inputs_for_rule or not self.continuous:
            shares = spread_points(request.blocks, request.block_size, self.inputs, request.rng)
            return TestPoints.even(self.quantiles(shares), request.blocks)
        shares, weights = self.rule(round(request.count ** (1 / self.inputs)))
        return TestPoints(self.quantiles(product([shares] * self.inputs)), product([weights] * self.inputs).prod(1))


class Uniform(_Product):
    def __init__(self, domain: Array) -> None:
        self.domain, self.inputs = domain, len(domain)

    def quantiles(self, shares: Array) -> Array:
        return self.domain[:, 0] + shares * (self.domain[:, 1] - self.domain[:, 0])


class Independent(_Product):
    """Inputs that follow SciPy distributions: one for all, or one for each."""

    def __init__(self, distributions: list[Any], inputs: int) -> None:
        self.distributions, self.inputs = distributions, inputs
        self.continuous = not any(map(is_discrete, distributions))

    def quantiles(self, shares: Array) -> Array:
        return self._by_input(lambda distribution, columns: distribution.ppf(shares[:, columns]))

    def rule(self, count: int) -> tuple[Array, Array]:
        # Even steps in probability would miss the tails, where a polynomial makes most of its error.
        scores, weights = normal_rule(count)
        return ndtr(scores), weights

    def draw(self, n: int, sets: int, rng: np.random.Generator) -> Array:
        shape = (sets * n, self.inputs // len(self.distributions))
        return self._by_input(lambda distribution, _: distribution.rvs(size=shape, random_state=rng))

    def _by_input(self, columns_of: Callable[[Any, slice], Array]) -> Array:
        width = self.inputs // len(self.distributions)
        parts = [columns_of(one, slice(at * width, (at + 1) * width)) for at, one in enumerate(self.distributions)]
        return np.hstack(parts, dtype=float)


class Sampled(Design):
    """Inputs from the user's `sampler(n, rng)`, or from a joint distribution."""

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler
        self.rng_first = not hasattr(sampler, "rvs") and _takes_generator_first(sampler)
        self.inputs = 0  # Until the first draw has shown how many there are, any number passes.
        self.inputs = self.draw(8, 1, np.random.default_rng(0)).shape[1]

    def draw(self, n: int, sets: int, rng: np.random.Generator) -> Array:
        # One call for each set, as the sampler may balance or sort the rows of a set.
        return np.concatenate([self._one(n, rng) for _ in range(sets)])

    def test_points(self, request: PointsRequest) -> TestPoints:
        return TestPoints.even(self.draw(request.block_size, request.blocks, request.rng), request.blocks)

    def _one(self, n: int, rng: np.random.Generator) -> Array:
        if hasattr(self.sampler, "rvs"):
            drawn = np.reshape(self.sampler.rvs(size=n, random_state=rng), (n, -1))
        else:
            drawn = self.sampler(rng, n) if self.rng_first else self.sampler(n, rng)
        X = as_points(drawn, "What the design's sampler gave")
        if len(X) != n or self.inputs not in (0, X.shape[1]):
            raise InputError(f"The design's sampler gave the shape {X.shape} for {n} rows. Return rows × inputs.")
        return X


class RegularGrid(Design):
    """Equal steps along each input, ends included. Test points are uniform."""

    fixed = True

    def __init__(self, domain: Array) -> None:
        self.population, self.inputs = Uniform(domain), len(domain)

    def check_size(self, n: int) -> None:
        if self._side(n) ** self.inputs != n:
            side = int(n ** (1 / self.inputs))
            raise InputError(
                f"A grid in {self.inputs} inputs cannot have {n} points. "
                f"Use n = {side**self.inputs} or {(side + 1) ** self.inputs}, or a random design."
            )

    def draw(self, n: int, sets: int, rng: np.random.Generator) -> Array:
        steps = np.linspace(0, 1, self._side(n)) if n > 1 else np.array([0.5])
        return np.tile(self.population.quantiles(product([steps] * self.inputs)), (sets, 1))

    def test_points(self, request: PointsRequest) -> TestPoints:
        return self.population.test_points(request)

    def _side(self, n: int) -> int:
        return round(n ** (1 / self.inputs))


class Given(Design):
    """The user's own points. Test points are uniform on the domain, or with no domain these same points."""

    fixed = True

    def __init__(self, points: Array, domain: Array | None) -> None:
        self.points, self.domain, self.inputs = points, domain, points.shape[1]

    def check_size(self, n: int) -> None:
        if n != len(self.points):
            raise InputError(f"The design has {len(self.points)} points, so n cannot be {n}. Leave n out.")

    def draw(self, n: int, sets: int, rng: np.random.Generator) -> Array:
        return np.tile(self.points, (sets, 1))

    def test_points(self, request: PointsRequest) -> TestPoints:
        return TestPoints.even(self.points) if self.domain is None else Uniform(self.domain).test_points(request)


class TableRows(Design):
    """Rows of the user's table, drawn with replacement.

    A fifth of them serve only for testing, or a model that remembers its rows would seem to have no bias.
    """

    exchangeable = True

    def __init__(self, X: Any) -> None:
        if row_count(X) < 5:
            raise InputError(f"X has {row_count(X)} rows. Give at least 5, as a fifth are kept for testing.")
        order = np.random.default_rng(0).permutation(row_count(X))
        self.X, self.inputs = X, int(np.prod(getattr(X, "shape", ())[1:]))
        self.tested, self.pool = np.split(order, [len(order) // 5])

    def draw(self, n: int, sets: int, rng: np.random.Generator) -> Any:
        return take(self.X, rng.choice(self.pool, sets * n))

    def draw_blocks(self, n: int, sets: int, generators: list[np.random.Generator]) -> tuple[Any, list[Any]]:
        # The user's container can give any rows, but may have no way to be joined.
        rows = [rng.choice(self.pool, sets * n) for rng in generators]
        return take(self.X, np.concatenate(rows)), [take(self.X, block) for block in rows]

    def test_points(self, request: PointsRequest) -> TestPoints:
        if len(self.tested) < request.blocks * request.block_size:
            return TestPoints.even(take(self.X, self.tested))
        return TestPoints.even(take(self.X, self.tested[: request.blocks * request.block_size]), request.blocks)


def as_points(given: Any, subject: str) -> Array:
    """Rows × inputs of finite numbers."""
    try:
        points = np.array(given, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.ndim not in (1, 2) or not points.size or not np.isfinite(points).all():
        raise InputError(f"{subject} is not an array of finite numbers, with a row for each point.")
    return points.reshape(len(points), -1)


def _takes_generator_first(sampler: Any) -> bool:
    try:
        signature = inspect.signature(sampler)
        signature.bind(0, 0)
    except (TypeError, ValueError):
        raise InputError(
            "A sampler takes a number of rows and a generator, as in lambda n, rng: rng.normal(size=(n, 3))."
        ) from None
    names = [*signature.parameters, ""][:2]
    return names[0] in ("rng", "generator", "random_state") or names[1] in ("n", "size")
