"""Settings and lists of values, as people type them."""

import ast
import math
import re
from itertools import zip_longest
from typing import Any

from biasvar import limits
from biasvar.errors import InputError

_WORDS = {"none": None, "true": True, "false": False, "inf": math.inf}
_RANGE = re.compile(r"(?P<low>[^:]+?)\.\.(?P<high>[^:]+)(:(?P<step>.+))?")
_TOP_LEVEL_COMMA = re.compile(r",(?![^(\[{]*[)\]}])")
_STEPS_IN_A_RANGE = 9


def value(text: str) -> Any:
    """A Python literal, or else the text itself."""
    text = text.strip()
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def settings(pairs: tuple[str, ...]) -> dict[str, Any]:
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--set takes KEY=VALUE, such as max_depth=4, not {bad[0]!r}.")
    return {key.strip(): value(text) for key, _, text in (pair.partition("=") for pair in pairs)}


def words(typed: tuple[str, ...]) -> list[str]:
    """From an option that may be repeated, or hold several words separated by commas."""
    return [word.strip() for text in typed for word in text.split(",")]


def parts(text: str) -> list[str]:
    """Split at the commas that lie outside any brackets."""
    return list(filter(str.strip, _TOP_LEVEL_COMMA.split(text)))


def values(text: str | None) -> list[Any] | None:
    """Values and ranges, separated by commas."""
    if text is None:
        return None
    listed: list[Any] = []
    for part in parts(text):
        match = _RANGE.fullmatch(part.strip())
        listed += (
            _range(part, *(value(match[end] or "None") for end in ("low", "high", "step"))) if match else [value(part)]
        )
        limits.VALUES.check(len(listed), f"The list {text[:40]!r}")
    return listed


def swept(names: tuple[str, ...], lists: tuple[str, ...]) -> dict[str, Any]:
    """The library's arguments for --param and --values, each of which may be repeated."""
    if len(names) <= 1 and len(lists) <= 1:
        return {"param_name": next(iter(names), None), "param_range": values(next(iter(lists), None))}
    if len(lists) not in (0, len(names)) or len(set(names)) < len(names):
        raise InputError("Name each --param once, with its own --values, or leave all --values out for usual ranges.")
    return {"param_grid": dict(zip_longest(names, map(values, lists)))}


def _range(text: str, low: Any, high: Any, step: Any) -> list[Any]:
    """Whole numbers go up by one. Others go by equal ratios if they span a factor of 100, and else evenly."""
    numbers = all(isinstance(end, int | float) and math.isfinite(end) for end in (low, high, step or 1))
    if not numbers or low > high or (step is not None and step <= 0):
        raise InputError(f"{text!r} is not a range. Write LOW..HIGH or LOW..HIGH:STEP, such as 1..50.")
    if step is None and isinstance(low, int) and isinstance(high, int):
        step = 1
    if step is not None:
        count = int((high - low) / step + 1e-9) + 1
        limits.VALUES.check(count, f"The range {text!r}")
        return [_tidy(low + step * position, 12) for position in range(count)]
    if 0 < 100 * low <= high:
        steps = max(round(2 * math.log10(high / low)), _STEPS_IN_A_RANGE - 1)
        return [_tidy(low * (high / low) ** (position / steps), 3) for position in range(steps + 1)]
    return [_tidy(low + (high - low) * position / _STEPS_IN_A_RANGE, 4) for position in range(_STEPS_IN_A_RANGE + 1)]


def _tidy(number: float, digits: int) -> float:
    return number if isinstance(number, int) else float(f"{number:.{digits}g}")
