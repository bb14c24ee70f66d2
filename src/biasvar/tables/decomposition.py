"""The error of a model on a real table, split into variance, bias² and noise."""

import math
from collections.abc import Mapping
from typing import Any

from biasvar.core.losses import Loss, LossName, Task
from biasvar.core.randomness import RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.learners.protocol import Model
from biasvar.learners.source import Undefined
from biasvar.tables.caveats import caveats
from biasvar.tables.criterion import Criterion
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.extreme_rows import extreme_findings
from biasvar.tables.inputs import candidates_of, dataset_for, plan_for, subject_of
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
def decompose(
    estimator: Model | SuppliedPredictions,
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
) -> Decomposition:
    """Split the error that a model trained on all the rows would have on new ones.

    Parameters
    ----------
    estimator : a model, a function that returns one, or a plan with its predictions
    X, y : features and targets
    scoring, loss, candidates, budget, test
    cv, groups, time, sample_weight, params, task, pos_label, error_score, n_jobs, progress, cache, random_state
        As for `diagnose`.

    Returns
    -------
    Decomposition

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("houses")
    >>> terms = bv.decompose(bv.model("tree", y), X, y, budget=4)
    >>> terms.variance.value > terms.bias2_at_least.value
    True
    """
    options = Options(
        budget=budget, cv=cv, groups=groups, time=time, sample_weight=sample_weight, params=params, task=task,
        pos_label=pos_label, error_score=error_score, random_state=random_state,
    )  # fmt: skip
    subject = subject_of(estimator)
    dataset = dataset_for([subject], X, y, options)
    criterion, alternatives = Criterion.of(subject, dataset, loss, scoring), candidates_of(candidates, dataset)
    test_set = checked_test(test, dataset, sample_weight)
    plan = plan_for([subject], dataset, options, test_set)
    with Executor(n_jobs, progress, cache) as executor:
        trainer = Trainer.of(executor, dataset, subject, plan, error_score)
        on_test = predict_test(trainer, plan, criterion, test_set)
        measured = measure(trainer, plan, criterion, alternatives)
        checks = [*extreme_findings(trainer, measured), *identifier_findings(trainer, measured)]
        checks += trainer.model_findings(alternatives)
    statistics = estimate_terms(measured)
    findings = [*checks, *caveats(measured, statistics), *trainer.budget.findings(), *executor.findings()]
    call = options.provenance(
        "decompose",
        subject,
        subject.name,
        plan.seed,
        scoring=scoring,
        loss=loss,
        candidates=candidates,
        test=test and Undefined("the pair (X_test, y_test)"),
    )
    shared = shared_fields(dataset, call, findings, trainer.budget.spent)
    return Decomposition.of(measured, statistics, shared).with_shift(Shift.of(measured, on_test))
