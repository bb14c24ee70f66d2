"""How often `test=` reports a shift on random splits of real tables, and how often it names a planted one.

    python benchmarks/shift.py FOLDER [--half tuning|held-out] [-v]

FOLDER holds tables as *.csv.gz, each with its target last. docs/where.md has the figures.
"""

import argparse
import warnings
from unittest import mock

import numpy as np
import pandas as pd
from where_cases import halved

import biasvar as bv

ROWS, TEST_ROWS, RANDOM_SPLITS, COPIES = 600, 400, 3, 40
FAMILIES = ("ridge", "tree", "knn")


def splits(X, y, rng):
    """(what was planted, the feature, training rows, test rows, a change of the test targets)."""
    for _ in range(RANDOM_SPLITS):
        train, test, rest = np.split(rng.permutation(len(y)), [ROWS, ROWS + TEST_ROWS])
        yield "nothing", None, train, test, None
    numbers = X.select_dtypes("number")
    feature = numbers.nunique().idxmax() if len(numbers.columns) else X.columns[0]
    # Rows are drawn with a chance that rises with that feature, which leaves its relation to the target alone.
    chances = X[feature].iloc[rest].rank(na_option="top").to_numpy() ** 1.5
    yield "feature", feature, train, rng.choice(rest, TEST_ROWS, replace=False, p=chances / chances.sum()), None
    yield "copies", None, train, np.r_[test[COPIES:], train[:COPIES]], None
    if y.dtype.kind == "f":
        yield "relation", None, train, test, lambda targets: targets + y.std() / 2
    else:
        yield (
            "relation",
            None,
            train,
            test,
            lambda targets: targets.mask(rng.random(len(targets)) < 0.3, y.iloc[train].value_counts().index[1]),
        )


def outcomes(X, y, task, family, rng):
    for planted, feature, train, test, change in splits(X, y, rng):
        known = test if task == "regression" else test[y.iloc[test].isin(y.iloc[train])]
        pair = X.iloc[known], y.iloc[known] if change is None else change(y.iloc[known])
        model = bv.model(family, y, task=task)
        result = bv.decompose(model, X.iloc[train], y.iloc[train], test=pair, task=task, cv=3, budget=10)
        found = {finding.kind: finding for finding in result.findings}
        shift = found.get("shift")
        yield {
            "planted": planted,
            "shift": bool(shift),
            "undermines": bool(shift and shift.undermines),
            "feature named": bool(shift) and feature in shift.columns,
            "relation blamed": bool(shift and shift.details["relation_moved"]),
            "copies": "test_copies" in found,
            "copies undermine": "test_copies" in found and found["test_copies"].undermines,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("-v", "--verbose", action="store_true")
    given, rng = parser.parse_args(), np.random.default_rng(0)
    # The references have no part in a shift, and would take most of the time.
    with mock.patch("biasvar.tables.references.references", return_value={}), warnings.catch_warnings(action="ignore"):
        runs = pd.DataFrame(
            {"table": name, "family": family, **outcome}
            for name, X, y, task in halved(given.folder, given.half)
            for family in FAMILIES
            for outcome in outcomes(X, y, task, family, rng)
        )
    for keys in (["planted", "table"],) * given.verbose + (["planted", "family"], ["planted"]):
        grouped = runs.groupby(keys)
        print(grouped.mean(numeric_only=True).assign(runs=grouped.size()).round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
