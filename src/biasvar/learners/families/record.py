"""What can be known about a family of models, and about one of its parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Settings = Mapping[str, Any]

LOOSER, STIFFER, UNRELATED = 1, -1, 0
"""What a larger value of a parameter makes of the model."""


@dataclass(frozen=True)
class Scale:
    """All values worth trying, in rising order, and how a first range is cut from them around the model's own."""

    values: Sequence[Any]
    below: int
    above: int
    widening: int = 3
    """How many values to add at a time. Fewer, where each costs several times the last."""
    counts_rows: bool = False
    """Whether the values must stay well below the number of training rows."""
    share_of_faint_penalties: float = 0
    """Where the penalty is next to nothing: the share of the values from there up to 1 that extend the range."""


@dataclass(frozen=True)
class Parameter:
    """A parameter that governs a model's complexity, as one library means it."""

    name: str
    direction: int
    scale: Scale | None = None
    default: Any = None
    """The value that the library uses where the parameter is unset. If this is None too, there is no limit.

    It may be a function of the model's settings.
    """
    unlimited: tuple[int, ...] = ()
    """Numbers that stand for no limit."""
    aliases: tuple[str, ...] = ()

    def effective(self, value: Any) -> Any:
        """The value that the library works with. scikit-learn marks a parameter on its way out as "deprecated"."""
        return self.default if value is None or (isinstance(value, str) and value == "deprecated") else value

    def name_in(self, settings: Settings) -> str:
        """The name under which these settings hold it. An alias that is set overrides the main name."""
        return next((alias for alias in self.aliases if settings.get(alias) is not None), self.name)


@dataclass(frozen=True)
class Relative:
    """A model like the user's, but with a penalty."""

    model: Any
    parameter: str
    code: str
    """How to write it, with `{}` for the penalty."""


@dataclass(frozen=True)
class Portfolio:
    """A few ways to set several parameters together."""

    settings: tuple[Settings, ...]
    swept: str | None = None
    """A parameter that a solver reads at all of `values` from one fit. With no solver it is set to `usual_value`."""
    values: tuple[int, ...] = ()
    usual_value: int | None = None
    boosts: bool = False
    """Whether the values count rounds of boosting."""


@dataclass(frozen=True)
class Features:
    """Those that reach a pipeline's last step."""

    count: int
    variance: float = 1.0


@dataclass(frozen=True)
class Family:
    """Classes that are tuned, counted and solved alike.

    A subclass shares its parent's parameters, count and advice. It may fit in another way, so `solvers` and
    `is_linear` hold only for the classes that are named.
    """

    module: str
    """Where the classes are imported from. Nothing here imports it."""
    classes: tuple[str, ...]
    """With none, the family holds whatever else the module has."""
    parameters: tuple[Parameter, ...] = ()
    """The usual one comes first. Those that most libraries mean alike, in `COMMON`, need not be repeated."""
    usual: Callable[[Settings], str | None] | None = None
    """Names the parameter for a validation curve, where that is not always the first."""
    expands: bool = False
    """Whether it makes features, so that as a step its parameter matters more than the model's."""
    penalised: Callable[[Any], Relative | None] | None = None
    """Gives the relative of a model that has no penalty."""
    portfolio: Portfolio | Callable[[Settings, Callable[[], Features]], Portfolio] | None = None
    """It may be a function of the model's settings and its features, which cost a small fit to look at."""
    for_quantile: Callable[[float], Settings] | None = None
    """The settings that make a regressor predict that quantile."""
    epochs: str | None = None
    """The parameter that limits how long it trains."""
    stops_early_by: tuple[str, ...] = ()
    """The settings that turn on early stopping, if that needs an `eval_set`."""
    gains_from_bagging: bool = False
    ignores_weak_features: bool = False
    """Whether it chooses among the features so well that dropping some helps only on a wide table."""
    count: Callable[[Any], int | None] | None = None
    """Gives the number of parameters of a fitted model."""
    count_grows_with_rows: bool = False
    is_linear: Callable[[Any], bool] | None = None
    """Whether a model's predictions are a fixed linear function of its training targets."""
    low_rank: bool = False
    """Whether that function sees the targets only through their products with a few features."""
    solvers: tuple[str, ...] = ()
    """Names of classes in `biasvar.engine.solvers`, in the order in which they are asked."""

    def holds(self, kind: type) -> bool:
        in_module = f"{kind.__module__}.".startswith(f"{self.module}.")
        return in_module and (kind.__name__ in self.classes or not self.classes)

    def parameter(self, name: str) -> Parameter | None:
        return next((one for one in self.parameters if name == one.name or name in one.aliases), None)

    def usual_parameter(self, settings: Settings) -> str | None:
        """The name of the parameter that governs the complexity of a model with these settings."""
        if self.usual is not None:
            return self.usual(settings)
        return self.parameters[0].name_in(settings) if self.parameters else None
