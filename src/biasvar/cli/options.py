"""The command line's options, in the groups in which they travel."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self

import click

from biasvar.estimators.names import MODEL_NAMES

_Decorator = Callable[[Any], Any]
TASKS = click.Choice(["regression", "classification"], case_sensitive=False)


def together(*decorators: _Decorator) -> _Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


class _Group:
    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Self:
        """Move this group's options out of click's keyword arguments."""
        return cls(**{entry.name: given.pop(entry.name) for entry in fields(cls) if entry.name in given})  # type: ignore[arg-type]


@dataclass(frozen=True)
class TableOptions(_Group):
    file: str
    target: str | None
    task: str | None
    group: str | None
    time: str | None
    weight: str | None
    drop: tuple[str, ...]
    keep: tuple[str, ...]
    sheet: str | None
    text: tuple[str, ...]
    decimal: str | None
    day_first: bool | None
    encoding: str | None


def table_options(needs_target: bool = True) -> _Decorator:
    return together(
        click.argument("file"),
        click.option("--target", metavar="COLUMN", required=needs_target, help="The column to predict."),
        click.option("--task", type=TASKS, help="Overrides the choice made from the target."),
        click.option("--group", metavar="COLUMN", help="Rows with the same value stay together, as a subject's do."),
        click.option("--time", metavar="COLUMN", help="Train on the past only, by this column."),
        click.option("--weight", metavar="COLUMN", help="Each row's weight, in the fit and in the score."),
        click.option("--drop", metavar="COLUMN", multiple=True, help="Leave this feature out. May be repeated."),
        click.option("--keep", metavar="COLUMN", multiple=True, help="Use an identifier, or the group, as a feature."),
        click.option("--sheet", metavar="NAME", help="A workbook's sheet."),
        click.option("--text", metavar="COLUMN", multiple=True, help="Read this column as text, whatever it holds."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the file leaves it open."),
        click.option(
            "--day-first/--month-first", default=None, help="How to read 03/02/2024, if the file leaves it open."
        ),
        click.option("--encoding", metavar="NAME", help="The file's encoding, if it was detected wrongly."),
    )


@dataclass(frozen=True)
class RunOptions(_Group):
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    cache: str | None = None
    report: tuple[str, ...] = ()
    as_json: bool = False


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Settles every random choice."
)
worker_options = together(
    seed_option,
    click.option("--jobs", type=int, help="Worker processes. By default all cores, if the job is long enough."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster, such as tcp://HOST:8786."),
    click.option("--cache", metavar="DIR", help="Keep finished fits here, so that a stopped run resumes."),
    json_option,
)
report_option = click.option("--report", metavar="PATH", multiple=True, help="Write html, json, csv, png, svg or pdf.")
run_options = together(report_option, worker_options)
VERDICTS = ("bias", "variance", "both", "neither", "unclear")
gate_options = together(
    click.option("--baseline", metavar="FILE", help="An earlier run's JSON. Shows what has changed since."),
    click.option(
        "--fail-on",
        metavar="WHAT",
        multiple=True,
        help=f"Exit with 1 on 'worse' than the baseline, a kind of finding, or a verdict of diagnose: "
        f"{', '.join(VERDICTS)}. A finding that undermines, or no_signal, then fails too.",
    ),
    click.option(
        "--accept",
        type=click.Choice(["target_leak", "grouped_rows", "time_order"]),
        multiple=True,
        help="A finding that does not apply to how the model is used. It then holds back no advice, and fails no run.",
    ),
)

_MODEL_HELP = (
    f"One of {', '.join(MODEL_NAMES)}; in a simulation also smoothing-spline; or your own, as file.py:name or "
    "package.module:name."
)
set_option = click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="A setting of the model.")
model_options = together(
    click.option("--model", metavar="MODEL", default="linear", show_default=True, help=_MODEL_HELP), set_option
)
models_options = together(
    click.option("--model", "models", metavar="MODEL", multiple=True, help=f"Twice or more. {_MODEL_HELP}"), set_option
)
_VALUES_HELP = "Such as 1..50, 10..100:10, 0.001..100 or 2,5,None."
sweep_options = together(
    click.option("--param", metavar="NAME", help="The parameter to vary. By default the model's usual one."),
    click.option("--values", metavar="LIST", help=_VALUES_HELP),
)
grid_options = together(
    click.option(
        "--param", "params", metavar="NAME", multiple=True, help="By default the model's usual one. Twice for a grid."
    ),
    click.option("--values", metavar="LIST", multiple=True, help=f"For each --param in turn. {_VALUES_HELP}"),
)
folds_option = click.option("--cv", metavar="FOLDS", type=int, help="The number of folds.")
_positive_option = click.option(
    "--positive", "pos_label", metavar="CLASS", help="The class that recall and the like are about."
)
scoring_option = together(
    click.option("--scoring", metavar="METRIC", multiple=True, help="A scikit-learn metric, or several."),
    _positive_option,
)
budget_option = click.option(
    "--budget", metavar="FITS", type=float, help="The most work on the model, in fits on all the rows. 4 is one split."
)
ladder_options = together(
    budget_option,
    click.option("--test", metavar="FILE", help="A test set with the same columns, to score and to check for shift."),
    click.option(
        "--candidate", "candidates", metavar="MODEL", multiple=True, help="An alternative of your own to try."
    ),
    click.option(
        "--predictions",
        metavar="DIR",
        multiple=True,
        help="In place of a model: a plan's folder, with its predictions.",
    ),
)
by_row_option = click.option("--by-row", metavar="CSV", help="Write each tested row's error, variance and bias.")
suspects_option = click.option("--suspects", metavar="CSV", help="Write the rows whose labels are worth checking.")
stability_options = together(
    click.option("--new", metavar="FILE", help="The rows to report on, with the same features. By default FILE's own."),
    click.option("--threshold", type=float, help="The prediction, or probability, from which a decision is yes."),
    _positive_option,
    click.option("--budget", metavar="FITS", type=float, help="The most work, in fits on all the rows. By default 47."),
    click.option("--by-row", metavar="CSV", help="Write each row's prediction, how far it moves, and any flips."),
)
loss_option = click.option("--loss", metavar="LOSS", help="squared, poisson, brier, log, zero-one, or file.py:name.")
problem_options = together(
    click.option(
        "--truth", metavar="FORMULA", multiple=True, required=True, help="In x, or x1, x2, …. One for each class."
    ),
    click.option("--domain", metavar="LOW HIGH", nargs=2, multiple=True, help="Once for all inputs, or once for each."),
    click.option("--noise", default="0", help="A standard deviation, a formula for one, t(3) or the like, or poisson."),
    click.option("--design", multiple=True, default=["random"], help="random, grid, norm(0,1) or the like, or points."),
    click.option("--test-design", multiple=True, help="Where the test inputs come from, in the forms of --design."),
    click.option("--test-domain", metavar="LOW HIGH", nargs=2, help="Test on uniform inputs in this interval."),
    click.option("--task", type=TASKS, help="With classification, the truth is a probability."),
)
