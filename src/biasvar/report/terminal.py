"""A story as text: with colour and bars on a terminal, and plain anywhere else."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from biasvar.core.result import Result
from biasvar.report import palette
from biasvar.report.escaping import encodable
from biasvar.report.stories.story import Bar, Story, StoryTable, reworded
from biasvar.report.stories.telling import story_of

_ROWS_IN_PLAIN_TEXT = 200
_FEWEST_ROWS = 11
_WIDEST = 100
_BAR = 16
_GAP = "  "
_WARNING, _ALARM = "Warning: ", "bold red"


@dataclass(frozen=True)
class Line:
    """Pieces of text, each with its style. Those after `lead` wrap, and hang beside it."""

    pieces: tuple[tuple[str, str], ...]
    lead: tuple[str, str] = ("", "")
    wraps: bool = True
    """What is to be copied must stay on one line."""

    @classmethod
    def of(cls, words: str, style: str = "", lead: str = "", lead_style: str = "") -> "Line":
        return cls(((words, style),), (lead, lead_style))

    def __str__(self) -> str:
        return "".join(words for words, _ in (self.lead, *self.pieces)).rstrip()


def text(result: Result) -> str:
    """The result as plain text."""
    return _plain(story_of(result), _ROWS_IN_PLAIN_TEXT)


def show(result: Result) -> None:
    """Print the result to standard output."""
    show_story(story_of(result))


def show_story(story: Story, whole: bool = False) -> None:
    """`whole` keeps every row of the table, however small the screen."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    story = reworded(story, lambda words: encodable(words, encoding))
    if sys.stdout.isatty():
        _on_terminal(story, encoding, whole)
    else:
        print(encodable(_plain(story, sys.maxsize if whole else _ROWS_IN_PLAIN_TEXT), encoding))


def _plain(story: Story, rows: int) -> str:
    return "\n".join(map(str, _lines(story, rows, block="")))


def _on_terminal(story: Story, encoding: str, whole: bool) -> None:
    console = Console(highlight=False)
    block = "█" if "█".encode(encoding, "ignore") else "#"

    def screen(rows: int) -> list[Text]:
        return [part for line in _lines(story, rows, block) for part in _wrapped(line, console, encoding)]

    rows = sys.maxsize if whole else _FEWEST_ROWS + max(console.height - len(screen(_FEWEST_ROWS)) - 2, 0)
    console.print(Text("\n").join(screen(rows)), soft_wrap=True)


def _wrapped(line: Line, console: Console, encoding: str) -> Iterator[Text]:
    body = Text.assemble(*((encodable(words, encoding), style) for words, style in line.pieces))
    body.rstrip()
    indent = len(line.lead[0])
    parts = body.wrap(console, max(min(console.width, _WIDEST) - indent, 10)) if line.wraps else [body]
    for row, part in enumerate(parts):
        part.rstrip()
        yield Text.assemble(" " * indent if row else line.lead, part)


def _lines(story: Story, rows: int, block: str) -> Iterator[Line]:
    sections = [
        [Line.of(story.title, "bold"), Line.of(" · ".join(story.facts), "dim")],
        list(_warnings(story)),
        list(_outcome(story)),
        list(_answers(story)),
        [] if story.ranking is None else list(_table(story.ranking)),
        _listed("Since the baseline", story.since_baseline),
        [*_bars(story, block), *(Line.of(words, "dim", _GAP) for words in story.bars_notes)],
        list(_steps(story)),
        _listed("Looking ahead", story.outlook),
        list(_places(story)),
        [] if story.table is None else list(_table(story.table.cut_to(rows))),
        [Line.of(note, lead="Note: ", lead_style="bold") for note in story.notes],
    ]
    lines = list(chain.from_iterable([Line.of(""), *section] for section in sections if section))
    return iter(lines[1:])


def _listed(title: str, sentences: tuple[str, ...]) -> list[Line]:
    return [Line.of(title, "bold"), *(Line.of(words, lead=_GAP) for words in sentences)] if sentences else []


def _warnings(story: Story) -> Iterator[Line]:
    for warning in story.warnings:
        yield Line.of(warning.words, lead=_WARNING, lead_style=_ALARM)
        yield from _small_print(len(_WARNING), code=warning.code)


def _outcome(story: Story) -> Iterator[Line]:
    if story.label:
        yield Line.of(story.label, "bold")
    yield Line.of(story.headline, _ALARM if story.is_alarm else "" if story.label else "bold")
    yield from map(Line.of, story.lines)


def _answers(story: Story) -> Iterator[Line]:
    width = max((len(answer.question) for answer in story.answers), default=0) + 2 * len(_GAP)
    for answer in story.answers:
        question = (_GAP + answer.question).ljust(width), "bold"
        if answer.is_short:
            yield Line(((answer.lead, "bold"), (" " * bool(answer.lead) + answer.words, "")), question)
        else:
            yield Line(((answer.lead, "bold"),), question)
            yield from [Line.of(answer.words, lead=" " * width)] * bool(answer.words)
        yield from _small_print(width, answer.detail, answer.code)


def _small_print(indent: int, detail: str = "", code: str = "") -> Iterator[Line]:
    if detail:
        yield Line.of(detail, "dim", " " * indent)
    if code:
        yield Line(((code, "bold cyan"),), (" " * indent, ""), wraps=False)


def _bars(story: Story, block: str) -> Iterator[Line]:
    if not story.bars:
        return
    yield Line.of(story.bars_title, "bold")
    cells = _aligned([(bar.label, bar.percent, bar.value) for bar in story.bars], words=(0,))
    for bar, (label, *figures) in zip(story.bars, cells, strict=True):
        interval = f" ({bar.interval})" if bar.interval else ""
        pieces = (label + _GAP, ""), _drawn(bar, block), (_GAP.join(figures), ""), (interval, "dim")
        yield Line(pieces, (_GAP, ""))


def _drawn(bar: Bar, block: str) -> tuple[str, str]:
    return (block * round(bar.length * _BAR)).ljust(_BAR + 1) if block else "", palette.TERMS[bar.term]


def _steps(story: Story) -> Iterator[Line]:
    if story.steps:
        yield Line.of("Other steps", "bold")
    for place, step in enumerate(story.steps, 2):
        number = f"{_GAP}{place}. "
        yield Line.of(step.action, lead=number)
        yield Line.of(step.reason, lead=" " * len(number))
        yield from _small_print(len(number), code=step.code)


def _places(story: Story) -> Iterator[Line]:
    if story.places:
        yield Line.of("Where the error is", "bold")
    for place in story.places:
        yield Line(((place.name, "bold"), (f": {place.words}", "")), (f"{_GAP}- ", ""))


def _table(table: StoryTable) -> Iterator[Line]:
    yield Line.of(table.title, "bold")
    header, *rows = _aligned([table.header, *table.rows], table.words)
    yield Line.of(_GAP.join(header), "dim", _GAP)
    for place, row in enumerate(rows):
        yield Line.of(_GAP.join(row), "bold" if place in table.marked else "", _GAP)
    if table.left_out:
        yield Line.of(table.footnote, "dim", _GAP)


def _aligned(rows: list[tuple[str, ...]], words: tuple[int, ...]) -> list[list[str]]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [[_padded(cell, widths[at], at in words) for at, cell in enumerate(row)] for row in rows]


def _padded(cell: str, width: int, on_left: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if on_left else padding + cell
