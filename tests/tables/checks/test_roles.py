import numpy as np
import pandas as pd
import pytest

import biasvar as bv
from biasvar.tables.checking import checked_dataset
from biasvar.tables.checks import roles
from biasvar.tables.checks.suspects import Suspects

QUARTERS = pd.period_range("1950Q1", periods=240, freq="Q")
SPELLINGS = ["%YQ%q", "%Y-Q%q", "Q%q %Y", "%YM%m", "%Y-%m"]


def dataset_of(rng, **columns):
    X = pd.DataFrame(columns)
    return checked_dataset(X.assign(other=rng.normal(size=len(X))), rng.normal(size=len(X)), "regression")


@pytest.mark.parametrize(
    ("name", "is_identifier"),
    [
        *((name, False) for name in ("key_account_sales", "row_spacing", "index_value", "price_index", "serialCalls")),
        *((name, True) for name in ("account_key", "id_cliente", "serial_number", "Unnamed: 0", "rowID", "index")),
    ],
)
def test_the_head_word_of_a_name_tells_an_identifier_from_a_measure(name, is_identifier, rng):
    dataset = dataset_of(rng, **{name: rng.choice(10**6, 300, replace=False)})
    assert Suspects.of(dataset).identifiers == ((name,) if is_identifier else ())


@pytest.mark.parametrize(
    ("filler", "good", "bad"),
    [
        ("这个产品我们已经用了很久物流包装客服价格", "满意", "失望"),
        ("このしょうひんはとてもながくつかった", "最高", "残念"),
    ],
)
def test_text_without_spaces_is_text_that_a_model_learns_from(filler, good, bad, rng):
    liked = rng.integers(2, size=400)
    around = ["".join(rng.choice(list(filler), 12)) for _ in liked]
    X = pd.DataFrame(
        {"review": [f"{text[:6]}{(bad, good)[at]}{text[6:]}" for text, at in zip(around, liked, strict=True)]}
    )
    assert Suspects.of(dataset_of(rng, review=X["review"])).identifiers == ()
    assert bv.model("linear", liked).fit(X[:300], liked[:300]).score(X[300:], liked[300:]) > 0.95


@pytest.mark.parametrize("values", [QUARTERS, *(QUARTERS.strftime(spelling) for spelling in SPELLINGS)])
def test_quarters_and_months_are_dates(values, rng):
    order = rng.permutation(240)
    dataset = dataset_of(rng, when=values[order])
    assert Suspects.of(dataset).identifiers == ()
    name, ranks = roles.time_axis(dataset, set())
    assert (name, ranks.tolist()) == ("when", order.tolist())
    assert checked_dataset(dataset.X, dataset.y, "regression", time="when").time.tolist() == order.tolist()
    assert bv.model("linear", order).fit(dataset.X[:200], order[:200]).score(dataset.X[200:], order[200:]) > 0.999


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("hr", 0, 23), ("hour", 6, 22), ("Stunde", 0, 23), ("day", 1, 31), ("day_of_month", 1, 28), ("dom", 1, 31)],
)
def test_a_place_in_the_day_or_month_is_neither_subject_nor_time(name, first, last, rng):
    dataset = dataset_of(rng, **{name: rng.integers(first, last + 1, 2000)})
    assert (roles.subjects(dataset, set()), roles.time_axis(dataset, set()), roles.row_order(dataset)) == (
        [],
        None,
        None,
    )


def test_a_rare_flag_that_falls_on_single_rows_does_not_make_a_number_a_subject(rng):
    number = rng.permutation(np.r_[np.arange(900, 905), rng.geometric(0.1, size=195)])
    assert roles.subjects(dataset_of(rng, letters=number, flag=number >= 900), set()) == []
    assert roles.subjects(dataset_of(rng, letters=number, trait=number % 3), set())[0][0] == "letters"


def test_days_of_a_study_are_time_and_its_24_patients_are_subjects(rng):
    dataset = dataset_of(rng, day=np.tile(np.arange(60), 24), patient=np.repeat(np.arange(24), 60))
    assert (roles.time_axis(dataset, set())[0], roles.subjects(dataset, set())[0][0]) == ("day", "patient")


@pytest.mark.parametrize("step", [1, -1])
def test_calendar_columns_show_the_order_of_the_rows(step, rng):
    hours = np.sort(rng.choice(20_000, 3000, replace=False))[::step]
    stamps = pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h")
    order = roles.row_order(dataset_of(rng, hour=stamps.hour, day_of_year=stamps.day_of_year, year=stamps.year))
    assert np.array_equal(order.ranks, np.unique(hours // 24, return_inverse=True)[1])


def test_one_store_after_another_is_no_time_order(rng):
    months = np.tile(np.arange(36), 20)
    assert roles.row_order(dataset_of(rng, month=months % 12 + 1, year=2020 + months // 12)) is None
