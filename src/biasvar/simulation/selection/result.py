"""The result of a study of model selection."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.result import plain
from biasvar.simulation.tabulated import Tabulated, values_column


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Selection(Tabulated):
    """How well each rule chooses a parameter's value, on a known problem.

    The frame has a row for each `rule`, and `study["regret"]` gives one of its columns as an array:

    - `picks_best`, `picks_simpler` and `picks_more_complex`: shares of the training sets.
    - `e_out`: the mean error on new rows of the fit that the rule chose. `e_out_median` is its median.
    - `regret`: how much more that is than always taking the best value. `hindsight_regret` is how much more than
      each training set's own best value, and is never below zero.
    - `claimed`: the mean of the rule's own estimate of that error. `optimism` is `e_out` less `claimed`, and
      `claim_rmse` is how far one estimate lies from its own fit's error, as a root mean square.
    - `repeats`: the training sets on which the rule could choose.
    - `heavy_tails`: whether a few extreme fits dominate `e_out`.

    `picks_best`, `e_out`, `regret`, `hindsight_regret`, `claimed` and `optimism` have standard errors: `regret_se`.

    Attributes
    ----------
    rules : tuple of str
    param_name : str or None
    values : tuple
        In the order given; (None,) if there is no parameter.
    n, repeats : int
        The rows of a training set, and the number of training sets.
    cv : int
        The folds of the rules "cv" and "one-se".
    method : {"stacked", "refit"}
        Whether all the training sets were solved together, or the model was fitted on each.
    problem, task, loss : str

    Examples
    --------
    >>> import biasvar as bv
    >>> quadratic = bv.Problem("1 + x - 2*x^2", domain=(-1, 1), noise=0.3, design="grid")
    >>> study = bv.selection(bv.Polynomial(), quadratic, n=100, param_range=range(8), rules=["aic", "bic"])
    >>> study.choices.idxmax().to_dict()
    {'aic': 2, 'bic': 2}
    """

    method: str
    problem: str
    task: str
    loss: str
    loss_label: str
    n: int
    cv: int
    repeats: int
    param_name: str | None
    direction: int
    """+1 if larger values are more complex, −1 if they are less so, and 0 if that is not known."""
    values: tuple[Any, ...]
    best_position: int
    rules: tuple[str, ...]
    counts: Array
    """Rules × values: how often each was chosen."""
    by_value: dict[str, Array]
    """The columns of `curves`."""
    claimed_samples: Array
    """Rules × repeats: the estimate for the chosen fit, on up to 300 single training sets."""
    e_out_samples: Array
    """The same fits' errors on new rows."""

    kind: ClassVar[str] = "selection"
    exported: ClassVar[tuple[str, ...]] = (
        "best", "best_rule", "method", "problem", "task", "loss", "n", "cv", "repeats", "param_name", "values", "rules",
        "curves",
    )  # fmt: skip
    headline: ClassVar[tuple[str, ...]] = ("problem", "param_name", "best", "best_rule")

    def __post_init__(self) -> None:
        super().__post_init__()
        for column in self.by_value.values():
            column.flags.writeable = False

    @property
    def best(self) -> Any:
        """The value with the least mean error on new rows."""
        return self.values[self.best_position]

    @property
    def best_rule(self) -> str:
        """The rule with the least regret."""
        return self.rules[int(np.nanargmin(self["regret"]))]

    @property
    def choices(self) -> pd.DataFrame:
        """How often each value was chosen: a row for each value, and a column for each rule."""
        values = pd.Index(values_column(self.values), name="value")
        return pd.DataFrame(self.counts.T, values, pd.Index(self.rules, name="rule"))

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each `value`: its mean `e_in`, `e_out` and `dof`, and under each rule's name its mean estimate."""
        return pd.DataFrame({"value": values_column(self.values)} | self.by_value)

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule."""
        return pd.DataFrame({"rule": self.rules} | self.columns)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"choices": plain(dict(zip(self.rules, self.counts, strict=True)))}
