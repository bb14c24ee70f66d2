"""Filling the templates. All text is escaped unless a template marks it as safe."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.cells import cell_len

from biasvar.core.result import Result
from biasvar.report import palette
from biasvar.report.stories.story import StoryTable
from biasvar.report.stories.telling import story_of

_ROWS_IN_A_NOTEBOOK = 12
_TABLE_WIDTHS = (12, 16, 20, 22, 24, 25, 28, 34, 40, 48, 56, 64, 999)
"""In em. The page has a rule for each, which turns a table that needs it into cards when it has less."""
_WIDE, _NARROW, _PADDING = 0.7, 0.4, 1.0
"""In em, in a wide and bold font: the room for most letters, for the narrow ones, and around a cell."""
_NARROW_LETTERS = frozenset(" .,'()-fijlrt")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(palette=palette, **values)


def notebook(result: Result) -> str:
    """The result as a compact piece of HTML, with no script and no figure."""
    return render("notebook.html", story=story_of(result), most_rows=_ROWS_IN_A_NOTEBOOK)


def _table_width(table: StoryTable) -> int:
    """The room that it needs, if each header may wrap at any space, and each cell once."""
    needed = sum(
        _PADDING + max([0, *map(_room, " ".join((header, *cells)).split()), *(_room(cell) / 2 for cell in cells)])
        for header, *cells in zip(table.header, *table.rows, strict=True)
    )
    return next((width for width in _TABLE_WIDTHS if needed <= width), _TABLE_WIDTHS[-1])


def _room(text: str) -> float:
    return sum(_NARROW if letter in _NARROW_LETTERS else _WIDE * cell_len(letter) for letter in text)


@cache
def _environment() -> Environment:
    loader = PackageLoader("biasvar.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(table_widths=_TABLE_WIDTHS, table_width=_table_width)
    return environment
