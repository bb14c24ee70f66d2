"""The fits behind a decomposition, as row positions and seeds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.losses import Task
from biasvar.core.randomness import Randomness
from biasvar.core.splits import Split
from biasvar.core.target import target_array
from biasvar.engine.executor import Folder
from biasvar.engine.fits import Fit
from biasvar.errors import InputError
from biasvar.tables.data_record import DataRecord, hash_of
from biasvar.tables.options import Options

if TYPE_CHECKING:
    from biasvar.tables.supplied import SuppliedPredictions


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The fits that a diagnosis needs. Iterate over it, make each anywhere, and hand the predictions back.

    Each `Fit` has an `id`, a `seed`, and the positions of its rows: `train` and `to_predict`. `bv.plan` makes a plan.

    Attributes
    ----------
    classes : array or None
        The order in which to give the probabilities.
    cost : float
        The training rows of all fits, over the table's rows.
    task : {"regression", "classification"}

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("penguins")
    >>> plan = bv.plan(X, y, budget=4)
    >>> plan.classes.tolist(), plan.cost <= 4
    (['Adelie', 'Chinstrap', 'Gentoo'], True)
    """

    fits: tuple[Fit, ...]
    """Fold by fold, from the full-size fit down to the smallest pieces. Positions count only the rows that are used."""
    data: DataRecord
    seed: int
    budget: float | None = None
    """As the user gave it."""
    cv: int | None = None
    """The number of folds, if the user gave one."""
    own_splits: bool = False
    """Whether the user chose the splits themselves."""
    stops_early: bool = False
    """Whether later folds are left out once the error's interval is narrow."""
    shortened: str = ""
    """What the budget took from the ladder, in words."""

    def __iter__(self) -> Iterator[Fit]:
        """The fits, with positions among all the rows that the user gave."""
        given = np.flatnonzero(self.data.kept)
        for fit in self.fits:
            scored = None if fit.scored is None else given[fit.scored]
            yield replace(fit, split=Split(given[fit.train], given[fit.test]), scored=scored)

    def __len__(self) -> int:
        return len(self.fits)

    def __repr__(self) -> str:
        folds = len(self.folds)
        return f"Plan({len(self)} fits in {folds} fold{'s' * (folds > 1)}, the work of {self.cost:.3g} on all the rows)"

    @property
    def classes(self) -> Array | None:
        return self.data.classes

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def cost(self) -> float:
        return sum(len(fit.train) for fit in self.fits) / int(self.data.kept.sum())

    @property
    def folds(self) -> list[list[Fit]]:
        return [list(fits) for _, fits in groupby(self.fits, lambda fit: fit.fold)]

    @property
    def randomness(self) -> Randomness:
        return Randomness(self.seed)

    @cached_property
    def key(self) -> str:
        """A hash of every fit's rows and seed."""
        parts = ((fit.train, fit.to_predict, np.sort(fit.test), [fit.seed]) for fit in self.fits)
        return hash_of(*(np.asarray(rows, np.int64) for part in parts for rows in part))

    def within(self, made: Sequence[Fit]) -> "Plan":
        """All of the folds that those fits are in, and no others."""
        folds = {fit.fold for fit in made}
        return replace(self, fits=tuple(fit for fit in self.fits if fit.fold in folds), stops_early=False)

    def with_predictions(self, found: Mapping[str, Any], name: str = "your model") -> "SuppliedPredictions":
        """What `diagnose`, `decompose` and `compare` take in place of a model.

        Parameters
        ----------
        found : predictions by `fit.id`
            For each row of `fit.to_predict`: a number, a class, or the probabilities of `plan.classes`. Fits that
            are left out are reported, and the rest are used.
        name : str
            What results call the model.
        """
        from biasvar.tables.supplied import SuppliedPredictions

        return SuppliedPredictions.of(self, found, name)

    def save(self, folder: Folder) -> None:
        """Write the plan as CSV files and one JSON file, for any language. docs/plans.md has the format."""
        from biasvar.tables.plan_files import write_plan

        write_plan(self, folder)

    @staticmethod
    def load(folder: Folder) -> "Plan":
        """The plan that `save` or `biasvar plan` wrote there."""
        from biasvar.tables.plan_files import read_plan

        return read_plan(folder)

    def completed(self, options: Options, y: Any) -> Options:
        """A call's options, with what the plan has settled filled in."""
        self.data.check_size(len(target_array(y)[0]))
        for name in ("cv", "budget"):
            if (given := getattr(options, name)) is not None and given != getattr(self, name):
                raise InputError(f"The plan has settled the fits, so {name} cannot change them. Give it to the plan.")
        roles = {"groups": "groups", "time": "time", "sample_weight": "weights"}
        planned: dict[str, Any] = {
            name: self.data.for_given_rows(role) for name, role in roles.items() if getattr(options, name) is None
        }
        return replace(options, **planned)
