"""The first metric decides the terms, the verdict, the advice and the best model."""

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, QuantileRegressor, Ridge
from sklearn.metrics import get_scorer, make_scorer, matthews_corrcoef, mean_pinball_loss, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import LinearSVC

import biasvar as bv
from biasvar.learners.learner import Learner
from biasvar.learners.objective import objective_of

PINBALL = make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)


def kinds(result):
    return {finding.kind: finding for finding in result.findings}


def advised(diagnosis, kind):
    return next(advice for advice in diagnosis.advice if advice.kind == kind)


def rare_events(rng, rows):
    """A logistic truth with about 12% positives. Also gives the true log odds."""
    X = rng.normal(size=(rows, 2))
    odds = 1.5 * X[:, 0] - 2.6
    return X, (rng.logistic(size=rows) < odds) * 1, odds


@pytest.mark.parametrize(
    "scoring",
    ["roc_auc", "average_precision", "accuracy", "balanced_accuracy", "f1", "f1_macro", "neg_log_loss"],
)
def test_the_top_rung_is_the_distance_from_scikit_learns_score_of_classes(scoring, two_classes, no_references):
    cv = StratifiedKFold(3)
    terms = bv.decompose(GaussianNB(), *two_classes, scoring=scoring, cv=cv)
    score = cross_val_score(GaussianNB(), *two_classes, scoring=scoring, cv=cv).mean()
    assert terms.ladder[0]["error"] == pytest.approx(-score if score < 0 else 1 - score)


@pytest.mark.parametrize(
    "scoring",
    [
        "r2",
        PINBALL,
        *(
            f"neg_{name}"
            for name in (
                "mean_absolute_error",
                "mean_absolute_percentage_error",
                "root_mean_squared_error",
                "mean_poisson_deviance",
            )
        ),
    ],
)
def test_the_top_rung_is_the_distance_from_scikit_learns_score_of_numbers(scoring, line, no_references):
    X, y, cv = line[0], line[1] + 20, KFold(3)
    terms = bv.decompose(Ridge(), X, y, scoring=scoring, cv=cv)
    score = cross_val_score(Ridge(), X, y, scoring=scoring, cv=cv).mean()
    # R² is taken against the variance of all the rows, and not of each fold.
    assert terms.ladder[0]["error"] == pytest.approx(
        -score if score < 0 else 1 - score, rel=0.03 if scoring == "r2" else 1e-6
    )


def test_the_pinball_loss_can_be_asked_for_by_name(line, no_references):
    by_name, by_scorer = (bv.decompose(Ridge(), *line, scoring=scoring, cv=2) for scoring in ("pinball_0.9", PINBALL))
    assert (by_name.error, by_name.variance) == (by_scorer.error, by_scorer.variance)
    for name in ("pinball", "pinball_0.0", "pinball_90"):
        with pytest.raises(bv.InputError, match="a quantile between 0 and 1"):
            bv.decompose(Ridge(), *line, scoring=name)


def test_one_neighbours_absolute_error_splits_as_theory_says(rng):
    """It copies one row's noise: the error is E|N(0, 2)|, and the centre is the truth, whose error is E|N(0, 1)|."""
    X = rng.uniform(size=(1500, 1))
    terms = bv.decompose(KNeighborsRegressor(1), X, X[:, 0] + rng.normal(size=1500), scoring="mae", cv=3)
    noise = np.sqrt(2 / np.pi)
    assert terms.error.value == pytest.approx(np.sqrt(2) * noise, rel=0.07)
    assert terms.variance.value == pytest.approx((np.sqrt(2) - 1) * noise, rel=0.2)
    assert terms.noise_at_most.value == pytest.approx(noise, rel=0.07)


def test_what_one_neighbour_loses_in_auc_is_variance_and_the_noise_is_that_of_the_true_odds(rng):
    X = rng.normal(size=(1500, 1))
    y = (rng.logistic(size=1500) < 2 * X[:, 0]) * 1
    diagnosis = bv.diagnose(KNeighborsClassifier(1), X, y, scoring="roc_auc", cv=3)
    terms, least = diagnosis.decomposition, 1 - roc_auc_score(y, X[:, 0])
    assert terms.noise_at_most.value == pytest.approx(least, abs=0.025)
    assert terms.variance.value == pytest.approx(terms.error.value - least, abs=0.04)
    assert diagnosis.verdict == "variance"
    advice = advised(diagnosis, "parameter")
    assert advice.before.value == pytest.approx(1 - terms.error.value)
    assert advice.after.low < 1 - least < advice.after.high
    assert "ROC AUC from 0." in str(diagnosis)


def test_a_model_with_only_decision_scores_is_judged_by_their_order(two_classes, no_references):
    cv = StratifiedKFold(3)
    terms = bv.decompose(LinearSVC(), *two_classes, scoring="roc_auc", cv=cv)
    assert terms.ladder[0]["error"] == pytest.approx(
        1 - cross_val_score(LinearSVC(), *two_classes, scoring="roc_auc", cv=cv).mean()
    )


def test_a_correct_quantile_model_is_judged_by_its_own_objective_and_has_no_bias(rng):
    X = rng.normal(size=(500, 2))
    diagnosis = bv.diagnose(QuantileRegressor(quantile=0.9, alpha=0), X, 2 * X[:, 0] + rng.normal(size=500), budget=10)
    least = stats.norm.pdf(stats.norm.ppf(0.9))
    assert diagnosis.decomposition.noise_at_most.value == pytest.approx(least, rel=0.15)
    assert (diagnosis.verdict, diagnosis.advice) == ("neither", ())
    assert "0.9 quantile" in kinds(diagnosis)["objective"].message


def test_a_model_of_the_mean_is_biased_for_a_quantile_and_a_model_of_that_quantile_is_advised(line):
    diagnosis = bv.diagnose(LinearRegression(), *line, scoring=PINBALL, cv=3)
    assert diagnosis.verdict == "bias"
    assert diagnosis.decomposition.error.value == pytest.approx(stats.norm.pdf(0), rel=0.15)
    assert all(advice.setting.get("quantile") == 0.9 for advice in diagnosis.advice)


@pytest.mark.parametrize(
    ("library", "kind", "settings", "label"),
    [
        ("sklearn.ensemble", "GradientBoostingRegressor", {"loss": "quantile"}, "pinball loss at 0.9"),
        ("sklearn.tree", "DecisionTreeRegressor", {"criterion": "absolute_error"}, "mean absolute error"),
        ("sklearn.linear_model", "TweedieRegressor", {"power": 1}, "Poisson deviance"),
        ("sklearn.linear_model", "Ridge", {}, None),
        ("lightgbm", "LGBMRegressor", {"objective": "quantile"}, "pinball loss at 0.9"),
        ("xgboost", "XGBRegressor", {"objective": "reg:quantileerror", "quantile_alpha": 0.2}, "pinball loss at 0.2"),
        ("xgboost", "XGBRegressor", {"objective": "count:poisson"}, "Poisson deviance"),
        ("catboost", "CatBoostRegressor", {"loss_function": "Quantile:alpha=0.75"}, "pinball loss at 0.75"),
        ("catboost", "CatBoostRegressor", {"loss_function": "MAE"}, "mean absolute error"),
    ],
)
def test_each_librarys_objective_is_recognised(library, kind, settings, label):
    model = getattr(pytest.importorskip(library), kind)(**settings)
    assert getattr(objective_of(Learner.of(model)), "label", None) == label


def test_loss_sets_the_terms_apart_and_the_advice_stays_in_the_metric(line, no_references):
    diagnosis = bv.diagnose(KNeighborsRegressor(1), *line, scoring="mae", loss="squared", cv=3)
    assert diagnosis.decomposition.error == bv.decompose(KNeighborsRegressor(1), *line, cv=3).error
    assert advised(diagnosis, "parameter").metric == "mean absolute error"
    counts = bv.decompose(PoissonRegressor(), line[0], np.exp(line[1] / 5).round(), cv=2)
    assert counts.loss == "poisson"


def test_class_weights_are_miscalibration_and_dropping_them_is_advised_except_under_auc(rng):
    X, y, _ = rare_events(rng, 900)
    model = LogisticRegression(class_weight="balanced")
    diagnosis = bv.diagnose(model, X, y, cv=3)
    assert kinds(diagnosis)["miscalibrated"].details["shifted"]
    assert "probabilities are shifted" in diagnosis.summary
    assert advised(diagnosis, "class_weights").estimator.class_weight is None
    new_X, new_y, _ = rare_events(rng, 5000)
    brier = get_scorer("neg_brier_score")
    for kind in ("class_weights", "recalibration"):
        advice = advised(diagnosis, kind)
        assert advice.after.low < -brier(advice.estimator.fit(X, y), new_X, new_y) < advice.after.high
    assert all(row["predicted"] > row["low"] for row in diagnosis.reliability)
    under_auc = bv.diagnose(model, X, y, scoring="roc_auc", cv=3)
    assert (under_auc.verdict, under_auc.advice) == ("neither", ())
    assert "class_weights" in set(under_auc.tried["kind"])


def test_a_calibrated_model_is_not_accused_but_is_told_to_move_its_threshold_for_f1(rng):
    X, y, _ = rare_events(rng, 2000)
    labels = np.array(["ok", "fraud"])[y]
    diagnosis = bv.diagnose(LogisticRegression(), X, labels, scoring="f1", cv=3)
    assert "miscalibrated" not in kinds(diagnosis)
    advice = advised(diagnosis, "threshold")
    # The best threshold for F1 is half the best F1 (Lipton, Elkan and Naryanaswamy, 2014).
    assert advice.setting["threshold"] == pytest.approx(advice.after.value / 2, abs=0.1)
    exec(advice.code, built := {})
    assert repr(built["model"]) == repr(advice.estimator)
    assert (built["model"].fit(X, labels).predict(X) == "fraud").mean() > y.mean() * 0.8


def test_compare_picks_the_best_in_the_asked_metric(rng, no_references):
    X, y, _ = rare_events(rng, 900)
    models = {"weighted": LogisticRegression(class_weight="balanced"), "neighbours": KNeighborsClassifier(9)}
    assert bv.compare(models, X, y, cv=3).best == "neighbours"
    cv = StratifiedKFold(3)
    comparison = bv.compare(models, X, y, scoring="roc_auc", cv=cv)
    assert comparison.best == "weighted"
    assert comparison.scores["weighted"].value == pytest.approx(
        cross_val_score(models["weighted"], X, y, scoring="roc_auc", cv=cv).mean(), abs=0.01
    )


def test_a_flexible_model_is_forecast_to_overtake_a_stiff_one(rng, no_references):
    X = rng.uniform(-1, 1, size=(200, 3))
    y = 3 * X[:, 0] + 0.8 * np.abs(X[:, 1]) + 0.1 * rng.normal(size=200)
    models = {"line": LinearRegression(), "neighbours": KNeighborsRegressor(3)}
    new = rng.uniform(-1, 1, size=(4000, 3))
    truth = 3 * new[:, 0] + 0.8 * np.abs(new[:, 1])
    at_800 = {
        name: model.fit(new[:800], truth[:800] + 0.1 * rng.normal(size=800)).score(new[800:], truth[800:])
        for name, model in models.items()
    }
    comparison = bv.compare(models, X, y)
    assert (
        (comparison.best, comparison.best_with_more_data)
        == ("line", max(at_800, key=at_800.get))
        == ("line", "neighbours")
    )


def own_mae(model, X, y):
    return -np.abs(model.predict(X) - y).mean()


def test_a_scorer_that_cannot_be_split_still_gives_advice_in_its_units(line, two_classes, no_references):
    diagnosis = bv.diagnose(KNeighborsRegressor(1), *line, scoring=own_mae, cv=KFold(3))
    advice = advised(diagnosis, "parameter")
    assert advice.before.value == pytest.approx(
        cross_val_score(KNeighborsRegressor(1), *line, scoring=own_mae, cv=KFold(3)).mean()
    )
    assert advice.after.value == pytest.approx(
        cross_val_score(advice.estimator, *line, scoring=own_mae, cv=KFold(3)).mean(), rel=0.05
    )
    assert "mean squared error" in kinds(diagnosis)["other_loss"].message
    tried = bv.diagnose(KNeighborsClassifier(1), *two_classes, scoring=make_scorer(matthews_corrcoef), cv=3).tried
    assert tried["after"].between(0, 1).all()


def test_a_scorer_that_looks_inside_the_model_leaves_the_advice_in_the_loss(line, no_references):
    diagnosis = bv.diagnose(
        HistGradientBoostingRegressor(max_iter=2), *line, scoring=lambda model, X, y: model.n_iter_, cv=2
    )
    assert "needs the fitted model" in kinds(diagnosis)["other_loss"].message
    assert advised(diagnosis, "parameter").metric == "mean squared error"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_a_fold_with_no_positive_leaves_the_score_to_the_other_folds(scoring, rng, no_references):
    X, y, _ = rare_events(rng, 300)
    y[:100] = 0
    terms = bv.decompose(LogisticRegression(), X, y, scoring=scoring, cv=KFold(3))
    expected = 1 - cross_val_score(LogisticRegression(), X, y, scoring=scoring, cv=KFold(3))[1:].mean()
    assert terms.error.low < expected < terms.error.high
    assert terms.variance.value < terms.error.value
