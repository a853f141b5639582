"""A table of text, as the desk and the report show it."""

from collections.abc import Sequence

from msgspec import Struct


class Table(Struct, frozen=True, tag="table"):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell of a row is its heading."""
    note: str = ""
