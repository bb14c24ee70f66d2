"""The work that may be spent on the user's model, in fits on all the rows."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.finding import Finding
from biasvar.tables.plan import Plan
from biasvar.tables.splitting.pieces import SMALL_TABLE

DEFAULT = 40
BEYOND_THE_LADDER = 24
"""What the default leaves for checks, the validation curve and advice, after a ladder of five folds."""
_FEWEST_VALUES = 3
_FOLDS_BEFORE_VALUES = 3
"""A sweep that is too costly gives up folds until it has this many, and then values."""


@dataclass(eq=False)
class Budget:
    """A running account, kept in training rows."""

    table_rows: int
    limit: float = math.inf
    is_default: bool = True
    rows_spent: int = 0
    cuts: list[str] = field(default_factory=list)
    """What was left out for its sake, in words."""

    @classmethod
    def of(cls, plan: Plan) -> Self:
        rows = int(plan.data.kept.sum())
        cuts = [f"cross-validation has {plan.shortened}, so the intervals are wider"] if plan.shortened else []
        if plan.budget is not None:
            return cls(rows, plan.budget, is_default=False, cuts=cuts)
        # Folds that the user asked for are all made, and do not crowd the advice out.
        return cls(rows, math.inf if rows <= SMALL_TABLE else max(DEFAULT, round(plan.cost + BEYOND_THE_LADDER)))

    @property
    def spent(self) -> float:
        return self.rows_spent / self.table_rows

    @property
    def rows_left(self) -> float:
        return self.limit * self.table_rows - self.rows_spent

    def allow(self, rows: float) -> None:
        """Raise a default budget so that it has this many rows left, for work that the user asked for by name."""
        if self.is_default and rows > self.rows_left:
            self.limit = math.ceil((self.rows_spent + rows) / self.table_rows)

    def affordable(self, wanted: Array, rows: Array, allowance: float, thins_first: bool) -> tuple[Array, int]:
        """Those of the `wanted` fits (values × folds) that can be paid for, and how many folds they complete.

        `rows` is the cost of a fit in each fold. One fold may exceed the allowance, but not the budget.
        """
        if wanted.sum(axis=0) @ rows <= max(allowance, 0):
            return wanted, len(rows)
        values = allowance // rows[:_FOLDS_BEFORE_VALUES].sum() if thins_first else self.rows_left // rows[0]
        chosen = _thinned(wanted, max(values, _FEWEST_VALUES))
        costs = np.cumsum(chosen.sum(axis=0) * rows)
        folds = int((costs <= max(allowance, min(costs[0], self.rows_left))).sum())
        return chosen & (np.arange(len(rows)) < folds), folds

    def findings(self) -> list[Finding]:
        if not self.cuts:
            return []
        cuts = list(dict.fromkeys(self.cuts))
        message = f"Within the budget of {self.limit:g} fits on all the rows, {'; '.join(cuts)}."
        return [Finding("budget", message, details={"budget": self.limit, "spent": self.spent, "cuts": cuts})]


def _thinned(wanted: Array, most: float) -> Array:
    """At most that many of the values that want a fit, evenly spaced."""
    thinned, needy = np.zeros_like(wanted), np.flatnonzero(wanted.any(axis=1))
    kept = needy[np.linspace(0, len(needy) - 1, int(min(most, len(needy)))).round().astype(int)]
    thinned[kept] = wanted[kept]
    return thinned
