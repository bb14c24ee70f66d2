"""What a regressor was told to minimise, where that is not squared error."""

from collections.abc import Mapping
from typing import Any

from biasvar.core.losses import LOSSES, Loss
from biasvar.core.metric_losses import ABSOLUTE, pinball
from biasvar.learners.families import family_of
from biasvar.learners.learner import Learner
from biasvar.learners.settings import settings_of
from biasvar.learners.wrappers import layers

_NAMED_BY = ("loss", "objective", "loss_function", "criterion")
_ABSOLUTE = {"absolute_error", "reg:absoluteerror", "regression_l1", "l1", "mae", "mean_absolute_error", "l1loss"}
_QUANTILE = {"quantile", "reg:quantileerror"}
_COUNT = {"poisson", "count:poisson"}
_QUANTILE_SETTINGS = ("quantile", "quantile_alpha", "alpha")


def objective_of(learner: Learner) -> Loss | None:
    """The loss of a model of a quantile, a median or a count."""
    for _, model in layers(learner.prototype):
        settings = settings_of(model)
        if (named := _named_objective(model, settings)) is None:
            continue
        name, _, options = named.partition(":alpha=")  # CatBoost writes "Quantile:alpha=0.9"
        if name in _QUANTILE and (quantile := _quantile(options, settings, model)) is not None:
            return pinball(quantile)
        if name in _ABSOLUTE or name in _COUNT:
            return ABSOLUTE if name in _ABSOLUTE else LOSSES["poisson"]
    return None


def quantile_in_words(quantile: float) -> str:
    return "the median" if quantile == 0.5 else f"the {quantile:g} quantile"


def _named_objective(model: Any, settings: Mapping[str, Any]) -> str | None:
    """The class may imply it. Otherwise a setting names it, as text or, for a network, as a class."""
    lineage = {kind.__name__ for kind in type(model).__mro__}
    if "QuantileRegressor" in lineage:
        return "quantile"
    if "PoissonRegressor" in lineage or ("TweedieRegressor" in lineage and settings["power"] == 1):
        return "poisson"
    given = (settings[name] for name in _NAMED_BY if settings.get(name) is not None)
    names = (str(getattr(value, "__name__", value)).lower() for value in given)
    return next((name for name in names if name.partition(":alpha=")[0] in _ABSOLUTE | _QUANTILE | _COUNT), None)


def _quantile(option: str, settings: Mapping[str, Any], model: Any) -> float | None:
    """None for a model of several quantiles at once."""
    library_default = 0.9 if family_of(model).module.startswith("lightgbm") else 0.5
    given = next((settings[name] for name in _QUANTILE_SETTINGS if settings.get(name) is not None), library_default)
    value = option.partition(";")[0] or given
    return float(value) if isinstance(value, str | float) else None
