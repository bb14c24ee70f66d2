"""The chance that each label is wrong, by a mixture: a label follows the models or, at some rate, is arbitrary."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, ndtri

from biasvar.core.arrays import Array
from biasvar.core.losses import decided
from biasvar.tables.inference.blend import blend
from biasvar.tables.locating.corrections import winsorised
from biasvar.tables.locating.features import Feature, totals_by_bin
from biasvar.tables.locating.pooling import Pool
from biasvar.tables.locating.residuals import Residuals

_FALSE_ALARMS = 0.1
"""The level of the one-sided test for wrong labels."""

# Limits.
_MOST_WRONG = 0.3
_NOTABLE_RATE = 0.02
"""Of flipped classes. Models that learn from flips hide much of the evidence, so such a rate counts with no test."""
_FITTED_ROWS = 20_000
_SCALE_FACTORS = 0.8, 1.6
"""The least and the most that the scale of right quantities may be, in their usual distances."""
_SCALE_CAP, _LEAST_SCALE = 3.0, 0.25
"""In usual distances: the most that one row counts for, and the least scale of any row."""

# Chosen by benchmarks/fit_where.py.
_NOTABLE_ROWS = 5
"""How many labels must stand out for the `_NOTABLE_RATE` to count."""
_STANDING_OUT = 0.35
"""A label stands out from this chance of being wrong."""
_DEGREES = 6
"""Of the Student distribution of right quantities about their prediction. Real residuals have heavy tails."""
_WIDER = 4.0
"""A slip scatters at least this many times as widely as a right quantity."""
_SCALE_ROUNDS = 4
_SCALE_PRIOR_ROWS = 20
"""Each bin's factor is shrunk towards one, as by this many usual rows."""


@dataclass(frozen=True, eq=False)
class LabelNoise:
    chances: Array
    """For each row, that its label is wrong."""
    expected: Array
    """Rows × outputs: what the models expect in its place."""
    fits_better: bool
    """Whether wrong labels explain the data better than the models' own uncertainty does."""

    @classmethod
    def of_classes(cls, residuals: Residuals) -> Self:
        """Models that learn from wrong labels learn to hedge. So they are pooled anew, and may be sharpened."""
        models, some = np.concatenate([residuals.others[1:], residuals.own[None]]), _fitted_rows(len(residuals))
        pool = Pool.of(models, residuals.targets, _counts(residuals))
        without, mixture = (pool.at(some).fitted(most_rate) for most_rate in (0, _MOST_WRONG))
        probabilities, chances = pool.probabilities(mixture), pool.chances(mixture)
        standing_out = np.unique(residuals.rows[chances >= _STANDING_OUT])
        is_notable = mixture.rate >= _NOTABLE_RATE and len(standing_out) >= _NOTABLE_ROWS
        return cls(chances, probabilities, bool(is_notable or _passes(without.misfit - mixture.misfit)))

    @classmethod
    def of_quantities(cls, residuals: Residuals) -> Self:
        """Each row is held to the scatter of rows like it. With several targets, its most doubtful one counts."""
        models = np.concatenate([residuals.others, residuals.own[None]])
        # Wild labels, and the wild predictions of models that train on them, must not set the blend's weights.
        expected = blend(winsorised(residuals.targets), models, residuals.tested)
        chances, gains = np.zeros(len(residuals)), [0.0]
        for at, y in enumerate(residuals.targets.T):
            distances = np.abs(y - expected[:, at])
            if distances.any():
                cues = expected[:, at], np.abs(models[1:, :, at] - expected[:, at]).mean(axis=0)
                bins = np.array(
                    [each.bins for each in (*(Feature.of_numbers("", cue) for cue in cues), *residuals.features)]
                )
                scales = _scales(distances, bins)
                if_wrong = _log_density_if_wrong(y, expected[:, at], scales)
                found, gain = _outlying(distances, scales, if_wrong, _counts(residuals))
                chances, gains = np.maximum(chances, found), [*gains, gain]
        return cls(chances, expected, _passes(max(gains)))

    @property
    def stands_out(self) -> bool:
        return self.fits_better and bool(self.chances.max() >= _STANDING_OUT)


def is_predictable(residuals: Residuals, expected: Array) -> bool:
    """Whether the models are off by less than half of what a constant is. If not, noise can pass for wrong labels."""
    is_class, targets = residuals.loss.task == "classification", residuals.targets
    constant = residuals.tested.weights @ targets if is_class else np.median(targets, axis=0)
    by_models, by_constant = (
        residuals.tested.mean(np.abs(targets - decided(each, is_class)).sum(axis=1))
        for each in (expected, constant[None])
    )
    return by_models < by_constant / 2


def _passes(gain: float) -> bool:
    """A one-sided likelihood-ratio test, from the gain in log likelihood."""
    return bool(gain > ndtri(_FALSE_ALARMS) ** 2 / 2)


def _counts(residuals: Residuals) -> Array:
    """The weights, summing to the effective number of rows. A row that is tested twice counts once."""
    weights = residuals.tested.weights
    by_row = np.bincount(residuals.rows, weights)
    return np.asarray(weights / (by_row @ by_row))


def _scales(distances: Array, bins: Array) -> Array:
    """Each row's usual distance: a product of factors, each by the bins of the feature that tells most."""
    usual = float(np.minimum(distances, _SCALE_CAP * np.quantile(distances[distances > 0], 0.75)).mean())
    scales, sizes = np.full(len(distances), usual), totals_by_bin(bins, np.ones(len(distances)))
    for _ in range(_SCALE_ROUNDS):
        ratios = np.minimum(distances / scales, _SCALE_CAP)
        excess = totals_by_bin(bins, ratios / ratios.mean() - 1)
        factors = excess / (sizes + _SCALE_PRIOR_ROWS)
        best = int((factors * excess).sum(axis=1).argmax())
        scales *= ratios.mean() * (1 + factors[best, bins[best]])
    return np.maximum(scales, _LEAST_SCALE * usual)


def _log_density_if_wrong(y: Array, expected: Array, scales: Array) -> Array:
    """A wrong quantity is as likely to be another row's as to be a slip of any size."""
    slip = stats.cauchy.logpdf(y, expected, np.maximum(np.std(expected), _WIDER * scales))
    usual = np.std(winsorised(y)) or np.std(y)
    if not usual:
        return np.asarray(slip)
    return np.asarray(np.logaddexp(slip, stats.t.logpdf(y, _DEGREES, np.median(y), usual)) - np.log(2))


def _outlying(distances: Array, scales: Array, if_wrong: Array, counts: Array) -> tuple[Array, float]:
    """Each row's chance of being wrong, and the log likelihood that allowing for wrong rows gains."""
    some, least_rate = _fitted_rows(len(distances)), np.log(0.1 / len(distances))

    def log_likelihoods(parameters: Array, rows: slice) -> tuple[Array, Array]:
        """Of being right, and of being wrong."""
        factor, rate = np.exp(parameters)
        right = stats.t.logpdf(distances[rows], _DEGREES, scale=factor * scales[rows])
        return np.log1p(-rate) + right, np.log(rate) + if_wrong[rows]

    def fitted(most_rate: float) -> optimize.OptimizeResult:
        return optimize.minimize(
            lambda parameters: -counts[some] @ np.logaddexp(*log_likelihoods(parameters, some)),
            [0, (least_rate + most_rate) / 2],
            bounds=[np.log(_SCALE_FACTORS), (least_rate, most_rate)],
        )

    mixture = fitted(np.log(_MOST_WRONG))
    right, wrong = log_likelihoods(mixture.x, slice(None))
    return expit(wrong - right), float(fitted(least_rate).fun - mixture.fun)


def _fitted_rows(count: int) -> slice:
    return slice(None, None, count // _FITTED_ROWS + 1)
