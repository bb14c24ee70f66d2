"""Run the README's first diagnosis, and put the start of its real output in the block below it."""

import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

README = Path(__file__).parents[1] / "README.md"
EXAMPLE = re.compile(r"^```sh\n(?P<commands>[^`]*)```\n\n```text\n(?P<output>[^`]*)```", re.MULTILINE)
WIDTH, MOST_LINES = 110, 20


def output_of(commands: str) -> str:
    """What the last of the biasvar commands prints."""
    with tempfile.TemporaryDirectory() as folder:
        for line in commands.splitlines():
            if line.startswith("biasvar "):
                command = [sys.executable, "-m", *shlex.split(line, comments=True)]
                printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    return printed


def start_of(output: str) -> str:
    """As many whole paragraphs as fit, with long lines wrapped."""
    lines = [part for line in output.splitlines() for part in wrapped(line)]
    end = max(at for at, line in enumerate([*lines, ""][: MOST_LINES + 1]) if not line)
    return "\n".join([*lines[:end], "…", ""])


def wrapped(line: str) -> list[str]:
    """Further lines begin where the text after a label does."""
    label = re.match(r" *(?:.{1,12}? {2,})?", line)
    return textwrap.wrap(line, WIDTH, subsequent_indent=" " * (label.end() if label else 0)) or [""]


def main() -> None:
    text = README.read_text(encoding="utf-8")
    example = EXAMPLE.search(text)
    if example is None:
        sys.exit("The README has no block of commands that is followed by a block of text.")
    shown = start_of(output_of(example["commands"]))
    README.write_text(text[: example.start("output")] + shown + text[example.end("output") :], encoding="utf-8")


if __name__ == "__main__":
    main()
