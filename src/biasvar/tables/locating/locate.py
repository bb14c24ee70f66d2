"""From a diagnosis's predictions to where its error is."""

from dataclasses import dataclass

import numpy as np

from biasvar.core.dataset import Dataset
from biasvar.core.estimate import Estimate
from biasvar.tables.advice import Advice
from biasvar.tables.locating.missed import MissedEffect, find_missed
from biasvar.tables.locating.residuals import Residuals
from biasvar.tables.locating.segments import Segment, find_segments
from biasvar.tables.locating.suspect_labels import LabelCheck, check_labels
from biasvar.tables.measurements import Measurements

# Limits.
_MOST_ROWS = 20_000
"""Segments and missed effects are sought in a random sample of this many tested rows."""
_NEGLIGIBLE = 1e-6
"""An error that is this share of a constant's is round-off, and has no place."""


@dataclass(frozen=True, eq=False)
class Located:
    segments: tuple[Segment, ...] = ()
    missed: tuple[MissedEffect, ...] = ()
    label_check: LabelCheck | None = None

    def advice(self, headroom: Estimate) -> tuple[Advice, ...]:
        return () if self.label_check is None else self.label_check.advice(headroom)


def locate(measured: Measurements) -> Located:
    dataset, randomness, residuals = measured.dataset, measured.plan.randomness, Residuals.of(measured)
    error, constant = (residuals.tested.mean(residuals.losses(each)) for each in (residuals.own, residuals.others[0]))
    if not _NEGLIGIBLE * constant < error < np.inf:
        return Located()
    # A rule on a leak would be a rule on the target, and would find only regression to the mean.
    residuals = sample = residuals.with_features(dataset, measured.suspects.columns)
    if len(residuals) > _MOST_ROWS:
        sample = residuals.at(np.sort(randomness.rng("located rows").permutation(len(residuals))[:_MOST_ROWS]))
    return Located(
        find_segments(sample, dataset.classes, randomness.rng("segments")),
        find_missed(sample, _output_names(dataset)),
        check_labels(residuals, dataset),
    )


def _output_names(dataset: Dataset) -> list[str]:
    if dataset.classes is not None:
        return list(map(str, dataset.classes))
    outputs = dataset.y[0].size
    return list(map(str, getattr(dataset.user_y, "columns", range(outputs)))) if outputs > 1 else []
