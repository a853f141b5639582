"""What each column might hold, going by the mapping, its heading and its cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from filedrawer.errors import InputError
from filedrawer.names import listed
from filedrawer.numbers import is_numeric
from filedrawer.sheets import Sheet
from filedrawer.studies import headings
from filedrawer.studies.cells import is_unreported, split_cell
from filedrawer.studies.headings import TREATED, UNSURE, Heading, key
from filedrawer.studies.layouts import LAYOUTS, Layout
from filedrawer.studies.mapping import Mapping, UnclearColumns, find_column
from filedrawer.studies.roles import COMPARATOR, NAMES, PARTS, ROLES, slot_named

NAMED = -1
"""The tier of a column that the analyst named."""
EFFECT_ROLES = ("effect", "estimate", "estimate_and_interval")
_LOOKED_AT = 200
_BY_CONTENT = {
    "events": ("events_of_n",),
    "percent": ("events_of_n",),
    "n": ("events_of_n",),
    "treatment": ("comparison", "events_of_n"),
    "estimate": ("estimate_and_interval",),
    "effect": ("estimate_and_interval",),
    "interval": ("estimate_and_interval",),
}
"""What a column with such a heading holds instead, if its cells have that form."""


@dataclass(frozen=True)
class Candidate:
    """A column with its `Heading`'s fields."""

    index: int
    role: str
    tier: int
    label: str

    @property
    def is_numbered(self) -> bool:
        return self.label.isdecimal()


@dataclass(frozen=True)
class Glance:
    """The first cells of each column that are filled."""

    sheet: Sheet

    @cached_property
    def cells(self) -> list[list[str]]:
        rows = [cells for _, cells in self.sheet.rows[:_LOOKED_AT]]
        return [[row[i] for row in rows if not is_unreported(row[i])] for i in range(len(self.sheet.header))]

    def has_numbers(self, index: int) -> bool:
        return 2 * sum(map(is_numeric, self.cells[index])) > len(self.cells[index])

    def has_words(self, index: int) -> bool:
        return bool(self.cells[index]) and not self.has_numbers(index)

    def has_form(self, index: int, role: str) -> bool:
        def fits(text: str) -> bool:
            parts = split_cell(role, text)
            if parts and role == "events_of_n":
                # Two arms' sizes are written in the same way, and are then about equal.
                events, n = (int(re.sub(r"\D", "", parts[own])) for own in ("events", "n"))
                return events < 0.9 * n or self._heading_says_events(index)
            return parts is not None

        return 2 * sum(map(fits, self.cells[index])) > len(self.cells[index])

    def _heading_says_events(self, index: int) -> bool:
        found = headings.parse(self.sheet.header[index])
        return bool(found and found.role in ("events", "events_of_n", "percent"))


def layout_of(header: tuple[str, ...]) -> Layout | None:
    keys = set(map(key, header))
    fitting = [layout for layout in LAYOUTS if keys >= set(layout.signature.split())]
    if not fitting:
        return None
    return replace(fitting[0], names={name: role for layout in fitting for name, role in layout.names.items()})


def candidates(glance: Glance, mapping: Mapping) -> list[Candidate]:
    header = glance.sheet.header
    found = list(_named(header, mapping))
    if mapping.no_other_columns:
        return found
    taken = {candidate.index for candidate in found}
    layout = layout_of(header)
    found += filter(None, (_guessed(glance, index, layout) for index in range(len(header)) if index not in taken))
    # "Study ID" often holds "Smith 2019", which is a better name than the author's alone.
    if any((c.role, c.tier) == ("study_id", 0) and glance.has_words(c.index) for c in found):
        found = [c for c in found if c.role != "study" or c.tier <= 0]
    found = [c for c in found if c.tier == NAMED or not _belongs_to_a_neighbour(c, header)]
    return _with_shared_names_settled(_with_third_letter(_with_small_n_as_events(found, header), header), mapping)


def _belongs_to_a_neighbour(candidate: Candidate, header: tuple[str, ...]) -> bool:
    """As the SD after "Mean age" does, and M beside F."""
    before = header[candidate.index - 1] if candidate.index else ""
    if candidate.role in ("sd", "se", "mean_se"):
        return "mean" in headings.words(before) and headings.is_of_another_time(before)
    return key(header[candidate.index]) == "m" and "f" in map(key, header)


def _with_third_letter(found: list[Candidate], header: tuple[str, ...]) -> list[Candidate]:
    """Beside arms A and B, C is the third arm and not the control."""
    if not {"a", "b"} <= {word for c in found if c.is_numbered for word in headings.words(header[c.index])}:
        return found
    return [
        replace(c, label="3") if c.label == COMPARATOR and "c" in headings.words(header[c.index]) else c for c in found
    ]


def _named(header: tuple[str, ...], mapping: Mapping) -> Iterator[Candidate]:
    stems = [re.fullmatch(r"(.+?)(\d{1,2})", key(re.sub(r"\([a-zA-Z ]*\)$", "", heading))) for heading in header]
    seen: set[int] = set()
    for name, column in mapping.columns.items():
        if not (slot := slot_named(name)):
            raise InputError(f"A column cannot hold '{name}'. Choose {listed([*ROLES, COMPARATOR], 'or')}.")
        role, side = slot
        labels = {i: str(int(stem[2])) for i, stem in enumerate(stems) if stem and stem[1] == key(column)}
        if side or not labels or key(column) in map(key, header):
            labels = {find_column(header, column): str(side)}
        if seen & set(labels):
            raise UnclearColumns(f"The column {column} is chosen for two things. Choose each column once.")
        seen |= set(labels)
        yield from (Candidate(index, role, NAMED, label) for index, label in labels.items())


def _heading(text: str, layout: Layout | None) -> Heading | None:
    if not layout or key(text) not in layout.names:
        return headings.parse(text)
    if not (slot := slot_named(layout.names[key(text)])):
        return None
    role, side = slot
    return Heading(role, 0, str(side) or (TREATED if f"comparator_{role}" in layout.names.values() else ""))


def _guessed(glance: Glance, index: int, layout: Layout | None) -> Candidate | None:
    text = glance.sheet.header[index]
    if not (found := _heading(text, layout)):
        # As for a column that is headed "Aspirin" and holds 12/100.
        for role, label in (("events_of_n", headings.label_of(text)), ("estimate_and_interval", "")):
            if glance.has_form(index, role) and not (headings.is_background(text) or headings.is_not_events(text)):
                return Candidate(index, role, UNSURE, label)
        return None
    own = Candidate(index, found.role, found.tier, found.label)
    for role in _BY_CONTENT.get(own.role, ()):
        if glance.has_form(index, role):
            if role == "events_of_n" and headings.is_not_events(text):
                return None
            label = own.label or (TREATED if own.role == "treatment" else "")
            return replace(own, role=role, label="" if role == "comparison" else label)
    if own.role in PARTS and glance.has_numbers(index) and not glance.has_form(index, own.role):
        first = PARTS[own.role][0]
        return replace(own, role=first, tier=UNSURE) if first in ("events", "mean", "estimate") else None
    if own.role in NAMES:
        return None if own.tier >= UNSURE and glance.has_numbers(index) else own
    is_unfit = glance.has_words(index) if own.tier < UNSURE else not glance.has_numbers(index)
    return None if own.tier > 0 and own.role != "follow_up" and is_unfit else own


def _with_small_n_as_events(found: list[Candidate], header: tuple[str, ...]) -> list[Candidate]:
    """As in "Control n" beside "Control N"."""
    if any(candidate.role in ("events", "events_of_n", "mean") for candidate in found):
        return found

    def is_events(candidate: Candidate) -> bool:
        capital = re.sub(r"(?<![a-zA-Z])n(?![a-zA-Z])", "N", header[candidate.index])
        has_twin = capital != header[candidate.index] and capital in header
        return candidate.role == "n" and candidate.tier != NAMED and bool(candidate.label) and has_twin

    return [replace(candidate, role="events") if is_events(candidate) else candidate for candidate in found]


def _with_shared_names_settled(found: list[Candidate], mapping: Mapping) -> list[Candidate]:
    """Some names mean one thing or another according to the columns beside them."""
    roles = {candidate.role for candidate in found}
    y_is_mean = roles & {"sd", *EFFECT_ROLES} or mapping.layout in ("means", "mean-ses")
    effect_has_se = "effect_se" in roles or "se" in mapping.columns

    def role_of(candidate: Candidate) -> str:
        if candidate.role == "y":
            return "mean" if y_is_mean else "effect"
        is_an_arms = candidate.label == TREATED or (effect_has_se and candidate.label != COMPARATOR)
        if candidate.role == "se" and candidate.tier != NAMED and is_an_arms:
            return "mean_se"
        return "se" if candidate.role == "effect_se" else candidate.role

    return [replace(candidate, role=role_of(candidate)) for candidate in found]
