"""Where the explorer's controls stop. A page has no room for every fit, so long axes are thinned."""

from dataclasses import dataclass
from itertools import product
from math import prod

from biasvar.report.order import rising
from biasvar.report.slices import at_noise, best_of, by_model, focus, parameters_of
from biasvar.report.stories.story import spread
from biasvar.report.wording import parameter, setting
from biasvar.simulation.result import Simulation

_MOST_STOPS = 50
_MOST_PARAMETERS = 3
"""More sliders would not fit on a phone. Further parameters stay at their best."""


@dataclass(frozen=True)
class Slider:
    name: str
    labels: list[str]
    start: int


@dataclass(frozen=True)
class ModelStops:
    name: str
    sliders: list[Slider]
    positions: list[int]
    """In the simulation's values, for each combination of the sliders. The last slider changes fastest."""


@dataclass(frozen=True)
class Stops:
    models: list[ModelStops]
    sizes: list[int]
    levels: list[int]
    """Positions among the noise levels; one, if there is no such axis."""

    @classmethod
    def within(cls, whole: Simulation, sizes: list[int], most_cells: int) -> "Stops":
        """As many as fit. The longest axes are thinned first, and the best and both ends go last."""
        for most in range(_MOST_STOPS, 1, -1):
            if (stops := cls._of(whole, sizes, most)).cells <= most_cells:
                return stops
        return cls._of(whole, sizes, 1)

    @classmethod
    def _of(cls, whole: Simulation, sizes: list[int], most: int) -> "Stops":
        study, levels = at_noise(whole), max(len(whole.by_noise), 1)
        models = list(by_model(study).items())
        best = next(at for at, (_, own) in enumerate(models) if focus(study) in own)
        return cls(
            [_model_stops(study, *models[at], most) for at in _kept(len(models), most, best)],
            [sizes[at] for at in _kept(len(sizes), most, len(sizes) - 1)],
            _kept(levels, most, levels - 1),
        )

    @property
    def cells(self) -> int:
        return prod([sum(len(model.positions) for model in self.models), len(self.sizes), len(self.levels)])


def _kept(length: int, most: int, wanted: int) -> list[int]:
    if most > 2 or length <= most:
        return spread(length, most, (wanted,))
    return sorted({wanted, 0 if wanted else length - 1}) if most == 2 else [wanted]


def _model_stops(study: Simulation, name: str, own: list[int], most: int) -> ModelStops:
    best, chosen = study.settings_at(best_of(study, own)), []
    sliders: list[Slider] = []
    for key, values in parameters_of(study, own).items():
        values = [values[at] for at in rising(values, key)]
        start = [repr(value) for value in values].index(repr(best[key]))
        kept = _kept(len(values), most if len(sliders) < _MOST_PARAMETERS else 1, start)
        chosen.append([repr(values[at]) for at in kept])
        if len(kept) > 1:
            sliders.append(Slider(parameter(key), [setting(values[at], 20) for at in kept], kept.index(start)))
    position_of = {tuple(map(repr, study.settings_at(at).values())): at for at in reversed(own)}
    return ModelStops(setting(name) if name else "", sliders, [position_of[values] for values in product(*chosen)])
