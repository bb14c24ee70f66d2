"""Nearest neighbours: more of them lower the variance as σ²/k, and smooth a boundary until it is lost."""

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import biasvar as bv


def run(**execution):
    options = {"param_name": "n_neighbors", "param_range": [1, 3, 5, 7, 11, 15, 21, 31, 45, 65], **execution}
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    wave = bv.Problem("sigmoid(5 * (x2 - 0.6*sin(1.5*pi*x1)))", domain=(-1, 1), task="classification")
    return {
        "neighbours": bv.simulate(KNeighborsRegressor(), sine, n=100, **options),
        "neighbours-classes": bv.simulate(KNeighborsClassifier(), wave, n=200, repeats=60, **options),
    }


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
