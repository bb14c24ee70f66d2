"""Training and test scores as one parameter varies."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from biasvar.core.dataset import Dataset
from biasvar.core.losses import Task
from biasvar.core.randomness import Randomness, RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.engine.fits import Fit, Readout
from biasvar.engine.scoring import scorers_for
from biasvar.errors import InputError
from biasvar.learners.protocol import Model
from biasvar.tables.budget import Budget
from biasvar.tables.caveats import row_findings
from biasvar.tables.grid import ParameterGrid
from biasvar.tables.grid_result import ValidationGrid
from biasvar.tables.inputs import curve_learner, dataset_for
from biasvar.tables.options import CV, Column, ErrorScore, Label, Options, Scoring, Table, public_call
from biasvar.tables.result import shared_fields
from biasvar.tables.splitting.folds import is_explicit, make_splits
from biasvar.tables.sweeping import Swept, choose_range, sweep_and_widen
from biasvar.tables.trainer import Trainer
from biasvar.tables.validation_result import ValidationCurve


@public_call
def validation_curve(
    estimator: Model,
    X: Table,
    y: Table,
    *,
    param_name: str | None = None,
    param_range: Iterable[Any] | None = None,
    param_grid: Mapping[str, Iterable[Any] | None] | None = None,
    scoring: Scoring = None,
    solver: Literal["auto", "refit"] = "auto",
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
) -> ValidationCurve:
    """Training and cross-validated scores for each value of one parameter.

    Parameters
    ----------
    estimator : a model, or a function that returns one
    X, y : features and targets
    param_name, param_range : optional for known models
        A range that is left out is chosen, and widened while the best value lies at its edge.
    param_grid : dict, optional
        Values by parameter, in place of those two. Every combination is scored, and the result is a `ValidationGrid`.
    scoring : a metric's name, a scorer, or a list or dict of them
    solver : {"auto", "refit"}
        "refit" turns the fast solvers off.
    cv, groups, time, sample_weight, params, task, pos_label, error_score, n_jobs, progress, cache, random_state
        As for `diagnose`.

    Returns
    -------
    ValidationCurve

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3).sample(300)
    >>> bv.validation_curve(bv.model("knn", y), X, y, param_range=[1, 10, 200]).best
    10
    """
    options = Options(
        cv=cv, groups=groups, time=time, sample_weight=sample_weight, params=params, task=task,
        pos_label=pos_label, error_score=error_score, random_state=random_state,
    )  # fmt: skip
    learner = curve_learner(estimator, solver)
    dataset = dataset_for([learner], X, y, options)
    readout = Readout(scorers_for(scoring, learner, dataset))
    fits = _plan(dataset, cv, options.randomness)
    if param_grid is not None and (param_name is not None or param_range is not None):
        raise InputError("Give param_grid, or param_name with param_range, but not both.")
    grid = None if param_grid is None else ParameterGrid.checked(learner, param_grid, fits)
    span = grid or choose_range(learner, fits, param_name, param_range)
    if span is None:
        raise InputError(f"No complexity parameter is known for {learner.name}. Name one, with its values.")
    with Executor(n_jobs, progress, cache) as executor:
        trainer = Trainer(executor, dataset, learner, Budget(len(dataset)), error_score)
        if isinstance(span, ParameterGrid):
            swept: Swept | None = span.swept(trainer, fits, readout)
        else:
            swept = sweep_and_widen(trainer, learner, span, fits, readout)
        checks = trainer.model_findings()
    assert swept is not None, "only a budget can leave a sweep out"
    sweep = swept.learner.sweep
    asked: dict[str, Any] = (
        {"param_grid": grid.values} if grid else {"param_name": sweep.name, "param_range": list(sweep.values)}
    )
    asked["scoring"] = scoring
    call = options.provenance("validation_curve", learner, learner.name, options.randomness.seed, **asked)
    findings = [*checks, *row_findings(dataset, is_explicit(cv)), *executor.findings()]
    shared = shared_fields(dataset, call, findings, trainer.budget.spent)
    return ValidationGrid.of_grid(grid, swept, shared) if grid else ValidationCurve.of(swept, shared)


def _plan(dataset: Dataset, cv: CV, randomness: Randomness) -> list[Fit]:
    splits = make_splits(dataset, cv, randomness.rng("folds"))
    seeds = randomness.seeds(len(splits), "fits")
    return [Fit(split, seed, fold=fold) for fold, (split, seed) in enumerate(zip(splits, seeds, strict=True))]
