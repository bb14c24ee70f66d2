"""Excel and OpenDocument workbooks, through calamine."""

import io
import re
import zipfile

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from biasvar.data.reading.grid import Grid, as_cell, check_shape, without_blank_rows
from biasvar.data.reading.header import find_header
from biasvar.data.reading.labels import fold
from biasvar.data.reading.source import ZIP, reading_as
from biasvar.errors import InputError, suggestion
from biasvar.limits import TABLE_CELLS

SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"')


def read_workbook(data: bytes, file: str, sheet: str | int | None) -> Grid:
    with reading_as("a workbook", file):
        if data.startswith(ZIP):
            _check_extent(data, file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        title = _only_sheet(book, file) if sheet is None else _named_sheet(book, sheet, file)
        found = book.get_sheet_by_name(title)
        check_shape(found.total_height + 1, found.total_width + 1, file)
        # The empty margin stays, so that rows and columns have the numbers that the user sees.
        rows = [[as_cell(value) for value in row] for row in found.to_python(skip_empty_area=False)]
    header = find_header(rows, file)
    numbers = pd.RangeIndex(header.body + 1, len(rows) + 1)
    width = len(rows[0])
    cells, notes = without_blank_rows(pd.DataFrame(rows[header.body :], numbers, range(width), dtype=object))
    if len(book.sheet_names) > 1:
        notes.insert(0, f"Read sheet {title!r}, one of {len(book.sheet_names)}.")
    return Grid(header.names, cells, (*header.notes, *notes))


def _only_sheet(book: CalamineWorkbook, file: str) -> str:
    titles = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(titles) > 1:
        titles = [title for title in titles if book.get_sheet_by_name(title).height] or titles[:1]
    if len(titles) > 1:
        shown = ", ".join(map(repr, titles))
        raise InputError(f"{file} has several sheets: {shown}. Choose one with --sheet (in Python, sheet=).")
    return (titles or book.sheet_names)[0]


def _named_sheet(book: CalamineWorkbook, sheet: str | int, file: str) -> str:
    """A sheet by its name, or failing that by its number, from 1."""
    titles = book.sheet_names
    if isinstance(sheet, str) and sheet in titles:
        return sheet
    known = {str(number): title for number, title in enumerate(titles, 1)}
    known.update({fold(title): title for title in titles})
    if title := known.get(fold(str(sheet))):
        return title
    raise InputError(f"Sheet {sheet!r} is not in {file}. {suggestion(sheet, titles)}")


def _check_extent(data: bytes, file: str) -> None:
    """calamine allocates the whole rectangle around a sheet's values, and aborts the process if it can't."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                with archive.open(member) as stream:
                    start = stream.read(4096)
                    rows, columns = _extent(_DIMENSION.findall(start))
                    # The stated extent takes in cells that only have a format, so a large one proves nothing.
                    if not 0 < rows * columns <= TABLE_CELLS.most:
                        rows, columns = _extent(_FILLED_CELL.findall(start + stream.read()))
                TABLE_CELLS.check(rows * columns, f"A sheet of {file}")


def _extent(references: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The last row and column among references such as (b"AB", b"12")."""
    columns = [
        sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
        for letters in {letters for letters, _ in references}
    ]
    return max((int(row) for _, row in references), default=0), max(columns, default=0)
