"""Record what a release's manual lets a program rely on: names, options, attributes, keys, columns and plots.

In a checkout of the release, with that release installed:

    python tests/releases/interface.py . > VERSION.txt
"""

import inspect
import re
import sys
from pathlib import Path

import pandas as pd
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar import report
from biasvar.cli.commands import cli

OPTIONS_OF_0_1_0 = (
    "cv",
    "groups",
    "time",
    "sample_weight",
    "params",
    "task",
    "n_jobs",
    "progress",
    "cache",
    "random_state",
)
"""That release took these as `**options`."""


def interface():
    """A line for each thing that the installed release offers."""
    lines = {*_signatures(), *_commands()}
    for name, result in _results().items():
        if isinstance(result, pd.DataFrame):
            lines |= {f"{name}: column {column}" for column in result.columns}
            continue
        lines |= {f"{name}.{member}" for member in dir(result) if not member.startswith("_")}
        if hasattr(result, "provenance"):
            lines |= {f"{name}: JSON {path}" for path in _paths(result.to_dict())}
            lines |= {f"{name}: column {column}" for column in result.to_frame()}
            lines |= {f"{name}: plot {kind}" for kind in report.kinds(result)}
            lines.add(f"{name}: first plot {report.kinds(result)[0]}")
    return lines


def _signatures():
    for name in bv.__all__:
        yield f"bv.{name}"
        public = getattr(bv, name)
        if inspect.isfunction(public) or name in ("Estimate", "NaturalSpline", "Polynomial", "Problem"):
            for position, each in enumerate(inspect.signature(public).parameters.values()):
                keywords = OPTIONS_OF_0_1_0 if each.kind == each.VAR_KEYWORD and each.name == "options" else [each.name]
                yield from (f"bv.{name}: argument {keyword}" for keyword in keywords)
                if each.kind == each.POSITIONAL_OR_KEYWORD:
                    yield f"bv.{name}: position {position} is {each.name}"


def _commands():
    for name, command in cli.commands.items():
        yield from (f"biasvar {name} {spelling}" for option in command.params for spelling in option.opts)


def _results():
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    X, y = bv.Problem("sin(pi*x1) + x2", domain=(-1, 1), noise=0.3).sample(150)
    tree, degrees = DecisionTreeRegressor(), {"param_name": "degree", "param_range": [1, 3, 5]}
    diagnosis = bv.diagnose(tree, X, y)
    curve = bv.learning_curve(tree, X, y, scoring=["mse", "mae"], holdout=0.2)
    study = bv.simulate(bv.Polynomial(), sine, n=[12, 24], **degrees)
    return {
        "diagnosis": diagnosis,
        "advice": diagnosis.advice[0],
        "estimate": diagnosis.more_data,
        "provenance": diagnosis.provenance,
        "decomposition": diagnosis.decomposition,
        "by": diagnosis.decomposition.by(0),
        "by_row": diagnosis.decomposition.by_row(),
        "comparison": bv.compare({"tree": tree, "line": bv.Polynomial(1)}, X, y),
        "validation_curve": bv.validation_curve(bv.Polynomial(), X, y, **degrees, scoring=["mse", "mae"]),
        "finding": bv.learning_curve(tree, X, [None, *y[1:]], train_sizes=[50]).findings[0],
        "learning_curve": curve.answering([1000], [0.2]),
        "problem": sine,
        "simulation": study,
        "points": study.points,
        "pointwise": study.pointwise(),
    }


def _paths(content, prefix=""):
    for key, entry in content.items() if isinstance(content, dict) else ():
        yield f"{prefix}{key}"
        if key not in ("setting", "details", "references", "versions"):  # Their keys depend on the run.
            yield from _paths(entry[0] if isinstance(entry, list) and entry else entry, f"{prefix}{key}.")


def documented(lines, checkout):
    """Without the attributes that the manual does not name."""
    manual = "".join(page.read_text(encoding="utf-8") for page in [checkout / "README.md", *checkout.glob("docs/*.md")])
    named = set(re.findall(r"[`.](\w+)", manual))
    return {line for line in lines if " " in line or line.startswith("bv.") or line.partition(".")[2] in named}


if __name__ == "__main__":
    print("\n".join(sorted(documented(interface(), Path(sys.argv[1])))))
