import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.svm import LinearSVC

import biasvar as bv
from biasvar import InputError, Problem


def test_a_grid_has_equal_steps_with_its_ends():
    X, y = Problem("2*x", (-1, 1), design="grid").sample(5)
    np.testing.assert_array_equal(X, [[-1], [-0.5], [0], [0.5], [1]])
    np.testing.assert_array_equal(y, [-2, -1, 0, 1, 2])


def test_one_pair_serves_every_input_that_the_formulas_name():
    for domain in ((2, 3), [(2, 3)]):
        X, _ = Problem("x1 + x2", domain, noise="x4").sample(200)
        assert X.shape == (200, 4)
        assert 2 <= X.min() < 2.05 < 2.95 < X.max() <= 3


@pytest.mark.parametrize(("domain", "shape"), [((0, 1), (9,)), ([(0, 1)], (9, 1)), ([(0, 1)] * 3, (9, 3))])
def test_a_function_gets_a_flat_array_only_with_a_bare_pair(domain, shape):
    seen = []
    Problem(lambda x: seen.append(x.shape) or 0, domain).sample(9)
    assert seen[-1] == shape


def test_a_function_that_writes_to_its_argument_harms_no_input():
    X, y = Problem(lambda x: np.multiply(x, 2, out=x), (0, 1)).sample(5)
    np.testing.assert_array_equal(y, 2 * X[:, 0])


@pytest.mark.parametrize(
    ("noise", "variance"),
    [(2, 4), ("2", 4), ("3*x", 3), (lambda x: 3 * x, 3), ("t(8)", 8 / 6), (stats.expon(scale=2), 4), ("poisson", 5)],
)
def test_noise_has_mean_zero_and_its_stated_variance(noise, variance):
    problem = Problem("5", (0, 1), noise)
    y = problem.sample(100_000)[1]
    assert y.mean() == pytest.approx(5, abs=0.03)
    assert y.var() == pytest.approx(variance, rel=0.03)
    assert bv.simulate(bv.Polynomial(0), problem, n=2, repeats=2)["noise"] == pytest.approx(variance)


@pytest.mark.parametrize(
    "design",
    [
        "norm(1, 2)",
        "normal(loc=1, scale=sqrt(4))",
        stats.norm(1, 2),
        ["norm(1, 2)", stats.norm(1, 2)],
        stats.multivariate_normal([1, 1], 4),
        lambda n, rng: rng.normal(1, 2, (n, 2)),
        lambda rng, n: rng.normal(1, 2, (n, 2)),
    ],
)
def test_a_distribution_can_be_given_in_any_form_and_needs_no_domain(design):
    problem = Problem("x1*x2", design=design)
    X = problem.sample(20_000, random_state=1)[0]
    np.testing.assert_allclose([X.mean(axis=0), X.std(axis=0)], [[1, 1], [2, 2]], atol=0.05)
    np.testing.assert_array_equal(problem.sample(4, 3)[0], problem.sample(4, 3)[0])


def test_classes_are_drawn_with_their_probabilities():
    two = Problem("0.2", (0, 1), task="classification")
    three = Problem(["1", "1", "2"], (0, 1), task="classification")
    assert (two.classes, three.classes) == (2, 3)
    np.testing.assert_allclose(np.bincount(two.sample(50_000)[1]) / 50_000, [0.8, 0.2], atol=0.01)
    np.testing.assert_allclose(np.bincount(three.sample(50_000)[1]) / 50_000, [0.25, 0.25, 0.5], atol=0.01)


def test_a_typed_problem_survives_pickling_and_shows_how_to_make_it():
    problem = pickle.loads(pickle.dumps(Problem("x^2", (0, 1), "t(3)", "beta(2, 2)")))
    assert repr(problem) == "bv.Problem('x^2', domain=(0, 1), noise='t(3)', design='beta(2, 2)')"
    np.testing.assert_allclose(problem.truth([0.5, 3]), [0.25, 9])


def test_a_fitted_model_is_the_truth_on_rows_of_the_users_table():
    frame = pd.DataFrame({"a": np.arange(50.0), "b": np.arange(50.0) ** 2})
    fitted = LinearRegression().fit(frame, frame.a - frame.b)
    problem = Problem.from_model(fitted, frame, noise=0)
    fitted.coef_[:] = 0
    X, y = problem.sample(500)
    assert list(X.columns) == ["a", "b"]
    assert X.a.nunique() == 40
    np.testing.assert_allclose(y, X.a - X.b, atol=1e-8)


CLASSES = {"task": "classification"}


@pytest.mark.parametrize(
    ("truth", "options", "cause"),
    [
        ("log(x)", {}, "NaN or infinite at x = -"),
        (lambda x: x[:2], {}, "gave the shape"),
        (lambda x: x[:, 1], {}, r"failed on inputs of the shape \(\d+,\)"),
        (lambda x: np.c_[x, x], {}, "gave 2 columns"),
        (None, {}, "must be a formula"),
        (["x", "1"], {}, "task to classification"),
        ("x", CLASSES, "not a probability"),
        (lambda x: np.ones((len(x), 3)), CLASSES, "does not sum to 1"),
        ("0.5", {"noise": 1, **CLASSES}, "take no noise"),
        ("x", {"task": "regresion"}, "Did you mean 'regression'"),
        ("x", {"domain": (1, 0)}, "low < high"),
        ("x", {"domain": (0, np.nan)}, "low < high"),
        ("x", {"domain": None}, "finite domain"),
        ("x", {"domain": (0, np.inf)}, "finite domain"),
        ("x3", {"domain": [(0, 1)] * 2}, "names x3"),
        ("x", {"noise": -1}, "from 0 up"),
        ("x", {"noise": "x"}, "is negative"),
        ("x", {"noise": "cauchy"}, "no finite variance"),
        ("x", {"noise": "t"}, "lacks parameters"),
        ("x", {"noise": "norm(0, -1)"}, "impossible"),
        ("x", {"noise": "poisson"}, "truth from 0"),
        ("x", {"design": "gird"}, "Did you mean 'grid'"),
        ("x", {"design": [1, np.nan]}, "finite numbers"),
        ("x", {"design": [0, 1]}, "has 2 points"),
        ("x", {"design": lambda n: n}, "number of rows and a generator"),
        ("x", {"design": lambda n, rng: rng.random(3)}, "gave the shape"),
        ("x2", {"design": "grid"}, "Use n = 49 or 64"),
        ("x", {"domain": [(0, 1)] * 3, "design": ["norm", "norm"]}, "3 pairs for 2 inputs"),
    ],
)
def test_a_bad_problem_names_its_fault(truth, options, cause):
    with pytest.raises(InputError, match=cause):
        Problem(truth, **{"domain": (-1, 1)} | options).sample(50)


def test_a_model_that_cannot_be_the_truth_is_refused():
    X = np.arange(10.0)[:, None]
    with pytest.raises(InputError, match="not fitted"):
        Problem.from_model(LinearRegression(), X)
    with pytest.raises(InputError, match="no probabilities"):
        Problem.from_model(LinearSVC().fit(X, X[:, 0] > 4), X)


def test_a_problem_prints_a_test_design_that_is_spelt_like_the_default_design():
    assert "test_design='random'" in repr(bv.Problem("x", (-1, 1), design="norm(0, 1)", test_design="random")).replace(
        '"', "'"
    )
