"""The parts of a story. All are words, ready to show, save the shares that size a bar."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

Part = TypeVar("Part")
_SHORT_LEAD = 17


@dataclass(frozen=True)
class Bar:
    """One term of the error."""

    term: str
    """"bias", "variance" or "noise"."""
    label: str
    value: str
    interval: str
    share: float
    percent: str
    meaning: str

    @property
    def length(self) -> float:
        return min(self.share, 1) if self.share > 0 else 0


@dataclass(frozen=True)
class Answer:
    """One of the things that a reader wants to know first."""

    question: str
    lead: str
    """The answer at its shortest."""
    words: str = ""
    detail: str = ""
    """Small print."""
    code: str = ""
    """What to type."""

    @property
    def is_short(self) -> bool:
        """Whether the lead is a word or two, such as "Yes.", which the other words follow on the same line."""
        return len(self.lead) <= _SHORT_LEAD

    def __str__(self) -> str:
        return " ".join(filter(None, (self.lead, self.words, self.detail, self.code)))


@dataclass(frozen=True)
class Step:
    """One piece of advice."""

    action: str
    reason: str
    """What it gains, or the finding that calls for it."""
    code: str = ""


@dataclass(frozen=True)
class Caution:
    """A finding that undermines the result, and what to type about it."""

    words: str
    code: str = ""


@dataclass(frozen=True)
class Place:
    """Rows or columns in which the error lies."""

    name: str
    words: str


@dataclass(frozen=True)
class StoryTable:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    marked: tuple[int, ...] = ()
    """The rows that stand out, and that are kept when there is no room for all."""
    words: tuple[int, ...] = (0,)
    """The columns of words, which go on the left of their cells."""
    left_out: int = 0

    @property
    def footnote(self) -> str:
        return f"{len(self.rows):,} of {len(self.rows) + self.left_out:,} rows. A .csv or .json file has them all."

    def cut_to(self, most: int) -> "StoryTable":
        """The marked rows, and others spread evenly from the first to the last."""
        kept = spread(len(self.rows), most, self.marked)
        marked = tuple(kept.index(row) for row in self.marked if row in kept)
        left_out = self.left_out + len(self.rows) - len(kept)
        return replace(self, rows=tuple(self.rows[row] for row in kept), marked=marked, left_out=left_out)


@dataclass(frozen=True, kw_only=True)
class Story:
    title: str
    facts: tuple[str, ...]
    """What was studied."""
    warnings: tuple[Caution, ...] = ()
    """Findings that undermine the result. They come before it."""
    label: str = ""
    """The outcome in a word or two."""
    headline: str
    is_alarm: bool = False
    """Whether the headline is itself a finding that undermines the result."""
    lines: tuple[str, ...] = ()
    answers: tuple[Answer, ...] = ()
    ranking: StoryTable | None = None
    since_baseline: tuple[str, ...] = ()
    bars_title: str = ""
    bars: tuple[Bar, ...] = ()
    bars_notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    """Those after the first, which is among the answers."""
    held_back: tuple[Step, ...] = ()
    """Only the page has room for these."""
    outlook: tuple[str, ...] = ()
    places: tuple[Place, ...] = ()
    table: StoryTable | None = None
    more_tables: tuple[StoryTable, ...] = ()
    """Only the page has room for these."""
    notes: tuple[str, ...] = ()
    """The other findings."""


def spread(length: int, most: int, wanted: tuple[int, ...] = ()) -> list[int]:
    """At most `most` positions below `length`: the `wanted` ones, the two ends, and others evenly between."""
    if length <= most:
        return list(range(length))
    wanted = wanted[: max(most - 2, 0)]
    others = most - len(wanted)
    return sorted({*wanted, *(round(step * (length - 1) / max(others - 1, 1)) for step in range(others))})


def reworded(part: Part, change: Callable[[str], str]) -> Part:
    """`part` with `change` applied to every string within it."""
    value: Any = part
    if isinstance(value, str):
        value = change(value)
    elif isinstance(value, tuple):
        value = tuple(reworded(entry, change) for entry in value)
    elif is_dataclass(value) and not isinstance(value, type):
        value = replace(value, **{entry.name: reworded(getattr(value, entry.name), change) for entry in fields(value)})
    return value
