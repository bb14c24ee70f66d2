"""Bagged trees, on scikit-learn's example: averaging lowers the variance and leaves the bias as it was."""

from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv


def run(**execution):
    bumps = bv.Problem("exp(-x^2) + 1.5*exp(-(x - 2)^2)", domain=(-5, 5), noise=0.1)
    # With one input there are no features to choose among, so a forest is just bagged trees.
    bagged = {"param_name": "n_estimators", "param_range": [1, 2, 3, 5, 10, 20]}
    return {
        "one-tree": bv.simulate(DecisionTreeRegressor(), bumps, n=50, **execution),
        "bagged-trees": bv.simulate(RandomForestRegressor(), bumps, n=50, **bagged, **execution),
    }


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
