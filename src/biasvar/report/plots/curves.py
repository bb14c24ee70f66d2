"""Training and test scores along a parameter, or along the training size."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from biasvar.core.arrays import Array
from biasvar.report import palette
from biasvar.report.course import BEST, ScoreCourse, Series, course_of, learning_course, learning_of, root
from biasvar.report.plots.abscissa import Abscissa
from biasvar.report.plots.canvas import Style, dress
from biasvar.report.plots.ordinate import Ordinate
from biasvar.report.stories.curves import last_point
from biasvar.report.wording import capital, setting, shortened
from biasvar.simulation.result import Simulation
from biasvar.tables.inference.forecast import MORE
from biasvar.tables.learning_result import LearningCurve

# Each part differs in more than colour, for print in grey.
_STYLES: dict[str, Style] = {
    "train": {"color": palette.TRAIN, "marker": "o", "markerfacecolor": "white", "zorder": 3},
    "test": {"color": palette.TEST, "marker": "o", "zorder": 4},
    "holdout": {"color": palette.HOLDOUT, "marker": "s", "linestyle": (0, (4, 1.5)), "zorder": 3},
    "gap": {"color": palette.INK, "marker": "o", "zorder": 3},
}
_MOST_MARKERS = 32
_MOST_LINES = 100
_MOST_FAINT_POINTS = 4000
_FORECAST_STEPS = 12


def errors(ax: Axes, result: Any, *, n: int | None = None, xscale: str | None = None, yscale: str | None = None) -> str:
    course = course_of(result, n)
    _draw(ax, course, Abscissa.of(course.values, xscale, course.name), _ordinate(course, yscale))
    return course.held


def learning(
    ax: Axes,
    result: Any,
    *,
    value: Any = BEST,
    forecast: bool = True,
    xscale: str | None = None,
    yscale: str | None = None,
) -> str:
    curve = learning_of(result)
    course = learning_course(result, value)
    if isinstance(curve, Simulation) or not (forecast and curve.can_forecast):
        _draw(ax, course, Abscissa.of(course.values, xscale, course.name), _ordinate(course, yscale))
        return course.held
    sizes, ahead = _forecast(curve)
    ahead = root(ahead) if course.is_root else ahead
    # On a linear axis the forecast would push what was measured into the first quarter.
    across, up = Abscissa.of(course.values, xscale or "log"), _ordinate(course, yscale, ahead)
    _draw(ax, course, across, up, reach=sizes[-1])
    if across.scale != "category":
        _draw_forecast(ax, curve, sizes, up.near(ahead))
    return course.held


def gap(
    ax: Axes,
    result: Any,
    *,
    n: int | None = None,
    value: Any = BEST,
    xscale: str | None = None,
    yscale: str | None = None,
) -> str:
    course = course_of(result, n, value)
    across = Abscissa.of(course.values, xscale, course.name)
    metric = replace(course.metric, greater_is_better=False, low=0, high=course.metric.high - course.metric.low)
    up = Ordinate.of(course.gap.mean, [np.zeros(1)], metric, yscale)
    _frame(ax, course, across, up, f"Gap in {shortened(course.metric.label, 28)}")
    ax.axhline(0, color=palette.NOISE, linewidth=1)
    _series(ax, replace(course.gap, label="How much worse test is than training"), "gap", across, up)
    mark_values(ax, course, across)
    return course.held


def repeats(
    ax: Axes,
    result: Any,
    *,
    n: int | None = None,
    value: Any = BEST,
    xscale: str | None = None,
    yscale: str | None = None,
) -> str:
    course = course_of(result, n, value)
    lines = {part: series.repeats for part, series in course.series.items() if series.repeats is not None}
    across, up = Abscissa.of(course.values, xscale, course.name), _ordinate(course, yscale, *map(_bulk, lines.values()))
    for part, scores in lines.items():
        most = min(_MOST_LINES, max(_MOST_FAINT_POINTS // len(across.x), 5))
        _faint_lines(ax, across, up.near(scores[:most, across.order]), _STYLES[part]["color"])
    bare = {part: replace(series, band=None) for part, series in course.series.items()}
    _draw(ax, replace(course, series=bare), across, up)
    ax.plot([], [], color=palette.MUTED, alpha=0.5, linewidth=0.7, label=course.repeat)
    return course.held


def mark_values(ax: Axes, course: ScoreCourse, across: Abscissa) -> None:
    for (name, position), dashes in zip(course.marks.items(), ("-", (0, (1, 2))), strict=False):
        label = f"{name}: {setting(course.values[position], 14)}"
        ax.axvline(across.place(position), color=palette.MUTED, linewidth=0.9, linestyle=dashes, zorder=2, label=label)


def _ordinate(course: ScoreCourse, scale: str | None, *more: Array) -> Ordinate:
    shown = [part for series in course.series.values() for part in (series.mean, series.band) if part is not None]
    floor = [np.array(course.floor[1:])] if course.floor else []
    sign = course.metric.sign
    worse = sign * np.fmax(sign * course.series["test"].mean, sign * course.series["train"].mean)
    return Ordinate.of(worse, [*shown, *floor, *more], course.metric, scale)


def _frame(ax: Axes, course: ScoreCourse, across: Abscissa, up: Ordinate, label: str, reach: float = -np.inf) -> None:
    dress(ax)
    across.lay_out(ax, course.name, course.direction, reach)
    up.lay_out(ax, label)


def _draw(ax: Axes, course: ScoreCourse, across: Abscissa, up: Ordinate, reach: float = -np.inf) -> None:
    _frame(ax, course, across, up, capital(shortened(course.metric.label, 36)), reach)
    for part, series in course.series.items():
        _series(ax, series, part, across, up)
    if course.median is not None:
        style: Style = {"linestyle": ":"} if across.joined else {"linestyle": "none", "marker": "_", "markersize": 14}
        ax.plot(across.x, up.near(course.median[across.order]), color=palette.TEST, label="Median test error", **style)
    if course.floor:
        ax.axhline(course.floor[1], color=palette.MUTED, linestyle=(0, (5, 3)), linewidth=1.1, label=course.floor[0])
    mark_values(ax, course, across)
    if (best := course.marks.get("Best")) is not None:
        ring: Style = {"marker": "o", "markersize": 11, "markerfacecolor": "none", "color": palette.INK, "zorder": 5}
        ax.plot(across.place(best), course.series["test"].mean[best], **ring)
    for x in across.x[np.isnan(course.series["test"].mean[across.order])][:_MOST_MARKERS]:
        style = {"rotation": 90, "ha": "center", "va": "center", "color": palette.MUTED, "size": "small"}
        ax.text(x, 0.5, "failed", transform=ax.get_xaxis_transform(), **style)


def _series(ax: Axes, series: Series, part: str, across: Abscissa, up: Ordinate) -> None:
    style: Style = {**_STYLES[part], "linewidth": 2, "markersize": 4.5}
    mean = series.mean[across.order]
    if not across.joined:
        style |= {"linestyle": "none", "markersize": 7}
    elif len(mean) > _MOST_MARKERS and np.isfinite(mean).all():
        style["markevery"] = len(mean) // 12
    ax.plot(across.x, up.near(mean), label=series.label, **style)
    if series.band is not None:
        low, high = up.near(series.band[:, across.order])
        if across.joined:
            ax.fill_between(across.x, low, high, color=style["color"], alpha=0.13, linewidth=0)
        else:
            ax.vlines(across.x, low, high, color=style["color"], alpha=0.3, linewidth=5)
    up.point_beyond(ax, across.x, mean, style["color"], figures=part in ("test", "gap"))


def _bulk(scores: Array) -> Array:
    """The range that holds nearly all single scores."""
    known = scores[np.isfinite(scores)]
    return np.quantile(known, [0.01, 0.97] if len(scores) > 20 else [0, 1]) if known.size else known


def _faint_lines(ax: Axes, across: Abscissa, scores: Array, colour: str) -> None:
    alpha = float(np.clip(1.3 / np.sqrt(len(scores)), 0.1, 0.4))
    x = np.broadcast_to(across.x, scores.shape)
    if across.joined:
        lines = LineCollection(list(np.stack([x, scores], axis=-1)), colors=colour, alpha=alpha, linewidths=0.6)
        ax.add_collection(lines, autolim=False)
    else:
        ax.plot((x + np.linspace(-0.15, 0.15, len(x))[:, None]).ravel(), scores.ravel(), ".", color=colour, alpha=alpha)


def _forecast(curve: LearningCurve) -> tuple[Array, Array]:
    """Sizes beyond those measured, and the value, low and high end at each."""
    last = curve.sizes[last_point(curve)]
    sizes = np.geomspace(last, max([MORE * last, *(n for n, _ in curve.forecasts)]), _FORECAST_STEPS)
    return sizes, np.array([(one.value, one.low, one.high) for one in map(curve.forecast, sizes)]).T


def _draw_forecast(ax: Axes, curve: LearningCurve, sizes: Array, ahead: Array) -> None:
    ax.axvspan(sizes[0], ax.get_xlim()[1], color=palette.RULE, alpha=0.35, linewidth=0, zorder=0)
    ax.plot(sizes, ahead[0], color=palette.TEST, linestyle=(0, (2, 1.5)), linewidth=2, label="Forecast")
    ax.fill_between(sizes, ahead[1], ahead[2], color=palette.TEST, alpha=0.08, linewidth=0)
    for n, score in curve.forecasts:
        ax.plot(n, score.value, "D", color=palette.TEST, markersize=5)
