"""The built-in models: each a pipeline that takes a table as it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from biasvar.core import target
from biasvar.core.arrays import Array
from biasvar.errors import InputError, suggestion
from biasvar.estimators.auto_linear import AutoLinearClassifier, AutoLinearRegressor
from biasvar.estimators.encoding import TableEncoder
from biasvar.estimators.kernel import KernelClassifier, KernelRegressor
from biasvar.estimators.names import MODEL_NAMES
from biasvar.estimators.polynomial import Polynomial, PolynomialBasis
from biasvar.estimators.smoothing_spline import SmoothingSpline
from biasvar.estimators.spline import NaturalSpline, SplineBasis
from biasvar.learners.families.logistic import l1_solver, logistic_regression
from biasvar.learners.learner import Learner

_LEAST_SPREAD, _MOST_SPREAD, _MOST_OFFSET = 1e-2, 1e12, 1e3
"""Trees stop at an absolute impurity and sum squares that are not centred, and boosting holds gradients as float32.
Within these limits on the target's spread, and on its mean in spreads, that costs no accuracy."""
FEWER_WORDS = 2_000
"""Of a text column. Only linear models gain much from rarer words."""
_SLOW_ON_WORDS = ("tree", "forest", "extra-trees", "mlp")
_ROWS_TO_STOP_EARLY = 10_000
"""scikit-learn's own limit."""
_RAREST_CLASS_TO_STOP_EARLY = 0.05
"""The rows that are set aside are stratified, which fails if a class has only one."""


@dataclass(frozen=True)
class _BuiltIn:
    regressor: Callable[[float], Any] | None
    """From the target's spread, which the penalties of some models must match."""
    classifier: Callable[[int], Any]
    """From the number of classes."""
    dense: bool = False
    basis: Callable[[], Any] | None = None
    """What stands before the classifier, in a family that expands its inputs."""
    any_units: bool = False
    """Whether the regressor fits alike whatever the target's scale and shift."""


def _plain(regressor: Any, classifier: Any, dense: bool = False, **settings: Any) -> _BuiltIn:
    return _BuiltIn(lambda _: regressor(**settings), lambda _: classifier(**settings), dense)


def _logistic(**settings: Any) -> Any:
    return logistic_regression(max_iter=1000, **settings)


def _sparse_logistic(classes: int) -> Any:
    return _logistic(l1_ratio=1, solver=l1_solver(classes), tol=1e-3, C=0.3)


def _standardising(regressor: Any) -> Any:
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)


def _rounded(value: float) -> float:
    """To two digits, so that a setting reads well."""
    return float(f"{value:.2g}")


def _mlp(kind: Any) -> Any:
    return kind(hidden_layer_sizes=(32,), alpha=1.0, solver="lbfgs", max_iter=150)


_BUILT_IN = {
    # A trace of a penalty changes no fit that is well determined, and settles those that are not.
    "linear": _BuiltIn(lambda _: linear_model.Ridge(alpha=1e-4), lambda _: _logistic(), any_units=True),
    "ridge": _BuiltIn(lambda _: linear_model.Ridge(), lambda _: _logistic(C=0.1), any_units=True),
    "lasso": _BuiltIn(lambda spread: linear_model.Lasso(alpha=_rounded(spread / 100), max_iter=5000), _sparse_logistic),
    "polynomial": _BuiltIn(
        lambda _: Polynomial(2, alpha=0.1, interactions="auto"),
        lambda _: _logistic(),
        True,
        lambda: PolynomialBasis(2, interactions="auto"),
    ),
    "spline": _BuiltIn(lambda _: NaturalSpline(4, alpha=0.1), lambda _: _logistic(), True, lambda: SplineBasis(4)),
    "knn": _plain(neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
    "tree": _plain(tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
    "forest": _BuiltIn(
        lambda _: ensemble.RandomForestRegressor(max_features=1 / 3), lambda _: ensemble.RandomForestClassifier()
    ),
    "extra-trees": _plain(ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier),
    "boosting": _plain(ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier, dense=True),
    "svm": _BuiltIn(
        lambda spread: svm.SVR(C=spread, epsilon=_rounded(spread / 10), tol=_rounded(spread / 1000)),
        lambda _: svm.SVC(),
    ),
    "kernel": _plain(KernelRegressor, KernelClassifier, dense=True),
    "auto-linear": _plain(AutoLinearRegressor, AutoLinearClassifier),
    "lda": _BuiltIn(None, lambda _: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-4), dense=True),
    "mlp": _BuiltIn(
        lambda _: _standardising(_mlp(neural_network.MLPRegressor)),
        lambda _: _mlp(neural_network.MLPClassifier),
        any_units=True,
    ),
}


def model(name: str, y: Any, *, task: str | None = None, **settings: Any) -> Pipeline:
    """An unfitted built-in model, with the preprocessing that any table needs.

    Parameters
    ----------
    name : str
        "linear", "ridge", "lasso", "polynomial", "spline", "knn", "tree", "forest", "extra-trees", "boosting", "svm",
        "lda", "mlp", "kernel" or "auto-linear".
    y : the target
        It tells regression from classes, and gives the scale for the penalties of "lasso" and "svm".
    task : "regression" or "classification", optional
    **settings : parameters of the model, such as `max_depth=4`

    Returns
    -------
    sklearn.pipeline.Pipeline

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("penguins")
    >>> bv.model("tree", y, max_depth=3).fit(X, y).predict(X[:1]).tolist()
    ['Adelie']
    """
    family, (values, known) = _built_in(name), target.target_array(y)
    task = task or target.likely_task(y)
    if task == "classification":
        steps = _steps(name, classes=max(pd.Series(values[known].ravel()).nunique(), 2))
    else:
        steps = _regression_steps(name, target.numbers(values[known], target.name_of(y)))
    if name == "boosting" and _stops_early(values[known], task):
        settings = {"early_stopping": True} | settings
    words: dict[str, Any] = {"max_words": FEWER_WORDS} if name in _SLOW_ON_WORDS else {}
    encoder = TableEncoder(dense=family.dense, clip=family.basis is not None, task=task, **words)
    return configured(Pipeline([("encode", encoder), *steps]), settings)


def _stops_early(y: Array, task: str) -> bool:
    """Whether boosting does on all these rows, and can on any fair part of them.

    Left to itself it would not on a training set just below the limit, and a diagnosis would be of another model.
    """
    rarest = pd.Series(y.ravel()).value_counts(normalize=True).min() if task == "classification" else 1
    return len(y) > _ROWS_TO_STOP_EARLY and rarest >= _RAREST_CLASS_TO_STOP_EARLY


def _regression_steps(name: str, y: Array) -> list[tuple[str, Any]]:
    """A target in awkward units is standardised for the fit, unless the family's arithmetic is exact in any."""
    spread = float(np.sqrt(np.mean(y.var(axis=0))))
    in_range = _LEAST_SPREAD <= spread <= _MOST_SPREAD and np.abs(y.mean(axis=0)).max() <= _MOST_OFFSET * spread
    if in_range or _built_in(name).any_units:
        return _steps(name, spread=spread)
    [(step, regressor)] = _steps(name)
    return [(step, _standardising(regressor))]


def textbook_model(name: str, classes: int) -> Any:
    """A built-in model for a simulation, whose inputs need no preparing and whose least squares no penalty."""
    if name == "smoothing-spline":
        return SmoothingSpline()
    unpenalised = {"linear": linear_model.LinearRegression, "polynomial": Polynomial, "spline": NaturalSpline}
    if not classes and name in unpenalised:
        return unpenalised[name]()
    steps = _steps(name, classes)
    return steps[0][1] if len(steps) == 1 else Pipeline(steps)


def _built_in(name: str) -> _BuiltIn:
    if name not in _BUILT_IN:
        raise InputError(f"There is no model named {name!r}. {suggestion(name, MODEL_NAMES, len(MODEL_NAMES))}")
    return _BUILT_IN[name]


def _steps(name: str, classes: int = 0, spread: float = 1) -> list[tuple[str, Any]]:
    family = _built_in(name)
    if classes:
        return [*([("basis", family.basis())] if family.basis else []), ("model", family.classifier(classes))]
    if family.regressor is None:
        raise InputError(f"The model {name!r} is for classes, but the target is a quantity. Choose another model.")
    return [("model", family.regressor(_rounded(spread)))]


def configured(estimator: Any, settings: dict[str, Any]) -> Any:
    """A copy with those settings, each of which may go by the last part of its name."""
    learner = Learner.of(estimator)
    return learner.build({learner.setting_named(name): value for name, value in settings.items()})
