"""Choose the tuned constants of tables/locating/, one at a time, on the tuning half of where.py's cases.

    python benchmarks/fit_where.py FOLDER [segments] [missed] [corrections] [labels] --store DIR

It prints each value's score, and the value to write into the source. That changes only for a gain of `WORTH_A_CHANGE`,
since smaller ones are chance. A value that raises more than `MOST_FALSE_ALARMS` has no score.
"""

import argparse
from contextlib import ExitStack
from unittest import mock

import numpy as np
import where
from sklearn.metrics import average_precision_score
from where_cases import cases

from biasvar.tables.locating import corrections, label_noise, missed, pooling, segments, slicing
from biasvar.tables.locating.suspect_labels import check_labels

WORTH_A_CHANGE, MOST_FALSE_ALARMS = 0.01, 0.1
CHOICES = {
    "segments": {
        (segments, "_CAPPED"): (0.97, 0.99, 0.997),
        (slicing, "_SECOND_FEATURE"): (1.02, 1.06, 1.12),
        (slicing, "_SECOND_EDGE"): (1.0, 1.02, 1.06),
    },
    "missed": {
        (missed, "_PAIR_KNOTS"): (4, 5, 6),
        (missed, "_LEAST_INTERACTION"): (0.15, 0.25, 0.4),
    },
    "corrections": {
        (corrections, "_RIDGE"): (0.5, 2.0, 6.0),
        (corrections, "_KNOTS"): (6, 9, 13),
    },
    "labels": {
        (pooling, "_SMOOTHING"): (0.003, 0.01, 0.05),
        (pooling, "_POWER_RIDGE"): (0.05, 1.0, 10.0),
        (pooling, "_STRETCH_RIDGE"): (1.0, 4.0, 100.0),
        (pooling, "_USUAL_RATE"): (0.02, 0.05, 0.1),
        (label_noise, "_NOTABLE_ROWS"): (1, 3, 5, 8),
        (label_noise, "_STANDING_OUT"): (0.2, 0.35, 0.5),
        (label_noise, "_DEGREES"): (4, 6, 8, 10),
        (label_noise, "_WIDER"): (2.0, 4.0, 8.0),
        (label_noise, "_SCALE_ROUNDS"): (2, 4, 8),
        (label_noise, "_SCALE_PRIOR_ROWS"): (5, 20, 60),
    },
}


def of_segments(case):
    """A hit or None, and a false alarm or None; as below."""
    if case.truth is not None:
        return where.segments(case)["with its cause"], None
    found = segments.find_segments(case.residuals, None, np.random.default_rng(0))
    return None, bool(found) if where.has_even_error(case) else None


def of_missed(case):
    figures = where.missed(case) or {}
    return figures.get("first"), figures.get("false effect")


def of_corrections(case):
    """By the error that they remove. A weaker one would rank the planted effect first by missing the others."""
    found = missed.find_missed(case.residuals, [])
    if case.truth is not None:
        return sum(effect.gain.value for effect in found), None
    return None, bool(found) if case.family == "linear" else None


def of_labels(case):
    if case.family != "linear" or not where.has_known_labels(case):  # The references decide, so families agree.
        return None, None
    check = check_labels(case.residuals, case.dataset)
    if case.fault == "drawn":  # Few rows say little about the rate of flips, so small tables are tried too.
        fifths = (case.residuals.at(np.arange(start, len(case.residuals), 5)) for start in range(5))
        return None, np.mean([bool(check), *(label_noise.LabelNoise.of_classes(part).stands_out for part in fifths)])
    if case.truth is None:
        return None, bool(check)
    return average_precision_score(case.truth, where.places_in(check, len(case.truth))), None


PARTS = {
    "segments": (of_segments, where.PARTS["segments"][1]),
    "missed": (of_missed, where.PARTS["missed"][1]),
    "corrections": (of_corrections, where.PARTS["missed"][1]),
    "labels": (of_labels, ("flipped", "drawn", "even")),
}


def score(judge, all_cases):
    hits, alarms = np.nanmean(np.array([judge(case) for case in all_cases], float), axis=0)
    return hits if alarms <= MOST_FALSE_ALARMS else -np.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("parts", nargs="*", default=list(CHOICES))
    parser.add_argument("--store", required=True)
    given = parser.parse_args()
    for part in given.parts:
        judge, faults = PARTS[part]
        all_cases = list(cases(given.folder, given.store, faults, "tuning", draws=2))
        with ExitStack() as chosen:
            so_far = score(judge, all_cases)
            for (module, name), values in CHOICES[part].items():
                scores = {(now := getattr(module, name)): so_far}
                for value in set(values) - {now}:
                    with mock.patch.object(module, name, value):
                        scores[value] = score(judge, all_cases)
                best = max(scores, key=lambda value: scores[value] + WORTH_A_CHANGE * (value == now))
                chosen.enter_context(mock.patch.object(module, name, best))
                so_far, listed = scores[best], ", ".join(f"{value}: {scores[value]:.3f}" for value in sorted(scores))
                print(f"{module.__name__.rpartition('.')[2]}.{name} = {best}  ({listed})", flush=True)


if __name__ == "__main__":
    main()
