"""The door of every call on a table: the models, the dataset and the plan, each checked against the others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from biasvar.core.dataset import Dataset
from biasvar.core.target import likely_task
from biasvar.errors import InputError
from biasvar.learners.candidate import Candidate
from biasvar.learners.learner import Learner
from biasvar.learners.parts import is_semi_supervised
from biasvar.tables.checking import checked_dataset
from biasvar.tables.options import Options
from biasvar.tables.plan import Plan
from biasvar.tables.planning import ladder_plan
from biasvar.tables.splitting.folds import with_implied_time
from biasvar.tables.supplied import SuppliedPredictions

Subject = Learner | SuppliedPredictions
"""The model under study: one that we can fit, or one that was fitted elsewhere."""
_LEAST_BUDGET_WITH_A_TEST_SET = 3


def subject_of(estimator: Any) -> Subject:
    if isinstance(estimator, Plan):
        raise InputError("A plan has no predictions yet. Make its fits, and give plan.with_predictions(found).")
    return estimator if isinstance(estimator, SuppliedPredictions) else Learner.of(estimator)


def curve_learner(estimator: Any, solver: str) -> Learner:
    """The model as a curve fits it: with a seed of the user's left as it is."""
    if isinstance(estimator, Plan | SuppliedPredictions):
        raise InputError("A curve needs a model that it can fit. diagnose(...).learning_curve is a plan's curve.")
    if solver not in ("auto", "refit"):
        raise InputError(f"solver must be 'auto' or 'refit', not {solver!r}.")
    return replace(Learner.of(estimator, reseed=False), refit_only=solver == "refit")


def dataset_for(subjects: Sequence[Subject], X: Any, y: Any, options: Options) -> Dataset:
    if supplied := _first_supplied(subjects):
        options = supplied.plan.completed(options, y)
    declared = next((subject.task for subject in subjects if subject.task), None)
    task = options.task or declared or likely_task(y)
    learners = [subject for subject in subjects if isinstance(subject, Learner)]
    dataset = checked_dataset(
        X,
        y,
        task,
        groups=options.groups,
        time=options.time,
        sample_weight=options.sample_weight,
        params=options.params,
        pos_label=options.pos_label,
        semi_supervised=any(is_semi_supervised(learner.prototype) for learner in learners),
    )
    # A built-in model declares the task that was guessed for it.
    guessed = options.task is None and (declared is None or any(learner.built_in for learner in learners))
    dataset = replace(with_implied_time(dataset, options.cv), task_guessed=guessed)
    for subject in subjects:
        subject.check_suits(dataset)
    return dataset


def plan_for(subjects: Sequence[Subject], dataset: Dataset, options: Options, test: Dataset | None = None) -> Plan:
    """The plan that predictions were supplied for, or else a new one that leaves room for a `test` set's fit."""
    supplied = _first_supplied(subjects)
    if supplied is None:
        plan, budget = ladder_plan(dataset, options), options.budget
        if test is None or budget is None or budget < _LEAST_BUDGET_WITH_A_TEST_SET:
            return plan
        if (budget - plan.cost) * len(dataset) + 0.5 >= len(plan.fits[0].train):
            return plan
        return replace(ladder_plan(dataset, replace(options, budget=budget - 1, random_state=plan.seed)), budget=budget)
    if len({subject.plan.key for subject in subjects if isinstance(subject, SuppliedPredictions)}) > 1:
        raise InputError("The predictions are for different plans. To compare models, fit each on the same plan.")
    return supplied.plan


def candidates_of(models: Mapping[str, Any] | None, dataset: Dataset) -> list[Candidate]:
    """The user's own alternatives."""
    if not isinstance(models, Mapping | None):
        raise InputError("candidates must be models by name, such as {'forest': RandomForestRegressor()}.")
    candidates = []
    for name, estimator in (models or {}).items():
        learner = subject_of(estimator)
        if not isinstance(learner, Learner):
            raise InputError(
                f"The candidate {name!r} must be a model that can be fitted. For predictions, use compare."
            )
        learner.check_suits(dataset)
        action = f"Switch to your candidate {name!r}"
        candidates.append(Candidate("candidate", learner, (action,), {"candidate": name}, fits_each=0, name=str(name)))
    return candidates


def _first_supplied(subjects: Sequence[Subject]) -> SuppliedPredictions | None:
    return next((subject for subject in subjects if isinstance(subject, SuppliedPredictions)), None)
