"""How a file was read, before any model is fitted."""

from collections.abc import Sequence

from biasvar import io as reading
from biasvar.core.finding import Finding
from biasvar.report.escaping import one_line
from biasvar.report.stories.common import findings_of
from biasvar.report.stories.story import Story, StoryTable, reworded
from biasvar.report.terminal import show_story
from biasvar.report.wording import count, counted


def show_inspection(table: reading.Table, task: str | None, target: str | None, findings: Sequence[Finding]) -> None:
    """Print each column's kind, what the reader skipped or changed, and what was found."""
    told = {finding.message for finding in findings}
    everything = [*(Finding("file", note) for note in table.notes if note not in told), *findings]
    story = Story(
        title=table.name,
        facts=(counted(len(table.frame), "rows"), counted(len(table.columns), "columns")),
        headline=_task_sentence(task, target),
        table=_columns(table, target),
        **findings_of(everything),
    )
    show_story(reworded(story, one_line), whole=True)


def _task_sentence(task: str | None, target: str | None) -> str:
    if target is None:
        return "Name a target to see the task, and to check for leaks."
    return f"The target is {target}." if task is None else f"The task is {task} of {target}."


def _columns(table: reading.Table, target: str | None) -> StoryTable:
    rows = tuple((one.name, one.kind, count(one.missing), count(one.distinct), one.note) for one in table.columns)
    marked = tuple(place for place, column in enumerate(table.columns) if column.name == target)
    header = ("Name", "Kind", "Missing", "Distinct", "Read as" if any(row[-1] for row in rows) else "")
    return StoryTable("Columns", header, rows, marked, words=(0, 1, 4))
