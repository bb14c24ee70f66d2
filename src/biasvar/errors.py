"""The error that bad input raises, and the wording that its messages share."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A fault in the input. The message names the cause and the remedy.

    Examples
    --------
    >>> import biasvar as bv
    >>> try:
    ...     bv.datasets.load("house")
    ... except bv.InputError as error:
    ...     print(error)
    There is no bundled table named 'house'. Did you mean 'houses'?
    """


def suggestion(wrong: object, known: Iterable[object], most: int = 12) -> str:
    """The sentence that follows an unknown name: the nearest known one, or else the choices."""
    names = {str(name).casefold(): str(name) for name in known}
    if near := difflib.get_close_matches(str(wrong).casefold(), names, n=1):
        return f"Did you mean {names[near[0]]!r}?"
    shown = [repr(name) for name in names.values()]
    return f"Choose from {', '.join(shown[:most])}{', …' if len(shown) > most else ''}."


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(f"{purpose} needs the '{extra}' extra. In biasvar's folder, run: pip install '.[{extra}]'")


def listed(names: tuple[str, ...] | list[str]) -> str:
    shown = [repr(name) for name in names[:8]] + [f"{len(names) - 8} more"] * (len(names) > 8)
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def abridged(words: list[str], most: int) -> str:
    """Separated by commas. Of more than `most`, the first ones and the last."""
    return ", ".join(words if len(words) <= most else [*words[: most - 2], "…", words[-1]])
