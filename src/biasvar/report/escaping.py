"""Making the user's text safe to show: it is never a command to a terminal, or a formula to a spreadsheet."""

import re
import unicodedata

# Controls, the marks that reorder text, and what UTF-8 or XML cannot hold.
_ACTIVE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_ASCII = {"²": "^2", "×": "x", "−": "-", "–": "-", "…": "...", "·": "|", "±": "+/-", "σ": "sigma", "∞": "inf", "•": "*"}


def literal(text: object) -> str:
    """`text` with its control characters spelled out, such as `\\x1b`. Line breaks stay."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def one_line(text: object) -> str:
    return literal(text).replace("\n", "\\n")


def encodable(text: str, encoding: str) -> str:
    """`text` with a stand-in for each character that `encoding` lacks."""
    if text.isascii():
        return text
    return "".join(
        sign if sign.encode(encoding, "ignore") else _ASCII.get(sign) or ascii(sign)[1:-1]
        for sign in unicodedata.normalize("NFC", text)
    )


def inert_cell(text: str) -> str:
    """`text` behind an apostrophe, if a spreadsheet would otherwise run it."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
