"""The labels that are worth checking, and the advice to check them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.core.estimate import Estimate
from biasvar.core.losses import decided
from biasvar.tables.advice import Advice
from biasvar.tables.locating.label_noise import LabelNoise, is_predictable
from biasvar.tables.locating.residuals import Residuals
from biasvar.tables.row_names import row_numbers, user_index

# Limits on what is shown.
_LEAST_CHANCE, _MOST_LISTED = 0.01, 0.3
"""Rows are listed from this chance up. Beyond this share of all rows, only the likely ones are."""
_LIKELY = 0.5
_MANY_ROWS, _MANY_SHARE, _MUCH_ERROR = 10, 0.02, 0.1
"""Checking is advice from this many likely rows, this share of the rows, and this share of the error."""


@dataclass(frozen=True, eq=False)
class LabelCheck:
    """The suspect rows, the most suspect first. JSON and pages get their numbers, and none of their values."""

    rows: tuple[int, ...]
    numbering: str
    """What those numbers are: a file's "row", the user's "index", or the "position" among the rows given."""
    chances: tuple[float, ...]
    """That each one's label is wrong."""
    tested: int
    """How many rows were looked at."""
    error_share: Estimate
    """The share of the model's measured error that would go if the likely ones had the label that is expected."""
    is_clear: bool = True
    """Whether the target is predictable enough for wrong labels to be told from its own noise."""
    frame: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def likely(self) -> int:
        """How many are more likely wrong than right."""
        return sum(chance >= _LIKELY for chance in self.chances)

    @property
    def are_many(self) -> bool:
        """Whether they are enough, clear enough, and carry enough of the error for checking them to be advice."""
        enough = self.likely >= max(_MANY_ROWS, _MANY_SHARE * self.tested)
        return enough and self.is_clear and self.error_share.value >= _MUCH_ERROR

    def advice(self, headroom: Estimate) -> tuple[Advice, ...]:
        """The gain is the model's alone: its avoidable error, if that fell in step with the error of these rows.

        The rest of what wrong labels cost is noise, which is no part of the headroom.
        """
        if not self.are_many:
            return ()
        most = max(min(self.error_share.high, headroom.high), 0)
        gain = Estimate(min(max(self.error_share.value * headroom.value, 0), most), 0, most)
        action = f"Check the labels of the first {self.likely:,} suspect rows"
        return (Advice("check_labels", action, gain, {"labels": self.likely, "error_share": self.error_share.value}),)


def frame_of(check: LabelCheck | None) -> pd.DataFrame:
    """A check that was loaded from JSON has only the rows' numbers and chances."""
    if check is not None and check.frame is not None:
        return check.frame.copy()
    rows, chances = ((), ()) if check is None else (check.rows, check.chances)
    columns = {"label": None, "expected": None, "chance": np.array(chances, float)}
    return pd.DataFrame(columns, index=pd.Index(np.array(rows, int), name="row"))


def check_labels(residuals: Residuals, dataset: Dataset) -> LabelCheck | None:
    """None if nothing stands out."""
    noise = label_noise(residuals)
    rows, first, row_of_test = np.unique(residuals.rows, return_index=True, return_inverse=True)
    chances = np.bincount(row_of_test, noise.chances) / np.bincount(row_of_test)
    if not noise.stands_out:
        return None
    # Chances that round to one are told apart by how far the label lies from what is expected.
    distances = ((residuals.targets - noise.expected) ** 2).sum(axis=1)[first]
    count = np.clip(int(_MOST_LISTED * len(rows)), np.sum(chances >= _LIKELY), np.sum(chances >= _LEAST_CHANCE))
    order = np.lexsort((-distances, -chances))[:count]
    listed, labels = rows[order], residuals.targets[first[order]]
    columns = {
        "label": _values(labels, dataset),
        "expected": _values(noise.expected[first[order]] - (0 if dataset.classes is None else labels), dataset),
        "chance": chances[order],
    }
    expected = decided(noise.expected, dataset.classes is not None)
    mended = np.where(chances[row_of_test, None] >= _LIKELY, expected, residuals.targets)
    numbers, numbering = row_numbers(dataset, listed)
    return LabelCheck(
        tuple(numbers.tolist()),
        numbering,
        chances=tuple(chances[order].tolist()),
        tested=len(rows),
        error_share=residuals.tested.gain(
            residuals.losses(residuals.own), residuals.loss.divergence(mended, residuals.own)
        ),
        is_clear=is_predictable(residuals, noise.expected),
        frame=pd.DataFrame(columns, index=user_index(dataset, listed)),
    )


def label_noise(residuals: Residuals) -> LabelNoise:
    is_class = residuals.loss.task == "classification"
    return LabelNoise.of_classes(residuals) if is_class else LabelNoise.of_quantities(residuals)


def _values(outputs: Array, dataset: Dataset) -> Array | list[tuple[float, ...]]:
    """Rows × outputs as the leading class, a number, or a tuple of numbers."""
    if dataset.classes is not None:
        return np.asarray(dataset.classes[outputs.argmax(axis=1)])
    return outputs[:, 0] if outputs.shape[1] == 1 else list(map(tuple, outputs.tolist()))
