"""An error as people read it: squared error as its root, in the target's units, and 1 − AUC as the AUC."""

import math
import re
from dataclasses import dataclass
from typing import Self

from biasvar.core.estimate import Estimate
from biasvar.core.number_formats import MISSING, Format, like, number

_ROOTED = ("mean squared error", "RMSE")
_PERCENTAGES = ("error rate", "balanced error rate", "accuracy", "balanced accuracy", "mean absolute percentage error")
_DIGITS, _MOST_DIGITS = 3, 7
_FAR_LARGER = 30
"""The decimals of a figure would be false precision in one that is this many times its size."""


@dataclass(frozen=True)
class Reading:
    name: str
    is_root: bool = False
    is_score: bool = False
    """Whether it is one less the error."""

    @classmethod
    def of(cls, label: str) -> Self:
        """From a loss or a metric in words."""
        if label == _ROOTED[0]:
            return cls(_ROOTED[1], is_root=True)
        name = label.removeprefix("1 − ")
        # A name that ended in a number would run into the figure that follows it.
        shown = "RMSE" if name == "root mean squared error" else re.sub(r" at ([\d.]+)$", r" (q = \1)", name)
        return cls(shown, is_score=name != label)

    def value(self, error: float) -> float:
        return math.sqrt(max(error, 0)) if self.is_root else 1 - error if self.is_score else error

    def estimate(self, error: Estimate) -> Estimate:
        return Estimate(self.value(error.value), *sorted(map(self.value, (error.low, error.high))))

    def gain(self, gain: Estimate) -> Estimate:
        """From a share of the error to one of what is read: 53% less squared error is an RMSE that is 31% smaller."""
        return Estimate(*(1 - self.value(1 - end) for end in vars(gain).values())) if self.is_root else gain

    def format(self, error: float, *others: float) -> Format:
        """For values as they are read, with enough digits to tell that of `error` from those of the `others`."""
        own, apart = self.value(error), [self.value(other) for other in (*others, *[0.0] * self.is_score)]
        forms = (self._format(own, digits) for digits in range(_DIGITS, _MOST_DIGITS + 1))
        telling = (form for form in forms if all(form(other) != form(own) for other in apart))
        return next(telling, self._format(own, _DIGITS))

    def show(self, *errors: float) -> list[str]:
        """The errors as they are read, in the format of the least."""
        least, *others = sorted(errors)
        form = self.format(least, *others)
        return [form(self.value(error)) for error in errors]

    def _format(self, value: float, digits: int) -> Format:
        if self.name in _PERCENTAGES:
            return lambda share: f"{share:z,.{digits - 2}%}" if math.isfinite(share) else MISSING
        reference = 0.5 if self.is_score and abs(value) <= 1 else value
        usual = like(reference, digits)
        return lambda other: number(other, digits) if abs(other) > _FAR_LARGER * abs(reference) else usual(other)
