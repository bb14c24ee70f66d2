"""Numbers as people read them. Large and small ones get a power of ten, since "1.6B" would read as money."""

import math
from collections.abc import Callable

Format = Callable[[float], str]
MISSING = "–"
_PLAIN_FROM, _PLAIN_TO = 1e-4, 1e7
_FAR_LARGER = 1e4
"""A value this many times the reference does not line up with it, and has a format of its own."""


def number(value: float, digits: int = 3) -> str:
    """`value` to so many significant digits: 0.0252, 36,100, 1.30e9, 2.50e-7."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    rounded = _rounded(value, digits)
    return _fixed(rounded, digits)(rounded)


def like(reference: float, digits: int = 4) -> Format:
    """A format with the power and decimals that suit `reference`, so that a column lines up and round-off is 0."""
    if not _PLAIN_FROM <= abs(reference) < math.inf:
        return number
    fixed = _fixed(reference, digits)
    return lambda value: fixed(value) if abs(value) < _FAR_LARGER * abs(reference) else number(value)


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits - 1}e}")


def _fixed(reference: float, digits: int) -> Format:
    power = int(f"{reference:.15e}".partition("e")[2])
    if _PLAIN_FROM <= abs(reference) < _PLAIN_TO:
        decimals = digits - 1 - power
        # Zeros before the point look like digits that count, so a smaller value keeps as many real ones.
        return lambda value: f"{value if decimals >= 0 else _rounded(value, digits):z,.{max(decimals, 0)}f}"

    def with_power(value: float) -> str:
        mantissa = f"{value / float(f'1e{power}'):z,.{digits - 1}f}"
        return f"{mantissa}e{power}" if mantissa.strip("0.") else "0"

    return with_power
