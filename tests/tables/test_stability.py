import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import biasvar as bv
from biasvar.cli.commands import cli
from biasvar.core.dataset import Dataset
from biasvar.core.randomness import Randomness
from biasvar.tables.inference.instability import HALVES_OF_A_CUT, Scaling, central_range
from biasvar.tables.splitting.halves import Resampling


@pytest.mark.parametrize("new", [False, True])
def test_least_squares_moves_by_its_standard_error(line, rng, new):
    X, y = line
    rows = rng.normal(size=(200, 4)) if new else X
    frame = bv.stability(LinearRegression(), X, y, X_new=rows if new else None, threshold=0.5).to_frame()
    design, wanted = np.c_[np.ones(300), X], np.c_[np.ones(len(rows)), rows]
    coefficients, squares = np.linalg.lstsq(design, y, rcond=None)[:2]
    se = np.sqrt(squares / 295 * np.einsum("ij,jk,ik->i", wanted, np.linalg.inv(design.T @ design), wanted))
    assert frame["prediction"].to_numpy() == pytest.approx(wanted @ coefficients)
    assert np.abs(np.log(frame["sd"] / se)).mean() < 0.15
    # Two independent fits differ by √2 standard errors.
    assert ((frame["high"] - frame["low"]) / se).median() == pytest.approx(2 * 1.645 * np.sqrt(2), rel=0.15)
    assert np.abs(frame["flip"] - norm.sf(np.abs(frame["prediction"] - 0.5) / se / np.sqrt(2))).mean() < 0.015


def test_a_logistic_probability_moves_as_the_delta_method_says(rng):
    X = rng.normal(size=(600, 3))
    y = rng.logistic(size=600) < X @ [1.5, -1, 0]
    frame = bv.stability(LogisticRegression(C=1e6), X, y).to_frame()
    design, slopes = np.c_[np.ones(600), X], (frame["prediction"] * (1 - frame["prediction"])).to_numpy()
    covariance = np.linalg.inv((design.T * slopes) @ design)
    se = slopes * np.sqrt(np.einsum("ij,jk,ik->i", design, covariance, design))
    assert np.abs(np.log(frame["sd"] / se)).mean() < 0.15


@pytest.mark.parametrize(("model", "sd"), [(DecisionTreeRegressor(), 1), (KNeighborsRegressor(4), 0.5)])
def test_a_model_that_averages_k_noisy_rows_moves_by_their_noise_also_on_its_own_rows(rng, model, sd):
    result = bv.stability(model, rng.normal(size=(300, 2)), rng.normal(size=300))
    assert np.sqrt((result.to_frame()["sd"] ** 2).mean()) == pytest.approx(sd, rel=0.15)


@pytest.mark.parametrize("role", ["groups", "time"])
def test_rows_that_vary_together_count_once(rng, role):
    levels, units = rng.normal(size=48), np.arange(480) // 10
    y, structure = levels[units] + 0.01 * rng.normal(size=480), {role: units if role == "groups" else np.arange(480)}
    result = bv.stability(DummyRegressor(), rng.normal(size=(480, 1)), y, **structure)
    assert result.mean_sd == pytest.approx(levels.std(ddof=1) / np.sqrt(48), rel=0.25)


def test_weights_reach_the_fits_and_the_summary(line):
    X, y = line
    weights = np.where(np.arange(300) < 60, 1, 1e-9)
    result = bv.stability(DummyRegressor(), X, y, sample_weight=weights)
    assert result.mean_sd == pytest.approx(y[:60].std() / np.sqrt(60), rel=0.25)
    assert result.to_frame()["prediction"].to_numpy() == pytest.approx(y[:60].mean())


def test_a_built_in_model_predicts_new_rows_as_it_does_its_own_whatever_the_weights_scale(line):
    X, y = line
    options = {"sample_weight": np.full(300, 1e-3), "budget": 15}
    own, new = (bv.stability(bv.model("ridge", y), X, y, X_new=rows, **options) for rows in (None, X[:3]))
    assert new.columns["prediction"] == pytest.approx(own.columns["prediction"][:3])


def test_a_memorised_wrong_label_always_flips_and_the_text_says_why(rng):
    X = np.repeat([[0.0], [1.0]], 40, axis=0) + rng.normal(scale=0.05, size=(80, 1))
    y = np.r_[1, np.zeros(39, int), np.ones(40, int)]
    result = bv.stability(DecisionTreeClassifier(), X, y, threshold=0.5)
    assert result.to_frame()["flip"].iloc[0] == 1
    assert "memorised" in str(result)


def test_a_tree_on_coin_tosses_flips_half_its_classes(rng):
    result = bv.stability(DecisionTreeClassifier(), rng.normal(size=(200, 3)), rng.choice(["a", "b"], 200), budget=20)
    assert result.flip_rate == pytest.approx(0.5, abs=0.06)
    assert result.to_frame()["sd"].max() <= 0.5


@pytest.mark.parametrize("model", [LinearDiscriminantAnalysis(), RidgeClassifier()])
@pytest.mark.parametrize("count", [2, 3])
def test_classes_are_the_models_own_and_flip_only_near_a_border(line, model, count):
    X, y = line[0], np.array(["u", "v", "w"])[pd.qcut(line[1], count, labels=False)]
    result = bv.stability(model, X, y, budget=15, pos_label="u" if count == 2 else None)
    frame, scores = result.to_frame(), model.fit(X, y).decision_function(X)
    assert frame["decision"].tolist() == model.predict(X).tolist()
    if result.scale == "probability":
        chances = model.predict_proba(X)
        assert frame["prediction"].to_numpy() == pytest.approx(chances[:, 0] if count == 2 else chances.max(axis=1))
    else:
        assert frame["prediction"].to_numpy() == pytest.approx(-scores if count == 2 else scores.max(axis=1))
    leads = np.abs(scores) if count == 2 else np.diff(np.sort(scores))[:, -1]
    by_lead = frame["flip"].to_numpy()[np.argsort(leads)]
    assert by_lead[:5].mean() > 0.3 > 0.02 > by_lead[150:].mean()


class Cautious(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_, self.classes_ = LinearDiscriminantAnalysis().fit(X, y), np.unique(y)
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def predict(self, X):
        return (self.predict_proba(X)[:, 1] >= 0.9).astype(int)


def test_a_model_with_a_threshold_of_its_own_flips_there(two_classes):
    own, stated = (bv.stability(Cautious(), *two_classes, threshold=at, budget=20).to_frame() for at in (None, 0.9))
    assert own["decision"].equals(stated["decision"])
    assert np.abs(own["flip"] - stated["flip"]).mean() < 0.02
    assert own["flip"][own["prediction"].between(0.3, 0.6)].max() == 0


def test_the_frame_is_on_the_users_index_and_reports_name_rows_by_number(line, tmp_path):
    X = pd.DataFrame(line[0], index=pd.Index([f"patient {at}" for at in range(300)], name="who"))
    y = pd.Series(line[1], X.index).mask(X.index == "patient 0")
    result = bv.stability(Ridge(), X, y, threshold=0, budget=15)
    assert result.to_frame().index.equals(X.index[1:])
    assert result.spent <= 15
    assert bv.stability(Ridge(), X, y, X_new=X[::-50], budget=15).to_frame().index.equals(X.index[::-50])
    for suffix in ("json", "csv"):
        result.save(tmp_path / f"result.{suffix}")
    assert "patient" not in json.dumps(result.to_dict()) + str(result) + result._repr_html_()
    assert pd.read_csv(tmp_path / "result.csv")["who"].tolist() == X.index[1:].tolist()
    loaded = bv.load(tmp_path / "result.json")
    pd.testing.assert_frame_equal(loaded.to_frame().set_axis(X.index[loaded.numbers]), result.to_frame())
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).to_frame(), result.to_frame())
    assert all(loaded.plot(kind, Figure().add_subplot()).has_data() for kind in ("instability", "flips"))


def test_the_cache_changes_no_number_and_the_recorded_call_gives_the_same(line, tmp_path):
    X, y = line
    first, again = (bv.stability(Ridge(), X, y, X_new=X[:1], budget=15, cache=tmp_path, random_state=3) for _ in "12")
    names = {"X": X, "y": y, "X_new": X[:1]}
    exec("\n".join(first.provenance.preamble), names)
    assert first.to_dict() == again.to_dict() == eval(first.provenance.call, names).to_dict()


def test_a_model_that_never_changes_is_said_not_to(line):
    result = bv.stability(DummyRegressor(strategy="constant", constant=3), *line, threshold=3, budget=15)
    assert (result.mean_sd, result.flip_rate) == (0, 0)
    assert "is the same with every training set" in str(result)
    assert result.plot(ax=Figure().add_subplot()).has_data()


def test_fits_that_fail_are_reported_or_stop_the_call(line):
    result = bv.stability(KNeighborsRegressor(100), *line, budget=15)  # A quarter has too few rows.
    assert [finding.kind for finding in result.findings] == ["failed_fits"]
    assert np.isfinite(result.to_frame()).all(axis=None)
    with pytest.raises(bv.InputError, match=r"Too many fits .* n_neighbors"):
        bv.stability(KNeighborsRegressor(200), *line, budget=15)


def test_bad_input_is_refused(line, two_classes):
    X, y = line
    for arguments, options, words in [
        ((Ridge(), X, y), {"threshold": "high"}, "must be a number"),
        ((Ridge(), X, y), {"budget": 4}, "15 or more"),
        ((Ridge(), X, y), {"X_new": X[:, :2]}, "X has 4 features"),
        ((Ridge(), X, y), {"X_new": X * np.nan}, "cannot predict X_new"),
        ((Ridge(), X[:15], y[:15]), {}, "Too few rows"),
        ((Ridge(), X, np.c_[y, y]), {}, "one target"),
        ((Cautious(), *two_classes), {"threshold": 30}, "between 0 and 1"),
        ((Cautious(), X, np.arange(300) % 3), {"threshold": 0.5}, "there are 3"),
    ]:
        with pytest.raises(bv.InputError, match=words):
            bv.stability(*arguments, **options)


def test_the_command_saves_rows_by_their_number_in_the_file(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(line[0], columns=list("abcd"))
    table.assign(y=line[1]).to_csv("t.csv", index=False)
    table[["d", "c", "b", "a"]][10:13].to_csv("new.csv", index=False)

    def run(options):
        return CliRunner().invoke(cli, f"stability t.csv --target y --budget 15 --jobs 1 {options}").output

    assert "of the decisions at 1." in run("--threshold 1 --by-row own.csv")
    assert "would overwrite the input" in run("--new new.csv --by-row new.csv")
    run("--new new.csv --report rows.csv")
    own, new = pd.read_csv("own.csv", index_col="row"), pd.read_csv("rows.csv", index_col="row")
    assert (own.index.tolist(), new.index.tolist()) == (list(range(2, 302)), [2, 3, 4])
    assert new["prediction"].tolist() == pytest.approx(own["prediction"][10:13].tolist())


@given(st.integers(0, 1000))
def test_for_a_mean_the_scaling_is_exact(seed):
    quarters = np.random.default_rng(seed).normal(size=(2, 4, 3))
    scaling = Scaling.of(np.concatenate([quarters, quarters[:, HALVES_OF_A_CUT].mean(axis=2)], axis=1), 0.8)
    assert (scaling.overlap, scaling.growth) == pytest.approx((2, 0.5))


@given(st.integers(5, 40), st.integers(15, 60), st.booleans())
def test_training_sets_hold_whole_groups_within_the_budget(count, budget, new):
    groups = np.repeat(np.arange(count), np.arange(count) % 7 + 1)
    plan = Resampling.of(Dataset(None, groups * 1.0, groups=groups), 3 if new else None, budget, Randomness(count))
    assert sum(len(fit.train) for fit in plan.fits) <= budget * len(groups)
    assert all(0 < len(fit.train) == np.isin(groups, groups[fit.train]).sum() for fit in plan.fits)


def test_a_central_range_holds_nine_in_ten_further_draws(rng):
    sample = rng.uniform(size=(60, 4000))
    sample[39:] = np.nan
    assert np.diff(central_range(sample), axis=0).mean() == pytest.approx(0.9, abs=0.005)


def test_a_rare_class_varies_as_its_count_would(rng):
    result = bv.stability(DummyClassifier(), rng.normal(size=(200, 1)), np.arange(200) < 3)
    assert result.mean_sd == pytest.approx(np.sqrt(0.015 * 0.985 / 200), rel=0.25)
