"""How well `forecast` carries on real learning curves.

    python benchmarks/forecast.py lcdb_curves.csv

The file has the columns openmlid, learner, size_train and valid_acc, from the Learning Curve Database (Mohr,
Viering, Loog and van Rijn, ECML 2022). Each curve's last point is forecast from those at up to an eighth of its
size. The constants were fitted on the data sets with even ids, so the odd ones are the test.
"""

import sys

import pandas as pd

import biasvar as bv


def misses(curves):
    for (dataset, _), curve in curves.sort_values("size_train").groupby(["openmlid", "learner"]):
        size, score = curve["size_train"].iloc[-1], curve["valid_acc"].iloc[-1]
        known = curve[curve["size_train"] <= size / 8]
        if len(known) >= 5:
            forecast = bv.forecast(known["size_train"], known["valid_acc"], size, scoring="accuracy")
            yield {
                "part": "held out" if dataset % 2 else "tuning",
                "ours": abs(forecast.value - score),
                "last": abs(known["valid_acc"].iloc[-1] - score),
                "covered": forecast.low <= score <= forecast.high,
            }


if __name__ == "__main__":
    for part, table in pd.DataFrame(misses(pd.read_csv(sys.argv[1]))).groupby("part"):
        ratio, covered = table["ours"].mean() / table["last"].mean(), table["covered"].mean()
        print(f"{part}: {len(table)} curves, miss {ratio:.3f} of the last value's, {covered:.1%} covered")
