"""Around every analysis: its destinations checked first, its workers, and its result shown and saved."""

import json
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click
from joblib import parallel_config

from biasvar import report
from biasvar.cli.options import RunOptions
from biasvar.core.finding import Finding
from biasvar.core.result import Result
from biasvar.errors import InputError, missing_extra
from biasvar.tables.fixes import with_option_fixes

_AnyResult = TypeVar("_AnyResult", bound=Result)
_SECONDS_TO_CONNECT = 10


@contextmanager
def running(options: RunOptions, inputs: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    """Gives the library's arguments on how to run. Whatever a model prints goes to standard error."""
    for path in options.report:
        report.check_destination(path, inputs)
    with ExitStack() as stack:
        stack.enter_context(_stdout_to_stderr())
        stack.enter_context(warnings.catch_warnings(action="ignore"))  # the result lists them as findings
        if options.scheduler:
            stack.enter_context(_cluster(options.scheduler))
        jobs = "auto" if options.jobs is None else options.jobs
        yield {"n_jobs": jobs, "progress": True, "cache": options.cache, "random_state": options.seed}


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """By descriptor too, for compiled code and for workers."""
    original, saved = sys.stdout, os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        original.flush()
        os.dup2(saved, 1)
        os.close(saved)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "cluster") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from None
    with client, parallel_config(backend="dask"):
        yield


def signed(
    result: _AnyResult,
    model: str,
    findings: Sequence[Finding] = (),
    source: str | None = None,
    inputs: Sequence[str] = (),
) -> _AnyResult:
    """The result with the command that made it, and with what the command line found on its own."""
    command = click.get_current_context().meta["command"]
    files = tuple(str(Path(path).resolve()) for path in inputs)
    provenance = replace(result.provenance, call=command, preamble=(), model=model, source=source, inputs=files)
    everything = with_option_fixes([*result.findings, *findings])
    return replace(result, provenance=provenance, findings=()).with_findings(everything)


@contextmanager
def printing() -> Iterator[None]:
    """A reader that leaves early, as `head` does, changes neither the files nor the exit status."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_json(content: dict[str, Any]) -> None:
    with printing():
        click.echo(json.dumps(content, allow_nan=False))


def deliver(result: Result, options: RunOptions) -> None:
    """Write the reports, and print the result even if that fails, so that a full disk does not lose it."""
    try:
        save_all(result, options.report)
    finally:
        if options.as_json:
            print_json(result.to_dict())
        else:
            with printing():
                report.show(result)


def save_all(result: Result, paths: Sequence[str | Path]) -> None:
    for path in paths:
        result.save(path)
        click.echo(f"Wrote {report.literal(str(path))}", err=True)
