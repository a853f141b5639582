"""An XLSX workbook becomes grids of cells, with what the cells alone do not show."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.grids import Grid, bounded
from filedrawer.numbers import as_typed, is_numeric

UNCALCULATED = "a formula with no saved value"
"""Stands in such a cell. Programs that write workbooks leave the calculating to a spreadsheet."""
_LITERAL = re.compile(r'"[^"]*"|\\.')


@dataclass
class Worksheet:
    """Rows are numbered from 1, as a spreadsheet shows them, and columns from 0."""

    grid: Grid = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    dates: set[tuple[int, int]] = field(default_factory=set)


def open_zip(data: bytes, limit: int) -> zipfile.ZipFile:
    """Refuses an archive that would unpack past the limit. `zipfile` never reads past the sizes declared."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.refuse_over(sum(member.file_size for member in archive.infolist()), limit, "bytes once unpacked")
    return archive


def worksheets(data: bytes) -> dict[str, Worksheet]:
    """The visible ones, by name."""
    import openpyxl

    try:
        open_zip(data, limits.UNPACKED_BYTES)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            limits.refuse_over(len(book.worksheets), 100, "worksheets")
            return {sheet.title: _read(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can fail in any layer: zip, XML or openpyxl.
        raise InputError("This workbook cannot be read. Save it again as .xlsx or CSV.") from error


def _read(sheet: Any) -> Worksheet:
    found = Worksheet()

    def rows() -> Iterator[list[str]]:
        for row in sheet.iter_rows():
            dates = (cell for cell in row if isinstance(cell.value, datetime.date))
            found.dates.update((cell.row, cell.column - 1) for cell in dates)
            yield [_text(cell) for cell in row]

    sheet.reset_dimensions()  # Some programs write a range that cuts rows off.
    found.grid = bounded(rows())
    _add_markup(sheet, found)
    return found


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and "%" in cell.number_format:
        # Only a bare sign multiplies by 100. A quoted one is text after the number.
        return f"{value * (100 if '%' in _LITERAL.sub('', cell.number_format) else 1):.10g}%"
    if isinstance(value, datetime.date):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, float):
        return as_typed(value)
    return "" if value is None else str(value)


def _add_markup(sheet: Any, found: Worksheet) -> None:
    """Hidden rows, merged cells and uncalculated formulas.

    openpyxl reports these only if it builds every cell in memory, so they are streamed from the sheet's XML.
    """
    from defusedxml.ElementTree import iterparse
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

    grid = found.grid

    def put(row: int, column: int, text: str) -> None:
        cells = grid[row - 1]
        cells += [""] * (column - len(cells))
        cells[column - 1] = text

    filled = 0
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "c" and element.find("{*}f") is not None:
                if not element.findtext("{*}v") and element.get("t") != "str":
                    put(*coordinate_to_tuple(element.get("r")), UNCALCULATED)
            elif tag == "row":
                if element.get("hidden") in ("1", "true"):
                    found.hidden_rows.add(int(element.get("r")))
                element.clear()
            elif tag == "mergeCell":
                column, top, _, bottom = (int(edge or 1) for edge in range_boundaries(element.get("ref")))
                # A name holds for each of its rows. A merged number may be their sum, so it is not repeated.
                if top <= len(grid) and column <= len(grid[top - 1]) and not is_numeric(grid[top - 1][column - 1]):
                    below = range(top + 1, min(bottom, len(grid)) + 1)
                    filled += len(below)
                    limits.refuse_over(filled, limits.SHEET_CELLS, "merged cells")
                    for row in below:
                        put(row, column, grid[top - 1][column - 1])
