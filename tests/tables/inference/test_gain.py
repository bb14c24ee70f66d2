"""The gain of the best of several changes, and when it is advised."""

import numpy as np
import pytest
from scipy import stats

from biasvar.core.estimate import Estimate, HeldOutRows, Z
from biasvar.tables.inference.gain import Change, Winner, best_alternative, may_yet_be_advised

ROWS, CHANGE = 400, Change()
TESTED = HeldOutRows.of(np.arange(ROWS))


def contest(rng, gains):
    """Losses with a mean of 1 less each gain, and the model's own. A difference has a standard error of 3%."""
    losses = 1 - np.r_[gains, 0][:, None] + rng.normal(0, 0.5, ROWS) + rng.normal(0, 0.42, (len(gains) + 1, ROWS))
    return losses[:-1], losses[-1:]


def test_the_optimism_of_the_better_of_two_is_that_of_normal_theory(rng):
    losses, rival = contest(rng, [0.1, 0.1])
    difference = losses[0] - losses[1]
    se = difference.std() / np.sqrt(ROWS)
    expected = se * stats.norm.pdf(difference.mean() / se) / rival.mean()
    assert Winner.of(losses, rival[0], TESTED).optimism == pytest.approx(expected, rel=0.2)


def test_copies_of_one_change_and_of_its_rows_add_no_optimism(rng):
    losses, rival = contest(rng, [0.1])
    assert Winner.of(losses.repeat(9, axis=0), rival[0], TESTED).optimism == pytest.approx(0, abs=1e-9)
    losses, rival = contest(rng, [0.1] * 5)
    twice = Winner.of(np.tile(losses, 2), np.tile(rival[0], 2), HeldOutRows.of(np.tile(np.arange(ROWS), 2)))
    assert twice.optimism == pytest.approx(Winner.of(losses, rival[0], TESTED).optimism)


@pytest.mark.parametrize("count", [1, 20])
def test_changes_that_do_nothing_are_seldom_advised(count, rng):
    advised = [best_alternative(*contest(rng, [0] * count), TESTED, CHANGE) is not None for _ in range(300)]
    assert np.mean(advised) < 0.03


def test_a_real_gain_among_useless_changes_is_advised_and_its_interval_covers_it(rng):
    found = [best_alternative(*contest(rng, [0] * 9 + [0.15]), TESTED, CHANGE) for _ in range(200)]
    gains = [gain for position, gain in filter(None, found) if position == 9]
    assert len(gains) > 170
    # The interval allows for the training rows to move the gain about as much as the test rows do.
    assert 0.85 < np.mean([gain.low < rng.normal(0.15, 0.03) < gain.high for gain in gains]) < 0.96


def test_tuning_is_advised_on_less_evidence_than_other_changes_but_not_for_a_loss(rng):
    def shares_advised(gain):
        contests = [contest(rng, [gain]) for _ in range(200)]
        changes = CHANGE, Change(tunes_a_booster=True)
        return [np.mean([bool(best_alternative(*each, TESTED, change)) for each in contests]) for change in changes]

    other, tuning = shares_advised(0.06)
    assert other < 0.5 < 0.7 < tuning
    assert max(shares_advised(-0.04)) < 0.03


def test_no_errors_against_four_leave_much_doubt():
    rival = (np.arange(ROWS) < 4) * 1.0
    gain = Winner.of(np.zeros((1, ROWS)), rival, TESTED).expected(CHANGE)
    # With no error seen, as many as three may be expected (the rule of three), against the rival's four.
    assert 0.25 < gain.low < 0.6


def test_a_change_that_failed_is_passed_over_and_one_that_loses_to_any_rival_is_not_advised(rng):
    losses, rival = contest(rng, [0.9, 0.3])
    losses[0, 0] = np.inf
    assert best_alternative(losses, rival, TESTED, CHANGE)[0] == 1
    assert best_alternative(losses, np.vstack([rival, losses[1] - 0.01]), TESTED, CHANGE) is None
    assert best_alternative(losses[:1], rival, TESTED, CHANGE) is None


@pytest.mark.parametrize("share", [0.1, 0.2, 0.4])
def test_a_change_is_given_up_where_its_chance_of_being_advised_falls_to_one_in_twenty(share, rng):
    half_width = 0.5
    gains = np.linspace(-1, 1, 2001)
    least = next(gain for gain in gains if may_yet_be_advised(Estimate.around(gain, half_width), share, CHANGE))
    error = half_width / Z
    true = rng.normal(least, error, 4000)
    final = share * least + (1 - share) * rng.normal(true, error * np.sqrt(share / (1 - share)))
    advised = [Winner(gain, error * np.sqrt(share), 0).is_advised(CHANGE) for gain in final]
    assert np.mean(advised) == pytest.approx(0.05, abs=0.015)
