"""Kinds of row with much error: found on half the rows, confirmed on the other half, and each with its cause."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.core import containers
from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, HeldOutRows
from biasvar.tables.locating.causes import CAUSES, terms_of
from biasvar.tables.locating.residuals import Residuals
from biasvar.tables.locating.rules import Condition
from biasvar.tables.locating.slicing import FEWEST_ROWS, Slice, best_slices, contrast_of, is_confirmed, pruned

_FALSE_ALARMS = 0.05
"""The level of the tests: the chance of confirming any segment where the error is even."""

# Limits on what is shown.
_MOST_SEGMENTS = 3
_LEAST_RATIO = 1.5
"""A segment's error is at least this many times that of the other rows."""
_MOST_OVERLAP = 0.5
"""Of a segment's rows, the share that may lie in worse segments."""

# Chosen by benchmarks/fit_where.py.
_CAPPED = 0.99
"""The quantile at which losses are capped for the search, so that a few wild rows make no segment."""

_REMEDIES = {
    "bias": "Use a richer model, or give these rows features or a model of their own.",
    "variance": "Collect more rows of this kind, or regularise.",
    "noise": "Look for new features, or better labels, for these rows.",
}


@dataclass(frozen=True)
class Segment:
    """A kind of row on which the model errs more than on the rest."""

    description: str
    columns: tuple[str, ...]
    row_share: float
    error_share: float
    """Both shares are of the tested rows, by weight."""
    cause: str
    """"bias", "variance" or "noise": the term that most exceeds its size on the other rows."""
    remedy: str
    error: Estimate
    """The mean loss in the segment."""
    terms: tuple[float, ...]
    """Its bias, variance and noise, which add up to that."""
    other_terms: tuple[float, ...]
    """The same for all other rows."""
    loss_label: str
    conditions: tuple[Condition, ...]
    confused: tuple[str, ...] = ()
    """For classes, the commonest mistake here: the true class, and the one that is predicted for it."""

    def mask(self, X: Any) -> Array:
        """Which rows of `X` are in the segment.

        Parameters
        ----------
        X : a table with the segment's `columns`

        Returns
        -------
        An array with a boolean for each row.

        Examples
        --------
        >>> worst_rows = X[diagnosis.segments[0].mask(X)]  # doctest: +SKIP
        """
        frame = containers.as_frame(containers.indexable(X))
        return np.asarray(np.all([condition.mask(frame) for condition in self.conditions], axis=0))


def find_segments(residuals: Residuals, classes: Array | None, rng: np.random.Generator) -> tuple[Segment, ...]:
    """The worst first: by how far their losses exceed the others', against what chance gives so many rows."""
    losses = residuals.losses(residuals.own)
    if not residuals.features or not np.isfinite(losses).all():
        return ()
    tested, bins = residuals.tested, residuals.bins
    # How far the halves disagree is a second sight of a row's variance. It guides the search, but confirms nothing.
    disagreement = np.nan_to_num(residuals.loss.disagreement(*residuals.halves), posinf=0)
    scores, cues = (_tamed(each, residuals) for each in (losses, losses + disagreement))
    confirmed = _confirmed(residuals, cues, scores, rng)
    masks = {found: found.mask(bins) for found in (*confirmed, *_redrawn(confirmed, residuals, cues))}
    segments, covered, capped = [], np.zeros(len(losses), bool), _capped(losses)
    for found in sorted(masks, key=lambda found: contrast_of(masks[found], capped, tested), reverse=True):
        inside = masks[found]
        is_new = tested.mean(inside & covered) <= _MOST_OVERLAP * tested.mean(inside)
        if (
            is_new
            and _is_worse(inside, ~inside, losses, tested)
            and _is_worse(inside & ~covered, ~inside & ~covered, losses, tested)
        ):
            segments.append(_described(found, inside, residuals, classes))
            covered |= inside
    return tuple(segments[:_MOST_SEGMENTS])


def _tamed(losses: Array, residuals: Residuals) -> Array:
    """Without a long tail. For classes a root would not do: it would rank a model's doubt above its mistakes."""
    return _capped(losses) if residuals.loss.task == "classification" else np.sqrt(_capped(losses))


def _capped(losses: Array) -> Array:
    return np.asarray(np.clip(losses, 0, np.quantile(losses[losses > 0], _CAPPED) if (losses > 0).any() else 0))


def _confirmed(residuals: Residuals, cues: Array, scores: Array, rng: np.random.Generator) -> list[Slice]:
    """Each half of the units proposes rules, and the other half tests them on the rows that earlier rules leave."""
    tested, bins, confirmed = residuals.tested, residuals.bins, []
    side = rng.permutation(tested.count)[tested.units] % 2 == 0
    for search in (side, ~side):
        left = ~search
        proposed = best_slices(
            residuals.features, bins[:, search], cues[search], tested.weights[search], _MOST_SEGMENTS
        )
        # A rule that only the halves' disagreement speaks for must not fail first, and so end the tests.
        searched = HeldOutRows.of(tested.units[search], tested.weights[search])
        for found in sorted(proposed, key=lambda one: -contrast_of(one.mask(bins)[search], scores[search], searched)):
            inside = found.mask(bins)
            if np.count_nonzero(inside & left) < FEWEST_ROWS / 2:
                break
            others = HeldOutRows.of(tested.units[left], tested.weights[left])
            # Each half stops at its first failure, so only two tests can raise the first false alarm.
            if not is_confirmed(inside[left], scores[left], others, _FALSE_ALARMS / 2):
                break
            confirmed.append(pruned(found, bins[:, left], scores[left], others))
            left = left & ~inside
    return confirmed


def _redrawn(confirmed: list[Slice], residuals: Residuals, cues: Array) -> list[Slice]:
    """The best rule on all the rows, if it is a confirmed one with other edges. Half the rows draw them roughly."""
    if not confirmed:
        return []
    tested, bins = residuals.tested, residuals.bins

    def is_alike(one: Array, other: Array) -> bool:
        return tested.mean(one & other) > _MOST_OVERLAP * min(tested.mean(one), tested.mean(other))

    best = best_slices(residuals.features, bins, cues, tested.weights, 1)
    return [found for found in best if any(is_alike(found.mask(bins), each.mask(bins)) for each in confirmed)]


def _is_worse(rows: Array, others: Array, losses: Array, tested: HeldOutRows) -> bool:
    if not (rows.any() and others.any()):
        return False
    here, there = (np.average(losses[each], weights=tested.weights[each]) for each in (rows, others))
    return bool(here >= _LEAST_RATIO * there)


def _described(found: Slice, inside: Array, residuals: Residuals, classes: Array | None) -> Segment:
    conditions = tuple(residuals.features[at].condition(bins) for at, bins in sorted(found.bins.items()))
    here, rest = (residuals.at(np.flatnonzero(rows)) for rows in (inside, ~inside))
    terms, other_terms, losses = terms_of(here), terms_of(rest), residuals.losses(residuals.own)
    cause = CAUSES[int(np.argmax(terms - other_terms))]
    return Segment(
        description=" and ".join(map(str, conditions)),
        columns=tuple(condition.column for condition in conditions),
        row_share=residuals.tested.mean(inside),
        error_share=residuals.tested.mean(inside * losses) / residuals.tested.mean(losses),
        cause=cause,
        remedy=_REMEDIES[cause],
        error=here.tested.estimate(losses[inside]).clipped(0),
        terms=tuple(terms.tolist()),
        other_terms=tuple(other_terms.tolist()),
        loss_label=residuals.loss.label,
        conditions=conditions,
        confused=() if classes is None else _commonest_mistake(here, classes),
    )


def _commonest_mistake(residuals: Residuals, classes: Array) -> tuple[str, ...]:
    true, predicted = residuals.targets.argmax(axis=1), residuals.own.argmax(axis=1)
    wrong = true != predicted
    if not wrong.any():
        return ()
    commonest = np.bincount(true[wrong] * len(classes) + predicted[wrong], residuals.tested.weights[wrong]).argmax()
    return tuple(str(classes[code]) for code in divmod(int(commonest), len(classes)))
