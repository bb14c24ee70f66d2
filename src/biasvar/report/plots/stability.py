"""The prediction instability plot of Riley and Collins, and the chances that decisions flip."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm, to_rgba
from matplotlib.ticker import PercentFormatter

from biasvar.report import palette
from biasvar.report.plots import ticks
from biasvar.report.plots.canvas import Style, dress
from biasvar.report.stories.stability import subject
from biasvar.report.wording import capital
from biasvar.tables.stability_result import FRAGILE, Stability

_SHADES = LinearSegmentedColormap.from_list("others", [to_rgba(palette.VARIANCE, alpha) for alpha in (0.04, 0.9)])
_FLIP_BINS = np.linspace(0, 1, 21)


def instability(ax: Axes, result: Stability) -> str:
    ends, bands = result.edges[[0, -1]], pd.DataFrame(result.bands)
    dress(ax, grid=None)
    # Each column is shaded by its own counts, so that a rare prediction shows its scatter as a common one does.
    shares = np.ma.masked_equal(result.density / np.maximum(result.density.max(axis=1, keepdims=True), 1), 0)
    ax.pcolormesh(result.edges, result.edges, shares.T, cmap=_SHADES, norm=PowerNorm(0.6, 0, 1), rasterized=True)
    ax.plot(ends, ends, color=palette.INK, linewidth=1, label="No change")
    dashes: Style = {
        "color": palette.TEST,
        "linestyle": "--",
        "linewidth": 1.4,
        "marker": "_" if len(bands) < 3 else "",
    }
    ax.plot(bands["prediction"], bands["low"].clip(*ends), label="9 in 10 training sets", **dashes)
    ax.plot(bands["prediction"], bands["high"].clip(*ends), **dashes)
    if result.threshold is not None:
        ax.axvline(result.threshold, color=palette.MUTED, linestyle=":", linewidth=1, label="Threshold")
        ax.axhline(result.threshold, color=palette.MUTED, linestyle=":", linewidth=1)
    ax.set(xlim=ends, ylim=ends, xlabel=capital(subject(result)), ylabel="With another training set")
    for axis in (ax.xaxis, ax.yaxis):
        ticks.linear(axis, bins=5)
    return ""


def flips(ax: Axes, result: Stability) -> str:
    chances = result.columns["flip"]
    shares = np.histogram(chances, _FLIP_BINS.round(2))[0] / len(chances)
    starts, width = _FLIP_BINS[:-1].round(2), _FLIP_BINS[1]
    dress(ax)
    for bins, colour, label in (
        (starts < FRAGILE, palette.NOISE, "Steady"),
        (starts >= FRAGILE, palette.VARIANCE, "Fragile"),
    ):
        ax.bar(starts[bins] + width / 2, shares[bins], 0.9 * width, color=colour, label=label)
    ax.set(xlim=(0, min(max(chances.max() + width, 0.5), 1)), xlabel="Chance that the decision flips", ylabel="Rows")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ""


PAINTERS: dict[str, Callable[..., str]] = {"instability": instability, "flips": flips}
