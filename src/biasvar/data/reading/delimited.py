"""CSV and its kin. pandas parses the body, told by the first rows which columns it may type itself."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from biasvar.data.reading.grid import Grid, blank_rows_note, check_shape, is_blank, listed
from biasvar.data.reading.header import HEAD_ROWS, Header, find_header
from biasvar.data.reading.missing import MARKERS
from biasvar.data.reading.numbers import EXACT, evident_marks, is_number, parse_number
from biasvar.data.reading.source import reading_as
from biasvar.errors import InputError
from biasvar.limits import COLUMNS, FILE_BYTES

_SEPARATORS = "\t;|,"  # In a tie the comma loses, being the likeliest to stand inside a cell.
_NO_SEPARATOR = "\x1f"
_HEAD_BYTES = 2**19
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# Before 3.1, pandas' default gets the last digit of some floats wrong. From 3.1, the option is deprecated.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT_FLOATS = {"float_precision": "round_trip"} if _OLD_PANDAS else {}


@dataclass(frozen=True)
class _Body:
    """The rows below the header, as UTF-8."""

    file: str
    data: bytes
    separator: str
    first_row: int
    width: int

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        return enumerate(_records(io.BytesIO(self.data), self.separator), self.first_row)


def read_delimited(text: str, file: str, decimal: str | None) -> Grid:
    data = text.encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    with _long_fields(), reading_as("CSV", file):
        separator = _separator(data)
        head, ends = _head(data, separator)
        COLUMNS.check(max(map(len, head), default=0), file)
        header = find_header(head, file)
        sample = [row for row in head[header.body :] if not is_blank(row)]
        names = _names(header, sample)
        body = _Body(file, data[ends[header.body] :].rstrip(b"\n"), separator, header.body + 1, len(names))
        check_shape(body.data.count(b"\n"), body.width, file)
        cells, marks = _cells(body, sample, decimal)
        cells, notes = _without_blank_rows(cells, body)
    return Grid(names, cells, (*header.notes, *notes), separator, marks)


@contextmanager
def _long_fields() -> Iterator[None]:
    usual = csv.field_size_limit(FILE_BYTES.most)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _records(stream: io.BytesIO, separator: str) -> Iterator[list[str]]:
    return csv.reader(map(bytes.decode, stream), delimiter=separator, skipinitialspace=True)


def _head(data: bytes, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offsets between them."""
    stream = io.BytesIO(data)
    rows, ends = list[list[str]](), [0]
    for row in _records(stream, separator):
        if stream.tell() > _HEAD_BYTES and len(rows) > 5:
            break
        rows.append(row)
        ends.append(stream.tell())
        if len(rows) >= HEAD_ROWS:
            break
    return rows, ends


def _separator(data: bytes) -> str:
    """The one that cuts most rows into equally many cells. csv.Sniffer fails on titles and decimal commas."""
    if hint := re.match(rb'"?sep=([\t;|,])', data):
        return hint[1].decode()
    start = data[:_HEAD_BYTES].decode(errors="ignore").encode()
    title, *lines = [line.strip() for line in start.decode().strip().split("\n", HEAD_ROWS)[:HEAD_ROWS]]
    if (
        "," not in title
        and len(title.split()) <= 2
        and lines
        and all(is_number(line) for line in lines if line)
    ):
        return _NO_SEPARATOR if not re.search(r"[\t;|]", title) else _evenest(start)
    return _evenest(start)


def _evenest(start: bytes) -> str:
    scores = {_NO_SEPARATOR: 0}
    for separator in _SEPARATORS:
        rows = islice(_records(io.BytesIO(start), separator), HEAD_ROWS)
        widths = [len(row) for row in rows if not is_blank(row)]
        cut = Counter(width for width in widths if width > 1)
        if cut and (widths[0] > 1 or 2 * cut.total() >= len(widths)):
            scores[separator] = max(cut.values()) + cut.total()
    return max(scores, key=scores.__getitem__)


def _names(header: Header, sample: list[list[str]]) -> list[str]:
    # R writes no header cell above its row names.
    longer = len(sample) > 1 and all(len(row) == len(header.names) + 1 for row in sample)
    if longer and any(row[-1].strip() for row in sample) and len({row[0] for row in sample}) == len(sample):
        return ["", *header.names]
    return header.names


def _cells(body: _Body, sample: list[list[str]], decimal: str | None) -> tuple[pd.DataFrame, frozenset[str]]:
    """The cells, with the columns of plain numbers typed already; and the decimal marks seen in those."""
    columns = list(zip_longest(*sample, fillvalue=""))[: body.width]
    marks = [evident_marks(map(parse_number, set(column))) for column in columns]
    plain = [
        i for i, column in enumerate(columns) if all(c in MARKERS or _PLAIN.fullmatch(c) for c in column)
    ]
    point_is_decimal = decimal == "." or (not decimal and body.separator == "," and {","} not in marks)
    cells = _parse(body, plain)
    doubtful = [i for i in plain if not _is_settled(cells[i], point_is_decimal or marks[i] == {"."})]
    if _has_leading_zeros(body):
        doubtful += [i for i in plain if i not in doubtful and not marks[i]]
    if doubtful:
        cells[doubtful] = _parse(body, [], doubtful)[doubtful]
    return cells, frozenset().union(*(marks[i] for i in plain))


def _is_settled(column: pd.Series, point_is_decimal: bool) -> bool:
    if column.dtype == np.float64:
        values = column.to_numpy()
        return point_is_decimal and not (np.abs(values) >= EXACT).any()
    return bool(column.dtype == np.int64)


def _has_leading_zeros(body: _Body) -> bool:
    """Whether any cell is like 02134, which pandas would take for 2134."""
    separator = re.escape(body.separator.encode())
    return bool(re.search(rb'0(?<![^%b\n" ]0)\d\d+(?![^%b\n" ])' % (separator, separator), body.data))


def _parse(body: _Body, plain: list[int], only: list[int] | None = None) -> pd.DataFrame:
    """The `plain` columns as numbers if they prove to be, and the others as text."""
    positions = range(body.width)
    options: dict[str, Any] = {
        "sep": body.separator,
        "names": positions,
        "index_col": False,
        "dtype": dict.fromkeys(set(positions) - set(plain), object),
        "na_values": dict.fromkeys(plain, MARKERS),
        "keep_default_na": False,
        "skip_blank_lines": False,  # So that a position gives the row number.
        "skipinitialspace": True,
    }
    # A first line of the right width spares pandas' guess at it from the first row of data.
    data = b"%b\n%b" % (body.separator.join(map(str, positions)).encode(), body.data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # Such a column is read again, as text.
        warnings.simplefilter("error", pd.errors.ParserWarning)  # It means that cells were cut off.
        try:
            cells = pd.read_csv(io.BytesIO(data), header=0, usecols=only, **options, **_EXACT_FLOATS)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            _check_rows(body, unclosed="EOF inside string" in str(error))
            cells = pd.read_csv(io.BytesIO(data), header=0, usecols=positions, **options, **_EXACT_FLOATS)
    return cells.set_axis(pd.RangeIndex(body.first_row, body.first_row + len(cells)))


def _check_rows(body: _Body, *, unclosed: bool) -> None:
    """Name the row that pandas stumbled on. Extra cells that are all empty are no fault."""
    number = body.first_row
    for number, row in body.rows():
        if not is_blank(row[body.width :]):
            raise InputError(
                f"Row {number} of {body.file} has {len(row)} cells, but the table has {body.width} columns. "
                f"If a value contains {body.separator!r}, put it in double quotes."
            )
    if unclosed:
        raise InputError(f"Row {number} of {body.file} opens a double quote that is never closed. Close it.")


def _without_blank_rows(cells: pd.DataFrame, body: _Body) -> tuple[pd.DataFrame, list[str]]:
    """pandas pads blank and short rows without a word, so look for them if the last column has gaps."""
    gaps = cells.index[_gaps(cells[body.width - 1])]
    if gaps.empty:
        return cells, []
    if body.data.count(b"\n") + 1 == len(cells):
        # Each row is one line, so only the lines with a gap need a second look.
        lines = body.data.split(b"\n")
        again = io.BytesIO(b"".join(lines[number - body.first_row] + b"\n" for number in gaps))
        rows: Iterator[tuple[int, list[str]]] = zip(gaps, _records(again, body.separator), strict=True)
    else:
        rows = body.rows()
    blank, short = [], []
    for number, row in rows:
        if is_blank(row):
            blank.append(number)
        elif len(row) < body.width:
            short.append(number)
    notes = (
        [f"Took the cells that are lacking at the end of {listed('row', short)} as missing."] if short else []
    )
    return cells.drop(index=blank, errors="ignore"), blank_rows_note(blank) + notes


def _gaps(column: pd.Series) -> pd.Series:
    return column.isin(["", "\t", "\xa0"]) if column.dtype == object else column.isna()
