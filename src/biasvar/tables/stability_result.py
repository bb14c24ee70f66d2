"""The result of `stability`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.core.result import plain
from biasvar.tables.deciding import RowReading
from biasvar.tables.inference.instability import Resampled, central_range
from biasvar.tables.result import DataResult
from biasvar.tables.row_names import row_numbers, user_index

FRAGILE = 0.2
"""A decision is called fragile if at least this share of other training sets would flip it."""
_CELLS, _CELLS_IN_A_BAND, _FEWEST_ROWS_IN_A_BAND = 48, 3, 10
_LEFT_OFF = 0.002
"""The share of predictions at either end that may lie outside the plot."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stability(DataResult):
    """What `stability` gives: how far each row's prediction would move with another training set of the same size.

    `to_frame()` has a line for each row, on the user's index. Its `prediction` is by the model of all the rows, and
    `sd` is how far that varies over training sets. Nine in ten other training sets predict from `low` to `high`.
    `flip` is the chance that another decides otherwise, and for classes `decision` is the class that this one gives.

    Attributes
    ----------
    mean_sd : float
        The mean of `sd` over the rows, by their weights.
    flip_rate : float or None
        The share of decisions that another training set would flip. None if there are no decisions.
    fragile_share : float or None
        The share of rows whose `flip` is 20% or more.
    prediction_sd : float
        How far the predictions differ between rows, which is what `mean_sd` should be small against.
    scale : str
        What a prediction is: a "quantity", or the "probability", decision "score" or 0-or-1 "vote" of a class. That
        class is `positive_class` or, among more than two, the row's `decision`.
    threshold : float or None
    of_new_rows : bool
        Whether the rows are those of `X_new`.
    numbering : str
        What a report's row numbers are: a file's "row", the user's "index", or the "position" from 0.
    edges, density, bands
        The instability plot: the edges of its cells along both axes; the count of predictions in each cell, by the
        model's and then by another's; and the range of nine in ten of those along the first.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("penguins")
    >>> tree, lda = (bv.stability(bv.model(name, y), X, y, budget=15) for name in ("tree", "lda"))
    >>> tree.flip_rate > lda.flip_rate
    True
    """

    scale: str
    threshold: float | None
    of_new_rows: bool
    mean_sd: float
    prediction_sd: float
    flip_rate: float | None
    fragile_share: float | None
    edges: Array
    density: Array
    bands: tuple[dict[str, float], ...]
    numbering: str
    numbers: Array
    columns: dict[str, Array]
    index: pd.Index | None = None
    """The user's own. JSON has only the `numbers`."""

    kind = "stability"
    exported = (
        *("mean_sd", "flip_rate", "fragile_share", "prediction_sd", "scale", "threshold", "of_new_rows", "numbering"),
        *("edges", "density", "bands"),
    )
    headline = ("mean_sd", "flip_rate")

    @classmethod
    def of(cls, reading: RowReading, resampled: list[Resampled], X_new: Any, shared: dict[str, Any]) -> Self:
        """`resampled` has the values, and then the margins of any decisions."""
        dataset, values, is_share = reading.dataset, resampled[0], reading.scale in ("probability", "vote")
        others = np.clip(values.others(), *((0, 1) if is_share else _limits(values, dataset)))
        low, high = central_range(others)
        columns = {"prediction": values.whole, "sd": values.sd(is_share), "low": low, "high": high}
        for margins in resampled[1:]:
            sample = margins.others()
            columns["flip"] = (sample < 0).sum(axis=0) / np.isfinite(sample).sum(axis=0)
        if dataset.classes is not None:
            columns["decision"] = np.array(dataset.classes[reading.decisions].tolist(), object)
        rows = np.arange(len(values.whole))
        named = dataset if X_new is None else Dataset(X_new, rows, kept=np.ones(len(rows), bool))
        shares, flips = named.shares(rows), columns.get("flip")
        edges = _edges(values.whole, others, is_share)
        numbers, numbering = row_numbers(named, rows)
        return cls(
            scale=reading.scale,
            threshold=reading.threshold,
            of_new_rows=X_new is not None,
            mean_sd=float(shares @ columns["sd"]),
            prediction_sd=float(np.sqrt(shares @ (values.whole - shares @ values.whole) ** 2)),
            flip_rate=None if flips is None else float(shares @ flips),
            fragile_share=None if flips is None else float(shares @ (flips >= FRAGILE)),
            edges=edges,
            density=_density(values.whole, others, edges),
            bands=_bands(values.whole, others, edges),
            numbering=numbering,
            numbers=numbers,
            columns=columns,
            index=user_index(named, rows),
            **shared,
        )

    def to_frame(self) -> pd.DataFrame:
        """A line for each row, on the user's index. A result that was loaded from JSON has the rows' numbers."""
        by_number = pd.Index(self.numbers, name=None if self.numbering == "index" else "row")
        index = by_number if self.index is None else self.index
        return pd.DataFrame(self.columns, index=index, copy=True).infer_objects()

    def to_dict(self) -> dict[str, Any]:
        content = super().to_dict()
        numbered = zip(plain(self.numbers), content["table"], strict=True)
        return content | {"table": [{"row": number, **line} for number, line in numbered]}


def _limits(values: Resampled, dataset: Dataset) -> tuple[float, float]:
    """An end of the targets that no fit goes beyond, as no tree does, also holds for other training sets."""
    if dataset.classes is not None:
        return -np.inf, np.inf
    least, most = (end([end(each) for each in (values.whole, values.halves)]) for end in (np.nanmin, np.nanmax))
    low, high = float(dataset.y.min()), float(dataset.y.max())
    return low if least >= low else -np.inf, high if most <= high else np.inf


def _edges(whole: Array, others: Array, is_share: bool) -> Array:
    """From round number to round number, so that a report shows no single row's prediction."""
    ends = np.array([np.nanquantile(each, [_LEFT_OFF, 1 - _LEFT_OFF]) for each in (whole, others)])
    low, high = ends[:, 0].min(), ends[:, 1].max()
    step = 10.0 ** np.floor(np.log10(max(high - low, 1e-9 * abs(high)) or 1)) / 10
    low, high = (np.floor(low / step) - 1) * step, (np.ceil(high / step) + 1) * step
    return np.linspace(max(low, 0) if is_share else low, min(high, 1) if is_share else high, _CELLS + 1)


def _density(whole: Array, others: Array, edges: Array) -> Array:
    """Counts by the cell of a row's own prediction, and that of the other training sets' predictions for it."""
    cells = np.where(whole == edges[-1], _CELLS, np.digitize(whole, edges)) - 1
    return np.array(
        [np.histogram(others[:, cells == cell], _CELLS, (edges[0], edges[-1]))[0] for cell in range(_CELLS)]
    )


def _bands(whole: Array, others: Array, edges: Array) -> tuple[dict[str, float], ...]:
    """For rows with like predictions: their mean, and the range about it of the other training sets' predictions."""
    starts = [0]
    for first in np.sort(whole).searchsorted(edges[::_CELLS_IN_A_BAND]).tolist():
        if min(first - starts[-1], len(whole) - first) >= _FEWEST_ROWS_IN_A_BAND:
            starts.append(first)
    bands = []
    for rows in np.split(np.argsort(whole, kind="stable"), starts[1:]):
        centre = float(whole[rows].mean())
        low, high = centre + central_range((others[:, rows] - whole[rows]).reshape(-1, 1))[:, 0]
        bands.append({"prediction": centre, "low": float(low), "high": float(high)})
    return tuple(bands)
