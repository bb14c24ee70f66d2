"""How well each rule chooses a model's complexity, on a known problem."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from biasvar import limits
from biasvar.core.containers import take
from biasvar.core.losses import Loss, LossName
from biasvar.core.randomness import Randomness, RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.errors import InputError, listed, suggestion
from biasvar.learners.complexity import usual_range
from biasvar.learners.learner import Learner
from biasvar.learners.protocol import Model
from biasvar.learners.provenance import provenance_of
from biasvar.simulation.fitting.experiment import Experiment
from biasvar.simulation.inference.tally import Target
from biasvar.simulation.lineup import Lineup
from biasvar.simulation.plan import Precision, RunPlan, checked_sizes
from biasvar.simulation.problem import Problem
from biasvar.simulation.running import sites_for
from biasvar.simulation.selection.result import Selection
from biasvar.simulation.selection.rules import BY_PENALTY, BY_RESAMPLING, Rule, needs_of, rules_named
from biasvar.simulation.selection.running import Repeats, Traits, measure
from biasvar.simulation.selection.summary import Contest
from biasvar.simulation.sites import Sites

_METHODS = ("auto", "refit")
_STACKED_REPEATS, _REFITTED_REPEATS = 1000, 200
_FEWEST_ROWS = 3


def selection(
    estimator: Model,
    problem: Problem,
    *,
    n: int | None = None,
    param_name: str | None = None,
    param_range: Iterable[Any] | None = None,
    rules: str | Iterable[str] | None = None,
    cv: int = 5,
    repeats: int | None = None,
    loss: LossName | Loss | None = None,
    method: Literal["auto", "refit"] = "auto",
    test_points: int | None = None,
    n_jobs: Jobs = None,
    progress: bool | None = None,
    cache: Folder | None = None,
    random_state: RandomState = 0,
) -> Selection:
    """How often each rule picks the best value, what its choices cost, and how true its own estimate of the error is.

    Parameters
    ----------
    estimator : estimator, or a function that returns one
    problem : Problem
    n : int
        Training rows. It may be left out if the design is an array.
    param_name, param_range : optional
        The parameter and the values to choose from. By default, the model's usual ones.
    rules : list of {"cv", "loo", "one-se", "aic", "bic", "cp"}, optional
        By default all that apply. The last three need degrees of freedom: a regression that is linear in y, or has
        a fitted `dof_`. A name such as "10-fold" adds a cross-validation with that many folds.
    cv : int
        The folds of "cv" and "one-se". Each training set is shuffled anew.
    repeats : int, optional
        Training sets: 1,000 by default for linear smoothers, which are solved together, and otherwise 200.
    loss : {"squared", "poisson", "brier", "log", "zero-one"} or Loss, optional
        By default squared error, or for classes the Brier score.
    method : {"auto", "refit"}
        "refit" fits the model itself every time.
    test_points : int, optional
        About how many points the true errors are averaged over.
    n_jobs, progress, cache, random_state
        How to run. Only `random_state` can change a number.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import biasvar as bv
    >>> quadratic = bv.Problem("1 + x - 2*x^2", domain=(-1, 1), noise=0.3, design="grid")
    >>> study = bv.selection(bv.Polynomial(), quadratic, n=100, param_range=range(8), rules=["cv", "aic", "bic"])
    >>> study.best, study.best_rule
    (2, 'bic')
    """
    if not isinstance(problem, Problem):
        raise InputError(f"selection needs a Problem, not {type(problem).__name__}. For a table, use validation_curve.")
    if method not in _METHODS:
        raise InputError(f"There is no method {method!r}. {suggestion(method, _METHODS)}")
    rows, seed = _checked_size(n, problem), Randomness.of(random_state).seed
    asked = rules_named((*BY_RESAMPLING, *BY_PENALTY) if rules is None else rules, cv, rows)
    lineup = _lineup(estimator, param_name, param_range, rows)
    plan = RunPlan.of(problem, lineup, (rows,), None, loss, Precision("monte-carlo", repeats, None, test_points), seed)
    limits.KEPT_FITS.check((plan.precision.repeats or _STACKED_REPEATS) * len(lineup), "The selection")
    experiment = Experiment(problem, plan.learners[0], _tested_only(sites_for(plan, problem, plan.test_points)), seed)

    with Executor(n_jobs, progress, cache) as executor:
        traits = Traits.of(experiment, rows, may_stack=method == "auto")
        used = _that_apply(asked, traits, by_default=rules is None)
        count = plan.precision.repeats or (_STACKED_REPEATS if traits.stackable else _REFITTED_REPEATS)
        measures = measure(executor, experiment, Repeats(rows, len(lineup), range(count), needs_of(used), traits))
        warnings = executor.findings()

    provenance = provenance_of(
        "selection", {"estimator": lineup.estimator, "problem": problem}, experiment.learner.name, seed,
        n=rows, **lineup.arguments(), rules=None if rules is None else [rule.name for rule in used], cv=cv,
        repeats=repeats, loss=loss, method=None if method == "auto" else method, test_points=test_points,
    )  # fmt: skip
    how = "stacked" if traits.stackable else "refit"
    return Contest(experiment, rows, used, measures).result(provenance, how, cv, warnings)


def _checked_size(n: Any, problem: Problem) -> int:
    sizes = checked_sizes(n, problem)
    if len(sizes) > 1 or sizes[0] < _FEWEST_ROWS:
        raise InputError(f"n must be one number of training rows, from {_FEWEST_ROWS} up, not {n!r}.")
    return sizes[0]


def _lineup(estimator: Model, name: str | None, values: Iterable[Any] | None, n: int) -> Lineup:
    """With no parameter named, the model's usual one, if it has one."""
    usual = usual_range(Learner.of(estimator), n)
    return Lineup.of(estimator, name or (usual.name if usual else None), values, None, n)


def _tested_only(sites: Sites) -> Sites:
    """Without the points that a simulation only draws."""
    target, kept = sites.target, np.flatnonzero(sites.target.weights)
    tested = Target(target.loss, target.truth[kept], target.noise[kept], target.weights[kept], target.blocks[:, kept])
    return Sites(take(sites.X, kept), tested, kept[:0], None)


def _that_apply(rules: tuple[Rule, ...], traits: Traits, by_default: bool) -> tuple[Rule, ...]:
    lacking = [rule.name for rule in rules if rule.name in BY_PENALTY and traits.why_no_dof]
    if lacking and not by_default:
        raise InputError(
            f"There are no degrees of freedom for {listed(lacking)} here: {traits.why_no_dof}. "
            "Use 'cv', 'loo' or 'one-se', which suit any model."
        )
    return tuple(rule for rule in rules if rule.name not in lacking)
