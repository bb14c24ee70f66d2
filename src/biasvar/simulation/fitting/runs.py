"""The tasks of a Monte Carlo study. Each fits a run of training sets, and hands back only sums."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.losses import CLIP
from biasvar.engine.fits import cost_of
from biasvar.engine.solving import shares_values
from biasvar.simulation.fitting.experiment import Experiment, Trials
from biasvar.simulation.fitting.predicting import SetPredictions, predict_each
from biasvar.simulation.fitting.responding import not_finite
from biasvar.simulation.fitting.smoothing import FixedDesign, SampledFits, groups
from biasvar.simulation.fitting.stacked import predict_stacked, stacked_terms, steady_arithmetic
from biasvar.simulation.inference.smoother import squared_norms
from biasvar.simulation.inference.tally import SCORES, Tally, Target

_CELLS_AT_ONCE = 2_500_000
_CELLS_IN_CACHE = 100_000
_ROWS_IN_A_TASK = 8_000
_FITS_PER_SOLVE, _FITS_PER_ENSEMBLE = 0.25, 20
"""Rough costs in plain fits. They only set the size of a task."""


@dataclass(eq=False)
class Sums:
    tally: Tally
    lines: Array
    """E_in and E_out × repeats × values, for those of the study's first repeats that fall in this run."""
    fits: Array
    """Those of the study's first fits that fall in this run: repeats × values × drawn points × outputs."""
    error: Exception | None = None


@dataclass(frozen=True)
class Run:
    """Any model, one training set at a time."""

    n: int
    values: int
    edges: tuple[int, ...] = ()
    """The repeat at which each of its batches begins, and the end of the last."""

    @property
    def repeats(self) -> range:
        return range(self.edges[0], self.edges[-1])

    @property
    def cost(self) -> float:
        return cost_of(self.n, len(self.repeats) * self.values)

    def most_repeats(self, experiment: Experiment) -> int:
        """How many repeats go in one task: enough to repay its overhead, and few enough for progress to show."""
        learner = experiment.learner
        is_ensemble = any(name.endswith(("n_estimators", "learning_rate")) for name in learner.settings)
        fits = _FITS_PER_SOLVE if shares_values(learner) else self.values
        fits *= _FITS_PER_ENSEMBLE if is_ensemble else 1
        return max(int(_ROWS_IN_A_TASK / (fits * cost_of(self.n))), 2)

    def over(self, edges: list[int]) -> "Run":
        return replace(self, edges=tuple(edges))

    def __call__(self, experiment: Experiment) -> Sums:
        sites = experiment.sites
        drawn = range(self.edges[0], min(self.edges[-1], experiment.single_fits))
        sums = Sums(
            Tally.empty(len(self.edges) - 1, self.values, sites.target),
            np.full((2, len(self.repeats), self.values), np.nan),
            np.full((len(drawn), self.values, len(sites.shown), sites.target.truth.shape[1]), np.nan),
        )
        with steady_arithmetic(experiment.learner):
            self._fill(sums, experiment)
        sums.lines = sums.lines[:, : max(experiment.lines - self.edges[0], 0)].copy()
        sums.lines[1] += sites.target.noise @ sites.target.weights
        return sums

    def _predict(self, experiment: Experiment, trials: Trials) -> SetPredictions:
        return predict_each(experiment, trials)

    def _at_once(self, experiment: Experiment) -> int:
        problem, rows = experiment.problem, 2 * self.n + len(experiment.sites)
        cells = self.values * rows * max(problem.classes, 1) + self.n * problem.inputs
        return max(_CELLS_AT_ONCE // cells, 2)

    def _fill(self, sums: Sums, experiment: Experiment) -> None:
        step = self._at_once(experiment)
        for start in range(0, len(self.repeats), step):
            self._fit(sums, experiment, start, experiment.trials(self.n, self.repeats[start : start + step]))

    def _fit(self, sums: Sums, experiment: Experiment, start: int, trials: Trials) -> None:
        predictions = self._predict(experiment, trials)
        first = predictions.test[: max(len(sums.fits) - start, 0)]
        sums.fits[start : start + len(first)] = first[:, :, experiment.sites.shown]
        scores = self._tally(sums.tally, start, trials, predictions, experiment.sites.target)
        sums.lines[:, start : start + len(trials)] = np.where(scores[0] > 0, scores[1:3], np.nan)
        if not scores[0].all():
            sums.error = sums.error or predictions.error or not_finite()

    def _batches(self, start: int, count: int, most: int) -> Iterator[tuple[int, slice]]:
        """Each batch with its place among the `count` repeats from `start`, in pieces of up to `most`."""
        edges = np.clip(np.array(self.edges) - self.edges[0] - start, 0, count).tolist()
        for batch, stop in enumerate(edges[1:]):
            yield from ((batch, slice(at, min(at + most, stop))) for at in range(edges[batch], stop, most))

    @np.errstate(all="ignore")  # A fit that overflows has failed, and is counted as such.
    def _tally(self, tally: Tally, start: int, trials: Trials, predictions: SetPredictions, target: Target) -> Array:
        """Add the predictions to the tally, and give their `SCORES` × sets × values."""
        scores = _training_scores(trials, predictions, target)
        for batch, sets in self._batches(start, len(trials), max(_CELLS_IN_CACHE // predictions.test[0].size, 1)):
            test, own = predictions.test[sets], scores[:, sets]
            excess, duals = target.loss.divergence(target.truth, test), target.loss.to_dual(test)
            own[SCORES.index("excess")] = excess @ target.weights
            if target.loss.clips:
                clipped = ((test <= CLIP) & (target.truth > CLIP)).any(axis=-1)
                own[SCORES.index("clipped")] = (clipped * excess) @ target.weights
            # Under the 0-1 loss a prediction of NaN would still pick a class, and get a score.
            failed = ~np.isfinite(own.sum(axis=0) + (test.sum(axis=(2, 3)) if target.loss.hard else 0))
            if failed.any():
                own[:, failed], excess[failed], duals[failed] = 0, 0, 0
            tally.scores[:, batch] += own.sum(axis=1)
            tally.duals[batch] += duals.sum(axis=0)
            tally.excess[:] += excess.sum(axis=0)
        return scores


def _training_scores(trials: Trials, predictions: SetPredictions, target: Target) -> Array:
    train, rows = predictions.train, predictions.train.shape[2]
    targets = trials.targets[:, None, :rows]
    if target.loss.clips:  # `Noise.floor` has checked that targets below zero are negligibly rare.
        targets = np.maximum(targets, 0)
    ones = np.ones(train.shape[:2])
    scores = dict.fromkeys(SCORES, 0 * ones) | {"count": ones, "e_in": target.loss.divergence(targets, train).mean(-1)}
    scores |= (
        _covariance_with_noise(trials, predictions)
        if np.isnan(predictions.dof).any()
        else {"covariance": predictions.dof, "noise_variance": ones}
    )
    return np.array(list(scores.values()))


def _covariance_with_noise(trials: Trials, predictions: SetPredictions) -> dict[str, Array]:
    """Efron's degrees of freedom, as a ratio of sums: how far fits follow the noise in their own targets."""
    rows = predictions.train.shape[2]
    truth = trials.truth[:, :rows]
    noise = trials.targets[:, :rows] - truth
    # Any baseline that has not seen the noise gives the same mean. Another set's fit also cancels the bias, which
    # lowers the sampling error.
    other = truth[:, None] if predictions.elsewhere is None else np.roll(predictions.elsewhere, 1, axis=0)
    covariance = np.einsum(
        "svik,sik->sv", predictions.train - np.where(np.isfinite(other), other, truth[:, None]), noise
    )
    noise_variance = np.einsum("sik,sik->s", noise, noise) / trials.truth.shape[1]
    return {"covariance": covariance, "noise_variance": np.broadcast_to(noise_variance[:, None], covariance.shape)}


@dataclass(frozen=True)
class StackedRun(Run):
    """Polynomials or splines, on many training sets in each solve."""

    def most_repeats(self, experiment: Experiment) -> int:
        return 2 * self._at_once(experiment)

    def _at_once(self, experiment: Experiment) -> int:
        width = max(self.values, stacked_terms(experiment, self.n) or 0)
        return max(_CELLS_AT_ONCE // (width * (2 * self.n + len(experiment.sites))), 1)

    def _predict(self, experiment: Experiment, trials: Trials) -> SetPredictions:
        return predict_stacked(experiment, trials)


@dataclass(frozen=True)
class SmootherRun(Run):
    """A linear fit on a fixed design. Every sum follows from the noise, without forming any prediction."""

    def most_repeats(self, experiment: Experiment) -> int:
        together = len(groups(experiment, self.n)[0])
        return min(max(_CELLS_AT_ONCE // max(self.n * together, self.values), 1), 4096)

    def _fill(self, sums: Sums, experiment: Experiment) -> None:
        design = FixedDesign(experiment, experiment.trials(self.n, self.repeats))
        for positions in groups(experiment, self.n):
            smoothers = design.smoothers(positions)
            self._add(
                sums, slice(positions.start, positions.stop), smoothers.dof, design.sample(smoothers, len(sums.fits))
            )
        sums.tally.duals[:] += sums.tally.scores[0, ..., None, None] * experiment.sites.target.truth
        sums.error = design.error

    def _add(self, sums: Sums, values: slice, dof: Array, sample: SampledFits) -> None:
        sums.lines[..., values], sums.fits[:, values] = sample.lines, sample.fits
        starts = np.array(self.edges[:-1]) - self.edges[0]
        by_batch = np.add.reduceat(sample.coordinates, starts)
        counts = np.outer(by_batch[:, 0], np.isfinite(dof))
        scores = [counts, *np.add.reduceat(sample.lines, starts, axis=1), counts * dof, counts]
        sums.tally.scores[: len(scores), :, values] = np.nan_to_num(scores)
        sums.tally.duals[:, values, :, 0] = (by_batch @ sample.departures.mT).swapaxes(0, 1)
        sums.tally.excess[values] = squared_norms(sample.departures, sample.coordinates)
