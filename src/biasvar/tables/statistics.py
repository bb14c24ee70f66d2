"""From a decomposition's predictions to its terms. Nothing is fitted here."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.engine.predictions import Predictions
from biasvar.estimators.references import LINEAR, MOST_ROWS, constant_predictions
from biasvar.learners.candidate import Candidate
from biasvar.tables.held_out import pooled
from biasvar.tables.inference.calibration import Calibration
from biasvar.tables.inference.ladder import Ladder, LadderSummary, imbalance_of
from biasvar.tables.inference.noise import Blend, OutOfFold
from biasvar.tables.inference.terms import Terms
from biasvar.tables.inference.verdict import Verdict
from biasvar.tables.measurements import Measurements
from biasvar.tables.miscalibration import calibration_of
from biasvar.tables.rungs import ladder_of

_BLENDED_VALUES = 3
"""Of a sweep, only the best few join the blend. The others would cost time and memory, and add next to nothing."""


@dataclass(frozen=True, eq=False)
class Statistics:
    ladder: Ladder
    blend: Blend
    terms: Terms
    verdict: Verdict
    calibration: Calibration | None


def estimate_terms(
    measured: Measurements, tried: Mapping[Candidate, Predictions] | None = None, earlier: Statistics | None = None
) -> Statistics:
    """Changes that were `tried` join the candidates in the noise bound. An `earlier` result saves work."""
    dataset, full_size = measured.dataset, measured.full_size
    ladder = earlier.ladder if earlier else ladder_of(dataset, measured.ladder, measured.criterion)
    calibration = earlier.calibration if earlier else calibration_of(measured)
    references, on_quarters = _complete(measured.references), _complete(measured.references_on_quarters)
    candidates, single_losses = [], []
    for model, predictions in {**references, **measured.candidates, **(tried or {})}.items():
        losses = measured.criterion.terms.distances(dataset, predictions)
        ranked = [value for value in np.argsort(losses.mean(axis=1)) if np.isfinite(losses[value]).all()]
        single_losses += list(losses[ranked])
        if model not in references:
            candidates += list(pooled(dataset, predictions)[ranked[:_BLENDED_VALUES]])
    found = OutOfFold(
        dataset.targets(full_size.test_rows),
        own=pooled(dataset, full_size)[0],
        references=_with_constant(dataset, full_size, references),
        training_ratios=np.array([1, *map(_training_ratio, references.values())]),
        is_linear=np.array([False, *(model.name == LINEAR for model in references)]),
        training_rows=min(len(measured.fits[0].train), MOST_ROWS),
        on_quarters=_with_constant(dataset, next(iter(on_quarters.values())), on_quarters) if on_quarters else None,
        hard=measured.criterion.hard,
        candidates=candidates,
        single_losses=single_losses,
    )
    blend = Blend.of(ladder, found)
    imbalance = imbalance_of(found.targets, ladder.held_out) if measured.weights_classes else 0
    terms = Terms(LadderSummary.of(ladder, imbalance), blend.summary)
    return Statistics(ladder, blend, terms, Verdict.of(terms), calibration)


def _complete(models: Mapping[Candidate, Predictions]) -> dict[Candidate, Predictions]:
    return {model: predictions for model, predictions in models.items() if predictions.ran.all()}


def _training_ratio(reference: Predictions) -> float:
    training, test = (reference.part(name)[0, 0].mean() for name in ("train", "test"))
    return float(training / test) if test > 0 else 1.0


def _with_constant(dataset: Dataset, like: Predictions, models: Mapping[Candidate, Predictions]) -> Array:
    """Models × tested rows × outputs, after the constant that the fits of `like` would learn."""
    constant = np.vstack([constant_predictions(dataset, fit.train, len(fit.test)) for fit in like.fits])
    return np.array([constant, *(pooled(dataset, predictions)[0] for predictions in models.values())])
