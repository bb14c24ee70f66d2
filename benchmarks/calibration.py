"""How often a whole diagnosis, with its advice, is right: single data sets from known problems.

    python benchmarks/calibration.py [--tuning] [--draws N] [--jobs N]

The truths are cached in benchmarks/.cache. Delete it after a change to a problem or to `simulate`.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from calibration_cases import HELD_OUT, TUNING, cases
from joblib import Parallel, delayed
from sklearn.base import clone
from yardstick.fitting import cached
from yardstick.problems import OTHER_LOSSES, renamed, signal_of, simulated_terms
from yardstick.scoring import true_verdict

import biasvar as bv
from biasvar.core.losses import loss_named

CACHE = Path(__file__).parent / ".cache"
FRESH_SETS, FRESH_ROWS = 3, 3_000


def truth(case):
    return cached(CACHE / case.problem_name / f"truth {case.model_name} {case.n}.pkl", simulated_terms, case)


def excess_error(problem, predictions, X):
    return loss_named(None, problem.task).divergence(problem.expected(X), predictions).mean()


def verdict_away_from_the_line(case, terms):
    """The verdict by the true terms, or None if one lies near the line."""
    constant_error = terms["noise"] + signal_of(case.problem)
    word, is_near = true_verdict(renamed(terms) | {"constant_error": constant_error})
    return None if is_near else word


def delivered_gain(case, advice, noise):
    """The share of the error that following the advice removes, on data that the diagnosis never saw."""
    problem, errors = case.problem, np.zeros(2)
    X_new, _ = problem.sample(FRESH_ROWS, 2)
    for number in range(FRESH_SETS):
        X, y = problem.sample(case.n, [case.seed, 100 + number])
        for side, model in enumerate((clone(case.model), advice.estimator)):
            np.random.seed(number)  # noqa: NPY002  the models have no seeds of their own
            model.fit(X, y)
            predictions = model.predict_proba(X_new) if problem.classes else model.predict(X_new)[:, None]
            errors[side] += noise + excess_error(problem, predictions, X_new)
    return 1 - errors[1] / errors[0]


def covers(estimate, value):
    return estimate.low <= value <= estimate.high


def judge(case, draw):
    warnings.simplefilter("ignore")
    terms = truth(case)
    X, y = case.problem.sample(case.n, [case.seed, draw])
    diagnosis = bv.diagnose(case.model, X, y, random_state=draw)
    parts, more_data = diagnosis.decomposition, 1 - terms["e_out_with_more"] / terms["e_out"]
    row = {
        **vars(case),
        "verdict": diagnosis.verdict,
        "true_verdict": verdict_away_from_the_line(case, terms),
        "variance_miss": parts.variance.value / parts.error.value - terms["variance"] / terms["e_out"],
        "bias2_miss": parts.bias2.value / parts.error.value - terms["bias2"] / terms["e_out"],
        "more_data_miss": diagnosis.more_data.value - more_data,
        "no_change_miss": more_data,
        "error_covered": covers(parts.error, terms["e_out"]),
        "variance_covered": covers(parts.variance, terms["variance"]),
        "more_data_covered": covers(diagnosis.more_data, more_data),
        "noise_covered": covers(parts.noise, terms["noise"]),
    }
    advice = next(
        (piece for piece in diagnosis.measured_advice if piece.kind not in ("more_rows", "check_labels")), None
    )
    if advice and draw == 0:
        gain = delivered_gain(case, advice, terms["noise"])
        row |= {"promised": advice.gain.value, "delivered": gain, "gain_covered": covers(advice.gain, gain)}
    for loss in (loss for loss in OTHER_LOSSES if loss in terms and draw == 0):
        other, true = bv.decompose(case.model, X, y, loss=loss), terms[loss]
        row[f"{loss}_miss"] = other.variance.value / other.error.value - true["variance"] / true["e_out"]
        row[f"{loss}_covered"] = covers(other.variance, true["variance"])
    return row


def summary(table):
    scored, advised = table.dropna(subset="true_verdict"), table.dropna(subset="promised")

    def miss(name):
        return f"{table[f'{name}_miss'].abs().mean():.3f}"

    def share(name):
        return f"{table[name].dropna().mean():.1%}"

    return [
        (f"Right verdict ({len(scored)} cases)", f"{(scored.verdict == scored.true_verdict).mean():.1%}"),
        ("Variance as a share of error: mean miss", miss("variance")),
        ("Bias² likewise", miss("bias2")),
        (f"more_data likewise ('no change' misses by {miss('no_change')})", miss("more_data")),
        *(
            (f"Interval of {name} covers", share(f"{name}_covered"))
            for name in ("error", "variance", "noise", "more_data")
        ),
        (f"Top advice helps on fresh data ({len(advised)} cases)", f"{(advised.delivered > 0).mean():.1%}"),
        ("Its mean gain: promised, delivered", f"{advised.promised.mean():.3f}, {advised.delivered.mean():.3f}"),
        ("Its interval covers", share("gain_covered")),
        *(
            (f"Variance under {loss} loss: mean miss, covered", f"{miss(loss)}, {share(f'{loss}_covered')}")
            for loss in OTHER_LOSSES
            if f"{loss}_miss" in table
        ),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tuning", action="store_true", help="use the problems that the constants were fitted on")
    parser.add_argument("--draws", type=int, default=2, help="data sets for each problem, model and size")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    chosen, started = list(cases(TUNING if options.tuning else HELD_OUT)), time.perf_counter()
    pool = Parallel(options.jobs)
    pool(delayed(truth)(case) for case in chosen)
    table = pd.DataFrame(pool(delayed(judge)(case, draw) for case in chosen for draw in range(options.draws)))
    table.to_csv(CACHE / f"{'tuning' if options.tuning else 'held_out'}.csv", index=False)
    print(f"{len(table)} cases in {(time.perf_counter() - started) / 60:.1f} minutes")
    for measure, figure in summary(table):
        print(f"{measure:<62}{figure:>16}")


if __name__ == "__main__":
    main()
