"""A report is a list of these blocks. The page, the HTML file and the Word file all render the same list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from filedrawer.figures.catalogue import Picture
from filedrawer.panel.record import Provenance
from filedrawer.studies.layouts import Mapping


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""
    """"lead", "warning", "note", "code", or empty for a plain paragraph."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell of a row is its heading."""
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]
    folded: bool = False
    """Detail that the page keeps closed until it is asked for."""


type Block = Text | Bullets | Table | Picture | Section


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)


def for_paper(blocks: Sequence[Block]) -> list[Block]:
    """Paper cannot fold, so folded sections move to an appendix."""

    def unfolded(some: Sequence[Block]) -> list[Block]:
        kept = [block for block in some if not (isinstance(block, Section) and block.folded)]
        return [Section(b.title, unfolded(b.blocks)) if isinstance(b, Section) else b for b in kept]

    moved = [Section(b.title, b.blocks) for b in walk(blocks) if isinstance(b, Section) and b.folded]
    return [*unfolded(blocks), *[Section("Appendix", moved)] * bool(moved)]


@dataclass(frozen=True)
class Source:
    """The studies file as it was given, and how it was read."""

    data: bytes
    mapping: Mapping = field(default_factory=Mapping)

    @property
    def filename(self) -> str:
        return "studies.xlsx" if self.data.startswith(b"PK\x03\x04") else "studies.csv"


@dataclass(frozen=True)
class About:
    """What a report says that the numbers do not."""

    title: str = "Network meta-analysis"
    outcome: str = "the outcome"
    units: str = ""
    source: Source | None = None
    provenance: Provenance | None = None
    versions: dict[str, str] | None = None
    """Of the software that made the fits; by default, what is installed now."""


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{100 * share:.0f}%"


def p_value(p: float | None) -> str:
    return "not defined" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"
