"""From the options that state a known problem to a `Problem`."""

from typing import Any

from biasvar.cli import values
from biasvar.errors import InputError
from biasvar.simulation.design import Given
from biasvar.simulation.formula import constant
from biasvar.simulation.problem import Problem

_USUAL_ROWS = 50


def problem_from(given: dict[str, Any]) -> Problem:
    """Move these options out of click's keyword arguments."""
    truth, test_design, test_domain = given.pop("truth"), given.pop("test_design"), given.pop("test_domain")
    if test_design and test_domain:
        raise InputError("Give --test-design or --test-domain, but not both.")
    domain = [[constant(end, "Each end of --domain") for end in pair] for pair in given.pop("domain")]
    interval = tuple(constant(end, "Each end of --test-domain") for end in test_domain or ())
    return Problem(
        list(truth),
        domain[0] if len(domain) == 1 else domain or None,
        given.pop("noise"),
        _design(given.pop("design")),
        given.pop("task") or ("classification" if len(truth) > 1 else "regression"),
        test_design=_design(test_design) if test_design else interval or None,
    )


def usual_rows(problem: Problem) -> int:
    """The size of a training set when --n is left out."""
    return len(problem.design.points) if isinstance(problem.design, Given) else _USUAL_ROWS


def _design(typed: tuple[str, ...]) -> Any:
    """A word or distribution, one for each input, or points."""
    if len(typed) > 1:
        return list(typed)
    points = values.values(typed[0])
    return points if points and not any(isinstance(point, str) for point in points) else typed[0]
