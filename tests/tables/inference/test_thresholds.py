"""The decision thresholds that are tried, against every possible one."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score, precision_recall_curve

from biasvar.tables.inference.aiming import thresholds_for


@pytest.mark.parametrize("share", [0.005, 0.02, 0.06, 0.3, 0.9])
def test_one_of_them_comes_near_the_best_f1_however_rare_the_class(share, rng):
    y = rng.random(40_000) < share
    probabilities = expit(rng.normal(size=len(y)) + 4 * (y - 0.5))
    precision, recall, _ = precision_recall_curve(y, probabilities)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))
    assert max(f1_score(y, probabilities >= cut) for cut in thresholds_for(probabilities, share)) > best - 0.025
