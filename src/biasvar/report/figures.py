"""The figures of a page: which a result gets, each as SVG with its words."""

from dataclasses import dataclass

import numpy as np

from biasvar.core.result import Result
from biasvar.learners.complexity import magnitudes
from biasvar.report import captions, simulation_captions, study_captions
from biasvar.report.catalogue import kinds
from biasvar.report.escaping import one_line
from biasvar.report.order import chosen
from biasvar.report.plots.canvas import blank
from biasvar.report.plots.drawing import plot, size_for
from biasvar.report.plots.export import PAGE_SIZE, compact_svg
from biasvar.report.plots.fits import FitStage
from biasvar.report.plots.maps import BoundaryStage
from biasvar.report.slices import at_noise, value_words
from biasvar.report.stories.diagnosis import is_spoilt
from biasvar.simulation.result import Simulation
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.fixes import FIX

_PANEL_SIZE = (3.7, 3.0)
_MOST_PANELS = 6
_DOF_ROUNDING = 0.01
_MOST_BYTES_IN_PANELS = 300_000


@dataclass(frozen=True)
class Figure:
    heading: str
    caption: str
    svg: str

    @classmethod
    def of(cls, result: Result, kind: str, svg: str) -> "Figure":
        if isinstance(result, Simulation):
            heading, words = simulation_captions.caption(result, kind)
        elif isinstance(result, study_captions.STUDIES):
            heading, words = study_captions.caption(result, kind)
        else:
            heading, words = captions.caption(result, kind)
        return cls(heading, one_line(words), svg)


def figures_of(result: Result) -> list[Figure]:
    return [_figure(result, kind) for kind in kinds(result) if kind not in _shown_otherwise(result)]


def _figure(result: Result, kind: str) -> Figure:
    return Figure.of(result, kind, compact_svg(plot(result, kind, blank(size_for(result, PAGE_SIZE)), title=""), kind))


def panels_of(whole: Simulation) -> list[Figure]:
    """The fits of a few values side by side, on shared scales: what the explorer shows, for a reader on paper."""
    if len(whole.values) == 1 or not whole.points:
        return []
    study, panels = at_noise(whole), []
    positions = chosen(study, None)[:_MOST_PANELS]
    stage = BoundaryStage(study, positions, "none") if "boundary" in kinds(study) else FitStage.of(study)
    for position in positions:
        stage.set_up(ax := blank(_PANEL_SIZE))
        stage.add(ax, position)
        svg = compact_svg(ax, f"at{position}", _MOST_BYTES_IN_PANELS // len(positions))
        panels.append(Figure(value_words(study, position), study["label"][-1, position], svg))
    return panels


def _shown_otherwise(result: Result) -> tuple[str, ...]:
    if isinstance(result, Diagnosis):
        miscalibrated = any(finding.kind == "miscalibrated" for finding in result.findings)
        steps = sum(piece.kind != FIX for piece in result.advice)
        shown = {"terms": False, "advice": steps > 1, "reliability": miscalibrated}
        if is_spoilt(result):
            shown |= dict.fromkeys(("advice", "segments", "missed", "labels"), False)
        return tuple(kind for kind, wanted in shown.items() if not wanted)
    if not isinstance(result, Simulation):
        return ()
    if len(result.values) == 1:
        return ("gap",)
    return ("gap", "fits", "boundary", "repeats" if len(result.models) > 1 else "", "dof" * _dof_is_the_value(result))


def _dof_is_the_value(study: Simulation) -> bool:
    """Up to a constant, as for a polynomial's degree. Its plot would then repeat that of the errors."""
    values = magnitudes(study.values)
    if values is None or not np.isfinite(values).all():
        return False
    return bool(np.ptp(at_noise(study)["dof"][-1] - values) < _DOF_ROUNDING)
