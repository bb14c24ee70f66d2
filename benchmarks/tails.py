"""The constants by which a simulation caps outliers and calls a tail heavy, each beside what it is derived from.

    python benchmarks/tails.py

A fit's error beyond the noise is a sum of squares. With normal coefficients its most skewed form is χ² with one
degree of freedom, so that stands for the heaviest tail that is still light. A Pareto tail of shape 1/2 or more has no
finite variance.
"""

from unittest.mock import patch

import numpy as np
from scipy import stats

from biasvar.simulation.inference import ranking, tails

LIGHT = {"χ²(1)": stats.chi2(1), "χ²(2)": stats.chi2(2), "χ²(5)": stats.chi2(5)}
HEAVY = {f"Pareto shape {shape}": stats.genpareto(shape) for shape in (0.5, 0.75, 1)}
REPEATS = (200, 1000)
"""The two defaults of `simulate`."""
STUDIES = 4000
MOST_FALSE_ALARMS = 0.02
MOST_LOSS_OF_SPREAD = 0.05


def fence():
    """The fewest whole interquartile ranges at which capping leaves a light tail's standard error all but whole."""
    errors = LIGHT["χ²(1)"].ppf((np.arange(200_000) + 0.5) / 200_000)
    lower, upper = np.quantile(errors, [0.25, 0.75])
    kept = {
        ranges: np.minimum(errors, upper + ranges * (upper - lower)).std() / errors.std() for ranges in range(1, 12)
    }
    return min(ranges for ranges, share in kept.items() if share > 1 - MOST_LOSS_OF_SPREAD)


def studies(distributions, seed):
    rng = np.random.default_rng(seed)
    return {
        (name, repeats): distribution.rvs((repeats, STUDIES), random_state=rng)
        for name, distribution in distributions.items()
        for repeats in REPEATS
    }


def share_called_heavy(errors):
    return tails.heavy_tails(errors, errors.mean(axis=0), scale=1).mean()


def heavy_shape():
    """The least threshold, in hundredths, that keeps the false alarms on every light tail within their allowance."""
    light, low, high = studies(LIGHT, seed=0).values(), 0, 100
    while high - low > 1:
        middle = (low + high) // 2
        with patch.object(tails, "HEAVY_SHAPE", middle / 100):
            is_enough = max(map(share_called_heavy, light)) <= MOST_FALSE_ALARMS
        low, high = (low, middle) if is_enough else (middle, high)
    return high / 100


def main():
    print(f"FENCE        {fence():<6}in use: {ranking.FENCE}")
    print(f"HEAVY_SHAPE  {heavy_shape():<6}in use: {tails.HEAVY_SHAPE}")
    print(f"\nShare of {STUDIES:,} fresh studies that are called heavy")
    for (name, repeats), errors in studies(LIGHT | HEAVY, seed=1).items():
        print(f"{name:<20}{repeats:>6} repeats{share_called_heavy(errors):>8.1%}")


if __name__ == "__main__":
    main()
