"""The one interface behind which models are fitted."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from biasvar.data.sample import Sample
from biasvar.models.sweep import Sweep
from biasvar.stats.arrays import Array, Rows


class Declined(Exception):
    """A solver cannot match plain refits on these rows, which are then refitted."""


class Fitted(ABC):
    """The models that one training set gives: one for each value of the sweep."""

    declined: Collection[int] = ()
    """Positions of values that must be refitted after all. Their responses are ignored."""

    @abstractmethod
    def respond(self, method: str, X: Any) -> Array:
        """What `predict`, `predict_proba` or `decision_function` gives, with the values along a first axis.

        Classes are counted from 0 among those in the training set. `X` is never changed.
        """


class Solver(ABC):
    """Fits one model family on many training sets, for all values of a sweep, using the family's structure."""

    name: ClassVar[str]
    shares_sets: ClassVar[bool] = False
    """Whether work carries over between training sets, so that they should come in one batch."""

    def __init__(self, model: Any, sweep: Sweep, sample: Sample, training_sets: Sequence[Rows]) -> None:
        """`model` is the last step of any pipeline, and `sample.X` is what that step would get."""
        self.model, self.sweep, self.sample, self.training_sets = model, sweep, sample, training_sets

    @classmethod
    @abstractmethod
    def claims(cls, model: Any, sweep: Sweep) -> bool:
        """True only for an exact class, every setting of which is understood."""

    @abstractmethod
    def fit(self, index: int, seed: Any) -> Fitted:
        """Fit on `training_sets[index]`, with `seed` as the model's `random_state`, or raise `Declined`."""
