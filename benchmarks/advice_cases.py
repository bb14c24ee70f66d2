"""Diagnoses of real tables in each metric, with what their advice delivers on rows that they never saw.

On tuning tables a case keeps each kind's best change, listed or not, with the losses that it was judged by.
Cases are cached in benchmarks/.cache/advice. Delete that after a change to the advice.
"""

import copy
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest import mock

import joblib
import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import metrics
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from yardstick.fitting import cached, fitted
from yardstick.tables import QUANTITIES, Table, TwoClassTable

import biasvar as bv
from biasvar.core.estimate import Estimate
from biasvar.engine.predicting import predict
from biasvar.tables import advice as bv_advice
from biasvar.tables.inference import gain

CACHE = Path(__file__).parent / ".cache" / "advice"
SIZES = (1_100, 500, 1_600)
MOST_BOOSTED_CLASSES, MOST_TRAINING_SETS = 4, 16
PINBALL = metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.9, greater_is_better=False)
OF_NUMBERS = {
    "MAE": "neg_mean_absolute_error",
    "MAPE": "neg_mean_absolute_percentage_error",
    "RMSE": "neg_root_mean_squared_error",
    "R²": "r2",
    "pinball": PINBALL,
    "Poisson deviance": "neg_mean_poisson_deviance",
}
OF_CLASSES = {
    "AUC": "roc_auc",
    "average precision": "average_precision",
    "accuracy": "accuracy",
    "balanced accuracy": "balanced_accuracy",
    "F1": "f1",
    "log loss": "neg_log_loss",
}
OF_MANY_CLASSES = OF_CLASSES | {"AUC": "roc_auc_ovr", "F1": "f1_macro"}
_QUICK = {"max_bin": 63, "verbose": -1, "n_jobs": 1}
_CAREFUL = {"num_leaves": 8, "min_child_samples": 10, "learning_rate": 0.06, "colsample_bytree": 0.7, **_QUICK}
MODELS = {
    "linear": (Ridge(), LogisticRegression(max_iter=200, tol=1e-3)),
    "tree": (DecisionTreeRegressor(min_samples_leaf=2), DecisionTreeClassifier(min_samples_leaf=2)),
    "neighbours": (KNeighborsRegressor(), KNeighborsClassifier()),
    "forest": (RandomForestRegressor(25, max_features=1 / 3), RandomForestClassifier(25)),
    "boosting": (LGBMRegressor(**_QUICK), LGBMClassifier(class_weight="balanced", **_QUICK)),
    # With little left to gain, most of the gains that are measured on it are luck.
    "boosting, regularised": (LGBMRegressor(**_CAREFUL), LGBMClassifier(**_CAREFUL)),
}
COSTLY = ("forest", "boosting", "boosting, regularised")


def target_of(table):
    """One that suits every metric: positive, or with no class too rare for the folds."""
    if table.task == "regression":
        return table.y - table.y.min() + 1
    common = (np.bincount(table.y) / len(table.y) > 0.01)[table.y]
    y = np.unique(np.where(common, table.y, np.bincount(table.y).argmax()), return_inverse=True)[1]
    return 1 - y if y.max() == 1 and y.mean() > 0.5 else y


def model_for(table, name, metric):
    model = MODELS[name][table.task == "classification"]
    if metric == "Poisson deviance" and name == "linear":
        return PoissonRegressor(alpha=0.01)
    if metric == "pinball" and name == "boosting, regularised":
        return clone(model).set_params(objective="quantile", alpha=0.9)
    return model


def distance(model, scoring, X, y):
    """From a perfect score. Probabilities and counts are clipped as the manual says."""
    if scoring == "neg_log_loss":
        return -np.log(model.predict_proba(X)[np.arange(len(y)), y].clip(1e-6)).mean()
    if scoring == "neg_mean_poisson_deviance":
        return metrics.mean_poisson_deviance(y, model.predict(X).clip(1e-6))
    score = metrics.get_scorer(scoring)(model, X, y)
    return -score if scoring is PINBALL or scoring.startswith("neg_") else 1 - score


def true_variance_share(models, X, y):
    """What fits on independent training sets lose against their mean, carried on to infinitely many of them."""
    classes = hasattr(models[0], "predict_proba")
    predictions = np.array([model.predict_proba(X) if classes else model.predict(X) for model in models])

    def loss(predicted):
        if not classes:
            return np.abs(predicted - y).mean()
        return 1 - metrics.roc_auc_score(y, predicted[:, 1] if y.max() == 1 else predicted, multi_class="ovr")

    error, half = np.mean([loss(one) for one in predictions]), len(predictions) // 2
    of_halves = np.mean([loss(part.mean(axis=0)) for part in (predictions[:half], predictions[half:])])
    return 1 - (2 * loss(predictions.mean(axis=0)) - of_halves) / error


def remembering(made):
    """`predict`, but fits that the metric has no part in are made once for them all. `made` is for one sample."""

    def remembered(executor, dataset, learner, fits, readout, stage, **options):
        if readout.scorers and stage != "Reference models":
            return predict(executor, dataset, learner, fits, readout, stage, **options)
        splits = [(fit.train, fit.test, fit.seed) for fit in fits]
        key = joblib.hash((learner.prototype, learner.sweep, learner.solver_only, splits, readout.methods, options))
        if key not in made:
            made[key] = predict(executor, dataset, learner, fits, readout, stage, **options)
        return replace(copy.deepcopy(made[key]), fits=list(fits))

    return remembered


def diagnosed_with_no_gate(model, X, y, scoring):
    """A diagnosis that lists each kind's best change, and by its action the losses that it was to be judged by.

    Its forecast is not widened.
    """
    contests, best_of = {}, bv_advice._Judge.best_of

    def listed(losses, rivals, tested, *_):
        ran = np.isfinite(losses).all(axis=1)
        contests[None] = (losses[ran].astype(np.float32), rivals, tested)
        return (int(np.where(ran, losses @ tested.weights, np.inf).argmin()), Estimate(1, 1, 1)) if ran.any() else None

    def noted(judge, distances):
        if (advice := best_of(replace(judge, headroom=1), distances)) is not None:
            contests[advice.action] = contests.pop(None)
        return advice

    with (
        mock.patch.multiple(bv_advice, best_alternative=listed, _without_needless_tuning=list),
        mock.patch.object(bv_advice._Judge, "best_of", noted),
        mock.patch.object(gain, "FITTED", replace(gain.FITTED, factor_for_more_rows=1)),
    ):
        return bv.diagnose(model, X, y, scoring=scoring), contests


def case(table, name, rows, draw, metric, scoring):
    X, y, model = table.X, target_of(table), model_for(table, name, metric)
    pool = np.random.default_rng([list(MODELS).index(name), table.classes, draw]).permutation(table.pool)

    def tested(model, train):
        return distance(fitted(model, X[train], y[train], 0), scoring, X[table.test], y[table.test])

    if table.is_tuning:
        diagnosis, contests = diagnosed_with_no_gate(model, X[pool[:rows]], y[pool[:rows]], scoring)
    else:
        diagnosis, contests = bv.diagnose(model, X[pool[:rows]], y[pool[:rows]], scoring=scoring), {}
    terms, before, changes = diagnosis.decomposition, tested(model, pool[:rows]), []
    for advice in diagnosis.measured_advice:
        if advice.kind == "check_labels":  # No refit can deliver that.
            continue
        after = tested(model, pool[: 4 * rows]) if advice.kind == "more_rows" else tested(advice.estimator, pool[:rows])
        promise = {"contest": contests[advice.action]} if advice.action in contests else {"gain": advice.gain}
        changes.append({"kind": advice.kind, "action": advice.action, "after": after} | promise)
    found = {"table": table.name, "model": name, "rows": rows, "metric": metric, "before": before, "changes": changes}
    found |= {"draw": draw, "variance": terms.variance.value / terms.error.value, "headroom": diagnosis.headroom.value}
    if metric in ("AUC", "MAE"):
        sets = pool[: min(len(pool) // rows // 2 * 2, MOST_TRAINING_SETS) * rows].reshape(-1, rows)
        models = [fitted(model, X[train], y[train], seed) for seed, train in enumerate(sets)]
        found["true_variance"] = true_variance_share(models, X[table.test], y[table.test])
    return found


def tasks(names, folder):
    """Each table as it is. A quantity is also cut into two classes, since few tables have classes of their own."""
    return [Table(name, folder) for name in names] + [
        TwoClassTable(name, folder) for name in names if name in QUANTITIES
    ]


def cases(names, folder, models, draws):
    """Each model on samples of its own, in every metric. Costly models get half the metrics on each sample."""
    for draw, name, (number, table) in product(draws, models, enumerate(tasks(names, folder))):
        if name.startswith("boosting") and table.classes > MOST_BOOSTED_CLASSES:
            continue
        turn = number + list(MODELS).index(name) + draw
        rows, place = SIZES[turn % len(SIZES)], CACHE / table.name / f"{table.task} {draw}"
        scorings = {0: OF_NUMBERS, 2: OF_CLASSES}.get(table.classes, OF_MANY_CLASSES)
        chosen = list(scorings.items())[turn % 2 :: 2] if name in COSTLY else scorings.items()
        with mock.patch("biasvar.tables.trainer.predict", remembering({})):
            found = [
                cached(place / f"{name}, {metric}.pkl", case, table, name, rows, draw, metric, scoring)
                for metric, scoring in chosen
            ]
        yield from found
