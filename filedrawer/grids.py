"""Text becomes a grid of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import tidy

type Grid = list[list[str]]

SPACES = " "
"""The separator of R's `write.table` and of WinBUGS: any run of spaces or tabs."""
_GUARDED = re.compile(r"^'(?=\s*[=+\-@])")
_BUGS_NAME = re.compile(r"\w\[,\d+\]")
_COMMENT = re.compile(r"""("[^"\n]*")|(?:^|(?<=\s))#.*""", re.MULTILINE)


def decode(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    limits.refuse_over(len(data), limits.FILE_BYTES, "bytes in the file")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError("This file is neither text nor an .xlsx workbook. Save it as CSV (UTF-8) or .xlsx.")
    return text


def bounded(rows: Iterable[Sequence[str]]) -> Grid:
    grid: Grid = []
    widest = 0
    for row in rows:
        widest = max(widest, len(row))
        limits.refuse_over(widest, limits.SHEET_COLUMNS, "columns")
        limits.refuse_over(len(grid), limits.SHEET_ROWS, "rows")
        limits.refuse_over(len(grid) * widest, limits.SHEET_CELLS, "cells")
        grid.append([_GUARDED.sub("", tidy(cell)) for cell in row])
    return grid


def is_bugs(text: str) -> bool:
    """Whether it has columns such as t[,1]."""
    return bool(_BUGS_NAME.search(text))


def without_comments(text: str) -> str:
    """As R and WinBUGS read a table: from a # outside quotes to the end of its line."""
    return _COMMENT.sub(lambda found: found[1] or "", text)


def split(text: str, separator: str) -> Iterator[list[str]]:
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"Row {reader.line_num} cannot be read ({error}). Look for an unclosed quote.") from error


def whole_rows(rows: Iterable[list[str]], separator: str) -> Iterator[list[str]]:
    """A cell may span lines, but one that has swallowed whole rows began with a stray quote."""
    for number, row in enumerate(rows, 1):
        lines = (line for cell in row if "\n" in cell for line in cell.split("\n")[1:])
        if any(line.count(separator) >= max(3, len(row) - 2) for line in lines):
            raise InputError(f'Row {number} has an unclosed quote (") that hides the rows after it. Remove the quote.')
        yield row
