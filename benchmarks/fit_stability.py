"""Choose the tuned constants of tables/inference/instability.py, on the tuning half of stability.py's cases.

    python benchmarks/fit_stability.py FOLDER [FAMILY ...] --store DIR

For each pair of values it prints the share of rows whose variance is off by a factor of two, less the bootstrap's
share. The best pair is the one whose worst family is lowest. By default the families are those where the bootstrap
comes close.
"""

import argparse
import warnings
from itertools import product
from unittest import mock

import pandas as pd
from stability import NEW_ROWS, ROWS, cases, errors_of

import biasvar as bv
from biasvar.tables.inference import instability
from biasvar.tables.stability_result import Stability

CHOICES = {"_LOG_ODDS_WEIGHT": (0, 0.5, 1), "_NOISE_FACTOR": (0.5, 1.7, 3.5)}


def runs(folder, store, families):
    for _, family, model, X, y, truth, bootstrap, *_ in cases(folder, store, "tuning", families):
        for rows, part in {"own": slice(ROWS), "new": slice(ROWS, ROWS + NEW_ROWS)}.items():
            with mock.patch.object(Stability, "of") as result:
                bv.stability(model, X[:ROWS], y[:ROWS], X_new=X[part] if rows == "new" else None)
            reading, (resampled, *_) = result.call_args.args[:2]
            to_beat = errors_of(bootstrap[:, part].std(axis=0, ddof=1), truth[:, part])["off by 2"]
            for values in product(*CHOICES.values()):
                with mock.patch.multiple(instability, **(chosen := dict(zip(CHOICES, values, strict=True)))):
                    off = errors_of(resampled.sd(reading.scale == "probability"), truth[:, part])["off by 2"]
                yield {"family": family, "rows": rows, "excess": off - to_beat, **chosen}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("families", nargs="*", default=["linear", "lasso"])
    parser.add_argument("--store", required=True)
    given = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        frame = pd.DataFrame(runs(given.folder, given.store, given.families))
    excess = frame.pivot_table("excess", list(CHOICES), ["family", "rows"])
    print(excess.round(3).to_string())
    print(dict(zip(CHOICES, map(float, excess.max(axis=1).idxmin()), strict=True)))


if __name__ == "__main__":
    main()
