"""Which plots a result has."""

import numpy as np

from biasvar.core.result import Result
from biasvar.core.stored import is_stored
from biasvar.errors import InputError
from biasvar.report.slices import at_noise, gridded_model
from biasvar.simulation.result import Simulation
from biasvar.simulation.selection.result import Selection
from biasvar.simulation.statistic.result import StatisticSimulation
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.fixes import FIX
from biasvar.tables.stability_result import Stability

_FIXED = {
    "comparison": ("terms", "differences"),
    "learning_curve": ("learning", "gap", "repeats"),
    "validation_curve": ("errors", "gap", "repeats"),
    "validation_grid": ("heatmap", "errors"),
}


def kinds(result: Result) -> tuple[str, ...]:
    """The kinds of plot that apply to `result`. The first is its default."""
    if isinstance(result, Simulation):
        applying = _of_simulation(result)
    elif isinstance(result, Selection):
        applying = dict.fromkeys(("choices", "regret", "estimates"), len(result.values) > 1) | {
            "claims": is_stored(result.claimed_samples)
        }
    elif isinstance(result, StatisticSimulation):
        applying = {"histograms": is_stored(result.estimates), "mse": True, "sizes": len(result.sizes) > 1}
    elif isinstance(result, Diagnosis):
        curve, advice = result.validation_curve is not None, any(piece.kind != FIX for piece in result.advice)
        applying = {
            "terms": True,
            "learning": True,
            "errors": curve,
            "advice": advice,
            "test": result.test_error is not None,
            "reliability": bool(result.reliability),
            "segments": bool(result.segments),
            "missed": bool(result.missed),
            "labels": result.label_check is not None,
        }
    elif isinstance(result, Decomposition):
        applying = {"terms": True, "test": result.test_error is not None}
    elif isinstance(result, Stability):
        applying = {"instability": True, "flips": result.flip_rate is not None}
    else:
        return _FIXED[result.kind]
    return tuple(kind for kind, applies in applying.items() if applies)


def checked_kind(result: Result, kind: str | None) -> str:
    known = kinds(result)
    if kind is not None and kind not in known:
        subject = result.kind.replace("_", " ")
        raise InputError(f"This {subject} has no plot of kind {kind!r}. Choose from {', '.join(map(repr, known))}.")
    return kind or known[0]


def _of_simulation(whole: Simulation) -> dict[str, bool]:
    study, noisy = at_noise(whole), len(whole.noise_levels) > 1
    several, grown = len(study.values) > 1, len(study.sizes) > 1
    inputs_drawn = len(study.points.shape or ()) if study.points else None
    swept = len(study.values) > max(len(study.models), 1)
    applying = {
        "grid": gridded_model(study) is not None,
        "errors": several,
        "learning": grown,
        "noise": noisy,
        "terms": True,
        "differences": several and (noisy or (grown and len(study.models) > 1)),
        "dof": swept and bool(np.isfinite(study["dof"][-1]).any()),
        "shift": "e_out_unshifted" in study.columns,
        "gap": several or grown,
        "repeats": (several or grown) and study.e_out_lines.size > 0,
        "heatmap": several and grown,
        "boundary": inputs_drawn == 2,
        "fits": inputs_drawn in (0, 1),
        "sample": inputs_drawn == 1,
        "pointwise": inputs_drawn == 1,
    }
    if len(study.models) < 2:
        return applying
    # Models are best told apart along whatever else varies.
    if swept:
        leading: tuple[str, ...] = ("errors",) if study.param_name else ("dof", "terms")
    else:
        leading = ("differences",) if noisy and grown else ("learning", "noise", "terms")
    return dict.fromkeys(leading, False) | applying
