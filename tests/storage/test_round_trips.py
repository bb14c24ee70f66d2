"""Every kind of result comes back from its pickle and from its JSON."""

import copy
import datetime
import decimal
import functools
import io
import json
import os
import pickle
import pickletools
import warnings
from dataclasses import fields, is_dataclass, replace

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import biasvar as bv
from biasvar.core.result import Result
from biasvar.storage import state
from biasvar.storage.pickles.inert import described
from biasvar.storage.pickles.values import value_of
from biasvar.storage.registry import RESULTS

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=150), "b": RNG.normal(size=150), "kind": RNG.choice(["u", "v"], 150)})
Y = (2 * X["a"] + RNG.normal(size=150)).rename("price")
NUMBERS, LABELS = X[["a", "b"]], np.where(Y > 0, "dear", "cheap")
SINE = bv.Problem("sin(pi*x)", (-1, 1), 0.3)
DEGREES = {"param_name": "degree", "param_range": range(3), "repeats": 20}
EXAMPLES = {
    "diagnosis": lambda: bv.diagnose(bv.model("tree", Y), X, Y, scoring=["mse", "r2"]),
    "diagnosis of classes": lambda: bv.diagnose(DecisionTreeClassifier(), NUMBERS, LABELS, budget=6),
    "diagnosis by AUC": lambda: bv.diagnose(LogisticRegression(), NUMBERS, LABELS, scoring="auc", budget=6),
    "decomposition": lambda: bv.decompose(Ridge(), sparse.csr_array(NUMBERS), Y, budget=4),
    "comparison": lambda: bv.compare({1000: Ridge(1e3), "good": Ridge()}, NUMBERS, Y, budget=4),
    "validation": lambda: bv.validation_curve(
        DecisionTreeClassifier(), NUMBERS, LABELS, param_name="max_depth", param_range=[1, 2, None]
    ),
    "validation grid": lambda: bv.validation_curve(
        DecisionTreeClassifier(), NUMBERS, LABELS, param_grid={"max_depth": [1, None], "min_samples_leaf": [1, 9]}
    ),
    "learning": lambda: bv.learning_curve(Ridge(), NUMBERS, Y, scoring=["r2", "mae"], holdout=0.2).answering(
        [500], [0.7, 1]
    ),
    "stability": lambda: bv.stability(Ridge(), NUMBERS, Y, threshold=0, budget=15),
    "stability of classes": lambda: bv.stability(DecisionTreeClassifier(), NUMBERS, LABELS, budget=15),
    "simulation": lambda: bv.simulate(bv.Polynomial(), SINE, n=[8, 20], **DEGREES),
    "models and noise": lambda: bv.simulate({"a": Ridge(), "b": bv.Polynomial()}, SINE, n=9, noise=[0, 1], repeats=9),
    "grid": lambda: bv.simulate(bv.Polynomial(), SINE, n=9, param_grid={"degree": [1, 2], "alpha": [0, 1]}, repeats=9),
    "selection": lambda: bv.selection(bv.Polynomial(), SINE, n=12, **DEGREES),
    "statistic": lambda: bv.simulate_statistic(["mean", "median"], "norm", truth=0, n=[5, 9], repeats=30),
}
each_example = pytest.mark.parametrize("name", EXAMPLES)


@functools.cache
def example(name):
    return EXAMPLES[name]()


def assert_same(one, other):
    if is_dataclass(one):
        assert type(one) is type(other)
        for entry in fields(one):
            assert_same(getattr(one, entry.name), getattr(other, entry.name))
    elif isinstance(one, pd.DataFrame | pd.Series):
        pd.testing.assert_frame_equal(pd.DataFrame(one), pd.DataFrame(other), check_exact=True, check_freq=False)
    elif isinstance(one, np.ndarray):
        assert (one.dtype.newbyteorder("="), one.shape) == (other.dtype, other.shape)
        assert repr(one.tolist()) == repr(other.tolist())
    elif isinstance(one, dict | list | tuple):
        assert type(one) is type(other)
        for pair in zip(*(each.items() if isinstance(one, dict) else each for each in (one, other)), strict=True):
            assert_same(*pair)
    elif sparse.issparse(one):
        assert_same(one.toarray(), other.toarray())
    else:
        assert repr(one) == repr(other)


def loaded(tmp_path, content):
    (tmp_path / "stored").write_bytes(content)
    return bv.load(tmp_path / "stored")


def test_every_class_of_result_is_registered_and_has_an_example():
    def kinds(base):
        return {kind for child in base.__subclasses__() for kind in (child, *kinds(child))}

    [getattr(bv, name) for name in bv.__all__]
    concrete = {kind for kind in kinds(Result) if "kind" in vars(kind) and kind.__module__.startswith("biasvar")}
    assert concrete == set(RESULTS.values()) == {type(example(name)) for name in EXAMPLES}


@each_example
def test_a_pickle_gives_every_field_back(name, tmp_path):
    """A class that a result holds fails here until it is in storage/registry.py."""
    result = example(name)
    for again in (
        pickle.loads(pickle.dumps(result)),
        copy.deepcopy(result),
        *(loaded(tmp_path, pickle.dumps(result, protocol)) for protocol in (0, 5)),
    ):
        assert_same(result, again)
        assert again.to_dict() == result.to_dict()


@each_example
def test_a_pickle_names_one_function_and_no_class(name):
    operations = pickletools.genops(pickle.dumps(example(name), 3))
    assert {argument for code, argument, _ in operations if code.name == "GLOBAL"} == {"biasvar.storage restore"}


@each_example
def test_json_gives_the_same_json_text_and_frame(name, tmp_path):
    result = example(name)
    result.save(tmp_path / "first.json")
    again = bv.load(tmp_path / "first.json")
    assert again.to_dict() == result.to_dict()
    assert str(again) == str(result)
    pd.testing.assert_frame_equal(again.to_frame(), result.to_frame())
    assert pickle.loads(pickle.dumps(again)).to_dict() == result.to_dict()


@pytest.mark.slow
@each_example
def test_json_prints_plots_and_saves(name, tmp_path, show_every_way):
    show_every_way(loaded(tmp_path, json.dumps(example(name).to_dict()).encode()))


def test_a_diagnosis_forecasts_from_its_json_as_it_did(tmp_path):
    curve = example("diagnosis").learning_curve
    again = loaded(tmp_path, json.dumps(example("diagnosis").to_dict()).encode()).learning_curve
    for n in (30, 150, 777, 50_000):
        assert vars(again.forecast(n)) == pytest.approx(vars(curve.forecast(n)), rel=0.01)
    goal = curve.forecast(300).value
    assert again.rows_needed(goal).value == pytest.approx(curve.rows_needed(goal).value, rel=0.05)
    pd.testing.assert_frame_equal(again["r2"].to_frame(), curve["r2"].to_frame())


def test_several_results_and_other_ways_of_writing_them(tmp_path):
    results = {"curve": example("learning"), "study": example("statistic")}
    as_json = {name: result.to_dict() for name, result in results.items()}
    files = [json.dumps({"format": 1, "kind": "demo", "results": as_json}).encode("utf-16")]
    for compression in (0, "gzip", "bz2", "xz", "lzma", 9):
        joblib.dump(results, file := io.BytesIO(), compression)
        files.append(file.getvalue())
    for content in files:
        assert {name: result.to_dict() for name, result in loaded(tmp_path, content).items()} == as_json


def test_the_users_own_objects_return_from_pickle_and_stay_text_in_load(tmp_path):
    steps = [StandardScaler(with_std=False), FunctionTransformer(lambda X: 2 * X)]
    model = Pipeline([("step", "passthrough"), ("model", Ridge())])
    curve = bv.validation_curve(model, NUMBERS, Y, param_name="step", param_range=steps)
    assert pickle.loads(pickle.dumps(curve)).values[1].func(3) == 6
    assert loaded(tmp_path, pickle.dumps(curve)).values == list(map(repr, curve.values))


def test_nothing_that_a_file_names_is_called(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    curve = replace(example("validation"), current=MakesAFolder())
    assert "mkdir(" in loaded(tmp_path, pickle.dumps([curve, MakesAFolder()]))[1]
    assert not (tmp_path / "ran").exists()
    pickle.loads(pickle.dumps(curve))
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not a stored result"),
        (lambda: b"a,b\n1,2\n", "not a stored result"),
        (lambda: b'{"format": 1, "kind"', "damaged"),
        (lambda: pickle.dumps(example("learning"))[:900], "damaged"),
        (lambda: pickle.dumps(Ridge()), "holds no result"),
        (lambda: b'{"a": [1]}', "holds no result"),
        (lambda: b'{"format": 1, "kind": "comparison"}', "lacks the key 'provenance'"),
        (lambda: b'{"format": 2, "kind": "diagnosis"}', "newer release"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, content, message):
    with pytest.raises(bv.InputError, match=f"stored .*{message}"):
        loaded(tmp_path, content())


def test_a_state_of_a_later_version_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(state, "VERSION", state.VERSION + 1)
        content = pickle.dumps(example("learning"))
    with pytest.raises(bv.InputError, match="Upgrade biasvar"):
        loaded(tmp_path, content)


def through_state(value):
    return state.result_from(state.VERSION, state.state_of(value), trusted=False)


def through_inert_pickle(value, protocol=4):
    return value_of(described(io.BytesIO(pickle.dumps(value, protocol))))


@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))
)
def test_any_array_comes_back(array):
    for turned in (array, array.T, np.moveaxis(array, 0, -1) if array.ndim else array):
        assert_same(turned, through_state(turned))
        for protocol in (2, 5):
            assert_same(turned, through_inert_pickle(turned, protocol))


@given(st.lists(st.none() | st.text(st.characters(codec="utf-8")), min_size=1), st.integers(0, 3))
def test_any_text_comes_back_from_arrows_buffers(cells, skipped):
    pytest.importorskip("pyarrow")
    column = pd.Series(cells, dtype="string[pyarrow]")[skipped:]
    assert through_inert_pickle(column).tolist() == column.tolist()


def test_a_frame_keeps_its_values_and_types():
    days, gaps = pd.date_range("2020-03-28", periods=3), [1, None, 1]
    columns = {
        **{dtype: pd.array(gaps, dtype) for dtype in ("Int8", "Float64", "boolean", "string", "category", "object")},
        "times": days.tz_localize("Europe/Paris"),
        "offset": days.tz_localize(datetime.timezone(datetime.timedelta(hours=-3))),
        "naive": days,
        "span": days - days[0],
        "period": days.to_period("D"),
        "bins": pd.cut([1, 2, 3], 2),
        "sparse": pd.arrays.SparseArray([0, 2, 0]),
        "objects": [days[0].date(), decimal.Decimal("1.10"), (1, pd.NaT, days[0])],
        "text": ["a", None, "é"],
    }
    frame = pd.DataFrame(columns).set_axis(pd.MultiIndex.from_tuples([(1, "a"), (1, "a"), (2, "b")]))
    assert_same(frame, through_state(frame))
    assert_same(frame, through_inert_pickle(frame))


def test_arrows_columns_keep_their_values_and_one_that_cannot_be_read_is_named():
    arrow = pytest.importorskip("pyarrow")
    kinds = [arrow.int16(), arrow.float32(), arrow.timestamp("ms", "UTC"), arrow.duration("s")]
    columns = [*(arrow.array([1, None, 3], kind) for kind in kinds), arrow.array([True, None, False])]
    columns += [arrow.array(["a", None, "a"]).dictionary_encode(), arrow.array([[1], None, [2]])]
    frame = pd.DataFrame({f"x{at}": pd.arrays.ArrowExtensionArray(column) for at, column in enumerate(columns)})

    def cells(table):
        return [[None if pd.isna(cell) is True else cell for cell in table[name].tolist()] for name in table]

    with warnings.catch_warnings(action="error"):
        assert cells(through_state(frame)) == cells(frame)
    with pytest.warns(UserWarning, match=r"\['x6'\]"):
        assert cells(through_inert_pickle(frame)) == cells(frame)[:-1]
