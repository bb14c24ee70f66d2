"""From the predictions of a plan's fits to the rungs that the statistics take. Nothing is fitted here."""

from itertools import chain

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.core.losses import Loss
from biasvar.engine.fits import PARTS
from biasvar.engine.predictions import Predictions
from biasvar.tables.criterion import Criterion
from biasvar.tables.held_out import fold_of_row, loss_on, tested_rows
from biasvar.tables.inference.ladder import Ladder, Rung, row_terms

_NARROW = 0.025
"""Half the error's interval, as a share of the error, at which no more folds are needed."""


def usable_rungs(ladder: Predictions) -> dict[int, list[list[int]]]:
    """By the count of pieces: for each usable fold, the positions of the fits that ran.

    A fold is usable if its full-size fit and both halves ran. A finer rung is, if one of its pieces ran in every
    usable fold and two in some fold, and so in the rungs above it.
    """
    folds: dict[int, dict[int, list[int]]] = {}
    for position in np.flatnonzero(ladder.ran[0]).tolist():
        fit = ladder.fits[position]
        folds.setdefault(fit.fold, {}).setdefault(fit.pieces, []).append(position)
    usable = [fold for fold in folds.values() if 1 in fold and len(fold.get(2, ())) == 2]
    rungs = {}
    for pieces in sorted({fit.pieces for fit in ladder.fits}):
        counts = [len(fold.get(pieces, ())) for fold in usable]
        if usable and (min(counts) == 0 or max(counts) < min(pieces, 2)):
            break
        rungs[pieces] = [fold[pieces] for fold in usable]
    return rungs


def full_size_fits(ladder: Predictions) -> Predictions:
    return ladder.select([position for (position,) in usable_rungs(ladder)[1]])


def is_precise(dataset: Dataset, ladder: Predictions, criterion: Criterion) -> bool:
    """Whether two or more folds give the error so closely that more would add little."""
    full_size = full_size_fits(ladder)
    if len(full_size.fits) < 2:
        return False
    error = tested_rows(dataset, full_size.test_rows).estimate(criterion.terms.distances(dataset, full_size)[0])
    return error.half_width <= _NARROW * error.value


def by_rung(ladder: Predictions, values: Array) -> Array:
    """From a last axis of fits to rungs × folds, averaged over the pieces."""
    rungs = usable_rungs(ladder).values()
    return np.stack([np.stack([values[..., ran].mean(axis=-1) for ran in folds], axis=-1) for folds in rungs], axis=-2)


def ladder_of(dataset: Dataset, ladder: Predictions, criterion: Criterion) -> Ladder:
    loss, full_size = criterion.loss, full_size_fits(ladder)
    mean_scores = criterion.terms.distance(
        _mean_of_known(by_rung(ladder, ladder.scores[:, criterion.position_of(criterion.loss_scorer), 0]))
    )
    scores = zip(mean_scores[PARTS.index("train")], mean_scores[PARTS.index("test")], strict=True)
    rungs: list[Rung] = []
    for (pieces, folds), (training, test) in zip(usable_rungs(ladder).items(), scores, strict=True):
        by_fold = [
            (
                loss_on(loss, dataset, [whole]),
                dataset.targets(whole.test),
                np.concatenate([ladder.outputs[at] for at in ran]),
            )
            for whole, ran in zip(full_size.fits, folds, strict=True)
        ]
        size = float(np.mean([np.mean([dataset.size(ladder.fits[at].train) for at in ran]) for ran in folds]))
        training_ratio = max(float(training / test), 0) if test > 0 and np.isfinite(training) else 1.0
        rungs.append(Rung.of(pieces, size, training_ratio, by_fold, halves=rungs[1] if pieces > 2 else None))
    held_out, fits = tested_rows(dataset, full_size.test_rows), full_size.fits
    return Ladder(loss_on(loss, dataset, fits), tuple(rungs), held_out, fold_of_row(fits), dataset.size())


def variance_among_fits(dataset: Dataset, ladder: Predictions, loss: Loss) -> tuple[Array, Array]:
    """Each tested row's, among all the fits of its fold, and its degrees of freedom. For a quadratic loss.

    The fits overlap and differ in size, so this says only which rows vary most.
    """
    by_fold = [list(chain(*fold)) for fold in zip(*usable_rungs(ladder).values(), strict=True)]
    variances, degrees = [], []
    for ran in by_fold:
        made = np.concatenate([ladder.outputs[at] for at in ran])
        variances.append(row_terms(loss, dataset.targets(ladder.fits[ran[0]].test), made)[1])
        degrees.append(np.full(made.shape[1], len(ran) - 1))
    return np.concatenate(variances), np.concatenate(degrees)


def _mean_of_known(scores: Array) -> Array:
    """Over the folds. A metric such as AUC has no score in a fold that lacks a class."""
    known = np.isfinite(scores)
    return np.asarray(np.where(known, scores, 0).sum(axis=-1) / known.sum(axis=-1))
