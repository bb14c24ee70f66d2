"""The known problems, in the same shape as the real tables."""

import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from calibration_cases import HELD_OUT, TUNING, Case, cases

import biasvar as bv
from biasvar.core.losses import loss_named
from biasvar.tables.inference.forecast import MORE
from yardstick.fitting import cached

OTHER_LOSSES = ("log", "zero-one")


@dataclass(frozen=True)
class KnownProblem:
    name: str

    @property
    def is_tuning(self):
        return self.name in TUNING

    @property
    def problem(self):
        return (TUNING | HELD_OUT)[self.name]

    @property
    def task(self):
        return self.problem.task

    @property
    def classes(self):
        return self.problem.classes or 0

    @property
    def sizes(self):
        """The two at which it has the most cases."""
        counts = Counter(sorted(case.n for case in cases([self.name])))
        return sorted(n for n, _ in counts.most_common(2))

    def models(self, n):
        return {case.model_name: case.model for case in cases([self.name]) if case.n == n}

    def case(self, model_name, n):
        return Case(self.name, model_name, n)

    def sample(self, n, draw):
        X, y = self.problem.sample(n, [zlib.crc32(self.name.encode()), n, draw])
        return pd.DataFrame(X).add_prefix("x"), X, y

    def truths(self, model_name, n, folder, gives_classes):
        """By loss, where None is the default one."""
        found = cached(folder / f"truth {model_name} {n}.pkl", simulated_terms, self.case(model_name, n))
        more = {"constant_error": found["noise"] + signal_of(self.problem), "error_with_more": found["e_out_with_more"]}
        return {None: renamed(found) | more} | {loss: renamed(found[loss]) for loss in OTHER_LOSSES if loss in found}


def signal_of(problem):
    """A constant's error less the noise."""
    expected = problem.expected(problem.sample(20_000, 1)[0])
    constant = np.broadcast_to(expected.mean(axis=0), expected.shape)
    return float(loss_named(None, problem.task).divergence(expected, constant).mean())


def renamed(terms):
    return {"error": terms["e_out"], "variance": terms["variance"], "noise": terms["noise"]}


def simulated_terms(case):
    repeats = 80 if case.model_name.startswith("linear") else 12 if case.is_ensemble or case.n > 1_000 else 30
    points = 1_500 if "neighbour" in case.model_name else 4_000

    def simulated(n, repeats, loss=None):
        frame = bv.simulate(case.model, case.problem, n=n, repeats=repeats, loss=loss, test_points=points).to_frame()
        return {term: float(frame[term].iloc[0]) for term in ("e_out", "bias2", "variance", "noise")}

    terms = simulated(case.n, repeats) | {"e_out_with_more": simulated(MORE * case.n, max(repeats // 5, 3))["e_out"]}
    if case.problem.task == "classification" and case.n <= 1_000 and not case.is_ensemble:
        terms |= {loss: simulated(case.n, repeats, loss) for loss in OTHER_LOSSES}
    return terms
