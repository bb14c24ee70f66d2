"""The CSV files with a line for each of the table's rows, which a report never holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import click

from biasvar import report
from biasvar.errors import InputError


def _by_row(result: Any) -> Any:
    return result.to_frame() if result.kind == "stability" else getattr(result, "decomposition", result).by_row()


_FRAMES: dict[str, Callable[[Any], Any]] = {
    "suspects": lambda diagnosis: diagnosis.suspect_labels,
    "by_row": _by_row,
}


@dataclass(frozen=True)
class RowFiles:
    paths: dict[str, str]
    """By the option's name."""

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Self:
        return cls({name: path for name in _FRAMES if (path := given.pop(name, None)) is not None})

    def check(self, inputs: Sequence[str], reports: Sequence[str]) -> None:
        taken = [Path(path).resolve() for path in reports]
        for name, path in self.paths.items():
            if Path(path).suffix.lower() != ".csv":
                raise InputError(f"--{name.replace('_', '-')} writes CSV, so {path!r} must end in .csv.")
            report.check_destination(path, inputs)
            if Path(path).resolve() in taken:
                raise InputError(f"Two options would write {path!r}. Give each a file of its own.")
            taken.append(Path(path).resolve())

    def save(self, result: Any) -> None:
        for name, path in self.paths.items():
            report.save_rows(_FRAMES[name](result), path)
            click.echo(f"Wrote {report.literal(path)}", err=True)
