"""The ways to look at a result: text, plots, a page and files. Nothing here computes a statistic.

Names load on first use, so that printing a result imports neither matplotlib nor Jinja2.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biasvar.report.catalogue import kinds
    from biasvar.report.destination import check_destination
    from biasvar.report.escaping import literal
    from biasvar.report.inspection import show_inspection
    from biasvar.report.plots.drawing import plot
    from biasvar.report.saving import save
    from biasvar.report.templating import notebook
    from biasvar.report.terminal import show, text

_HOMES = {
    "check_destination": "destination",
    "kinds": "catalogue",
    "literal": "escaping",
    "notebook": "templating",
    "plot": "plots.drawing",
    "save": "saving",
    "show": "terminal",
    "show_inspection": "inspection",
    "text": "terminal",
}
__all__ = ["check_destination", "kinds", "literal", "notebook", "plot", "save", "show", "show_inspection", "text"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
