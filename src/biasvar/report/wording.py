"""Numbers, values and names as people read them."""

import math
import re
import sys
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from biasvar.core.estimate import Estimate
from biasvar.core.number_formats import MISSING as MISSING
from biasvar.core.number_formats import Format as Format
from biasvar.core.number_formats import like as like
from biasvar.core.number_formats import number as number
from biasvar.report.escaping import one_line

_LARGEST_COUNT = 1e15


def count(value: float) -> str:
    return f"{value:,.0f}" if abs(value) < _LARGEST_COUNT else number(value)


def counted(amount: float, plural: str) -> str:
    return f"{count(amount)} {plural.removesuffix('s') if amount == 1 else plural}"


def percent(share: float) -> str:
    if not math.isfinite(share):
        return MISSING
    return f"{share:z.1%}" if 0.0005 <= abs(share) < 0.0095 else f"{share:z,.0%}"


def span(low: float, high: float, form: Format = number) -> str:
    return MISSING if math.isnan(low) or math.isnan(high) else f"{form(low)} to {form(high)}"


def estimate(value: Estimate, form: Format = number, first: bool = False) -> str:
    """The `first` in a view says what its brackets hold."""
    ends = span(value.low, value.high, form)
    return form(value.value) if ends == MISSING else f"{form(value.value)} ({'90% interval ' * first}{ends})"


def share_within(share: Estimate, words: str) -> str:
    """Such as "31% smaller (25% to 38%)"."""
    if percent(share.value) == percent(1):
        return f"over 99% {words}"
    ends = "" if percent(share.low) == percent(share.high) else f" ({span(share.low, share.high, percent)})"
    return f"{percent(share.value)} {words}{ends}"


def setting(value: Any, longest: int = 40) -> str:
    """A parameter's value, which may be any object."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{float(value):.4g}"
    text = value if isinstance(value, str) else " ".join(str(getattr(value, "__name__", value)).split())
    return shortened(one_line(text) or "''", longest)


def shortened(text: str, longest: int) -> str:
    """The middle goes, since names that are alike mostly differ at an end."""
    tail = (longest - 1) // 2
    return text if len(text) <= longest else f"{text[: longest - 1 - tail]}…{text[-tail:]}"


def distinct_names(values: Iterable[Any], longest: int) -> list[str]:
    """The names, shortened as far towards that length as leaves them distinct."""
    names = [setting(value, sys.maxsize) for value in values]
    abridged = _without_shared_words([name for name in names if len(name) > longest])
    telling = [abridged.get(name, name) for name in names]
    tries = ([shortened(name, longest) for name in names], [shortened(name, longest) for name in telling], telling)
    return next((short for short in tries if len(set(short)) == len(set(names))), names)


def _without_shared_words(names: list[str]) -> dict[str, str]:
    """Each name's first word, and those that some of the others lack."""
    words = {name: re.findall(r"[\W_]*[^\W_]+", name) for name in names}

    def abridged(own: list[str]) -> str:
        kept = [
            word if at == 0 or any(word not in other for other in words.values()) else "…"
            for at, word in enumerate(own)
        ]
        return re.sub("…+ ?", "…", "".join(kept))

    return {name: abridged(own) for name, own in words.items()}


def parameter(name: str | None) -> str:
    """A parameter's name without the steps of a pipeline that lead to it."""
    return one_line(name or "").rpartition("__")[2]


def assignment(name: str | None, value: Any) -> str:
    return f"{parameter(name)} = {setting(value)}"


def listing(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def term_names(loss: str) -> dict[str, str]:
    """Bias is squared only under a quadratic loss, and the error rate has effects in place of terms."""
    if loss == "zero-one":
        return {"bias": "Bias effect", "variance": "Variance effect", "noise": "Noise"}
    return {"bias": "Bias²" if loss in ("squared", "brier") else "Bias", "variance": "Variance", "noise": "Noise"}
