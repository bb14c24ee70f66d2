"""Telling free text from labels, and cutting it into tokens."""

import re
from collections import Counter
from collections.abc import Collection

import pandas as pd

_SAMPLED = 500
_FEW_LABELS, _FEWEST_WORDS = 5, 1.8
"""Free text has more distinct cells than that, and at least this many words in a cell on average."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
"""Scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD_OR_SIGN = re.compile(r"\w+|[^\w\s]")
_CHARACTERS_PER_WORD = 2.5
"""In those scripts. A personal name or a town then counts as less than two words."""


def is_free_text(column: pd.Series) -> bool:
    """Whether a column holds phrases, whose words matter, and not labels from a set."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    cells = [cell for cell in column.iloc[:: max(len(column) // _SAMPLED, 1)].tolist() if isinstance(cell, str)]
    counts = Counter(cells)
    words = sum(_word_count(cell) * count for cell, count in counts.items())
    varied = len(counts) > len(cells) / 2 and words >= _FEWEST_WORDS * len(cells)
    return len(counts) > _FEW_LABELS and (varied or (len(counts) > 50 and words >= 4 * len(cells)))


def may_be_free_text(values: Collection[object]) -> bool:
    """False if no column made of those distinct values would be."""
    phrases = (isinstance(value, str) and _word_count(value) >= _FEWEST_WORDS for value in values)
    return len(values) > _FEW_LABELS and any(phrases)


def _word_count(text: str) -> float:
    unspaced = 0 if text.isascii() else sum(map(len, _UNSPACED_RUN.findall(text)))
    return max(len(text.split()), unspaced / _CHARACTERS_PER_WORD)


def tokens(text: str) -> list[str]:
    """Words and signs. A script without spaces gives its characters and their neighbouring pairs."""
    if text.isascii():
        return _WORD_OR_SIGN.findall(text)
    found = _WORD_OR_SIGN.findall(_UNSPACED_RUN.sub(" ", text))
    for run in _UNSPACED_RUN.findall(text):
        found += [*run, *(run[start : start + 2] for start in range(len(run) - 1))]
    return found
