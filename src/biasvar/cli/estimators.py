"""From what `--model` says to a model."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from biasvar.errors import InputError, suggestion
from biasvar.estimators.encoding import TableEncoder
from biasvar.estimators.named import textbook_model
from biasvar.learners.learner import Learner
from biasvar.learners.parts import KNOWN_LIBRARIES, library_of
from biasvar.simulation.lineup import has_parameter


def is_users(spec: str) -> bool:
    return ":" in spec or spec.endswith(".py")


def source_files(*specs: str | None) -> list[str]:
    """The Python files that these name."""
    sources = (spec.rpartition(":")[0] for spec in specs if spec)
    return [source for source in sources if source.endswith(".py")]


def name_or_loaded(spec: str | None) -> Any:
    """The user's own object if `spec` names one, and otherwise the name as it is."""
    return load(spec) if spec and is_users(spec) else spec


def for_a_problem(spec: str, classes: int) -> Any:
    """The user's own model, or a built-in one without the encoder that a table needs."""
    return load(spec) if is_users(spec) else textbook_model(spec.lower(), classes)


def load(spec: str) -> Any:
    """The object that `file.py:name` or `package.module:name` names."""
    source, _, name = spec.rpartition(":")
    if not source or not name or name.endswith(".py"):
        raise InputError(f"Say which model in {spec!r} to use, as file.py:name.")
    if source_files(spec) and not Path(source).is_file():
        raise InputError(f"The model's file {source!r} does not exist.")
    # The file may import its neighbours, as it could if it were run.
    sys.path.insert(0, str(Path(source).resolve().parent if source_files(spec) else Path.cwd()))
    try:
        # What runpy makes belongs to no module, so it travels to workers whole, even on other machines.
        names = (
            runpy.run_path(source, run_name="_model") if source_files(spec) else vars(importlib.import_module(source))
        )
    except (Exception, SystemExit) as error:  # The user's file is all that runs here.
        raise InputError(f"{source} could not be loaded: {type(error).__name__}: {error}") from error
    if name not in names:
        raise InputError(f"{source} has no {name!r}. {suggestion(name, (key for key in names if key[0] != '_'))}")
    return names[name]


def settings_by_model(models: dict[str, Any], settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each --set goes to the models that have it. One that none has goes to all, and is refused there."""
    shares: dict[str, dict[str, Any]] = {spec: {} for spec in models}
    for name, value in settings.items():
        for spec in [spec for spec, model in models.items() if has_parameter(Learner.of(model), name)] or models:
            shares[spec][name] = value
    return shares


def with_settings(estimator: Any, settings: dict[str, Any]) -> Any:
    """A function that makes models stays one, so that each fit still gets a new model."""
    if not settings:
        return estimator
    learner = Learner.of(estimator)
    named = {learner.setting_named(name): value for name, value in settings.items()}
    return learner.build(named) if learner.factory is None else lambda: learner.build(named)


def prepared(estimator: Any, X: pd.DataFrame) -> Any:
    """A library's bare model takes only numbers, so it gets our encoder when the table holds anything else."""
    learner = Learner.of(estimator)
    prepares = any(hasattr(setting, "transform") for setting in learner.settings.values())
    reads_text = any(learner.settings.get(name) is not None for name in ("cat_features", "text_features"))
    bare = library_of(learner.prototype) in KNOWN_LIBRARIES and not prepares and not reads_text
    if not bare or (all(dtype.kind in "iufb" for dtype in X.dtypes) and X.notna().all(axis=None)):
        return estimator
    return Pipeline([("encode", TableEncoder(dense=True)), ("model", learner.prototype)])
