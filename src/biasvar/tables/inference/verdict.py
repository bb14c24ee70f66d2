"""From the three terms to one word, and the chance that it is right."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.tables.inference.noise import BlendSummary
from biasvar.tables.inference.terms import Terms

WORDS = ("neither", "variance", "bias", "both")
CLOSE_CALL = 0.7
"""A verdict with less confidence than this is shown as a close call."""
FEWEST_RARE_ROWS = 15
"""With fewer outside the commonest class, the quarters and eighths hold too few to fit a model to."""
_NEGLIGIBLE = 1e-6
"""An error below this share of a constant's is round-off, or a solver's tolerance."""
_FAR_BELOW, _FAR_ABOVE = 0.25, 4.0
"""An interval that reaches both these multiples of the line leaves the term's side of it unknown."""


def line(error: float, bias2: Array, variance: Array, signal: Array | None) -> Array:
    """The size from which a term counts.

    A tenth of the error, or a quarter of the signal where that is less: with rare events the noise is nearly
    all of any model's error. `signal` is None when it does not differ significantly from zero.
    """
    tenth = error / 10
    return np.maximum(tenth if signal is None else np.minimum(tenth, signal / 4), (bias2 + variance) / 10)


def word_position(bias2: Array, variance: Array, limit: Array) -> Array:
    """Among `WORDS`."""
    return np.asarray(2 * (bias2 >= limit) + (variance >= limit))


def has_rare_class(blend: BlendSummary) -> bool:
    return blend.rare_rows is not None and blend.rare_rows < FEWEST_RARE_ROWS


@dataclass(frozen=True)
class Verdict:
    word: str
    line: float
    confidence: float
    """The chance that the word is right. It is 0 for "unclear", which claims nothing."""
    negligible: bool = False
    obstacle: Literal["rare_class", "weak_reference", "imprecise"] | None = None
    """Why the word is "unclear"."""

    @classmethod
    def of(cls, terms: Terms) -> Self:
        error, blend, shares, draws = terms.error.value, terms.blend, terms.shares, terms.draws
        if error <= _NEGLIGIBLE * blend.constant_error:
            return cls("neither", error / 10, 1.0, negligible=True)
        limit, limits = (
            line(1, each.bias2, each.variance, blend.constant_error / error - each.noise if blend.has_signal else None)
            for each in (shares, draws)
        )
        position = word_position(shares.bias2, shares.variance, limit)
        confidence = float(np.mean(word_position(draws.bias2, draws.variance, limits) == position))
        word, limit_in_units = WORDS[int(position)], float(limit * error)
        measured = terms.bias2_at_least, terms.variance
        is_sure = any(term.low >= limit_in_units for term in measured)
        is_vague = any(t.low < _FAR_BELOW * limit_in_units and t.high > _FAR_ABOVE * limit_in_units for t in measured)
        # Only a quadratic loss has standard errors that hold with a handful of positives.
        if has_rare_class(blend) and not (is_sure and terms.ladder.is_quadratic):
            return cls("unclear", limit_in_units, 0.0, obstacle="rare_class")
        if word == "neither" and blend.is_weak:
            return cls("unclear", limit_in_units, 0.0, obstacle="weak_reference")
        if is_vague and not is_sure and blend.best_ratio == 1:
            return cls("unclear", limit_in_units, 0.0, obstacle="imprecise")
        return cls(word, limit_in_units, confidence)
