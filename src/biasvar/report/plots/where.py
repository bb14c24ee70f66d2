"""Where a diagnosis's error is: its segments, the effects that it misses, and suspect labels."""

from collections.abc import Callable
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from biasvar.errors import InputError
from biasvar.report import palette
from biasvar.report.escaping import one_line
from biasvar.report.plots import ticks
from biasvar.report.plots.bar_rows import fit_axis, name_rows, whisker
from biasvar.report.plots.canvas import dress, halo
from biasvar.report.wording import capital, percent, shortened
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.locating.causes import CAUSES

_LONGEST_RULE, _LONGEST_NAME = 58, 18


def segments(ax: Axes, diagnosis: Diagnosis) -> str:
    found = diagnosis.segments
    bars = [*((one.description, one.terms) for one in found), ("All rows outside the first", found[0].other_terms)]
    name_rows(ax, [""] * len(bars), capital(found[0].loss_label))
    for row, (words, terms) in enumerate(bars):
        left = 0.0
        for term in palette.STACKED:
            size, label = terms[CAUSES.index(term)], None if row else capital(term)
            ax.barh(row + 0.14, size, 0.34, left=left, color=palette.TERMS[term], label=label)
            left += size
        rule = shortened(one_line(words), _LONGEST_RULE)
        ax.annotate(rule, (0, row - 0.05), (4, 3), textcoords="offset points", va="bottom", size="small", **halo())
    for row, one in enumerate(found):
        whisker(ax, row + 0.14, one.error, f"{percent(one.row_share)} of rows")
    fit_axis(ax, [one.error for one in found], room=0.3)
    return ""


def missed(ax: Axes, diagnosis: Diagnosis, effect: int = 0) -> str:
    """`effect` is a position in `diagnosis.missed`."""
    if effect not in range(len(diagnosis.missed)):
        raise InputError(f"effect must be a position in missed, from 0 to {len(diagnosis.missed) - 1}, not {effect!r}.")
    found = diagnosis.missed[effect]
    dress(ax)
    ax.axhline(0, color=palette.INK, linewidth=0.9)
    along = found.positions or range(len(found.points[0]))
    names = (
        [f"{_short(found.columns[1])}: {_short(point)}" for point in found.points[1]] if found.points[1:] else [None]
    )
    colours = cycle((palette.BIAS, *palette.CLASSES))
    for line, name, colour in zip(found.shape, names, colours, strict=False):
        ax.plot(
            along, line, marker="o", markersize=4, color=colour, label=name, linestyle="-" if found.positions else ":"
        )
    if found.positions:
        ticks.linear(ax.xaxis, bins=6)
    else:
        ax.set_xticks(along, list(map(_short, found.points[0])), rotation=45, ha="right", size="small")
    ticks.linear(ax.yaxis, bins=6)
    what = _short(found.output or diagnosis.target)
    subject = f"probability of {what}" if diagnosis.task == "classification" else what
    ax.set(xlabel=shortened(one_line(found.columns[0]), _LONGEST_RULE), ylabel=f"Missed {subject}")
    return ""


def labels(ax: Axes, diagnosis: Diagnosis) -> str:
    check = diagnosis.label_check
    assert check is not None
    dress(ax)
    ax.stairs(check.chances, np.arange(len(check.rows) + 1), fill=True, color=palette.NOISE, label="Worth a look")
    likely = check.chances[: check.likely]
    words = f"{'Probably wrong' if check.is_clear else 'Most suspect'}: {len(likely):,}"
    if likely:
        ax.stairs(likely, np.arange(len(likely) + 1), fill=True, color=palette.TEST, label=words)
    ax.set(xlabel="Rows, the most suspect first", ylabel="Chance that the label is wrong")
    ax.set(xlim=(0, len(check.rows)), ylim=(0, 1.02))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ""


def _short(text: str) -> str:
    return shortened(one_line(text), _LONGEST_NAME)


PAINTERS: dict[str, Callable[..., str]] = {"segments": segments, "missed": missed, "labels": labels}
