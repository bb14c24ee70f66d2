"""A learning problem whose truth is known."""

import copy
import inspect
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, Literal, Protocol, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from biasvar import limits
from biasvar.core.arrays import Array
from biasvar.core.containers import indexable
from biasvar.core.losses import LOSSES, Task
from biasvar.core.randomness import RandomState
from biasvar.errors import InputError, suggestion
from biasvar.learners.construction import Call
from biasvar.learners.protocol import Estimator
from biasvar.learners.source import Source, Undefined, python_source
from biasvar.simulation.design import (
    Design,
    Given,
    Independent,
    PointsRequest,
    RegularGrid,
    Sampled,
    TableRows,
    Uniform,
    as_points,
)
from biasvar.simulation.distributions import described, distribution_from, is_univariate, names_distribution
from biasvar.simulation.formula import Formula, constant
from biasvar.simulation.noise import Additive, Counts, Labels, Noise
from biasvar.simulation.truth import CheckedFunction, ClassWeights


class Distribution(Protocol):
    """One of SciPy's, with its parameters given."""

    def rvs(self, *args: Any, **kwargs: Any) -> Any: ...


Function: TypeAlias = Callable[[Any], Any]
Domain: TypeAlias = Sequence[float] | Sequence[Sequence[float]] | Array
Inputs: TypeAlias = (
    Literal["random", "grid"]
    | str
    | Distribution
    | Sequence[str | Distribution]
    | Callable[..., Any]
    | ArrayLike
    | Design
)

_TASKS = get_args(Task)
_POINTS_FOR_A_NOISE_LEVEL = 8192
_UNIFORM_DESIGNS = {"random": Uniform, "grid": RegularGrid}


class Problem:
    """A truth, where its inputs come from, and the noise on its targets.

    Parameters
    ----------
    truth : str, list of str or callable
        A formula in ``x``, or in ``x1``, ``x2``, …, or a function. For classes it gives the probability of
        class 1, or a matrix of probabilities. A list has a formula for each class, divided by their sum.
    domain : (low, high) or list of such pairs, optional
        With one pair a function gets a 1-D array, and with a list rows × inputs. One pair serves for all the
        inputs that a formula names. It does not cut off a distribution or a sampler, which need no domain.
    noise : float, str, callable or SciPy distribution
        A standard deviation; a formula or function of the inputs that gives one; a distribution such as
        ``"t(3)"``, which is shifted to a mean of zero; or ``"poisson"``, for counts.
    design : str, array, callable, SciPy distribution or list of distributions
        ``"random"`` (uniform), ``"grid"``, the points themselves, a distribution such as ``"norm(0, 1)"`` for
        all inputs or one for each, or ``sampler(n, rng)``.
    task : {"regression", "classification"}
    test_design : optional
        Where the test inputs come from, if not from where the training inputs do. It takes the forms of `design`,
        and a tuple ``(low, high)`` for uniform points in that interval.

    Attributes
    ----------
    inputs : int
    classes : int
        0 for regression.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3).sample(20)
    >>> X.shape
    (20, 1)
    """

    def __init__(
        self,
        truth: str | float | Sequence[str] | Function,
        domain: Domain | None = None,
        noise: float | str | Function | Distribution = 0,
        design: Inputs = "random",
        task: Task = "regression",
        *,
        test_design: Inputs | None = None,
    ) -> None:
        if task not in _TASKS:
            raise InputError(f"There is no task {task!r}. {suggestion(task, _TASKS)}")
        function, parsed = _function_from(truth, task), _parsed_noise(noise)
        named = max(getattr(part, "inputs", 0) if _is_formula(part) else 0 for part in (function, parsed))
        pairs = None if domain is None else _pairs_from(domain)
        listed = pairs is not None and np.ndim(np.asarray(domain)) == 2
        self.task = task
        self.design = _design_from(design, pairs, max(named, 1) if pairs is None or len(pairs) == 1 else len(pairs))
        self.inputs = self.design.inputs
        self.domain = None if pairs is None else _for_inputs(pairs, self.inputs)
        if named > self.inputs:
            raise InputError(f"A formula names x{named}, but the domain or design stops at x{self.inputs}. Extend it.")
        self.test_design = self.design if test_design is None else _test_design_from(test_design, pairs, self.inputs)
        flat = self.inputs == 1 and not listed and not isinstance(self.design, TableRows)
        self._truth = CheckedFunction(function, f"The truth {_shown(function)}", flat and not _is_formula(function))
        self.noise = _noise_from(parsed, task, flat)
        self.classes = self._truth_at_a_few_points().shape[1] if task == "classification" else 0
        self.name = _shown(function).strip("'")
        self._source = _source_of(truth, domain=domain, noise=noise, design=design, task=task, test_design=test_design)

    @classmethod
    def from_model(cls, fitted: Estimator, X: Any, noise: float | str | Function | Distribution = 0) -> Self:
        """A fitted model as the truth, on inputs drawn from the rows of `X`.

        A classifier's probabilities are the truth, and need no `noise`. A fifth of the rows are kept for testing.
        """
        model: Any = copy.deepcopy(fitted)
        if not hasattr(model, "predict"):
            raise InputError(f"from_model needs a fitted model, but {type(fitted).__name__} has no predict.")
        if hasattr(model, "classes_") and not hasattr(model, "predict_proba"):
            raise InputError(f"{type(fitted).__name__} gives no probabilities, so it cannot be the truth for classes.")
        classifies = hasattr(model, "predict_proba")
        truth = model.predict_proba if classifies else model.predict
        problem = cls(truth, None, noise, TableRows(copy.deepcopy(indexable(X))), _TASKS[classifies])
        problem._truth_at_a_few_points()
        problem.name = f"a fitted {type(fitted).__name__}"
        given = Undefined("the fitted model that is the truth", "fitted"), Undefined("the rows to draw from", "X")
        problem._source = python_source(Call("from_model", given, {"noise": noise}, owner=cls))
        return problem

    @property
    def shifted(self) -> bool:
        """Whether the test inputs have a design of their own."""
        return self.test_design is not self.design

    def with_noise(self, level: float) -> Self:
        """The same problem, with noise of the same shape whose standard deviation is `level`.

        Where the noise depends on the inputs, `level` is its root mean square over the training inputs.
        """
        if not isinstance(self.noise, Additive):
            source = "the true probabilities" if self.classes else "the Poisson distribution"
            raise InputError(f"This problem's noise comes from {source}, so it has no level to set. Leave noise out.")
        points = self.design.test_points(PointsRequest(_POINTS_FOR_A_NOISE_LEVEL, np.random.default_rng(0)))
        variance = self.noise.floor(points.X, np.zeros((len(points.weights), 1)), LOSSES["squared"]) @ points.weights
        scaled = copy.copy(self)
        uneven = variance > 0 and (callable(self.noise.scale) or self.noise.distribution is not None)
        scaled.noise = self.noise.times(level / np.sqrt(variance)) if uneven else Additive(level)
        scaled._source = python_source(Call("with_noise", (level,), owner=self))
        return scaled

    def truth(self, X: Any) -> Array:
        """The mean target at each row of `X`; for classes, rows × classes of probabilities."""
        values = self.expected(X if isinstance(self.design, TableRows) else as_points(X, "X"))
        return values if self.classes else values[:, 0]

    def sample(self, n: int, random_state: RandomState = 0) -> tuple[Any, Array]:
        """One training set: `X` as rows × inputs, and `y`, with classes counted from 0."""
        self.check_size(n)
        rng = np.random.default_rng(random_state)
        X = self.design.draw(n, 1, rng)
        return X, self.as_y(self.noise.targets(X, self.expected(X), rng))

    def expected(self, X: Any) -> Array:
        """The truth as the losses take it: rows × outputs."""
        return self._truth.means(X) if self.task == "regression" else self._truth.probabilities(X)

    def as_y(self, targets: Array) -> Array:
        """From the losses' form to the models'."""
        return targets.argmax(axis=-1) if self.classes else targets[..., 0]

    def check_size(self, n: Any) -> None:
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"n must be a whole number of training rows, from 1 up, not {n!r}.")
        limits.SAMPLE_CELLS.check(int(n) * max(self.inputs, self.classes), "A training set")
        self.design.check_size(int(n))

    def _truth_at_a_few_points(self) -> Array:
        design = self.design.population if isinstance(self.design, RegularGrid) else self.design
        return self.expected(design.draw(7, 1, np.random.default_rng(0)))

    def as_python(self) -> Source:
        return self._source

    def __repr__(self) -> str:
        return self._source.expression


def _is_formula(function: Any) -> bool:
    return isinstance(function, Formula | ClassWeights)


def _function_from(truth: Any, task: str) -> Any:
    if isinstance(truth, list | tuple) and len(truth) == 1:
        truth = truth[0]
    if isinstance(truth, str | Real):
        return Formula.parse(str(truth))
    if isinstance(truth, list | tuple) and truth:
        if task != "classification":
            raise InputError("Several formulas give the probabilities of classes. Set the task to classification.")
        return ClassWeights.parse(truth)
    if not callable(truth):
        raise InputError(f"The truth must be a formula, such as 'sin(pi*x)', or a function, not {truth!r}.")
    return truth


def _parsed_noise(noise: Any) -> Any:
    """The noise with any text read: a number, a formula or function, or a `Noise`."""
    if isinstance(noise, str) and noise.strip() == "poisson":
        return Counts()
    if is_univariate(noise) or (isinstance(noise, str) and names_distribution(noise)):
        return Additive(1.0, distribution_from(noise))
    if isinstance(noise, str):
        formula = Formula.parse(noise)
        return formula if formula.inputs else constant(noise, "The noise")
    return noise


def _noise_from(parsed: Any, task: str, flat: bool) -> Noise:
    if task == "classification":
        if not isinstance(parsed, Real) or parsed != 0:
            raise InputError("Classes take no noise: theirs comes from the true probabilities. Leave it out.")
        return Labels()
    if isinstance(parsed, Noise):
        return parsed
    if callable(parsed):
        return Additive(
            CheckedFunction(parsed, f"The noise {_shown(parsed)}", flat and not _is_formula(parsed)).deviations
        )
    if not isinstance(parsed, Real) or not 0 <= float(parsed) < 1e150:
        raise InputError(
            f"The noise must be a standard deviation from 0 up, a formula, a function or a distribution such as "
            f"'t(3)' or scipy.stats.t(3), not {parsed!r}."
        )
    return Additive(float(parsed))


def _pairs_from(domain: Any) -> Array:
    try:
        pairs = np.array(domain, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.shape[1:] != (2,) or not len(pairs) or not (pairs[:, 0] < pairs[:, 1]).all():
        raise InputError(f"The domain must be (low, high) with low < high, or a list of such pairs, not {domain!r}.")
    limits.COLUMNS.check(len(pairs), "The domain")
    return pairs


def _for_inputs(pairs: Array, inputs: int) -> Array:
    if len(pairs) not in (1, inputs):
        raise InputError(f"The domain has {len(pairs)} pairs for {inputs} inputs. Give one pair, or one for each.")
    return np.broadcast_to(pairs, (inputs, 2)).copy()


def _finite(pairs: Array | None, inputs: int) -> Array:
    if pairs is None or not np.isfinite(np.diff(pairs)).all():
        raise InputError("Uniform points need a finite domain. Give one, such as (-1, 1), or a design such as 'norm'.")
    return _for_inputs(pairs, inputs)


def _design_from(design: Any, pairs: Array | None, inputs: int) -> Design:
    if isinstance(design, Design):
        return design
    parts = list(design) if isinstance(design, list | tuple) else [design]
    word = parts[0].strip() if len(parts) == 1 and isinstance(parts[0], str) else None
    if word == "uniform" and pairs is not None:  # SciPy's would lie on (0, 1), whatever the domain.
        word = "random"
    if word in _UNIFORM_DESIGNS:
        return _UNIFORM_DESIGNS[word](_finite(pairs, inputs))
    if parts and all(isinstance(part, str) or is_univariate(part) for part in parts):
        distributions = [distribution_from(part, also=tuple(_UNIFORM_DESIGNS)) for part in parts]
        return Independent(distributions, inputs if len(parts) == 1 else len(parts))
    if callable(design) or hasattr(design, "rvs"):
        return Sampled(design)
    points = as_points(design, "The design")
    return Given(points, None if pairs is None else _finite(pairs, points.shape[1]))


def _test_design_from(design: Any, pairs: Array | None, inputs: int) -> Design:
    if isinstance(design, tuple) and len(design) == 2 and all(isinstance(end, Real) for end in design):
        return Uniform(_finite(_pairs_from(design), inputs))
    chosen = _design_from(design, pairs if isinstance(design, str) else None, inputs)
    if chosen.inputs != inputs:
        raise InputError(f"The test design has {chosen.inputs} inputs, but the design has {inputs}. Make them equal.")
    return chosen


def _shown(argument: Any, name: str = "f") -> str:
    """An argument as it could be typed, or else a name for it."""
    if is_univariate(argument):
        return described(argument)
    if callable(argument) and not _is_formula(argument):
        return str(getattr(argument, "__name__", name)).replace("<lambda>", name)
    text = repr(argument)
    return name if hasattr(argument, "shape") or " at 0x" in text or len(text) > 2100 else text


def _source_of(truth: Any, **options: Any) -> Source:
    parameters = inspect.signature(Problem).parameters
    given = {
        name: value
        for name, value in options.items()
        if not (isinstance(value, str | Real | None) and value == parameters[name].default)
    }
    return python_source(Call(Problem, (truth,), given, roles=("truth",)))
