"""How often a diagnosis is right on samples of large real tables, and on known problems measured in the same way.

    python benchmarks/real_tables.py [--tuning] [--measure FOLDER] [--cache FOLDER]

By itself it scores the stored cases with today's inference, in seconds. `--measure` makes the cases again, from the
tables in that folder (docs/method.md names them). That needs LightGBM and CatBoost, and about half an hour of one
core unless the cache has the fits. Delete the cache's files of references after a change to the reference models.
The truths are kept from the stored cases. Without those files they are made again, which takes an hour more.
"""

import argparse
import warnings
from pathlib import Path

import pandas as pd
from yardstick import problems, random_problems, summaries
from yardstick.scoring import figures, judged


def measure(folder, cache, is_tuning):
    from yardstick import tables  # Only measuring needs the boosting libraries.

    warnings.simplefilter("ignore")
    sources = {
        "tables": [tables.Table(name, folder) for name in tables.TUNING + tables.HELD_OUT],
        "problems": [problems.KnownProblem(name) for name in problems.TUNING | problems.HELD_OUT],
        "random_problems": random_problems.TUNING,
    }
    for kind in _kinds(is_tuning):
        name, draws = _stored(kind, is_tuning), 2 if is_tuning and kind != "random_problems" else 1
        chosen, truths = (each for each in sources[kind] if each.is_tuning == is_tuning), summaries.stored_truths(name)
        summaries.save(name, [case for each in chosen for case in summaries.cases_of(each, cache, draws, truths)])


def _kinds(is_tuning):
    return ("tables", "problems", "random_problems") if is_tuning else ("tables", "problems")


def _stored(kind, is_tuning):
    return f"{kind}_{'tuning' if is_tuning else 'held_out'}"


def report(kind, is_tuning):
    cases = pd.DataFrame([judged(case) for case in summaries.load(_stored(kind, is_tuning))])
    is_quadratic = cases["loss"].isin(("squared", "brier"))
    columns = {design: figures(part) for design, part in cases[is_quadratic].groupby("design", sort=False)}
    unseen = cases[cases["model"].isin(("network", "svm")) & (cases["design"] == "all folds")]
    if len(unseen):
        columns["network and SVM"] = figures(unseen)
    print(f"{cases['source'].nunique()} {kind}\n{pd.DataFrame(columns).to_string()}")
    for loss, part in cases[~is_quadratic].groupby("loss"):
        miss, covered = part["variance_miss"].abs().mean(), part["variance_covered"].mean()
        print(f"Variance under {loss} loss, {len(part)} cases: mean miss {miss:.3f}, {covered:.1%} covered")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tuning", action="store_true", help="use the cases that the constants were fitted on")
    parser.add_argument("--measure", type=Path, metavar="FOLDER", help="of the tables, each as NAME.csv.gz")
    parser.add_argument("--cache", type=Path, default=Path(__file__).parent / ".cache")
    options = parser.parse_args()
    if options.measure:
        measure(options.measure, options.cache, options.tuning)
    for kind in _kinds(options.tuning):
        report(kind, options.tuning)


if __name__ == "__main__":
    main()
