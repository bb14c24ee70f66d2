"""Ticks that read as plain numbers, with no offset or shared factor to decode."""

from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis

from biasvar.report.wording import like, number

_MOST_DIGITS = 12


class _Even(ticker.Formatter):
    """All ticks share a unit, and the fewest decimals that give each its value."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x, 4)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        if len(values) < 2 or not 1e-4 <= largest < 1e7:
            return [short(value if abs(value) > 1e-9 * largest else 0) for value in values]
        step = abs(values[1] - values[0])
        places = next((at for at in range(-15, 18) if _is_whole(step * 10.0**at)), _MOST_DIGITS)
        form = like(largest, min(int(np.floor(np.log10(largest))) + 1 + places, _MOST_DIGITS))
        return ["0" if abs(value) < 1e-9 * step else form(value).replace("-", "−") for value in values]


def _is_whole(value: float) -> bool:
    return value > 0.99 and abs(value - round(value)) < 1e-4


def short(value: float, _position: float | None = None) -> str:
    """A tick on its own: 0.002, 50, 1.5e9."""
    digits = next(
        (
            digits
            for digits in range(1, _MOST_DIGITS)
            if np.isclose(float(f"{value:.{digits}g}"), value, rtol=1e-12, atol=0)
        ),
        4,
    )
    return number(value, digits)


def linear(axis: Axis, whole: bool = False, bins: int = 7) -> None:
    axis.set_major_locator(ticker.MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=4 - 2 * whole))
    axis.set_major_formatter(_Even())


def logarithmic(axis: Axis, low: float, high: float) -> None:
    decades = np.log10(high / low)
    if decades < 0.8:
        linear(axis, bins=5)
    else:
        steps = (1, 2, 5) if decades < 2.1 else (1, 3) if decades < 3.1 else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=7))
        axis.set_major_formatter(short)
    axis.set_minor_locator(ticker.NullLocator())
