"""Guesses that could change the result. The analyst confirms each before the file is read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from filedrawer.measures import Measure
from filedrawer.names import fold, listed
from filedrawer.studies import headings
from filedrawer.studies.candidates import NAMED, Candidate, Glance, layout_of
from filedrawer.studies.columns import Columns
from filedrawer.studies.headings import UNSURE
from filedrawer.studies.mapping import column_name
from filedrawer.studies.roles import COMPARATOR, NAMES, Slot, label_of

_STUDY = ("study", "")
_TREATMENT = ("treatment", "")
_COMPARATOR = ("treatment", COMPARATOR)


def with_doubts(columns: Columns, chosen: dict[Slot, Candidate], glance: Glance, measure: Measure) -> Columns:
    offered = dict(_names_to_offer(columns, glance))
    doubts = {
        slot: f"No heading says {label_of(slot)}. It may be {column_name(columns.header, index)}: say if it is."
        for slot, index in offered.items()
    }
    guessed = {slot: candidate for slot, candidate in chosen.items() if candidate.tier != NAMED}
    doubts |= dict(_unsure(columns, guessed, glance))
    doubts |= dict(_direction(columns, guessed))
    if (
        measure.is_ratio
        and ("se", "") in guessed
        and columns.roles("") & {"effect", "estimate", "lower"} == {"estimate"}
    ):
        name = column_name(columns.header, columns.slots["se", ""])
        if not re.search("log|ln", headings.key(name)):
            doubts["se", ""] = f"The ratios have no interval. Say if {name} is the standard error of their log."
    return replace(columns, slots=columns.slots | offered, doubts=doubts | columns.doubts)


def _unused(columns: Columns) -> list[int]:
    return [index for index in range(len(columns.header)) if index not in columns.slots.values()]


def _names_to_offer(columns: Columns, glance: Glance) -> Iterator[tuple[Slot, int]]:
    """Columns of words, where no heading says which name the study and its arms."""
    words = list(filter(glance.has_words, _unused(columns)))
    own = columns.roles("")
    if not own & {"study", "study_id"} and words and words[0] < min(columns.slots.values(), default=words[0] + 1):
        yield _STUDY, words.pop(0)
    treatment = columns.slots.get(_TREATMENT)
    if columns.form == "arms" and not own & {"treatment", "treatment_id"} and words:
        yield _TREATMENT, words.pop(0)
    if columns.form != "pairs" or _COMPARATOR in columns.slots or "comparator" in own:
        return
    # Every comparator would be called Control, which is wrong if some column names them.
    usual = {"placebo", "control", "usualcare", *map(fold, glance.cells[treatment] if treatment is not None else ())}
    if like := [index for index in words if usual.intersection(map(fold, glance.cells[index]))]:
        yield _COMPARATOR, like[0]
        if treatment is None and like[0] - 1 in words:
            yield _TREATMENT, like[0] - 1


def _unsure(columns: Columns, guessed: dict[Slot, Candidate], glance: Glance) -> Iterator[tuple[Slot, str]]:
    """A heading that only suggests a result, such as "Deaths", stands if no other column of numbers could be meant."""

    def is_rival(index: int) -> bool:
        text = columns.header[index]
        if not text or not glance.has_numbers(index):
            return False
        found = headings.parse(text)
        return found.tier >= UNSURE if found else not headings.is_background(text)

    rivals = [column_name(columns.header, index) for index in filter(is_rival, _unused(columns))]
    for slot, candidate in guessed.items():
        name = column_name(columns.header, candidate.index)
        if candidate.tier >= UNSURE and slot[0] == "treatment":
            yield slot, f"{name} may hold {label_of(slot)}. Say if it does."
        elif candidate.tier >= UNSURE and slot[0] not in NAMES and rivals:
            yield slot, f"{name} may hold {label_of(slot)}, or that may be {listed(rivals, 'or', most=5)}. Say which."


def _direction(columns: Columns, guessed: dict[Slot, Candidate]) -> Iterator[tuple[Slot, str]]:
    """Only some tools have a rule on which of arms 1 and 2 is the comparator."""
    layout = layout_of(columns.header)
    if columns.form != "pairs" or (layout and layout.first_against_second):
        return
    # Sizes beside an effect are the usual n1 and n2, and cannot reverse it.
    numbered = [
        slot for slot, own in guessed.items() if own.is_numbered and (slot[0] != "n" or not columns.has_effects)
    ]
    for slot in numbered:
        yield slot, "The numbers 1 and 2 do not say which arm is the comparator. Say which is."
