"""SciPy's distributions, given as objects or as text such as "t(3)"."""

import ast
import copy
from typing import Any

import numpy as np
from scipy import stats

from biasvar import limits
from biasvar.errors import InputError, suggestion
from biasvar.simulation.formula import constant, syntax_tree

_FAMILIES = {
    name: family for name, family in vars(stats).items() if isinstance(family, stats.rv_continuous | stats.rv_discrete)
} | {"normal": stats.norm}


def _call_in(text: str) -> ast.Call:
    limits.FORMULA_LENGTH.check(len(text), "The distribution")
    try:
        tree = syntax_tree(text)
    except InputError:
        tree = ast.Constant(None)
    return tree if isinstance(tree, ast.Call) else ast.Call(tree, [], [])


def names_distribution(text: str) -> bool:
    """Whether the text is a family's name with numbers, and not a formula such as logistic(x)."""
    call = _call_in(text)
    names = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
    return getattr(call.func, "id", None) in _FAMILIES and not any(name.rstrip("0123456789") == "x" for name in names)


def is_univariate(thing: Any) -> bool:
    return hasattr(thing, "ppf") and hasattr(thing, "rvs")


def is_discrete(distribution: Any) -> bool:
    return hasattr(distribution, "pmf") and not hasattr(getattr(distribution, "dist", distribution), "pdf")


def distribution_from(given: Any, also: tuple[str, ...] = ()) -> Any:
    """A checked distribution of one number. `also` names the other words that the text could have been."""
    try:
        distribution = _parsed(given, also) if isinstance(given, str) else copy.deepcopy(given)
        valid = np.ndim(median := distribution.ppf(0.5)) == 0 and np.isfinite(median)
    except TypeError:
        valid = False
    if not valid:
        raise InputError(
            f"The distribution {described(given)} lacks parameters, or has impossible ones. "
            "Give them as SciPy takes them, as in 't(3)' or 'norm(0, 2)'."
        )
    # It is never drawn from, but the global generator's state would change the key in the cache.
    distribution.random_state = 0
    return distribution


def described(distribution: Any) -> str:
    """The distribution as it could be typed."""
    if not hasattr(distribution, "dist"):
        return repr(distribution) if isinstance(distribution, str) else type(distribution).__name__
    arguments = [*map(str, distribution.args), *(f"{name}={value}" for name, value in distribution.kwds.items())]
    return repr(f"{distribution.dist.name}({', '.join(arguments)})")


def _parsed(text: str, also: tuple[str, ...]) -> Any:
    call = _call_in(text)
    name = getattr(call.func, "id", text)
    if name not in _FAMILIES:
        usual = (*also, "norm", "uniform", "t", "beta", "expon", "lognorm", "laplace")
        raise InputError(f"{name!r} is not one of SciPy's distributions. {suggestion(name, [*usual, *_FAMILIES])}")
    named = {str(keyword.arg): _number(keyword.value) for keyword in call.keywords}
    return _FAMILIES[name](*map(_number, call.args), **named)


def _number(node: ast.expr) -> float:
    value = constant(ast.unparse(node), "A distribution's parameter")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
