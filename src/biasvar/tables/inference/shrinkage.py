"""Single rows' variances, which rest on few fits, drawn towards the trend of all rows."""

import numpy as np
from scipy.stats import rankdata

from biasvar.core.arrays import Array

NEGLIGIBLE_VARIANCE = 1e-4
"""As a share of the rows' mean variance."""
_TREND_DEGREE, _FEWEST_ROWS_FOR_A_TREND = 4, 50


def trend_cues(predictions: Array) -> Array:
    """Rows × cues, for a smooth trend in the rank of each row's prediction."""
    return np.polynomial.legendre.legvander(2 * rankdata(predictions) / len(predictions) - 1, _TREND_DEGREE)


def shrunk(variances: Array, cues: Array, noise: Array | float) -> Array:
    """Each drawn towards the trend in their `cues`, as far as `noise` explains the scatter of their logarithms."""
    if len(variances) < _FEWEST_ROWS_FOR_A_TREND or not variances.any():
        return variances
    logs = np.log(variances / variances.mean() + NEGLIGIBLE_VARIANCE)
    gaps = logs - cues @ np.linalg.lstsq(cues, logs, rcond=None)[0]
    return np.asarray(variances * np.exp(-gaps * noise / (noise + gaps.var())))
