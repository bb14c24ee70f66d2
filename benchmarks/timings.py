"""The time of every call, with every built-in model and shape of table, over that of the fits that it has to make.

python benchmarks/timings.py [--rows N ...] [--shapes NAME ...] [--models NAME ...] [--calls NAME ...] [--classes K]
    [--command-line] [--seed N] [--every K]

Each line gives CPU seconds on one thread: of the whole call, of fitting and predicting with the model under study and
its variants, and of the same with the reference models. The ratio is the first over the sum of the others. A command
runs in this process, so its start-up is not counted. Costly models are cut down to a few trees or iterations, which
leaves everything else a larger share of the time.
"""

import argparse
import contextlib
import io
import itertools
import tempfile
import time
import warnings
from collections import Counter
from functools import wraps
from pathlib import Path
from unittest import mock

from synthetic_tables import table
from threadpoolctl import threadpool_limits

import biasvar as bv
from biasvar.cli.commands import cli
from biasvar.engine import refit, solving
from biasvar.engine.executor import Executor
from biasvar.estimators.names import MODEL_NAMES

CALLS = ("validation_curve", "learning_curve", "decompose", "diagnose", "compare", "stability")
SHAPES = {"narrow": {"columns": 6}, "wide": {"columns": 100}, "text": {"columns": 6, "text": True}}
_NO_PARAMETER = ("kernel", "auto-linear")
_CUT_DOWN = {
    "forest": {"n_estimators": 3, "max_depth": 12},
    "extra-trees": {"n_estimators": 3, "max_depth": 12},
    "boosting": {"max_iter": 10},
    "mlp": {"max_iter": 10},
    "svm": {"max_iter": 100},
}
_FITTING = (
    (refit, "refit"),
    (solving, "start_solver"),
    (solving, "_attempt"),
    (solving._Transformer, "fit_transform"),
    (solving._Transformer, "__call__"),
    (solving.Solution, "respond"),
)
"""All the places where a model, or a solver in its place, is fitted or predicts."""


@contextlib.contextmanager
def fitting_clock():
    """Gives a counter of the seconds that go into the fits of the "model" and of the "references"."""
    seconds, whose, run = Counter(), ["model"], Executor.run

    def noting_whose(executor, tasks, shared, stage, *arguments, **options):
        whose[0] = "references" if stage == "Reference models" else "model"
        return run(executor, tasks, shared, stage, *arguments, **options)

    def timed(function):
        @wraps(function)
        def timing(*arguments, **options):
            before, started = seconds[whose[0]], time.process_time()
            try:
                return function(*arguments, **options)
            finally:  # One of these may call another, whose time is then part of its own.
                seconds[whose[0]] = before + time.process_time() - started

        return timing

    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.object(Executor, "run", noting_whose))
        for owner, name in _FITTING:
            patches.enter_context(mock.patch.object(owner, name, timed(getattr(owner, name))))
        yield seconds


def job(call, name, X, y, folder=None, **settings):
    """With a folder for its file, the job is the command."""
    names = [name, "lasso" if name == "ridge" else "ridge"] if call == "compare" else [name]
    if folder is None:
        models = {other: bv.model(other, y) for other in names} | {name: bv.model(name, y, **settings)}
        return lambda: getattr(bv, call)(models if call == "compare" else models[name], X, y)
    X.assign(y=y).to_csv(path := Path(folder) / "table.csv", index=False)
    arguments = [call.replace("_", "-"), str(path), "--target=y", "--jobs=1", *(f"--model={name}" for name in names)]
    arguments += [f"--set={key}={value}" for key, value in settings.items()]

    def command():
        with contextlib.redirect_stdout(io.StringIO()):
            cli(arguments, standalone_mode=False)

    return command


def time_job(run):
    """Seconds in all, in the model's fits, and in the references'."""
    with fitting_clock() as fitting, warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        started = time.process_time()
        run()
        return time.process_time() - started, fitting["model"], fitting["references"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 5_000, 50_000])
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--models", nargs="+", default=MODEL_NAMES)
    parser.add_argument("--calls", nargs="+", default=CALLS)
    parser.add_argument("--classes", type=int, default=0, help="0 for a quantity")
    parser.add_argument("--command-line", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="run one cell in that many, spread over all four axes")
    options = parser.parse_args()
    print(f"{'':<48}{'All':>8}{'Model':>8}{'Refs':>8}{'Ratio':>7}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = scratch if options.command_line else None
        time_job(job("diagnose", "ridge", *table(60, 4, options.classes and 2), folder))  # which imports what is needed
        for cell in itertools.product(*map(enumerate, (options.rows, options.shapes, options.models, options.calls))):
            positions, (rows, shape, name, call) = zip(*cell, strict=True)
            if sum(positions) % options.every or (call == "validation_curve" and name in _NO_PARAMETER):
                continue
            classes = options.classes or (2 if name == "lda" else 0)
            X, y = table(rows, classes=classes, seed=options.seed, **SHAPES[shape])
            whole, own, references = time_job(job(call, name, X, y, folder, **_CUT_DOWN.get(name, {})))
            figures = f"{whole:>8.2f}{own:>8.2f}{references:>8.2f}{whole / (own + references):>7.2f}"
            print(f"{rows:>7,} {shape:<8}{name:<14}{call:<18}{figures}", flush=True)


if __name__ == "__main__":
    main()
