import numpy as np

import biasvar as bv


def test_with_many_classes_the_default_folds_test_a_bounded_number_of_rows(rng):
    X, y = rng.normal(size=(12_000, 2)), np.arange(12_000) % 250
    whole = [fit for fit in bv.plan(X, y, task="classification") if fit.pieces == 1]
    assert sum(len(fit.test) for fit in whole) * 250 == 1_000_000
    assert all(len(fit.train) == 9_600 and not np.isin(fit.test, fit.train).any() for fit in whole)
    assert {len(fit.test) for fit in bv.plan(X, y, task="classification", cv=5)} == {2_400}
    assert {len(fit.test) for fit in bv.plan(X, y % 10, task="classification")} == {2_400}
