"""The estimates on ladders that are drawn from a known law, with no model fitted."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasvar.core.estimate import HeldOutRows
from biasvar.core.losses import LOSSES
from biasvar.tables.inference.ladder import Ladder, LadderSummary, Rung
from biasvar.tables.inference.noise import Blend, BlendSummary, OutOfFold
from biasvar.tables.inference.terms import Terms
from biasvar.tables.inference.verdict import WORDS, Verdict, line, word_position

ROWS, SIZES, SQUARED = 1000, [800, 400, 200, 100], LOSSES["squared"]
SUITED = BlendSummary(
    error=1, ratio_se=0.01, fall=0, fall_se=0.01, overfit=0, training_rows=800,
    bound=1, best_ratio=1, constant_error=10, has_signal=True, is_weak=False, rare_rows=None,
)  # fmt: skip
"""References that have reached a noise of 1."""


def exact(rest, variance, training):
    """A ladder with no sampling error, from the laws of bias² plus noise, the variance and the training error."""
    errors, variances = [rest(m) + variance(m) for m in SIZES], [0, *map(variance, SIZES[1:])]
    return LadderSummary(ROWS, SIZES, errors, list(map(training, SIZES)), variances, 0.04, 0.01, 0.05, 1, 0, True, True)


def least_squares(columns, bias2=0.0):
    def variance(m):  # of the shortest solution, once there are fewer rows than columns
        return (1 + bias2) * min(columns, m) / abs(m - columns)

    return exact(lambda m: 1 + bias2, variance, lambda m: (1 + bias2) * max(1 - columns / m, 0))


ONE_NEIGHBOUR = exact(lambda m: 1, lambda m: 1, lambda m: 0)


@pytest.mark.parametrize("columns", [3, 20, 60, 150, 300, 450])
def test_least_squares_has_the_variance_and_the_gain_of_its_law(columns):
    terms = Terms(least_squares(columns), SUITED)
    assert terms.variance.value == pytest.approx(columns / (ROWS - columns), rel=0.25)
    assert terms.error.value == pytest.approx(ROWS / (ROWS - columns), rel=0.01)
    assert terms.more_data.value == pytest.approx(1 - (4 * ROWS - 4 * columns) / (4 * ROWS - columns), abs=0.025)


def test_one_neighbour_keeps_its_variance_however_many_rows_there_are():
    terms = Terms(ONE_NEIGHBOUR, SUITED)
    assert (terms.variance.value, terms.noise.value, terms.headroom.value) == pytest.approx((1, 1, 0.5))
    assert terms.more_data.value == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("ladder", "word"),
    [
        (least_squares(5), "neither"),
        (least_squares(5, bias2=1), "bias"),
        (ONE_NEIGHBOUR, "variance"),
        (least_squares(300, bias2=1), "both"),
    ],
)
def test_terms_far_from_the_line_give_a_confident_verdict(ladder, word):
    verdict = Verdict.of(Terms(ladder, SUITED))
    assert verdict.word == word
    assert verdict.confidence > 0.95


def test_a_term_on_the_line_gives_even_odds():
    assert Verdict.of(Terms(least_squares(1, bias2=1 / 9), SUITED)).confidence == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("bias2", "variance", "signal", "word"),
    [
        (0.2, 0.05, 9, "bias"),
        (0.05, 0.2, 9, "variance"),
        (0.2, 0.2, 9, "both"),
        (0.04, 0.01, 9, "neither"),
        (0.04, 0.001, 0.05, "bias"),
        (0.04, 0.001, None, "neither"),
        (0.02, 0.5, 0.05, "variance"),
    ],
)
def test_a_term_counts_from_the_line(bias2, variance, signal, word):
    assert WORDS[word_position(bias2, variance, line(1, bias2, variance, signal))] == word


def test_terms_that_may_be_nothing_or_nearly_everything_are_unclear():
    verdict = Verdict.of(Terms(replace(least_squares(60), spread_se=2), SUITED))
    assert (verdict.word, verdict.obstacle, verdict.confidence) == ("unclear", "imprecise", 0)


def test_references_that_converge_as_one_over_n_leave_least_squares_unbiased():
    now, on_a_quarter = 1 / (1 - 50 / 800), 1 / (1 - 50 / 200)
    terms = Terms(least_squares(50), replace(SUITED, error=now, bound=now, fall=1 - now / on_a_quarter))
    assert terms.noise.value == pytest.approx(1, abs=0.02)
    assert Verdict.of(terms).word == "neither"


def test_the_same_fall_says_more_when_the_references_overfit():
    suited, loose = (Terms(least_squares(5, 1), replace(SUITED, fall=0.2, overfit=gap)).noise for gap in (0, 0.5))
    assert loose.value < 0.8 * suited.value
    assert loose.half_width > 2 * suited.half_width


def test_a_handful_of_positives_is_unclear_in_a_metric_that_rests_on_them():
    rare = replace(SUITED, rare_rows=8)
    assert Verdict.of(Terms(ONE_NEIGHBOUR, rare)).word == "variance"
    assert Verdict.of(Terms(replace(ONE_NEIGHBOUR, is_quadratic=False), rare)).obstacle == "rare_class"


shares = st.floats(0, 1)


@given(
    st.lists(st.tuples(st.floats(1e-3, 1e3), shares, st.floats(0, 2)), min_size=2, max_size=4),
    st.floats(1e-3, 1e3), shares, shares, shares, st.floats(0, 3),
)  # fmt: skip
def test_any_ladder_gives_terms_that_add_up_and_lie_in_their_intervals(rungs, bound, fall, overfit, ratio, se):
    errors, variance_shares, training_ratios = np.transpose(rungs)
    lists = (SIZES[: len(rungs)], errors, errors * training_ratios, errors * variance_shares)
    ladder = LadderSummary(ROWS, *map(list, lists), se, se, se, 1, 0, True, True)
    changes = {"fall": fall, "overfit": overfit, "best_ratio": ratio}
    terms = Terms(ladder, replace(SUITED, error=bound, bound=bound, **changes))
    parts = terms.variance, terms.bias2_at_least, terms.bias2_beyond, terms.noise
    assert sum(part.value for part in parts) == pytest.approx(terms.error.value)
    assert all(0 <= part.low <= part.value <= part.high < np.inf for part in (*parts, terms.bias2, terms.headroom))
    assert terms.headroom.value >= max(terms.more_data.value, 1 - ratio) - 1e-12
    assert 0 <= Verdict.of(terms).confidence <= 1


def drawn_terms(rng, folds, columns=30, bias2=0.5):
    """Least squares on normal inputs that lack one of the truth's columns. The reference has them all."""
    X = rng.normal(size=(ROWS, columns + 1))
    y = X[:, :1] + np.sqrt(bias2) * X[:, -1:] + rng.normal(size=(ROWS, 1))
    tests = np.split(np.arange(ROWS), 5)[:folds]
    trains = [rng.permutation(np.setdiff1d(np.arange(ROWS), test)) for test in tests]

    def fit(rows, width):
        inputs = X[rows, :width]
        return X[:, :width] @ np.linalg.solve(inputs.T @ inputs, inputs.T @ y[rows])

    def out_of_fold(rows, width):
        return np.vstack([fit(train[:rows], width)[test] for train, test in zip(trains, tests, strict=True)])

    rungs = []
    for size in SIZES:
        pieces = [np.split(train, 800 // size) for train in trains]
        fits = [np.array([fit(rows, columns) for rows in fold]) for fold in pieces]
        by_fold = [(SQUARED, y[test], fold[:, test]) for test, fold in zip(tests, fits, strict=True)]
        training = np.mean([(fold[0] - y)[rows[0]] ** 2 for fold, rows in zip(fits, pieces, strict=True)])
        test_error = np.mean([(made - targets) ** 2 for _, targets, made in by_fold])
        rungs.append(Rung.of(800 // size, size, training / test_error, by_fold))
    rows = np.concatenate(tests)
    ladder = Ladder(SQUARED, tuple(rungs), HeldOutRows.of(rows), rows // 200, ROWS)
    whole, quarter = (np.array([0 * y[rows], out_of_fold(size, columns + 1)]) for size in (800, 200))
    found = OutOfFold(y[rows], out_of_fold(800, columns), whole, np.ones(2), np.array([False, True]), 800, quarter)
    return Terms(LadderSummary.of(ladder), Blend.of(ladder, found).summary)


def test_the_fall_of_a_least_squares_reference_follows_its_law_even_on_one_split(rng):
    now, on_a_quarter = (1 + 31 / (rows - 32) for rows in (800, 200))
    falls = [drawn_terms(rng, folds=1).blend.fall for _ in range(30)]
    assert np.mean(falls) == pytest.approx(1 - now / on_a_quarter, abs=0.025)
    assert np.std(falls) < 0.045  # The two errors themselves, on 200 rows, would give about 0.055.


@pytest.mark.parametrize(("folds", "widest"), [(1, 1.0), (5, 0.7)])
def test_the_intervals_cover_the_terms_of_least_squares(folds, widest, rng):
    variance, later = (1.5 * 30 / (rows - 31) for rows in (ROWS, 4 * ROWS))
    error = 1.5 + variance
    truths = {"error": error, "variance": variance, "bias2": 0.5, "noise": 1, "more_data": (variance - later) / error}
    draws = [drawn_terms(rng, folds) for _ in range(80)]
    for name, truth in truths.items():
        estimates = [getattr(terms, name) for terms in draws]
        assert np.mean([each.low <= truth <= each.high for each in estimates]) >= 0.82, name
        if name != "more_data":  # Covering is easy for an interval that says nothing.
            assert np.median([each.half_width for each in estimates]) < widest * truth, name
