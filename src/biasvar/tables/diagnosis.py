"""Why a model errs on a table, and what to do about it."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from biasvar.core.losses import Loss, LossName, Task
from biasvar.core.randomness import RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.learners.protocol import Model
from biasvar.learners.source import Undefined
from biasvar.learners.sweep import Sweep
from biasvar.tables.advice import advise
from biasvar.tables.caveats import caveats
from biasvar.tables.changes import count_parameters, try_changes, try_values
from biasvar.tables.criterion import Criterion
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.extreme_rows import extreme_findings
from biasvar.tables.inputs import candidates_of, dataset_for, plan_for, subject_of
from biasvar.tables.measurements import measure
from biasvar.tables.new_rows import checked_test
from biasvar.tables.options import CV, Column, ErrorScore, Label, Options, Scoring, Table, public_call
from biasvar.tables.rechecking import identifier_findings, split_findings
from biasvar.tables.result import shared_fields
from biasvar.tables.shift import Shift, predict_test
from biasvar.tables.statistics import estimate_terms
from biasvar.tables.supplied import SuppliedPredictions
from biasvar.tables.sweeping import choose_range, first_sweep
from biasvar.tables.trainer import Trainer


@public_call
def diagnose(
    estimator: Model | SuppliedPredictions,
    X: Table,
    y: Table,
    *,
    param_name: str | None = None,
    param_range: Iterable[Any] | None = None,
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
) -> Diagnosis:
    """Say whether a model's error is bias or variance, whether more rows would help, and what to change.

    Parameters
    ----------
    estimator : a model, a function that returns one, or a plan with its predictions
    X, y : features and targets
    param_name, param_range : optional
        The parameter of the validation curve, and its values. Known models have their own.
    scoring : a metric's name, a scorer, or a list or dict of them
        The first decides the terms, the verdict and the advice. The curves show them all. By default squared error
        or the Brier score, or the objective of a model of a quantile, a median or a count.
    loss : {"squared", "poisson", "brier", "log", "zero-one"} or Loss
        Sets the loss of the terms and the verdict apart from the first metric.
    candidates : models by name, optional
        Your own alternatives. Each tightens the noise bound, and is measured as advice.
    budget : float, optional
        The most work on your model, in fits on all the rows. By default 40, or no limit up to 1,000 rows.
    test : (X_test, y_test), optional
        Adds `test_error` and `shift`, and says whether the features moved or their relation to the target.
    cv : a number of folds, a splitter, or pairs of row positions
    groups, time, sample_weight : a value for each row, or the name of a column of X
        A group is never parted. With `time`, models are trained on the past only.
    params : dict, optional
        For `fit`. An entry with a value for each row is cut to the training set.
    task : {"regression", "classification"}, optional
    pos_label : one of two classes, optional
        The one that recall, precision and the like are about. By default the later category of an ordered target;
        else 1, True or "yes"; else the larger number or the rarer text.
    error_score : NaN or "raise"
        By default a fit that fails is left out and reported.
    n_jobs, progress, cache
        How to run: workers, a progress bar, and a folder for finished fits. None of them changes a number.
    random_state : int, Generator, RandomState or None

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("houses")
    >>> diagnosis = bv.diagnose(bv.model("tree", y), X, y, budget=4)
    >>> diagnosis.verdict in ("variance", "both"), diagnosis.spent <= 4
    (True, True)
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
        span = choose_range(trainer.learner, [fold[0] for fold in plan.folds], param_name, param_range)
        on_test = predict_test(trainer, plan, criterion, test_set)
        measured = measure(trainer, plan, criterion, alternatives, curve=None if span is None else first_sweep(span))
        statistics = estimate_terms(measured)
        checks = extreme_findings(trainer, measured, with_verdict=True)
        checks += [*identifier_findings(trainer, measured), *split_findings(trainer, measured, statistics)]
        parameters = count_parameters(trainer, measured)
        swept = try_values(trainer, measured, statistics, span)
        tried = try_changes(trainer, measured, statistics, swept)
        checks += trainer.model_findings(alternatives)
    statistics = estimate_terms(measured, tried, statistics)
    outcomes = advise(measured, statistics, tried)
    findings = [*checks, *caveats(measured, statistics), *trainer.budget.findings(), *executor.findings()]
    asked = {"param_name": param_name, "param_range": list(span.values) if isinstance(span, Sweep) else None}
    call = options.provenance(
        "diagnose",
        subject,
        subject.name,
        plan.seed,
        **asked,
        scoring=scoring,
        loss=loss,
        candidates=candidates,
        test=test and Undefined("the pair (X_test, y_test)"),
    )
    shared = shared_fields(dataset, call, findings, trainer.budget.spent)
    return Diagnosis.of(measured, statistics, swept, outcomes, parameters, shared).with_shift(
        Shift.of(measured, on_test)
    )
