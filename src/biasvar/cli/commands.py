"""The commands and their help. What they need is imported as they run, so that the help comes at once."""

import os
import shlex
from pathlib import Path
from typing import Any

import click

import biasvar as bv
from biasvar.cli import options

_VERDICTS = ("bias", "variance", "both", "neither", "unclear")


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command"] = shlex.join(["biasvar", *args])
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("BIASVAR_TRACEBACK"):
                raise
            from biasvar.report import literal

            cause = str(error) if isinstance(error, bv.InputError) else f"{type(error).__name__}: {error}"
            raise _Refusal(literal(" ".join(cause.splitlines()))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(bv.__version__, prog_name="biasvar")
def cli() -> None:
    """Why a model errs (bias, variance or noise), and what to do about it.

    \b
    biasvar demo
    biasvar diagnose houses.csv --target Sale_Price --model forest --report report.html
    """


_on_a_table = options.together(options.table_options(), options.model_options, options.folds_option)


def _analyse(call: str, given: dict[str, Any], then: Any = None) -> Any:
    from biasvar.cli.on_tables import analyse

    return analyse(getattr(bv, call), given, then)


@cli.command()
@options.together(_on_a_table, options.sweep_options, options.scoring_option)
@click.option(
    "--fail-on", type=click.Choice(_VERDICTS), multiple=True, help="Exit with 1. 'both' counts as either term."
)
@options.run_options
def diagnose(fail_on: tuple[str, ...], **given: Any) -> None:
    """The verdict, the curves, and measured advice."""
    verdict = _analyse("diagnose", given).verdict
    if {verdict, *(("bias", "variance") if verdict == "both" else ())} & set(fail_on):
        click.echo(f"The verdict is {verdict!r}, which --fail-on makes a failure.", err=True)
        click.get_current_context().exit(1)


@cli.command()
@options.together(_on_a_table, options.loss_option, options.run_options)
def decompose(**given: Any) -> None:
    """Split the error into bias, variance and noise."""
    _analyse("decompose", given)


@cli.command("validation-curve")
@options.together(_on_a_table, options.sweep_options, options.scoring_option, options.run_options)
def validation_curve(**given: Any) -> None:
    """Training and test scores as one parameter varies."""
    _analyse("validation_curve", given)


@cli.command("learning-curve")
@options.together(_on_a_table, options.scoring_option)
@click.option("--sizes", metavar="LIST", help="Training sizes, as shares or counts: 0.1..1 or 100,200,400.")
@click.option("--holdout", metavar="SHARE", type=float, help="Set this share of the rows aside, and score on it too.")
@click.option("--forecast", metavar="N", type=click.IntRange(1), multiple=True, help="Forecast the score at N rows.")
@click.option("--goal", metavar="SCORE", type=float, multiple=True, help="Say how many rows this score needs.")
@options.run_options
def learning_curve(forecast: tuple[int, ...], goal: tuple[float, ...], **given: Any) -> None:
    """Training and test scores as the rows grow, with a forecast."""
    _analyse("learning_curve", given, lambda curve: curve.answering(forecast, goal))


@cli.command()
@options.together(options.table_options(), options.models_options, options.folds_option, options.loss_option)
@options.run_options
def compare(**given: Any) -> None:
    """Several models on the same folds."""
    _analyse("compare", given)


@cli.command()
@options.together(options.table_options(needs_target=False), options.json_option)
def inspect(**given: Any) -> None:
    """How each column of a file is read, and what looks wrong."""
    from biasvar.cli import on_tables

    on_tables.inspect(given)


@cli.command()
@click.option(
    "--truth", metavar="FORMULA", multiple=True, required=True, help="In x, or x1, x2, …. One for each class."
)
@click.option("--domain", metavar="LOW HIGH", nargs=2, multiple=True, help="Once for all inputs, or once for each.")
@click.option("--noise", default="0", help="A standard deviation, a formula for one, t(3) or the like, or poisson.")
@click.option("--design", multiple=True, default=["random"], help="random, grid, norm(0,1) or the like, or points.")
@click.option("--task", type=options.TASKS, help="With classification, the truth is a probability.")
@click.option("--n", metavar="LIST", default="50", show_default=True, help="Training rows: one size, or several.")
@options.together(options.model_options, options.sweep_options, options.loss_option)
@click.option("--repeats", type=int, help="How many training sets to draw.")
@click.option("--tolerance", type=float, help="Draw until the standard errors are this small.")
@click.option("--test-points", type=int, help="How many points to test on.")
@click.option("--method", type=click.Choice(["auto", "exact", "monte-carlo"]), default="auto", show_default=True)
@options.run_options
def simulate(**given: Any) -> None:
    """The true terms of any model, on a problem that you state."""
    from biasvar.cli import on_problems

    on_problems.simulate(given)


@cli.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--out", metavar="DIR", type=Path, default="biasvar-demo", show_default=True, help="For the reports.")
@options.worker_options
def demo(names: tuple[str, ...], out: Path, **given: Any) -> None:
    """Classic experiments, each with a report.

    NAME is sine, splines, spam, houses, two-points, ridge, neighbours, bagging, double-descent, learning-curves
    or all. By default: spam, sine and splines.
    """
    from biasvar.cli import on_problems

    on_problems.demo(names, out, options.RunOptions.taken_from(given))
