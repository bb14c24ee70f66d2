"""From a simulation's options to its runs: the sizes, the noise levels, the method and the number of repeats."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from biasvar import limits
from biasvar.core.arrays import Array
from biasvar.core.losses import LOSSES, Loss, loss_named
from biasvar.errors import InputError, suggestion
from biasvar.learners.learner import Learner
from biasvar.simulation.design import Given, PointsRequest, Sampled, TableRows
from biasvar.simulation.fitting.linearity import why_not_exact
from biasvar.simulation.lineup import Lineup
from biasvar.simulation.problem import Problem

Method: TypeAlias = Literal["auto", "exact", "monte-carlo"]

_EXACT_POINTS_PER_ROW = 4
"""A fit such as neighbours' has a step between any two training points."""
_FEWEST_EXACT_POINTS, _MOST_EXACT_POINTS, _EXACT_POINTS_IN_SEVERAL_INPUTS = 1024, 4096, 8192
_QUADRATURE_POINTS, _SAMPLED_POINTS = 512, 2048
_POINTS_TO_CHECK_A_LOSS = 64


@dataclass(frozen=True)
class Precision:
    """The user's options for how the terms are computed."""

    method: Method = "auto"
    repeats: int | None = None
    tolerance: float | None = None
    test_points: int | None = None

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise InputError(f"There is no method {self.method!r}. {suggestion(self.method, get_args(Method))}")
        for name in ("repeats", "test_points"):
            count = getattr(self, name)
            if count is not None and not (_is_whole(count) and count >= 2):
                raise InputError(f"{name} must be a whole number from 2 up, not {count!r}.")
            object.__setattr__(self, name, count and int(count))
        limits.REPEATS.check(self.repeats or 0, "The simulation")
        if self.tolerance is not None and not (isinstance(self.tolerance, Real) and float(self.tolerance) > 0):
            raise InputError(f"tolerance must be a standard error above 0, not {self.tolerance!r}.")


@dataclass(frozen=True, eq=False)
class RunPlan:
    """Every learner is run at every size on every problem, and all see the same training sets."""

    problems: dict[float | None, Problem]
    """By noise level, rising. The one key is None if the noise is the problem's own."""
    sizes: tuple[int, ...]
    lineup: Lineup
    learners: list[Learner]
    order: Array
    """Where each of the lineup's entries stands among the learners' values, laid end to end."""
    loss: Loss
    precision: Precision
    seed: int

    @classmethod
    def of(
        cls,
        problem: Problem,
        lineup: Lineup,
        sizes: tuple[int, ...],
        noise: float | Iterable[float] | None,
        loss: str | Loss | None,
        precision: Precision,
        seed: int,
    ) -> "RunPlan":
        learners, order = lineup.learners()
        for learner in learners:
            _check_task(learner, problem)
        problems: dict[float | None, Problem] = {None: problem}
        if noise is not None:
            problems = {level: problem.with_noise(level) for level in _noise_levels(noise)}
        limits.VALUES.check(len(problems) * len(sizes), "The grid of sizes and noise levels")
        plan = cls(problems, sizes, lineup, learners, order, _loss(loss, lineup, problem), precision, seed)
        if precision.method == "exact" and not plan.exact:
            obstacle = next(filter(None, plan._obstacles.values()))
            raise InputError(f"There is no exact method here: {obstacle}. Leave the method out, to sample instead.")
        return plan

    @cached_property
    def exact(self) -> bool:
        return self.precision.method != "monte-carlo" and not any(self._obstacles.values())

    def is_linear(self, learner: Learner, n: int) -> bool:
        """Whether the fit has a closed form."""
        return self._obstacles[learner, n] is None

    @property
    def test_points(self) -> int:
        """How many to begin with."""
        problem = next(iter(self.problems.values()))
        if self.precision.test_points is not None:
            return self.precision.test_points
        if self.exact and problem.inputs == 1:
            return min(max(_EXACT_POINTS_PER_ROW * self.sizes[-1], _FEWEST_EXACT_POINTS), _MOST_EXACT_POINTS)
        if self.exact:
            return _EXACT_POINTS_IN_SEVERAL_INPUTS
        by_quadrature = problem.inputs == 1 and not isinstance(problem.test_design, Sampled | TableRows)
        return _QUADRATURE_POINTS if by_quadrature else _SAMPLED_POINTS

    @cached_property
    def _obstacles(self) -> dict[tuple[Learner, int], str | None]:
        problem = next(reversed(self.problems.values()))
        return {(one, n): why_not_exact(problem, one, self.loss, n) for one in self.learners for n in self.sizes}


def checked_sizes(n: Any, problem: Problem) -> tuple[int, ...]:
    """Rising. Sizes in a list are rounded, since np.linspace and np.geomspace give fractions."""
    if n is None and isinstance(problem.design, Given):
        n = len(problem.design.points)
    if _is_list(n):
        sizes = [
            round(size) if isinstance(size, Real) and 1 <= float(size) < np.inf else size for size in _listed(n, "n")
        ]
    else:
        sizes = [int(n) if _is_whole(n) else n]
    for size in sizes or [n]:
        problem.check_size(size)
    return tuple(sorted(set(map(int, sizes))))


def _noise_levels(noise: Any) -> list[float]:
    levels = _listed(noise, "noise") if _is_list(noise) else [noise]
    if not levels or not all(isinstance(level, Real) and 0 <= float(level) < 1e150 for level in levels):
        raise InputError(
            f"noise must be a list of standard deviations from 0 up, such as [0.1, 0.3, 1], not {noise!r}. "
            "The shape of the noise belongs to the Problem."
        )
    return sorted(set(map(float, levels)))


def _is_list(given: Any) -> bool:
    return np.iterable(given) and not isinstance(given, str)


def _listed(given: Iterable[Any], name: str) -> list[Any]:
    values = list(islice(given, limits.VALUES.most + 1))
    limits.VALUES.check(len(values), name)
    return values


def _is_whole(number: Any) -> bool:
    return isinstance(number, Integral) or (isinstance(number, Real) and float(number).is_integer())


def _check_task(learner: Learner, problem: Problem) -> None:
    if learner.task not in (None, problem.task):
        raise InputError(
            f"{learner.name} is for {learner.task}, but the problem is {problem.task}. "
            "Change the model, or the problem's task."
        )


def _loss(given: str | Loss | None, lineup: Lineup, problem: Problem) -> Loss:
    # The Brier score would be unfair to a model that gives only classes, beside one that gives probabilities.
    mixed = problem.classes and len({one.learner.offers("predict_proba") for one in lineup.contenders}) > 1
    loss = loss_named("zero-one" if given is None and mixed else given, problem.task)
    if loss not in LOSSES.values():
        rng = np.random.default_rng(0)
        X = problem.design.test_points(PointsRequest(_POINTS_TO_CHECK_A_LOSS, rng)).X
        loss.check_on(problem.noise.targets(X, problem.expected(X), rng), problem.name)
    return loss
