"""The several names under which LightGBM and CatBoost take one setting. That of their own classes comes first."""

from collections.abc import Sequence

CATBOOST = (
    ("learning_rate", "eta"),
    ("border_count", "max_bin"),
    ("depth", "max_depth"),
    ("rsm", "colsample_bylevel"),
    ("random_seed", "random_state"),
    ("l2_leaf_reg", "reg_lambda"),
    ("iterations", "n_estimators", "num_boost_round", "num_trees"),
    ("od_wait", "early_stopping_rounds"),
    ("max_leaves", "num_leaves"),
    ("min_data_in_leaf", "min_child_samples"),
    ("loss_function", "objective"),
)
"""CatBoost refuses a model on which two names of one setting are set."""

LIGHTGBM = (
    (
        *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
        *("num_rounds", "nrounds", "num_boost_round", "max_iter"),
    ),
    ("learning_rate", "shrinkage_rate", "eta"),
    ("num_leaves", "num_leaf", "max_leaves", "max_leaf", "max_leaf_nodes"),
    ("min_child_samples", "min_data_in_leaf", "min_data_per_leaf", "min_data", "min_samples_leaf"),
    ("min_split_gain", "min_gain_to_split"),
    ("reg_alpha", "lambda_l1", "l1_regularization"),
    ("reg_lambda", "lambda_l2", "lambda", "l2_regularization"),
    ("colsample_bytree", "feature_fraction", "sub_feature"),
    ("subsample", "bagging_fraction", "sub_row", "bagging"),
    ("subsample_freq", "bagging_freq"),
    ("extra_trees", "extra_tree"),
)
"""Any later name that is set overrides the first."""


def names_of(name: str, library: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """All the names of that setting."""
    return next((names for names in library if name in names), (name,))
