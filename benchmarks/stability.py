"""`bv.stability` and 100 bootstrap refits, each against the truth from independent training sets.

    python benchmarks/stability.py FOLDER [FAMILY ...] [--half tuning|held-out] [--store DIR] [-v]

FOLDER holds large tables as *.csv.gz, each with its target last. docs/where.md has the figures. The truth and the
bootstrap are kept in the store, so that a second run makes only the fits of `stability`.
"""

import argparse
import pickle
import tempfile
import time
import warnings
import zlib
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from where_cases import halved

import biasvar as bv

ROWS, NEW_ROWS, TRUE_SETS, REFITS = 400, 200, 80, 100
FAMILIES = {
    "linear": {},
    "lasso": {},
    "knn": {},
    "tree": {},
    "svm": {},
    "forest": {"n_estimators": 20},
    "boosting": {"max_iter": 25, "learning_rate": 0.2},
    "mlp": {"hidden_layer_sizes": (16,), "max_iter": 40},
}
SLOW = ("forest", "boosting", "mlp")
"""These run on every second table."""
BY_ROW = ("linear", "knn", "tree")
ROUND_OFF = 1e-4
"""Variances below this share of the table's mean variance count as equal."""


def fitted(model, X, y, seed):
    model = clone(model)
    return model.set_params(**{name: seed for name in model.get_params() if name.endswith("random_state")}).fit(X, y)


def responses(model, X):
    if not is_classifier(model):
        return model.predict(X)
    return model.predict_proba(X)[:, 1] if hasattr(model, "predict_proba") else model.decision_function(X)


def rivals(model, X, y, rng):
    """Predictions for the table's rows and then the new ones, by the truth and the bootstrap, with its times."""
    wanted = X[: ROWS + NEW_ROWS]
    independent = (rng.choice(np.arange(len(wanted), len(X)), ROWS, replace=False) for _ in range(TRUE_SETS))
    truth = [responses(fitted(model, X[rows], y[rows], seed), wanted) for seed, rows in enumerate(independent)]
    resamples, start = rng.integers(ROWS, size=(REFITS, ROWS)), time.process_time()
    models = [fitted(model, X[rows], y[rows], seed) for seed, rows in enumerate(resamples)]
    fitting, bootstrap, seconds = time.process_time() - start, [], {}
    for rows, part in {"own": wanted[:ROWS], "new": wanted[ROWS:]}.items():
        start = time.process_time()
        bootstrap.append([responses(each, part) for each in models])
        seconds[rows] = fitting + time.process_time() - start
    return np.array(truth), np.hstack(bootstrap), resamples, seconds


def cases(folder, store, half, families):
    """Classes are made two, the commonest against the rest. The features are encoded once, to save time."""
    Path(store).mkdir(exist_ok=True)
    for number, (name, whole, target, task) in enumerate(halved(folder, half)):
        order = np.random.default_rng(zlib.crc32(name.encode())).permutation(len(target))[:20_000]
        y = (target if task == "regression" else target == target.mode()[0]).to_numpy()[order]
        X = bv.model("boosting", y, task=task)[0].fit_transform(whole.iloc[order], y)
        for family in families:
            if family in SLOW and number % 2:
                continue
            model, path = (
                bv.model(family, y, task=task, **FAMILIES[family])[-1],
                Path(store) / f"{name}.{family}.pickle",
            )
            if not path.exists():
                path.write_bytes(pickle.dumps(rivals(model, X, y, np.random.default_rng(number))))
            yield name, family, model, X, y, *pickle.loads(path.read_bytes())


def errors_of(sd, truth):
    variance = truth.var(axis=0, ddof=1)
    floor = ROUND_OFF * variance.mean()
    ratios = np.abs(np.log2(np.maximum(sd**2, floor) / np.maximum(variance, floor)))
    return {
        "off by 2": np.mean(ratios > 1),
        "sd error": np.abs(sd - np.sqrt(variance)).mean() / np.sqrt(variance).mean(),
    }


def scores(sd, flip, low, high, truth, true_flip):
    return errors_of(sd, truth) | {
        "flip error": np.sqrt(np.mean((flip - true_flip) ** 2)),
        "flip total": flip.mean() - true_flip.mean(),
        "covered": np.mean((low <= truth) & (truth <= high)),
    }


def compared(frame, threshold, truth, rivals):
    """`rivals` are bootstrap predictions by name, with NaN for those that do not count."""
    decision = frame["prediction"].to_numpy() > threshold
    true_flip = np.mean((truth > threshold) != decision, axis=0)
    yield "stability", scores(*frame[["sd", "flip", "low", "high"]].to_numpy().T, truth, true_flip)
    for name, refits in rivals.items():
        flip = np.nanmean(np.where(np.isnan(refits), np.nan, (refits > threshold) != decision), axis=0)
        ends = np.nanquantile(refits, [0.05, 0.95], axis=0)
        yield name, scores(np.nanstd(refits, axis=0, ddof=1), flip, *ends, truth, true_flip)


def threshold_for(model, y):
    """One that parts the rows: the median of a quantity, the share of a class, or a score of zero."""
    return float(np.median(y) + 1e-6 if y.dtype != bool else y.mean() if hasattr(model, "predict_proba") else 0)


def runs(folder, store, half, families):
    for name, family, model, X, y, truth, bootstrap, resamples, seconds in cases(folder, store, half, families):
        threshold, own, new = threshold_for(model, y), slice(ROWS), slice(ROWS, ROWS + NEW_ROWS)
        in_bag = np.array([np.bincount(rows, minlength=ROWS) > 0 for rows in resamples])
        for rows, part, others in (
            ("own", own, {"out of bag": np.where(in_bag, np.nan, bootstrap[:, own])}),
            ("new", new, {}),
        ):
            start = time.process_time()
            found = bv.stability(model, X[own], y[own], X_new=X[new] if rows == "new" else None, threshold=threshold)
            cost = (time.process_time() - start) / seconds[rows]
            rivalling = {"bootstrap": bootstrap[:, part], **others}
            for method, figures in compared(found.to_frame(), threshold, truth[:, part], rivalling):
                timed = {"time": cost} if method == "stability" else {}
                yield {"table": name, "family": family, "rows": rows, "method": method, **figures, **timed}
        if family in BY_ROW:
            yield {"table": name, "family": family, "rows": "own", "method": "by_row", **by_row(model, X, y, truth)}


def by_row(model, X, y, truth):
    """The variance that a decomposition gives each row for nothing. The references have no part in it."""
    with mock.patch("biasvar.tables.references.references", return_value={}):
        terms = bv.decompose(model, X[:ROWS], y[:ROWS], cv=5, loss="brier" if y.dtype == bool else "squared")
    return errors_of(np.sqrt(terms.by_row()["variance"].to_numpy()), truth[:, :ROWS])


def report(frame, verbose=False):
    if verbose:
        print(frame.to_string(float_format="{:.3f}".format))
    for keys in (["rows", "family", "method"], ["rows", "method"]):
        grouped = frame.drop(columns=list({"table", "family"} - {*keys})).groupby(keys)
        print(grouped.mean().assign(runs=grouped.size()).round(3).to_string(na_rep=""), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--store")
    parser.add_argument("-v", "--verbose", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        report(pd.DataFrame(runs(given.folder, given.store or scratch, given.half, given.families)), given.verbose)


if __name__ == "__main__":
    main()
