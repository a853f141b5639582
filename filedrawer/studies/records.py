"""A sheet's cells become records of names and numbers, and every bad cell is named."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import fold, listed
from filedrawer.numbers import Notation, is_blank
from filedrawer.sheets import Sheet
from filedrawer.studies.layouts import Mapping, Match

_TEXT = ("study", "study_id", "treatment", "treatment_id", "comparator")
_POSITIVE = ("se", "sd", "comparator_se", "comparator_variance", "n", "comparator_n")


@dataclass
class Record:
    """One comparison or one arm."""

    row: int
    study: str
    treatment: str
    comparator: str
    typed: dict[str, str]
    columns: dict[str, str]
    values: dict[str, float] = field(default_factory=dict)

    def __getitem__(self, role: str) -> float:
        return self.values[role]

    def problem(self, role: str, text: str) -> str:
        study = f" ({self.study})" if self.study and self.study != f"Row {self.row}" else ""
        return f"Row {self.row}{study}, column {self.columns.get(role, role)}: {text}"

    def missing(self, roles: Iterable[str]) -> list[str]:
        absent = [role for role in roles if is_blank(self.typed.get(role, ""))]
        return [self.problem(role, "there is no value. Fill it in, or delete the row.") for role in absent]


def place(records: Sequence[Record]) -> str:
    """For example "Rows 4 and 5 (Smith 2019)"."""
    rows = sorted({record.row for record in records})
    return f"{'Rows' if len(rows) > 1 else 'Row'} {listed(map(str, rows), most=10)} ({records[0].study})"


def read_records(
    sheet: Sheet, match: Match, mapping: Mapping, spellings: Sequence[str]
) -> tuple[list[Record], list[tuple[Record, str]], list[str]]:
    """The records, the problems found in them, and notes. `spellings` are the review's names for its treatments."""
    records = [record for number, cells in sheet.rows for record in _split(number, cells, sheet.header, match)]
    notation = Notation.of(
        (text for r in records for role, text in r.typed.items() if role not in _TEXT), sheet.usual_mark
    )
    problems = [(record, problem) for record in records for problem in _fill(record, notation)]
    notes = ["Read commas in numbers as decimal marks."] if "," in notation.marks else []
    if ignored := [sheet.header[index] for index in other_columns(sheet, match).values()]:
        notes.append(f"Did not use these columns: {listed(ignored, most=20)}.")
    # An id that differs on every arm numbers the rows, not the studies.
    if (
        "study" in match.arms[0]
        and "comparator" not in match.arms[0]
        and len({r.typed.get("study_id") for r in records}) == len(records)
    ):
        for record in records:
            record.typed.pop("study_id", None)
    if match.layout.wide and not {"study", "study_id"} & set(match.arms[0]):
        notes.append("The file names no studies, so each is called after its row.")

    names = [name for record in records for name in (record.treatment, record.comparator) if name]
    rename = {fold(old): new for old, new in mapping.rename.items()}
    if unknown := [old for old in mapping.rename if fold(old) not in set(map(fold, set(names)))]:
        raise InputError(f"Cannot rename {listed(unknown)}: the file has no such treatment.")
    notes += [f"Read the treatment {old} as {new}." for old, new in mapping.rename.items()]
    treatments = _one_spelling([rename.get(fold(name), name) for name in names], spellings, "treatment", notes)
    studies = _one_spelling([record.study for record in records], (), "study", notes)
    for record in records:
        record.study = studies[record.study]
        record.treatment = treatments.get(rename.get(fold(record.treatment), record.treatment), "")
        record.comparator = treatments.get(rename.get(fold(record.comparator), record.comparator), "")
    return records, problems, notes


def other_columns(sheet: Sheet, match: Match) -> dict[str, int]:
    """The index of each column that has a heading and no role. A heading that recurs is told apart by its position."""
    used = {index for arm in match.arms for index in arm.values()}
    found: dict[str, int] = {}
    for index, name in enumerate(sheet.header):
        if name and index not in used:
            found[f"{name} (column {index + 1})" if name in found else name] = index
    return found


def _split(number: int, cells: Sequence[str], header: Sequence[str], match: Match) -> Iterable[Record]:
    wide = match.layout.wide
    shared = set.intersection(*(set(arm.values()) for arm in match.arms)) if wide else set()
    for i, arm in enumerate(match.arms):
        if wide and i and all(is_blank(cells[index]) for index in arm.values() if index not in shared):
            continue
        typed = {role: cells[index] for role, index in arm.items()}
        yield Record(
            row=number,
            study=typed.get("study", typed.get("study_id", f"Row {number}")),
            treatment=typed.get("treatment", typed.get("treatment_id", "")),
            comparator=typed.get("comparator", ""),
            typed=typed,
            columns={role: header[index] for role, index in arm.items()},
        )


def _fill(record: Record, notation: Notation) -> Iterable[str]:
    names = {"study": record.study, "treatment": record.treatment}
    for role, name in (names | ({"comparator": record.comparator} if "comparator" in record.typed else {})).items():
        # "None" and "NA" can be real names: no treatment, and noradrenaline.
        if name in ("", "-"):
            yield record.problem(role, f"the {role} has no name. Give it on every row.")
        elif len(name) > limits.NAME_LENGTH:
            yield f"Row {record.row}: the {role}'s name is longer than {limits.NAME_LENGTH} characters. Shorten it."
    for role, text in record.typed.items():
        if role in _TEXT or is_blank(text):
            continue
        try:
            record.values[role] = value = notation.read(text, people=role in ("events", "n", "comparator_n"))
        except ValueError as error:
            yield record.problem(role, f"'{text[:40]}' {error}.")
            continue
        if role in _POSITIVE and value < 1 / limits.MAGNITUDE:
            yield record.problem(role, f"{text} must be above 0. Check it against the source.")


def _one_spelling(names: Sequence[str], preferred: Sequence[str], kind: str, notes: list[str]) -> dict[str, str]:
    """Names that differ only in case or spaces are one name: the review's, or else the commonest."""
    counts = Counter(names)
    groups: dict[str, list[str]] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        groups.setdefault(fold(name), []).append(name)
    chosen = {fold(name): name for name in reversed(preferred)}
    result = {}
    for folded, group in groups.items():
        spelling = chosen.get(folded, group[0])
        if group != [spelling]:
            notes.append(f"Read {listed(map(repr, group))} as one {kind}, {spelling}.")
        result.update(dict.fromkeys(group, spelling))
    return result
