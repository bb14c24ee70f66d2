"""The result of simulating statistics."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.simulation.tabulated import Tabulated


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StatisticSimulation(Tabulated):
    """The bias, variance and mean squared error of some estimators of one quantity.

    The frame has a row for each `n` and `name`, and `study["mse"]` gives a column as an array of sizes × names:

    - `mean`, `bias`, `variance` and `mse`, which is bias² + variance. The last three have standard errors: `mse_se`.
    - `excess_mse`: how much more than the best's, with a standard error that is paired on the samples.
    - `median`, `q05` and `q95` of the estimates.
    - `heavy_tails`: whether a few extreme estimates dominate `mse`. `repeats` and `failed`: samples used, and left out.

    Attributes
    ----------
    best : str
        The name with the least mean squared error at the largest n.
    tied : list of str
        The names that are statistically tied with it, with the best itself.
    names : tuple of str
    distribution : str
    truth : float
        What the statistics estimate.
    sizes : tuple of int
        Each n, rising.
    repeats : int
        Samples of each size.
    estimates : array of repeats × names
        At the largest n. NaN stands where a statistic failed.

    Examples
    --------
    >>> import biasvar as bv
    >>> study = bv.simulate_statistic(["mean", "median"], "laplace(0, 1)", truth=0, n=[10, 50])
    >>> study.best, study["mse"].shape
    ('median', (2, 2))
    """

    distribution: str
    truth: float
    names: tuple[str, ...]
    sizes: tuple[int, ...]
    repeats: int
    best: str
    tied: list[str]
    estimates: Array

    kind: ClassVar[str] = "statistic"
    exported: ClassVar[tuple[str, ...]] = ("best", "tied", "distribution", "truth", "names", "sizes", "repeats")
    headline: ClassVar[tuple[str, ...]] = ("distribution", "truth", "best")

    @property
    def problem(self) -> str:
        """What was studied, for a title."""
        return f"samples of {self.distribution}"

    def to_frame(self) -> pd.DataFrame:
        """A row for each n and name."""
        keys = {"name": self.names * len(self.sizes), "n": np.repeat(self.sizes, len(self.names))}
        return pd.DataFrame(keys | {name: column.flatten() for name, column in self.columns.items()})
