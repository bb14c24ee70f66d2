"""The error of some rows, split into bias, variance and noise."""

import numpy as np

from biasvar.core.arrays import Array
from biasvar.tables.inference.blend import blend
from biasvar.tables.locating.corrections import Correction, FeatureBasis, directions, promising
from biasvar.tables.locating.residuals import Residuals

CAUSES = ("bias", "variance", "noise")
_CORRECTED_FEATURES = 3
"""A limit, for the sake of time."""
_LEAST_VARIANCE_LEFT = 0.5
"""Variance falls no faster than 1/n, so a full training set keeps half of what its halves have."""


def terms_of(residuals: Residuals) -> Array:
    """The mean of each of the `CAUSES`. They add up to the model's error on these rows."""
    mean = residuals.tested.mean
    error, floor = mean(residuals.losses(residuals.own)), _least_error(residuals)
    variance = min(_variance(residuals, error), error - floor if residuals.hard else error)
    noise = min(floor, error - variance)
    return np.array([error - variance - noise, variance, noise])


def _variance(residuals: Residuals, error: float) -> float:
    """That of the halves, less what the error fell from them to the whole. More rows add no bias."""
    loss, mean, halves = residuals.loss, residuals.tested.mean, residuals.halves
    error_of_halves = mean(residuals.losses(halves).mean(axis=0))
    if residuals.hard:  # Two voters have no majority, but the chance that they differ is twice the variance.
        of_halves = mean(loss.disagreement(*halves)) / 2
    else:
        of_halves = max(2 * (error_of_halves - mean(residuals.losses(loss.centre(halves)))), 0)
    return max(of_halves - (error_of_halves - error), _LEAST_VARIANCE_LEFT * of_halves)


def _least_error(residuals: Residuals) -> float:
    """Of any model here, of their blend for just these rows, or of that blend corrected for just these rows."""
    models = np.concatenate([residuals.others, residuals.own[None]])
    errors = [residuals.tested.mean(residuals.losses(model)) for model in models]
    if residuals.tested.count < 2:
        return min(errors)
    corrected = [
        each.predictions for start in (residuals.own, models[np.argmin(errors)]) for each in _mended(residuals, start)
    ]
    blended = blend(residuals.targets, np.array([*models, *corrected]), residuals.tested)
    return min(*errors, *(residuals.tested.mean(residuals.losses(each)) for each in (blended, *corrected)))


def _mended(residuals: Residuals, predictions: Array) -> list[Correction]:
    """Models of the whole table often miss an effect that only these rows have."""
    wanted = directions(residuals, predictions)
    designs = [
        FeatureBasis.of(residuals.features[at]).design for at in promising(residuals, wanted, _CORRECTED_FEATURES)
    ]
    return [Correction.of(residuals, predictions, wanted, design) for design in designs]
