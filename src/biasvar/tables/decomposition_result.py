"""The result of `decompose`."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.core.estimate import Estimate
from biasvar.tables.breakdown import RowTerms
from biasvar.tables.measurements import Measurements
from biasvar.tables.result import DataResult
from biasvar.tables.row_terms import row_terms_of
from biasvar.tables.shift import Shift
from biasvar.tables.statistics import Statistics

TERMS = ("error", "bias2_at_least", "variance", "noise_at_most", "bias2", "noise")
_BEST_ESTIMATE_OF = {"error": "error", "bias2_at_least": "bias2", "variance": "variance", "noise_at_most": "noise"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Decomposition(DataResult):
    """What `decompose` gives: the error on new rows of a model trained on all the rows, and its parts.

    The values of `bias2`, `variance` and `noise` add up to the error's. So do those of the variance and the two bounds.

    Attributes
    ----------
    error : Estimate
    variance : Estimate
        The part that comes from the model changing with its training data.
    bias2, noise : Estimate
        Best estimates. They allow for the bias and variance that even the best model tried still has.
    bias2_at_least : Estimate
        The bias that another model avoids now.
    bias2_beyond : Estimate
        The rest of the bias, which no model tried can learn from this many rows.
    noise_at_most : Estimate
        The error of the best blend of all the models that were tried.
    headroom : Estimate
        The share of the error that is not noise.
    loss, loss_label : str
        The loss that the terms are in: its name, and in words.
    constant_error : float
        The error of the best constant guess.
    ladder : tuple of dict
        What was measured: the pieces, their size, and the error and variance at that size.
    references : dict
        The cross-validated error of each model behind the noise bound.
    test_error : Estimate or None
        On the test set, if one was given.
    shift : Estimate or None
        The share of the test error that lies beyond the cross-validated error.

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("x^2", domain=(-1, 1), noise=0.1).sample(300)
    >>> terms = bv.decompose(bv.Polynomial(1), X, y, budget=4)
    >>> terms.bias2.value > terms.noise.value > terms.variance.value
    True
    >>> len(terms.by(0, bins=3))
    3
    """

    loss: str
    loss_label: str
    error: Estimate
    variance: Estimate
    bias2: Estimate
    noise: Estimate
    bias2_at_least: Estimate
    bias2_beyond: Estimate
    noise_at_most: Estimate
    headroom: Estimate
    constant_error: float
    ladder: tuple[dict[str, float], ...]
    references: dict[str, float]
    row_terms: RowTerms
    negligible: bool = False
    """Whether the error is next to nothing beside the constant's, so that its split means nothing."""
    block_errors: tuple[float, ...] = ()
    """The cross-validated error in independent parts, whose mean it is. They let a later run be paired with this."""
    test_error: Estimate | None = None
    shift: Estimate | None = None
    expected_test_error: Estimate | None = None
    """The cross-validated error on rows whose features are like the test set's, if there are such rows."""

    kind = "decomposition"
    exported = (
        "loss",
        *TERMS,
        "bias2_beyond",
        "headroom",
        "cross_validated_error",
        "constant_error",
        "ladder",
        "references",
        "test_error",
        "shift",
    )
    headline = ("error", "bias2", "variance", "noise")

    @classmethod
    def of(cls, measured: Measurements, statistics: Statistics, shared: dict[str, Any]) -> Self:
        ladder, terms = statistics.ladder, statistics.terms
        rungs = zip(ladder.rungs, ladder.means("errors"), ladder.means("variances"), strict=True)
        return cls(
            loss=ladder.loss.name,
            loss_label=ladder.loss.label,
            error=terms.error,
            variance=terms.variance,
            bias2=terms.bias2,
            noise=terms.noise,
            bias2_at_least=terms.bias2_at_least,
            bias2_beyond=terms.bias2_beyond,
            noise_at_most=terms.noise_at_most,
            headroom=terms.headroom,
            constant_error=statistics.blend.summary.constant_error,
            ladder=tuple(
                {
                    "pieces": rung.pieces,
                    "size": rung.size,
                    "error": error,
                    "variance": variance if rung.pieces > 1 else np.nan,
                }
                for rung, error, variance in rungs
            ),
            block_errors=tuple(ladder.held_out.block_means(ladder.rungs[0].errors).tolist()),
            references=_errors_of_other_models(measured, statistics),
            row_terms=row_terms_of(measured, statistics),
            negligible=statistics.verdict.negligible,
            **shared,
        )

    @property
    def cross_validated_error(self) -> float:
        """As `cross_val_score` gives it on the same folds. `error` is this, carried up to training on all the rows."""
        return self.ladder[0]["error"]

    @property
    def has_only_bounds(self) -> bool:
        """Whether the bounds stand in for `bias2` and `noise`, as in a result of 0.1.0."""
        return math.isnan(self.bias2_beyond.value) and math.isfinite(self.error.value)

    def with_shift(self, shift: Shift) -> Self:
        return replace(self, **shift.fields).with_findings(shift.findings)

    def to_frame(self) -> pd.DataFrame:
        """The error, the variance and the two bounds. The columns that begin with `best` have the best estimates."""
        frame = pd.DataFrame([{"term": term, **vars(getattr(self, term))} for term in _BEST_ESTIMATE_OF])
        best = pd.DataFrame([vars(getattr(self, term)) for term in _BEST_ESTIMATE_OF.values()])
        share = frame["value"] / (self.error.value or 1)
        return frame.assign(share=share, best=best["value"], best_low=best["low"], best_high=best["high"])

    def by(self, column: Any, bins: int = 5) -> pd.DataFrame:
        """The terms for each value of a column, or for each of `bins` equally full ranges of a number.

        `column` is the name or position of an input, the target's name, or a value for each row; or a list of two such.
        Each term has a 90% interval, and its mean over the table's rows, by weight, is the whole's.
        """
        return self.row_terms.by(column, bins)

    def by_row(self) -> pd.DataFrame:
        """Error, variance and bias² of each tested row, on the user's index. Single rows are noisy."""
        return self.row_terms.by_row()


def _errors_of_other_models(measured: Measurements, statistics: Statistics) -> dict[str, float]:
    ladder = statistics.ladder
    errors: dict[str, float] = {}
    for model, predictions in (measured.candidates | measured.references).items():
        if predictions.ran.all():
            name = f"{model.name} (built in)" if model.name in errors else model.name
            errors[name] = ladder.held_out.mean(measured.criterion.terms.distances(measured.dataset, predictions)[0])
    return errors
