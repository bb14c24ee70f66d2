"""Fits, on the tuning tables, how a measured gain becomes a promised one, and the chance that a change does harm.

    python benchmarks/fit_advice.py TABLES

It prints the constants for src/biasvar/tables/inference/gain.py, and how the advice fares with them on these tables.
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from advice import delivered, summarise_advice
from advice_cases import MODELS, OF_CLASSES, cases
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from yardstick.tables import TUNING

from biasvar.core.estimate import LEVEL, Z
from biasvar.tables.inference.gain import FITTED, WORTHWHILE, Change, Winner

FITTED_MODELS = [name for name in MODELS if name != "forest"]
"""The forest is kept out, as a model that the constants have not seen."""
DRAWS = (0, 1)
DOUBTFUL = 5
"""Beyond this many standard errors a change does no harm, and tells nothing about those that do."""


def winners_of(found):
    for case in found:
        classifies, is_booster = case["metric"] in OF_CLASSES, case["model"].startswith("boosting")
        for change in (change for change in case["changes"] if "contest" in change):
            (losses, rivals, tested), tunes = change["contest"], change["kind"] == "tuning"
            yield {
                "winner": Winner.of(losses.astype(float), rivals[0], tested),
                "metric": case["metric"],
                "kind": change["kind"],
                "change": Change(classifies, tunes and is_booster, change["kind"] == "fewer_columns"),
                "delivered": delivered(case, change),
            }


def with_overstatement(fitted, changes):
    """By the median of what the changes that looked worthwhile failed to deliver, in standard errors."""
    winners = pd.DataFrame(list(changes["winner"])).assign(delivered=changes["delivered"].to_numpy())
    winners = winners[(winners["gain"] >= WORTHWHILE) & (winners["standard_error"] > 0)]
    optimism, shortfall = (
        part / winners["standard_error"] for part in (winners["optimism"], winners["gain"] - winners["delivered"])
    )
    line = QuantileRegressor(alpha=0).fit(optimism.to_frame(), shortfall)
    return replace(fitted, optimism_weight=line.coef_[0], shrinkage=line.intercept_)


def with_risk(fitted, changes):
    """Tuning a booster does harm too seldom to show the slope, so the other kinds lend theirs."""
    z_scores = np.array([winner.z_score(fitted) for winner in changes["winner"]])
    doubtful = (z_scores > 0) & (z_scores < DOUBTFUL)
    tunes, classifies = np.array([(change.tunes_a_booster, change.classifies) for change in changes["change"]]).T
    cues = np.c_[z_scores, tunes, classifies, tunes & classifies]
    odds = LogisticRegression().fit(cues[doubtful], changes["delivered"][doubtful] < 0)
    slope, for_tuning, *for_classes = odds.coef_[0]
    at_no_gain = odds.intercept_[0] + for_tuning
    return replace(fitted, log_odds_of_harm=at_no_gain, per_standard_error=slope, for_classes=sum(for_classes))


def advised(fitted, changes):
    return changes[[row.winner.is_advised(row.change, fitted) for row in changes.itertuples()]]


def with_widths(fitted, changes):
    """From the changes that would be listed if the test rows were the only source of error."""
    misses = {"training_set_factor": [], "factor_for_selection": []}
    for row in advised(replace(fitted, **dict.fromkeys(misses, 1)), changes).itertuples():
        miss = abs(row.delivered - row.winner.expected_gain(fitted)) / max(row.winner.standard_error, 1e-12)
        misses["factor_for_selection" if row.change.selects_features else "training_set_factor"].append(miss)
    return replace(fitted, **{name: np.quantile(each, LEVEL) / Z for name, each in misses.items()})


def with_more_rows(fitted, found):
    """The forecast is normal in the log of what is left of the error."""
    gains = [
        (delivered(case, change), change["gain"].value, change["gain"].low)
        for case in found
        for change in case["changes"]
        if change["kind"] == "more_rows" and case["metric"] in OF_CLASSES
    ]
    left, forecast, at_most = np.log(np.maximum(1 - np.array(gains).T, 1e-9))
    return replace(fitted, factor_for_more_rows=np.quantile(np.abs(left - forecast) / (at_most - forecast), LEVEL))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", type=Path, help="the folder of large tables")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=FITTED_MODELS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    found = list(cases(TUNING, options.tables, options.models, DRAWS))
    changes, fitted = pd.DataFrame(winners_of(found)), with_more_rows(FITTED, found)
    for step in (with_overstatement, with_risk, with_widths):
        fitted = step(fitted, changes)
    print(*(f"{name}: float = {value:.3g}" for name, value in vars(fitted).items()), sep="\n", end="\n\n")
    listed = advised(fitted, changes).to_dict("records")
    summarise_advice(change | vars(change["winner"].expected(change["change"], fitted)) for change in listed)


if __name__ == "__main__":
    main()
