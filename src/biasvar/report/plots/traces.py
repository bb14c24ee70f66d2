"""A simulation's test error as several lines: one for each model, or for each value of another parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from biasvar.core.arrays import Array
from biasvar.core.estimate import Z
from biasvar.report import palette
from biasvar.report.course import BEST, course_of, error_metric, size_position, value_position
from biasvar.report.order import chosen
from biasvar.report.plots import terms
from biasvar.report.plots.abscissa import Abscissa
from biasvar.report.plots.canvas import Style, dress, legend_label
from biasvar.report.plots.ordinate import Ordinate
from biasvar.report.slices import DOF_NAME, alike, best_of, by_model, fixed_words, focus, value_words, varying
from biasvar.report.stories.simulations import TERM_COLUMNS
from biasvar.report.stories.story import spread
from biasvar.report.wording import capital, count, parameter, setting
from biasvar.simulation.result import Simulation

_MOST_TRACES = 8
_MARKERS = "os^Dv<>P"
_LOG_FROM = 8
"""Degrees of freedom that span this factor go on a log axis."""
_NOISE_NAME = "Noise, standard deviation"


@dataclass(frozen=True, eq=False)
class Trace:
    label: str
    values: Sequence[Any] | None
    """Along the horizontal axis. None is a model that lacks the parameter, and so is a level line."""
    errors: Array
    half_widths: Array
    """Of the 90% intervals."""
    training: Array | None = None

    @classmethod
    def of(
        cls, label: str, values: Sequence[Any] | None, study: Simulation, cells: Any, training: bool = False
    ) -> "Trace":
        # A heavy-tailed mean's standard error cannot be trusted, so it gets no band.
        half_widths = np.where(study["heavy_tails"][cells], np.nan, Z * study["e_out_se"][cells])
        return cls(label, values, study["e_out"][cells], half_widths, study["e_in"][cells] if training else None)


def has_families(study: Simulation) -> bool:
    """Whether there are several lines to draw along one parameter."""
    models = by_model(study).values()
    firsts = {name for own in models for name in varying(study, own)[:1]}
    return len(firsts) == 1 and len(_families(study, -1)) > 1


def by_parameter(
    ax: Axes, study: Simulation, *, n: int | None = None, xscale: str | None = None, yscale: str | None = None
) -> str:
    row = size_position(study, n)
    name, traces = next(name for own in by_model(study).values() for name in varying(study, own)), []
    for label, positions in _families(study, row).items():
        values = [study.settings_at(at).get(name) for at in positions] if len(positions) > 1 else None
        traces.append(Trace.of(label, values, study, (row, positions)))
    across = _draw(ax, study, traces, xscale, yscale, name=name)
    across.lay_out(ax, parameter(name), dict(study.directions).get(name, 0))
    return f"n = {count(study.sizes[row])}"


def by_dof(
    ax: Axes, study: Simulation, *, n: int | None = None, xscale: str | None = None, yscale: str | None = None
) -> str:
    row, traces = size_position(study, n), []
    for label, positions in _families(study, row).items():
        if known := [at for at in positions if np.isfinite(study["dof"][row, at])]:
            traces.append(Trace.of(label or "Test error", study["dof"][row, known].tolist(), study, (row, known), True))
    dof = np.array([value for trace in traces for value in trace.values or ()] or [np.nan])
    usual = "log" if 0 < _LOG_FROM * dof.min() <= dof.max() else "linear"
    colours = [palette.TEST] if len(traces) == 1 else []
    _draw(ax, study, traces, xscale or usual, yscale, colours=colours).lay_out(ax, DOF_NAME, 1)
    return f"n = {count(study.sizes[row])}"


def by_size(ax: Axes, study: Simulation, *, xscale: str | None = None, yscale: str | None = None) -> str:
    rows, traces = range(len(study.sizes)), []
    for name, own in by_model(study).items():
        traces.append(Trace.of(setting(name), study.sizes, study, (rows, [best_of(study, own, row) for row in rows])))
    _draw(ax, study, traces, xscale, yscale).lay_out(ax, "Training points, n")
    return _each_at_its_best(study)


def by_noise(
    ax: Axes,
    study: Simulation,
    *,
    n: int | None = None,
    value: Any = BEST,
    xscale: str | None = None,
    yscale: str | None = None,
) -> str:
    """The terms of one fit, or else each model's error less the noise, which is the same for all."""
    row, levels, top = size_position(study, n), np.arange(len(study.noise_levels)), study.by_noise[-1]
    size = f"n = {count(study.sizes[row])}"
    if value is not BEST or len(study.values) == 1:
        position, across = value_position(top, value), Abscissa.of(study.noise_levels, xscale)
        parts = {term: study[column][:, row, position] for term, column in TERM_COLUMNS.items()}
        terms.draw(ax, top, across.x, parts, study["e_out"][:, row, position], scale=yscale)
        across.lay_out(ax, _NOISE_NAME)
        return ", ".join(filter(None, [value_words(top, position), size]))
    if len(study.models) > 1:
        groups = {setting(name): own for name, own in by_model(top).items()}
    else:
        bests = [best_of(one, range(len(study.values)), row) for one in study.by_noise]
        groups = {value_words(top, at): [at] for at in sorted({*bests, *chosen(top, None)})}
    traces = []
    for label, own in groups.items():
        cells = levels, row, [best_of(one, own, row) for one in study.by_noise]
        whole = Trace.of(label, study.noise_levels, study, cells)
        traces.append(Trace(label, whole.values, whole.errors - study["noise"][cells], whole.half_widths))
    _draw(ax, top, traces, xscale, yscale, "Test error less the noise", floor=False).lay_out(ax, _NOISE_NAME)
    return ", ".join(filter(None, [_each_at_its_best(top), size]))


def shift(
    ax: Axes,
    study: Simulation,
    *,
    n: int | None = None,
    value: Any = BEST,
    xscale: str | None = None,
    yscale: str | None = None,
) -> str:
    course = course_of(study, n, value)
    cells = np.s_[size_position(study, n), :] if course.marks else np.s_[:, value_position(study, value)]
    unshifted = study["e_out_unshifted"][cells]
    traces = [
        Trace.of("On the test design", course.values, study, cells),
        Trace("On inputs like the training ones", course.values, unshifted, np.zeros(len(unshifted))),
    ]
    across = _draw(
        ax, study, traces, xscale, yscale, floor=False, colours=(palette.TEST, palette.HOLDOUT), name=course.name
    )
    across.lay_out(ax, course.name, course.direction)
    return course.held


def _families(study: Simulation, row: int) -> dict[str, list[int]]:
    """Lines along a model's first parameter, by their labels.

    Of several models each has one, through its best. One model has one for each setting of its other parameters.
    """
    models = list(by_model(study).values())
    centres = [best_of(study, own, row) for own in models] if len(models) > 1 else models[0]
    free = {at: varying(study, own)[:1] for own in models for at in own[:1]}
    lines: dict[str, list[int]] = {}
    for centre in centres:
        names = free[max(first for first in free if first <= centre)]
        if (label := fixed_words(study, centre, names)) not in lines:
            lines[label] = alike(study, centre, names)
    best = tuple(at for at, positions in enumerate(lines.values()) if focus(study) in positions)
    return dict(list(lines.items())[at] for at in spread(len(lines), _MOST_TRACES, best))


def _each_at_its_best(study: Simulation) -> str:
    return "each model at its best" if 1 < len(study.models) < len(study.values) else ""


def _draw(
    ax: Axes,
    study: Simulation,
    traces: list[Trace],
    xscale: str | None,
    yscale: str | None,
    label: str = "",
    floor: bool = True,
    colours: Sequence[str] = (),
    name: str | None = None,
) -> Abscissa:
    values = list({repr(value): value for trace in traces for value in trace.values or ()}.values())
    across, places = Abscissa.of(values, xscale, name), {repr(value): at for at, value in enumerate(values)}
    noise = float(np.nanmax(study["noise"], initial=0)) * floor
    others = [*(trace.training for trace in traces if trace.training is not None), np.array([noise] * floor)]
    others += [trace.errors + trace.half_widths for trace in traces]
    up = Ordinate.of(np.concatenate([trace.errors for trace in traces]), others, error_metric(study), yscale)
    dress(ax)
    up.lay_out(ax, label or capital(study.loss_label))
    for trace, colour, marker in zip(traces, colours or palette.distinct(len(traces)), cycle(_MARKERS)):
        if trace.values is None:
            ax.axhline(up.near(trace.errors)[0], color=colour, linewidth=1.4, label=legend_label(trace.label))
            continue
        x = np.array([across.place(places[repr(value)]) for value in trace.values])
        order = np.argsort(x, kind="stable")
        x, errors, half_widths = x[order], trace.errors[order], trace.half_widths[order]
        line: Style = {"color": colour, "linestyle": "-" if across.joined else "none", "linewidth": 1.8}
        size = 4 if across.joined and len(x) > 1 else 7
        ax.plot(x, up.near(errors), marker=marker, markersize=size, label=legend_label(trace.label), **line)
        if across.joined and np.nansum(half_widths):
            ax.fill_between(
                x,
                *up.near(np.array([errors - half_widths, errors + half_widths])),
                color=colour,
                alpha=0.13,
                linewidth=0,
            )
        if trace.training is not None:
            ax.plot(x, up.near(trace.training[order]), color=colour, linestyle=(0, (1, 1.5)), linewidth=1.3)
        up.point_beyond(ax, x, errors, colour, figures=False)
    if any(trace.training is not None for trace in traces):
        ax.plot([], [], color=palette.MUTED, linestyle=(0, (1, 1.5)), linewidth=1.3, label="Training error")
    if noise > 0:
        ax.axhline(noise, color=palette.MUTED, linestyle=(0, (5, 3)), linewidth=1.1, label=f"Noise floor: {noise:.3g}")
    return across
