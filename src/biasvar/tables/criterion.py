"""How a model is judged: the loss that is split, the metric that decides the advice, and those that curves show."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding
from biasvar.core.losses import LOSSES, Loss, loss_named, one_hot
from biasvar.core.metric_losses import on_rows
from biasvar.core.metrics import Metric
from biasvar.engine.fits import Readout
from biasvar.engine.predictions import Predictions
from biasvar.engine.scoring import Responder, Scorer, metric_named, scorer_for, scorers_for
from biasvar.errors import InputError
from biasvar.learners.learner import Learner
from biasvar.learners.objective import objective_of, quantile_in_words
from biasvar.tables.goal import Goal, loss_of

_CHECKED_LABELS = 1_000
"""All labels lie alike in a loss's domain, so a few show whether it suits them."""
_METHODS = ("predict_proba", "decision_function", "predict")


@dataclass(frozen=True, eq=False)
class Criterion:
    terms: Goal
    """What is split into bias, variance and noise."""
    goal: Goal
    """What advice and comparisons are in. It is `terms` itself, unless `loss` was given or the metric has no terms."""
    asked: tuple[Scorer, ...]
    """The user's `scoring`."""
    loss_scorer: Scorer
    """Gives the score of `terms`."""
    also_keeps: tuple[str, ...]
    """The responses that the model offers and that are needed besides that of `terms`."""
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, model: Responder, dataset: Dataset, loss: str | Loss | None, scoring: Any = None) -> Self:
        """The first metric decides. With none, the model's own objective does, or else squared error or Brier."""
        scorers = scorers_for(scoring, model, dataset)  # which also checks that routing has a taker for all params
        asked = () if scoring is None else scorers
        by_metric = loss_of(asked[0], dataset) if asked else None
        implied = by_metric or (None if loss else objective_for(model, dataset))
        split = implied if loss is None and implied else loss_named(loss, dataset.task)
        _check(split, model, dataset)
        loss_scorer = asked[0] if split is by_metric else _loss_scorer(split, model, dataset)
        terms = goal = Goal.of_loss(_metric_of(split, loss_scorer), split, _method(split, model))
        if by_metric is not None and by_metric is not split:
            goal = Goal.of_loss(asked[0].metric, by_metric, _method(by_metric, model))
        elif asked and by_metric is None:
            goal = Goal(asked[0].metric, "predict", scorer=asked[0])
        needed = _METHODS if goal.loss is None else (goal.method, "predict_proba")
        also = tuple(method for method in dict.fromkeys(needed) if model.offers(method) and method != terms.method)
        findings = _objective_findings(split) if split is implied and by_metric is None else ()
        return cls(terms, goal, asked, loss_scorer, () if dataset.classes is None else also, findings)

    @property
    def loss(self) -> Loss:
        assert self.terms.loss is not None
        return self.terms.loss

    @property
    def hard(self) -> bool:
        """Whether the terms judge the classes that the model predicts, and not its probabilities."""
        return self.terms.decides

    @property
    def scorers(self) -> tuple[Scorer, ...]:
        """Those asked for, and then the loss's unless it is among them."""
        by_name: dict[str, Scorer] = {}
        for scorer in (*self.asked, self.loss_scorer):
            by_name.setdefault(scorer.metric.name, scorer)
        return tuple(by_name.values())

    def position_of(self, scorer: Scorer) -> int:
        """Of its metric among the `scorers`."""
        return [each.metric.name for each in self.scorers].index(scorer.metric.name)

    def readout(self, scorers: tuple[Scorer, ...] = ()) -> Readout:
        """For the model under study, or one with its methods: those scores, and the responses that are judged."""
        return Readout(scorers, self.terms.method, self.also_keeps)

    def readout_for(self, other: Learner) -> Readout:
        """For any other model: its probabilities if it has them, and whatever else is judged."""
        wanted = (
            _METHODS if self.goal.loss is None else ("predict_proba", self.terms.method, self.goal.method, "predict")
        )
        first, *others = dict.fromkeys(
            filter(other.offers, wanted if self.loss.task == "classification" else ["predict"])
        )
        return Readout((), first, tuple(others))

    def settled(self, dataset: Dataset, full_size: Predictions) -> Self:
        """The criterion once the model's own scores are known, which a scorer with no known loss needs."""
        if self.goal.loss is not None:
            return self
        goal, name = self.goal.anchored(dataset, full_size), self.goal.metric.label
        if goal is None:
            message = (
                f"The {name} needs the fitted model itself, so the terms and the advice are in the {self.loss.label}."
            )
        else:
            message = (
                f"The {name} cannot be split, so the terms, the verdict and more_data are in the {self.loss.label}."
            )
        finding = Finding("other_loss", message, details={"metric": self.goal.metric.name, "loss": self.loss.name})
        return replace(self, goal=goal or self.terms, findings=(*self.findings, finding))


def objective_for(model: Responder, dataset: Dataset) -> Loss | None:
    """The loss that a model of a quantile, a median or a count is to be judged by, if the target allows it."""
    objective = objective_of(model) if isinstance(model, Learner) and dataset.classes is None else None
    return None if objective is None or (objective.clips and (dataset.y < 0).any()) else objective


def _objective_findings(loss: Loss) -> tuple[Finding, ...]:
    aim = "counts" if loss.quantile is None else quantile_in_words(loss.quantile)
    message = f"The model aims at {aim}, so it is judged by the {loss.label}. `scoring` or `loss` overrides that."
    return (Finding("objective", message, details={"loss": loss.name}),)


def _check(loss: Loss, model: Responder, dataset: Dataset) -> None:
    if loss.needs_probabilities and not model.offers("predict_proba"):
        raise InputError(f"The {loss.label} needs probabilities, which {model.name} does not give. Use 'zero-one'.")
    if loss.bregman:
        rows = len(dataset) if dataset.classes is None else min(len(dataset), _CHECKED_LABELS)
        loss.check_on(dataset.targets(np.arange(rows)), dataset.name)


def _metric_of(loss: Loss, scorer: Scorer) -> Metric:
    """That of the loss's scorer, unless that is the error rate standing in for the Brier score of predicted classes."""
    return _mean_of(loss) if scorer.metric.name == LOSSES["zero-one"].metric and not loss.hard else scorer.metric


def _mean_of(loss: Loss) -> Metric:
    return metric_named(loss.metric) if loss in LOSSES.values() else Metric(loss.metric, loss.label, False, low=0)


def _method(loss: Loss, model: Responder) -> str:
    if loss.task == "regression" or loss.hard:
        return "predict"
    return next(filter(model.offers, _METHODS if loss.ranks else ("predict_proba", "predict")))


@dataclass(frozen=True)
class _MeanLoss:
    """A loss in the form of the functions of core/metrics.py."""

    loss: Loss

    def __call__(self, y: Array, response: Array, weights: Array) -> Array:
        response = response.reshape(*response.shape[:2], -1)
        targets = y.reshape(len(y), -1) if self.loss.task == "regression" else one_hot(y, response.shape[-1])
        return on_rows(self.loss, weights).divergence(targets, response) @ weights


def _loss_scorer(loss: Loss, model: Responder, dataset: Dataset) -> Scorer:
    """The mean loss or, for a model that is judged by its classes, the error rate."""
    method = _method(loss, model)
    if dataset.classes is not None and method == "predict":
        return scorer_for(LOSSES["zero-one"].metric, model, dataset)
    return Scorer(_mean_of(loss), _MeanLoss(loss), method)
