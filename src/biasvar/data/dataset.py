"""The user's table, checked once at the door."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from biasvar.data import containers, target
from biasvar.data.copies import find_copies
from biasvar.data.sample import Sample
from biasvar.errors import InputError
from biasvar.stats.arrays import Array, Rows

FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Structure:
    """What the user says about the rows. Each of the first three is a value per row, or a column of X."""

    groups: Any = None
    time: Any = None
    sample_weight: Any = None
    params: dict[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Dataset(Sample):
    name: str = "y"
    kept: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))
    """For each row that the user gave, whether it is here."""
    missing_targets: int = 0
    time: Array | None = None
    """Ranks from 0, equal for equal times."""
    copies: Array | None = None
    """Codes from 0 that copies of a row share."""

    @classmethod
    def checked(cls, X: Any, y: Any, task: str, structure: Structure) -> "Dataset":
        X = containers.indexable(X)
        name = target.name_of(y)
        values, known = target.target_array(y)
        if containers.row_count(X) != len(values):
            raise InputError(f"X has {containers.row_count(X):,} rows but y has {len(values):,}.")
        if 0 in getattr(X, "shape", ())[1:]:
            raise InputError("There are no input columns to learn from.")
        weights = _weights(_per_row(structure.sample_weight, "sample_weight", X, known), known)
        kept = known if weights is None else known & (weights > 0)
        rows = np.flatnonzero(kept)
        if len(rows) < FEWEST_ROWS:
            raise InputError(f"Too few rows: {len(rows)} have a target, and at least {FEWEST_ROWS} are needed.")
        groups, time = (_per_row(getattr(structure, role), role, X, kept) for role in ("groups", "time"))
        params = dict(structure.params or {})
        aligned = [key for key, value in params.items() if _is_per_row(value, len(kept))]
        row_params = {key: containers.take(containers.indexable(params.pop(key)), rows) for key in aligned}
        if len(rows) < len(kept):
            X, values = containers.take(X, rows), values[rows]
        classes, coded = target.labels(values, name) if task == "classification" else (None, None)
        dataset = cls(
            X,
            target.numbers(values, name) if coded is None else coded,
            classes,
            None if weights is None else weights[rows],
            values if classes is None and values.dtype.kind == "f" else None,
            params,
            row_params,
            name=name,
            kept=kept,
            missing_targets=int((~known).sum()),
            groups=None if groups is None else pd.factorize(groups[rows])[0],
            time=None if time is None else time_ranks(time[rows]),
        )
        return replace(dataset, copies=find_copies(dataset.frame, dataset.y))

    @cached_property
    def frame(self) -> Any:
        """The inputs as a pandas frame, or a sparse matrix, for our own checks and models."""
        return containers.as_frame(self.X)

    @cached_property
    def units(self) -> Array:
        """Codes from 0 for the sets of rows that must stay together: groups, copies or single rows."""
        if self.groups is not None:
            return self.groups
        return np.arange(len(self)) if self.copies is None else self.copies

    @property
    def unit(self) -> str:
        """What sizes count."""
        return "rows" if self.groups is None else "groups"

    def size(self, rows: Rows | None = None) -> int:
        """How many groups, or else rows, there are among `rows` or in all."""
        if self.groups is None:
            return len(self) if rows is None else len(rows)
        return self.unit_count(rows)

    def unit_count(self, rows: Rows | None = None) -> int:
        return int(np.count_nonzero(np.bincount(self.units if rows is None else self.units[rows])))

    def __getstate__(self) -> dict[str, Any]:
        """Workers and the cache need no second copy of the inputs."""
        return {name: value for name, value in vars(self).items() if name not in ("frame", "units")}


def time_ranks(values: Array) -> Array:
    series = pd.Series(values).infer_objects()
    if pd.api.types.infer_dtype(series) == "string":
        try:
            series = pd.to_datetime(series, format="ISO8601", utc=True)
        except ValueError:
            raise InputError(
                f"The times are text, such as {values[0]!r}, and have no sure order. Give numbers or dates."
            ) from None
    return np.asarray(pd.factorize(series, sort=True)[0])


def _is_per_row(value: Any, n: int) -> bool:
    sized = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
    return sized and containers.row_count(value) == n


def _per_row(given: Any, role: str, X: Any, needed: Array) -> Array | None:
    if given is None:
        return None
    values = containers.as_array(containers.column(containers.as_frame(X), given) if isinstance(given, str) else given)
    if values.size != len(needed):
        raise InputError(f"{role} has {values.size:,} values but there are {len(needed):,} rows.")
    values = values.ravel()
    if len(gaps := np.flatnonzero(pd.isna(values) & needed)):
        raise InputError(
            f"The {role.removeprefix('sample_')} of {len(gaps):,} rows is missing, first in data row "
            f"{gaps[0] + 1}. Fill it in, or leave those rows out."
        )
    return values


def _weights(values: Array | None, needed: Array) -> Array | None:
    if values is None:
        return None
    weights = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=float)
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)) & needed)):
        raise InputError(f"Weights must be numbers from 0 up, but data row {bad[0] + 1} has {values[bad[0]]}.")
    return weights
