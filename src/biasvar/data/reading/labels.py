"""Columns of labels and of free text."""

import unicodedata
from collections import Counter, defaultdict

from biasvar.data.reading.grid import listed, quoted
from biasvar.data.reading.missing import MARKERS, na_is_a_code
from biasvar.data.reading.spellings import Spellings


def fold(text: str) -> str:
    """What is left of a label or a name without its letter case, stray spaces and Unicode variants."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def present_labels(column: Spellings, *, is_target: bool) -> list[str | None]:
    """Each spelling, or None where it means that the label is missing."""
    keep_na = "NA" in column.texts and not is_target and na_is_a_code(column.texts)
    markers = MARKERS - {"NA", "na"} if keep_na else MARKERS
    # macOS stores an accent apart from its letter.
    return [None if text in markers else unicodedata.normalize("NFC", text) for text in column.texts]


def is_free_text(column: Spellings, labels: list[str | None]) -> bool:
    """Sentences or identifiers, which seldom repeat, as against categories."""
    absent = [position for position, label in enumerate(labels) if label is None]
    distinct, rows = len(labels) - len(absent), len(column.codes) - column.counts[absent].sum()
    wordy = sum(len(text.split()) for text in column.sample) >= 4 * len(column.sample)
    return bool(distinct > rows / 2 if wordy else distinct > max(20, 0.9 * rows))


def merge_spellings(column: Spellings, labels: list[str | None]) -> tuple[list[str | None], list[str]]:
    """Give each label its commonest spelling (the earliest, in a tie), and say so."""
    variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, count in zip(labels, column.counts.tolist(), strict=True):
        if label is not None:
            variants[fold(label)][label] += count
    merged = {}
    for counts in variants.values():
        if len(counts) > 1:
            (usual, _), *others = counts.most_common()
            merged.update({other: usual for other, _ in others})
    if not merged:
        return labels, []
    changes = listed("spelling", [f"{quoted(other)} as {quoted(usual)}" for other, usual in merged.items()])
    return [label and merged.get(label, label) for label in labels], [
        f"In column {column.name!r}, read the {changes}."
    ]
