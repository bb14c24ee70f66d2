"""How far the work is, and how long the rest will take, on standard error."""

import sys
import time
from typing import Any

_SHOW_AFTER = 1.0
_LONG = 30.0
"""Seconds left from which a log, which can show no bar, gets a line."""


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _spoken(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Counts work in the tasks' costs. `shown=None` shows it only to a terminal or a notebook."""

    def __init__(self, shown: bool | None) -> None:
        self.notebook = _in_notebook()
        self.live = self.notebook or sys.stderr.isatty()
        self.shown = self.live if shown is None else shown
        self.started = time.perf_counter()
        self.done = self.queued = self.foreseen = self.announced = 0.0
        self.stage = ""
        self.display: Any = None

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    @property
    def seconds_left(self) -> float:
        return self.elapsed * (self.queued + self.foreseen) / self.done if self.done else 0.0

    def foresee(self, cost: float) -> None:
        """Set how much work is still to be queued, for the estimate of the time left."""
        self.foreseen = cost

    def queue(self, stage: str, cost: float) -> None:
        self.stage, self.queued, self.foreseen = stage, cost, max(self.foreseen - cost, 0)

    def advance(self, cost: float) -> None:
        self.done, self.queued = self.done + cost, max(self.queued - cost, 0)
        if self.shown and self.elapsed > _SHOW_AFTER:
            self._show()

    def _show(self) -> None:
        left, share = self.seconds_left, self.done / (self.done + self.queued + self.foreseen or 1)
        text = f"{self.stage}: about {_spoken(left)} to go"
        if self.notebook:
            # Plain HTML, as rich's live display would need ipywidgets.
            self._in_cell(f'<progress value="{share:.3f}"></progress> {text}')
        elif self.live:
            self._on_terminal(text, share)
        elif left > max(_LONG, 2 * self.announced):
            self.announced = left
            print(f"{text}.", file=sys.stderr, flush=True)

    def _in_cell(self, html: str) -> None:
        from IPython.display import display

        if self.display is None:
            self.display = display({"text/html": html}, raw=True, display_id=True)
        else:
            self.display.update({"text/html": html}, raw=True)

    def _on_terminal(self, text: str, share: float) -> None:
        from rich import progress
        from rich.console import Console

        if self.display is None:
            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TextColumn("{task.description}")
            self.display = progress.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self.display.add_task(text, total=1)
            self.display.start()
        self.display.update(0, description=text, completed=share)

    def close(self) -> None:
        if self.display is not None and self.notebook:
            self._in_cell("")
        elif self.display is not None:
            self.display.stop()
