import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import biasvar as bv
from biasvar.estimators.encoding import TableEncoder
from biasvar.estimators.names import MODEL_NAMES
from biasvar.learners.complexity import direction, usual_range
from biasvar.learners.learner import Learner


@pytest.fixture(scope="module")
def mixed():
    rng, n = np.random.default_rng(0), 400
    size, colour, mood = rng.normal(size=n), rng.choice(["red", "None", None], n), rng.choice(["good", "bad"], n)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(n) < 0.05, np.nan, 1e6 + size),
            "colour": colour,
            "shop": [f"s{code}" for code in rng.integers(120, size=n)],
            "when": pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "review": [f"a {word} thing, number {row % 150}" for row, word in enumerate(mood)],
            "count": pd.array(rng.choice([1, 2, None], n), dtype="Int64"),
            "same": 1,
            "empty": np.nan,
        }
    )
    return X, 3 * size + 2 * (colour == "red") + 2 * (mood == "good") + 0.3 * rng.normal(size=n)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize("classes", [False, True])
def test_every_model_learns_from_a_mixed_table_and_has_a_parameter(name, classes, mixed):
    X, y = mixed
    if name == "lda" and not classes:
        with pytest.raises(bv.InputError, match="is for classes"):
            bv.model(name, y)
        return
    y = np.where(y > np.median(y), "high", "low") if classes else y
    model = Learner.of(bv.model(name, y)).build({}, seed=0)
    assert model.fit(X[:300], y[:300]).score(X[300:], y[300:]) > (0.6 if classes else 0.35)
    assert (usual_range(Learner.of(model), 300) is None) == (name in ("kernel", "auto-linear"))


@pytest.mark.parametrize("name", ["polynomial", "spline"])
def test_expansions_stay_sensible_on_many_columns(name, shared_table):
    X = shared_table("ames")
    y = X.pop("Sale_Price")
    assert bv.learning_curve(bv.model(name, y), X, y, train_sizes=[1.0], scoring="r2").test.mean() > 0.8


def test_the_encoder_learns_from_the_training_rows_alone():
    train = pd.DataFrame({"x": [1, 3, np.nan, 2], "kind": ["a", "a", "b", "b"]})
    encoded = TableEncoder().fit(train).transform(pd.DataFrame({"x": [np.nan, 4], "kind": ["new", "a"]}))
    assert encoded == pytest.approx(np.array([[0, 1, 0], [2 / np.sqrt(0.5), 0, 1]]))


def test_sparse_input_stays_sparse():
    assert sparse.issparse(TableEncoder().fit_transform(sparse.eye(50, format="csr")))


def test_categories_beyond_the_common_ones_are_still_told_apart(rng):
    shop = rng.integers(300, size=6000)
    X, y = pd.DataFrame({"shop": shop.astype(str)}), rng.normal(size=300)[shop] + 0.3 * rng.normal(size=6000)
    assert bv.model("linear", y).fit(X[:5000], y[:5000]).score(X[5000:], y[5000:]) > 0.85


@pytest.mark.parametrize(
    ("name", "truth", "most"), [("kernel", "sin(2*x1) * x2 + 0*x20", 0.15), ("auto-linear", "x1 - x2 + 0*x100", 0.02)]
)
def test_the_references_find_the_few_inputs_that_matter(name, truth, most):
    problem = bv.Problem(truth, design="norm(0, 1)", noise=0.5)
    seeded = {"random_state": 0} if name == "kernel" else {}
    (X, y), (new, _) = problem.sample(1000), problem.sample(2000, 1)
    assert np.mean((bv.model(name, y, **seeded).fit(X, y).predict(new) - problem.truth(new)) ** 2) < most


@pytest.mark.parametrize(
    ("model", "name", "way"),
    [
        (tree.DecisionTreeRegressor(), "max_depth", 1),
        (ensemble.RandomForestClassifier(min_samples_leaf=5), "min_samples_leaf", -1),
        (ensemble.HistGradientBoostingRegressor(), "max_iter", 1),
        (make_pipeline(StandardScaler(), svm.SVC()), "svc__C", 1),
        (make_pipeline(PolynomialFeatures(), linear_model.Ridge()), "polynomialfeatures__degree", 1),
        (TransformedTargetRegressor(make_pipeline(linear_model.Lasso())), "regressor__lasso__alpha", -1),
    ],
)
def test_known_models_give_their_parameter_and_its_direction(model, name, way):
    learner = Learner.of(model)
    sweep = usual_range(learner, 1000).sweep
    assert (sweep.name, direction(learner, name)) == (name, way)
    assert model.get_params()[name] in sweep.values


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in MODEL_NAMES if name != "lda"])
def test_every_model_fits_alike_whatever_the_scale_and_shift_of_the_target(name, line):
    X, y = line

    def error(scale, shift):
        target = scale * y + shift
        model = Learner.of(bv.model(name, target)).build({}, seed=0).fit(X[:100], target[:100])
        return np.mean((model.predict(X[100:]) - target[100:]) ** 2) / scale**2

    # Rounding breaks a tree's ties between equally good splits in another way.
    close = pytest.approx(error(1, 0), rel=0.15 if name == "tree" else 0.02)
    assert (error(1e-12, 0), error(1, 1e9)) == (close, close)


def test_numbered_classes_are_encoded_as_named_ones_are(rng):
    X, y = pd.DataFrame({"shop": rng.integers(60, size=900).astype(str)}), rng.choice(3, 900, p=[0.5, 0.3, 0.2])
    numbered, named = (bv.model("linear", one)[0].fit(X, one).transform(X) for one in (y, np.array(list("zam"))[y]))
    assert numbered == pytest.approx(named)


@pytest.mark.parametrize(("rows", "rare", "stops"), [(10_001, 0.3, True), (10_000, 0.3, False), (10_001, 0.01, False)])
def test_boosting_stops_early_on_a_part_of_the_rows_if_it_would_on_all(rows, rare, stops, rng):
    X, y = rng.normal(size=(rows, 1)), rng.random(rows) < rare
    assert bv.model("boosting", y, max_iter=2).fit(X[:2000], y[:2000])[-1].do_early_stopping_ == stops
