"""Noticing a model that knew these rows before we fitted it, so that its test error is no test."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.pipeline import Pipeline

from biasvar.core.arrays import Array, Rows
from biasvar.core.containers import take
from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding
from biasvar.core.losses import one_hot
from biasvar.engine.executor import Executor
from biasvar.engine.failure import ModelFailure, models_code
from biasvar.engine.refit import fit_afresh, seed_globals
from biasvar.engine.responses import Coding, Refitted
from biasvar.errors import listed
from biasvar.learners.labels import fit_targets
from biasvar.learners.learner import Learner
from biasvar.learners.parts import derives_from, is_frozen, is_known, networks, parts

_MOST_ROWS_TO_PREDICT = 400
_MOST_ROWS_TO_FIT = 64
_PARTS_OF_THE_TABLE = 8
"""A trial fit takes one of this many parts at most."""
_STANDARD_ERRORS = 3
"""By how much an unfitted model must beat a constant for that to be no chance."""
_OTHER_BUILDS = 8
_MOST_DRAWS, _MOST_WEIGHTS_TO_DRAW, _NEARLY_AS_GOOD = 100, 10_000_000, 0.8
"""A network counts as untrained if one of that many new initialisations has this share of its gain over a constant.
A large network gets fewer."""

_Prior = Literal["frozen", "pretrained"]
_MESSAGES: dict[_Prior, str] = {
    "frozen": (
        "The model, or a part of it, predicts the same before and after fit, so it was trained elsewhere. If that was "
        "on these rows, its error here is too low. Its variance cannot be measured. Give a model whose fit trains it."
    ),
    "pretrained": (
        "The model was already trained, and each fit goes on from there. If it was trained on these rows, its error "
        "here is too low. Give a function that builds an untrained model."
    ),
}


def model_findings(executor: Executor, learner: Learner, dataset: Dataset) -> list[Finding]:
    """What makes the copies of a model other than fresh versions of it."""
    findings, model = [], learner.prototype
    if learner.lost:
        message = (
            f"Copies of the model lack its setting {listed(learner.lost)}, which get_params does not report, so "
            "another model was measured. Give a function that builds the model."
        )
        findings.append(Finding("lost_setting", message))
    if frozen := [type(getattr(part, "estimator", part)).__name__ for part in parts(model) if is_frozen(part)]:
        message = (
            f"{listed(frozen)} in the model is frozen, and is never refitted. If it was trained on these rows, the "
            "error here is too low. Unfreeze it, or diagnose on rows that it has not seen."
        )
        findings.append(Finding("pretrained_model", message))
    elif learner.factory is not None or not is_known(model):
        inner = [Learner(part) for part in parts(model)[1:] if hasattr(type(part), "predict") and not is_known(part)]
        tasks = [_PriorTraining(one) for one in (learner, *inner)]
        if prior := next(filter(None, executor.run(tasks, dataset, "Checking the model", quiet=True)), None):
            findings.append(Finding("pretrained_model", _MESSAGES[prior]))
    return findings


@dataclass(frozen=True, eq=False)
class _PriorTraining:
    """A task. It fits only a model that predicts well before any fit, and then on few rows."""

    learner: Learner
    cost: float = 0

    def __call__(self, dataset: Dataset) -> _Prior | None:
        rows = np.random.default_rng(0).permutation(len(dataset))
        tested = rows[-_MOST_ROWS_TO_PREDICT:]
        before = self._unfitted_predictions(dataset, tested)
        if not self.learner.has_gradients and not self._knows_the_rows(before, dataset, tested):
            return None
        size = max(min(len(rows) // _PARTS_OF_THE_TABLE, _MOST_ROWS_TO_FIT), 1)
        first, second = np.arange(size), np.arange(size, 2 * size)
        # With the inputs of other rows, a fit that starts afresh cannot come to what the model knew.
        mismatched = replace(dataset.take(rows[: 2 * size]), X=take(dataset.X, rows[2 * size : 4 * size]))
        try:
            after = self._predictions(fit_afresh(self._build, mismatched, first, 0), dataset, tested)
            if before is not None and np.array_equal(before, after):
                return "frozen"
            changed = self._knowing_otherwise(mismatched, second)
            other = self._predictions(fit_afresh(lambda: changed, mismatched, first, 0), dataset, tested)
        except ModelFailure:  # It cannot be shown to start afresh.
            return "pretrained"
        return None if np.allclose(after, other) else "pretrained"

    def _build(self, seed: int = 0) -> Any:
        return self.learner.build({}, seed, models_code)

    def _knows_the_rows(self, before: Array | None, dataset: Dataset, rows: Rows) -> bool:
        """Whether it beats a constant, and not by the luck of its initial weights, as a model with few often does."""
        if not _beats_constant(gains := _gains(before, dataset, rows)):
            return False
        for seed in range(1, _OTHER_BUILDS + 1):
            other = self._unfitted_predictions(dataset, rows, seed)
            if not _beats_constant(_gains(other, dataset, rows)):
                return False
            if other is not None and before is not None and np.array_equal(other, before):  # nothing is drawn
                break
        weights = sum(tensor.numel() for net in networks(self.learner.prototype) for tensor in net.parameters())
        draws = min(_MOST_DRAWS, _MOST_WEIGHTS_TO_DRAW // weights) if weights else 0
        drawn = (self._unfitted_predictions(dataset, rows, seed, redrawn=True) for seed in range(draws))
        return not any(_gains(other, dataset, rows).mean() >= _NEARLY_AS_GOOD * gains.mean() for other in drawn)

    def _knowing_otherwise(self, dataset: Dataset, rows: Rows) -> Any:
        """The model with another past: its networks' weights zeroed, or else fitted on those rows."""
        seed_globals(0)
        model = self._build()
        if not (held := networks(model)):
            return fit_afresh(self._build, dataset, rows, 0).model
        for weights in (weights for network in held for weights in network.parameters()):
            weights.detach().zero_()
        return model

    def _unfitted_predictions(self, dataset: Dataset, rows: Rows, seed: int = 0, redrawn: bool = False) -> Array | None:
        """None for a model that refuses to predict before it is fitted, as most do."""
        sample = dataset.take(rows)
        seed_globals(seed)
        try:
            model = self._build(seed)
            final, X = model, sample.X
            if type(model) is Pipeline and len(model) > 1 and not is_known(final := model[-1]):
                y = fit_targets(model, sample)
                with models_code():
                    X = model[:-1].fit_transform(X, y)
            if derives_from(final, "skorch"):
                with models_code():
                    final.initialize()
            with models_code():
                for network in networks(model) if redrawn else ():
                    network.apply(_draw_weights)
            coding = None if dataset.classes is None else Coding.as_given(dataset)
            return Refitted(final, coding).respond("predict", X)[0]
        except ModelFailure:
            return None

    @staticmethod
    def _predictions(fitted: Refitted, dataset: Dataset, rows: Rows) -> Array:
        return fitted.respond("predict", take(dataset.X, rows))[0]


def _draw_weights(layer: Any) -> None:
    """As the layer's constructor does. Where that is not known, initial weights are taken to be symmetric about 0."""
    if hasattr(layer, "reset_parameters"):
        layer.reset_parameters()
        return
    for weights in (tensor.detach() for tensor in layer.parameters(recurse=False)):
        weights.mul_(weights.new_empty(weights.shape).bernoulli_() * 2 - 1)


def _gains(predicted: Array | None, dataset: Dataset, rows: Rows) -> Array:
    """Each row's squared error under a constant, less that under the predictions. Zero if there are none to use."""
    y = dataset.targets(rows)
    if predicted is None or predicted.size != dataset.y[rows].size:
        return np.zeros(len(rows))
    if dataset.classes is None:
        constant = y.mean(axis=0)
    else:
        constant, predicted = np.eye(y.shape[1])[y.sum(axis=0).argmax()], one_hot(predicted, y.shape[1])
    return np.asarray(((y - constant) ** 2 - (y - predicted.reshape(y.shape)) ** 2).sum(axis=1))


def _beats_constant(gains: Array) -> bool:
    return bool(gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)))
