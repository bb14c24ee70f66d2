"""Several models on the same folds."""

import math
from collections.abc import Mapping
from typing import Any

from biasvar.core.dataset import Dataset
from biasvar.core.losses import Loss, LossName, Task
from biasvar.core.randomness import RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.engine.scoring import scorers_for
from biasvar.errors import InputError
from biasvar.learners.protocol import Model
from biasvar.learners.source import Undefined
from biasvar.tables.caveats import caveats
from biasvar.tables.comparison_result import Comparison, Entry
from biasvar.tables.criterion import Criterion, objective_for
from biasvar.tables.extreme_rows import extreme_findings
from biasvar.tables.goal import loss_of
from biasvar.tables.inputs import Subject, candidates_of, dataset_for, plan_for, subject_of
from biasvar.tables.measurements import measure
from biasvar.tables.new_rows import checked_test
from biasvar.tables.options import CV, Column, ErrorScore, Label, Options, Scoring, Table, public_call
from biasvar.tables.rechecking import identifier_findings
from biasvar.tables.result import shared_fields
from biasvar.tables.shift import Shift, predict_test
from biasvar.tables.statistics import estimate_terms
from biasvar.tables.supplied import SuppliedPredictions
from biasvar.tables.trainer import Trainer


@public_call
def compare(
    estimators: Mapping[str, Model | SuppliedPredictions],
    X: Table,
    y: Table,
    *,
    scoring: Scoring = None,
    loss: LossName | Loss | None = None,
    candidates: Mapping[str, Model] | None = None,
    budget: float | None = None,
    test: tuple[Table, Table] | None = None,
    cv: CV = None,
    groups: Column = None,
    time: Column = None,
    sample_weight: Column = None,
    params: Mapping[str, Any] | None = None,
    task: Task | None = None,
    pos_label: Label | None = None,
    error_score: ErrorScore = math.nan,
    n_jobs: Jobs = None,
    progress: bool | None = None,
    cache: Folder | None = None,
    random_state: RandomState = 0,
) -> Comparison:
    """Decompose several models' errors on the same folds, and say which is best.

    Parameters
    ----------
    estimators : two or more models by name
        Any of them may be a plan with its predictions. The others are then fitted on that plan.
    X, y : features and targets
    scoring, loss : as for `diagnose`
        The first metric picks the best. If only some classifiers give probabilities, the default is "zero-one".
    candidates : models by name, optional
        They tighten the noise bound, and are not ranked.
    budget, test : optional
        For each model.
    cv, groups, time, sample_weight, params, task, pos_label, error_score, n_jobs, progress, cache, random_state
        As for `diagnose`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("penguins")
    >>> bv.compare({name: bv.model(name, y) for name in ("lda", "tree")}, X, y).best
    'lda'
    """
    options = Options(
        budget=budget, cv=cv, groups=groups, time=time, sample_weight=sample_weight, params=params, task=task,
        pos_label=pos_label, error_score=error_score, random_state=random_state,
    )  # fmt: skip
    subjects = _subjects(estimators)
    dataset = dataset_for(list(subjects.values()), X, y, options)
    loss = loss or _fair_loss(list(subjects.values()), dataset, scoring)
    criteria = {name: Criterion.of(subject, dataset, loss, scoring) for name, subject in subjects.items()}
    alternatives = candidates_of(candidates, dataset)
    test_set = checked_test(test, dataset, sample_weight)
    plan = plan_for(list(subjects.values()), dataset, options, test_set)
    entries: dict[str, Entry] = {}
    measured = None
    with Executor(n_jobs, progress, cache) as executor:
        for name, subject in subjects.items():
            trainer = Trainer.of(executor, dataset, subject, plan, error_score)
            on_test = predict_test(trainer, plan, criteria[name], test_set)
            measured = measure(trainer, plan, criteria[name], alternatives, earlier=measured)
            statistics = estimate_terms(measured)
            findings = [
                *extreme_findings(trainer, measured),
                *identifier_findings(trainer, measured),
                *trainer.model_findings(alternatives),
                *caveats(measured, statistics),
                *trainer.budget.findings(),
            ]
            call = options.provenance("decompose", subject, subject.name, plan.seed, scoring=scoring, loss=loss)
            shared = shared_fields(dataset, call, findings, trainer.budget.spent)
            entries[name] = Entry.of(measured, statistics, Shift.of(measured, on_test), shared)
    names = ", ".join(map(str, subjects))
    call = options.provenance(
        "compare",
        subjects,
        names,
        plan.seed,
        scoring=scoring,
        loss=loss,
        candidates=candidates,
        test=test and Undefined("the pair (X_test, y_test)"),
    )
    return Comparison.of(entries, dataset, call, executor.findings())


def _subjects(estimators: Mapping[str, Any]) -> dict[str, Subject]:
    if not isinstance(estimators, Mapping) or len(estimators) < 2:
        raise InputError("compare needs two or more models by name, such as {'ridge': Ridge(), 'tree': tree}.")
    return {name: subject_of(estimator) for name, estimator in estimators.items()}


def _fair_loss(subjects: list[Subject], dataset: Dataset, scoring: Scoring) -> LossName | None:
    """One loss for all, where no metric sets it and each model alone would be judged by another."""
    if scoring is not None and loss_of(scorers_for(scoring, subjects[0], dataset)[0], dataset) is not None:
        return None
    if len({subject.offers("predict_proba") for subject in subjects}) > 1:
        return "zero-one"
    objectives = {getattr(objective_for(subject, dataset), "label", None) for subject in subjects}
    return "squared" if len(objectives) > 1 else None
