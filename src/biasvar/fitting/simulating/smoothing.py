"""Each value's smoother on a fixed design, found by fitting the real model to many targets at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biasvar.data.sample import Sample
from biasvar.errors import InputError
from biasvar.fitting.simulating.experiment import Experiment, Trials
from biasvar.fitting.simulating.linearity import is_low_rank
from biasvar.fitting.simulating.stacked import own_models
from biasvar.fitting.solving import Recipe
from biasvar.models.basis import penalty
from biasvar.stats.arrays import Array
from biasvar.stats.least_squares import least_squares
from biasvar.stats.smoother import Probes, Smoother, squared_norms

_FEW_ROWS = 200
_CELLS_AT_ONCE = 8_000_000
_CELLS_IN_A_QUERY = 200_000
"""Neighbours gather each of these k times."""


def groups(experiment: Experiment, n: int) -> list[range]:
    """Runs of values whose smoothers fit in memory together."""
    size = max(_CELLS_AT_ONCE // (n * (n + len(experiment.sites))), 1)
    values = range(len(experiment.recipe.sweep))
    return [values[start : start + size] for start in values[::size]]


@dataclass(frozen=True, eq=False)
class SampledFits:
    """A smoother's fits to some training sets. Predictions less the truth are `coordinates @ departures.T`."""

    coordinates: Array
    departures: Array
    lines: Array
    """E_in, and E_out less the noise, for each set."""
    fits: Array
    """The first sets' predictions at the points that are drawn."""


@dataclass(frozen=True, eq=False)
class FixedDesign:
    experiment: Experiment
    trials: Trials

    @cached_property
    def X(self) -> Array:
        return np.asarray(self.trials.inputs(0))

    @cached_property
    def variances(self) -> Array:
        return self.experiment.problem.noise.floor(self.X, self.trials.truth[0], self.experiment.sites.target.loss)

    @cached_property
    def noise(self) -> Array:
        """Sets × rows."""
        return (self.trials.targets - self.trials.truth)[..., 0]

    def smoothers(self, positions: range) -> Iterator[Smoother | Exception]:
        recipe = self.experiment.recipe
        for group in [[at] for at in positions] if len(self.X) > _FEW_ROWS and is_low_rank(recipe) else [positions]:
            yield from self._smoothers(replace(recipe, sweep=recipe.sweep.at(group)))

    def sample(self, smoother: Smoother, drawn: int) -> SampledFits:
        sites = self.experiment.sites
        truth = sites.target.truth[:, 0]
        coordinates, departures = smoother.coordinates(self.noise), smoother.departures(truth)
        excess = squared_norms(coordinates, departures * np.sqrt(sites.target.weights)[:, None])
        fits = coordinates[:drawn] @ departures[sites.shown].T + truth[sites.shown]
        return SampledFits(coordinates, departures, np.array([smoother.e_in(self.noise, coordinates), excess]), fits)

    def _smoothers(self, recipe: Recipe) -> Iterator[Smoother | Exception]:
        n, probes = len(self.X), self._probes(recipe)
        for response in self._responses(recipe, probes.vectors, np.vstack([self.X, self.experiment.sites.X])):
            if isinstance(response, Exception):
                yield response
            else:
                yield Smoother(probes, response[:n], response[n:], self.trials.truth[0, :, 0])

    def _probes(self, recipe: Recipe) -> Probes:
        n, count = len(self.X), 32
        # Fits to random targets span the model's features, as soon as there are more of them than features.
        while n > _FEW_ROWS and count < n and is_low_rank(recipe):
            (fits,) = self._responses(recipe, np.random.default_rng(0).standard_normal((n, count)), self.X)
            if isinstance(fits, Exception):  # It will fail again on any probe, and be reported then.
                return Probes.spanning(np.eye(n, 1), self.variances)
            basis, sizes, _ = np.linalg.svd(fits, full_matrices=False)
            if (rank := int((sizes > 1e-10 * sizes[0]).sum())) < count:
                return Probes.spanning(basis[:, : max(rank, 1)], self.variances)
            count *= 3
        return Probes.each_row(self.variances)

    def _responses(self, recipe: Recipe, targets: Array, queries: Array) -> list[Array | Exception]:
        """For each value, queries × targets. The queries begin with the training rows."""
        if models := own_models(recipe):
            features = (model.basis().place(self.X, None).expand(queries)[None] for model in models)
            return [
                least_squares(both[:, : len(self.X)], targets[None], penalty(model.alpha))(both)[0]
                for model, both in zip(models, features, strict=True)
            ]
        responses: dict[int, Array | Exception] = {}
        pieces = np.array_split(queries, -(-len(queries) * targets.shape[1] // _CELLS_IN_A_QUERY))
        for solution in recipe.solve(Sample(self.X, targets), [np.arange(len(self.X))], [0]):
            try:
                if isinstance(solution.fitted, Exception):
                    raise solution.fitted
                response = np.concatenate([solution.respond("predict", solution.inputs(X)) for X in pieces], axis=1)
            except InputError:
                raise
            except Exception as error:
                responses |= dict.fromkeys(solution.positions, error)
            else:
                by_value = response.reshape(len(response), len(queries), -1)
                responses |= dict(zip(solution.positions, map(_if_finite, by_value), strict=True))
        return [responses[position] for position in sorted(responses)]


def _if_finite(response: Array) -> Array | Exception:
    return response if np.isfinite(response.sum()) else ValueError("predict gave NaN or infinite values")
