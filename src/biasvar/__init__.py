"""Why a model errs (bias, variance or noise), and what to do about it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from biasvar.errors import InputError
from biasvar.version import __version__

if TYPE_CHECKING:
    from biasvar.analyses.advice import Advice
    from biasvar.analyses.comparison import Comparison, compare
    from biasvar.analyses.decomposition import Decomposition, decompose
    from biasvar.analyses.diagnosis import Diagnosis, diagnose
    from biasvar.analyses.finding import Finding
    from biasvar.analyses.learning import LearningCurve, forecast, learning_curve
    from biasvar.analyses.simulation import Simulation, simulate
    from biasvar.analyses.validation import ValidationCurve, validation_curve
    from biasvar.data import datasets
    from biasvar.data.problem import Problem
    from biasvar.data.reading import read_table
    from biasvar.models.named import model
    from biasvar.models.polynomial import Polynomial
    from biasvar.models.spline import NaturalSpline
    from biasvar.stats.estimate import Estimate

# Names load on first use, so that the command line can print its help without importing scikit-learn.
_HOMES = {
    "analyses.advice": ("Advice",),
    "analyses.comparison": ("Comparison", "compare"),
    "analyses.decomposition": ("Decomposition", "decompose"),
    "analyses.diagnosis": ("Diagnosis", "diagnose"),
    "analyses.finding": ("Finding",),
    "analyses.learning": ("LearningCurve", "forecast", "learning_curve"),
    "analyses.simulation": ("Simulation", "simulate"),
    "analyses.validation": ("ValidationCurve", "validation_curve"),
    "data.problem": ("Problem",),
    "data.reading": ("read_table",),
    "models.named": ("model",),
    "models.polynomial": ("Polynomial",),
    "models.spline": ("NaturalSpline",),
    "stats.estimate": ("Estimate",),
}
__all__ = [
    "Advice", "Comparison", "Decomposition", "Diagnosis", "Estimate", "Finding", "InputError", "LearningCurve",
    "NaturalSpline", "Polynomial", "Problem", "Simulation", "ValidationCurve", "__version__", "compare",
    "datasets", "decompose", "diagnose", "forecast", "learning_curve", "model", "read_table", "simulate",
    "validation_curve",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("biasvar.data.datasets")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"biasvar.{home}"), name)
    raise AttributeError(f"module 'biasvar' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
