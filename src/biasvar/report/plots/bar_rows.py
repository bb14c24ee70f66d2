"""The parts of a chart of horizontal bars: named rows, stacked terms and intervals."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from biasvar.core.estimate import Estimate
from biasvar.report import palette
from biasvar.report.plots import ticks
from biasvar.report.plots.canvas import Style, dress, halo
from biasvar.report.wording import Format, like, percent

Terms = list[tuple[str, str, Estimate]]
"""Each term's key in the palette, its label and its size."""
_HEIGHT = 0.56
_FAR = 6
"""A model with this many times the median error runs off the axis, so that the others can be read."""


def error_and_terms(
    ax: Axes, error: Estimate, terms: Terms, label: str, words: Callable[[str, float, Format], str] | None = None
) -> None:
    """The error as a stack of its terms, and below it each term alone. `words` gives a term's figure."""
    form = like(error.value, 3)
    name_rows(ax, ["Error", *(name for _, name, _ in terms)], label)
    stack(ax, 0, terms)
    whisker(ax, 0, error, form(error.value))
    for row, (term, _, part) in enumerate(terms, 1):
        ax.barh(row, part.value, _HEIGHT, color=palette.TERMS[term])
        figure = form(part.value) if words is None else words(term, part.value, form)
        has_share = error.value > 0 and figure == form(part.value)
        whisker(ax, row, part, figure + (f"  ({percent(part.value / error.value)})" if has_share else ""))
    fit_axis(ax, [error, *(part for _, _, part in terms)], room=0.3)


def name_rows(ax: Axes, names: Sequence[str], label: str) -> None:
    dress(ax, "x")
    ax.set_yticks(range(len(names)), names)
    ax.tick_params(axis="y", length=0)
    # A lone bar would otherwise fill the whole height.
    spare = max(3 - len(names), 0) / 2
    ax.set(xlabel=label, ylim=(len(names) - 0.4 + spare, -0.6 - spare))
    ticks.linear(ax.xaxis, bins=6)


def stack(ax: Axes, row: int, terms: Terms, labelled: bool = False) -> None:
    """A term below zero goes to the left of zero."""
    ends = {True: 0.0, False: 0.0}
    for term, label, part in terms:
        side = part.value >= 0
        ax.barh(row, part.value, _HEIGHT, left=ends[side], color=palette.TERMS[term], label=label if labelled else None)
        ends[side] += part.value


def stack_cut_short(ax: Axes, row: int, terms: Terms, words: str, limit: float) -> None:
    """A stack too long for the axis, drawn with a break and shrunk to end at `limit`. Its parts keep their shares."""
    shrink = limit / sum(max(part.value, 0) for _, _, part in terms)
    stack(ax, row, [(term, label, Estimate.around(shrink * part.value, 0)) for term, label, part in terms])
    for x in (0.93 * limit, 0.96 * limit):
        ax.plot(
            [x + 0.01 * limit, x - 0.01 * limit], [row - _HEIGHT / 2, row + _HEIGHT / 2], color="white", linewidth=2
        )
    whisker(ax, row, Estimate.around(limit, 0), words)


def whisker(ax: Axes, row: float, value: Estimate, words: str, limit: float = np.inf) -> None:
    if value.high > value.low:
        ax.plot([value.low, value.high], [row, row], color=palette.INK, linewidth=1.1, marker="|", zorder=4)
    end = float(np.nanmax([value.high, value.value, 0]))
    style: Style = {"textcoords": "offset points", "va": "center", "size": "small", **halo()}
    if end > limit:
        ax.annotate(f"{words} →", (1, row), (-4, 0), xycoords=ax.get_yaxis_transform(), ha="right", **style)
    else:
        ax.annotate(words, (end, row), (7, 0), **style)


def readable(values: list[Estimate], least: float = 0) -> list[Estimate]:
    typical = max(float(np.quantile([value.value for value in values], 0.5, method="lower")), least)
    return [value for value in values if value.value <= _FAR * typical or typical <= 0]


def fit_axis(ax: Axes, values: list[Estimate], room: float, margin: float = 0) -> float:
    """Fit the axis to `values`, with `room` for their labels. Gives the largest end that it was fitted to."""
    ends = [0, *(end for value in values for end in (value.low, value.value, value.high) if np.isfinite(end))]
    low, high = min(ends), max(ends)
    width = high - low or 1
    ax.set_xlim(low - margin * width, high + room * width)
    return high
