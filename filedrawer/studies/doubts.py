"""Guesses that could change the result. The analyst confirms each before the file is read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from filedrawer.measures import Measure
from filedrawer.names import fold, listed
from filedrawer.studies import headings
from filedrawer.studies.candidates import NAMED, Candidate, Glance, layout_of
from filedrawer.studies.cells import without_share
from filedrawer.studies.columns import Columns
from filedrawer.studies.headings import TREATED, UNSURE
from filedrawer.studies.mapping import column_name
from filedrawer.studies.roles import COMPARATOR, NAMES, PARTS, RESULTS, Slot, label_of

_STUDY = ("study", "")
_TREATMENT = ("treatment", "")
_COMPARATOR = ("treatment", COMPARATOR)


def with_doubts(
    columns: Columns, chosen: dict[Slot, Candidate], found: list[Candidate], glance: Glance, measure: Measure
) -> Columns:
    offered = dict(_names_to_offer(columns, glance))
    if not columns.is_complete(measure):
        offered |= dict(_results_to_offer(columns, glance, measure))
    doubts = {
        slot: f"No heading says {label_of(slot)}. It may be {column_name(columns.header, index)}: say if it is."
        for slot, index in offered.items()
    }
    guessed = {slot: candidate for slot, candidate in chosen.items() if candidate.tier != NAMED}
    doubts |= dict(_unsure(columns, guessed, glance))
    doubts |= dict(_direction(columns, guessed))
    doubts |= dict(_under_another_heading(columns, guessed, glance))
    doubts |= dict(_further_arms(columns, guessed, found))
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
    if columns.form != "pairs" or "comparator" in own:
        return
    # Unnamed arms would all be called Experimental or Control, which is wrong if some column names them.
    comparator = columns.slots.get(_COMPARATOR)
    if comparator is None:
        usual = {
            "placebo",
            "control",
            "usualcare",
            *map(fold, glance.cells[treatment] if treatment is not None else ()),
        }
        comparator = next((index for index in words if usual.intersection(map(fold, glance.cells[index]))), None)
        if comparator is None and treatment is not None and treatment + 1 in words:
            comparator = treatment + 1
        if comparator is None:
            return
        words.remove(comparator)
        yield _COMPARATOR, comparator
    if treatment is None and words:
        names = set(map(fold, glance.cells[comparator]))
        shares_names = [index for index in words if names.intersection(map(fold, glance.cells[index]))]
        yield _TREATMENT, (shares_names or [index for index in words if index < comparator] or words[:1])[-1]


def _results_to_offer(columns: Columns, glance: Glance, measure: Measure) -> Iterator[tuple[Slot, int]]:
    """A mean usually lies just before its SD, and events just before their total."""
    role, neighbours = ("events", ("exposure", "n")) if measure.is_ratio else ("mean", ("sd",))
    for side in columns.sides:
        before = [columns.slots[own, side] - 1 for own in neighbours if (own, side) in columns.slots]
        free = [i for i in before if i in _unused(columns) and glance.has_numbers(i)]
        if (
            free
            and role not in columns.roles(side)
            and (role == "mean" or not headings.is_background(columns.header[free[0]]))
        ):
            yield (role, side), free[0]


def _unsure(columns: Columns, guessed: dict[Slot, Candidate], glance: Glance) -> Iterator[tuple[Slot, str]]:
    """A heading that only suggests a result, such as "Deaths", stands if no other column of numbers could be meant."""

    def is_rival(index: int, role: str) -> bool:
        text = columns.header[index]
        cells = glance.cells[index]
        numbers_the_rows = index == 0 and cells == [str(i + 1) for i in range(len(cells))]
        if not text or not glance.has_numbers(index) or numbers_the_rows:
            return False
        if role == "estimate_and_interval" and not glance.has_form(index, role):
            return False
        if (
            role in ("events", "events_of_n", "n")
            and not glance.has_form(index, "events_of_n")
            and 2 * sum(without_share(cell).isdecimal() for cell in cells) <= len(cells)
        ):
            return False
        found = headings.parse(text)
        return found.role == role and found.tier >= UNSURE if found else not headings.is_background(text)

    for slot, candidate in guessed.items():
        name = column_name(columns.header, candidate.index)
        if candidate.tier < UNSURE:
            continue
        if slot[0] == "treatment":
            yield slot, f"{name} may hold {label_of(slot)}. Say if it does."
        elif slot[0] not in NAMES and (rivals := [i for i in _unused(columns) if is_rival(i, slot[0])]):
            others = listed((column_name(columns.header, index) for index in rivals), "or", most=5)
            yield slot, f"{name} may hold {label_of(slot)}, or that may be {others}. Say which."


def _direction(columns: Columns, guessed: dict[Slot, Candidate]) -> Iterator[tuple[Slot, str]]:
    """Only some tools have a rule on which of arms 1 and 2 is the comparator."""
    layout = layout_of(columns.header)
    if columns.form != "pairs" or (layout and layout.first_against_second):
        return
    for role in (
        role for role, side in guessed if side == COMPARATOR and (role, "") in guessed and role != "treatment"
    ):
        both = [guessed[role, side] for side in ("", COMPARATOR)]
        # "Tight control" may be the treatment, and "No treatment" the comparator.
        first, second = (headings.without_sides(columns.header[own.index]) for own in both)
        if (
            first != second
            and all(own.label in (TREATED, COMPARATOR) for own in both)
            and max(own.tier for own in both) >= UNSURE
        ):
            yield (role, COMPARATOR), "The headings do not make clear which arm is the comparator. Say which is."
    # Sizes beside an effect are the usual n1 and n2, and cannot reverse it.
    numbered = [
        slot for slot, own in guessed.items() if own.is_numbered and (slot[0] != "n" or not columns.has_effects)
    ]
    for slot in numbered:
        yield slot, "The numbers 1 and 2 do not say which arm is the comparator. Say which is."


def _under_another_heading(
    columns: Columns, guessed: dict[Slot, Candidate], glance: Glance
) -> Iterator[tuple[Slot, str]]:
    """A result under a heading such as "Baseline", which spans several columns in the row above."""
    for number, above in glance.sheet.above[-1:]:
        for slot, candidate in guessed.items():
            spanning = next(filter(None, reversed(above[1 : candidate.index + 1])), "")
            is_result = set(PARTS.get(slot[0], slot[:1])).intersection(RESULTS)
            if number + 1 == glance.sheet.header_row and is_result and headings.is_of_another_time(spanning):
                yield (
                    slot,
                    f"{columns.header[candidate.index]} lies under {spanning}. Say which column holds the result.",
                )


def _further_arms(
    columns: Columns, guessed: dict[Slot, Candidate], found: list[Candidate]
) -> Iterator[tuple[Slot, str]]:
    """Beside a treatment and its comparator, another set of results and people may be a third arm."""
    unused = [own for own in found if own.index in _unused(columns) and own.label not in ("", TREATED, COMPARATOR)]
    sized = {own.label for own in unused if own.role in ("n", "exposure", "events_of_n")}
    further = [
        own for own in unused if own.label in sized and set(PARTS.get(own.role, [own.role])).intersection(RESULTS)
    ]
    if further and guessed and columns.form != "arms":
        names = listed(column_name(columns.header, own.index) for own in further)
        yield (
            max(guessed, key=lambda slot: guessed[slot].index),
            (f"{names} may be another arm, which is not read. If so, give every arm's columns a numbered arm's roles."),
        )
