"""Where 0.1.0 kept its estimators. `pickle.load` looks here for them, and is told to fit the model again."""

import sys

_HOMES = {"NaturalSpline": "spline", "Polynomial": "polynomial", "TableEncoder": "encoding"}
"""Every built-in model begins with the encoder."""
sys.modules.update({f"{__name__}.{module}": sys.modules[__name__] for module in _HOMES.values()})


def __getattr__(name: str) -> None:
    if name in _HOMES:
        raise ImportError(f"This model holds a {name} of biasvar 0.1.0. Fit it again, or open it with that release.")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
