"""Fit every constant of the inference to the stored tuning cases, and write them into the package.

    python benchmarks/fit_constants.py [--dry-run] [--ablate]

It fits no model, and never reads a held-out case. `--ablate` shows what each term is worth: the miss with it
and without it, the other constants being refitted, in cross-validation over the tables, problems and data sets.
"""

import argparse
import math
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import brentq, least_squares, minimize
from yardstick.curves import extrapolation_of
from yardstick.scoring import terms_of, true_values
from yardstick.summaries import load

from biasvar.core.estimate import LEVEL, Z
from biasvar.tables.inference import constants

_ROUNDING = 0.01
"""Misses are made as small as can be in absolute value, smoothed below this."""
_FOLDS = 3
_WITHOUT = {"RIGIDITY_POWER": 1e3, "USUAL_HEADROOM": 1}
"""The value that takes a term out, where that is not 0."""


@dataclass(frozen=True)
class Group:
    """Cases that together count as much as any other group, and how one of them misses."""

    cases: list
    miss: Callable


def assign(names, values):
    for name, value in zip(names, values, strict=True):
        setattr(constants, name, float(value))


def current(names):
    return [getattr(constants, name) for name in names]


def misses(groups):
    return np.array([group.miss(case) for group in groups for case in group.cases])


def weights(groups):
    return np.concatenate([np.full(len(group.cases), 1 / len(group.cases)) for group in groups])


def fit_values(names, groups):
    """Least absolute misses."""
    roots = np.sqrt(weights(groups))

    def residuals(values):
        assign(names, values)
        missed = misses(groups)
        return roots * missed / (missed**2 + _ROUNDING**2) ** 0.25

    start = np.maximum(current(names), 0.01)
    assign(names, least_squares(residuals, start, bounds=(0, np.inf), x_scale=start, ftol=1e-3, diff_step=1e-3).x)


def fit_widths(names, groups):
    """The least interval score (Gneiting and Raftery, JASA 2007). Here a miss is (truth − low, high − truth)."""
    by_case = weights(groups)

    def score(logs):
        assign(names, np.exp(logs))
        margins = misses(groups)
        return by_case @ (margins.sum(axis=1) + 2 / (1 - LEVEL) * np.maximum(-margins, 0).sum(axis=1))

    start = np.log(current(names))
    simplex = np.vstack([start, start + 0.3 * np.eye(len(start))])
    options = {"initial_simplex": simplex, "xatol": 0.15, "fatol": 3e-3}
    assign(names, np.exp(minimize(score, start, method="Nelder-Mead", options=options).x))


def scale_to_cover(names, groups):
    """The interval score leans on the largest misses, so scale the widths until they cover at their level."""
    by_case, start = weights(groups), np.array(current(names))

    def shortfall(factor):
        assign(names, factor * start)
        is_within = misses(groups) >= 0
        level = 1 - (1 - LEVEL) / 2 * is_within.shape[1]  # Each end that is judged may fail by its half.
        return level - np.average(is_within.all(axis=1), weights=by_case)

    assign(names, start * brentq(shortfall, 0.3, 8, xtol=0.02))


def curve_miss(with_training):
    return lambda curve: (
        curve["error"] * extrapolation_of(curve, with_training).ratio(curve["times"]) - curve["later_error"]
    )


def curve_margin(upwards):
    """By how much the truth lies within one end of the interval."""

    def of_curve(curve):
        extrapolation, times = extrapolation_of(curve), curve["times"]
        end = (
            curve["error"]
            * extrapolation.ratio(times)
            * math.exp((1 if upwards else -1) * Z * extrapolation.sd(1, times, upwards))
        )
        return (end - curve["later_error"] if upwards else curve["later_error"] - end,)

    return of_curve


def gain_miss(case):
    return terms_of(case).more_data.value - true_values(case["truth"])["more_data"]


def share_miss(term):
    """Between the miss in the share and the miss in its log, so that small terms, which decide verdicts, count too."""

    def of_case(case):
        true = true_values(case["truth"])
        estimate, share = float(getattr(terms_of(case).shares, term)), true[term] / true["error"]
        return (estimate - share) / math.sqrt(abs(estimate) + abs(share) + _ROUNDING)

    return of_case


def margins(name):
    def of_case(case):
        terms, true = terms_of(case), true_values(case["truth"])[name]
        estimate, unit = getattr(terms, name), 1 if name in ("more_data", "headroom") else terms.error.value or 1
        return (true - estimate.low) / unit, (estimate.high - true) / unit

    return of_case


def stages():
    """In order: the way to fit, the constants, and the cases."""
    sources = load("tables_tuning"), load("problems_tuning") + load("random_problems_tuning")
    curves = load("curves_lcdb_tuning"), load("curves_lcdb11_tuning")

    def diagnoses(miss, designs=("all folds",), losses=("squared", "brier")):
        chosen = ([case for case in cases if case["design"] in designs and case["loss"] in losses] for cases in sources)
        return [Group(cases, miss) for cases in chosen if cases]

    def on_curves(miss):
        return [Group(cases, miss) for cases in curves]

    both = ("all folds", "one split")
    forecast = "SLOPE_WEIGHT SLOPE_SHRINKAGE TRAINING_SLOPE_WEIGHT GAP_WEIGHT SATURATION_DAMPING CURVATURE_DAMPING"
    forecast_sd = "FORECAST_SD_OF_CHANGE FORECAST_SD_OF_SLOPE"
    return [
        (fit_values, "RIGIDITY_POWER SATURATION_WEIGHT PARTIAL_FIT_WEIGHT", diagnoses(share_miss("variance"))),
        (fit_values, "SUITED_EXCESS MISFIT_EXCESS", diagnoses(share_miss("bias2"))),
        (
            fit_values,
            f"{forecast} OFFSET_WEIGHT USUAL_HEADROOM USUAL_REFERENCE_FALL",
            diagnoses(gain_miss) + on_curves(curve_miss(True)),
        ),
        (fit_values, "USUAL_TRAINING_RATIO", on_curves(curve_miss(False))),
        (scale_to_cover, "TRAINING_SET_FACTOR", diagnoses(margins("error"), both)),
        (fit_widths, forecast_sd, diagnoses(margins("more_data"), both)),
        (scale_to_cover, forecast_sd, diagnoses(margins("more_data"), both)),
        (fit_widths, "FORECAST_SD_OF_BARE_CURVE", on_curves(curve_margin(upwards=False))),
        (scale_to_cover, "BARE_CURVE_UPWARD_FACTOR", on_curves(curve_margin(upwards=True))),
        (fit_widths, "VARIANCE_SD VARIANCE_SD_OF_PIECES", diagnoses(margins("variance"), both)),
        (scale_to_cover, "VARIANCE_SD VARIANCE_SD_OF_PIECES", diagnoses(margins("variance"))[:1]),
        (scale_to_cover, "VARIANCE_SD_OF_CONVERSION", diagnoses(margins("variance"), losses=("log", "zero-one"))),
        (scale_to_cover, "EXCESS_SD", diagnoses(margins("noise"))[:1]),
    ]


def cross_validated(names, groups):
    """Each group's mean miss, with those constants fitted on other sources than the case's own."""
    start, totals = current(names), np.zeros(len(groups))

    def part(fold, is_inside):
        def is_chosen(case):
            return (zlib.crc32(str(case["source"]).encode()) % _FOLDS == fold) == is_inside

        return [replace(group, cases=list(filter(is_chosen, group.cases))) for group in groups]

    for fold in range(_FOLDS):
        fit_values(names, part(fold, False))
        totals += [np.abs(misses([group])).sum() for group in part(fold, True)]
        assign(names, start)
    return totals / [len(group.cases) for group in groups]


def ablate(names, groups):
    print(f"{'With all':<32}", cross_validated(names, groups).round(4))
    for name, fitted in zip(names, current(names), strict=True):
        assign([name], [_WITHOUT.get(name, 0)])
        print(f"Without {name:<24}", cross_validated([other for other in names if other != name], groups).round(4))
        assign([name], [fitted])


def write(path):
    def line(match):
        return f"{match[1]} = {float(f'{getattr(constants, match[1]):.3g}')}"

    path.write_text(re.sub(r"^([A-Z_]+) = .*$", line, path.read_text(), flags=re.MULTILINE))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--dry-run", action="store_true", help="print the constants, and leave the package alone")
    parser.add_argument("--ablate", action="store_true", help="show what each term is worth")
    options = parser.parse_args()
    for fit, names, groups in stages():
        fit(names.split(), groups)
        print(", ".join(f"{name} = {getattr(constants, name):.3g}" for name in names.split()), flush=True)
        if options.ablate and fit is fit_values:
            ablate(names.split(), groups)
    if not options.dry_run:
        write(Path(constants.__file__))


if __name__ == "__main__":
    main()
