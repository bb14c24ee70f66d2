"""The commands and their help. What they need is imported as they run, so that the help comes at once."""

import os
import shlex
from typing import Any

import click

import biasvar as bv
from biasvar.cli import bundled, options, problem_commands, stored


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
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except SystemExit as stop:  # Statuses 0 and 1 have meanings, which a model's own exit must not borrow.
            raise _Refusal(f"The model's code called sys.exit({stop.code!r}).") from stop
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
    biasvar dataset houses
    biasvar diagnose houses.csv --target Sale_Price --model forest --report report.html
    """


_on_a_table = options.together(options.table_options(), options.model_options, options.folds_option)


def _analyse(call: str, given: dict[str, Any], then: Any = None) -> Any:
    from biasvar.cli.on_tables import analyse

    return analyse(getattr(bv, call), given, then)


@cli.command()
@options.together(
    _on_a_table, options.sweep_options, options.scoring_option, options.loss_option, options.ladder_options
)
@options.together(options.suspects_option, options.by_row_option, options.gate_options, options.run_options)
def diagnose(**given: Any) -> None:
    """The verdict, the curves, and measured advice."""
    _analyse("diagnose", given)


@cli.command()
@options.together(_on_a_table, options.scoring_option, options.loss_option, options.ladder_options)
@options.together(options.by_row_option, options.gate_options, options.run_options)
def decompose(**given: Any) -> None:
    """Split the error into bias, variance and noise."""
    _analyse("decompose", given)


@cli.command("validation-curve")
@options.together(_on_a_table, options.grid_options, options.scoring_option, options.gate_options, options.run_options)
def validation_curve(params: tuple[str, ...], values: tuple[str, ...], **given: Any) -> None:
    """Training and test scores as one parameter varies, or two."""
    from biasvar.cli.values import swept

    _analyse("validation_curve", given | swept(params, values))


@cli.command("learning-curve")
@options.together(_on_a_table, options.scoring_option)
@click.option("--sizes", metavar="LIST", help="Training sizes, as shares or counts: 0.1..1 or 100,200,400.")
@click.option("--holdout", metavar="SHARE", type=float, help="Set this share of the rows aside, and score on it too.")
@click.option("--forecast", metavar="N", type=click.IntRange(1), multiple=True, help="Forecast the score at N rows.")
@click.option("--goal", metavar="SCORE", type=float, multiple=True, help="Say how many rows this score needs.")
@options.together(options.gate_options, options.run_options)
def learning_curve(forecast: tuple[int, ...], goal: tuple[float, ...], **given: Any) -> None:
    """Training and test scores as the rows grow, with a forecast."""
    _analyse("learning_curve", given, lambda curve: curve.answering(forecast, goal))


@cli.command()
@options.together(
    options.table_options(), options.models_options, options.folds_option, options.scoring_option, options.loss_option
)
@options.together(options.ladder_options, options.gate_options, options.run_options)
def compare(**given: Any) -> None:
    """Several models on the same folds."""
    _analyse("compare", given)


@cli.command()
@options.together(options.table_options(), options.model_options, options.stability_options, options.run_options)
def stability(**given: Any) -> None:
    """How far each row's prediction would move with another training set."""
    _analyse("stability", given)


@cli.command()
@options.together(options.table_options(), options.folds_option, options.budget_option, options.seed_option)
@click.option("--out", metavar="DIR", required=True, help="A folder for the plan's files.")
def plan(**given: Any) -> None:
    """List the fits to make elsewhere: in R, on Spark, on a GPU.

    Put their predictions in DIR/predictions, and give --predictions DIR to diagnose, decompose or compare.
    """
    from biasvar.cli import on_tables

    on_tables.plan(given)


@cli.command()
@options.together(options.table_options(needs_target=False), options.json_option)
def inspect(**given: Any) -> None:
    """How each column of a file is read, and what looks wrong."""
    from biasvar.cli import on_tables

    on_tables.inspect(given)


for command in (stored.show, *problem_commands.COMMANDS, bundled.dataset):
    cli.add_command(command)
