"""Where a file may be written, and writing it whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from biasvar.errors import InputError

PICTURES = ("png", "svg", "pdf")
FORMATS = ("html", "json", "csv", *PICTURES)
AnyPath = str | os.PathLike[str]


def format_of(path: AnyPath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A result is saved to a file's path, not to a {type(path).__name__}.")
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in (*FORMATS, "htm"):
        endings = ", ".join(f".{name}" for name in FORMATS)
        raise InputError(f"Cannot tell what to write to {os.fspath(path)!r}. End the name in one of {endings}.")
    return "html" if suffix == "htm" else suffix


def check_destination(path: AnyPath, inputs: Iterable[AnyPath] = ()) -> None:
    """Raise `InputError` unless a result can be saved to `path` without harm to any of `inputs`."""
    format_of(path)
    with _explained(path):
        target = _resolved(path)
        if not target.parent.is_dir():
            raise _refusal(path, f"there is no folder {os.path.dirname(path)!r}", "Create it, or choose another path.")
        with suppress(FileNotFoundError):
            _check_existing(path, target.stat(), inputs)
        # Only trying tells: permission bits say nothing of a read-only disk, or of what root may do.
        with _draft(target):
            pass


def write_whole(path: AnyPath, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part of either."""
    with _explained(path), _draft(target := _resolved(path)) as draft:
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)


def _check_existing(path: AnyPath, status: os.stat_result, inputs: Iterable[AnyPath]) -> None:
    if any(os.path.exists(source) and os.path.samestat(status, os.stat(source)) for source in inputs):
        raise _refusal(path, "that would overwrite the input")
    if not stat.S_ISREG(status.st_mode):
        raise _refusal(path, "it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not an ordinary file")
    if not status.st_mode & 0o222 or not os.access(_resolved(path), os.W_OK):
        raise _refusal(path, "the file is read-only")


def _resolved(path: AnyPath) -> Path:
    """Links are followed, so that the file behind one is replaced and not the link."""
    return Path(os.path.realpath(os.path.expanduser(path)))


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".biasvar-{secrets.token_hex(6)}.tmp")
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: AnyPath) -> Iterator[None]:
    if "\0" in os.fspath(path):
        raise _refusal(path, "a name cannot hold a null character")
    try:
        yield
    except OSError as error:
        raise _refusal(path, (error.strerror or str(error)).lower()) from error


def _refusal(path: AnyPath, cause: str, remedy: str = "Choose another path.") -> InputError:
    return InputError(f"Cannot write {os.fspath(path)!r}: {cause}. {remedy}")
