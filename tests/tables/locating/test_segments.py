import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

import biasvar as bv
from biasvar.core.losses import LOSSES
from biasvar.tables.locating.features import MISSING, features_of
from biasvar.tables.locating.segments import find_segments


def found_in(residuals, seed=0):
    return find_segments(residuals, None, np.random.default_rng(seed))


@pytest.mark.parametrize("cause", ["bias", "variance", "noise"])
def test_a_planted_segment_comes_first_with_its_cause(cause, table, residuals_of, rng):
    inside = ((table["a"] > 0.2) & table["shop"].isin(["web", "east"])).to_numpy()
    noise, extra = rng.normal(size=1200), 3 * rng.normal(size=(3, 1200))
    residuals = {
        "bias": lambda: residuals_of(table, noise + inside * 5 * table["b"]),
        "variance": lambda: residuals_of(table, noise, inside * extra[0], list(inside * extra[1:]), others=[0]),
        "noise": lambda: residuals_of(table, noise + inside * extra[0]),
    }[cause]()
    worst, losses = found_in(residuals)[0], residuals.losses(residuals.own)
    mask = worst.mask(table)
    assert (worst.cause, worst.columns) == (cause, ("a", "shop"))
    assert (mask == inside).mean() > 0.97
    assert (worst.row_share, worst.error_share) == pytest.approx((mask.mean(), losses[mask].sum() / losses.sum()))
    assert sum(worst.terms) == pytest.approx(worst.error.value) == pytest.approx(losses[mask].mean())


def test_rows_where_only_the_halves_disagree_hide_no_segment(table, residuals_of, rng):
    web, unsteady = (table["shop"] == "web").to_numpy(), 20.0 * (table["a"] > 0.6).to_numpy()
    residuals = residuals_of(table, rng.normal(size=1200) * (1 + 2 * web), halves=[unsteady, -unsteady])
    assert found_in(residuals)[0].description == "shop is web"


def test_even_error_seldom_has_a_segment_even_with_heavy_tails(table, residuals_of, rng):
    assert sum(bool(found_in(residuals_of(table, rng.standard_t(3, 1200)), seed)) for seed in range(20)) <= 2


def test_one_bad_group_is_no_kind_of_row(residuals_of, rng):
    groups = np.arange(1200) // 40
    X, y = pd.DataFrame({"size": rng.normal(size=30)[groups]}), rng.normal(size=1200) + 5 * (groups == 7)
    assert found_in(residuals_of(X, y))
    assert not found_in(residuals_of(X, y, units=groups))


def test_shares_are_by_weight(table, residuals_of, rng):
    web = (table["shop"] == "web").to_numpy()
    weights = np.where(web, 2.0, 1.0)
    worst = found_in(residuals_of(table, rng.normal(size=1200) * (1 + 3 * web), weights=weights))[0]
    assert worst.description == "shop is web"
    assert worst.row_share == pytest.approx(np.average(web, weights=weights))


CELLS = {
    "float64": st.floats(-1e12, 1e12) | st.sampled_from([np.nan, np.inf, 0.0]),
    "Int64": st.integers(-50, 50) | st.none(),
    "category": st.sampled_from(["a", "b", "c", None]),
    "object": st.sampled_from(["a", "b", 3, None]),
    "boolean": st.booleans() | st.none(),
    "datetime64[ns]": st.integers(0, 10**9).map(lambda seconds: pd.Timestamp(seconds, unit="s")) | st.none(),
    "timedelta64[ns]": st.integers(0, 10**6).map(lambda seconds: pd.Timedelta(seconds=seconds)) | st.none(),
}


@pytest.mark.parametrize("dtype", CELLS)
@settings(max_examples=5)
@given(data=st.data())
def test_a_rule_picks_just_the_rows_of_its_bin(dtype, data):
    frame = pd.DataFrame({"x": pd.Series(data.draw(st.lists(CELLS[dtype], min_size=40, max_size=60)), dtype=dtype)})
    for feature in features_of(frame):
        named = len(feature.labels if feature.starts is None else feature.starts)
        for at in (*range(named), MISSING):
            assert (feature.condition(np.array([at])).mask(frame) == (feature.bins == at)).all()


def test_a_rule_on_dates_is_written_in_days(residuals_of, rng):
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1200, freq="13h")})
    worst = found_in(residuals_of(X, rng.normal(size=1200) * np.where(np.arange(1200) >= 960, 4, 1)))[0]
    assert worst.description.startswith("day >= 2021-06-0")
    assert len(worst.description) == len("day >= 2021-06-01")
    assert (worst.mask(X.astype(str)) == worst.mask(X)).all()
    with pytest.raises(bv.InputError, match="'day' is not in X"):
        worst.mask(X.rename(columns={"day": "date"}))


def test_every_view_shows_a_segment_and_the_classes_that_it_confuses(table, rng, tmp_path):
    X = table[["a", "b", "c"]].rename(columns={"b": "<b>$x$"})
    y = np.where((X["a"] > X["c"]) & ~((table["b"] > 0.6) & (rng.random(1200) < 0.4)), "yes", "no")
    diagnosis = bv.diagnose(LinearSVC(), X, y, budget=4, cv=[(np.arange(400), np.arange(400, 1200))], scoring="roc_auc")
    worst = diagnosis.segments[0]
    assert "<b>$x$" in worst.columns
    assert worst.loss_label == "error rate"
    assert "Most often {} is taken for {}.".format(*worst.confused) in str(diagnosis)
    assert "&lt;b&gt;$x$" in diagnosis._repr_html_()
    diagnosis.save(tmp_path / "result.json")
    assert (
        bv.load(tmp_path / "result.json").segments
        == pickle.loads(pickle.dumps(diagnosis)).segments
        == diagnosis.segments
    )
    ax = diagnosis.plot("segments", Figure().add_subplot())
    assert sum(bar.get_width() for bar in ax.patches[:3]) == pytest.approx(worst.error.value)


def test_a_sparse_matrix_has_no_segments(no_references, rng):
    X = rng.normal(size=(200, 2))
    assert bv.diagnose(Ridge(), sparse.csr_array(X), rng.normal(size=200) * np.exp(X[:, 0]), budget=4).segments == ()


def test_rows_off_a_columns_usual_value_are_one_segment(table, residuals_of, rng):
    inside = rng.random(1200) < 0.2
    X = table.assign(change=inside * rng.normal(size=1200))
    worst = found_in(residuals_of(X, rng.normal(size=1200) * (1 + 2 * inside)))[0]
    assert worst.description == "change != 0"
    assert worst.mask(pd.DataFrame({"change": [0, 1e-9, -5, None]})).tolist() == [False, True, True, False]


def test_doubt_about_classes_is_no_segment_where_the_error_is_the_same(table, residuals_of, rng):
    """A sure model that is wrong on a quarter of the rows has the Brier score of one that always says a half."""
    y, doubts = rng.random(1200) < 0.5, (table["a"] > 0.5).to_numpy()
    chance = np.where(doubts, 0.5, y ^ (rng.random(1200) < 0.25))
    assert not found_in(residuals_of(table, np.c_[~y, y], np.c_[1 - chance, chance], loss=LOSSES["brier"]))
