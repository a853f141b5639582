"""Which column holds an arm's people. The wrong one, such as the whole study's, gives a wrong result with no sign."""

from collections import defaultdict
from dataclasses import replace

from filedrawer.numbers import Notation
from filedrawer.sheets import Sheet
from filedrawer.studies import headings
from filedrawer.studies.columns import Columns
from filedrawer.studies.mapping import Mapping, column_name
from filedrawer.studies.roles import RESULTS

_N = ("n", "")
_EVENTS = ("events", "")


def _numbers(sheet: Sheet, index: int) -> list[float | None]:
    notation = Notation.of(sheet.column(index), sheet.usual_mark)

    def read(text: str) -> float | None:
        try:
            return notation.read(text, people=True)
        except ValueError:
            return None

    return list(map(read, sheet.column(index)))


def with_arm_sizes(sheet: Sheet, columns: Columns, mapping: Mapping) -> Columns:
    """For a sheet with a row for each arm, in which the column of people was guessed."""
    study = columns.slots.get(("study", ""), columns.slots.get(("study_id", "")))
    if columns.form != "arms" or "n" in mapping.columns or _N not in columns.slots or study is None:
        return columns
    rows = defaultdict(list)
    for i, name in enumerate(sheet.column(study)):
        rows[name].append(i)
    studies = [own for own in rows.values() if len(own) > 1]
    unused = [i for i in range(len(sheet.header)) if i not in columns.slots.values() and not mapping.no_other_columns]
    like_n = [i for i in unused if (own := headings.parse(sheet.header[i])) and own.role == "n"]

    def adds_up_to(part: int, whole: int) -> bool:
        parts, wholes = _numbers(sheet, part), _numbers(sheet, whole)
        sums = [sum(parts[i] or 0 for i in own) == wholes[own[0]] for own in studies]
        return 2 * sum(sums) > len(sums)

    def settled(index: int, note: str, **more: int) -> Columns:
        slots = columns.slots | {_N: index} | {(role, ""): own for role, own in more.items()}
        doubts = {slot: text for slot, text in columns.doubts.items() if slot != _N}
        return replace(columns, slots=slots, doubts=doubts, notes=(*columns.notes, note))

    index = columns.slots[_N]
    name = column_name(sheet.header, index)
    for part, whole in [(other, index) for other in like_n] + [(index, other) for other in like_n]:
        if _is_constant(_numbers(sheet, whole), studies) and adds_up_to(part, whole):
            names = column_name(sheet.header, whole), column_name(sheet.header, part)
            return settled(part, "{} is the whole study's size, so each arm's was read from {}.".format(*names))

    twins = {sheet.header[i]: i for i in (index, *like_n)}
    if set(twins) == {"n", "N"} and not columns.roles("").intersection(RESULTS):
        doubt = {_EVENTS: "The column n may hold the events, and N the people. Say if that is so."}
        found = settled(twins["N"], "Read n as the events, and N as the people.", events=twins["n"])
        others = [i for i in unused if i not in twins.values() and any(_numbers(sheet, i))]
        is_clear = all(headings.is_background(sheet.header[i]) for i in others)
        return found if is_clear else replace(found, doubts=found.doubts | doubt)

    if studies and _is_constant(_numbers(sheet, index), studies):
        adding_up = [i for i in unused if not headings.is_background(sheet.header[i]) and adds_up_to(i, index)]
        if rivals := adding_up or (like_n if len(studies) > 1 else []):
            other = column_name(sheet.header, rivals[0])
            doubt = {_N: f"{name} is the same on every arm of a study. Say whether it or {other} is the arm's size."}
            return replace(columns, slots=columns.slots | {_N: rivals[0]}, doubts=columns.doubts | doubt)
        if len(studies) == 1:
            return columns
        note = f"{name} is the same on every arm of each study. Check that it is the arm's size, and not the study's."
        return replace(columns, notes=(*columns.notes, note))
    return columns


def _is_constant(values: list[float | None], studies: list[list[int]]) -> bool:
    """Within each study. It may be written on the first row alone."""
    return all(values[own[0]] and all(values[i] in (None, values[own[0]]) for i in own) for own in studies)
