"""One record for each family of models. To add a family, add its record here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge

from biasvar.learners.families import logistic, portfolios, synonyms
from biasvar.learners.families import parameters as common
from biasvar.learners.families.record import LOOSER, STIFFER, UNRELATED, Family, Parameter, Relative, Scale, Settings


def _coefficients(model: Any) -> int | None:
    if not hasattr(model, "coef_"):
        return None
    has_intercept = getattr(model, "fit_intercept", True) and hasattr(model, "intercept_")
    return int(np.count_nonzero(model.coef_) + (np.size(model.intercept_) if has_intercept else 0))


def _always(model: Any) -> bool:
    return True


def _ridge_for(model: Any) -> Relative | None:
    if type(model) is not LinearRegression:
        return None
    return Relative(Ridge(fit_intercept=model.fit_intercept, positive=model.positive), "alpha", "Ridge(alpha={})")


def _is_linear_ridge(model: Any) -> bool:
    return not model.positive and model.solver in ("auto", "svd", "cholesky") and np.ndim(model.alpha) == 0


def _shrunk_discriminant(model: Any) -> Relative | None:
    if type(model) is not LinearDiscriminantAnalysis or model.solver != "svd":
        return None
    relative = LinearDiscriminantAnalysis(solver="lsqr", priors=model.priors)
    return Relative(relative, "shrinkage", "LinearDiscriminantAnalysis(solver='lsqr', shrinkage={})")


def _binding_limit(settings: Settings) -> str:
    """Whichever limit on a tree's growth the user has set, or else its depth."""
    unlimited = {
        "max_depth": None,
        "min_samples_leaf": 1,
        "max_leaf_nodes": None,
        "min_samples_split": 2,
        "ccp_alpha": 0,
    }
    return next((name for name, value in unlimited.items() if settings.get(name, value) != value), "max_depth")


def _both(stem: str) -> tuple[str, str]:
    return f"{stem}Classifier", f"{stem}Regressor"


_PATH_ALPHA = Parameter("alpha", STIFFER, Scale(common.HALF_DECADES, 6, 8, share_of_faint_penalties=1))
"""A finer and wider range, for models whose whole path costs about one fit."""
_QUANTILE_ALPHA = Parameter("alpha", UNRELATED)

_LINEAR = (
    Family(
        "sklearn.linear_model",
        ("LinearRegression",),
        penalised=_ridge_for,
        count=_coefficients,
        is_linear=lambda model: not model.positive,
        low_rank=True,
        solvers=("LeastSquares",),
    ),
    Family(
        "sklearn.linear_model",
        ("Ridge",),
        (_PATH_ALPHA,),
        count=_coefficients,
        is_linear=_is_linear_ridge,
        low_rank=True,
        solvers=("RidgePath",),
    ),
    Family("sklearn.linear_model", ("RidgeClassifier",), (_PATH_ALPHA,), count=_coefficients, solvers=("RidgePath",)),
    Family(
        "sklearn.linear_model", ("Lasso", "ElasticNet"), (_PATH_ALPHA,), count=_coefficients, solvers=("LassoPath",)
    ),
    Family("sklearn.linear_model", ("LassoLars",), (_PATH_ALPHA,), count=_coefficients),
    Family(
        "sklearn.linear_model",
        ("LogisticRegression",),
        (
            replace(common.C, default=logistic.inverse_of_alpha),
            Parameter("alpha", STIFFER, Scale(common.decades(-5, 6), 1, 3, widening=1)),
        ),
        usual=logistic.penalty_in_use,
        penalised=logistic.with_penalty,
        count=_coefficients,
        solvers=("LogisticPath",),
    ),
    Family(
        "sklearn.linear_model",
        _both("SGD"),
        (common.ALPHA,),
        count=_coefficients,
        epochs="max_iter",
        solvers=("SGDEpochs",),
    ),
    Family(
        "sklearn.linear_model",
        ("HuberRegressor", "PoissonRegressor", "GammaRegressor", "TweedieRegressor", "QuantileRegressor"),
        (common.ALPHA,),
        count=_coefficients,
    ),
    Family(
        "sklearn.discriminant_analysis",
        ("LinearDiscriminantAnalysis",),
        usual=lambda settings: None if settings.get("solver") == "svd" else "shrinkage",
        penalised=_shrunk_discriminant,
        count=_coefficients,
        solvers=("Discriminant",),
    ),
    Family("sklearn.dummy", ("DummyRegressor",), is_linear=lambda model: model.strategy == "mean", low_rank=True),
    Family("sklearn.linear_model", (), count=_coefficients),
)

_BASES = (
    Family(
        "biasvar.estimators",
        ("Polynomial",),
        (common.DEGREE,),
        count=_coefficients,
        is_linear=_always,
        low_rank=True,
        solvers=("PolynomialSmoother",),
    ),
    Family(
        "biasvar.estimators", ("NaturalSpline",), (common.DF,), count=_coefficients, is_linear=_always, low_rank=True
    ),
    Family(
        "biasvar.estimators",
        ("SmoothingSpline",),
        (Parameter("df", LOOSER, Scale((2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 45), 10, 6, counts_rows=True)),),
        count=lambda model: round(model.dof_),
        is_linear=_always,
        low_rank=True,
    ),
    Family("biasvar.estimators", ("PolynomialBasis",), (common.DEGREE,), expands=True),
    Family("biasvar.estimators", ("SplineBasis",), (common.DF,), expands=True),
    Family("sklearn.preprocessing", ("PolynomialFeatures",), (common.DEGREE,), expands=True),
    Family("sklearn.preprocessing", ("SplineTransformer",), (common.N_KNOTS,), expands=True),
    Family("sklearn.kernel_approximation", ("PolynomialCountSketch",), (common.DEGREE,), expands=True),
)

_KERNELS_AND_NEIGHBOURS = (
    Family(
        "sklearn.kernel_ridge",
        ("KernelRidge",),
        (common.ALPHA,),
        is_linear=lambda model: np.ndim(model.alpha) == 0,
        solvers=("KernelRidgePath",),
    ),
    Family("sklearn.svm", ("SVC", "SVR", "NuSVR"), (common.C,), portfolio=portfolios.support_vectors),
    Family("sklearn.svm", ("LinearSVC", "LinearSVR"), (common.C,)),
    Family(
        "sklearn.gaussian_process",
        ("GaussianProcessRegressor",),
        is_linear=lambda model: model.optimizer is None and not model.normalize_y,
    ),
    Family(
        "sklearn.neighbors",
        ("KNeighborsRegressor",),
        (common.N_NEIGHBORS,),
        is_linear=_always,
        portfolio=portfolios.NEIGHBOURS,
        solvers=("Neighbours",),
    ),
    Family(
        "sklearn.neighbors",
        ("KNeighborsClassifier",),
        (common.N_NEIGHBORS,),
        portfolio=portfolios.NEIGHBOURS,
        solvers=("Neighbours",),
    ),
    Family("sklearn.neighbors", ("RadiusNeighborsRegressor",), is_linear=_always),
)

_GENERATIVE = (
    Family("sklearn.discriminant_analysis", ("QuadraticDiscriminantAnalysis",), (common.REG_PARAM,)),
    Family("sklearn.naive_bayes", ("GaussianNB",), (common.VAR_SMOOTHING,)),
    Family("sklearn.naive_bayes", ("MultinomialNB", "BernoulliNB", "ComplementNB", "CategoricalNB"), (common.ALPHA,)),
)

_TREES = (
    Family(
        "sklearn.tree",
        (*_both("DecisionTree"), *_both("ExtraTree")),
        usual=_binding_limit,
        gains_from_bagging=True,
        count=lambda model: int(model.get_n_leaves()),
        count_grows_with_rows=True,
        portfolio=portfolios.TREE,
        solvers=("CutTree",),
    ),
    Family(
        "sklearn.ensemble",
        (*_both("RandomForest"), *_both("ExtraTrees")),
        usual=_binding_limit,
        ignores_weak_features=True,
        portfolio=portfolios.forest,
        solvers=("Forest", "PrunedForest"),
    ),
    Family("sklearn.ensemble", _both("Bagging"), solvers=("Bagging",)),
    Family("sklearn.ensemble", _both("AdaBoost"), (common.N_ESTIMATORS,), solvers=("AdaBoost",)),
    Family(
        "sklearn.ensemble",
        _both("GradientBoosting"),
        (common.N_ESTIMATORS, _QUANTILE_ALPHA),
        ignores_weak_features=True,
        portfolio=portfolios.GRADIENT_BOOSTING,
        for_quantile=lambda quantile: {"loss": "quantile", "alpha": quantile},
        solvers=("GradientBoosting",),
    ),
    Family(
        "sklearn.ensemble",
        _both("HistGradientBoosting"),
        # Rounds are slow however few the rows, so the range goes further only if the curve is still falling.
        (replace(common.MAX_ITER, scale=Scale(common.ROUNDS, 8, 1, widening=2)),),
        ignores_weak_features=True,
        portfolio=portfolios.HISTOGRAM_BOOSTING,
        for_quantile=lambda quantile: {"loss": "quantile", "quantile": quantile},
        solvers=("HistogramBoosting",),
    ),
)

_XGBOOST_DEPTH = replace(common.MAX_DEPTH, default=6, unlimited=(0,))
_XGBOOST_LIMITS = (
    replace(common.MAX_LEAF_NODES, name="max_leaves", default=0, unlimited=(0,)),
    Parameter("min_child_weight", STIFFER, default=1),
    Parameter("gamma", STIFFER, default=0, aliases=("min_split_loss",)),
    Parameter("reg_alpha", STIFFER, default=0, aliases=("alpha",)),
    Parameter("reg_lambda", STIFFER, default=1, aliases=("lambda",)),
)


def _with_aliases(library: Sequence[tuple[str, ...]], *parameters: Parameter) -> tuple[Parameter, ...]:
    return tuple(replace(each, aliases=synonyms.names_of(each.name, library)[1:]) for each in parameters)


_SAMPLING = tuple(Parameter(name, LOOSER, default=1.0) for name in ("subsample", "colsample_bytree"))
_BOOSTING_LIBRARIES = (
    Family(
        "xgboost",
        _both("XGB"),
        (
            common.N_ESTIMATORS,
            _XGBOOST_DEPTH,
            Parameter("learning_rate", LOOSER, default=0.3, aliases=("eta",)),
            *_XGBOOST_LIMITS,
            *_SAMPLING,
            Parameter("colsample_bynode", LOOSER, default=1.0),
        ),
        ignores_weak_features=True,
        portfolio=portfolios.XGBOOST,
        for_quantile=lambda quantile: {"objective": "reg:quantileerror", "quantile_alpha": quantile},
        stops_early_by=("early_stopping_rounds",),
        solvers=("XGBoost",),
    ),
    Family("xgboost", _both("XGBRF"), (_XGBOOST_DEPTH, *_XGBOOST_LIMITS)),
    Family(
        "lightgbm",
        (*_both("LGBM"), "LGBMModel"),
        _with_aliases(
            synonyms.LIGHTGBM,
            common.N_ESTIMATORS,
            replace(common.MAX_DEPTH, default=-1, unlimited=(-1, 0)),
            replace(common.MAX_LEAF_NODES, name="num_leaves", default=31),
            replace(common.MIN_SAMPLES_LEAF, name="min_child_samples", default=20),
            Parameter("learning_rate", LOOSER, default=0.1),
            *(Parameter(name, STIFFER, default=0) for name in ("min_split_gain", "reg_alpha", "reg_lambda")),
            *_SAMPLING,
            Parameter("subsample_freq", UNRELATED, default=0),
            Parameter("extra_trees", STIFFER, default=False),
            _QUANTILE_ALPHA,
        ),
        ignores_weak_features=True,
        portfolio=portfolios.LIGHTGBM,
        for_quantile=lambda quantile: {"objective": "quantile", "alpha": quantile},
        stops_early_by=("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
        solvers=("LightGBM",),
    ),
    Family(
        "catboost",
        _both("CatBoost"),
        _with_aliases(
            synonyms.CATBOOST,
            # With no learning rate given, each value is a fit of its own, so the range starts narrower.
            Parameter("iterations", LOOSER, Scale(common.ROUNDS, 8, 1, widening=1), default=1000),
            # A tree has 2 ** depth leaves, however few the rows.
            Parameter("depth", LOOSER, Scale(range(1, 11), 5, 2, widening=1), default=6),
            Parameter("l2_leaf_reg", STIFFER, Scale(common.HALF_DECADES, 3, 3), default=3.0),
            Parameter("min_data_in_leaf", STIFFER, default=1),
            Parameter("max_leaves", LOOSER, default=31),
            Parameter("random_strength", STIFFER, default=1.0),
            # Unset, it is chosen from the data, and so has no place among other values.
            Parameter("learning_rate", LOOSER, default="auto"),
        ),
        ignores_weak_features=True,
        portfolio=portfolios.CATBOOST,
        for_quantile=lambda quantile: {"loss_function": f"Quantile:alpha={quantile}"},
        stops_early_by=("early_stopping_rounds", "od_wait", "od_pval", "use_best_model"),
        solvers=("CatBoost",),
    ),
)

_NETWORKS = (
    Family(
        "sklearn.neural_network",
        _both("MLP"),
        (common.ALPHA, Parameter("epsilon", UNRELATED)),
        count=lambda model: sum(weights.size for weights in (*model.coefs_, *model.intercepts_)),
        portfolio=portfolios.perceptron,
        epochs="max_iter",
        solvers=("MLPEpochs",),
    ),
    Family(
        "skorch",
        ("NeuralNet", *_both("NeuralNet"), "NeuralNetBinaryClassifier"),
        (common.MAX_EPOCHS,),
        count=lambda model: sum(weights.numel() for weights in model.module_.parameters()),
        portfolio=portfolios.skorch_network,
        epochs="max_epochs",
        solvers=("SkorchEpochs",),
    ),
)

FAMILIES = (*_LINEAR, *_BASES, *_KERNELS_AND_NEIGHBOURS, *_GENERATIVE, *_TREES, *_BOOSTING_LIBRARIES, *_NETWORKS)
