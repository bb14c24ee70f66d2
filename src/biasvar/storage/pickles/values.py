"""From what a pickle describes to values: Python's, NumPy's and SciPy's here, and pandas' in `frames`.

Each reader takes a `Described` whose parts are already values, and makes its value from those plain parts.
Whatever has no reader stays a `Described`.
"""

import datetime
import decimal
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from biasvar.storage.columns import array_from, sparse_from
from biasvar.storage.pickles import frames
from biasvar.storage.pickles.description import Described, inert
from biasvar.storage.pickles.inert import StandIn
from biasvar.storage.pickles.rebuilding import Rebuild, rebuilt

_PLAIN_KINDS = "biufcmMOSU"


def value_of(description: Any) -> Any:
    return rebuilt(description, _value)


def _value(part: Any, rebuild: Rebuild) -> Any:
    if not isinstance(part, StandIn):  # a class or function itself
        return pd.NA if part.origin[1] == "NA" else Described(*part.origin)
    arguments = [*part.arguments, part.entries] if part.entries else part.arguments
    return _read(Described(*part.origin, tuple(map(rebuild, arguments)), rebuild(part.state)))


def _read(thing: Described) -> Any:
    # Protocols 0 and 1, and Cython, name a function that makes an empty object, and then its class.
    if thing.name in ("_reconstructor", "__newobj__") or thing.name.startswith("__pyx_unpickle_"):
        arguments = (thing.arguments or ())[1:] if thing.name == "__newobj__" else ()
        state = thing[2] if thing.state is None and thing.name.startswith("__pyx") else thing.state
        thing = replace(thing[0], arguments=arguments, state=state)
    reader = frames.reader_of(thing) if thing.library == "pandas" else _READERS.get((thing.library, thing.name))
    return thing if reader is None else reader(thing)


def _dtype(thing: Described) -> Any:
    code, order = thing[0], thing.state[1]
    if code[0] not in _PLAIN_KINDS:
        return thing
    if code[0] in "mM":
        unit, count = thing.state[-1][1][:2]
        code += "" if unit == b"generic" else f"[{count}{unit.decode()}]"
    return np.dtype(object) if code[0] == "O" else np.dtype(order + code)


def _array_with_state(thing: Described) -> Any:
    _, shape, dtype, in_columns, content = thing.state
    if not isinstance(dtype, np.dtype):
        return Described("numpy", "array", ())
    content = list(map(inert, content)) if isinstance(content, list) else content
    return array_from(dtype, shape, content, "F" if in_columns else "C")


def _array_in_buffer(thing: Described) -> Any:
    content, dtype, shape, order, *axes = thing.arguments or ()
    if isinstance(content, np.ndarray | Described):  # joblib pickles an array of objects whole
        return content
    if not isinstance(dtype, np.dtype):
        return Described("numpy", "array", ())
    return (
        array_from(dtype, shape, content).transpose(*axes) if order == "K" else array_from(dtype, shape, content, order)
    )


def _scalar(thing: Described) -> Any:
    return array_from(thing[0], (), thing[1])[()] if isinstance(thing[0], np.dtype) else thing


def _sparse(thing: Described) -> Any:
    return sparse_from(*(thing.state[name] for name in ("data", "indices", "indptr", "_shape")))


def _moment(kind: type) -> Callable[[Described], Any]:
    """A date or a time, from the bytes that it pickles as."""

    def read(thing: Described) -> Any:
        zone = frames.zone_of(thing[1]) if len(thing.arguments or ()) > 1 else None
        moment = kind(thing[0])
        return pd.Timestamp(moment).tz_localize(zone) if zone and kind is datetime.datetime else moment

    return read


def _called(kind: Callable[..., Any]) -> Callable[[Described], Any]:
    return lambda thing: kind(*thing.arguments or ())


_READERS: dict[tuple[str, str], Callable[[Described], Any]] = {
    ("_codecs", "encode"): lambda thing: thing[0].encode("latin-1"),
    ("builtins", "bytes"): lambda thing: b"",
    ("builtins", "bytearray"): lambda thing: thing[0] if thing.arguments else b"",
    ("builtins", "complex"): _called(complex),
    ("builtins", "frozenset"): lambda thing: frozenset(thing[0]),
    ("builtins", "set"): lambda thing: set(thing[0]),
    ("builtins", "range"): _called(range),
    ("builtins", "xrange"): _called(range),
    ("builtins", "slice"): _called(slice),
    ("collections", "OrderedDict"): lambda thing: dict(thing[0]) if thing.arguments else {},
    ("datetime", "date"): _moment(datetime.date),
    ("datetime", "datetime"): _moment(datetime.datetime),
    ("datetime", "time"): _moment(datetime.time),
    ("datetime", "timedelta"): _called(datetime.timedelta),
    ("decimal", "Decimal"): _called(decimal.Decimal),
    ("joblib", "NumpyArrayWrapper"): _array_in_buffer,
    ("numpy", "_frombuffer"): _array_in_buffer,
    ("numpy", "_reconstruct"): _array_with_state,
    ("numpy", "dtype"): _dtype,
    ("numpy", "scalar"): _scalar,
    ("scipy", "csr_array"): _sparse,
    ("scipy", "csr_matrix"): _sparse,
}
