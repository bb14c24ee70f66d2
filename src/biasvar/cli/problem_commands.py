"""The commands that need no file, and their help."""

from pathlib import Path
from typing import Any

import click

from biasvar.cli import options, study_commands
from biasvar.estimators.names import MODEL_NAMES

_MODELS_HELP = (
    f"One of {', '.join(MODEL_NAMES)}, smoothing-spline; or your own, as file.py:name or package.module:name. "
    "Settings may follow, as in 'polynomial(degree=3)'. Repeat it to compare models."
)


@click.command()
@options.problem_options
@click.option(
    "--noise-levels", metavar="LIST", help="Standard deviations to give the noise in turn. Or list them as --noise."
)
@click.option("--n", metavar="LIST", help="Training rows: one size, or several.  [default: 50]")
@click.option(
    "--model", "models", metavar="MODEL", multiple=True, default=["linear"], show_default=True, help=_MODELS_HELP
)
@options.set_option
@click.option(
    "--param", metavar="NAME", multiple=True, help="A parameter to vary; by default the usual one. Twice for a grid."
)
@click.option(
    "--values", metavar="LIST", multiple=True, help="For each --param. Such as 1..50, 0.001..100 or 2,5,None."
)
@click.option("--sweep", is_flag=True, help="Vary each of several models' usual parameter.")
@options.loss_option
@click.option("--repeats", type=int, help="How many training sets to draw.")
@click.option("--tolerance", type=float, help="Draw until the standard errors are this small.")
@click.option("--test-points", type=int, help="How many points to test on.")
@click.option("--method", type=click.Choice(["auto", "exact", "monte-carlo"]), default="auto", show_default=True)
@options.run_options
def simulate(**given: Any) -> None:
    """The true terms of any model, on a problem that you state."""
    from biasvar.cli import on_problems

    on_problems.simulate(given)


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--out", metavar="DIR", type=Path, default="biasvar-demo", show_default=True, help="For the reports.")
@options.worker_options
def demo(names: tuple[str, ...], out: Path, **given: Any) -> None:
    """Classic experiments, each with a report.

    NAME is sine, splines, spam, houses, two-points, ridge, neighbours, bagging, double-descent, learning-curves,
    models, noise, grid, shift, dof, aic-bic, k-fold-bias, smoothing-spline, sample-variance or all.
    By default: spam, sine and splines.
    """
    from biasvar.cli import on_problems

    on_problems.demo(names, out, options.RunOptions.taken_from(given))


COMMANDS = (simulate, study_commands.selection, study_commands.statistic, demo)
