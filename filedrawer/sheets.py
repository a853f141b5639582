"""The spreadsheet reader and writer: CSV, TSV, XLSX and pasted cells become a header and rows of text."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import listed, tidy
from filedrawer.numbers import is_blank

if TYPE_CHECKING:
    import pandas as pd

type Grid = list[list[str]]

_HEADER_WITHIN = 50
_FORMULA = re.compile(r"\s*[=+\-@]")
_GUARDED = re.compile(r"^'(?=\s*[=+\-@])")


@dataclass(frozen=True)
class Sheet:
    header: tuple[str, ...]
    rows: tuple[tuple[int, tuple[str, ...]], ...]
    """Each row's number as a spreadsheet shows it, and one cell per column of the header."""
    notes: tuple[str, ...] = ()
    usual_mark: str = ""
    """The decimal mark that goes with the file's separator, if one does."""


def read_file(path: str | PathLike[str]) -> bytes:
    """A file's bytes, up to just past the size limit."""
    try:
        with Path(path).open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path!r}: it is not a path.") from error


def frame_as_csv(frame: "pd.DataFrame") -> bytes:
    """An index with a name, as after `set_index("study")`, is a column too. Whole numbers get no decimal point."""
    text = frame.to_csv(index=any(frame.index.names), float_format=_as_typed)
    return text.encode("utf-8-sig", errors="replace")


def _as_typed(value: object) -> str:
    # "1.234" alone could be read as a thousand and more.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value:.15g}")


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    limits.refuse_over(len(data), limits.FILE_BYTES, "bytes in the file")
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100).best()
    if match is None or "\0" in str(match):
        raise InputError("This file is neither text nor an .xlsx workbook. Save it as CSV (UTF-8) or .xlsx.")
    return str(match)


def read_sheet(data: bytes, *, known: Callable[[str], bool], worksheet: str = "") -> Sheet:
    """Find the table in a file. Its header is the row with the most `known` column names."""
    limits.refuse_over(len(data), limits.FILE_BYTES, "bytes in the file")

    def score(row: Sequence[str]) -> tuple[int, int]:
        names = sum(map(known, filter(None, row)))
        return names if names > 1 else 0, sum(map(bool, row))

    def best(grid: Grid) -> tuple[int, int]:
        return max(map(score, grid[:_HEADER_WITHIN]), default=(0, 0))

    notes = []
    separator = ","
    if data.startswith(b"PK\x03\x04"):
        grids = _worksheets(data)
        top = max((best(grid)[0] for grid in grids.values()), default=0)
        names = [name for name, grid in grids.items() if best(grid)[1] and best(grid)[0] >= min(top, 3)]
        if (worksheet and worksheet not in grids) or (not worksheet and len(names) > 1):
            raise InputError(f"Say which worksheet to read: {listed(grids, 'or', most=20)}.")
        name = worksheet or next(iter(names), "")
        grid = grids.get(name, [])
        if len(grids) > 1:
            notes.append(f"Read the worksheet {name}.")
    else:
        text = decode(data)
        start = "\n".join(text[:100_000].splitlines()[:_HEADER_WITHIN])
        separator = max("\t,;|", key=lambda candidate: best(_bounded(_split(start, candidate))))
        grid = _bounded(_whole_rows(_split(text, separator), separator))
    if not best(grid)[1]:
        raise InputError("The file is empty.")
    at = max(range(min(len(grid), _HEADER_WITHIN)), key=lambda i: score(grid[i]))
    if earlier := [i for i in range(at - 1) if score(grid[i])[0] >= 3]:
        raise InputError(
            f"Rows {earlier[0] + 1} and {at + 1} both look like column names. Put everything in one table."
        )
    if any(map(any, grid[:at])):
        notes.append(f"Read row {at + 1} as the column names, and skipped the rows above it.")
    return Sheet(tuple(grid[at]), _rows(grid, at), tuple(notes), {",": ".", ";": ","}.get(separator, ""))


def _rows(grid: Grid, at: int) -> tuple[tuple[int, tuple[str, ...]], ...]:
    header = grid[at]
    rows = []
    spilled = []
    for number, row in enumerate(grid[at + 1 :], at + 2):
        if all(map(is_blank, row)) or row == header:
            continue
        if any(row[len(header) :]):
            spilled.append(str(number))
        rows.append((number, (*row[: len(header)], *[""] * (len(header) - len(row)))))
    if spilled:
        raise InputError(
            f"Row {listed(spilled, most=10)}: more cells than there are column names. "
            "Put quotes around any name or number that holds the separator."
        )
    return tuple(rows)


def _bounded(rows: Iterable[Sequence[str]]) -> Grid:
    grid: Grid = []
    widest = 0
    for row in rows:
        widest = max(widest, len(row))
        limits.refuse_over(widest, limits.SHEET_COLUMNS, "columns")
        limits.refuse_over(len(grid), limits.SHEET_ROWS, "rows")
        limits.refuse_over(len(grid) * widest, limits.SHEET_CELLS, "cells")
        grid.append([_GUARDED.sub("", tidy(cell)) for cell in row])
    return grid


def _split(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"Row {reader.line_num} cannot be read ({error}). Look for an unclosed quote.") from error


def _whole_rows(rows: Iterable[list[str]], separator: str) -> Iterator[list[str]]:
    """A cell may span lines, but one that has swallowed whole rows began with a stray quote."""
    for number, row in enumerate(rows, 1):
        lines = (line for cell in row if "\n" in cell for line in cell.split("\n")[1:])
        if any(line.count(separator) >= max(3, len(row) - 2) for line in lines):
            raise InputError(f'Row {number} has an unclosed quote (") that hides the rows after it. Remove the quote.')
        yield row


def open_zip(data: bytes, limit: int) -> zipfile.ZipFile:
    """Refuses an archive that would unpack past the limit. `zipfile` never reads past the sizes declared."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.refuse_over(sum(member.file_size for member in archive.infolist()), limit, "bytes once unpacked")
    return archive


def _worksheets(data: bytes) -> dict[str, Grid]:
    import openpyxl

    def text(cell: Any) -> str:
        value = cell.value
        if isinstance(value, int | float) and "%" in cell.number_format:
            return f"{100 * value:.10g}%"
        if isinstance(value, datetime.date):
            return f"{value:%Y-%m-%d}"
        if isinstance(value, float):
            return _as_typed(value)
        return "" if value is None else str(value)

    try:
        open_zip(data, limits.UNPACKED_BYTES)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            limits.refuse_over(len(book.worksheets), 100, "worksheets")
            grids = {}
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some programs write a range that cuts rows off.
                    grids[sheet.title] = _bounded([*map(text, row)] for row in sheet.iter_rows())
            return grids
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can fail in any layer: zip, XML or openpyxl.
        raise InputError("This workbook cannot be read. Save it again as .xlsx or CSV.") from error


def guarded(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which the reader removes."""
    return f"'{text}" if _FORMULA.match(text) else text


def write_csv(rows: Iterable[Iterable[object]]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return out.getvalue().encode("utf-8-sig")
