"""From many samples' estimates to their bias, variance and mean squared error."""

import numpy as np

from biasvar.core.arrays import Array
from biasvar.simulation.inference.means import mean_and_error
from biasvar.simulation.inference.tails import quantiles

_DOMINANT_SHARE = 0.05
_DOMINANT_MULTIPLE = 30
"""One sample dominates if it has that share of the summed squared error, and is this many times the mean. A normal
estimate is that far out once in twenty million samples."""


@np.errstate(all="ignore")  # A statistic may have failed on every sample.
def moments(estimates: Array, truth: float) -> dict[str, Array]:
    """The columns of a `StatisticSimulation`, from repeats × names."""
    squared, repeats = (estimates - truth) ** 2, np.isfinite(estimates).sum(axis=0)
    (mean, bias_se), (mse, mse_se) = mean_and_error(estimates), mean_and_error(squared)
    variance, variance_se = mean_and_error((estimates - mean) ** 2)
    excess, excess_se = mean_and_error(squared - squared[:, [best_of(mse, repeats)]])
    worst = np.fmax.reduce(squared, axis=0)
    return {
        "mean": mean,
        "bias": mean - truth,
        "variance": variance,
        "mse": mse,
        "bias_se": bias_se,
        "variance_se": variance_se,
        "mse_se": mse_se,
        "excess_mse": excess,
        "excess_mse_se": excess_se,
        **dict(zip(("median", "q05", "q95"), quantiles(estimates, [0.5, 0.05, 0.95]), strict=True)),
        "heavy_tails": worst > mse * np.maximum(_DOMINANT_SHARE * repeats, _DOMINANT_MULTIPLE),
        "repeats": repeats,
        "failed": len(estimates) - repeats,
    }


def best_of(mse: Array, repeats: Array) -> int:
    """A statistic that failed where another gave an estimate is never the best."""
    return int(np.lexsort([mse, -repeats])[0])
