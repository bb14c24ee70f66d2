"""The order in which a parameter's values are shown, and which few stand for them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biasvar.errors import InputError
from biasvar.learners.complexity import magnitudes
from biasvar.learners.families import FAMILIES
from biasvar.learners.families.record import Parameter
from biasvar.report.course import value_position
from biasvar.report.slices import Section, focus
from biasvar.report.stories.story import spread
from biasvar.report.wording import parameter
from biasvar.simulation.result import Simulation

_MOST_MODELS = 6


def sizes_of(values: Sequence[Any], name: str | None) -> list[float] | None:
    """The values of that parameter as numbers, if they have an order. LightGBM's max_depth=-1 is the largest."""
    known = (one for family in FAMILIES for one in family.parameters if one.name == parameter(name))
    unlimited = tuple(value for one in known for value in one.unlimited)
    return magnitudes(values, Parameter(parameter(name), 0, unlimited=unlimited))


def rising(values: Sequence[Any], name: str | None) -> list[int]:
    """Positions from the smallest value to the largest, or as given if the values have no order."""
    sizes = sizes_of(values, name)
    return list(range(len(values))) if sizes is None else np.argsort(sizes, kind="stable").tolist()


def that_ran(study: Simulation) -> list[int]:
    ran = [position for position in rising(study.values, study.param_name) if np.isfinite(study["e_out"][-1, position])]
    return ran if focus(study) in ran else [*ran, focus(study)]


def chosen(study: Simulation, values: Sequence[Any] | None) -> list[int]:
    """The positions of `values`; by default the featured ones, or else each model, or the best and each end."""
    values = study.featured if values is None else values
    if values is not None:
        if isinstance(values, str) or not np.iterable(values) or not len(values := list(values)):
            raise InputError(f"values must be a list of the parameter's values, not {values!r}.")
        return list(dict.fromkeys(value_position(study, value) for value in values))
    section = Section.of(study)
    ran = [section.positions[at] for at in that_ran(section.cut(study))][:: -1 if section.direction < 0 else 1]
    best = ran.index(focus(study))
    if len(study.models) > 1:
        return [ran[at] for at in spread(len(ran), _MOST_MODELS, (best,))]
    # The fits at the far end of a long range mostly vary too much to be read.
    complex_one = len(ran) - 1 - len(ran) // 6
    return [ran[at] for at in sorted({0, best, complex_one if complex_one > best else len(ran) - 1})]
