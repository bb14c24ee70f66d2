"""Every example in the README and the manual runs as typed, in an empty folder."""

import ast
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import biasvar as bv
from biasvar import limits
from biasvar.cli.commands import cli
from biasvar.core.finding_kinds import KINDS
from biasvar.storage.registry import RESULTS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTIONAL_LIBRARIES = {"catboost", "imblearn", "lightgbm", "skorch", "torch", "xgboost"}
INSTALLING = ("python3 -m venv ", "pip install ", "make ")
"""These lines need a package index. tests/test_install.py installs the package, and runs the demo."""


def examples():
    """Each page's text. Every recipe has to run alone."""
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for part in text.split("\n## ") if page.name == "recipes.md" else [text]:
            if python_of(part) or commands_of(part):
                yield pytest.param(part, id=page.name if part == text else part.partition("\n")[0])


def python_of(text):
    return "\n".join(code for language, code in BLOCK.findall(text) if language == "python")


def commands_of(text):
    """Every line of a shell block, and the biasvar commands of an unmarked one."""
    lines = ((language, line) for language, code in BLOCK.findall(text) for line in code.splitlines())
    typed = (line for language, line in lines if language == "sh" or (not language and line.startswith("biasvar ")))
    return [line for line in typed if not line.startswith(INSTALLING)]


def absent_tools(text):
    nodes = [node for node in ast.walk(ast.parse(python_of(text))) if isinstance(node, ast.Import | ast.ImportFrom)]
    imported = {(getattr(node, "module", None) or node.names[0].name).partition(".")[0] for node in nodes}
    needs_r = any(line.startswith("Rscript ") for line in commands_of(text))
    absent = [library for library in imported & OPTIONAL_LIBRARIES if find_spec(library) is None]
    return [*absent, "Rscript"] if needs_r and shutil.which("Rscript") is None else absent


@pytest.mark.slow
@pytest.mark.parametrize("text", list(examples()))
def test_the_examples_run(text, tmp_path):
    if absent := absent_tools(text):
        pytest.skip(f"{absent[0]} is not installed")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command in [[sys.executable, "-c", python_of(text)], *(["sh", "-c", line] for line in commands_of(text))]:
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"


def test_every_make_target_that_is_named_exists():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    named = set(re.findall(r"(?:^|`)make ([a-z]+)(?:`|$| +#)", manual, re.MULTILINE))
    assert {"demo", "test"} <= named <= set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def test_every_command_and_kind_of_finding_is_described():
    commands, guide = (
        (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("command-line.md", "diagnosing.md")
    )
    assert [name for name in cli.commands if f"biasvar {name}" not in commands and f"`{name}`" not in commands] == []
    assert [kind for kind in KINDS if f"`{kind}`" not in guide] == []


def test_the_reference_has_every_public_call_and_every_key_of_the_json():
    api, keys = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("api.md", "json.md"))
    assert [name for name in bv.__all__ if name[0].islower() and f"`{name}" not in api] == []
    assert [key for kind, result in RESULTS.items() for key in (kind, *result.exported) if f"`{key}`" not in keys] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_limit_is_stated():
    stated = re.findall(
        r"\| ([\d,]+)", (ROOT / "docs" / "limits.md").read_text(encoding="utf-8").partition("At least")[0]
    )
    assert sorted(stated) == sorted(
        f"{limit.most:,}" for limit in vars(limits).values() if isinstance(limit, limits.Limit)
    )
