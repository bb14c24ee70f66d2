"""The result of a simulation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.losses import LOSSES
from biasvar.errors import InputError, abridged, suggestion
from biasvar.simulation.inference.ranking import outlier_fence, paired_standard_error
from biasvar.simulation.tabulated import Tabulated, values_column

_MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class SingleFits:
    """The first few training sets of one size, and each value's fit to each."""

    n: int
    fits: Array
    """Values × fits × points × outputs."""
    x: Array
    """Sets × rows × inputs: up to 150 rows of each. Large sets are kept for fewer fits, and with no grid none is."""
    y: Array
    """Sets × rows."""


@dataclass(frozen=True, eq=False)
class Pointwise:
    """The truth, the fits and the terms at each of some points, for drawing.

    `outputs` is 1 for regression. For classes it is their number, and the entries are probabilities, so that
    `argmax(-1)` gives a class and, on a grid in two inputs, `.reshape(shape)` then gives a class map.
    """

    x: Array
    """Points × inputs. With one input they are in order. Inputs that are not numbers leave it with no columns."""
    shape: tuple[int, ...] | None
    """The points' layout, if they are a regular grid: (points,) for one input, or (steps of x1, steps of x2) for
    classes in two. None where they are some of the test points."""
    truth: Array
    """Points × outputs."""
    noise: Array
    """Points."""
    average: Array
    """Sizes × values × points × outputs: the central fit, or under the 0-1 loss each class's share of the votes."""
    bias2: Array
    """Sizes × values × points."""
    variance: Array
    """Sizes × values × points."""
    fits: Array
    """Values × fits × points × outputs, at the largest n: from 3 to 20 single fits, NaN where one failed."""
    sample_x: Array
    """Rows × inputs: the training set of the first single fit, or 2,000 rows of it."""
    sample_y: Array
    """Its targets, or its classes counted from 0."""
    by_size: tuple[SingleFits, ...] = ()
    """For up to ten of the sizes, with the smallest and the largest."""
    ranges: Array | None = None
    """Training and test × inputs × (low, high): where 99% of the inputs lie, if the problem has a test design."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulation(Tabulated):
    """The true error of a learner on a known problem, split into bias², variance and noise.

    `study["e_out"]` gives a column of the frame as an array of sizes × values, or with a noise axis of noise
    levels × sizes × values. With several models or parameters, each model and combination counts as one value.
    The columns are:

    - `e_in`, `bias2`, `variance`, `noise`, `e_out` and `gap`, each with a standard error such as `e_in_se`.
      Where every fit failed they are NaN. A sampled `bias2` is unbiased, and so may fall just below zero.
      It is NaN where the fits vary too much for it to be estimated.
    - `e_out_median`, `e_out_q05`, `e_out_q25`, `e_out_q75` and `e_out_q95`, over training sets.
    - `e_out_unshifted`, if the problem has a test design: E_out on inputs like those of training.
    - `dof`, the effective degrees of freedom, and `rows_per_parameter`, which is n / dof. Where it is
      sampled, `dof` is an estimate, and NaN if there is no noise.
    - `label`: "best", "tied" or "failed"; or else "underfitting" or "overfitting", as bias or variance holds more of
      the error beyond the best's. None if there is no parameter.
    - `heavy_tails`: whether a few extreme fits dominate the mean. `repeats` and `failed`: fits used, and left out.

    With a noise axis, the attributes are those of the highest level, and `at_noise` gives the result at any.

    Attributes
    ----------
    tied : list
        What is statistically tied with the `best`, with the best itself, at the largest n.
    method : {"exact", "monte-carlo"}
    problem : str
        The truth's formula, or a name for it.
    task, loss : str
    param_name : str or None
        The parameter, if just one is swept.
    values : tuple
        Those of `param_name`, in the order given. None stands wherever it is not swept.
    sizes : tuple of int
        Each n, rising.
    noise_levels : tuple of float
        The standard deviations on the noise axis, rising.
    repeats : int
        The most training sets behind any mean; 0 if the method is exact.

    Examples
    --------
    >>> import biasvar as bv
    >>> sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    >>> study = bv.simulate(bv.Polynomial(), sine, n=12, param_name="degree", param_range=[1, 3, 11])
    >>> study["e_out"].round(2).tolist()
    [[0.32, 0.12, 3.16]]
    >>> study.to_frame()["label"].tolist()
    ['underfitting', 'best', 'overfitting']
    """

    method: str
    problem: str
    task: str
    inputs: int
    loss: str
    loss_label: str
    """The loss in words, for an axis."""
    param_name: str | None
    direction: int
    """+1 if larger values are more complex, −1 if they are less so, and 0 if that is not known."""
    values: tuple[Any, ...]
    sizes: tuple[int, ...]
    repeats: int
    best_positions: tuple[int | None, ...]
    """For each size, where the best value stands in `values`; None if every fit failed."""
    tied: list[Any]
    e_in_lines: Array
    """Sizes × repeats × values: the training error of up to 100 single training sets, also when exact."""
    e_out_lines: Array
    """The same sets' expected error on new rows."""
    points: Pointwise
    featured: tuple[Any, ...] | None = None
    """The values whose fits the views show side by side, if they were chosen."""
    model_names: tuple[str, ...] = ()
    """For each of `values`, if the models are named."""
    settings: tuple[dict[str, Any], ...] = ()
    """For each of `values`, if the models are named or there is a `param_grid`."""
    directions: tuple[tuple[str, int], ...] = ()
    """Each parameter with its `direction`."""
    median_positions: tuple[int | None, ...] = ()
    """As `best_positions`, by the median error."""
    noise_levels: tuple[float, ...] = ()
    by_noise: tuple["Simulation", ...] = ()
    """The result at each of them."""
    mean_square_truth: float = 1.0
    """The scale beside which an error is round-off. It follows from `points`, which JSON does not hold."""

    kind: ClassVar[str] = "simulation"
    exported: ClassVar[tuple[str, ...]] = (
        "best", "best_by_n", "tied", "method", "problem", "task", "loss", "param_name", "values", "sizes", "repeats",
        "best_params", "best_by_median", "best_by_noise", "models", "noise_levels",
    )  # fmt: skip
    headline: ClassVar[tuple[str, ...]] = ("problem", "param_name", "best", "method")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.points:
            object.__setattr__(self, "mean_square_truth", float(np.mean(self.points.truth**2)))

    @property
    def best(self) -> Any:
        """What has the least E_out at the largest n: a model's name, a dict from a `param_grid`, or else a value."""
        return self.choice(self.best_positions[-1])

    @property
    def best_params(self) -> dict[str, Any]:
        """The best's value of each parameter that was swept."""
        return {} if self.best_positions[-1] is None else self.settings_at(self.best_positions[-1])

    @property
    def best_by_n(self) -> dict[int, Any]:
        """The best at each n."""
        return dict(zip(self.sizes, map(self.choice, self.best_positions), strict=True))

    @property
    def best_by_noise(self) -> dict[float, Any]:
        """The best at each of `noise_levels`."""
        return {level: study.best for level, study in zip(self.noise_levels, self.by_noise, strict=True)}

    @property
    def best_by_median(self) -> Any:
        """What has the least median E_out at the largest n, and so does best on a typical training set."""
        return self.choice(self.median_positions[-1]) if self.median_positions else None

    @property
    def models(self) -> tuple[str, ...]:
        """The models' names, if they were given any."""
        return tuple(dict.fromkeys(self.model_names))

    @property
    def votes(self) -> bool:
        """Whether fits give a class and not probabilities, so that their average is each class's share of the votes."""
        return self.loss in LOSSES and LOSSES[self.loss].hard

    def settings_at(self, position: int) -> dict[str, Any]:
        """The swept parameters' values at a position in `values`."""
        if self.settings:
            return dict(self.settings[position])
        return {} if self.param_name is None else {self.param_name: self.values[position]}

    def choice(self, position: int | None) -> Any:
        """A position in `values`, in the form of `best`."""
        if position is None:
            return None
        if self.model_names:
            return self.model_names[position]
        return self.settings_at(position) if self.settings else self.values[position]

    def at_noise(self, level: float) -> "Simulation":
        """The result at one of `noise_levels`, which may be given to four digits."""
        for form in ("{!r}", "{:.4g}"):
            known = [form.format(one) for one in self.noise_levels]
            if isinstance(level, Real) and (typed := form.format(float(level))) in known:
                return self.by_noise[known.index(typed)]
        levels = f"The levels are {', '.join(known)}." if known else "Give simulate a list as its noise."
        raise InputError(f"noise = {level!r} was not simulated. {levels}")

    def featuring(self, *values: Any) -> "Simulation":
        """The same result, with views that show the fits of these values side by side."""
        return replace(self, featured=values, by_noise=tuple(study.featuring(*values) for study in self.by_noise))

    def __getitem__(self, column: str) -> Array:
        return np.stack([study[column] for study in self.by_noise]) if self.by_noise else super().__getitem__(column)

    def to_frame(self) -> pd.DataFrame:
        """A row for each noise level, n and value. `noise_level`, `model` and the parameters come where they vary."""
        if self.by_noise:
            return self._over_noise(Simulation.to_frame)
        return pd.DataFrame(self._keys(1) | {name: column.flatten() for name, column in self.columns.items()})

    def difference(self, first: Any, second: Any) -> pd.DataFrame:
        """E_out of `first` less that of `second`, with a row for each noise level and n.

        Each is a model's name, a dict of settings, or a value. Where that leaves a choice, the best is taken in each
        row. The columns are `first`, `second`, `difference` and `difference_se`, which is paired on the training sets.
        """
        if self.by_noise:
            return self._over_noise(lambda study: study.difference(first, second))
        e_out, sides, rows = self["e_out"], (self.positions_of(first), self.positions_of(second)), []
        for row, n in enumerate(self.sizes):
            a, b = (side[np.argmin(np.nan_to_num(e_out[row, side], nan=np.inf))] for side in sides)
            error = self._difference_se(row, a, b)
            rows.append((n, e_out[row, a], e_out[row, b], e_out[row, a] - e_out[row, b], error))
        return pd.DataFrame(rows, columns=["n", "first", "second", "difference", "difference_se"])

    def _difference_se(self, row: int, a: int, b: int) -> float:
        errors, repeats = self.e_out_lines[row][:, [a, b]], self["repeats"][row, [a, b]].min(keepdims=True)
        if not len(errors):  # JSON holds no single training sets, so from it the error is the larger, unpaired one
            return float(np.hypot(*self["e_out_se"][row, [a, b]]))
        capped = np.minimum(errors, outlier_fence(errors))
        return float(paired_standard_error(capped[:, :1], capped[:, 1:], repeats)[0])

    def positions_of(self, wanted: Any) -> list[int]:
        """Where a model's name, a value or a dict of settings stands in `values`.

        A value may be given as it is printed. A dict may name the model under "model".
        """
        everywhere = range(len(self.values))
        if isinstance(wanted, str) and wanted in self.model_names:
            return [at for at in everywhere if self.model_names[at] == wanted]
        settings = [self.settings_at(at) for at in everywhere]
        if self.model_names:
            settings = [{"model": name, **one} for name, one in zip(self.model_names, settings, strict=True)]
        if isinstance(wanted, Mapping) and wanted and any(wanted.keys() <= one.keys() for one in settings):
            found = [at for at in everywhere if wanted.keys() <= settings[at].keys()]
            for name, value in wanted.items():
                found = [found[at] for at in matches(value, [settings[at][name] for at in found])]
            return found
        if self.model_names and (self.param_name is None or isinstance(wanted, str)):
            raise InputError(f"There is no model named {wanted!r}. {suggestion(wanted, self.models)}")
        if self.settings and self.param_name is None:
            raise InputError(f"{wanted!r} does not say which fit is meant. Give a dict such as {settings[0]!r}.")
        return matches(wanted, self.values)

    def pointwise(self) -> pd.DataFrame:
        """A row for each n, value and point: `x` (or `x1`, `x2`, …), `truth`, `average`, `bias2`, `variance`, `noise`.

        For two classes `truth` and `average` are those of class 1; more get `truth_0`, `average_0` and so on.
        Single fits at the same points are in `.points.fits`.
        """
        if self.by_noise:
            return self._over_noise(Simulation.pointwise)
        points = self.points
        inputs = ["x"] if points.x.shape[1] == 1 else [f"x{number + 1}" for number in range(points.x.shape[1])]
        classes = points.truth.shape[1]
        suffixes = {-1: ""} if classes <= 2 else {output: f"_{output}" for output in range(classes)}
        columns = {
            **dict(zip(inputs, points.x.T, strict=True)),
            **{f"truth{suffix}": points.truth[:, output] for output, suffix in suffixes.items()},
            **{f"average{suffix}": points.average[..., output] for output, suffix in suffixes.items()},
            **{name: getattr(points, name) for name in ("bias2", "variance", "noise")},
        }
        long = {name: np.broadcast_to(column, points.bias2.shape).flatten() for name, column in columns.items()}
        return pd.DataFrame(self._keys(len(points.x)) | long)

    def _over_noise(self, frame_of: Callable[["Simulation"], pd.DataFrame]) -> pd.DataFrame:
        frames = pd.concat(list(map(frame_of, self.by_noise)), keys=self.noise_levels, names=["noise_level", None])
        return frames.reset_index(level=0).reset_index(drop=True)

    def _keys(self, rows_each: int) -> dict[str, Array]:
        keys = {"model": self.model_names} if self.model_names else {}
        taken = {*self.columns, "noise_level", "n", "model", "value", "x", "truth", "average"}
        for name in dict.fromkeys(name for settings in self.settings for name in settings):
            keys[f"param_{name}" if name in taken else name] = tuple(one.get(name, np.nan) for one in self.settings)
        keys["value"] = self.values
        columns = {name: values_column(values).to_numpy() for name, values in keys.items()}
        repeated = {name: np.tile(column.repeat(rows_each), len(self.sizes)) for name, column in columns.items()}
        return {"n": np.repeat(self.sizes, len(self.values) * rows_each), **repeated}


def matches(wanted: Any, values: Sequence[Any]) -> list[int]:
    """The positions of a value: where it is equal, or else where it would be printed alike."""
    # Estimators are equal only to themselves, and arrays compare entry by entry.
    found = [
        at
        for at, value in enumerate(values)
        if repr(value) == repr(wanted) or (np.isscalar(value) and np.isscalar(wanted) and value == wanted)
    ]
    if found := found or [at for at, value in enumerate(values) if _printed(value) == _printed(wanted)]:
        return found
    known = list(dict.fromkeys(map(_printed, values)))
    raise InputError(f"{wanted!r} was not simulated. The values are {abridged(known, _MOST_NAMED)}.")


def _printed(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.4g}"
    return " ".join(str(getattr(value, "__name__", value)).split())
