"""The columns and pairs whose effect a model misses: what a smooth function of them would take from its error."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import LEVEL, Estimate
from biasvar.tables.locating.corrections import Correction, FeatureBasis, directions, moved, promising, winsorised
from biasvar.tables.locating.features import Feature
from biasvar.tables.locating.residuals import Residuals
from biasvar.tables.locating.rules import written

_LEVEL = 0.98
"""Of the interval that must exclude no gain. It is strict, since what is tried was picked from many."""

# Limits on what is shown, and on the search's time.
_MOST_EFFECTS = 3
_LEAST_GAIN = 0.01
_COLUMNS_TRIED, _PAIRS_TRIED = 5, 4
_COLUMNS_PAIRED = 100
"""Pairs are sought among this many columns: those that show the most by themselves."""
_SCREENED_LABELS, _PAIR_LABELS = 3, 6

# Chosen by benchmarks/fit_where.py.
_PAIR_KNOTS = 4
_LEAST_INTERACTION = 0.4
"""The share of a pair's gain that the two columns must not reach by adding their own effects."""


@dataclass(frozen=True)
class MissedEffect:
    """A column, or a pair, whose effect on the target the model misses."""

    columns: tuple[str, ...]
    gain: Estimate
    """The share of the error that mending it removes. No part is counted twice, so the gains add up."""
    shape: tuple[tuple[float, ...], ...]
    """What to add to the prediction, along the first column: one line, or one for each point of the second."""
    points: tuple[tuple[str, ...], ...]
    """For each column, the values or labels at which the shape is given."""
    positions: tuple[float, ...] = ()
    """The first column's points as numbers, unless they are labels or dates."""
    output: str | None = None
    """The class whose probability the shape is for, or one of several targets: the one that changes most."""


@dataclass(frozen=True, eq=False)
class _Trial:
    bases: tuple[FeatureBasis, ...]
    correction: Correction


def find_missed(residuals: Residuals, outputs: list[str]) -> tuple[MissedEffect, ...]:
    """The largest first. Each is sought in what is left once those found before it are mended.

    `outputs` names the classes or targets, if there are several.
    """
    if not residuals.features or residuals.tested.count < 2:
        return ()
    tested, predictions, found = residuals.tested, _levelled(residuals), list[MissedEffect]()
    error = tested.mean(residuals.losses(residuals.own))
    for _ in range(_MOST_EFFECTS):
        before = residuals.losses(predictions)
        trials = [
            trial
            for trial in _trials(residuals, predictions)
            if all({basis.feature.name for basis in trial.bases} != set(earlier.columns) for earlier in found)
            and tested.mean(before - trial.correction.losses) >= _LEAST_GAIN * error
            and _surely_gains(residuals, before - trial.correction.losses, _LEVEL)
        ]
        if not trials:
            break
        best = min(trials, key=lambda trial: tested.mean(trial.correction.losses))
        gain, left = tested.gain(before, best.correction.losses), tested.mean(before) / error
        found.append(_described(best, Estimate(gain.value * left, gain.low * left, gain.high * left), outputs))
        predictions = best.correction.predictions
    return tuple(sorted(found, key=lambda effect: -effect.gain.value))


def _surely_gains(residuals: Residuals, gains: Array, level: float) -> bool:
    """With the most extreme rows drawn in, since a few of them would hide what holds for all the others."""
    gains = winsorised(gains)
    return residuals.tested.mean(gains) > residuals.tested.half_width(gains, level)


def _levelled(residuals: Residuals) -> Array:
    """The model's predictions without any shift that all rows share, which is no column's effect."""
    gaps, quantile, weights = residuals.targets - residuals.own, residuals.loss.quantile, residuals.tested.weights
    if quantile is None:
        shift = weights @ gaps
    else:
        shift = np.quantile(gaps, quantile, axis=0, weights=weights, method="inverted_cdf")
    options = residuals.own, moved(residuals, residuals.own, shift)
    return min(options, key=lambda option: residuals.tested.mean(residuals.losses(option)))


def _trials(residuals: Residuals, predictions: Array) -> Iterator[_Trial]:
    """The promising columns, and the promising pairs that are more than the sum of their columns."""
    tested, wanted = residuals.tested, directions(residuals, predictions)
    error = tested.mean(residuals.losses(predictions))

    def corrected(*designs: Array) -> Correction:
        return Correction.of(residuals, predictions, wanted, np.hstack(designs))

    features = [residuals.features[at] for at in promising(residuals, wanted, _COLUMNS_PAIRED)]
    singles = [_Trial((basis,), corrected(basis.design)) for basis in map(FeatureBasis.of, features[:_COLUMNS_TRIED])]
    yield from singles
    # A strong curve shows in its products with every related column, and would crowd out the true pairs.
    beyond = directions(
        residuals, min(singles, key=lambda trial: tested.mean(trial.correction.losses)).correction.predictions
    )
    for pair in dict.fromkeys(
        pair for each in (wanted, beyond) for pair in _promising_pairs(features, each, tested.weights)
    ):
        bases = sorted(
            (FeatureBasis.of(one, _PAIR_KNOTS, _PAIR_LABELS) for one in pair), key=_suits_an_axis, reverse=True
        )
        first, second = (basis.design for basis in bases)
        joint = corrected((first[:, :, None] * second[:, None, :]).reshape(len(first), -1))
        if (gain := error - tested.mean(joint.losses)) < _LEAST_GAIN * error:
            continue
        additive = corrected(*(FeatureBasis.of(one).design for one in pair))
        is_interaction = tested.mean(additive.losses - joint.losses) >= _LEAST_INTERACTION * gain
        if is_interaction and _surely_gains(residuals, additive.losses - joint.losses, LEVEL):
            yield _Trial(tuple(bases), joint)


def _suits_an_axis(basis: FeatureBasis) -> tuple[bool, int]:
    return basis.feature.values is not None, len(basis.points)


def _promising_pairs(features: list[Feature], wanted: Array, weights: Array) -> list[tuple[Feature, Feature]]:
    """By the score test of each product of two columns' contrasts, all in one matrix product."""
    contrasts = [_contrasts(feature) for feature in features]
    owners, columns = np.repeat(np.arange(len(features)), [len(each) for each in contrasts]), np.vstack(contrasts)
    columns -= (columns @ weights)[:, None]
    amounts = weights[:, None] * (wanted - weights @ wanted)
    squares = sum(((columns * output) @ columns.T) ** 2 for output in amounts.T)
    variances = (columns**2 * (amounts**2).sum(axis=1)) @ (columns**2).T
    scores = np.zeros((len(features), len(features)))
    np.maximum.at(scores, np.ix_(owners, owners), squares / np.where(variances > 0, variances, np.inf))
    first, second = np.triu_indices(len(features), 1)
    best = np.argsort(-scores[first, second], kind="stable")[:_PAIRS_TRIED]
    return [(features[first[at]], features[second[at]]) for at in best]


def _contrasts(feature: Feature) -> Array:
    """Contrasts × rows: indicators of the commonest labels; or the rank, and its distance from the middle."""
    if feature.values is None:
        return (feature.bins == np.arange(max(min(len(feature.labels), _SCREENED_LABELS), 1))[:, None]).astype(float)
    shares = np.bincount(feature.bins) / len(feature.bins)
    ranks = (np.cumsum(shares) - shares / 2)[feature.bins]
    return np.array([ranks, np.abs(ranks - 0.5)])


def _described(trial: _Trial, gain: Estimate, outputs: list[str]) -> MissedEffect:
    first, coefficients = trial.bases[0], trial.correction.coefficients
    sizes = np.abs(coefficients).sum(axis=0)
    # Two classes change alike, and then the later one is shown.
    output = int(np.flatnonzero(np.isclose(sizes, sizes.max(), atol=0))[-1])
    grid = coefficients[:, output].reshape(len(first.points) + 1, -1).T
    points = tuple(map(_points, trial.bases))
    lines = grid[: len(points[1]) if len(points) > 1 else 1, : len(points[0])]
    is_numbers = first.feature.values is not None and not first.feature.is_date and len(points[0]) == len(first.points)
    return MissedEffect(
        columns=tuple(basis.feature.name for basis in trial.bases),
        gain=gain,
        shape=tuple(map(tuple, lines.tolist())),
        points=points,
        positions=tuple(first.points.tolist()) if is_numbers else (),
        output=outputs[output] if outputs else None,
    )


def _points(basis: FeatureBasis) -> tuple[str, ...]:
    """In words, with the last function's if any row has it."""
    feature, rest = basis.feature, bool(basis.design[:, -1].any())
    if feature.values is None:
        return *feature.labels[: len(basis.points)], *["(other)"] * rest
    return *(written(point, feature.is_date) for point in basis.points.tolist()), *["(missing)"] * rest
