"""Rows that a model can be fitted on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from biasvar.data.containers import take
from biasvar.stats.arrays import Array, Rows
from biasvar.stats.losses import one_hot


@dataclass(frozen=True, eq=False)
class Sample:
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

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    def take(self, rows: Rows) -> "Sample":
        return Sample(
            take(self.X, rows),
            self.y[rows],
            self.classes,
            self.weights_at(rows),
            None if self.given_y is None else self.given_y[rows],
            self.params,
            {name: take(values, rows) for name, values in self.row_params.items()},
            None if self.groups is None else self.groups[rows],
        )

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
