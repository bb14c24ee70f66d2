"""The losses that split into bias, variance and noise.

Targets and predictions both have the shape (..., rows, outputs). An output is a regression target, or a
class: a label is then a one-hot row, and a known truth a row of probabilities.

Every loss splits the same way. The centre of many predictions is their mean in the loss's own coordinates,
the bias is the centre's divergence from the truth, and the variance is what single predictions lose beyond
that. For the Bregman divergences this is the decomposition of Wood et al. (JMLR, 2023); for the 0-1 loss it
gives the effects of James (Machine Learning, 2003), where the variance effect can be negative.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from scipy.special import softmax, xlogy
from scipy.stats import rankdata

from biasvar.core.arrays import Array
from biasvar.errors import InputError, suggestion

CLIP = 1e-6
"""The least probability, or Poisson mean, that a prediction is taken to give."""
_ROUNDING = 1e-6

Task: TypeAlias = Literal["regression", "classification"]
LossName: TypeAlias = Literal["squared", "poisson", "brier", "log", "zero-one"]
Elementwise: TypeAlias = Callable[[Array], Array]


@dataclass(frozen=True)
class Loss:
    """A loss that splits into bias, variance and noise. `Loss.from_generator` makes one from a convex function.

    Parameters
    ----------
    name : str
    divergence : function of (target, prediction)
        Both are (..., rows, outputs). It gives (..., rows): each row's loss beyond the least possible.
    to_dual, from_dual : functions of a prediction
        To the coordinates in which predictions are averaged, and back: for a Bregman divergence, the gradient of
        its generator and the inverse of that.
    task : {"regression", "classification"}

    Examples
    --------
    Squared error, written out:

    >>> import biasvar as bv
    >>> squared = bv.Loss("mine", lambda y, p: ((y - p) ** 2).mean(axis=-1), lambda p: p, lambda p: p)
    >>> sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.5)
    >>> bv.simulate(bv.Polynomial(3), sine, n=30, loss=squared).loss
    'mine'
    """

    name: str
    divergence: Callable[[Array, Array], Array]
    to_dual: Elementwise
    from_dual: Elementwise
    _: KW_ONLY
    task: Task = "regression"
    label: str = ""
    """The loss in words. By default its name."""
    metric: str = ""
    """The name of its mean as a score. By default its own."""
    quadratic: bool = False
    """Whether k / (k − 1) makes the variance of k predictions exactly unbiased."""
    hard: bool = False
    """Whether it judges the predicted class and not the probabilities."""
    clips: bool = False
    """Whether it is infinite for a prediction of zero, which is taken as `CLIP`."""
    bregman: bool = True
    """False for a metric that splits only into effects, and that cannot compare two predictions."""
    ranks: bool = False
    """Whether only the order of the predictions matters."""
    quantile: float | None = None
    """The quantile of the target that minimises it, if one does."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not all(map(callable, (self.divergence, self.to_dual, self.from_dual))):
            raise InputError("A Loss takes a name and three functions: divergence, to_dual and from_dual.")
        if self.task not in get_args(Task):
            raise InputError(f"task must be 'regression' or 'classification', not {self.task!r}.")
        object.__setattr__(self, "label", self.label or self.name)
        object.__setattr__(self, "metric", self.metric or self.name)

    @classmethod
    def from_generator(
        cls,
        name: str,
        generator: Elementwise,
        gradient: Elementwise,
        inverse_gradient: Elementwise,
        *,
        task: Task = "regression",
        domain: tuple[float, float] = (-np.inf, np.inf),
    ) -> Self:
        """The Bregman divergence φ(y) − φ(p) − φ′(p) · (y − p) of a convex function φ.

        Parameters
        ----------
        name : str
        generator, gradient, inverse_gradient : functions of an array, applied to each element
            φ, its derivative φ′, and the inverse of φ′.
        task : {"regression", "classification"}
            Several regression outputs are averaged. Classes are summed, with labels as probabilities of 0 and 1.
        domain : (low, high)
            Predictions are clipped to it.

        Returns
        -------
        Loss

        Examples
        --------
        The Gamma deviance, for a positive target:

        >>> import numpy as np
        >>> import biasvar as bv
        >>> gamma = bv.Loss.from_generator(
        ...     "gamma", lambda m: -2 * np.log(m), lambda m: -2 / m, lambda d: -2 / d, domain=(1e-6, np.inf)
        ... )
        >>> gamma.divergence(np.array([[2.0]]), np.array([[1.0]])).round(4).tolist()
        [0.6137]
        """
        bregman = _Bregman(generator, gradient, domain, np.mean if task == "regression" else np.sum)
        return cls(name, bregman.divergence, bregman.to_dual, inverse_gradient, task=task)

    @property
    def needs_probabilities(self) -> bool:
        return self.clips and self.task == "classification"

    def check_on(self, targets: Array, name: str) -> None:
        """Refuse targets (rows × outputs) outside the loss's domain, and functions that make no Bregman divergence."""
        mean = targets.mean(axis=0)
        guesses = np.stack([np.broadcast_to(mean, targets.shape), (mean + np.roll(targets, 1, axis=0)) / 2])
        with np.errstate(all="ignore"):
            losses = np.asarray(self.divergence(targets, guesses))
        if losses.shape != guesses.shape[:2]:
            raise InputError(
                f"The divergence of the loss {self.name!r} must give a value for each row, by reducing the last axis. "
                f"For predictions of shape {guesses.shape} it gave {losses.shape}."
            )
        if len(outside := np.flatnonzero(~np.isfinite(losses[0]))):
            raise InputError(
                f"The {self.label} is not defined for every value of the target {name!r}, such as "
                f"{targets[outside[0]].min():g}. Use a loss whose domain holds them all."
            )
        if self not in LOSSES.values() and not self._splits(targets, guesses):
            raise InputError(
                f"The loss {self.name!r} does not split into bias and variance. Its generator must be convex, and "
                "its other two functions must be the generator's gradient and the inverse of that gradient."
            )

    def _splits(self, targets: Array, guesses: Array) -> bool:
        """Whether mean loss = the centre's loss + the variance, with no term below zero."""
        centre = self.centre(guesses)
        error, variance = (self.divergence(side, guesses).mean(axis=0) for side in (targets, centre))
        rest = self.divergence(targets, centre)
        tolerance = _ROUNDING * np.abs(error).max()
        return bool(
            np.all(np.abs(error - rest - variance) <= tolerance) and min(rest.min(), variance.min()) >= -tolerance
        )

    def centre(self, predictions: Array) -> Array:
        """The central prediction, over the first axis."""
        return self.from_dual(self.to_dual(predictions).mean(axis=0))

    def disagreement(self, first: Array, second: Array) -> Array:
        """How far two predictions differ on each row."""
        if self.hard:
            return _regret(first, second)
        if self.ranks:
            first, second = (rankdata(side, axis=-2) / side.shape[-2] for side in (first, second))
        return self.divergence(first, second) if self.bregman else _squared(first, second)

    def bayes(self, probabilities: Array) -> Array:
        """Each row's expected loss when the true class probabilities are predicted."""
        labels = np.eye(probabilities.shape[-1])
        return sum(
            (probabilities[..., k] * self.divergence(label, probabilities) for k, label in enumerate(labels)),
            start=np.zeros(probabilities.shape[:-1]),
        )


@dataclass(frozen=True)
class _Bregman:
    generator: Elementwise
    gradient: Elementwise
    domain: tuple[float, float]
    over_outputs: Callable[..., Any]

    def to_dual(self, prediction: Array) -> Array:
        return self.gradient(np.clip(prediction, *self.domain))

    def divergence(self, target: Array, prediction: Array) -> Array:
        prediction = np.clip(prediction, *self.domain)
        tangent = self.generator(prediction) + self.gradient(prediction) * (target - prediction)
        return np.asarray(self.over_outputs(self.generator(target) - tangent, axis=-1))


def one_hot(codes: Array, classes: int) -> Array:
    return (codes[..., None] == np.arange(classes)).astype(float)


def brier_scale(classes: int) -> float:
    """scikit-learn halves the Brier score of two classes, so that it is the squared error of one."""
    return 0.5 if classes == 2 else 1.0


def _same(prediction: Array) -> Array:
    return prediction


def _sum_of_squares(target: Array, prediction: Array) -> Array:
    difference = prediction - target
    return np.einsum("...k,...k->...", difference, difference)


def _squared(target: Array, prediction: Array) -> Array:
    return _sum_of_squares(target, prediction) / prediction.shape[-1]


def _brier(target: Array, prediction: Array) -> Array:
    return _sum_of_squares(target, prediction) * brier_scale(prediction.shape[-1])


def _log_of_clipped(prediction: Array) -> Array:
    return np.log(np.maximum(prediction, CLIP))


def _log_probabilities(prediction: Array) -> Array:
    clipped = np.maximum(prediction, CLIP)
    return np.log(clipped / clipped.sum(axis=-1, keepdims=True))


def _normalised_exp(dual: Array) -> Array:
    return softmax(dual, axis=-1)


def _relative_entropy(target: Array, prediction: Array) -> Array:
    return (xlogy(target, target) - target * _log_probabilities(prediction)).sum(axis=-1)


def _poisson_deviance(target: Array, prediction: Array) -> Array:
    mean = np.maximum(prediction, CLIP)
    return 2 * (xlogy(target, target / mean) - target + mean).mean(axis=-1)


def _vote(prediction: Array) -> Array:
    """All weight on the leading class. A tie shares it, which is the mean over ways to break the tie."""
    leading = prediction >= prediction.max(axis=-1, keepdims=True) - 1e-12
    return leading / leading.sum(axis=-1, keepdims=True)


def decided(prediction: Array, hard: bool) -> Array:
    """Probabilities as they are or, if `hard`, as the class that they point to."""
    return _vote(prediction) if hard else prediction


def _regret(target: Array, prediction: Array) -> Array:
    return target.max(axis=-1) - (target * _vote(prediction)).sum(axis=-1)


_for_classes = partial(Loss, task="classification")
LOSSES = {
    loss.name: loss
    for loss in (
        Loss(
            "squared", _squared, _same, _same, label="mean squared error", metric="mean_squared_error", quadratic=True
        ),
        Loss(
            "poisson",
            _poisson_deviance,
            _log_of_clipped,
            np.exp,
            label="Poisson deviance",
            metric="mean_poisson_deviance",
            clips=True,
        ),
        _for_classes("brier", _brier, _same, _same, label="Brier score", metric="brier_score", quadratic=True),
        _for_classes(
            "log",
            _relative_entropy,
            _log_probabilities,
            _normalised_exp,
            label="log loss",
            metric="log_loss",
            clips=True,
        ),
        _for_classes(
            "zero-one", _regret, _vote, _vote, label="error rate", metric="error_rate", hard=True, bregman=False
        ),
    )
}
_BY_ANY_NAME = {
    **LOSSES,
    **{loss.metric: loss for loss in LOSSES.values()},
    **dict.fromkeys(("mse", "squared_error"), LOSSES["squared"]),
    **dict.fromkeys(("log-loss", "logloss"), LOSSES["log"]),
    **dict.fromkeys(("0-1", "zero_one"), LOSSES["zero-one"]),
}


def loss_named(name: str | Loss | None, task: str) -> Loss:
    """The loss of that name, or the user's own, checked against the task. `None` gives squared error or Brier."""
    if name is None:
        return LOSSES["squared" if task == "regression" else "brier"]
    loss = _BY_ANY_NAME.get(name) if isinstance(name, str) else name
    if not isinstance(loss, Loss):
        raise InputError(f"There is no loss named {name!r}. {suggestion(name, LOSSES)}")
    if loss.task != task:
        suited = " or ".join(repr(known.name) for known in LOSSES.values() if known.task == task)
        raise InputError(f"The loss {loss.name!r} is for {loss.task}, but this is {task}. Use {suited}.")
    return loss
