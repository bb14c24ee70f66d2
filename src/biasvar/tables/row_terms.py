"""Sharing a decomposition's terms out among the tested rows."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import polygamma

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate
from biasvar.tables.breakdown import RowTerms
from biasvar.tables.held_out import pooled
from biasvar.tables.inference.shrinkage import shrunk, trend_cues
from biasvar.tables.measurements import Measurements
from biasvar.tables.row_names import user_index
from biasvar.tables.rungs import variance_among_fits
from biasvar.tables.statistics import Statistics


def row_terms_of(measured: Measurements, statistics: Statistics) -> RowTerms:
    dataset, rows = measured.dataset, measured.full_size.test_rows
    y = dataset.y[rows] if dataset.classes is None else dataset.classes[dataset.y[rows]]
    return RowTerms(
        np.flatnonzero(dataset.kept)[rows],
        len(dataset.kept),
        statistics.ladder.held_out.weights,
        **_terms_by_row(measured, statistics),
        inputs=dataset.frame[:0] if sparse.issparse(dataset.frame) else dataset.frame.take(rows),
        target=pd.Series(y, name=dataset.name) if y.ndim == 1 else None,
        index=user_index(dataset, rows),
        units=statistics.ladder.held_out.units,
    )


def _terms_by_row(measured: Measurements, statistics: Statistics) -> dict[str, Array]:
    """Each tested row's error, variance and the two bounds, scaled so that their means are the terms."""
    ladder, blend, terms = statistics.ladder, statistics.blend, statistics.terms
    own = pooled(measured.dataset, measured.full_size)[0]

    def scaled(values: Array, term: Estimate) -> Array:
        mean = ladder.held_out.mean(values)
        return values * (term.value / mean) if mean > 0 else np.full(len(values), term.value)

    # One pair of halves says little about a single row, so every fit counts.
    if ladder.loss.quadratic:
        variances, degrees = variance_among_fits(measured.dataset, measured.ladder, ladder.loss)
        steadier = shrunk(variances, trend_cues(own.max(axis=1)), noise=polygamma(1, degrees / 2))
    else:
        cut = ladder.rungs[1:]
        spreads = [scaled(rung.spreads, terms.variance) for rung in cut]
        variances = steadier = np.average(spreads, 0, [rung.pieces - 1 for rung in cut])
    variances = scaled(variances, terms.variance)
    # The model differs from the blend by its bias and its variance. What the variance does not explain is bias.
    biases = np.maximum(ladder.loss.disagreement(blend.predictions, own) - variances * ladder.loss.bregman, 0)
    return {
        "error": scaled(ladder.rungs[0].errors, terms.error),
        "variance": variances,
        "shrunk_variance": scaled(steadier, terms.variance),
        "reference_error": scaled(blend.row_losses, terms.noise_at_most),
        "bias2": scaled(biases, terms.bias2_at_least),
    }
