"""What to fit, and what to read off each fit."""

from dataclasses import dataclass

import numpy as np

from biasvar.core.arrays import Rows
from biasvar.core.splits import AnySplit
from biasvar.engine.scoring import Scorer

PARTS = ("train", "test", "holdout")
_OVERHEAD_IN_ROWS = 300
"""What any fit takes, however few its rows, as a number of rows."""


def cost_of(rows: float, fits: int = 1) -> float:
    """About how long the fits take, in training rows."""
    return fits * (rows + _OVERHEAD_IN_ROWS)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One model of a `Plan`: train it on the rows `train`, with `seed`, and predict the rows `to_predict`.

    Attributes
    ----------
    train, test : array of int
        Positions of rows.
    seed : int
        For everything random in the fit.
    fold : int
        From 0.
    pieces, piece : int
        How many disjoint pieces the fold's training rows were cut into, and which of them this is.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("houses")
    >>> fit = next(iter(bv.plan(X, y, budget=4)))
    >>> fit.id, round(len(fit.train) / len(X), 2)
    ('fold1-piece1of1', 0.8)
    """

    split: AnySplit
    seed: int
    holdout: Rows | None = None
    scored: Rows | None = None
    """The training rows that give the training score, if not all of them."""
    fold: int = 0
    pieces: int = 1
    piece: int = 0

    @property
    def id(self) -> str:
        """Its name in a plan, and in the plan's files."""
        return f"fold{self.fold + 1}-piece{self.piece + 1}of{self.pieces}"

    @property
    def train(self) -> Rows:
        return self.split.train

    @property
    def test(self) -> Rows:
        return self.split.test

    @property
    def to_predict(self) -> Rows:
        """The test rows and some training rows, in rising order."""
        return np.unique(np.concatenate(list(self.parts(scoring=True).values())))

    def parts(self, scoring: bool) -> dict[str, Rows]:
        if not scoring:
            return {"test": self.test}
        parts = {"train": self.train if self.scored is None else self.scored, "test": self.test}
        return parts if self.holdout is None else parts | {"holdout": self.holdout}

    def __repr__(self) -> str:
        return f"Fit({self.id!r}, {len(self.train):,} training rows, seed={self.seed})"


@dataclass(frozen=True, eq=False)
class Readout:
    """What to read off each fitted model."""

    scorers: tuple[Scorer, ...] = ()
    keep: str | None = None
    """The method whose response on the test rows is kept."""
    also_keep: tuple[str, ...] = ()
    raises: bool = False
    """Whether a model's error stops the call. Otherwise it costs one fit."""

    @property
    def methods(self) -> tuple[str, ...]:
        return () if self.keep is None else (self.keep, *self.also_keep)
