"""Rows that a model can be fitted on, and what is known about them."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import as_frame, take
from biasvar.core.losses import one_hot
from biasvar.core.parsed import ParsedRows, parsed


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """The user's whole table, for a semi-supervised model: its rows with the label −1 join every training set."""

    X: Any
    y: Array
    rows: Rows
    """Those with no label."""
    labelled: Rows
    """Where the dataset's own rows are."""
    groups: Array | None
    time: Array | None

    def joined(self) -> tuple[Any, Array]:
        """The dataset's rows and the unlabelled ones, but none from a later time or from a group that is held out."""
        rows = self.rows
        if self.time is not None:
            rows = rows[self.time[rows] <= self.time[self.labelled].max()]
        if self.groups is not None:
            held_out = np.setdiff1d(np.delete(self.groups, self.rows), self.groups[self.labelled])
            rows = rows[~np.isin(self.groups[rows], held_out)]
        rows = np.sort(np.r_[self.labelled, rows])
        return take(self.X, rows), self.y[rows]


@dataclass(frozen=True, eq=False)
class Dataset:
    X: Any
    """In the kind of container that the user gave."""
    y: Array
    """Floats, with a column for each output if there are several; or codes into `classes`."""
    classes: Array | None = None
    weights: Array | None = None
    given_y: Array | None = None
    """Regression targets in the user's own type and shape, where that differs from `y`."""
    params: dict[str, Any] = field(default_factory=dict)
    """For `fit`, as they are."""
    row_params: dict[str, Any] = field(default_factory=dict)
    """For `fit`, with one entry for each row."""
    groups: Array | None = None
    """Codes from 0."""
    time: Array | None = None
    """Ranks from 0, equal for equal times."""
    copies: Array | None = None
    """Codes from 0 that copies of a row share."""
    name: str = "y"
    """The target's."""
    kept: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))
    """For each row that the user gave, whether it is here."""
    missing_targets: int = 0
    user_y: Any = None
    """The targets in the user's own container, with its index, where a flat array would not be the same."""
    user_groups: Array | None = None
    """The groups by the user's own labels."""
    one_hot: bool = False
    """Whether the user gave the classes as a column of 0 and 1 for each."""
    positive: int = 1
    """Of two classes, the code of the one that recall, precision and the like are about."""
    unlabelled: Unlabelled | None = None
    task_guessed: bool = False
    """Whether the task was read off the target's values."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    def take(self, rows: Rows) -> "Dataset":
        """Those rows, with all that a fit needs."""
        return Dataset(
            take(self.X, rows),
            self.y[rows],
            self.classes,
            self.weights_at(rows),
            None if self.given_y is None else self.given_y[rows],
            self.params,
            {name: take(values, rows) for name, values in self.row_params.items()},
            None if self.groups is None else self.groups[rows],
            time=None if self.time is None else self.time[rows],
            copies=None if self.copies is None else self.copies[rows],
            user_y=None if self.user_y is None else take(self.user_y, rows),
            user_groups=None if self.user_groups is None else self.user_groups[rows],
            one_hot=self.one_hot,
            positive=self.positive,
            unlabelled=self.unlabelled and replace(self.unlabelled, labelled=self.unlabelled.labelled[rows]),
        )

    def user_targets(self, rows: Rows, flat: bool = False) -> Any:
        """Those rows' targets as the user gave them. With `flat`, a table of one column is a vector."""
        is_column = getattr(self.user_y, "shape", ())[1:] == (1,)
        if self.user_y is not None and not (flat and is_column):
            return take(self.user_y, rows)
        if isinstance(self.user_y, pd.DataFrame):
            return self.user_y.iloc[rows, 0]
        return self.y[rows] if self.classes is None else self.classes[self.y[rows]]

    @property
    def positive_class(self) -> Any:
        """Its label, or None unless there are two classes."""
        return self.classes.tolist()[self.positive] if self.classes is not None and len(self.classes) == 2 else None

    @property
    def group_labels(self) -> Any:
        """For splitters, whose folds depend on how the groups sort."""
        return self.groups if self.user_groups is None else self.user_groups

    def weights_at(self, rows: Rows) -> Array | None:
        return None if self.weights is None else self.weights[rows]

    def shares(self, rows: Rows) -> Array:
        """Those rows' weights, summing to one."""
        if self.weights is None:
            return np.full(len(rows), 1 / len(rows))
        return self.weights[rows] / self.weights[rows].sum()

    def targets(self, rows: Rows) -> Array:
        """Rows × outputs, as the losses take them."""
        y = self.y[rows]
        return y.reshape(len(y), -1) if self.classes is None else one_hot(y, len(self.classes))

    @cached_property
    def frame(self) -> Any:
        """The inputs as a pandas frame, or a sparse matrix, for our own checks and models."""
        return as_frame(self.X)

    @cached_property
    def with_parsed_inputs(self) -> "Dataset":
        """For models that start with our encoder, which would otherwise parse each row again at every fit."""
        return self if isinstance(self.X, ParsedRows) else replace(self, X=parsed(self.frame))

    @cached_property
    def with_relative_weights(self) -> "Dataset":
        """With weights that average one, so that their scale does not set the strength of a model's penalty."""
        return replace(self, weights=None if self.weights is None else self.weights / self.weights.mean())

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
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}
