"""Bias, variance and noise, stacked along a parameter, the training size or an input."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate
from biasvar.report import palette
from biasvar.report.course import BEST, course_of, error_metric, held, size_position, value_position
from biasvar.report.plots import ticks
from biasvar.report.plots.abscissa import Abscissa
from biasvar.report.plots.bar_rows import error_and_terms
from biasvar.report.plots.canvas import Style, dress
from biasvar.report.plots.curves import mark_values
from biasvar.report.plots.fits import mark_test_inputs
from biasvar.report.plots.ordinate import Ordinate
from biasvar.report.stories.simulations import TERM_COLUMNS
from biasvar.report.wording import capital, term_names
from biasvar.simulation.result import Simulation

_DASHES = {"noise": (0, (5, 3)), "bias": "-", "variance": (0, (3, 1))}
_SLIGHT = 0.02
"""A term below zero by less than this share of the error is sampling error, and is stacked as zero."""


def one_model(ax: Axes, study: Simulation, *, n: int | None = None) -> str:
    size_position(study, n)
    names = term_names(study.loss)
    exactly = {column: Estimate.around(study[column][0, 0], 0) for column in ("e_out", *TERM_COLUMNS.values())}
    terms = [(term, names[term], exactly[column]) for term, column in TERM_COLUMNS.items()]
    terms = [term for term in terms if np.isfinite(term[2].value)]
    error_and_terms(ax, exactly["e_out"], terms, capital(study.loss_label))
    return held(study, 0)


def along_course(
    ax: Axes,
    study: Simulation,
    *,
    n: int | None = None,
    value: Any = BEST,
    stacked: bool = True,
    xscale: str | None = None,
    yscale: str | None = None,
) -> str:
    course = course_of(study, n, value)
    across = Abscissa.of(course.values, xscale, course.name)
    across.lay_out(ax, course.name, course.direction)
    terms = {term: part[across.order] for term, part in course.terms.items()}
    total = course.series["test"].mean[across.order]
    draw(ax, study, across.x, terms, total, stacked, yscale, across.joined and len(across.x) > 2)
    mark_values(ax, course, across)
    return course.held


def pointwise(
    ax: Axes,
    study: Simulation,
    *,
    n: int | None = None,
    value: Any = BEST,
    stacked: bool = True,
    yscale: str | None = None,
) -> str:
    points, cell = study.points, (size_position(study, n), value_position(study, value))
    terms = {"bias": points.bias2[cell], "variance": points.variance[cell], "noise": points.noise}
    # Errors along x often peak in a narrow place, which is the very thing to see.
    draw(ax, study, points.x[:, 0], terms, np.sum(list(terms.values()), axis=0), stacked, yscale or "linear")
    mark_test_inputs(ax, study)
    ax.set(xlabel="x", xlim=points.x[[0, -1], 0])
    ticks.linear(ax.xaxis)
    return held(study, cell[1], cell[0])


def draw(
    ax: Axes,
    study: Simulation,
    x: Array,
    terms: dict[str, Array],
    total: Array,
    stacked: bool = True,
    scale: str | None = None,
    joined: bool = True,
) -> None:
    """A bias that could not be estimated is left out."""
    names, missing = term_names(study.loss), np.isnan(terms["bias"]) & np.isfinite(terms["variance"])
    names["bias"] += " (not estimable)" if missing.all() else " (where estimable)" if missing.any() else ""
    lead = np.where(np.isnan(total), terms["variance"] + terms["noise"], total)
    up = Ordinate.of(lead, [np.zeros(1), *terms.values()], error_metric(study), scale)
    shown = [term for term in palette.STACKED if term != "noise" or terms[term].any()]
    dress(ax)
    up.lay_out(ax, capital(study.loss_label))
    # Heights add up neither on a log scale nor with a term below zero.
    negative = any((part < -_SLIGHT * total).any() for part in terms.values())
    if stacked and up.scale == "linear" and not negative:
        heights = {term: up.near(np.fmax(terms[term], 0)) for term in shown}
        _stack(ax, x, heights, np.isfinite(terms["variance"]), names, joined)
        ax.set_ylim(bottom=0)
    else:
        for term in shown:
            style: Style = {"linestyle": _DASHES[term]} if joined else {"linestyle": "none", "marker": "s"}
            ax.plot(x, up.near(terms[term]), color=palette.TERMS[term], linewidth=2, label=names[term], **style)
    style = {"linewidth": 2} if joined else {"linestyle": "none", "marker": "o"}
    ax.plot(x, up.near(total), color=palette.TEST, label="Test error, Eₒᵤₜ", zorder=4, **style)
    up.point_beyond(ax, x, total, palette.TEST)


def _stack(ax: Axes, x: Array, terms: dict[str, Array], ran: Array, names: dict[str, str], joined: bool) -> None:
    base = np.zeros(len(x))
    for term, part in terms.items():
        style: Style = {"facecolor": palette.TERMS[term], "linewidth": 0, "label": names[term]}
        if joined:
            ax.fill_between(x, base, base + part, where=list(ran), **style)
        else:
            ax.bar(x[ran], part[ran], 0.6, bottom=base[ran], **style)
        base = base + part
