"""From the models and parameters typed for a simulation to the library's arguments."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

from biasvar.cli import estimators, values
from biasvar.errors import InputError
from biasvar.learners.complexity import usual_range
from biasvar.learners.learner import Learner

_WITH_SETTINGS = re.compile(r"(?P<spec>.*?\w)\s*\((?P<settings>\s*(\w+\s*=.*)?)\)")


def split_settings(typed: str) -> tuple[str, dict[str, Any]]:
    """From "polynomial(degree=3)" to the model and its settings."""
    if match := _WITH_SETTINGS.fullmatch(typed.strip()):
        return match["spec"], values.settings(tuple(values.parts(match["settings"])))
    return typed, {}


@dataclass(frozen=True)
class TypedLineup:
    specs: tuple[str, ...]
    settings: dict[str, Any]
    grid: dict[str | None, list[Any] | None]
    """Values by parameter. None stands for the usual parameter, or for the usual range."""
    sweep_each: bool

    @classmethod
    def taken_from(cls, given: dict[str, Any], specs: tuple[str, ...]) -> Self:
        names, ranges = given.pop("param"), given.pop("values")
        if max(len(names), len(ranges)) > 1 and len(ranges) not in (0, len(names)):
            raise InputError("Give --values once for each --param, or leave them all out for the usual ranges.")
        if len(set(specs)) < len(specs) or len(set(names)) < len(names):
            raise InputError(
                "A --model or --param is given twice. Tell models apart by settings, as 'tree(max_depth=2)'."
            )
        grid = {name: values.values(typed) for name, typed in zip_longest(names, ranges)}
        return cls(specs, values.settings(given.pop("settings")), grid, given.pop("sweep"))

    def arguments(self, classes: int, rows: int) -> tuple[Any, dict[str, Any]]:
        """The estimator, and what to sweep. One model is swept unless a setting has fixed its usual parameter."""
        models, usual = {spec: estimators.for_a_problem(split_settings(spec)[0], classes) for spec in self.specs}, {}
        for spec, shared in estimators.settings_by_model(models, self.settings).items():
            learner, settings = Learner.of(models[spec]), shared | split_settings(spec)[1]
            models[spec] = estimators.with_settings(models[spec], settings)
            swept = usual_range(Learner.of(models[spec]), rows)
            if swept is not None and swept.name not in map(learner.setting_named, settings):
                usual[spec] = swept.name
        return models if len(models) > 1 else models[self.specs[0]], self._sweep(usual)

    def _sweep(self, usual: dict[str, str]) -> dict[str, Any]:
        """`usual` has each model's usual parameter, unless a setting has fixed it."""
        if len(self.grid) > 1:
            return {"param_grid": self.grid}
        if self.grid:
            ((name, listed),) = self.grid.items()
            return {"param_name": name, "param_range": listed}
        if len(self.specs) == 1:
            return {"param_name": usual.get(self.specs[0])}
        return {"param_grid": {spec: {name: None} for spec, name in usual.items()}} if self.sweep_each else {}
