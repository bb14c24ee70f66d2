"""The story of a validation curve over several parameters."""

from collections.abc import Mapping
from typing import Any

from biasvar.report.stories.common import opening
from biasvar.report.stories.curves import best_sentence, explained, on_the_simplest, score_table
from biasvar.report.stories.story import Story
from biasvar.report.wording import parameter, setting
from biasvar.tables.grid_result import ValidationGrid


def of_grid(grid: ValidationGrid) -> Story:
    keys = {label: [setting(own[name]) for own in grid.values] for name, label in labels(grid.param_grid).items()}
    marks = {grid.simplest_index: "simplest", grid.best_index: "best"} if grid.has_effect else {}
    return Story(
        **opening(grid, "Validation grid"),
        label=f"Best: {assignments(grid.best)}" if grid.has_effect else "No effect",
        headline=best_sentence(grid),
        lines=(*explained(grid, grid.best_index), simplest_sentence(grid)),
        table=score_table(grid, keys, marks),
    )


def labels(by_name: Mapping[str, Any]) -> dict[str, str]:
    """Each parameter's short name, unless two steps have one of the same name."""
    short = {name: parameter(name) for name in by_name}
    return short if len(set(short.values())) == len(short) else {name: setting(name, 60) for name in by_name}


def assignments(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{label} = {setting(settings[name])}" for name, label in labels(settings).items())


def simplest_sentence(grid: ValidationGrid) -> str:
    return on_the_simplest(grid, "combination", assignments(grid.simplest))
