"""The training sets behind `stability`: many random halves, and a few cuts into quarters with the halves they make."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.core.randomness import Randomness
from biasvar.core.splits import Split
from biasvar.engine.fits import Fit
from biasvar.errors import InputError
from biasvar.tables.inference.instability import FITS_IN_A_CUT, HALVES_OF_A_CUT
from biasvar.tables.splitting.pieces import cut, time_blocks

_USUAL_BUDGET = 47
"""It makes 99 fits, one fewer than the usual bootstrap."""
_LEAST_BUDGET = 15
_COST_OF_A_CUT = 4
_BUDGET_FOR_EACH_CUT = 15
_PARTS = 5
"""Without new rows, each cut sets one of this many parts aside: fits are compared on rows that none of them saw."""


@dataclass(frozen=True, eq=False)
class Resampling:
    """Every fit predicts all the new rows or, without any, all the table's."""

    whole: Fit
    halves: list[Fit]
    cuts: list[Fit]
    """For each cut: its four quarters, and then its `HALVES_OF_A_CUT`."""

    @classmethod
    def of(cls, dataset: Dataset, new_rows: int | None, budget: float | None, randomness: Randomness) -> Self:
        budget = _USUAL_BUDGET if budget is None else budget
        if not _LEAST_BUDGET <= budget < np.inf:
            raise InputError(f"Judging single rows takes a finite budget of {_LEAST_BUDGET} or more, not {budget:g}.")
        everything, units = np.arange(len(dataset)), _independent_units(dataset)
        # Sharing out a rare class evenly would hide how much its count varies between training sets.
        in_units, tested = replace(dataset, groups=units, time=None, classes=None), np.arange(new_rows or len(dataset))
        part = randomness.rng("set aside").permutation(units.max() + 1)[units] % _PARTS

        def fits(training_sets: list[Rows], purpose: str) -> list[Fit]:
            seeds = randomness.seeds(len(training_sets), purpose)
            return [Fit(Split(rows, tested), seed) for rows, seed in zip(training_sets, seeds, strict=True)]

        of_cuts: list[Rows] = []
        for number in range(int(budget // _BUDGET_FOR_EACH_CUT)):
            rows = everything if new_rows else np.flatnonzero(part != number % _PARTS)
            (quarters,) = cut(in_units, rows, [4], randomness.rng("quarters", number))
            of_cuts += [*quarters, *(np.sort(np.r_[quarters[one], quarters[other]]) for one, other in HALVES_OF_A_CUT)]
        left = (budget - 1 - _COST_OF_A_CUT * len(of_cuts) / FITS_IN_A_CUT) * len(dataset)
        # Each half comes from a cut of its own. A half's complement would tell nothing new about a linear model.
        halves, rng = list[Rows](), randomness.rng("halves")
        for number in range(int(2 * left / len(dataset))):
            half = cut(in_units, everything, [2], rng)[0][number % 2]
            if (left := left - len(half)) >= 0:
                halves.append(half)
        return cls(fits([everything], "whole's seed")[0], fits(halves, "halves' seeds"), fits(of_cuts, "cuts' seeds"))

    @property
    def fits(self) -> list[Fit]:
        return [self.whole, *self.halves, *self.cuts]

    @property
    def share_cut(self) -> float:
        """The share of the rows that a cut divides."""
        return 4 * float(np.mean([len(fit.train) for fit in self.cuts[:4]])) / len(self.whole.train)


def _independent_units(dataset: Dataset) -> Array:
    """Codes from 0 for groups, stretches of time, copies or single rows."""
    if dataset.time is None or dataset.groups is not None:
        return dataset.units
    units, blocks = time_blocks(dataset, np.arange(len(dataset)), np.arange(dataset.unit_count()))
    return np.asarray(blocks[np.argsort(units)][dataset.units])
