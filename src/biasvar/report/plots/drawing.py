"""From a kind of plot to the function that draws it, and the finish that they all get."""

import inspect
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes

from biasvar.core.result import Result
from biasvar.errors import InputError, suggestion
from biasvar.report.catalogue import checked_kind
from biasvar.report.escaping import one_line
from biasvar.report.plots import (
    bars,
    curves,
    reliability,
    selections,
    shift,
    stability,
    statistics,
    terms,
    theme,
    validation_grids,
    where,
)
from biasvar.report.plots.canvas import SIZE, add_legend, keep_literal
from biasvar.report.plots.simulations import Drawing, drawing_of
from biasvar.report.wording import counted, shortened
from biasvar.simulation.result import Simulation
from biasvar.tables.comparison_result import Comparison
from biasvar.tables.result import DataResult

Painter = Callable[..., str]
"""Takes the axes, the result and its own options, and says what it held fixed."""
_PAINTERS: dict[str, Painter] = {
    "advice": bars.advice,
    "differences": bars.differences,
    "errors": curves.errors,
    "gap": curves.gap,
    "learning": curves.learning,
    "pointwise": terms.pointwise,
    "test": shift.shift,
    "reliability": reliability.reliability,
    "repeats": curves.repeats,
    **selections.PAINTERS,
    **stability.PAINTERS,
    **statistics.PAINTERS,
    **where.PAINTERS,
}
_LONGEST_TITLE = 62


def plot(result: Result, kind: str | None = None, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw one of `kinds(result)` on `ax`, or on a new pyplot figure, and return the axes."""
    if ax is not None:
        if not isinstance(ax, Axes):
            raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
        return _draw(ax, result, checked_kind(result, kind), **options)
    from matplotlib import pyplot

    figure, new = pyplot.subplots(figsize=size_for(result), layout="constrained")
    try:
        return plot(result, kind, new, **options)
    except Exception:
        pyplot.close(figure)  # or a notebook would show it, empty, under the error
        raise


def _draw(
    ax: Axes, result: Result, kind: str, *, title: str | None = None, legend: bool = True, **options: Any
) -> Axes:
    drawing = drawing_of(result, kind, options) if isinstance(result, Simulation) else _whole(result, kind, options)
    painter, options = drawing.painter, drawing.options
    known = [*list(inspect.signature(painter).parameters)[2:], *drawing.own_options, "title", "legend"]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"This {kind!r} plot has no option {unknown[0]!r}. {suggestion(unknown[0], known)}")
    users_own = set(ax.get_children())
    with theme.painting():
        held = ", ".join(filter(None, [painter(ax, drawing.result, **options), *drawing.held]))
        ax.set_title(_title(result, held) if title is None else title, size="medium", pad=15)
        drawn = [artist for artist in ax.get_children() if artist not in users_own]
        theme.adapt(ax, drawn)
        finish(ax, legend)
        theme.adapt_legend(ax, drawn)
    return ax


def size_for(result: Result, usual: tuple[float, float] | None = None) -> tuple[float, float]:
    """Many models need a taller figure. Unless a `usual` size is given, large lettering needs a larger one."""
    scale = 1.0 if usual else max(theme.font_size() / theme.USUAL_FONT_SIZE, 1)
    (width, height), rows = usual or SIZE, len(result.decompositions) if isinstance(result, Comparison) else 0
    return scale * width, scale * max(height, 1.5 + 0.3 * rows)


def finish(ax: Axes, legend: bool = True) -> None:
    keep_literal([*ax.get_xticklabels(), *ax.get_yticklabels(), ax.xaxis.label, ax.yaxis.label, ax.title, *ax.texts])
    if legend:
        add_legend(ax)


def _whole(result: Result, kind: str, options: dict[str, Any]) -> Drawing:
    if result.kind == "validation_grid":
        return Drawing(validation_grids.PAINTERS[kind], result, options)
    if kind == "terms":
        return Drawing(bars.models if isinstance(result, Comparison) else bars.one_model, result, options)
    return Drawing(_PAINTERS[kind], result, options)


def _title(result: Result, held: str) -> str:
    model = "Models" if isinstance(result, Comparison) else shortened(one_line(result.provenance.model), 30)
    if isinstance(result, DataResult):
        lead, rest = (
            f"{model} for {shortened(one_line(result.target), 28)}",
            f"{result.task}, {counted(result.rows, 'rows')}",
        )
    else:
        lead, rest = f"{model} on {shortened(one_line(getattr(result, 'problem', '')), 42)}", held
    between = ", " if len(lead + rest) < _LONGEST_TITLE else "\n"
    return between.join(filter(None, [lead, rest]))
