"""Whether advice delivers in the user's metric, on held-out tables; and how near the variance is in that metric.

python benchmarks/advice.py TABLES [--models NAME ...] [--draw N]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from advice_cases import MODELS, cases
from yardstick.tables import HELD_OUT


def delivered(case, change):
    return 1 - change["after"] / case["before"]


def summarise_advice(pieces):
    """Each piece has its `metric`, its `kind`, the fields of its promised gain, and the gain that it `delivered`."""
    advice = pd.DataFrame(pieces).assign(
        worse=lambda frame: frame["delivered"] < 0,
        covered=lambda frame: frame["delivered"].between(frame["low"], frame["high"]),
    )
    figures = {"pieces": ("worse", "size"), "worse": ("worse", "sum"), "share worse": ("worse", "mean")}
    figures |= {"covered": ("covered", "mean"), "promised": ("value", "mean"), "delivered": ("delivered", "mean")}
    for by in ("metric", "kind", np.full(len(advice), "all")):
        print(advice.groupby(by).agg(**figures).round(3), end="\n\n")


def summarise_variance(found):
    shares = pd.DataFrame(case for case in found if "true_variance" in case)
    misses = (shares["variance"] - shares["true_variance"]).abs().rename("miss of the variance's share of the error")
    for by in (shares["metric"], [shares["metric"], shares["rows"]], np.full(len(shares), "all")):
        print(misses.groupby(by).agg(["size", "mean", "median"]).round(3), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", type=Path, help="the folder of large tables")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--draw", type=int, default=2, help="which sample of each table")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    found = list(cases(HELD_OUT, options.tables, options.models, [options.draw]))
    print(f"{len(found)} diagnoses")
    summarise_advice(
        {"metric": case["metric"], "kind": change["kind"], "delivered": delivered(case, change), **vars(change["gain"])}
        for case in found
        for change in case["changes"]
    )
    summarise_variance(found)
    over = sum(change["gain"].value > case["headroom"] + 1e-9 for case in found for change in case["changes"])
    print(f"{over} pieces promise more than the headroom")


if __name__ == "__main__":
    main()
