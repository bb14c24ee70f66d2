"""Choosing the ladder's folds and rungs, within the budget."""

from numbers import Integral

import numpy as np

from biasvar.core.dataset import Dataset
from biasvar.core.losses import Task
from biasvar.core.randomness import Randomness, RandomState
from biasvar.core.splits import AnySplit, Split
from biasvar.core.target import likely_task
from biasvar.engine.fits import Fit
from biasvar.errors import InputError
from biasvar.tables.budget import BEYOND_THE_LADDER
from biasvar.tables.checking import checked_dataset
from biasvar.tables.data_record import DataRecord
from biasvar.tables.options import CV, Column, Options, Table, public_call
from biasvar.tables.plan import Plan
from biasvar.tables.splitting.folds import is_explicit, make_splits, with_implied_time
from biasvar.tables.splitting.pieces import PIECES, SMALL_TABLE, cut, piece_counts

FEWEST_ROWS, FEWEST_GROUPS = 20, 5
_LARGE_TABLE = 8_000
"""From this many rows, folds are added only until the error's interval is narrow."""
_HUGE_TABLE = 200_000
"""From this many rows there is one split, with a tenth of the rows tested."""
_FEW_OUTPUTS, _MOST_TESTED_CELLS, _FEWEST_TESTED_ROWS = 10, 1_000_000, 500
"""A diagnosis holds up to a hundred numbers for each tested row and class. With more classes than the first, the folds
test about that many rows × classes in all, and at least that many rows each."""
_MANY_FOLDS = 10
_SCORED_TRAINING_ROWS = 1_000
_SPLITS_THAT_SET_THE_RUNGS = 100


@public_call
def plan(
    X: Table,
    y: Table,
    *,
    budget: float | None = None,
    cv: CV = None,
    groups: Column = None,
    time: Column = None,
    sample_weight: Column = None,
    task: Task | None = None,
    random_state: RandomState = 0,
) -> Plan:
    """List the fits that a diagnosis needs, so that they can be made anywhere: in R, on Spark, on a GPU.

    Parameters
    ----------
    X, y : features and targets
        The plan keeps only a hash of them.
    budget : float, optional
        The most work, in fits on all the rows. 4 gives one split of the ladder, and 16 gives five folds.
    cv, groups, time, sample_weight, task, random_state
        As for `diagnose`. The plan remembers them.

    Returns
    -------
    Plan

    Examples
    --------
    >>> import numpy as np, biasvar as bv
    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.random.default_rng(0).normal(size=(2000, 2))
    >>> y = X[:, 0] ** 2
    >>> fits = bv.plan(X, y, budget=4)
    >>> found = {f.id: LinearRegression().fit(X[f.train], y[f.train]).predict(X[f.to_predict]) for f in fits}
    >>> bv.diagnose(fits.with_predictions(found), X, y).verdict
    'bias'
    """
    options = Options(budget=budget, cv=cv, task=task, random_state=random_state)
    dataset = checked_dataset(X, y, task or likely_task(y), groups=groups, time=time, sample_weight=sample_weight)
    made = ladder_plan(with_implied_time(dataset, cv), options)
    if made.own_splits and any(np.isin(fit.test, fit.train).any() for fit in made.fits if fit.pieces == 1):
        raise InputError("A split of cv tests rows that it also trains on. Give splits whose two sides share no row.")
    return made


def ladder_plan(dataset: Dataset, options: Options) -> Plan:
    """Each fold's training rows cut into 1, 2, 4 and 8 disjoint pieces, with a fit on each piece."""
    splits = _splits(dataset, options)
    counts = piece_counts(dataset, [split.train for split in splits[:_SPLITS_THAT_SET_THE_RUNGS]])
    if len(counts) < 2:
        raise InputError(f"Too few {dataset.unit} in a training set to cut it in two. Use larger training sets.")
    folds, rungs = _within_budget(splits, len(counts), dataset, options.budget)
    shortened = [f"{len(folds)} of {len(splits)} folds"] if len(folds) < len(splits) else []
    if rungs < len(counts):
        shortened.append(f"{rungs} of {len(counts)} rungs")
    return Plan(
        tuple(fit for fold in folds for fit in _fits(dataset, splits[fold], fold, counts[:rungs], options.randomness)),
        DataRecord.of(dataset),
        options.randomness.seed,
        options.budget,
        cv=int(options.cv) if isinstance(options.cv, Integral) else None,
        own_splits=is_explicit(options.cv),
        stops_early=options.cv is None and len(dataset) >= _LARGE_TABLE,
        shortened=" and ".join(shortened),
    )


def check_enough_rows(dataset: Dataset, purpose: str) -> None:
    for unit, count, fewest in (("rows", len(dataset), FEWEST_ROWS), ("groups", dataset.size(), FEWEST_GROUPS)):
        if count < fewest:
            raise InputError(f"Too few {unit}: there are {count}, and {purpose} needs {fewest}.")


def _splits(dataset: Dataset, options: Options) -> list[AnySplit]:
    check_enough_rows(dataset, "telling bias from variance")
    cv, is_huge = options.cv, len(dataset) >= _HUGE_TABLE
    # On a small table more folds bring the training sets nearer to all the rows, and show more pieces.
    affords_many = options.budget is None or options.budget >= len(PIECES) * (_MANY_FOLDS - 1) + BEYOND_THE_LADDER
    if cv is None and dataset.time is None and (is_huge or (len(dataset) <= SMALL_TABLE and affords_many)):
        cv = min(_MANY_FOLDS, dataset.unit_count())
    splits = make_splits(dataset, cv, options.randomness.rng("folds"))
    if options.cv is not None:
        return splits
    return _within_memory(splits[-1:] if is_huge else splits, dataset, options.randomness)


def _within_memory(splits: list[AnySplit], dataset: Dataset, randomness: Randomness) -> list[AnySplit]:
    """With many classes or outputs, only a random part of each fold's test rows."""
    width = dataset.y[0].size if dataset.classes is None else len(dataset.classes)
    most = max(_MOST_TESTED_CELLS // (width * len(splits)), _FEWEST_TESTED_ROWS)

    def thinned(fold: int, split: AnySplit) -> AnySplit:
        if width <= _FEW_OUTPUTS or len(split.test) <= most:
            return split
        return Split(split.train, np.sort(randomness.rng("tested rows", fold).choice(split.test, most, replace=False)))

    return [thinned(fold, split) for fold, split in enumerate(splits)]


def _within_budget(splits: list[AnySplit], rungs: int, dataset: Dataset, budget: float | None) -> tuple[list[int], int]:
    """The folds to use and how many rungs. Folds go first; with time, the earliest of them."""
    folds = list(range(len(splits)))
    if budget is None:
        return folds, rungs
    preferred = folds if dataset.time is None else folds[::-1]
    # The pieces of a rung add up to the fold's training rows.
    rung_costs = np.cumsum([len(splits[fold].train) for fold in preferred]) / len(dataset)
    if affordable := int((rungs * rung_costs <= budget + 1e-9).sum()):
        return sorted(preferred[:affordable]), rungs
    if (fewer := int(budget / rung_costs[0] + 1e-9)) < 2:
        raise InputError(
            f"A budget of {budget:g} is too small. Measuring variance takes a fit on one training set and on each of "
            f"its halves, which costs {np.ceil(200 * rung_costs[0] - 1e-6) / 100:g}. "
            "A budget of 4 gives a whole ladder."
        )
    return preferred[:1], fewer


def _fits(dataset: Dataset, split: AnySplit, fold: int, counts: list[int], randomness: Randomness) -> list[Fit]:
    rng, test = randomness.rng("pieces", fold), split.test
    seeds = iter(randomness.seeds(sum(counts), "pieces' seeds", fold))
    # The training score need not cost more than the test score does.
    enough = max(len(test), _SCORED_TRAINING_ROWS)
    fits = []
    for rung in cut(dataset, split.train, counts, rng):
        for piece, rows in enumerate(rung):
            scored = np.sort(rng.choice(rows, enough, replace=False)) if len(rows) > enough else None
            fits.append(Fit(Split(rows, test), next(seeds), scored=scored, fold=fold, pieces=len(rung), piece=piece))
    return fits
