"""The one interface behind which models are fitted."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin, clone

from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.engine.failure import ModelFailure, models_code
from biasvar.engine.fitted import Fitted
from biasvar.engine.solvers.hat import Hat
from biasvar.learners.sweep import Sweep


class Declined(Exception):
    """A solver cannot match plain refits on these rows, which are then refitted."""


@contextmanager
def declining() -> Iterator[None]:
    """A failure of the model in here leaves the fits to be refitted, each to fail in its own words or not at all."""
    try:
        yield
    except ModelFailure:
        raise Declined from None


@dataclass(frozen=True, eq=False)
class Fresh:
    """How the refits of one training set would start."""

    seed: int
    """For the global generators."""
    random_state: Any
    """The model's own."""
    build: Callable[[int], Any]
    """Gives the unfitted model at a position of the sweep."""


class Solver(ABC):
    """Fits one model family on many training sets, for all values of a sweep, using the family's structure."""

    name: ClassVar[str]
    sweeps: ClassVar[Mapping[str | None, Callable[[Any], bool]]] = {}
    """The parameters that may be swept, each with a test of a value. None stands for no sweep."""
    free: ClassVar[Collection[str]] = ()
    """Settings that may have any valid value. All others, and so any that a release adds, must be at their default."""
    shares_sets: ClassVar[bool] = False
    """Whether work carries over between training sets, so that they should come in one batch."""
    shares_values: ClassVar[bool] = True
    """Whether one fit serves all values of a sweep. If not, each counts against a budget as its refit would."""
    takes_weights: ClassVar[bool] = True
    calls_the_model: ClassVar[bool] = False
    """Whether the model's own `fit` sees every setting, and so refuses those that are invalid."""
    features_to_compare_on: ClassVar[int] = 4
    """How many the table has on which the solver must match refits, under a release that it was not tested with."""

    def __init__(self, model: Any, sweep: Sweep, dataset: Dataset, training_sets: Sequence[Rows]) -> None:
        """`model` is the last step of any pipeline, and `dataset.X` is what that step would get."""
        if not self.reads_targets(model, dataset) or (dataset.weights is not None and not self.takes_weights):
            raise Declined
        self.model, self.sweep, self.dataset, self.training_sets = model, sweep, dataset, training_sets
        self.X = self.convert(dataset.X)

    @classmethod
    def claims(cls, model: Any, sweep: Sweep) -> bool:
        """Whether every setting of a model from one of the solver's families is understood."""
        if not cls.takes(sweep):
            return False
        kind: type = type(model)
        defaults = _defaults(kind)
        fixed = {name: value for name, value in model.get_params(deep=False).items() if name not in cls.free}
        fixed.pop(sweep.name, None)
        understood = all(name in defaults and _same(value, defaults[name]) for name, value in fixed.items())
        return understood and (cls.calls_the_model or _has_valid_settings(model))

    @classmethod
    def takes(cls, sweep: Sweep) -> bool:
        return sweep.name in cls.sweeps and all(map(cls.sweeps[sweep.name], sweep.values))

    @classmethod
    def share_of_last(cls, sweep: Sweep) -> float | None:
        """The share of a fit's work that goes into the sweep's last value. None unless that is exactly its refit."""
        return None

    @staticmethod
    def reads_targets(model: Any, dataset: Dataset) -> bool:
        """Whether the solver would take the targets as the model does: as classes, or as quantities."""
        return isinstance(model, ClassifierMixin) == (dataset.classes is not None)

    def convert(self, X: Any) -> Any:
        """The inputs as this solver works on them, which its `Fitted` must take too. May raise `Declined`."""
        return X

    def values_of(self, name: str) -> Sequence[Any]:
        """A setting's value at each position of the sweep."""
        return self.sweep.values if self.sweep.name == name else [getattr(self.model, name)] * len(self.sweep)

    def labels(self, rows: Rows) -> Array:
        """Targets for the model's own `fit`. Codes are quicker than labels, unless a setting names the labels."""
        y, classes = self.dataset.y[rows], self.dataset.classes
        return classes[y] if classes is not None and isinstance(self.model.class_weight, dict | list) else y

    @abstractmethod
    def fit(self, index: int, fresh: Fresh) -> Fitted:
        """Fit on `training_sets[index]`, or raise `Declined`. Any other error is a fault of the solver's."""


class Smoother(Solver):
    """A solver whose fits are linear in the targets, so that leaving a row out needs no new fit."""

    @abstractmethod
    def hats(self) -> Iterator[Hat | None]:
        """Each value's hat matrix on the whole sample, or None where that would not do. May raise `Declined`."""


def is_nothing(value: Any) -> bool:
    return value is None


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and 0 < int(value) < 2**31


def is_penalty(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < np.inf


def is_positive(value: Any) -> bool:
    return is_penalty(value) and value > 0


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return dict(kind().get_params(deep=False))


def _same(value: Any, default: Any) -> bool:
    if isinstance(value, float) and isinstance(default, float) and np.isnan(default):
        return bool(np.isnan(value))
    return value is default or (isinstance(value, str | Real) and bool(value == default))


def _has_valid_settings(model: Any) -> bool:
    """Whether the model fits four rows. One that does not is refitted, so that it complains in its own words."""
    X, y = np.array([[1.0], [2.0], [4.0], [7.0]]), np.array([0, 0, 1, 1])
    try:
        with models_code(), warnings.catch_warnings(action="ignore"):
            trial = clone(model)
            if getattr(trial, "random_state", 0) is None:
                trial.random_state = 0  # so that it draws nothing from the global generator
            trial.fit(X, y)
    except ModelFailure:
        return False
    return True
