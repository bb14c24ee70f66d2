import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from biasvar.tables.breakdown import RowTerms


def terms_of(frame, error, variance, noise, units=None):
    rows = np.arange(len(frame))
    weights, bias = np.full(len(rows), 1 / len(rows)), error - variance - noise
    return RowTerms(rows, len(rows), weights, error, variance, noise, bias, frame, None, units=units)


@pytest.mark.parametrize("seed", range(5))
def test_the_cells_of_two_columns_add_up_to_the_whole_with_no_term_below_zero(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"kind": rng.choice(["a", "b", None], 300), "x": rng.normal(size=300)})
    error, variance, noise = rng.exponential([[1.2], [0.2], [0.7]], (3, 300))
    table = terms_of(frame, error, variance, noise).by(["kind", "x"], 4)
    terms = table[["variance", "bias2_at_least", "noise_at_most"]]
    assert (table.index.names, len(table)) == (["kind", "x"], 12)
    assert (terms >= 0).all(axis=None)
    assert terms.sum(axis=1).to_numpy() == pytest.approx(table["error"].to_numpy())
    whole = [variance.mean(), (error - variance - noise).mean(), noise.mean()]
    assert np.average(terms, axis=0, weights=table["rows"]) == pytest.approx(whole)
    assert table.loc["a", "error"] @ table.loc["a", "rows"] == pytest.approx(error[frame["kind"] == "a"].sum())


def test_an_interval_is_students_on_the_means_of_the_groups(rng):
    units = np.arange(120) // 10
    error = 5 + rng.normal(size=12)[units] + rng.random(120)
    table = terms_of(pd.DataFrame({"late": units >= 6}), error, error / 4, error / 2, units).by("late", 5)
    expected = stats.ttest_1samp(error[60:].reshape(6, 10).mean(axis=1), 0).confidence_interval(0.9)
    assert tuple(table.loc[True, ["error_low", "error_high"]]) == pytest.approx(tuple(expected))


def test_rows_keep_the_users_index_even_where_it_repeats(no_references, rng):
    X = pd.DataFrame({"x": rng.normal(size=90)}, index=pd.Index(list("abc") * 30, name="shop"))
    y = X["x"] + 50 * (np.arange(90) == 40)
    y.iloc[0] = np.nan
    by_row = bv.decompose(KNeighborsRegressor(), X, y, cv=3).by_row()
    assert by_row.index.equals(X.index[1:])
    assert by_row["error"].argmax() == 39


def test_a_diagnosis_gives_most_rows_their_variance_within_a_factor_of_two(no_references, line):
    X = pd.DataFrame(line[0], index=np.arange(300)[::-1] * 3)
    variances = bv.diagnose(LinearRegression(), X, line[1], cv=5).decomposition.by_row()["variance"]
    design = np.c_[np.ones(300), X]
    ratios = variances / np.diag(design @ np.linalg.pinv(design))
    assert variances.index.equals(X.index)
    assert np.mean(np.abs(np.log2(ratios)) < 1) > 0.7  # One pair of halves would give 32%.
