import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from biasvar.core.estimate import HeldOutRows
from biasvar.core.losses import LOSSES, one_hot
from biasvar.tables.inference.blend import blend
from biasvar.tables.inference.choice import best_point, mean_curve, simplest_point
from biasvar.tables.inference.ladder import row_terms

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(2, 5))
def test_losses_are_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    y, p = np.arange(30) % classes, 0.9 * rng.dirichlet(np.ones(classes), 30) + 0.1 / classes
    ours = {name: loss.divergence(one_hot(y, classes), p).mean() for name, loss in LOSSES.items()}
    assert ours["brier"] == pytest.approx(metrics.brier_score_loss(y, p))
    assert ours["log"] == pytest.approx(metrics.log_loss(y, p))
    assert ours["zero-one"] == pytest.approx(metrics.zero_one_loss(y, p.argmax(axis=1)))
    assert ours["poisson"] == pytest.approx(metrics.mean_poisson_deviance(one_hot(y, classes).ravel(), p.ravel()))


@pytest.mark.parametrize("pieces", [2, 4, 8])
def test_pieces_give_an_unbiased_variance(pieces, rng):
    predictions = 1 + 2 * rng.normal(size=(pieces, 40_000, 1))
    errors, variances, _ = row_terms(LOSSES["squared"], np.zeros((40_000, 1)), predictions).mean(axis=1)
    assert (errors, variances) == pytest.approx((5, 4), rel=0.03)


def test_intervals_cover_when_rows_come_in_groups(rng):
    tested = HeldOutRows.of(np.repeat(np.arange(25), 8))
    draws = (np.repeat(rng.normal(size=25), 8) + rng.normal(size=200) for _ in range(2000))
    covered = [estimate.low < 0 < estimate.high for estimate in map(tested.estimate, draws)]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.025)


def test_the_blend_of_independent_errors_weighs_them_by_precision(rng):
    errors = rng.normal(size=(3, 20_000, 1)) * np.array([1, 2, 1e9])[:, None, None]
    blended = blend(np.zeros((20_000, 1)), errors, HeldOutRows.of(np.arange(20_000)))
    assert np.mean(blended**2) == pytest.approx(1 / (1 + 1 / 4), rel=0.03)


def test_the_simplest_point_goes_by_paired_differences():
    ease = np.array([0, 10, 20, 30, 40.0])
    errors = ease + np.array(
        [[1, 1, 1, 1, 1.1], [0.5, -0.4, 0.5, -0.4, 0.1], [0, 0, 0, 0, 0], [np.nan, -9, -9, -9, -9]]
    )
    assert (best_point(errors), simplest_point(errors, np.arange(4), 0.25)) == (2, 1)


def test_a_point_that_lacks_a_split_is_spared_that_splits_difficulty():
    assert mean_curve(np.array([[13, 3], [12, 2], [np.nan, 1]])) == pytest.approx([8, 7, 6])
