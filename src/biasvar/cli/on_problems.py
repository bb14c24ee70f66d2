"""The commands that need no file: a simulation, and the demos."""

from pathlib import Path
from typing import Any

import click

import biasvar as bv
from biasvar import report
from biasvar.cli import estimators, values
from biasvar.cli.gallery import GALLERY
from biasvar.cli.lineup import TypedLineup, split_settings
from biasvar.cli.options import RunOptions
from biasvar.cli.problem import problem_from, usual_rows
from biasvar.cli.running import deliver, print_json, running, save_all, signed
from biasvar.core.result import FORMAT, Result, plain
from biasvar.errors import InputError, suggestion
from biasvar.simulation.plan import checked_sizes

_FIRST_DEMOS = ("spam", "sine", "splines")


def simulate(given: dict[str, Any]) -> None:
    run, specs = RunOptions.taken_from(given), given.pop("models")
    files = estimators.source_files(*(split_settings(spec)[0] for spec in specs), given["loss"])
    with running(run, files) as execution:
        given["noise"], levels = _noise_and_levels(given["noise"], given.pop("noise_levels"))
        problem, sizes = problem_from(given), _sizes(given.pop("n"))
        sizes = usual_rows(problem) if sizes is None else sizes
        typed = TypedLineup.taken_from(given, specs)
        estimator, swept = typed.arguments(problem.classes, rows=checked_sizes(sizes, problem)[0])
        given["loss"] = estimators.name_or_loaded(given["loss"])
        chosen = {name: value for name, value in given.items() if value is not None}
        result = bv.simulate(estimator, problem, n=sizes, noise=levels, **swept, **chosen, **execution)
    deliver(signed(result, ", ".join(specs), inputs=files), run)


def _sizes(typed: str | None) -> Any:
    sizes = values.values(typed)
    return sizes[0] if sizes and len(sizes) == 1 else sizes


def _noise_and_levels(noise: str, typed_levels: str | None) -> tuple[str, list[Any] | None]:
    """A list of numbers given as --noise is the levels of normal noise."""
    listed = values.values(noise) or []
    if len(listed) < 2 or any(isinstance(level, str) for level in listed):
        return noise, values.values(typed_levels)
    if typed_levels is not None:
        raise InputError("Give the levels once: as --noise, or as --noise-levels with the noise's shape as --noise.")
    return "0", listed


def demo(names: tuple[str, ...], out: Path, run: RunOptions) -> None:
    names = tuple(GALLERY) if names == ("all",) else names or _FIRST_DEMOS
    if unknown := [name for name in names if name not in GALLERY]:
        raise InputError(f"There is no demo named {unknown[0]!r}. {suggestion(unknown[0], GALLERY)}")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {str(out)!r} cannot be made: {error.strerror}.") from None
    report.check_destination(out / f"{names[0]}.html")
    everything: dict[str, Result] = {}
    for name in names:
        with running(run) as execution:
            results = GALLERY[name](**execution)
        everything |= results
        if not run.as_json:
            click.secho(f"\n{name}: {GALLERY[name].__doc__}\n", bold=True)
        for slug, result in results.items():
            if not run.as_json:
                report.show(result)
            save_all(result, [out / f"{slug}.html"])
    if run.as_json:
        print_json({"format": FORMAT, "kind": "demo", "results": plain(everything)})
