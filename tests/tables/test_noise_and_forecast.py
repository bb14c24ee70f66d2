"""The noise and the gain from more rows, in whole diagnoses of problems whose truth is known."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import biasvar as bv


def test_the_noise_in_rmse_is_the_root_of_that_in_squared_error():
    X, y = bv.Problem("4*abs(x1 - 0.3) + 2*sign(x2 - 0.5)*x3", [(0, 1)] * 6, 0.4).sample(500, 0)
    squared, root = (
        bv.decompose(LinearRegression(), X, y, cv=3, scoring=scoring)
        for scoring in (None, "neg_root_mean_squared_error")
    )
    assert squared.noise.value < 0.9 * squared.noise_at_most.value
    assert root.noise.value == pytest.approx(np.sqrt(squared.noise.value), rel=0.04)


@pytest.mark.slow
def test_class_weights_are_forecast_to_cost_more_once_the_model_stops_overfitting():
    problem = bv.Problem("1 / (1 + exp(2.6 - x1 + 0*x12))", design="norm(0, 1)", task="classification")
    model = pytest.importorskip("lightgbm").LGBMClassifier(max_bin=31, class_weight="balanced", verbose=-1, n_jobs=1)
    now, later = (bv.simulate(model, problem, n=n, repeats=3, test_points=3_000)["e_out"] for n in (1_500, 6_000))
    assert later > 1.15 * now
    more_data = bv.diagnose(model, *problem.sample(1_500, 0), cv=5, budget=20).more_data
    assert more_data.value < -0.05
    assert more_data.low <= 1 - later / now <= more_data.high
