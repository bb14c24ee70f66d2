"""The true bias², variance and noise of learners on a known problem."""

from collections.abc import Iterable, Mapping
from typing import Any

from biasvar.core.losses import Loss, LossName
from biasvar.core.randomness import Randomness, RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.errors import InputError
from biasvar.learners.protocol import Model
from biasvar.learners.provenance import provenance_of
from biasvar.simulation.lineup import Lineup, ParamGrid
from biasvar.simulation.plan import Method, Precision, RunPlan, checked_sizes
from biasvar.simulation.problem import Problem
from biasvar.simulation.result import Simulation
from biasvar.simulation.running import carry_out
from biasvar.simulation.summary import summarise


def simulate(
    estimator: Model | Mapping[str, Model],
    problem: Problem,
    *,
    n: int | Iterable[float] | None = None,
    param_name: str | None = None,
    param_range: Iterable[Any] | None = None,
    param_grid: ParamGrid | Mapping[str, ParamGrid] | None = None,
    noise: float | Iterable[float] | None = None,
    repeats: int | None = None,
    loss: LossName | Loss | None = None,
    method: Method = "auto",
    tolerance: float | None = None,
    test_points: int | None = None,
    n_jobs: Jobs = None,
    progress: bool | None = None,
    cache: Folder | None = None,
    random_state: RandomState = 0,
) -> Simulation:
    """Split a learner's expected error on a known problem into bias², variance and noise.

    All models, values and noise levels see the same training inputs and the same random draws.

    Parameters
    ----------
    estimator : estimator, a function that returns one, or a dict of those by name
        It is never changed, and is seeded anew for every fit.
    problem : Problem
    n : int or list of int
        Training rows. It may be left out if the design is an array.
    param_name, param_range : optional
        A parameter and its values. Either may be left out, for a known model's usual one. Of several models, those
        that lack the parameter are run as they are.
    param_grid : dict, optional
        Values by parameter, in place of those two: every combination is run. With several models it may be a dict
        of such dicts, by the model's name.
    noise : list of float, optional
        Standard deviations to give the problem's noise, in turn. Its shape stays.
    repeats : int, optional
        Training sets for each n: 200 by default, or 1,000 where they are solved together. With a `tolerance`,
        the most that may be drawn.
    loss : {"squared", "poisson", "brier", "log", "zero-one"} or Loss, optional
        By default squared error, or for classes the Brier score; "zero-one" if only some models give probabilities.
    method : {"auto", "exact", "monte-carlo"}
        "auto" is exact if every fit is linear in y, the design fixed and the loss squared error.
    tolerance : float, optional
        Go on until every standard error is this small, except those of heavy-tailed values.
    test_points : int, optional
        About how many points the errors are averaged over.
    n_jobs, progress, cache, random_state
        How to run. Only `random_state` can change a number.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import biasvar as bv
    >>> sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    >>> bv.simulate(bv.Polynomial(), sine, n=12, param_name="degree", param_range=range(1, 12)).best
    3
    >>> bv.simulate({"line": bv.Polynomial(1), "cubic": bv.Polynomial(3)}, sine, n=12, noise=[0.3, 2]).best_by_noise
    {0.3: 'cubic', 2.0: 'line'}
    """
    if not isinstance(problem, Problem):
        raise InputError(f"simulate needs a Problem, not {type(problem).__name__}. For a table, use decompose.")
    sizes, seed = checked_sizes(n, problem), Randomness.of(random_state).seed
    lineup = Lineup.of(estimator, param_name, param_range, param_grid, rows=sizes[0])
    plan = RunPlan.of(problem, lineup, sizes, noise, loss, Precision(method, repeats, tolerance, test_points), seed)
    with Executor(n_jobs, progress, cache) as executor:
        outcomes, model_warnings = carry_out(plan, executor)

    swept = lineup.arguments()
    if isinstance(param_range, range) and "param_range" in swept:
        swept["param_range"] = param_range
    names = ", ".join(one.name or one.learner.name for one in lineup.contenders)
    provenance = provenance_of(
        "simulate", {"estimator": lineup.estimator, "problem": problem}, names, seed,
        n=n if isinstance(n, int | range) else list(sizes), **swept,
        noise=None if noise is None else list(plan.problems), repeats=repeats,
        loss=loss, method=None if method == "auto" else method, tolerance=tolerance, test_points=test_points,
    )  # fmt: skip
    return summarise(plan, outcomes, provenance, model_warnings)
