"""Each fit gets a fresh copy with every setting and seeds of its own, or the result says why not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeRegressor

import biasvar as bv
from biasvar.learners.learner import ONE_THREAD, Learner


def errors(model, X, y, cv):
    return -cross_val_score(model, X, y, cv=cv, scoring="neg_mean_squared_error")


def undermining(result):
    return [finding.kind for finding in result.findings if finding.undermines]


def trees(count):
    return VotingRegressor([(f"tree{number}", ExtraTreeRegressor()) for number in range(count)])


class Averaging(RegressorMixin, BaseEstimator):
    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y):
        self.members_ = [clone(self.estimator).fit(X, y) for _ in range(10)]
        return self

    def predict(self, X):
        return np.mean([member.predict(X) for member in self.members_], axis=0)


@pytest.mark.parametrize("ensemble", [trees(10), Averaging(ExtraTreeRegressor())], ids=["voting", "home-made"])
def test_randomised_members_differ_so_that_averaging_them_helps(ensemble, line, curve, folds):
    one = errors(ExtraTreeRegressor(random_state=0), *line, folds).mean()
    assert curve(ensemble, *line).test.mean() < 0.7 * one
    assert np.array_equal(curve(ensemble, *line).test, curve(ensemble, *line).test)


@given(st.integers(0, 2**31 - 2), st.integers(2, 8))
def test_nested_seeds_are_distinct_and_the_last_step_gets_the_fits_own(seed, count):
    members = Learner.of(trees(count)).build({}, seed).estimators
    assert len({tree.random_state for _, tree in members}) == count
    pipeline = Learner.of(make_pipeline(GaussianRandomProjection(), ExtraTreeRegressor())).build({}, seed)
    assert pipeline[-1].random_state == seed != pipeline[0].random_state
    only_one = Learner.of(make_pipeline(GaussianRandomProjection(), LinearRegression())).build({}, seed)
    assert only_one[0].random_state == seed


@pytest.mark.filterwarnings("ignore")
def test_a_gam_keeps_the_terms_that_clone_drops(line, curve, folds):
    pygam = pytest.importorskip("pygam")
    X, y = line

    def gam():
        return pygam.LinearGAM(pygam.s(0, n_splines=5) + pygam.l(1))

    right = [np.mean((gam().fit(X[a], y[a]).predict(X[b]) - y[b]) ** 2) for a, b in folds.split(X)]
    for model in (gam, gam(), make_pipeline("passthrough", gam())):
        assert curve(model, X, y).test[0] == pytest.approx(right)


class Shifted(Ridge):
    """Its shift is no parameter, so clones lack it."""

    def __init__(self, **options):
        super().__init__()
        self.options = options

    def predict(self, X):
        return super().predict(X) + self.options.get("shift", 0)


def test_what_a_factory_returns_is_used_as_it_is_and_a_copy_that_differs_is_noticed(line, curve):
    from_factory, from_object = curve(lambda: Shifted(shift=10), *line), curve(Shifted(shift=10), *line)
    assert from_factory.test.mean() == pytest.approx(101, rel=0.05)
    assert (undermining(from_factory), undermining(from_object)) == ([], ["lost_setting"])
    assert "Shifted.options" in from_object.findings[0].message
    assert undermining(curve(Shifted().fit(*line), *line)) == []


def test_a_factory_that_hands_out_one_object_never_has_it_fitted(line, curve):
    ridge = Ridge()
    assert curve(lambda: make_pipeline(StandardScaler(), ridge), *line).test.mean() < 1.2
    assert not hasattr(ridge, "coef_")


class Doubling:
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return 2 * X


class StatelessEstimator(Doubling, BaseEstimator):
    pass


@pytest.mark.parametrize("step", [Doubling(), StatelessEstimator()])
@pytest.mark.parametrize("solver", ["auto", "refit"])
def test_a_step_that_holds_no_state_runs_wherever_it_is(step, solver, line, curve, folds):
    right = errors(Ridge(), 2 * line[0], line[1], folds)
    for model in (
        make_pipeline(step, Ridge()),
        make_pipeline("passthrough", step, None, Ridge()),
        make_pipeline("passthrough", make_pipeline(step, Ridge())),
        TransformedTargetRegressor(make_pipeline(step, Ridge())),
    ):
        assert curve(model, *line, solver=solver).test[0] == pytest.approx(right)


def test_a_stack_runs_though_its_methods_appear_only_after_fit(line, two_classes, curve, folds):
    stack = make_pipeline(StandardScaler(), StackingRegressor([("ridge", Ridge())], cv=2))
    assert curve(stack, *line).test[0] == pytest.approx(errors(stack, *line, folds))
    assert curve(StackingClassifier([("one", LogisticRegression())], cv=2), *two_classes).scoring == "brier_score"
    assert curve(SVC(), *two_classes).scoring == "error_rate"
    with pytest.raises(bv.InputError, match="needs fit and predict"):
        curve(make_pipeline(StandardScaler()), *line)


def test_a_frozen_model_is_refused_and_a_frozen_part_undermines(line, two_classes, curve):
    frozen = FrozenEstimator(ExtraTreeRegressor().fit(*line))
    for model in (frozen, make_pipeline("passthrough", frozen)):
        with pytest.raises(bv.InputError, match="frozen"):
            bv.diagnose(model, *line)
    voting = VotingRegressor([("frozen", frozen), ("ridge", Ridge())])
    assert undermining(bv.decompose(voting, *line, cv=2)) == ["pretrained_model"]
    calibrated = CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(*two_classes)))
    assert undermining(curve(calibrated, *two_classes)) == ["pretrained_model"]


class Oracle(RegressorMixin, BaseEstimator):
    """Knows the truth of `line`, and learns nothing."""

    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        return X @ [2, -1, 0.5, 0]


class OwnClone(ExtraTreeRegressor):
    def __sklearn_clone__(self):
        return self

    def fit(self, X, y):
        return self


def test_a_home_made_part_that_fit_does_not_change_undermines_and_is_left_as_it_was(line, curve):
    kept = ExtraTreeRegressor.fit(OwnClone(), *line)
    for part in (Oracle(), kept):
        assert undermining(curve(VotingRegressor([("part", part), ("ridge", Ridge())]), *line)) == ["pretrained_model"]
    assert kept.random_state is None
    with_candidate = bv.decompose(Ridge(), *line, cv=2, candidates={"oracle": Oracle()})
    assert with_candidate.findings[0].message.startswith("Candidate 'oracle'")


class Descent:
    """Gradient descent that goes on from its last weights, unless it is told to start again or to stay."""

    def __init__(self, restarts=False, steps=5):
        self.weights, self.restarts, self.steps = np.zeros(4), restarts, steps

    def fit(self, X, y):
        self.weights = self.weights * (not self.restarts)
        for _ in range(self.steps):
            self.weights = self.weights - 0.2 * X.T @ (X @ self.weights - y) / len(y)
        return self

    def predict(self, X):
        return X @ self.weights


def test_a_plain_object_undermines_only_if_what_it_learnt_outlives_fit(line, curve):
    trained, stuck = Descent().fit(*line), Descent().fit(*line)
    stuck.steps = 0
    for model in (trained, stuck, make_pipeline(StandardScaler(), trained), lambda: Descent().fit(*line)):
        assert undermining(curve(model, *line)) == ["pretrained_model"]
    assert "same before and after fit" in curve(stuck, *line).findings[0].message
    for model in (Descent(), Descent(restarts=True).fit(*line), lambda: Ridge().fit(*line)):
        assert undermining(curve(model, *line)) == []


def test_a_function_whose_random_start_happens_to_be_good_is_not_taken_for_a_trained_model(line, curve):
    def drawn():
        model = Descent()
        model.weights = np.random.uniform(-0.5, 0.5, 4)  # noqa: NPY002
        return model

    start = np.random.RandomState(0).uniform(-0.5, 0.5, 4)
    assert undermining(curve(drawn, line[0], line[0] @ start)) == []


def test_a_trained_network_undermines_unless_each_fit_builds_its_own(line, curve):
    skorch, torch = pytest.importorskip("skorch"), pytest.importorskip("torch")
    X, y = line[0].astype("float32"), line[1].astype("float32")[:, None]
    options = {"max_epochs": 3, "lr": 0.2, "train_split": None, "batch_size": -1, "verbose": 0}
    layer = torch.nn.Linear(4, 1)
    # Weights that its constructor may well draw. By luck they remove a third of a constant's error.
    layer.load_state_dict({"weight": torch.tensor([[0.45, -0.3, 0.1, 0]]), "bias": torch.zeros(1)})
    network = skorch.NeuralNetRegressor(layer, **options)
    assert undermining(curve(network, X, y)) == []
    network.fit(X, y)
    assert undermining(curve(TransformedTargetRegressor(network), X, y)) == ["pretrained_model"]
    layer.zero_grad()  # as if its weights came from a file
    assert undermining(curve(skorch.NeuralNetRegressor(layer, **options), X, y)) == ["pretrained_model"]
    by_class = skorch.NeuralNetRegressor(torch.nn.Linear, module__in_features=4, module__out_features=1, **options)
    assert undermining(curve(by_class.fit(X, y), X, y)) == []


def test_catboost_is_swept_over_a_setting_that_was_never_set_and_leaves_no_trace(
    line, folds, tmp_path, monkeypatch, capfd
):
    catboost = pytest.importorskip("catboost")
    monkeypatch.chdir(tmp_path)
    quiet = {"verbose": 0, "allow_writing_files": False}
    right = [errors(catboost.CatBoostRegressor(4, depth=depth, **quiet), *line, folds) for depth in (1, 3)]
    for model, name in [
        (catboost.CatBoostRegressor(4), "depth"),
        (catboost.CatBoostRegressor(4, max_depth=2, **quiet).fit(*line), "depth"),
        (make_pipeline("passthrough", catboost.CatBoostRegressor(4)), "max_depth"),
    ]:
        swept = bv.validation_curve(model, *line, param_name=name, param_range=[1, 3], cv=folds)
        assert swept.test == pytest.approx(np.array(right))
    assert (list(tmp_path.iterdir()), capfd.readouterr().out) == ([], "")


@pytest.mark.parametrize("seed", [{}, {"random_seed": 1}, {"random_state": 1}])
def test_a_fitted_catboost_that_cannot_be_cloned_is_copied_unfitted_and_reseeded(seed):
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostClassifier(2, cat_features=[0], verbose=0, allow_writing_files=False, **seed)
    rows = [["a"], ["b"]] * 5, [0, 1] * 5
    learner, token = Learner.of(make_pipeline("passthrough", model.fit(*rows))), ONE_THREAD.set(True)
    built = learner.build({}, 7)
    ONE_THREAD.reset(token)
    assert (built[-1].is_fitted(), built[-1].get_params()["thread_count"]) == (False, 1)
    assert built.fit(*rows)[-1].random_seed_ == 7
