"""The models that a command on a table was given: to study, to try as candidates, or as predictions."""

from dataclasses import dataclass
from typing import Any, Self

import click
from click.core import ParameterSource

from biasvar.cli import estimators, values
from biasvar.cli.predictions import prediction_files, read_predictions
from biasvar.cli.table import Inputs
from biasvar.errors import InputError


@dataclass(frozen=True)
class Choice:
    models: tuple[str, ...]
    folders: tuple[str, ...]
    """Of plans with their predictions."""
    candidates: tuple[str, ...]
    settings: dict[str, Any]
    several: bool
    """Whether the command compares."""

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Self:
        """Move these options out of click's keyword arguments."""
        several, folders = "models" in given, tuple(dict.fromkeys(given.pop("predictions", ())))
        models = tuple(dict.fromkeys(given.pop("models"))) if several else (given.pop("model"),)
        if folders and click.get_current_context().get_parameter_source("model") is ParameterSource.DEFAULT:
            models = ()
        count, settings = len({*models, *folders}), values.settings(given.pop("settings"))
        if several and count < 2:
            raise InputError("Give --model two or more times, such as --model linear --model forest.")
        if not several and count > 1:
            raise InputError("Give one --model or one --predictions. For several, use compare.")
        if settings and not models:
            raise InputError("--set changes a model, and cannot change predictions that were made elsewhere.")
        return cls(models, folders, tuple(dict.fromkeys(given.pop("candidates", ()))), settings, several)

    @property
    def name(self) -> str:
        return ", ".join([*self.folders, *self.models, *(f"{key}={value!r}" for key, value in self.settings.items())])

    @property
    def files(self) -> list[str]:
        """Those that will be read, and so must not be written over."""
        code = estimators.source_files(*self.models, *self.candidates)
        return code + [str(path) for folder in self.folders for path in prediction_files(folder)]

    @property
    def has_users_models(self) -> bool:
        return any(map(estimators.is_users, (*self.models, *self.candidates)))

    def load(self) -> dict[str, Any]:
        """The predictions, and the user's own models, by what was typed."""
        own = {spec: estimators.load(spec) for spec in (*self.models, *self.candidates) if estimators.is_users(spec)}
        return {folder: read_predictions(folder) for folder in self.folders} | own

    def built(self, inputs: Inputs, loaded: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The analysis's first argument, and its keyword for any candidates."""
        models = {folder: loaded[folder] for folder in self.folders}
        bare = {spec: inputs.estimator(spec, loaded) for spec in self.models}
        for spec, settings in estimators.settings_by_model(bare, self.settings).items():
            # Settings come first, so that they reach the user's estimator and not the pipeline that we put around it.
            models[spec] = estimators.prepared(estimators.with_settings(bare[spec], settings), inputs.X)
        candidates = {spec: estimators.prepared(inputs.estimator(spec, loaded), inputs.X) for spec in self.candidates}
        return models if self.several else next(iter(models.values())), {"candidates": candidates} if candidates else {}
