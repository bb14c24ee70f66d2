"""Opening a stored result."""

import bz2
import gzip
import io
import json
import lzma
import os
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from biasvar.core.result import Result
from biasvar.errors import InputError
from biasvar.storage.json_reading import result_from_json
from biasvar.storage.migration import migrated
from biasvar.storage.pickles.inert import described
from biasvar.storage.pickles.values import value_of

_UNPACKERS: dict[bytes | tuple[bytes, ...], Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    (b"\xfd7zXZ", b"]\x00"): lzma.decompress,
    (b"x\x01", b"x^", b"x\x9c", b"x\xda"): zlib.decompress,
}
"""By the first bytes: the ways in which joblib and pandas compress."""
_DAMAGE = (
    *(pickle.UnpicklingError, EOFError, OSError, zlib.error, lzma.LZMAError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, MemoryError),
)
"""What comes of reading a file whose content is not laid out as a result's is."""


def load(path: str | os.PathLike[str]) -> Any:
    """Open a result that any release of biasvar stored. No code from the file is run.

    Parameters
    ----------
    path : a JSON file, or a pickle
        A pickle holds the whole result. It may be compressed, or come from `joblib.dump`. JSON leaves out what
        concerns single rows and fits, such as `by` and `advice.estimator`.

    Returns
    -------
    Diagnosis, or whichever result it is
        A list or dict of results comes back as one. Any other object, such as an estimator among a curve's values,
        comes back as its text.

    Examples
    --------
    >>> import tempfile
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("penguins")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bv.learning_curve(bv.model("lda", y), X, y, train_sizes=[100, 200]).save(f"{folder}/curve.json")
    ...     bv.load(f"{folder}/curve.json").largest_size
    200
    """
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    advice = "Give a result's JSON file or its pickle."
    unpack = next((unpack for start, unpack in _UNPACKERS.items() if content.startswith(start)), bytes)
    try:
        found = _parsed(unpack(content))
    except InputError as error:
        raise InputError(f"{path} cannot be opened. {error}") from None
    except _DAMAGE as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is not a stored result, or is damaged ({cause}). {advice}") from error
    if not _holds_a_result(found):
        raise InputError(f"{path} holds no result of biasvar. {advice}")
    return found


def _parsed(content: bytes) -> Any:
    # PowerShell writes a command's output as UTF-16, with a byte-order mark.
    if content[:100].lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n").startswith((b"{", b"[")):
        return result_from_json(json.loads(content))
    return migrated(value_of(described(io.BytesIO(content))))


def _holds_a_result(found: Any) -> bool:
    if isinstance(found, dict | list | tuple):
        return any(map(_holds_a_result, found.values() if isinstance(found, dict) else found))
    return isinstance(found, Result)
