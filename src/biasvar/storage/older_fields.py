"""Fields that every result now has, for the files that were stored before they were added."""

import math
from typing import Any

from biasvar.core.estimate import Estimate


def implied_fields(name: str, stored: dict[str, Any]) -> dict[str, Any]:
    """What follows from the `stored` fields of an object of that name. 0.1.0 took its two bounds as the estimates."""
    if name == "Diagnosis":
        return {"confidence": math.nan}
    if name != "Decomposition" or "noise" in stored or {"error", "bias2_at_least", "noise_at_most"} - stored.keys():
        return {}
    noise, error = stored["noise_at_most"], stored["error"].value or 1
    headroom = Estimate(*(1 - end / error for end in (noise.value, noise.high, noise.low))).clipped(0, 1)
    unknown = Estimate(math.nan, math.nan, math.nan)
    return {"bias2": stored["bias2_at_least"], "bias2_beyond": unknown, "noise": noise, "headroom": headroom}
