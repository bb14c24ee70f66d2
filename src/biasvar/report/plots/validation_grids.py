"""A validation curve over two parameters: as a heat map, and as a curve for each value of one of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from biasvar.core.arrays import Array
from biasvar.errors import InputError, suggestion
from biasvar.report import palette
from biasvar.report.plots import ticks
from biasvar.report.plots.abscissa import Abscissa
from biasvar.report.plots.canvas import Style, dress
from biasvar.report.plots.ordinate import Ordinate
from biasvar.report.plots.shading import colour_bar, shades
from biasvar.report.stories.grids import labels
from biasvar.report.stories.story import spread
from biasvar.report.wording import capital, like, setting
from biasvar.tables.grid_result import ValidationGrid

_PARTS = {"test": ("Test", palette.TEST), "train": ("Training", palette.TRAIN)}
_MOST_NAMED = 12
_MOST_NUMBERED = 8
"""Cells along either side, up to which each has room for its figure."""
_MOST_LINES = 8
_REACH = 3
"""The shades end this many times as far from the best score as the median is."""


@dataclass(frozen=True, eq=False)
class _Plane:
    """The two parameters with the most values. Any others are at their best for each cell."""

    across: Abscissa
    up: Abscissa
    names: tuple[str, str]
    direction: int
    points: Array
    """Up × across, in the order of drawing: each cell's position among the grid's combinations."""

    @classmethod
    def of(cls, grid: ValidationGrid, xscale: str | None) -> "_Plane":
        names, values = [*labels(grid.param_grid).values(), ""], [*grid.param_grid.values(), [" "]]
        x, y = sorted(range(len(names)), key=lambda axis: -len(values[axis]))[:2]
        positions = np.moveaxis(np.arange(len(grid.values)).reshape(*grid.shape, 1), (y, x), (0, 1))
        positions = positions.reshape(*positions.shape[:2], -1)
        errors = np.nan_to_num(grid.metric.sign * grid.to_frame()["test"].to_numpy(), nan=np.inf)
        errors[grid.best_index] = -np.inf
        points = np.take_along_axis(positions, errors[positions].argmin(axis=2, keepdims=True), axis=2)[..., 0]
        across, up = Abscissa.of(values[x], xscale, names[x]), Abscissa.of(values[y], "category", names[y])
        direction = list(grid.directions.values())[x]
        return cls(across, up, (names[x], names[y]), direction, points[np.ix_(up.order, across.order)])

    def row_name(self, row: int) -> str:
        return setting(self.up.values[self.up.order[row]], 20)


def heatmap(ax: Axes, grid: ValidationGrid, *, part: str = "test") -> str:
    if part not in _PARTS:
        raise InputError(f"A heat map has no part {part!r}. {suggestion(part, _PARTS)}")
    (name, colour), plane, sign = _PARTS[part], _Plane.of(grid, "category"), grid.metric.sign
    cells = grid.to_frame()[part].to_numpy()[plane.points]
    norm, scale = _readable_norm(cells, sign), shades(colour)
    edges = (np.arange(count + 1) - 0.5 for count in cells.shape[::-1])
    cmap = (scale if sign > 0 else scale.reversed()).with_extremes(bad=palette.NOISE)
    mesh = ax.pcolormesh(*edges, cells, cmap=cmap, norm=norm, edgecolors="white", linewidth=0.5 * (cells.size < 900))
    dress(ax, None)
    plane.across.lay_out(ax, plane.names[0], plane.direction)
    named = spread(len(cells), _MOST_NAMED)
    ax.set_yticks(named, list(map(plane.row_name, named)))
    ax.set_ylabel(plane.names[1])
    if max(cells.shape) <= _MOST_NUMBERED:
        _number_cells(ax, cells, sign * (norm(cells) - 0.5) > 0)
    marks = [("Simplest as good", grid.simplest_index, ":")] * (grid.simplest_index != grid.best_index)
    for label, point, line in [("Best", grid.best_index, "-"), *marks] * grid.has_effect:
        for row, column in np.argwhere(plane.points == point):
            look: Style = {"fill": False, "edgecolor": palette.INK, "linewidth": 1.8, "linestyle": line}
            ax.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, label=label, clip_on=False, zorder=4, **look))
    if np.isnan(cells).any():
        ax.plot([], [], "s", color=palette.NOISE, label="Failed")
    beyond = "max" if (cells > norm.vmax).any() else "min" if (cells < norm.vmin).any() else "neither"
    ticks.linear(colour_bar(ax, mesh, f"{name} {grid.metric.label}", extend=beyond).ax.yaxis)
    return ""


def _readable_norm(cells: Array, sign: int) -> Normalize:
    """Scores far worse than the typical one all get the darkest shade, so that the good ones can be told apart."""
    errors = sign * cells[np.isfinite(cells)]
    best, worst = errors.min(), errors.max()
    reach = min(_REACH * (np.median(errors) - best), worst - best) or worst - best or 1
    return Normalize(*sorted([sign * best, sign * (best + reach)]))


def _number_cells(ax: Axes, cells: Array, dark: Array) -> None:
    form = like(float(np.nanmin(np.abs(cells))) or 1, 3)
    for row, column in np.argwhere(np.isfinite(cells)):
        colour = "white" if dark[row, column] else palette.INK
        ax.text(column, row, form(cells[row, column]), ha="center", va="center", size="x-small", color=colour)


def errors(ax: Axes, grid: ValidationGrid, *, xscale: str | None = None, yscale: str | None = None) -> str:
    plane = _Plane.of(grid, xscale)
    cells = grid.to_frame()["test"].to_numpy()[plane.points]
    best_row, best_column = np.argwhere(plane.points == grid.best_index)[0]
    rows, up = spread(len(cells), _MOST_LINES, (int(best_row),)), Ordinate.of(cells, [], grid.metric, yscale)
    dress(ax)
    for row, colour in zip(rows, colormaps["viridis"](np.linspace(0, 0.85, len(rows))), strict=True):
        look: Style = {"color": colour, "markersize": 4, "linestyle": "-" if plane.across.joined else "none"}
        label = f" {plane.names[1]} = {plane.row_name(row)}" if plane.names[1] else None
        ax.plot(plane.across.x, up.near(cells[row]), marker="o", label=label, **look)
        up.point_beyond(ax, plane.across.x, cells[row], colour, figures=False)
    if grid.has_effect:
        ring: Style = {"markersize": 11, "markerfacecolor": "none", "color": palette.INK, "label": "Best"}
        ax.plot(plane.across.x[best_column], cells[best_row, best_column], "o", **ring)
    plane.across.lay_out(ax, plane.names[0], plane.direction)
    up.lay_out(ax, capital(f"test {grid.metric.label}"))
    return ""


PAINTERS: dict[str, Callable[..., str]] = {"heatmap": heatmap, "errors": errors}
