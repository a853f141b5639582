"""A sheet's rows become records of names and numbers, and every bad cell is named."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from filedrawer import limits
from filedrawer.names import listed
from filedrawer.numbers import Notation
from filedrawer.sheets import Sheet
from filedrawer.studies import headings
from filedrawer.studies.cells import EXAMPLES, is_unreported, marks_the_base, split_cell, without_share
from filedrawer.studies.columns import Columns
from filedrawer.studies.mapping import column_name
from filedrawer.studies.roles import COMPARATOR, NAMES, OF_A_STUDY, PARTS, Side
from filedrawer.workbooks import UNCALCULATED

POSITIVE = (
    "se",
    "variance",
    "sd",
    "mean_se",
    "comparator_se",
    "comparator_variance",
    "n",
    "comparator_n",
    "follow_up",
    "exposure",
)
_PEOPLE = ("events", "non_events", "n", "comparator_n")


@dataclass
class Record:
    """One comparison or one arm."""

    row: int
    study: str
    treatment: str
    comparator: str = ""
    typed: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """By role, what is wrong with a cell whose parts cannot be told apart."""
    values: dict[str, float] = field(default_factory=dict)

    def __getitem__(self, role: str) -> float:
        return self.values[role]

    def has(self, role: str) -> bool:
        return not is_unreported(self.typed.get(role, ""))

    def problem(self, role: str, text: str) -> str:
        study = f" ({self.study})" if self.study and self.study != f"Row {self.row}" else ""
        return f"Row {self.row}{study}, column {self.columns.get(role, role)}: {text}"

    def missing(self, roles: Iterable[str]) -> list[str]:
        advice = "there is no value. Fill it in, or leave the study out."
        return [self.problem(role, advice) for role in roles if not self.has(role)]

    def read(self, roles: Iterable[str], notation: Notation) -> Iterator[str]:
        """Fills `values` with those of these roles that are given, and yields the problems."""
        for role in filter(self.has, roles):
            text = self.typed[role]
            if text == UNCALCULATED:
                yield self.problem(role, f"it is {text}. Open the workbook in a spreadsheet program, and save it.")
                continue
            if role in self.unreadable:
                yield self.problem(role, self.unreadable[role])
                continue
            try:
                grouped = role in _PEOPLE or (role == "exposure" and "," in text)
                value = notation.read(_bare(role, text), people=grouped, whole=role in ("n", "comparator_n"))
                self.values[role] = value
            except ValueError as error:
                yield self.problem(role, f"'{text[:40]}' {error}.")
                continue
            if role in POSITIVE and value < 1 / limits.MAGNITUDE:
                yield self.problem(role, f"{text} must be above 0. Check it against the source.")


def _bare(role: str, text: str) -> str:
    """Without what may follow such a number: a per cent sign, or a unit of time."""
    if role == "follow_up":
        return re.sub(r"(?<=\d) ?[^\W\d]+\.?$", "", text)
    return text.removesuffix("%") if role in ("percent", "level") else text


def place(records: Sequence[Record]) -> str:
    """For example "Rows 4 and 5 (Smith 2019)"."""
    rows = sorted({record.row for record in records})
    return f"{'Rows' if len(rows) > 1 else 'Row'} {listed(map(str, rows), most=10)} ({records[0].study})"


@dataclass
class Line:
    """One row of the sheet, read in both ways that a study's result may be given."""

    number: int
    cells: tuple[str, ...]
    study: str
    year: str
    study_id: str
    arms: list[Record]
    """With each arm's own numbers."""
    effects: list[Record]
    """The row's comparison or, if it has none, each arm with its effect against the study's base arm."""
    problems: list[str]

    @property
    def records(self) -> list[Record]:
        return [*self.arms, *self.effects]


def read_lines(sheet: Sheet, columns: Columns) -> list[Line]:
    reader = _LineReader(sheet, columns)
    return [reader.line(number, cells) for number, cells in sheet.rows]


def notation_of(lines: Sequence[Line], usual_mark: str) -> Notation:
    return Notation.of(number_cells(lines), usual_mark)


def number_cells(lines: Sequence[Line]) -> Iterator[str]:
    records = (record for line in lines for record in line.records)
    return (_bare(role, text) for record in records for role, text in record.typed.items() if role not in NAMES)


class _LineReader:
    def __init__(self, sheet: Sheet, columns: Columns) -> None:
        self.sheet = sheet
        self.columns = columns
        self.names = {
            index: column_name(sheet.header, index).removeprefix("column ") for index in columns.slots.values()
        }
        self.levels = {index: found.level for index in self.names if (found := headings.parse(sheet.header[index]))}
        self.of_arm = {side: columns.of_arm(side) for side in columns.sides}
        self.default_names = {side: columns.default_name(side) for side in columns.sides}
        self.by_side = {
            side: [(role, i) for (role, own), i in columns.slots.items() if own == side]
            for side in ("", *columns.sides)
        }

    def _cells(self, side: Side, number: int, cells: tuple[str, ...]) -> Record:
        """One side's cells, with those that hold several values taken apart."""
        found = Record(number, "", "")
        for role, index in self.by_side[side]:
            text = cells[index]
            parts: dict[str, str] | None = {role: without_share(text) if role == "events" else text}
            if role in ("effect", "estimate", "estimate_and_interval", "interval", "lower", "upper") and marks_the_base(
                text
            ):
                parts = dict.fromkeys(PARTS.get(role, [role]), "")
            elif role in PARTS:
                parts = split_cell(role, text)
            if parts is None:
                parts = dict.fromkeys(PARTS[role], text)
                if not is_unreported(text):
                    found.unreadable |= dict.fromkeys(parts, f"'{text[:40]}' is not of the form {EXAMPLES[role]}.")
            if level := self.levels.get(index):
                found.typed.setdefault("level", f"{level:g}")
            if role == "level" and is_unreported(text):
                continue
            found.typed |= parts
            found.columns |= dict.fromkeys(parts, self.names[index])
        return found

    def line(self, number: int, cells: tuple[str, ...]) -> Line:
        own = {side: self._cells(side, number, cells) for side in self.by_side}
        row = own[""]
        study = row.typed.get("study", row.typed.get("study_id", f"Row {number}"))
        if "comparator" in row.typed:
            own[COMPARATOR].typed["treatment"] = row.typed["comparator"]
        shared = {role: text for role, text in row.typed.items() if role in (*OF_A_STUDY, "follow_up")}

        arms = []
        effects = []
        sides = self.columns.sides
        if self.columns.form == "wide":
            filled = [side for side in sides if any(own[side].has(role) for role in own[side].typed if role != "level")]
            sides = filled or sides[:1]
        for side in sides:
            given = own[side]
            name = given.typed.get("treatment", given.typed.get("treatment_id", self.default_names[side]))
            whole = Record(number, study, name, "", shared | given.typed, row.columns | given.columns, given.unreadable)
            arms.append(self._arm(whole, side, shared))
            effects.append(whole)
        if self.columns.form == "pairs":
            effects = [self._comparison(*effects)]
        line = Line(number, cells, study, row.typed.get("year", ""), row.typed.get("study_id", ""), arms, effects, [])
        line.problems += self._problems_with_names(line)
        return line

    def _arm(self, whole: Record, side: Side, shared: dict[str, str]) -> Record:
        sources = {role: role for role in (*shared, "level")} | self.of_arm[side]
        return replace(
            whole,
            typed={role: whole.typed[source] for role, source in sources.items() if source in whole.typed},
            columns=whole.columns | {role: whole.columns[own] for role, own in sources.items() if own in whole.columns},
            values={},
        )

    def _comparison(self, treated: Record, control: Record) -> Record:
        roles = {"comparator_n": "n", "comparator_se": "se"}
        typed = {role: control.typed[own] for role, own in roles.items() if own in control.typed}
        columns = {role: control.columns[own] for role, own in roles.items() if own in control.typed}
        return replace(
            treated, comparator=control.treatment, typed=treated.typed | typed, columns=treated.columns | columns
        )

    def _problems_with_names(self, line: Line) -> Iterator[str]:
        first = line.arms[0]
        for (role, side), index in self.columns.slots.items():
            if role not in ("study", "treatment", "comparison"):
                continue
            what = "comparator" if side == COMPARATOR else role
            where = replace(first, columns={what: self.names[index]})
            if (line.number, index) in self.sheet.dates:
                yield where.problem(
                    what,
                    f"the spreadsheet has made this name a date, {line.cells[index]}. "
                    "Format the cell as text, and type it again.",
                )
            elif line.cells[index] == UNCALCULATED:
                yield where.problem(
                    what, f"it is {UNCALCULATED}. Open the workbook in a spreadsheet program, and save it."
                )
        if "treatment" in first.unreadable:
            yield first.problem("treatment", first.unreadable["treatment"])
        names = [("study", first, line.study), *(("treatment", arm, arm.treatment) for arm in line.arms)]
        for role, record, name in names:
            # "None" and "NA" can be real names: no treatment, and noradrenaline.
            if name in ("", "-") or (role == "study" and is_unreported(name)):
                yield record.problem(role, f"the {role} has no name. Give it on every row.")
            elif len(name) > limits.NAME_LENGTH:
                yield f"Row {line.number}: the {role}'s name is longer than {limits.NAME_LENGTH} characters."
