"""`help()` shows no base class's docstring, so each result's own has to list the attributes that it inherits."""

import inspect
import re

_ATTRIBUTES = re.compile(r"^Attributes\n-+\n(?P<entries>(?:.+\n?)+)", re.MULTILINE)


def with_inherited_attributes(docstring: str | None, base_docstring: str | None) -> str | None:
    """The docstring, with the entries of the base's Attributes section at the end of its own."""
    text = inspect.cleandoc(docstring or "")
    own, inherited = _ATTRIBUTES.search(text), _ATTRIBUTES.search(inspect.cleandoc(base_docstring or ""))
    if own is None or inherited is None:
        return docstring
    return text.replace(own[0].rstrip(), f"{own[0].rstrip()}\n{inherited['entries'].rstrip()}")
