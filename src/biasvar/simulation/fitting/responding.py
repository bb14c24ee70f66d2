"""One fit's predictions on a known problem, in the form that the loss takes."""

from typing import Any

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.engine.failure import ModelFailure, portable
from biasvar.engine.outputs import as_outputs
from biasvar.engine.responses import Refitted
from biasvar.engine.solving import Solution
from biasvar.errors import InputError
from biasvar.simulation.fitting.experiment import Experiment


def respond(solution: Solution, experiment: Experiment, sample: Dataset, inputs: Any) -> Array:
    """Values × rows × outputs. It raises `ModelFailure` if the fit or the prediction failed."""
    # A setting that is swept may decide whether there are probabilities.
    model = solution.fitted.model if isinstance(solution.fitted, Refitted) else experiment.learner.prototype
    wants_probabilities = sample.classes is not None and not experiment.sites.target.loss.hard
    method = "predict_proba" if wants_probabilities and hasattr(model, "predict_proba") else "predict"
    response = solution.respond(method, inputs)
    if sample.classes is None and response.ndim != 2:
        raise ModelFailure(ValueError(f"predict gave {response[0, 0].size} outputs for a target with one"))
    return as_outputs(response, sample)


def cause_of(failure: ModelFailure) -> Exception:
    """The model's error, which costs one fit. A fault in the user's arguments stops the call instead."""
    if isinstance(failure.error, InputError):
        raise failure.error from None
    return portable(failure.error)


def not_finite() -> Exception:
    return ValueError("predict gave NaN or infinite values")
