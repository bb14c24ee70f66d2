"""Each case as a few numbers: what a diagnosis measured, and what is true. They hold no row of any table."""

import gzip
import json
from collections import defaultdict
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np

from biasvar.core.estimate import HeldOutRows
from biasvar.core.losses import decided, loss_named
from biasvar.estimators.references import LINEAR
from biasvar.tables.inference.curve_shape import CurveShape, PowerLaw
from biasvar.tables.inference.ladder import Ladder, LadderSummary, Rung, imbalance_of
from biasvar.tables.inference.noise import Blend, BlendSummary, OutOfFold
from biasvar.tables.splitting.pieces import is_spare
from yardstick.fitting import as_targets, cached
from yardstick.ladders import ladder_predictions, planned, reference_predictions

STORED = Path(__file__).parent / "stored"
DESIGNS = {"all folds": (None, 4), "two folds": (2, 4), "one split": (1, 4), "one split, two rungs": (1, 2)}
"""The folds and rungs that are used, as smaller budgets leave them."""
_KINDS = {"ladder": LadderSummary, "blend": BlendSummary, "shape": CurveShape, "power_law": PowerLaw}


def cases_of(source, cache, draws, known_truths):
    """Every model at every size. Fits that the cache lacks are made, and kept there."""
    folder = cache / source.name
    for n, draw in product(source.sizes, range(draws)):
        frame, X, y = source.sample(n, draw)
        plan = cached(folder / f"plan {n} {draw}.pkl", planned, frame, y, source.task, draw)
        references = cached(folder / f"references {n} {draw}.pkl", reference_predictions, source, frame, y, plan)
        targets = as_targets(y, source.classes)
        for name, model in source.models(n).items():
            path = folder / f"ladder {name} {n} {draw}.pkl"
            ladder = cached(path, ladder_predictions, model, X, y, source.classes, plan)
            gives_classes = bool(source.classes) and not hasattr(model, "predict_proba")
            is_weighted = getattr(model, "class_weight", None) is not None
            truths = known_truths.get((source.name, n, name)) or source.truths(name, n, folder, gives_classes)
            for loss_name, truth in truths.items():
                loss = loss_named(loss_name, source.task)
                for design, (folds, rungs) in DESIGNS.items():
                    used = _without_spare_pieces([fold[:rungs] for fold in ladder[:folds]], loss, n)
                    hard = gives_classes or loss.hard
                    measured = _measured(loss, targets, plan[:folds], used, references, hard, is_weighted)
                    labels = {"source": source.name, "n": n, "model": name, "loss": loss.name, "design": design}
                    yield labels | {"truth": truth} | measured
                    if not loss.quadratic:
                        break


def _without_spare_pieces(ladder, loss, n):
    def needed(rung):
        return [made for piece, made in enumerate(rung) if not is_spare(len(rung), piece, loss, n)]

    return [ladder[0], *([needed(rung) for rung in fold] for fold in ladder[1:])]


def stored_truths(name):
    """By source, size and model, and then by loss. They are the costly part of a case, and no estimate changes them."""
    truths = defaultdict(dict)
    for record in _records(name) if _path(name).exists() else ():
        truths[record["source"], record["n"], record["model"]][record["loss"]] = record["truth"]
    return truths


def _measured(loss, targets, plan, predictions, references, hard, is_weighted):
    rows = np.concatenate([test for test, _ in plan])
    whole, halves = (_rung(loss, targets, plan, predictions, rung) for rung in (0, 1))
    finer = (_rung(loss, targets, plan, predictions, rung, halves) for rung in range(2, len(predictions[0])))
    rungs = (whole, halves, *finer)
    ladder = Ladder(
        loss,
        rungs,
        HeldOutRows.of(rows),
        np.repeat(np.arange(len(plan)), [len(test) for test, _ in plan]),
        len(targets),
    )

    def with_constant(models, rung):
        constant = np.vstack([np.tile(targets[sets[rung][0]].mean(axis=0), (len(test), 1)) for test, sets in plan])
        return np.array([constant, *(each[: len(rows)] for each in models.values())], dtype=float)

    whole = with_constant(references["whole"], 0)
    training_errors = [np.mean(by_fold[: len(plan)]) for by_fold in references["training_errors"].values()]
    found = OutOfFold(
        targets[rows],
        own=np.vstack([fold[0][0][0] for fold in predictions]).astype(float),
        references=whole,
        training_ratios=np.r_[1, np.array(training_errors) / ((whole[1:] - targets[rows]) ** 2).sum(2).mean(1)],
        is_linear=np.array([False, *(name == LINEAR for name in references["whole"])]),
        training_rows=rungs[0].size,
        on_quarters=with_constant(references["quarter"], 2),
        hard=hard,
        single_losses=list(loss.divergence(targets[rows], decided(whole[1:], hard))),
    )
    imbalance = imbalance_of(targets[rows], ladder.held_out) if is_weighted else 0
    return {"ladder": asdict(LadderSummary.of(ladder, imbalance)), "blend": asdict(Blend.of(ladder, found).summary)}


def _rung(loss, targets, plan, predictions, rung, halves=None):
    folds = [
        (loss, targets[test], np.array([on_test for on_test, _, _ in fold[rung]], dtype=float))
        for (test, _), fold in zip(plan, predictions, strict=True)
    ]
    test_error = np.mean([loss.divergence(*fold[1:]).mean() for fold in folds])
    training_error = np.mean(
        [np.mean([loss.divergence(targets[rows], made).mean() for _, rows, made in fold[rung]]) for fold in predictions]
    )
    size = np.mean([len(train) for _, sets in plan for train in sets[rung]])
    return Rung.of(2**rung, float(size), training_error / test_error if test_error > 0 else 1.0, folds, halves)


def save(name, records):
    rounded = json.loads(json.dumps(list(records)), parse_float=lambda text: float(f"{float(text):.5g}"))
    STORED.mkdir(exist_ok=True)
    _path(name).write_bytes(gzip.compress(json.dumps(rounded).encode(), mtime=0))


def load(name):
    return [
        {key: _KINDS[key](**value) if key in _KINDS else value for key, value in record.items()}
        for record in _records(name)
    ]


def _records(name):
    return json.loads(gzip.decompress(_path(name).read_bytes()))


def _path(name):
    return STORED / f"{name}.json.gz"
