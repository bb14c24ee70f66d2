"""Several models' probabilities pooled into one, for labels of which some share was flipped to another class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import softmax

from biasvar.core.arrays import Array

# Limits.
_LEAST_RATE = 1e-7
_LEAST_STRETCH = -0.9
_SHIFT_RIDGE = 0.1
"""It only keeps a class that has no rows from shifting without end."""

# Chosen by benchmarks/fit_where.py.
_SMOOTHING = 0.01
"""The share of each model's probability that is spread over all classes, so that its logarithm is finite."""
_POWER_RIDGE, _STRETCH_RIDGE = 1.0, 4.0
"""The powers would grow without end where no label is wrong, and a rare class has few rows to fit a stretch to."""
_USUAL_RATE = 0.05
"""The mode of a gamma prior of shape two on the rate of flips.

A model that has learnt the flips fits about as well as a sharper one with flips. So the likelihood is often flat in the
rate, and its maximum alone may lie at zero, or far too high.
"""


@dataclass(frozen=True, eq=False)
class Mixture:
    powers: Array
    """Of each model's probabilities, in their product."""
    stretches: Array
    shifts: Array
    """Of each class's score. A class that the models tell little about gets a flatter one."""
    rate: float
    """Of flips."""
    misfit: float = np.nan
    """Minus the log likelihood, with the ridges and without the prior."""


@dataclass(frozen=True, eq=False)
class Pool:
    logs: Array
    """Models × rows × classes: log probabilities, centred over both the rows and the classes."""
    log_shares: Array
    """Of the classes."""
    targets: Array
    counts: Array
    """How many rows each counts for."""

    @classmethod
    def of(cls, models: Array, targets: Array, counts: Array) -> Self:
        def smoothed_log(probabilities: Array) -> Array:
            return np.asarray(np.log((1 - _SMOOTHING) * np.clip(probabilities, 0, 1) + _SMOOTHING / targets.shape[1]))

        logs, weights = smoothed_log(models), counts / counts.sum()
        logs -= (weights @ logs)[:, None]
        logs -= logs.mean(axis=2, keepdims=True)
        return cls(logs, smoothed_log(weights @ targets), targets, counts)

    def at(self, rows: slice) -> Self:
        return replace(self, logs=self.logs[:, rows], targets=self.targets[rows], counts=self.counts[rows])

    def probabilities(self, mixture: Mixture) -> Array:
        """Rows × classes, before any flip."""
        return self._calibrated(np.tensordot(mixture.powers, self.logs, axes=1), mixture)

    def chances(self, mixture: Mixture) -> Array:
        """That each row's label was flipped."""
        kept, flipped = self._likelihoods(self.probabilities(mixture), mixture.rate)
        return np.asarray(flipped / (kept + flipped))

    def fitted(self, most_rate: float) -> Mixture:
        """The mode of the posterior. With a `most_rate` of zero no label is flipped."""
        models, _, classes = self.logs.shape
        sizes = models, classes, classes
        ridges = np.repeat([_POWER_RIDGE, _STRETCH_RIDGE, _SHIFT_RIDGE], sizes)

        def unpacked(parameters: Array) -> Mixture:
            powers, stretches, shifts = np.split(parameters[:-1], [models, models + classes])
            return Mixture(powers, stretches, shifts, float(np.exp(parameters[-1])))

        def prior_penalty(log_rate: float) -> float:
            return float(np.exp(log_rate) / _USUAL_RATE - log_rate)

        def objective(parameters: Array) -> tuple[float, Array]:
            mixture, penalised = unpacked(parameters), parameters[:-1]
            fit, slopes = self._log_likelihood(mixture)
            penalty = ridges @ penalised**2 + prior_penalty(parameters[-1])
            return penalty - fit, np.r_[2 * ridges * penalised, mixture.rate / _USUAL_RATE - 1] - slopes

        log_rates = np.log([_LEAST_RATE, max(most_rate, _LEAST_RATE)])
        start = np.r_[np.repeat([1.2 / models, 0, 0], sizes), min(np.log(_USUAL_RATE), log_rates[1])]
        bounds = [*((least, np.inf) for least in np.repeat([0, _LEAST_STRETCH, -np.inf], sizes)), log_rates]
        found = optimize.minimize(objective, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-8})
        return replace(unpacked(found.x), misfit=found.fun - prior_penalty(found.x[-1]))

    def _calibrated(self, scores: Array, mixture: Mixture) -> Array:
        return np.asarray(softmax(scores * (1 + mixture.stretches) + mixture.shifts + self.log_shares, axis=1))

    def _likelihoods(self, probabilities: Array, rate: float) -> tuple[Array, Array]:
        """Of each row's label: by being kept, and by a flip."""
        right = (probabilities * self.targets).sum(axis=1)
        return (1 - rate) * right, rate / (self.targets.shape[1] - 1) * (1 - right)

    def _log_likelihood(self, mixture: Mixture) -> tuple[float, Array]:
        """With its slopes in the powers, the stretches, the shifts and the logarithm of the rate."""
        scores, rate = np.tensordot(mixture.powers, self.logs, axes=1), mixture.rate
        probabilities = self._calibrated(scores, mixture)
        kept, flipped = self._likelihoods(probabilities, rate)
        per_likelihood, odds = self.counts / (kept + flipped), rate / (1 - rate)
        in_label = per_likelihood * kept * (1 - odds / (self.targets.shape[1] - 1))
        in_scores = in_label[:, None] * (self.targets - probabilities)
        slopes = np.r_[
            np.tensordot(self.logs, in_scores * (1 + mixture.stretches), axes=2),
            (in_scores * scores).sum(axis=0),
            in_scores.sum(axis=0),
            per_likelihood @ (flipped - odds * kept),
        ]
        return float(self.counts @ np.log(kept + flipped)), slopes
