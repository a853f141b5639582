"""Templates, and the filters that keep users' text as text inside scripts."""

import io
import zipfile
from collections.abc import Mapping
from functools import cache

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from filedrawer.measures import short
from filedrawer.names import tidy

type Files = dict[str, bytes]
"""Contents by relative path. Paths never hold users' text."""


def comment(text: str) -> str:
    """Safe inside a comment of any target language: one line that opens, closes and expands nothing."""
    safe = tidy(text).replace("\\", "/").replace("`", "'").replace("$", "$ ")
    for pair in ("*/", "/*", "//", "//"):
        safe = safe.replace(pair, " ".join(pair))
    return safe


def number(value: float) -> str:
    """Never with an exponent, which each language spells its own way."""
    return short(float(value), 7)


def r_string(text: str) -> str:
    return '"' + "".join(c if c.isascii() and (c.isalnum() or c == " ") else f"\\U{{{ord(c):x}}}" for c in text) + '"'


def r_array(values: ArrayLike) -> str:
    array = np.asarray(values, dtype=float)
    if array.ndim == 0:
        return f"{array.item():.15g}"
    flat = "c(" + ", ".join("NA" if np.isnan(v) else f"{v:.15g}" for v in array.ravel(order="F")) + ")"
    return flat if array.ndim == 1 else f"array({flat}, dim = c({', '.join(map(str, array.shape))}))"


@cache
def templates(package: str = "filedrawer.exports") -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "comment": comment,
        "number": number,
        "r_string": r_string,
        "r_array": r_array,
        "python": ascii,
    }
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
