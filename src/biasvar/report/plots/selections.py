"""A study of model selection: what each rule picks, what that costs, and what it claims."""

from collections.abc import Callable
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Z
from biasvar.core.metrics import Metric
from biasvar.report import palette
from biasvar.report.plots import ticks
from biasvar.report.plots.abscissa import Abscissa
from biasvar.report.plots.bar_rows import fit_axis, name_rows, readable, whisker
from biasvar.report.plots.canvas import Style, dress
from biasvar.report.plots.ordinate import Ordinate
from biasvar.report.stories.selections import regret_format, rule_names
from biasvar.report.wording import capital, count, parameter, percent
from biasvar.simulation.inference.tails import quantiles
from biasvar.simulation.selection.result import Selection

_TALLEST = 0.62
"""Of a row's height."""
_MOST_LABELLED = 14
_LEAST_LABELLED_SHARE = 0.03
_ZOOM, _MOST_TIMES_THE_BEST = 3, 6
"""The axis reaches so many times a typical value's rise above the least, but not past so many times the best."""
_LOG_FROM = 20
_MARKERS = "os^Dv"


def choices(ax: Axes, study: Selection) -> str:
    across = Abscissa.of(study.values, "category", study.param_name)
    shares = study.counts[:, across.order] / np.maximum(study.counts.sum(axis=1, keepdims=True), 1)
    name_rows(ax, rule_names(study), "")
    ax.grid(False)
    best = across.place(study.best_position)
    ax.axvspan(best - 0.5, best + 0.5, color=palette.RULE, alpha=0.6, linewidth=0, label="Best value", zorder=0)
    for row, own in enumerate(shares):
        base, heights = row + 0.36, _TALLEST * own / shares.max()
        ax.axhline(base, color=palette.NOISE, linewidth=0.6)
        ax.bar(across.x, -heights, 0.8, bottom=base, color=palette.TEST)
        labelled = own >= _LEAST_LABELLED_SHARE if len(own) <= _MOST_LABELLED else np.arange(len(own)) == own.argmax()
        for at in np.flatnonzero(labelled):
            words: Style = {"textcoords": "offset points", "ha": "center", "va": "bottom", "size": "x-small"}
            ax.annotate(percent(own[at]), (across.x[at], base - heights[at]), (0, 0.5), **words)
    across.lay_out(ax, parameter(study.param_name), study.direction)
    return _held(study)


def regret(ax: Axes, study: Selection) -> str:
    regrets = [Estimate.around(*pair) for pair in zip(study["regret"], Z * study["regret_se"], strict=True)]
    name_rows(ax, rule_names(study), f"{capital(study.loss_label)} above that of the best value")
    known = [own for own in regrets if np.isfinite(own.value)]
    limit = fit_axis(ax, readable(known, least=study.by_value["e_out"][study.best_position] / 10), room=0.2)
    ax.axvline(0, color=palette.INK, linewidth=0.9)
    for row, own in enumerate(regrets):
        shown = own.clipped(*ax.get_xlim())
        ax.barh(row, shown.value, 0.56, color=palette.TEST, alpha=0.45)
        whisker(ax, row, shown, regret_format(study)(own.value), limit)
    return _held(study)


def estimates(ax: Axes, study: Selection, *, xscale: str | None = None, yscale: str | None = None) -> str:
    across, suffix = Abscissa.of(study.values, xscale, study.param_name), "_median" * goes_by_medians(study)
    rules = dict(zip(study.rules, rule_names(study), strict=True))
    if "cv" in rules:
        rules.pop("one-se", None)  # Its scores are those of "cv".
    curves = {name: study.by_value[name + suffix][across.order] for name in ("e_out", *rules)}
    metric = Metric(study.loss, study.loss_label, greater_is_better=False, low=0)
    up = Ordinate.of(curves["e_out"], curves.values(), metric, yscale) if yscale else _near_the_best(curves)
    dress(ax)
    line = "-" if across.joined else "none"
    truth: Style = {"color": palette.INK, "linewidth": 2.6, "marker": None if across.joined else "_", "markersize": 18}
    ax.plot(across.x, up.near(curves["e_out"]), linestyle=line, label="True error", **truth)
    for (rule, name), colour, marker in zip(rules.items(), cycle(palette.CLASSES), cycle(_MARKERS)):
        look: Style = {"color": colour, "marker": marker, "markersize": 3.5, "linewidth": 1.1, "linestyle": line}
        ax.plot(across.x, up.near(curves[rule]), label=name, **look)
    up.point_beyond(ax, across.x, curves["e_out"], palette.INK)
    across.lay_out(ax, parameter(study.param_name), study.direction)
    up.lay_out(ax, capital(study.loss_label) + ", median" * bool(suffix))
    return _held(study)


def _near_the_best(curves: dict[str, Array]) -> Ordinate:
    """The rules differ where the curves are lowest, which the errors of values far too simple would flatten."""
    known = [curve[np.isfinite(curve)] for curve in curves.values() if np.isfinite(curve).any()]
    low, typical = min(map(np.min, known)), max(map(np.median, known))
    high = min(low + _ZOOM * (typical - low), max(map(np.max, known)), _MOST_TIMES_THE_BEST * known[0].min())
    size = max(high, known[0].min()) - low or 1
    return Ordinate(low - 0.07 * size, low + 1.07 * size)


def goes_by_medians(study: Selection) -> bool:
    return bool(study.by_value["heavy_tails"].any())


def claims(ax: Axes, study: Selection) -> str:
    name_rows(ax, rule_names(study), capital(study.loss_label))
    rows, ends = np.arange(len(study.rules)), []
    parts = {
        "Claimed by the rule": ("claimed", study.claimed_samples, palette.TRAIN, -0.14),
        "True, on new data": ("e_out", study.e_out_samples, palette.TEST, 0.14),
    }
    heavy = study["heavy_tails"].any()
    for label, (column, samples, colour, shift) in parts.items():
        low, median, high = quantiles(samples.T, [0.25, 0.5, 0.75])
        centre, error = (median, None) if heavy else (study[column], Z * study[f"{column}_se"])
        ax.hlines(rows + shift, low, high, colour, linewidth=7, alpha=0.22)
        look: Style = {"color": colour, "markersize": 5, "linewidth": 1.2, "label": label + ", median" * bool(heavy)}
        ax.errorbar(centre, rows + shift, xerr=error, fmt="o", **look)
        ends += [low, high, centre]
    least, most = np.nanmin(ends), np.nanmax(ends)
    if 0 < _LOG_FROM * least < most:
        ax.set_xscale("log")
        ticks.logarithmic(ax.xaxis, least, most)
    return _held(study)


def _held(study: Selection) -> str:
    return f"n = {count(study.n)}"


PAINTERS: dict[str, Callable[..., str]] = {
    "choices": choices,
    "regret": regret,
    "estimates": estimates,
    "claims": claims,
}
