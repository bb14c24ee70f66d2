"""Known problems drawn at random, for tuning: sums of curves, kinks, steps and interactions in a few inputs."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from calibration_cases import MODELS, MOST_ROWS_FOR_ENSEMBLES, Case, logistic
from scipy.special import ndtr

import biasvar as bv
from yardstick.problems import KnownProblem

_INDEPENDENT, _CORRELATED = 48, 18
"""So many have independent inputs, and so many more have correlated ones. Half of the latter are linear."""
_SIZES = (200, 400, 1_000, 2_000, 400, 1_000, 200, 4_000)
_MODELS_EACH = 4


def _curve(x, rng):
    at, frequency = f"{rng.uniform(0.25, 0.75):.2f}", f"{rng.uniform(3, 9):.1f}"
    lines, smooth = [f"3*{x}"] * 2, f"1.4*sin({frequency}*{x})"
    others = [f"6*abs({x}-{at})", f"sign({x}-{at})", f"10*({x}-{at})^2", f"0.2*exp(3*{x})"]
    return rng.choice([*lines, smooth, *others, f"2.5*exp(-30*({x}-{at})^2)", f"tanh(8*({x}-{at}))"])


def _interaction(active, rng):
    a, b = (f"x{at + 1}" for at in rng.choice(active, 2, replace=False))
    return rng.choice([f"8*({a}-0.5)*({b}-0.5)", f"sin(5*{a}*{b})", f"2*sign({a}-0.5)*({b}-0.3)", f"{a}/(0.25+{b})"])


def _correlated(inputs, correlation):
    """Uniform inputs with a Gaussian copula."""

    def sampler(n, rng):
        shared, own = rng.normal(size=(n, 1)), rng.normal(size=(n, inputs))
        return ndtr(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)

    return sampler


@cache
def problem_of(seed):
    rng = np.random.default_rng(seed)
    inputs = int(rng.choice([1, 2, 3, 4, 5, 6, 8, 10, 15, 25]))
    active, domain, design = min(inputs, int(rng.integers(1, 7))), [(0, 1)] * inputs, "random"
    terms = [f"{rng.uniform(0.4, 1):.2f}*{_curve(f'x{at + 1}', rng)}" for at in range(active)]
    terms += [_interaction(active, rng) for _ in range(rng.integers(0, 3) if active > 1 else 0)]
    if seed >= _INDEPENDENT:
        design = _correlated(inputs, rng.uniform(0.3, 0.85))
        if seed % 2:
            terms = [f"{rng.uniform(-0.3, 1):.2f}*x{at + 1}" for at in range(inputs)]
    formula = " + ".join([*terms, f"0*x{inputs}"])
    unscaled = bv.Problem(formula, domain, design=design)
    values = unscaled.expected(unscaled.sample(5_000, 0)[0])
    standard = f"(({formula}) - {values.mean():.3f})/{values.std():.3f}"
    if seed % 3 == 2:
        log_odds = f"{rng.uniform(0.8, 3):.2f}*{standard} - {rng.uniform(0, 1.5):.2f}"
        return bv.Problem(logistic(log_odds), domain, design=design, task="classification")
    noise = float(np.exp(rng.uniform(np.log(0.2), np.log(1.5))))
    return bv.Problem(standard, domain, [noise, noise, f"{noise:.2f}*(0.4+1.2*x1)"][rng.integers(3)], design)


@dataclass(frozen=True)
class _RandomCase(Case):
    seed_of_problem: int

    @property
    def problem(self):
        return problem_of(self.seed_of_problem)


@dataclass(frozen=True)
class RandomProblem(KnownProblem):
    seed: int
    is_tuning = True

    @property
    def problem(self):
        return problem_of(self.seed)

    @property
    def sizes(self):
        return [_SIZES[self.seed % len(_SIZES)]]

    def case(self, model_name, n):
        return _RandomCase(self.name, model_name, n, self.seed)

    def models(self, n):
        order = np.random.default_rng([self.seed, 1]).permutation(len(MODELS))
        cases = [self.case(list(MODELS)[at], n) for at in order]
        cheap = [case for case in cases if n <= MOST_ROWS_FOR_ENSEMBLES or not case.is_ensemble]
        return {case.model_name: case.model for case in cheap[:_MODELS_EACH]}


TUNING = [RandomProblem(f"random {seed}", seed) for seed in range(_INDEPENDENT + _CORRELATED)]
