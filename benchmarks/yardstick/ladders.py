"""The fits of a diagnosis on one sample, made once and kept."""

import numpy as np

from biasvar.estimators.references import references
from biasvar.tables.checking import checked_dataset
from biasvar.tables.splitting.folds import make_splits
from biasvar.tables.splitting.pieces import PIECES, cut
from yardstick.fitting import as_targets, fitted, predicted

_SCORED_TRAINING_ROWS, _SCORED_REFERENCE_ROWS = 500, 100


def planned(frame, y, task, draw):
    """For each fold, its test rows and, for each rung, the training rows of each piece."""
    dataset, rng = checked_dataset(frame, y, task), np.random.default_rng(draw)
    splits = make_splits(dataset, 10 if len(y) <= 1_000 else 5, rng)
    return [(split.test, cut(dataset, split.train, list(PIECES), rng)) for split in splits]


def ladder_predictions(model, X, y, classes, plan):
    """By fold, rung and piece: predictions on the test rows, some training rows, and predictions on those."""
    rng = np.random.default_rng(0)

    def piece(train, test):
        scored = rng.permutation(train)[:_SCORED_TRAINING_ROWS]
        if classes and len(np.unique(y[train])) == 1:
            both = np.tile(np.eye(classes, dtype=np.float32)[y[train[0]]], (len(test) + len(scored), 1))
        else:
            both = predicted(fitted(model, X[train], y[train], rng.integers(2**31)), X[np.r_[test, scored]], classes)
        return both[: len(test)], scored, both[len(test) :]

    # As in a diagnosis, the ladder ends where the model can no longer be fitted.
    depth = sum(len(rung[-1]) > getattr(model, "n_neighbors", 0) for rung in plan[0][1])
    return [[[piece(train, test) for train in rung] for rung in rungs[:depth]] for test, rungs in plan]


def reference_predictions(source, frame, y, plan):
    """Of each reference on the tested rows, from whole training sets and from a quarter of each.

    The former also give each fold's squared error on some training rows.
    """
    dataset, rng = checked_dataset(frame, y, source.task), np.random.default_rng(0)
    targets, found = as_targets(y, source.classes), {"whole": {}, "quarter": {}, "training_errors": {}}
    scored = [rng.permutation(sets[0][0])[:_SCORED_REFERENCE_ROWS] for _, sets in plan]

    def on(fits, rows):
        return [predicted(fit, dataset.frame.iloc[at], source.classes) for fit, at in zip(fits, rows, strict=True)]

    for part, rung in (("whole", 0), ("quarter", 2)):
        trains = [sets[rung][0] for _, sets in plan]
        for name, (model, _) in references(dataset, len(trains[0]), None).items():
            fits = [fitted(model, dataset.frame.iloc[rows], y[rows], seed) for seed, rows in enumerate(trains)]
            found[part][name] = np.vstack(on(fits, [test for test, _ in plan]))
            if part == "whole":
                misses = (made - targets[rows] for made, rows in zip(on(fits, scored), scored, strict=True))
                found["training_errors"][name] = [(miss**2).sum(axis=1).mean() for miss in misses]
    return found
