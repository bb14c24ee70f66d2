"""A key for a task that changes with the data, the settings and the model's code."""

import hashlib
import pickle
import sys
import sysconfig
import types
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any

from joblib.hashing import NumpyHasher
from pandas.arrays import BooleanArray, FloatingArray, IntegerArray

from biasvar.errors import InputError

_NULLABLE_ARRAYS = (BooleanArray, FloatingArray, IntegerArray)
_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED) or "-packages" in path


def _is_users(thing: Any) -> bool:
    return _is_users_name(getattr(thing, "__module__", None) or "")


def _is_users_module(module: types.ModuleType) -> bool:
    return _is_users_name(module.__name__)


def _is_users_name(name: str) -> bool:
    if name.partition(".")[0] in {"biasvar", *sys.stdlib_module_names} - {"__main__"}:
        return False
    return not is_installed(getattr(sys.modules.get(name), "__file__", None) or "")


def _names_used(code: types.CodeType) -> set[str]:
    nested = (_names_used(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*nested)


class _CodeHasher(NumpyHasher):
    """Hashes the user's classes and functions by what they do, where pickle would go by their names."""

    def __init__(self) -> None:
        super().__init__(hash_name="sha1", coerce_mmap=True)
        self.described: set[int] = set()

    def memoize(self, thing: Any) -> None:
        # Whether two equal arrays or tuples are one object differs from run to run, and must not matter.
        if isinstance(thing, list | dict) or hasattr(thing, "__dict__"):
            super().memoize(thing)

    def save(self, thing: Any) -> None:
        if isinstance(thing, types.ModuleType):
            thing = thing.__name__
        elif isinstance(thing, types.CodeType):
            thing = (thing.co_code, thing.co_consts, thing.co_names)
        elif isinstance(thing, frozenset):
            thing = sorted(map(repr, thing))
        elif isinstance(thing, types.FunctionType | type) and (_is_users(thing) or "<" in thing.__qualname__):
            first_time = id(thing) not in self.described
            self.described.add(id(thing))
            thing = (thing.__qualname__, self._description(thing) if first_time else None)
        elif isinstance(thing, staticmethod | classmethod | property):
            thing = (thing.fget if isinstance(thing, property) else thing.__func__,)
        elif isinstance(thing, cached_property):
            thing = (thing.func,)
        elif _is_decorated(thing) and not _is_users(type(thing)):
            thing = (type(thing).__qualname__, thing.__wrapped__)
        elif is_dataclass(type(thing)) and type(thing).__module__.startswith("biasvar."):
            # Only the fields: what ours have worked out so far depends on which tasks ran in this process.
            thing = (type(thing).__name__, [getattr(thing, entry.name) for entry in fields(thing)])
        elif isinstance(thing, _NULLABLE_ARRAYS):  # Their pickles change with what pandas has looked up on them.
            thing = (str(thing.dtype), thing.isna(), thing.to_numpy(thing.dtype.numpy_dtype, na_value=0))
        elif _is_users(type(thing)) and hasattr(thing, "__dict__"):
            if id(thing) in self.described:
                thing = type(thing).__qualname__
            else:
                self.described.add(id(thing))
                thing = (type(thing), thing.__getstate__())
        super().save(thing)

    @staticmethod
    def _description(thing: Any) -> Any:
        if isinstance(thing, type):
            members = vars(thing).items()
            return thing.__bases__, {k: v for k, v in members if _is_behaviour(k, v)}
        names = _names_used(thing.__code__)
        used = {name: thing.__globals__[name] for name in names & thing.__globals__.keys()}
        closed = [cell.cell_contents for cell in thing.__closure__ or ()]
        # What it reads from the user's modules may have been set since they were imported.
        modules = [value for value in used.values() if isinstance(value, types.ModuleType) and _is_users_module(value)]
        read = {(one.__name__, name): vars(one)[name] for one in modules for name in names & vars(one).keys()}
        return thing.__code__, thing.__defaults__, thing.__kwdefaults__, closed, used, read


def _is_decorated(thing: Any) -> bool:
    """Whether it is an object around a function, as `functools.cache` makes. Pickle would go by its name alone."""
    wraps = "__wrapped__" in getattr(thing, "__dict__", {})
    return wraps and not isinstance(thing, types.FunctionType | types.MethodType | type)


def _is_behaviour(name: str, member: Any) -> bool:
    if isinstance(member, types.FunctionType | staticmethod | classmethod | property | cached_property):
        return True
    return _is_decorated(member) or not (name.startswith(("__", "_abc")) or hasattr(member, "__get__"))


def fingerprint(thing: Any) -> str:
    try:
        return str(_CodeHasher().hash(thing))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"The model cannot be cached, as it cannot be pickled: {error}") from error


def task_fingerprints(tasks: Sequence[Any], context: Any) -> Iterator[str]:
    """One for each task. A field that several tasks share, such as their model, is hashed once."""
    known: dict[int, str] = {}
    for task in tasks:
        parts = [getattr(task, entry.name) for entry in fields(task)] if is_dataclass(task) else [task]
        for part in (parts := [type(task), context, *parts]):
            if id(part) not in known:
                known[id(part)] = fingerprint(part)
        yield hashlib.sha1("".join(known[id(part)] for part in parts).encode()).hexdigest()
