"""Reading and changing a model's settings, whichever library it is from."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from biasvar.learners.families import synonyms
from biasvar.learners.parts import derives_from, is_estimator


def short_name(setting: str) -> str:
    """A setting's name without the steps that lead to it."""
    return setting.rpartition("__")[2]


def settings_of(model: Any) -> dict[str, Any]:
    """By their full names. Those of an object with no `get_params` are its public attributes."""
    if hasattr(model, "get_params") and hasattr(model, "set_params"):
        with suppress(AttributeError, TypeError):  # inherited methods that the constructor does not fit
            settings = dict(model.get_params(deep=True))
            for prefix, part in nested(model, settings).items():
                settings |= {prefix + name: None for name in _unlisted(part)}
            return settings
    return {name: value for name, value in getattr(model, "__dict__", {}).items() if name[0] != "_"}


def nested(model: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The model and the estimators among its settings, by the prefix of their own settings' names."""
    return {"": model} | {f"{name}__": value for name, value in settings.items() if is_estimator(value)}


def configure(model: Any, settings: Mapping[str, Any]) -> Any:
    """The model, changed in place."""
    if settings and hasattr(model, "set_params"):
        with suppress(AttributeError):  # as in `settings_of`
            model.set_params(**settings)
            return model
    for name, value in settings.items():
        setattr(model, name, value)
    return model


def listed_name(model: Any, name: str) -> str:
    """The synonym under which `settings_of` lists that setting of one estimator."""
    if not derives_from(model, "catboost"):
        return name
    names, given = synonyms.names_of(name, synonyms.CATBOOST), model.get_params()
    return next((other for other in names if other in given), names[0])


def _unlisted(model: Any) -> list[str]:
    """CatBoost lists only the settings that were given."""
    if not derives_from(model, "catboost"):
        return []
    given = model.get_params()
    others = {name for names in synonyms.CATBOOST for name in names[not given.keys() & names :]}
    kind: type = type(model)
    return [name for name in _constructor_arguments(kind) if name not in given and name not in others]


@cache
def _constructor_arguments(kind: type) -> list[str]:
    return [name for name, argument in inspect.signature(kind).parameters.items() if argument.default is None]
