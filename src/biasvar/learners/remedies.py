"""Changes to the user's model that might cure its variance. To add a kind of advice, add a function to `_REMEDIES`."""

from dataclasses import dataclass, replace
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.feature_selection import SelectPercentile, f_classif, f_regression
from sklearn.pipeline import Pipeline

from biasvar.learners.candidate import Candidate, written
from biasvar.learners.complexity import usual_range
from biasvar.learners.families import family_of
from biasvar.learners.learner import Learner
from biasvar.learners.wrappers import layers

_BAGS = 10
_FEWEST_FEATURES_TO_SELECT_FROM = 4
_ROWS_PER_FEATURE = 20
"""With no more rows than this for each feature, a table is wide."""
_PERCENTILES = (10, 25, 50)


@dataclass(frozen=True)
class _Situation:
    learner: Learner
    final: Any
    """The learner's last step, inside any transformer of the target."""
    is_regression: bool
    rows: int
    features: int


def remedies(learner: Learner, task: str, rows: int, features: int) -> list[Candidate]:
    """The changes that are worth trying on training sets of that many rows and features."""
    final = _final(learner.prototype)[1]
    if not hasattr(final, "get_params"):
        return []
    situation = _Situation(learner, final, task == "regression", rows, features)
    return [candidate for remedy in _REMEDIES if (candidate := remedy(situation)) is not None]


def _penalty(situation: _Situation) -> Candidate | None:
    penalised = family_of(situation.final).penalised
    if penalised is None or (relative := penalised(situation.final)) is None:
        return None
    learner = _ending_with(situation.learner, relative.model)
    values = usual_range(learner, situation.rows, _final(learner.prototype)[0] + relative.parameter)
    if values is None:
        return None
    return _candidate("regularisation", replace(learner, sweep=values.sweep), f"Regularise: use {relative.code}")


def _fewer_features(situation: _Situation) -> Candidate | None:
    if situation.features < _FEWEST_FEATURES_TO_SELECT_FROM:
        return None
    if family_of(situation.final).ignores_weak_features and situation.rows > _ROWS_PER_FEATURE * situation.features:
        return None
    test = f_regression if situation.is_regression else f_classif
    learner = _with_step_before_the_last(situation.learner, SelectPercentile(test))
    name = next(f"{path}__percentile" for path, step in reversed(learner.settings.items()) if _selects(step))
    percentiles = [percentile for percentile in _PERCENTILES if percentile * situation.features >= 100]
    action = f"Use fewer features: put SelectPercentile({test.__name__}, percentile={{}}) before the model"
    return replace(_candidate("fewer_columns", learner.swept(name, percentiles), action), selects_features=True)


def _selects(step: Any) -> bool:
    return isinstance(step, SelectPercentile)


def _bagging(situation: _Situation) -> Candidate | None:
    if not family_of(situation.final).gains_from_bagging:
        return None
    bagging = BaggingRegressor if situation.is_regression else BaggingClassifier
    learner = _ending_with(situation.learner, bagging(situation.final, n_estimators=_BAGS))
    action = f"Average many fits: wrap the model in {bagging.__name__}(n_estimators={_BAGS})"
    return _candidate("bagging", learner, action, fits_each=_BAGS)


_REMEDIES = (_penalty, _fewer_features, _bagging)


def _candidate(kind: str, learner: Learner, action: str, fits_each: int = 1) -> Candidate:
    """`action` has `{}` for the swept value."""
    actions = tuple(action.format(written(value)) for value in learner.sweep.values)
    return Candidate(kind, learner, actions, fits_each=fits_each)


def _final(model: Any) -> tuple[str, Any]:
    """The last step, after the prefix of its settings. A transformer of the target is opened, and no other wrapper."""
    found = list(layers(model))
    return next((layer for layer in found if not isinstance(layer[1], TransformedTargetRegressor)), found[-1])


def _ending_with(learner: Learner, final: Any) -> Learner:
    """The learner with that in the place of its last step."""
    model = learner.build({})
    place = _final(model)[0].removesuffix("__")
    return Learner.of(model.set_params(**{place: final}) if place else final)


def _with_step_before_the_last(learner: Learner, step: Any) -> Learner:
    model = learner.build({})
    if not isinstance(model, Pipeline):
        return Learner.of(Pipeline([("select", step), ("model", model)]))
    innermost = model
    while isinstance(innermost.steps[-1][1], Pipeline):
        innermost = innermost.steps[-1][1]
    innermost.steps.insert(-1, ("strongest", step))
    return Learner.of(model)
