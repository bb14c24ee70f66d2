"""Finished work on disk, which counts only while the code that made it is the code that would run now."""

import hashlib
import io
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle

from biasvar.core.finding import Finding
from biasvar.engine.fingerprint import is_installed
from biasvar.errors import InputError

Code: TypeAlias = dict[str, tuple[str, str]]
"""The file and its stamp, by the module's name."""

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _stamp(path: str) -> str:
    """An installed package goes by where and when it was installed, and the user's module by its text."""
    try:
        if is_installed(path):
            return f"{path}@{os.stat(path).st_mtime_ns}"
        return hashlib.sha1(Path(path).read_bytes()).hexdigest()
    except OSError:
        return ""


def _file_of(module: Any) -> str | None:
    path = getattr(module, "__dict__", {}).get("__file__")
    return path if isinstance(path, str) else None


def _is_part_of_a_package(name: str, module: Any, path: str) -> bool:
    """By its spec's name, as compiled modules of several packages also enter `sys.modules` under one short name."""
    return is_installed(path) and ("." in name or "." in getattr(vars(module).get("__spec__"), "name", ""))


def loaded_code(call: str) -> Code:
    """The user's modules, and each installed package. Within one call, they are read anew only after an import."""
    return _loaded_code(call, tuple(sys.modules))


@lru_cache(maxsize=1)
def _loaded_code(*_: object) -> Code:
    return {
        name: (path, _stamp(path))
        for name, module in list(sys.modules.items())
        if (path := _file_of(module)) and not name.endswith("main__") and not _is_part_of_a_package(name, module, path)
    }


def _importable_file(name: str) -> str | None:
    """The file that importing that name would give in this process. Nothing is imported."""
    if name in sys.modules:
        return _file_of(sys.modules[name])
    top, *below = name.split(".")
    if top in sys.modules:
        folders, spec = getattr(sys.modules[top], "__path__", None), None
    else:
        spec = find_spec(top)
        folders = spec and spec.submodule_search_locations
    for part in below:
        spec = PathFinder.find_spec(part, list(folders or ()))
        folders = spec and spec.submodule_search_locations
    return spec.origin if spec is not None and spec.has_location else None


class _ErrorFinder(cloudpickle.Pickler):
    """Pickles a value, and notes whether there is an exception anywhere in it."""

    found = False

    def reducer_override(self, thing: Any) -> Any:
        self.found |= isinstance(thing, BaseException)
        return super().reducer_override(thing)


class Cache:
    """Entries are pickles, so the folder must be one that the user trusts."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.call = os.urandom(8).hex()
        """Tells this call from others, between which the code may have changed."""
        self._stamps: dict[tuple[str, str], str] = {}
        self._unwritten: list[OSError] = []
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise InputError(f"The cache folder {str(folder)!r} cannot be written: {error.strerror}.") from None

    def load(self, key: str) -> Any:
        """The entry, or None if it is absent, damaged, or made by other code than would run here."""
        try:
            content = (self.folder / f"{key}.fit").read_bytes()
        except OSError:
            return None
        checksum, entry = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(entry).digest():
            return None
        code, pickled = pickle.loads(entry)
        is_current = all(self._stamp_here(name, path) == stamp for name, (path, stamp) in code.items())
        return pickle.loads(pickled) if is_current else None

    def _stamp_here(self, name: str, path: str) -> str:
        """A module that cannot be found by its name, as one that was loaded from a path, goes by its old file."""
        if (name, path) not in self._stamps:
            self._stamps[name, path] = _stamp(_importable_file(name) or path)
        return self._stamps[name, path]

    def store(self, key: str, code: Code, value: Any) -> None:
        """Unless it holds a failure, whose cause may pass. A folder that has gone or is full stops nothing."""
        pickler = _ErrorFinder(pickled := io.BytesIO())
        pickler.dump(value)
        if pickler.found:
            return
        entry, part = pickle.dumps((code, pickled.getvalue())), self.folder / f"{os.urandom(8).hex()}.part"
        try:
            part.write_bytes(hashlib.sha256(entry).digest() + entry)
            part.replace(self.folder / f"{key}.fit")
        except OSError as error:
            self._unwritten.append(error)
            with suppress(OSError):
                part.unlink()

    def findings(self) -> list[Finding]:
        if not (count := len(self._unwritten)):
            return []
        message = (
            f"The cache folder {str(self.folder)!r} could not be written ({self._unwritten[0].strerror}). The result "
            f"is complete, but a later run will repeat {count:,} of its tasks."
        )
        return [Finding("cache", message, details={"unwritten": count})]
