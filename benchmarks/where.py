"""Segments, missed effects and suspect labels, on real tables with planted faults.

    python benchmarks/where.py FOLDER [segments] [missed] [labels] [cost] [--half tuning|held-out] [--store DIR] [-v]

FOLDER holds tables as *.csv.gz, each with its target last. docs/where.md has the figures, which are from the held-out
half. Each case's predictions are kept in the store, so that a second run fits no model.
"""

import argparse
import tempfile
import time
import tracemalloc
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
from leaks import subsample, tables
from sklearn.metrics import average_precision_score
from where_cases import cases

import biasvar as bv
from biasvar.tables.locating.locate import locate
from biasvar.tables.locating.missed import find_missed
from biasvar.tables.locating.segments import find_segments
from biasvar.tables.locating.suspect_labels import check_labels, label_noise

COST_ROWS = {"california": 400, "magic": 1500, "letter": 1500, "hotel_rates": 5000, "diamonds": 20_000}
MEMORY_ROWS = (20_000, 80_000, 320_000)
SHUFFLES = 3
LEAST_OVERLAP = 0.5
"""A segment is the planted one if their intersection is this share of their union."""
LEAST_RATIO = 2
"""A planted fault has taken if the model's error in its segment is this many times that on the other rows."""
NEAR_COPY = 0.95
"""The rank correlation from which one column is as good an answer as another."""


def segments(case):
    found, inside = find_segments(case.residuals, None, np.random.default_rng(0)), case.truth
    seen = "; ".join(f"{one.description} ({one.cause})" for one in found[:2])
    if case.fault == "even":
        reported = {"false segment" if has_even_error(case) else "any segment": bool(found)}
        return {**reported, "false, shuffled": false_when_shuffled(case.residuals), "seen": seen}
    mask = found[0].mask(case.dataset.X) if found else ~inside
    overlap = (mask & inside).sum() / (mask | inside).sum()
    first = overlap >= LEAST_OVERLAP
    right, losses = first and found[0].cause == case.fault, case.residuals.losses(case.residuals.own)
    took = losses[inside[case.residuals.rows]].mean() >= LEAST_RATIO * losses[~inside[case.residuals.rows]].mean()
    return {"first": first, "with its cause": right, "took": took, "if it took": right if took else None, "seen": seen}


def has_even_error(case):
    """Neighbours and trees fit a linear truth worse at its edges, so their segments there are real."""
    return case.family == "linear" or case.dataset.classes is not None


def false_when_shuffled(residuals):
    """With the features shuffled among the rows, no rule can have more error but by chance."""
    rng = np.random.default_rng(0)
    orders = (rng.permutation(len(residuals)) for _ in range(SHUFFLES))
    shuffled = (replace(residuals, features=residuals.at(order).features) for order in orders)
    return np.mean([bool(find_segments(each, None, rng)) for each in shuffled])


def missed(case):
    found = find_missed(case.residuals, [])
    seen = "; ".join(f"{' × '.join(one.columns)} {one.gain.value:.2f}" for one in found)
    if case.fault == "even":  # Only the linear model has the truth within its reach.
        return {"false effect": bool(found), "seen": seen} if case.family == "linear" else None
    hits = [set(one.columns) == case.truth for one in found]
    as_good = bool(found) and are_near_copies(found[0].columns, case.truth, case.dataset.X)
    return {
        "first": any(hits[:1]),
        "or its copy": as_good,
        "listed": any(hits),
        "seen": f"{sorted(case.truth)}: {seen}",
    }


def are_near_copies(named, planted, X):
    alike = X[list({*named, *planted})].corr("spearman", numeric_only=True).abs() >= NEAR_COPY
    alike = alike.reindex(index=list(named), columns=list(planted), fill_value=False)
    return len(named) == len(planted) and alike.any(axis=0).all() and alike.any(axis=1).all()


def has_known_labels(case):
    return not (case.fault == "even" and case.dataset.classes is not None)  # Those are flipped too.


def places_in(check, rows):
    """A score for each row that falls down the list, and is 0 off it."""
    places = np.zeros(rows)
    if check:
        places[list(check.rows)] = np.arange(len(check.rows), 0, -1)
    return places


def labels(case):
    """Average precision. Rows that a list leaves out share the last place. cleanlab gets the same predictions."""
    from cleanlab import filter, rank
    from cleanlab.regression import rank as regression_rank

    residuals, dataset = case.residuals, case.dataset
    if not has_known_labels(case):
        return None
    check = check_labels(residuals, dataset)
    listed = {"listed": bool(check), "advised": bool(check and check.are_many), "seen": check and check.likely}
    if case.truth is None:
        return listed
    ours = places_in(check, len(case.truth))
    wrong, y = case.truth[residuals.rows], dataset.y[residuals.rows]
    best = min(residuals.others, key=lambda other: residuals.losses(other).mean())
    scores = {"our list": ours[residuals.rows], "our ranking": label_noise(residuals).chances}
    for name, predictions in {"own": residuals.own, "best": best}.items():
        if dataset.classes is None:
            scores[f"cleanlab, {name}"] = 1 - regression_rank.get_label_quality_scores(y, predictions[:, 0])
        else:
            scores[f"cleanlab, {name}"] = doubt = 1 - rank.get_label_quality_scores(y, predictions)
            scores[f"its list, {name}"] = doubt * filter.find_label_issues(y, predictions, n_jobs=1)
    precisions = {name: average_precision_score(wrong, score) for name, score in scores.items()}
    where_listed = {"listed: ours": precisions["our list"], "listed: best": precisions["cleanlab, best"]}
    return precisions | (where_listed if check else {}) | listed


def timed_diagnosis(X, y, task, **options):
    """Its processor time with a linear model, which is the cheapest, and the arguments that it located by."""
    with mock.patch("biasvar.tables.diagnosis_result.locate", wraps=locate) as spy:
        start = time.process_time()
        bv.diagnose(bv.model("linear", y, task=task), X, y, task=task, n_jobs=1, **options)
    return time.process_time() - start, spy.call_args.args


def cost(folder):
    """The processor time that locating adds to a default diagnosis, and its peak of memory as the rows grow."""
    for name, whole, target, task in tables(folder):
        if name in COST_ROWS:
            in_all, arguments = timed_diagnosis(
                *subsample(whole, target, COST_ROWS[name], np.random.default_rng(0)), task
            )
            start = time.process_time()
            locate(*arguments)
            seconds = time.process_time() - start
            print(f"{name}, {COST_ROWS[name]:,} rows: {seconds:.2f} s adds {seconds / (in_all - seconds):.0%}")
    for rows in MEMORY_ROWS:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(rows, 10))
        y = X[:, 0] * X[:, 1] + rng.standard_t(2, rows) * (1 + 2 * (X[:, 2] > 1))
        with mock.patch("biasvar.tables.references.references", return_value={}):
            _, arguments = timed_diagnosis(X, y, "regression", cv=2, budget=4)
        tracemalloc.start()
        locate(*arguments)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{rows:,} rows of 10 features: a peak of {peak / 1e6:.0f} MB, {peak / rows:.0f} bytes a row")


PARTS = {
    "segments": (segments, ("noise", "bias", "variance", "even")),
    "missed": (missed, ("curve", "interaction", "even")),
    "labels": (labels, ("flipped", "drawn", "even", "as given")),
}


def runs_of(judge, all_cases):
    return pd.DataFrame(
        {"table": case.table, "task": case.dataset.task, "fault": case.fault, "family": case.family, **figures}
        for case in all_cases
        if (figures := judge(case))
    )


def report(runs):
    for keys in (["fault", "family"], ["fault", "task"], ["fault"]):
        grouped = runs.set_index(keys).drop(columns=["table", "task", "family", "seen"], errors="ignore")
        grouped = grouped.astype(float).groupby(keys)
        print(grouped.mean().assign(runs=grouped.size()).round(3).to_string(na_rep=""), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("parts", nargs="*", default=[*PARTS, "cost"])
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--draws", type=int, default=2, help="How often each fault is planted in each table.")
    parser.add_argument("--store")
    parser.add_argument("-v", "--verbose", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in given.parts:
            if part == "cost":
                cost(given.folder)
                continue
            judge, faults = PARTS[part]
            runs = runs_of(judge, cases(given.folder, given.store or scratch, faults, given.half, given.draws))
            if given.verbose:
                print(runs.to_string(float_format="{:.2f}".format))
            report(runs)


if __name__ == "__main__":
    main()
