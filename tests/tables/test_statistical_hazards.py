"""Inputs on which the bootstrap and the textbook rules give the wrong diagnosis. Truths are from theory."""

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

import biasvar as bv


def kinds(result):
    return {finding.kind for finding in result.findings}


def assert_adds_up(parts):
    total = parts.variance.value + parts.bias2_at_least.value + parts.noise_at_most.value
    assert total == pytest.approx(parts.error.value, rel=1e-9)
    assert parts.variance.value + parts.bias2.value + parts.noise.value == pytest.approx(total, rel=1e-9)
    assert parts.bias2_at_least.value + parts.bias2_beyond.value == pytest.approx(parts.bias2.value, abs=1e-9 * total)


def test_noise_is_not_counted_as_bias(rng):
    X = rng.normal(size=(1500, 5))
    diagnosis = bv.diagnose(LinearRegression(), X, X @ [3, 2, 1, 0, -1] + 3 * rng.normal(size=1500))
    parts = diagnosis.decomposition
    assert diagnosis.verdict == "neither"
    assert "neither overfits nor underfits" in diagnosis.summary
    assert parts.bias2_at_least.value < 0.15
    assert parts.noise_at_most.low < 9 < parts.noise_at_most.high
    assert parts.variance.low < 9 * 6 / 1500 < parts.variance.high
    assert diagnosis.advice == ()
    assert (diagnosis.parameters, diagnosis.rows_per_parameter) == (6, 250)


def test_one_neighbour_suffers_from_variance_at_least_the_size_of_the_noise(rng):
    X = rng.uniform(size=(1200, 2))
    diagnosis = bv.diagnose(KNeighborsRegressor(1), X, 4 * X[:, 0] + 3 * rng.normal(size=1200))
    assert diagnosis.verdict == "variance"
    assert diagnosis.decomposition.variance.value == pytest.approx(9, rel=0.15)


@pytest.mark.parametrize("columns", [60, 135, 150, 180])
def test_least_squares_with_many_columns_has_its_true_variance(columns):
    class Plain:  # nothing here may depend on knowing the estimator
        def fit(self, X, y):
            self.weights = np.linalg.lstsq(X, y, rcond=None)[0]

        def predict(self, X):
            return X @ self.weights

    rng = np.random.default_rng(columns)
    X = rng.normal(size=(300, columns))
    parts = bv.decompose(Plain(), X, X[:, :5].sum(axis=1) + rng.normal(size=300), cv=10)
    assert parts.variance.value == pytest.approx(columns / (300 - columns - 1), rel=0.35)


def test_a_fixed_seed_does_not_hide_variance(rng):
    class Lottery:
        def __init__(self, random_state):
            self.random_state = random_state

        def fit(self, X, y):
            self.weights = np.random.default_rng(self.random_state).normal(size=16) / 2

        def predict(self, X):
            return X @ self.weights

    parts = bv.decompose(Lottery(random_state=7), rng.normal(size=(300, 16)), rng.normal(size=300))
    assert parts.variance.low < 4 < parts.variance.high
    assert parts.variance.value == pytest.approx(4, rel=0.25)


def test_a_randomised_tree_is_the_same_with_and_without_a_seed(line):
    seeded, free = (bv.decompose(ExtraTreeRegressor(random_state=seed), *line, cv=3) for seed in (5, None))
    assert seeded.variance == free.variance


def test_more_rows_can_cure_bias():
    diagnosis = bv.diagnose(KNeighborsRegressor(25), *make_friedman1(500, noise=1, random_state=0))
    assert diagnosis.verdict == "bias"
    assert diagnosis.more_data.value == pytest.approx(0.28, abs=0.08)
    assert diagnosis.outlook.startswith("Yes")


def test_round_off_is_not_diagnosed(line):
    diagnosis = bv.diagnose(LinearRegression(), line[0], line[0] @ [1, 2, 3, 4], cv=3)
    assert (diagnosis.verdict, diagnosis.advice, diagnosis.findings) == ("neither", (), ())


def test_a_constant_model_of_a_rare_event_has_bias():
    problem = bv.Problem("1 / (1 + exp(3.9 - 1.5*x1 + 0*x3))", design="norm(0, 1)", task="classification")
    diagnosis = bv.diagnose(DummyClassifier(), *problem.sample(3000))
    assert (diagnosis.decomposition.loss, diagnosis.verdict) == ("brier", "bias")


def test_pure_noise_is_said_to_have_no_signal(rng):
    diagnosis = bv.diagnose(LinearRegression(), rng.normal(size=(400, 3)), rng.normal(size=400), cv=5)
    assert diagnosis.verdict == "neither"
    assert "no_signal" in kinds(diagnosis)


def test_a_classifier_is_not_blamed_for_giving_no_probabilities():
    problem = bv.Problem("1 / (1 + exp(-2*x1 + x2))", design="norm(0, 1)", task="classification")
    assert bv.diagnose(LinearSVC(), *problem.sample(2600)).verdict == "neither"


def test_a_model_that_outruns_the_references_is_not_declared_sound(rng):
    class Knowing:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return np.sin(300 * X[:, 0] * X[:, 1])

    X = rng.uniform(size=(200, 2))
    diagnosis = bv.diagnose(Knowing(), X, Knowing().predict(X) + 0.1 * rng.normal(size=200), cv=3)
    assert diagnosis.verdict == "unclear"
    assert "weak_reference" in kinds(diagnosis)


def test_an_error_that_rests_on_one_row_gets_no_verdict(rng):
    diagnosis = bv.diagnose(LogisticRegression(), rng.normal(size=(120, 3)), np.arange(120) == 0, cv=3)
    assert diagnosis.verdict == "unclear"
    assert "imprecise" in kinds(diagnosis)


THREE_CLASSES = bv.Problem(["exp(2*x1)", "exp(2*x2)", "1"], design="norm(0, 1)", task="classification")
TWO_CLASSES = bv.Problem("1 / (1 + exp(-2*x1*x2))", design="norm(0, 1)", task="classification")
COUNTS = bv.Problem("exp(1 + 0.5*x1 + 0*x20)", design="norm(0, 1)", noise="poisson")


@pytest.mark.parametrize(
    ("loss", "problem", "model"),
    [
        ("brier", THREE_CLASSES, KNeighborsClassifier(5)),
        ("log", THREE_CLASSES, LogisticRegression()),
        ("log", TWO_CLASSES, KNeighborsClassifier(25)),
        ("zero-one", TWO_CLASSES, DecisionTreeClassifier()),
        ("zero-one", THREE_CLASSES, KNeighborsClassifier(1)),
        ("poisson", COUNTS, PoissonRegressor(alpha=0.01)),
    ],
)
def test_each_loss_adds_up_and_has_the_simulated_variance(loss, problem, model):
    truth = bv.simulate(model, problem, n=1100, loss=loss, repeats=40, test_points=1000).to_frame().iloc[0]
    parts = bv.decompose(model, *problem.sample(1100, 1), loss=loss)
    assert_adds_up(parts)
    assert parts.error.value == pytest.approx(truth.e_out, rel=0.15)
    assert parts.variance.value == pytest.approx(truth.variance, rel=0.5)


def test_clipped_probabilities_that_rule_the_log_loss_are_reported(two_classes):
    parts = bv.decompose(DecisionTreeClassifier(), *two_classes, loss="log", cv=3)
    assert np.isfinite(parts.error.high)
    assert "clipped_probabilities" in kinds(parts)


def test_several_outputs_are_averaged(rng):
    X = rng.uniform(size=(1100, 2))
    parts = bv.decompose(DecisionTreeRegressor(), X, X + rng.normal(size=(1100, 2)) * [1, 3])
    assert_adds_up(parts)
    assert parts.noise_at_most.value == pytest.approx(5, rel=0.15)
    assert parts.variance.value == pytest.approx(5, rel=0.2)


def toy(rng, rows=1200):
    X = rng.normal(size=(rows, 5))
    return X, 2 * X[:, 0] + 2 * np.sin(2 * X[:, 1]) + rng.normal(size=rows)


@pytest.mark.parametrize("periods", [2, 3])
def test_a_few_periods_give_real_intervals_and_the_right_verdict(periods, rng):
    diagnosis = bv.diagnose(LinearRegression(), *toy(rng), time=np.arange(1200) * periods // 1200, budget=4)
    error = diagnosis.decomposition.error
    # The noise is 1, and a line leaves 2 − 2 exp(−8) − 16 exp(−4) of the sine's variance.
    assert error.low < 2.706 < error.high
    assert 0.05 < error.half_width / error.value < 0.3
    assert diagnosis.verdict == "bias"
    assert "no_signal" not in kinds(diagnosis)


@pytest.mark.parametrize("seed", [0, 1])
def test_ten_positives_in_5000_rows_are_too_few_for_a_verdict(seed):
    X, y = np.random.default_rng(seed).normal(size=(5000, 4)), np.arange(5000) % 500 == 0
    X[y, 0] += 3  # an AUC of Φ(3 / √2) = 0.983
    diagnosis = bv.diagnose(LogisticRegression(), X, y, budget=16)
    assert (diagnosis.verdict, diagnosis.confidence) == ("unclear", 0)
    assert "no_signal" not in kinds(diagnosis)
    assert any("Too few positives: only 10" in finding.message for finding in diagnosis.findings)


def test_the_shares_do_not_depend_on_the_targets_units_or_the_weights_scale(rng):
    X, y = toy(rng, 1300)

    def shares(target, weight=1.0):
        parts = bv.decompose(LinearRegression(), X, target, sample_weight=np.full(len(y), weight), budget=4)
        return np.array([parts.bias2.value, parts.variance.value, parts.noise_at_most.value]) / parts.error.value

    expected = shares(y)
    for changed in (shares(y * 1e-12), shares(y + 1e9), shares(y, 1 / len(y))):
        assert changed == pytest.approx(expected, abs=0.01)


def test_the_built_in_trees_advice_does_not_depend_on_the_targets_units(rng, no_references):
    X, y = toy(rng, 200)

    def bagging_gain(target):
        diagnosis = bv.diagnose(bv.model("tree", target), X, target, cv=2, param_range=[None])
        return next(advice.gain.value for advice in diagnosis.advice if advice.kind == "bagging")

    assert [bagging_gain(y * 1e-12), bagging_gain(y + 1e9)] == pytest.approx([bagging_gain(y)] * 2, abs=0.1)


def test_a_candidate_tightens_the_noise_and_leaves_the_error_and_variance_alone(rng):
    class Knowing:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return 2 * np.sin(300 * X[:, 0] * X[:, 1])

    X = rng.uniform(size=(400, 2))
    y = Knowing().predict(X) + rng.normal(size=400)
    alone, helped = (
        bv.diagnose(LinearRegression(), X, y, cv=3, candidates=given) for given in (None, {"knowing": Knowing()})
    )
    before, after = alone.decomposition, helped.decomposition
    assert (before.error, before.variance, alone.more_data) == (after.error, after.variance, helped.more_data)
    assert before.noise.value > 2
    assert after.noise.value == pytest.approx(1, abs=0.2)
    assert helped.verdict == "bias"
    assert 0.5 < max(advice.gain.value for advice in helped.measured_advice) <= helped.headroom.value


def test_what_more_rows_would_remove_is_not_called_noise(rng):
    X = rng.uniform(size=(1200, 8))
    y = np.sin(5 * X[:, :4] * X[:, 4:]).prod(axis=1) + (X[:, 0] > X[:, 1]) * (X[:, 2] > X[:, 3]) / 2  # no noise at all
    parts = bv.decompose(LinearRegression(), X, y, budget=8)
    assert parts.noise.value < 0.7 * parts.noise_at_most.value
    assert parts.noise.low < 0.05 * parts.error.value


@pytest.mark.slow
def test_class_weights_make_the_brier_score_rise_with_more_rows():
    problem = bv.Problem("1 / (1 + exp(2.6 - 0.4*x1 + 0*x4))", design="norm(0, 1)", task="classification")
    model = HistGradientBoostingClassifier(
        max_iter=20, learning_rate=0.3, class_weight="balanced", early_stopping=False
    )
    now, later = bv.simulate(model, problem, n=[4000, 16_000], repeats=3, test_points=2000).to_frame()["e_out"]
    diagnosis = bv.diagnose(model, *problem.sample(4000), budget=16)
    assert later > 1.1 * now
    assert diagnosis.more_data.low < 1 - later / now < diagnosis.more_data.high < 0
    assert "is rising" in diagnosis.outlook
