"""Each value's smoother on a fixed design, found by fitting the real model to many targets at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.engine.failure import ModelFailure
from biasvar.engine.solving import solve
from biasvar.estimators.basis import penalty
from biasvar.estimators.least_squares import least_squares
from biasvar.estimators.polynomial import Polynomial
from biasvar.learners.learner import Learner
from biasvar.simulation.fitting.experiment import Experiment, Trials
from biasvar.simulation.fitting.linearity import is_low_rank
from biasvar.simulation.fitting.responding import cause_of, not_finite
from biasvar.simulation.fitting.stacked import own_models
from biasvar.simulation.inference.smoother import Probes, Smoothers, squared_norms

_FEW_ROWS = 200
_CELLS_AT_ONCE = 4_000_000
_CELLS_IN_A_QUERY = 200_000
"""Neighbours gather each of these k times."""


def groups(experiment: Experiment, n: int) -> list[range]:
    """Runs of values that share their probes, and whose smoothers fit in memory together."""
    size = 1 if _has_few_probes(experiment.learner, n) else max(_CELLS_AT_ONCE // (n * (n + len(experiment.sites))), 1)
    values = range(len(experiment.learner.sweep))
    return [values[start : start + size] for start in values[::size]]


def _has_few_probes(learner: Learner, n: int) -> bool:
    return n > _FEW_ROWS and is_low_rank(learner)


@dataclass(frozen=True, eq=False)
class SampledFits:
    """Smoothers' fits to some training sets. Predictions less the truth are `coordinates @ departures.mT`."""

    coordinates: Array
    departures: Array
    lines: Array
    """E_in, and E_out less the noise: 2 × sets × values."""
    fits: Array
    """The first sets' predictions: sets × values × drawn points × 1."""


@dataclass(eq=False)
class FixedDesign:
    experiment: Experiment
    trials: Trials
    error: Exception | None = None
    """The first failure so far."""

    @cached_property
    def X(self) -> Array:
        return np.asarray(self.trials.X[: self.trials.truth.shape[1]])

    @cached_property
    def variances(self) -> Array:
        return self.experiment.problem.noise.floor(self.X, self.trials.truth[0], self.experiment.sites.target.loss)

    @cached_property
    def noise(self) -> Array:
        """Sets × rows."""
        return (self.trials.targets - self.trials.truth)[..., 0]

    def smoothers(self, positions: range) -> Smoothers:
        learner = self.experiment.learner.at(positions)
        n, probes = len(self.X), self._probes(learner)
        responses = self._responses(learner, probes.vectors, np.concatenate([self.X, self.experiment.sites.X]))
        return Smoothers(probes, responses[:, :n], responses[:, n:], self.trials.truth[0, :, 0])

    def sample(self, smoothers: Smoothers, drawn: int) -> SampledFits:
        sites = self.experiment.sites
        truth = sites.target.truth[:, 0]
        coordinates, departures = smoothers.coordinates(self.noise), smoothers.departures(truth)
        excess = squared_norms(coordinates, departures * np.sqrt(sites.target.weights)[:, None])
        lines = np.array([smoothers.e_in(self.noise, coordinates).T, excess.T])
        fits = coordinates[:drawn] @ departures[:, sites.shown].mT + truth[sites.shown]
        return SampledFits(coordinates, departures, lines, fits.swapaxes(0, 1)[..., None])

    def _probes(self, learner: Learner) -> Probes:
        n, count = len(self.X), 12
        # Fits to random targets span the model's features, as soon as there are more of them than features.
        while len(learner.sweep) == 1 and count < n and _has_few_probes(learner, n):
            (fits,) = self._responses(learner, np.random.default_rng(0).standard_normal((n, count)), self.X)
            basis, sizes, _ = np.linalg.svd(np.nan_to_num(fits), full_matrices=False)
            if (rank := int((sizes > 1e-10 * sizes[0]).sum())) < count:
                return Probes.spanning(basis[:, : max(rank, 1)], self.variances)
            count *= 3
        return Probes.each_row(self.variances)

    def _responses(self, learner: Learner, targets: Array, queries: Array) -> Array:
        """Values × queries × targets. The queries begin with the training rows."""
        responses = np.empty((len(learner.sweep), len(queries), targets.shape[1]))
        if models := own_models(learner):
            for response, model, features in zip(responses, models, _features(models, self.X, queries), strict=True):
                response[:] = least_squares(features[None, : len(self.X)], targets[None], penalty(model.alpha))(
                    features
                )
            return responses
        step = max(_CELLS_IN_A_QUERY // targets.shape[1], 1)
        for solution in solve(learner, Dataset(self.X, targets), [np.arange(len(self.X))], [0]):
            try:
                if isinstance(solution.fitted, Exception):
                    raise ModelFailure(solution.fitted)
                for start in range(0, len(queries), step):
                    response = solution.respond("predict", solution.inputs(queries[start : start + step]))
                    responses[solution.positions, start : start + step] = response.reshape(*response.shape[:2], -1)
            except ModelFailure as failure:
                error = cause_of(failure)
                responses[solution.positions], self.error = np.nan, self.error or error
        if (failed := ~np.isfinite(responses.sum(axis=(1, 2)))).any():
            responses[failed], self.error = np.nan, self.error or not_finite()
        return responses


def _features(models: list[Any], X: Array, queries: Array) -> Iterator[Array]:
    if X.shape[1] > 1 or not isinstance(models[0], Polynomial):
        return (model.basis().place(X, None).expand(queries) for model in models)
    # In one input, each degree's basis is the start of the next one's.
    counts = [model.coefficients(1) - 1 for model in models]
    widest = models[np.argmax(counts)].basis().place(X, None).expand(queries)
    return (widest[:, :count] for count in counts)
