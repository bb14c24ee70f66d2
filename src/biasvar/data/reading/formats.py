"""Which format a file is in, by its content."""

import re
from dataclasses import replace

import chardet
import numpy as np

from biasvar.data.reading.delimited import read_delimited
from biasvar.data.reading.grid import Grid
from biasvar.data.reading.records import JSON_START, PARQUET, read_json, read_parquet
from biasvar.data.reading.workbook import SIGNATURES, read_workbook
from biasvar.errors import InputError

_MARKUP = re.compile(r"\s*(<(!doctype|html|\?xml|table)|%PDF)", re.IGNORECASE)
_FORMATS = "Save the table as CSV in UTF-8, or as Excel, ODS, Parquet or JSON Lines."


def read_grid(
    data: bytes, file: str, sheet: str | int | None, decimal: str | None, encoding: str | None
) -> Grid:
    if data.startswith(SIGNATURES):
        return read_workbook(data, file, sheet)
    if sheet is not None:
        raise InputError(f"{file} is not a workbook, so it has no sheet {sheet!r}. Leave out the sheet.")
    if data.startswith(PARQUET) and b"\0" in data:
        return read_parquet(data, file)
    text, notes = _decoded(data, file, encoding)
    if _MARKUP.match(text):
        raise InputError(f"{file} is a web page or a document, not a table. {_FORMATS}")
    grid = read_json(text, file) if JSON_START.match(text) else read_delimited(text, file, decimal)
    return replace(grid, notes=(*notes, *grid.notes))


def _decoded(data: bytes, file: str, encoding: str | None) -> tuple[str, list[str]]:
    # chardet reads only so far, and the first accent may come a long way down.
    accent = int((np.frombuffer(data or b" ", np.uint8) > 127).argmax())
    sample = data[max(0, accent - 1000) // 4 * 4 :][:100_000]
    encoding = encoding or chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    if encoding is None:
        raise InputError(f"{file} holds binary data, not a table. {_FORMATS}")
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{file} cannot be read as {encoding} text ({error}). {_FORMATS}") from None
    notes = [] if text.isascii() or encoding.lower().startswith("utf") else [f"Read the text as {encoding}."]
    if "\0" in text:
        return text.replace("\0", ""), [*notes, "Removed NUL characters."]
    return text, notes
