"""Least squares on 40 rows: the error peaks near 40 features, and falls a second time beyond them."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection

import biasvar as bv


def run(**execution):
    scales = np.arange(1, 121) ** -0.7
    line = bv.Problem("x1 + x2 + x3", noise=0.3, design=lambda n, rng: rng.normal(size=(n, 120)) * scales)
    # With more features than rows, least squares takes the solution of least norm.
    model = make_pipeline(GaussianRandomProjection(), LinearRegression(fit_intercept=False))
    features = {"param_name": "n_components", "param_range": [2, 5, 10, 15, 20, 26, 32, 36, 44, 50, 60, 80, 120]}
    return {"double-descent": bv.simulate(model, line, n=40, **features, repeats=60, test_points=512, **execution)}


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
