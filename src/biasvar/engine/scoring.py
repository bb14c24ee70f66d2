"""From the user's `scoring` to scores in natural units."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer, mean_pinball_loss

from biasvar.core import metrics
from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import take
from biasvar.core.dataset import Dataset
from biasvar.core.losses import LOSSES
from biasvar.core.metrics import Metric
from biasvar.core.target import POSITIVE_CLASS_METRICS
from biasvar.engine.failure import ModelFailure, models_code
from biasvar.errors import InputError, suggestion
from biasvar.learners.learner import Learner
from biasvar.learners.metadata import check_requested, score_requests
from biasvar.learners.parts import runs_users_code

Respond = Callable[[str], Array]
"""A response method's name to its result on the rows in hand, with the models along a first axis."""

_OWN: dict[str, tuple[str, str, Callable[[Array, Array, Array], Array]]] = {
    "mean_squared_error": ("regression", "predict", metrics.mean_squared_error),
    "root_mean_squared_error": ("regression", "predict", metrics.root_mean_squared_error),
    "mean_absolute_error": ("regression", "predict", metrics.mean_absolute_error),
    "r2": ("regression", "predict", metrics.r2),
    "accuracy": ("classification", "predict", metrics.accuracy),
    "error_rate": ("classification", "predict", metrics.error_rate),
    "brier_score": ("classification", "predict_proba", metrics.brier_score),
    "log_loss": ("classification", "predict_proba", metrics.log_loss),
    "roc_auc": ("classification", "decision_function", metrics.roc_auc),
}
_ALIASES = {
    "mse": "mean_squared_error",
    "rmse": "root_mean_squared_error",
    "mae": "mean_absolute_error",
    "auc": "roc_auc",
}
_LABELS = {"r2": "R²", "roc_auc": "ROC AUC", "brier_score": "Brier score", "f1": "F1"}
_SHARES = ("accuracy", "balanced_accuracy", "roc_auc", "f1", "precision", "recall", "jaccard", "average_", "top_k")


class Responder(Protocol):
    """What scoring must know of a model: a learner, or predictions that were made elsewhere."""

    @property
    def name(self) -> str: ...

    def offers(self, method: str) -> bool: ...


def metric_name(name: str) -> str:
    bare = name.removeprefix("neg_")
    return LOSSES[bare].metric if bare in LOSSES else _ALIASES.get(bare, bare)


def metric_named(name: str) -> Metric:
    """Any of scikit-learn's metrics, with or without `neg_`."""
    bare, known = metric_name(name), set(get_scorer_names()) | {"neg_error_rate"}
    label = _LABELS.get(bare, bare.replace("_", " "))
    if f"neg_{bare}" in known:
        return Metric(bare, label, False, 0, 1 if bare == "error_rate" else np.inf)
    if bare not in known:
        names = sorted(metric_name(other) for other in known)
        raise InputError(f"There is no metric named {name!r}. {suggestion(bare, names)}")
    unbounded = bare in ("positive_likelihood_ratio", "mutual_info_score")
    return Metric(bare, label, True, 0 if bare.startswith(_SHARES) else -np.inf, np.inf if unbounded else 1)


def metric_of(scoring: Any) -> Metric:
    """How to read the scores of a name or a scorer."""
    if isinstance(scoring, str):
        return metric_named(scoring)
    if not callable(scoring):
        raise InputError(f"scoring must be a metric's name, a scorer or a list of them, not {scoring!r}.")
    name = getattr(getattr(scoring, "_score_func", scoring), "__name__", "score").strip("<>")
    return Metric(name, name.replace("_", " "), getattr(scoring, "_sign", 1) > 0)


@dataclass(frozen=True, eq=False)
class Scorer:
    metric: Metric
    function: Callable[..., Any]
    method: str | None = None
    """The response that our own `function` takes. None for one of scikit-learn's kind."""
    offered: tuple[str, ...] = ()
    labels: Array | None = None
    """What to call the classes before the function, if not by the user's labels."""
    requests: dict[str, Any] = field(default_factory=dict)
    """The function's requests for metadata, when routing is on."""
    flat: bool = True
    """Whether a target of one column is a vector, as the predictions are. Otherwise the two would broadcast."""

    @property
    def clips(self) -> bool:
        """Whether it is our log loss, under whatever name, which clips the probabilities."""
        return self.method is not None and self.metric.label == "log loss"

    @property
    def needs_model(self) -> bool:
        """Whether the function may look at anything in the fitted model, and not just its responses."""
        return self.method is None and not hasattr(self.function, "_score_func")

    def __call__(self, respond: Respond, dataset: Dataset, rows: Rows, count: int, model: Any) -> Array:
        """The score of each of `count` models on those rows. Raises `ModelFailure` if the user's scorer fails."""
        if self.method is not None:
            response = respond(self.method)
            if self.function is metrics.roc_auc and response.ndim == 3:
                response = response[..., 1]
            return np.asarray(self.function(dataset.y[rows], response, dataset.shares(rows)))
        y = dataset.user_targets(rows, self.flat) if self.labels is None else self.labels[dataset.y[rows]]
        metadata = self._metadata(dataset, rows)
        if self.needs_model:
            return np.array([self._score(model, take(dataset.X, rows), y, metadata)])
        classes = dataset.classes if self.labels is None else self.labels
        one_hot = dataset.one_hot and self.labels is None
        replays = (_Replay(respond, position, classes, self.offered, one_hot) for position in range(count))
        return -self.metric.sign * np.array([self._score(replay, rows, y, metadata) for replay in replays])

    @property
    def recipe(self) -> tuple[str, dict[str, Any]]:
        """The name of the function behind it and that function's options, if it is ours or scikit-learn's."""
        function = getattr(self.function, "_score_func", self.function)
        known = getattr(function, "__module__", "").startswith(("sklearn.metrics", "biasvar.core.metrics"))
        return (
            (function.__name__, dict(getattr(self.function, "_kwargs", {})))
            if known and not self.requests.keys() - {"sample_weight"}
            else ("", {})
        )

    @property
    def takes_predict(self) -> bool:
        return (self.method or getattr(self.function, "_response_method", None)) == "predict"

    def replayed(self, respond: Respond, dataset: Dataset, rows: Rows) -> float:
        """One model's score from its responses alone, even if the function expects a fitted model."""
        stand_in = _Replay(respond, 0, dataset.classes, self.offered, dataset.one_hot)
        return float(self(respond, dataset, rows, 1, stand_in)[0])

    def _metadata(self, dataset: Dataset, rows: Rows) -> dict[str, Any]:
        """The weights, unless the scorer declines them, and whatever else it asks for."""
        weighted = dataset.weights is not None and self.requests.get("sample_weight") is not False
        metadata = {"sample_weight": dataset.weights_at(rows)} if weighted else {}
        by_row = dataset.row_params | ({} if dataset.groups is None else {"groups": dataset.group_labels})
        for parameter, request in self.requests.items():
            name = parameter if request is True else request
            if name in by_row:
                metadata[parameter] = take(by_row[name], rows)
            elif name in dataset.params:
                metadata[parameter] = dataset.params[name]
        return metadata

    def _score(self, model: Any, X: Any, y: Any, metadata: dict[str, Any]) -> float:
        try:
            with models_code():
                return float(np.asarray(self.function(model, X, y, **metadata)).item())
        except _NotTheScorers as passed:
            raise passed.error from passed.error.__cause__
        except ModelFailure as failure:
            message = f"The metric {self.metric.name!r} cannot be computed here: {failure.error}"
            raise ModelFailure(InputError(message)) from failure.error


class _NotTheScorers(BaseException):
    """Carries an error out through the scorer that asked for a response, so that it is not taken for the scorer's."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class _Replay(BaseEstimator):
    """Stands in for a fitted model before one of scikit-learn's scorers, with responses already in hand."""

    def __init__(
        self, respond: Respond, position: int, classes: Array | None, offered: tuple[str, ...], one_hot: bool
    ) -> None:
        self.classes_, self.one_hot = classes, one_hot
        for method in offered:
            setattr(self, method, self._replaying(method, respond, position))

    def _replaying(self, method: str, respond: Respond, position: int) -> Callable[[Any], Array]:
        def replay(_: Any) -> Array:
            try:
                response = respond(method)[position]
            except Exception as error:
                raise _NotTheScorers(error) from error
            if self.classes_ is None or method != "predict":
                return response
            return np.eye(len(self.classes_), dtype=int)[response] if self.one_hot else self.classes_[response]

        replay.__name__ = method
        return replay

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes_ is None else "classifier"
        return tags


def scorers_for(scoring: Any, learner: Responder, dataset: Dataset) -> tuple[Scorer, ...]:
    """The first leads. By default: squared error, the Brier score, or the error rate without probabilities."""
    if scoring is None:
        for_classes = "brier_score" if learner.offers("predict_proba") else "error_rate"
        scoring = "mean_squared_error" if dataset.classes is None else for_classes
    if isinstance(scoring, Mapping):
        entries = list(scoring.items())
    else:
        entries = [(None, entry) for entry in (scoring if isinstance(scoring, list | tuple) else [scoring])]
    if not entries:
        raise InputError("scoring is empty. Name at least one metric.")
    scorers = tuple(scorer_for(entry, learner, dataset, name) for name, entry in entries)
    if isinstance(learner, Learner):
        check_requested(learner.prototype, [entry for _, entry in entries if not isinstance(entry, str)], dataset)
    return scorers


def _library_scorer(bare: str, metric: Metric, dataset: Dataset, offered: tuple[str, ...]) -> Scorer:
    """scikit-learn's scorer of that name. Its metrics take 1 for the positive class, and some take no text."""
    function, classes = get_scorer(bare if metric.greater_is_better else f"neg_{bare}"), dataset.classes
    if classes is None:
        return Scorer(metric, function, None, offered)
    if len(classes) == 2 and bare in POSITIVE_CLASS_METRICS:
        if classes.tolist() != [0, 1] or dataset.positive != 1:
            metric = replace(metric, label=f"{metric.label} of {dataset.positive_class!r}")
        return Scorer(metric, function, None, offered, (np.arange(2) == dataset.positive) * 1)
    by_code = len(classes) == 2 and classes.dtype.kind not in "iuf"
    return Scorer(metric, function, None, offered, np.arange(2) if by_code else classes)


def _pinball_scorer(name: str, dataset: Dataset) -> Any:
    """scikit-learn has no name for this metric, and a command line can give only names."""
    if not re.fullmatch(r"pinball_0\.\d*[1-9]\d*", name):
        raise InputError(f"Give the pinball loss a quantile between 0 and 1, as in 'pinball_0.9', not {name!r}.")
    if dataset.classes is not None:
        raise InputError(f"The metric {name!r} is for regression, but this is {dataset.task}.")
    return make_scorer(mean_pinball_loss, alpha=float(name.removeprefix("pinball_")), greater_is_better=False)


def scorer_for(entry: Any, learner: Responder, dataset: Dataset, name: str | None = None) -> Scorer:
    if isinstance(entry, str) and entry.startswith("pinball"):
        entry, name = _pinball_scorer(entry, dataset), name or entry
    metric = metric_of(entry)
    bare = metric.name
    metric = replace(metric, name=name or bare)
    offered = tuple(filter(learner.offers, ("predict", "predict_proba", "decision_function")))
    classes = dataset.classes
    if not isinstance(entry, str):
        scorer = Scorer(metric, entry, offered=offered, requests=score_requests(entry))
        sees_column = scorer.needs_model and isinstance(learner, Learner) and runs_users_code(learner.prototype)
        return replace(scorer, flat=not sees_column)
    if bare not in _OWN or (_OWN[bare][0] == "regression" and classes is not None and classes.dtype.kind in "iuf"):
        return _library_scorer(bare, metric, dataset, offered)
    task, method, function = _OWN[bare]
    if task != dataset.task:
        raise InputError(f"The metric {bare!r} is for {task}, but this is {dataset.task}.")
    if bare == "roc_auc" and classes is not None and len(classes) > 2:
        raise InputError(f"'roc_auc' is for two classes, and there are {len(classes)}. Use 'roc_auc_ovr'.")
    if method == "decision_function" and method not in offered:
        method = "predict_proba"
    if method not in offered:
        raise InputError(f"The metric {bare!r} needs probabilities, which {learner.name} does not give.")
    return Scorer(metric, function, method)
