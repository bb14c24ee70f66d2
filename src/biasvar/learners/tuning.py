"""The user's model with several of its settings changed together, trained for longer, or for a quantile."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from biasvar.learners.candidate import Candidate, written
from biasvar.learners.families import family_of
from biasvar.learners.families.parameters import ROUNDS
from biasvar.learners.families.record import Features, Portfolio, Settings
from biasvar.learners.grids import holding
from biasvar.learners.learner import Learner
from biasvar.learners.objective import objective_of, quantile_in_words
from biasvar.learners.parts import parts
from biasvar.learners.settings import listed_name, settings_of
from biasvar.learners.wrappers import is_search, layers

_LONGER, _FEWEST_EPOCHS = 5, 250
"""A network is trained up to that many times as long, and for at least that many epochs."""


def tuned_models(
    learner: Learner, rows: int, features: Callable[[], Features], is_cheap: Callable[[Learner], bool]
) -> list[Candidate]:
    """One for each setting of its family's portfolio. `is_cheap` says whether a whole sweep costs one fit."""
    prefix, model = _tunable(learner)
    family, settings = family_of(model), settings_of(model)
    portfolio = family.portfolio
    if portfolio is None:
        return []
    if not isinstance(portfolio, Portfolio):
        portfolio = portfolio(settings, features)
    candidates = []
    for changes in portfolio.settings:
        changed = {prefix + name: value for name, value in _differing(model, changes).items()}
        tuned = holding(learner, changed)
        if portfolio.swept is not None:
            name, parameter = prefix + _name_in_use(model, portfolio.swept), family.parameter(portfolio.swept)
            counts_rows = parameter is not None and parameter.scale is not None and parameter.scale.counts_rows
            tuned = tuned.swept(name, [value for value in portfolio.values if not counts_rows or value < rows / 2])
            if not is_cheap(tuned):  # A booster that stops early finds its own number of rounds.
                stops = any(map(settings.get, family.stops_early_by))
                tuned = tuned.swept(name, [portfolio.values[-1] if stops else portfolio.usual_value])
        listed = (_listed(changed | tuned.sweep.settings(at), prefix) for at in range(len(tuned.sweep)))
        actions = tuple(f"Tune several settings together: set {each}" for each in listed)
        candidates.append(Candidate("tuning", tuned, actions, changed, boosts=portfolio.boosts))
    return candidates


def trained_longer(learner: Learner) -> Candidate | None:
    """For a family that learns epoch by epoch, unless its epochs are already its usual parameter."""
    prefix, model = _tunable(learner)
    family, settings = family_of(model), settings_of(model)
    if family.epochs is None or family.usual_parameter(settings) == family.epochs:
        return None
    epochs = settings[family.epochs]
    values = [value for value in ROUNDS if 2 * epochs <= value <= max(_LONGER * epochs, _FEWEST_EPOCHS)][::-2][::-1]
    actions = tuple(f"Train longer: set {family.epochs}={value} (now {epochs})" for value in values)
    return Candidate("longer_training", learner.swept(prefix + family.epochs, values), actions) if values else None


def trained_for(quantile: float, learner: Learner) -> Candidate | None:
    """For a regressor that can aim at that quantile, and does not yet."""
    prefix, model = _tunable(learner)
    for_quantile, objective = family_of(model).for_quantile, objective_of(learner)
    if for_quantile is None or (objective is not None and objective.quantile == quantile):
        return None
    changed = {prefix + name: value for name, value in _differing(model, for_quantile(quantile)).items()}
    action = f"Train for {quantile_in_words(quantile)}: set {_listed(changed, prefix)}"
    return Candidate("objective", holding(learner, changed), (action,), changed)


def features_of(model: Any, X: Any) -> Features | None:
    """Those that reach a fitted pipeline's last step. None if a wrapper hides a further pipeline."""
    while isinstance(model, Pipeline):
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
    if any(isinstance(part, Pipeline) for part in parts(model)):
        return None
    X = X if sparse.issparse(X) else np.asarray(X, dtype=float)
    variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else np.nanvar(X)
    return Features(X.shape[1], float(variance) or 1)


def _tunable(learner: Learner) -> tuple[str, Any]:
    """The model that learns, after the prefix of its settings. A search sets those itself."""
    found = list(layers(learner.prototype))
    return ("", None) if any(is_search(model) for _, model in found) else found[-1]


def _differing(model: Any, changes: Settings) -> dict[str, Any]:
    """The changes that are not the model's own values or its library's defaults, under the names that take effect."""
    settings, differing = settings_of(model), {}
    for name, value in changes.items():
        parameter, in_use = family_of(model).parameter(name), _name_in_use(model, name)
        if value != (settings.get(in_use, ...) if parameter is None else parameter.effective(settings.get(in_use))):
            differing[in_use] = value
    return differing


def _name_in_use(model: Any, name: str) -> str:
    """An alias that the user has set would override the main name."""
    parameter = family_of(model).parameter(name)
    return listed_name(model, name if parameter is None else parameter.name_in(settings_of(model)))


def _listed(settings: Settings, prefix: str) -> str:
    return ", ".join(f"{name.removeprefix(prefix)}={written(value)}" for name, value in settings.items())
