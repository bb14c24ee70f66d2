"""Rebuilding nested lists, tuples, sets and dicts with other things in them."""

from collections.abc import Callable
from typing import Any

from biasvar.storage.pickles.description import Described

Rebuild = Callable[[Any], Any]
_PLAIN = str | int | float | bytes | bytearray | memoryview | None


def rebuilt(content: Any, convert: Callable[[Any, Rebuild], Any]) -> Any:
    """With each object that is no container or plain value replaced by `convert(object, rebuild)`.

    `rebuild` does the same for the object's own parts. What is shared stays shared.
    """
    made: dict[int, tuple[Any, Any]] = {}  # The part is kept too, so that no other takes its id.

    def rebuild(part: Any) -> Any:
        if isinstance(part, _PLAIN):
            return part
        if id(part) not in made:
            made[id(part)] = part, Described("", "...")  # for a part that holds itself
            made[id(part)] = part, make(part)
        return made[id(part)][1]

    def make(part: Any) -> Any:
        if isinstance(part, dict):
            return {rebuild(key): rebuild(entry) for key, entry in part.items()}
        if isinstance(part, list | tuple | set | frozenset):
            return type(part)(map(rebuild, part))
        return convert(part, rebuild)

    return rebuild(content)
