"""A result as a file, in the format that the name's suffix asks for."""

import csv
import io
import json
import math
from numbers import Real
from typing import Any

import pandas as pd

from biasvar.core.result import Result
from biasvar.errors import InputError
from biasvar.report.destination import PICTURES, AnyPath, check_destination, format_of, write_whole
from biasvar.report.escaping import inert_cell


def save(result: Result, path: AnyPath, kind: str | None = None, **options: Any) -> None:
    """Write html, json, csv, png, svg or pdf. A picture takes `kind` and that plot's options."""
    check_destination(path, result.provenance.inputs)
    write_whole(path, _content(result, format_of(path), kind, options))


def _content(result: Result, suffix: str, kind: str | None, options: dict[str, Any]) -> bytes:
    if suffix in PICTURES:
        from biasvar.report.plots.export import picture

        return picture(result, suffix, kind, options)
    if unused := ["kind"] * (kind is not None) + [*options]:
        raise InputError(f"{unused[0]!r} is for a picture, not for {suffix}. Leave it out, or save png, svg or pdf.")
    if suffix == "html":
        from biasvar.report.page import page

        return page(result).encode()
    if suffix == "json":
        return f"{json.dumps(result.to_dict(), allow_nan=False)}\n".encode()
    return _of_rows(result.to_frame()) if result.kind == "stability" else _spreadsheet(result.to_frame())


def save_rows(frame: pd.DataFrame, path: AnyPath) -> None:
    """A frame with a row for each of the user's, as CSV with the index first."""
    write_whole(path, _of_rows(frame))


def _of_rows(frame: pd.DataFrame) -> bytes:
    return _spreadsheet(frame.reset_index(allow_duplicates=True))


def _spreadsheet(frame: pd.DataFrame) -> bytes:
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(inert_cell(str(name)) for name in frame.columns)
    for row in frame.itertuples(index=False):
        writer.writerow(_cell(value, name) for name, value in zip(frame.columns, row, strict=True))
    text = sheet.getvalue()
    # Excel reads UTF-8 only behind a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def _cell(value: Any, column: str) -> str:
    if isinstance(value, Real):
        return "" if math.isnan(value) else str(value)
    # As a parameter's value None is a setting, such as no limit on depth. Elsewhere it is a blank.
    return "" if value is None and column != "value" else inert_cell(str(value))
