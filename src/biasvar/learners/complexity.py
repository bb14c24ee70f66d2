"""Which parameter governs a model's complexity, in which direction, and the values worth trying."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from biasvar.learners.families import family_of
from biasvar.learners.families.parameters import COMMON
from biasvar.learners.families.record import UNRELATED, Parameter
from biasvar.learners.learner import Learner
from biasvar.learners.parts import is_known
from biasvar.learners.settings import settings_of, short_name
from biasvar.learners.sweep import Sweep
from biasvar.learners.wrappers import is_search, layers

_LARGEST_SHARE_OF_ROWS = 0.6
"""For a parameter that counts rows, such as the number of neighbours."""
_FAINT_PENALTY = 1e-2


def parameter_named(learner: Learner, name: str | None) -> Parameter:
    """What the library of the step that has this setting means by it."""
    last, owner = short_name(name or ""), _owner(learner, name or "")
    parameter = family_of(owner).parameter(last) or COMMON.get(last) or Parameter(last, UNRELATED)
    if callable(parameter.default):
        return replace(parameter, default=parameter.default(settings_of(owner)))
    return parameter


def _owner(learner: Learner, name: str) -> Any:
    return learner.settings.get(name.rpartition("__")[0], learner.prototype)


def direction(learner: Learner, name: str | None) -> int:
    """+1 if larger values make the model more complex, −1 if less, 0 if that is not known."""
    return parameter_named(learner, name).direction


def current_value(learner: Learner, name: str) -> Any:
    """The value that the model works with: its library's default, where the user has set none."""
    parameter, last = parameter_named(learner, name), short_name(name)
    return parameter.effective(learner.settings.get(name.removesuffix(last) + _name_in_use(learner, name)))


def is_current_value_known(learner: Learner, name: str) -> bool:
    """Whether setting a complexity parameter to its `current_value` surely leaves the model as it is."""
    is_plain_setting = name in learner.settings and name not in learner.factory_arguments
    is_stated = learner.settings.get(name) is not None or is_known(_owner(learner, name))
    return is_plain_setting and is_stated and direction(learner, name) != UNRELATED


def _name_in_use(learner: Learner, name: str) -> str:
    """The last part of the name under which the user has set this parameter, which may be an alias."""
    parameter = parameter_named(learner, name)
    return parameter.name_in(settings_of(_owner(learner, name))) if parameter.aliases else parameter.name


def effective_values(learner: Learner, name: str | None, values: Sequence[Any]) -> list[Any]:
    """The values as the library means them: its default for `None`, and infinity for a number that means no limit."""
    parameter = parameter_named(learner, name)
    return [_effective(value, parameter) for value in values]


def _effective(value: Any, parameter: Parameter) -> Any:
    value = parameter.effective(value)
    return np.inf if isinstance(value, Real) and value in parameter.unlimited else value


def magnitudes(values: Sequence[Any], parameter: Parameter | None = None) -> list[float] | None:
    """The values as numbers that sort like them, if they have an order. No limit is infinite, and layers add up."""
    sizes = [_magnitude(value if parameter is None else _effective(value, parameter)) for value in values]
    return [float(size) for size in sizes] if _are_numbers(sizes) else None


def _magnitude(value: Any) -> Any:
    if isinstance(value, tuple) and _are_numbers(value):
        return sum(value)
    return np.inf if value is None else value


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) for value in values)


def complexity_change(learner: Learner, name: str, old: Any, new: Any) -> int:
    """+1 if going from `old` to `new` makes the model more complex, −1 if less, 0 if neither or not known."""
    parameter = parameter_named(learner, name)
    sizes = magnitudes([old, new], parameter)
    if sizes is None or sizes[0] == sizes[1]:
        return 0
    return parameter.direction if sizes[1] > sizes[0] else -parameter.direction


@dataclass(frozen=True)
class UsualRange:
    """The values of a complexity parameter that are to be tried: a stretch of its scale, which can be widened."""

    name: str
    scale: tuple[Any, ...]
    start: int
    stop: int
    widening: int

    @property
    def sweep(self) -> Sweep:
        return Sweep(self.name, self.scale[self.start : self.stop])

    def widened(self, upwards: bool) -> "UsualRange":
        if upwards:
            return replace(self, stop=min(self.stop + self.widening, len(self.scale)))
        return replace(self, start=max(self.start - self.widening, 0))


def usual_range(learner: Learner, rows: int, name: str | None = None) -> UsualRange | None:
    """Values to try for `name`, or for the model's usual complexity parameter, on training sets of `rows`."""
    name = name or _usual_parameter(learner)
    if name is None or name not in learner.settings:
        return None
    parameter, current = parameter_named(learner, name), current_value(learner, name)
    scale, sizes = parameter.scale, magnitudes([current], parameter)
    if scale is None or sizes is None or isinstance(current, tuple):
        return None
    size, most = sizes[0], rows * _LARGEST_SHARE_OF_ROWS if scale.counts_rows else np.inf
    lower = [value for value in scale.values if value < min(size, most)]
    higher = [value for value in scale.values if size < value < most]
    below, above = scale.below, scale.above
    # A penalty of next to nothing has its neighbours where penalties begin to matter.
    if scale.share_of_faint_penalties and size < _FAINT_PENALTY:
        below, above = 1, above + int(scale.share_of_faint_penalties * sum(value <= 1 for value in higher))
    start, stop = max(len(lower) - below, 0), len(lower) + 1 + min(above, len(higher))
    return UsualRange(name, (*lower, current, *higher), start, stop, scale.widening)


def _usual_parameter(learner: Learner) -> str | None:
    """That of a step which makes features, or else of the outermost model that has one. A search sets its own."""
    expansions = [(f"{path}__", step) for path, step in learner.settings.items() if family_of(step).expands]
    for prefix, model in (*expansions, *layers(learner.prototype)):
        if is_search(model):
            return None
        if name := family_of(model).usual_parameter(settings_of(model)):
            return prefix + name
    return None
