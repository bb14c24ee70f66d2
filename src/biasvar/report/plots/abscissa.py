"""Where a parameter's values go along an axis: to scale, on a log scale, or as categories."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from biasvar.core.arrays import Array
from biasvar.errors import InputError
from biasvar.learners.complexity import magnitudes
from biasvar.report.order import rising, sizes_of
from biasvar.report.plots import ticks
from biasvar.report.stories.story import spread
from biasvar.report.wording import setting, shortened

_LOG_FROM = 20
_LOG_IF_WIDENING = 6
_LETTERS_ACROSS = 52
_WRAP_FROM = 9
_MOST_SLANTED = 24
_HINTS = {1: "{}  (more complex →)", -1: "{}  (← more complex)", 0: "{}"}


@dataclass(frozen=True, eq=False)
class Abscissa:
    values: Sequence[Any]
    order: list[int]
    """The values' positions, from left to right."""
    x: Array
    """From left to right."""
    scale: str
    """ "linear", "log" or "category"."""

    @classmethod
    def of(cls, values: Sequence[Any], scale: str | None = None, name: str | None = None) -> "Abscissa":
        """`name` is the parameter's, and tells which of its numbers stand for no limit."""
        order, sizes = rising(values, name), sizes_of(values, name)
        numeric = all(map(_is_number, (*values, *(sizes or ()))))
        x = np.array([values[at] for at in order], dtype=float) if numeric else np.empty(0)
        if scale not in (None, "linear", "log", "category"):
            raise InputError(f"xscale must be 'linear', 'log' or 'category', not {scale!r}.")
        if scale in ("linear", "log") and (not numeric or (scale == "log" and x[0] <= 0)):
            raise InputError(f"These values cannot go on a {scale} axis. Leave xscale out.")
        scale = scale or (_scale_for(x) if numeric else "category")
        return cls(values, order, np.arange(len(order), dtype=float) if scale == "category" else x, scale)

    @property
    def joined(self) -> bool:
        """Whether neighbours have anything to do with each other, so that a line may join them."""
        return len(self.values) > 1 and magnitudes(self.values) is not None

    def place(self, position: int) -> float:
        return float(self.x[self.order.index(position)])

    def lay_out(self, ax: Axes, name: str, direction: int = 0, reach: float = -np.inf) -> None:
        """`reach` is the right end of anything drawn beyond the values."""
        ax.set_xlabel(_HINTS[direction * self.joined].format(shortened(name, 36)))
        low, high = self.x[0], max(self.x[-1], reach)
        if self.scale == "category":
            self._name_categories(ax)
        elif self.scale == "log":
            ax.set_xscale("log")
            margin = (high / low) ** 0.035 if high > low else 2
            ax.set_xlim(low / margin, high * margin)
            ticks.logarithmic(ax.xaxis, low, high * margin)
        else:
            margin = 0.035 * (high - low) or 1
            ax.set_xlim(low - margin, high + margin)
            whole = all(isinstance(value, Integral) for value in self.values)
            ticks.linear(ax.xaxis, whole, 13 if whole and high - low <= 12 and high < 100 else 7)

    def _name_categories(self, ax: Axes) -> None:
        names = [setting(self.values[at], 60) for at in self.order]
        widest = max(((len(left + right) + 1) // 2 for left, right in pairwise(names)), default=1)
        fitting = _LETTERS_ACROSS // (min(widest, _WRAP_FROM) + 1)
        # Values with an order can be told from their neighbours, so some may go unnamed. Others are slanted instead.
        shown = range(0, len(names), -(-len(names) // fitting)) if self.joined else spread(len(names), _MOST_SLANTED)
        if len(shown) <= fitting:
            width = max(_LETTERS_ACROSS // len(shown) - 1, _WRAP_FROM)
            labels = [textwrap.fill(shortened(names[at], 2 * width), width) for at in shown]
            ax.set_xticks(list(shown), labels)
        else:
            labels = [shortened(names[at], 22) for at in shown]
            ax.set_xticks(list(shown), labels, rotation=35, ha="right", rotation_mode="anchor")
        ax.set_xlim(-0.5, len(names) - 0.5)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))


def _scale_for(x: Array) -> str:
    steps = np.diff(np.unique(x))
    if len(steps) < 2:
        return "category"
    if x[0] > 0:
        widening = x[-1] >= _LOG_IF_WIDENING * x[0] and steps[-1] >= _LOG_IF_WIDENING * steps[0]
        return "log" if widening or x[-1] >= _LOG_FROM * x[0] else "linear"
    # A range such as 0, 0.01, 0.1, 1 fits neither scale: zero has no logarithm, and most of it would share one spot.
    return "category" if steps.max() >= _LOG_FROM * steps.min() else "linear"
