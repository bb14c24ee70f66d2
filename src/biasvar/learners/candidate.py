"""Another model to try on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from biasvar.learners.learner import Learner

_LONG = 1e4


@dataclass(frozen=True, eq=False)
class Candidate:
    """A reference, one of the user's alternatives, or the user's model changed. It may sweep a setting."""

    kind: str
    """The kind of advice that it would be."""
    learner: Learner
    actions: tuple[str, ...]
    """What to tell the user to do, for each value of the learner's sweep. Empty for one that changes nothing."""
    setting: dict[str, Any] = field(default_factory=dict)
    """What sets it apart, besides the swept value."""
    fits_each: int = 1
    """How many fits of the user's model one fit of this takes: 0 for another model, and more for an ensemble."""
    name: str = ""
    """Of a reference, or of one of the user's alternatives."""
    must_beat_references: bool = False
    """Whether it is advice only if it also beats the references' blend."""
    boosts: bool = False
    """Whether its sweep counts rounds of boosting, so that the time of a fit grows with the last value."""
    selects_features: bool = False

    def at(self, positions: Sequence[int]) -> "Candidate":
        """With only some of its sweep's values."""
        return replace(self, learner=self.learner.at(positions), actions=tuple(self.actions[at] for at in positions))


def written(value: Any) -> str:
    """A setting's value as a person would type it: 3e+05, and not 300000.0."""
    if isinstance(value, float) and value >= _LONG and float(short := f"{value:.3g}") == value:
        return short
    return repr(value)
