"""A simulation's errors as heat maps: over n and a parameter, over two parameters, and between two models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Colormap, LinearSegmentedColormap, LogNorm, Normalize, SymLogNorm

from biasvar.core.arrays import Array
from biasvar.errors import InputError, suggestion
from biasvar.report import palette
from biasvar.report.contrast import Contrast
from biasvar.report.course import size_position
from biasvar.report.order import rising
from biasvar.report.plots import ticks
from biasvar.report.plots.abscissa import Abscissa
from biasvar.report.plots.canvas import dress, legend_label
from biasvar.report.plots.shading import colour_bar, shades
from biasvar.report.slices import alike, anchor, best_of, fixed_words, gridded_model, only_size, varying
from biasvar.report.stories.story import spread
from biasvar.report.wording import count, number, parameter, setting, shortened, term_names
from biasvar.simulation.result import Simulation

_FAR = 5
_MOST_ROWS_NAMED = 12
_MOST_CELLS_OUTLINED = 900
_MOST_COLUMNS_WRITTEN, _MOST_ROWS_WRITTEN = 9, 12
_LEAST_RATIO_SHADED, _MOST_RATIO_SHADED = 1.05, 4
"""The darkest shade stands for the largest ratio of two errors, but within these."""
_SIZE_NAME = "Training points, n"


def by_size(ax: Axes, study: Simulation, *, term: str = "e_out") -> str:
    across = Abscissa.of(study.values, "category", study.param_name)
    _errors(ax, study, term, np.s_[:, across.order])
    across.lay_out(ax, parameter(study.param_name), study.direction)
    _name_rows(ax, [count(n) for n in study.sizes], _SIZE_NAME)
    best = [np.nan if position is None else across.place(position) for position in study.best_positions]
    line = "o-" if across.joined else "o"
    ax.plot(
        best, range(len(best)), line, color=palette.INK, markerfacecolor="white", linewidth=1.2, label="Best at each n"
    )
    return ""


def grid(
    ax: Axes,
    study: Simulation,
    *,
    n: int | None = None,
    term: str = "e_out",
    model: str | None = None,
    at: Mapping[str, Any] | None = None,
) -> str:
    study = only_size(study, size_position(study, n))
    centre = anchor(study, model or gridded_model(study) or None, at)
    pinned = {parameter(name) for name in at or ()}
    names = varying(study, alike(study, centre, list(study.settings_at(centre))))
    names = [name for name in names if parameter(name) not in pinned][:2]
    if len(names) < 2:
        raise InputError("A grid needs two parameters that vary. Choose another model, or fix fewer with at.")
    first, second = (alike(study, centre, [name]) for name in names)
    across = Abscissa.of([study.settings_at(position)[names[0]] for position in first], "category", names[0])
    values = [study.settings_at(position)[names[1]] for position in second]
    rows = rising(values, names[1])
    positions = np.array([alike(study, second[row], names[:1]) for row in rows])[:, across.order]
    _errors(ax, study, term, (0, positions))
    across.lay_out(ax, parameter(names[0]), dict(study.directions).get(names[0], 0))
    _name_rows(ax, [setting(values[row], 14) for row in rows], shortened(parameter(names[1]), 30))
    row, column = np.argwhere(positions == best_of(study, positions.ravel().tolist()))[0]
    ax.plot(column, row, "o", color=palette.INK, markerfacecolor="white", markersize=8, label="Least test error")
    return ", ".join(filter(None, [fixed_words(study, centre, names), f"n = {count(study.sizes[0])}"]))


def differences(ax: Axes, study: Simulation, *, between: Sequence[Any] | None = None) -> str:
    contrast = Contrast.of(study, between)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(contrast.first == contrast.second, 1, contrast.first / contrast.second)
        depth = float(
            np.clip(np.nanmax(np.abs(np.log(ratios)), initial=0), *np.log([_LEAST_RATIO_SHADED, _MOST_RATIO_SHADED]))
        )
        cells = np.clip(np.log(ratios), -depth, depth)
    first, second = palette.CONTRAST
    colours = LinearSegmentedColormap.from_list("contrast", [first, "#FBFBFB", second])
    _mesh(ax, np.where(contrast.tied, 0, cells), colours, SymLogNorm(depth / 10, vmin=-depth, vmax=depth))
    Abscissa.of(study.sizes, "category").lay_out(ax, _SIZE_NAME)
    _name_rows(
        ax, [setting(level) for level in study.noise_levels], "Noise, standard deviation" if study.by_noise else ""
    )
    if cells.shape[0] <= _MOST_ROWS_WRITTEN and cells.shape[1] <= _MOST_COLUMNS_WRITTEN:
        for (row, column), ratio in np.ndenumerate(ratios):
            words = (
                "tied"
                if contrast.tied[row, column]
                else ""
                if np.isnan(ratio)
                else number(ratio, 3 if 0.1 <= ratio < 100 else 2)
            )
            ax.text(column, row, words, ha="center", va="center", size="x-small", color=palette.INK)
    for name, colour in zip(contrast.names, palette.CONTRAST, strict=True):
        ax.plot([], [], "s", color=colour, markersize=9, label=legend_label(f"{name} is better"))
    return f"error of {contrast.names[0]} ÷ error of {contrast.names[1]}"


def _errors(ax: Axes, study: Simulation, term: str, where: Any) -> None:
    names = term_names(study.loss)
    looks = {
        "e_out": (f"Test {study.loss_label}", palette.TEST),
        "e_in": (f"Training {study.loss_label}", palette.TRAIN),
        "bias2": (names["bias"], palette.BIAS),
        "variance": (names["variance"], palette.VARIANCE),
        "gap": ("Test less training error", palette.INK),
    }
    if term not in looks:
        raise InputError(f"A heat map has no term {term!r}. {suggestion(term, looks)}")
    cells = study[term][where]
    norm = _readable_norm(study, cells)
    mesh = _mesh(ax, cells, shades(looks[term][1]), norm)
    bar = colour_bar(ax, mesh, looks[term][0], extend="max" if (cells > norm.vmax).any() else "neither")
    if isinstance(norm, LogNorm):
        ticks.logarithmic(bar.ax.yaxis, float(norm.vmin or 1), float(norm.vmax or 1))
    else:
        ticks.linear(bar.ax.yaxis)


def _mesh(ax: Axes, cells: Array, colours: Colormap, norm: Normalize) -> QuadMesh:
    edges = (np.arange(length + 1) - 0.5 for length in cells.shape[::-1])
    outline = {"edgecolors": "white", "linewidth": 0.5 * (cells.size < _MOST_CELLS_OUTLINED)}
    mesh = ax.pcolormesh(*edges, cells, cmap=colours.with_extremes(bad=palette.NOISE), norm=norm, **outline)  # type: ignore[arg-type]
    dress(ax, None)
    if np.isnan(cells).any():
        ax.plot([], [], "s", color=palette.NOISE, label="Failed, or not estimable")
    return mesh


def _name_rows(ax: Axes, names: Sequence[str], label: str) -> None:
    named = spread(len(names), _MOST_ROWS_NAMED)
    ax.set_yticks(named, [names[row] for row in named])
    ax.set_ylabel(label)


def _readable_norm(study: Simulation, cells: Array) -> Normalize:
    """Cells far above the typical one, and above the least error, all get the darkest shade."""
    known = cells[np.isfinite(cells)]
    if not known.size:
        return Normalize(0, 1)
    limit = _FAR * max(np.quantile(known, 0.5, method="lower"), np.nanmin(study["e_out"]))
    shown = known[known <= limit]
    low, high = known.min(), shown.max() if np.ptp(shown) > 1e-20 * study.mean_square_truth else known.max()
    return LogNorm(low, high) if 2 * low < high < 1e3 * low else Normalize(low, high if high > low else low + 1)
