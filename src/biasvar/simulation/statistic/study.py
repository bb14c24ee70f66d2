"""The bias, variance and mean squared error of plain estimators, over many samples from a known distribution."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

from biasvar import limits
from biasvar.core.arrays import Array
from biasvar.core.estimate import student
from biasvar.core.finding import Finding, in_one_line
from biasvar.core.randomness import Randomness, RandomState
from biasvar.engine.executor import Executor, Folder, Jobs
from biasvar.engine.worker import own_randomness
from biasvar.errors import InputError, suggestion
from biasvar.learners.provenance import provenance_of
from biasvar.simulation.distributions import is_univariate
from biasvar.simulation.inference.ranking import LEVEL
from biasvar.simulation.statistic.moments import best_of, moments
from biasvar.simulation.statistic.named import STATISTICS, TRUTHS
from biasvar.simulation.statistic.result import StatisticSimulation
from biasvar.simulation.statistic.sampling import Population, Setup, Statistic

_ROUND_OFF = 1e-12


def simulate_statistic(
    statistics: Mapping[str, Statistic | str] | Iterable[Statistic | str] | Statistic | str,
    distribution: Any,
    *,
    truth: float | str,
    n: int | Iterable[int],
    repeats: int = 10_000,
    n_jobs: Jobs = None,
    progress: bool | None = None,
    cache: Folder | None = None,
    random_state: RandomState = 0,
) -> StatisticSimulation:
    """The bias, variance and mean squared error of some estimators of one quantity, all on the same samples.

    Parameters
    ----------
    statistics : dict of functions by name
        Each takes one sample, as an array, and gives one number. One function or a list will do too, and so will
        the names "mean", "median", "trimmed-mean", "midrange", "min", "max", "var", "var-n", "sd" and "sd-n".
    distribution : str, SciPy distribution, callable or array
        Such as ``"norm(0, 2)"``; ``sampler(n, rng)``; or values to draw with replacement. A sample of several
        columns is n × columns.
    truth : float or {"mean", "median", "min", "max", "var", "sd"}
        What they estimate. A word is that property of a SciPy distribution.
    n : int or list of int
        The size of a sample.
    repeats : int
        Samples of each size.
    n_jobs, progress, cache, random_state
        How to run. Only `random_state` can change a number.

    Returns
    -------
    StatisticSimulation

    Examples
    --------
    >>> import biasvar as bv
    >>> divisors = {"n - 1": lambda x: x.var(ddof=1), "n + 1": lambda x: x.var(ddof=-1)}
    >>> bv.simulate_statistic(divisors, "norm(0, 1)", truth=1, n=10).best
    'n + 1'
    """
    with own_randomness():
        setup = Setup(_by_name(statistics), Population.of(distribution), Randomness.of(random_state).seed)
    target, sizes, names = _true_value(truth, setup.population), _sizes(n, setup.population), tuple(setup.statistics)
    if not isinstance(repeats, Integral) or repeats < 2:
        raise InputError(f"repeats must be a whole number from 2 up, not {repeats!r}.")
    limits.KEPT_ESTIMATES.check(repeats * len(names), "The simulation")
    by_size, errors = [], dict[str, Exception]()
    with Executor(n_jobs, progress, cache) as executor:
        tasks = {size: setup.tasks(size, repeats) for size in sizes}
        executor.progress.foresee(sum(task.cost for own in tasks.values() for task in own))
        for size in sizes:
            parts = executor.run(tasks[size], setup, f"Sampling at n = {size:,}")
            estimates = np.concatenate([part for part, _ in parts])
            errors = {name: error for _, own in reversed(parts) for name, error in own.items()} | errors
            by_size.append(moments(estimates, target))
        warnings = executor.findings()
    if np.isnan(estimates).all():
        raise next(iter(errors.values()), InputError(f"No statistic gave a finite number at n = {sizes[-1]:,}."))
    columns = {name: np.stack([own[name] for own in by_size]) for name in by_size[0]}
    provenance = provenance_of(
        "simulate_statistic", {"statistics": _typed(setup.statistics), "distribution": distribution}, "Statistics",
        setup.seed, truth=truth, n=list(sizes) if sizes[1:] else sizes[0], repeats=repeats,
    )  # fmt: skip
    return StatisticSimulation(
        provenance=provenance,
        findings=(*_findings(names, sizes, columns, errors), *warnings),
        distribution=setup.population.name,
        truth=target,
        names=names,
        sizes=sizes,
        repeats=int(repeats),
        best=names[best_of(by_size[-1]["mse"], by_size[-1]["repeats"])],
        tied=[names[at] for at in _tied(by_size[-1])],
        columns=columns,
        estimates=estimates,
    )


def _by_name(statistics: Any) -> dict[str, Statistic]:
    if isinstance(statistics, Mapping):
        pairs = [(str(name), statistic) for name, statistic in statistics.items()]
    else:
        given = statistics if isinstance(statistics, Iterable) and not isinstance(statistics, str) else [statistics]
        names = [(one if isinstance(one, str) else getattr(one, "__name__", "<lambda>"), one) for one in given]
        pairs = [(name.replace("<lambda>", "statistic"), one) for name, one in names]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise InputError("Give one statistic or more, each with its own name, such as {'mean': np.mean}.")
    for name, statistic in pairs:
        if isinstance(statistic, str) and statistic not in STATISTICS:
            raise InputError(f"There is no statistic named {statistic!r}. {suggestion(statistic, STATISTICS)}")
        if not isinstance(statistic, str) and not callable(statistic):
            raise InputError(f"The statistic {name!r} must be a function of one sample, not {statistic!r}.")
    return {name: STATISTICS[statistic] if isinstance(statistic, str) else statistic for name, statistic in pairs}


def _typed(statistics: dict[str, Statistic]) -> list[str] | dict[str, Statistic]:
    """As they could be typed: by their names, if all have one."""
    is_named = all(STATISTICS.get(name) is statistic for name, statistic in statistics.items())
    return list(statistics) if is_named else statistics


def _true_value(truth: Any, population: Population) -> float:
    if not isinstance(truth, str):
        if not isinstance(truth, Real) or not np.isfinite(float(truth)):
            raise InputError(f"truth must be the finite number that the statistics estimate, not {truth!r}.")
        return float(truth)
    if truth not in TRUTHS:
        raise InputError(f"The truth {truth!r} is no number and no known word. {suggestion(truth, TRUTHS)}")
    if not is_univariate(population.source):
        raise InputError(f"The {truth} is known only for a SciPy distribution of one number. Give truth as a number.")
    if not np.isfinite(value := float(TRUTHS[truth](population.source))):
        raise InputError(f"{population.name} has no finite {truth}. Estimate something else, such as its median.")
    return value


def _sizes(n: Any, population: Population) -> tuple[int, ...]:
    sizes = list(islice(n, limits.VALUES.most + 1)) if isinstance(n, Iterable) and not isinstance(n, str) else [n]
    limits.VALUES.check(len(sizes), "n")
    for size in sizes or [n]:
        if not isinstance(size, Real) or not 1 <= float(size) < np.inf or size % 1:
            raise InputError(f"n must be a whole number of values in a sample, from 1 up, not {size!r}.")
        limits.SAMPLE_CELLS.check(float(size) * population.columns, "A sample")
    return tuple(sorted(set(map(int, sizes))))


def _tied(columns: dict[str, Array]) -> Array:
    margin = student(int(columns["repeats"].max()), LEVEL) * columns["excess_mse_se"] + _ROUND_OFF * columns["mse"]
    # An extreme estimate swells the standard error as much as the mean, which is no tie.
    comparable = ~columns["heavy_tails"] & (columns["failed"] == columns["failed"].min())
    is_best = np.arange(len(margin)) == best_of(columns["mse"], columns["repeats"])
    return np.flatnonzero(is_best | (comparable & (columns["excess_mse"] <= margin)))


def _findings(
    names: tuple[str, ...], sizes: tuple[int, ...], columns: dict[str, Array], errors: dict[str, Exception]
) -> Iterator[Finding]:
    for name, failed, used in zip(names, columns["failed"].sum(axis=0), columns["repeats"].sum(axis=0), strict=True):
        if failed:
            error = errors.get(name)
            cause = in_one_line(error) if error else "NaN or an infinite value"
            message = (
                f"{name!r} failed on {failed:,} of {failed + used:,} samples, which are left out of its figures. "
                f"The first cause: {cause}"
            )
            yield Finding("failed_fits", message, details={"failed": failed, "fits": failed + used, "cause": cause})
    if (heavy := columns["heavy_tails"]).any():
        marked = {names[at]: sizes[np.flatnonzero(heavy[:, at])[-1]] for at in np.flatnonzero(heavy.any(axis=0))}
        where = ", ".join(f"{name!r}" + f" up to n = {n:,}" * (len(sizes) > 1) for name, n in marked.items())
        message = (
            f"A few extreme estimates dominate the variance of {where}. It may be infinite, and neither it nor its "
            "standard error can be trusted. Go by the median and the quantiles."
        )
        yield Finding("heavy_tails", message, details={"names": list(marked)}, settled=not heavy[-1].any())
