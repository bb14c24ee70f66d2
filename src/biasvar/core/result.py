"""What all results share: where they came from, and the ways to look at them."""

import math
import os
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import scipy
import sklearn

from biasvar.core.docstrings import with_inherited_attributes
from biasvar.core.finding import Finding
from biasvar.core.stored import NotStored
from biasvar.version import __version__

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT = 1


@cache
def versions() -> dict[str, str]:
    """Of biasvar, Python and the libraries that every result rests on."""
    libraries = {"scikit-learn": sklearn, "numpy": np, "scipy": scipy, "pandas": pd}
    ours = {"biasvar": __version__, "python": platform.python_version()}
    return ours | {name: library.__version__ for name, library in libraries.items()}


@dataclass(frozen=True)
class Provenance:
    """What it takes to get the same result again."""

    call: str
    """The library call, or the command."""
    model: str
    """A short name for the model."""
    seed: int
    source: str | None = None
    """The name of the file or table, where one is known."""
    inputs: tuple[str, ...] = field(default=(), repr=False)
    """Full paths of the files that were read. They are never written over, and never shown."""
    versions: dict[str, str] = field(default_factory=lambda: dict(versions()), hash=False)
    """Of biasvar, Python, the libraries that it uses, and those of the model."""
    preamble: tuple[str, ...] = ()
    """The lines that a library call needs before it: imports, and a comment for each name that the user defines."""
    data_hash: str | None = None
    """Of a table's features, target, groups, time and weights. Equal data give equal hashes."""

    @property
    def script(self) -> str:
        """The call with its preamble, ready to run."""
        return "\n".join([*self.preamble, self.call])


def plain(value: Any) -> Any:
    """`value` as strict JSON holds it: NaN and infinities become null, and strange objects their repr."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, NotStored):
        return None
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "to_dict") and not isinstance(value, pd.DataFrame):
        return plain(value.to_dict())
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if is_dataclass(value):
        return {entry.name: plain(getattr(value, entry.name)) for entry in fields(value) if entry.repr}
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    return [plain(entry) for entry in value] if isinstance(value, list | tuple) else repr(value)


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each distinct finding, with those that undermine the result first."""
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: not finding.undermines))


def views() -> ModuleType:
    """`biasvar.report`, which loads only when a result is first put into words or pictures."""
    import biasvar.report

    return biasvar.report


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """What an analysis gives. `print` shows it, `plot` draws it, and `save` writes it to a file.

    Attributes
    ----------
    findings : tuple of Finding
        What to know about the data or the run. Those that undermine the result come first.
    provenance : Provenance
        The `call`, its `seed`, the `versions`, a `data_hash`, and a `script` that gives the result again.
    """

    provenance: Provenance
    findings: tuple[Finding, ...] = ()

    kind: ClassVar[str]
    exported: ClassVar[tuple[str, ...]]
    """The attributes that `to_dict` holds."""
    headline: ClassVar[tuple[str, ...]]
    """The attributes that `repr` shows."""

    def __init_subclass__(cls) -> None:
        cls.__doc__ = with_inherited_attributes(cls.__doc__, cls.__mro__[1].__doc__)

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def with_findings(self, more: Iterable[Finding]) -> Self:
        """The same result with those findings too. Those that undermine it come first."""
        return replace(self, findings=in_order([*self.findings, *more]))

    def to_frame(self) -> pd.DataFrame:
        """The result as a pandas frame."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain values, ready for strict JSON."""
        from biasvar.storage.json_keys import keys_for_loading

        named = {name: getattr(self, name) for name in (*self.exported, "findings", "provenance")}
        named |= {key: value for key, value in keys_for_loading(self).items() if key not in named}
        return dict(plain({"format": FORMAT, "kind": self.kind, **named, "table": self.to_frame()}))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the result's plain state and none of our classes, so that later releases can open it."""
        from biasvar.storage.state import reduced

        return reduced(self)

    def plot(self, kind: str | None = None, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw with matplotlib on `ax`, or on new axes, and return the axes."""
        return views().plot(self, kind, ax, **options)

    def save(self, path: str | os.PathLike[str], kind: str | None = None, **options: Any) -> None:
        """Write html, json, csv, png, svg or pdf, by the suffix. `kind` and `options` pick a picture's plot."""
        views().save(self, path, kind, **options)

    def __str__(self) -> str:
        return str(views().text(self))

    def _repr_html_(self) -> str:
        return str(views().notebook(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self.headline)})"
