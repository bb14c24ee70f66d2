import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, ndtri
from sklearn.linear_model import LinearRegression

import biasvar as bv
from biasvar.core.losses import LOSSES
from biasvar.core.metric_losses import pinball
from biasvar.tables.locating.missed import find_missed


def test_a_curve_has_the_gain_and_the_shape_of_theory(table, residuals_of, rng):
    # For a uniform on (−1, 1), 3a² has mean 1 and variance 0.8.
    (effect,) = find_missed(residuals_of(table, 3 * table["a"] ** 2 - 1 + rng.normal(size=1200)), [])
    assert effect.columns == ("a",)
    assert effect.gain.value == pytest.approx(0.8 / 1.8, abs=0.05)
    assert effect.shape[0] == pytest.approx(3 * np.array(effect.positions) ** 2 - 1, abs=0.35)


def test_an_interaction_is_a_pair_and_two_curves_are_not(table, residuals_of, rng):
    y = 4 * table["a"] * (table["shop"] == "web") + 2 * np.cos(3 * table["b"]) + 2 * table["c"] ** 2
    found = find_missed(residuals_of(table, y + rng.normal(size=1200) / 2), [])
    assert [effect.columns for effect in found] == [("b",), ("a", "shop"), ("c",)]
    web = found[1].shape[found[1].points[1].index("web")]
    assert np.polyfit(found[1].positions, web, 1)[0] == pytest.approx(4, abs=0.6)


def test_noise_and_a_shift_of_all_rows_are_no_effect(table, residuals_of, rng):
    assert not any(find_missed(residuals_of(table, 2 + rng.standard_t(3, 1200)), []) for _ in range(10))


def test_a_right_quantile_misses_nothing_though_its_residuals_have_a_pattern(table, residuals_of, rng):
    spread = np.exp(1.5 * table["a"].to_numpy())
    y = spread * rng.normal(size=1200)
    assert not find_missed(residuals_of(table, y, ndtri(0.9) * spread, loss=pinball(0.9)), [])
    assert find_missed(residuals_of(table, y, 2, loss=pinball(0.9)), [])[0].columns == ("a",)


def test_the_shape_for_two_classes_is_in_the_later_ones_probability(table, residuals_of, rng):
    y = rng.random(1200) < expit(4 * table["d"])
    effect = find_missed(residuals_of(table, np.c_[~y, y], 0.5, loss=LOSSES["log"]), ["no", "yes"])[0]
    assert (effect.columns, effect.output) == (("d",), "yes")
    assert effect.shape[0] == pytest.approx(expit(4 * np.array(effect.positions)) - 0.5, abs=0.12)


def test_what_tells_only_the_group_is_no_effect(table, residuals_of, rng):
    groups = np.arange(1200) // 100
    X, y = table.assign(a=groups), rng.normal(size=12)[groups] + rng.normal(size=1200)
    assert find_missed(residuals_of(X.astype({"a": str}), y), [])[0].columns == ("a",)
    assert not find_missed(residuals_of(X.astype({"a": str}), y, units=groups), [])


def test_every_view_shows_a_missed_pair(no_references, table, rng, tmp_path):
    X = table[["a", "b", "c"]]
    diagnosis = bv.diagnose(LinearRegression(), X, 4 * X["a"] * X["b"] + rng.normal(size=1200), budget=4)
    assert set(diagnosis.missed[0].columns) == {"a", "b"}
    assert "the errors follow the two together" in str(diagnosis)
    diagnosis.save(tmp_path / "result.json")
    assert bv.load(tmp_path / "result.json").missed == diagnosis.missed
    ax = diagnosis.plot("missed", Figure().add_subplot())
    assert [tuple(line.get_ydata()) for line in ax.lines[1:]] == list(diagnosis.missed[0].shape)
    with pytest.raises(bv.InputError, match="effect must be a position"):
        diagnosis.plot("missed", Figure().add_subplot(), effect=7)
