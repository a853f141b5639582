"""Uploading studies, and saying how their file is to be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from msgspec.structs import replace

from analysis.data_sets import Attempt, unreported
from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import fold, listed
from filedrawer.studies.columns import Columns
from filedrawer.studies.known import KnownStudy
from filedrawer.studies.mapping import Mapping, column_name, find_column, letter
from filedrawer.studies.naming import NAMESAKES
from filedrawer.studies.roles import (
    COMPARATOR,
    OF_A_STUDY,
    OF_AN_ARM,
    OF_AN_EFFECT,
    SHAPES,
    Slot,
    label_of,
    name_of,
    roles_for,
    slot_named,
)
from filedrawer.studies.scales import FRACTIONS
from filedrawer.studies.selecting import HIDDEN_ROWS, POOL, values_of
from filedrawer_web.fields import NumberField, SheetForm, names_or
from filedrawer_web.forms import Form, WithRows
from reviews.models import Review

_ANSWERS = {
    "hidden_rows": ("The workbook's hidden rows", HIDDEN_ROWS),
    "namesakes": ("Rows that lie apart under one name", NAMESAKES),
    "fractions": ("What are the fractions?", FRACTIONS),
    "layout": ("Where a study has both, read", {name: shape.label.capitalize() for name, shape in SHAPES.items()}),
}
"""The questions that are shown once they have been asked."""


class StudiesForm(SheetForm):
    simulated = forms.BooleanField(
        label="These studies are simulated", help_text="Reports will say that they are only an example.", required=False
    )


class RenameForm(Form):
    """What to call one of the file's treatments."""

    def __init__(self, item: str, mapping: Mapping, review: Review, **options: Any) -> None:
        renamed = {fold(old): new for old, new in mapping.rename.items()}
        super().__init__(initial={"name": renamed.get(fold(item))}, **options)
        self.treatment = item
        choices = names_or("A new treatment", review.treatments)
        self.fields["name"] = forms.ChoiceField(label=item, choices=choices, required=False)


class MappingForm(WithRows, Form):
    """A role above each column, filled in with the reader's guess, and whatever else the reader has asked."""

    header_row = NumberField(label="The column names are in row", least=1, most=limits.SHEET_ROWS, required=False)

    def __init__(self, found: Attempt, review: Review, **options: Any) -> None:
        super().__init__(**options)
        assert found.reader
        self.found = found
        self.reader = reader = found.reader
        sheet = reader.sheet
        self.initial["header_row"] = sheet.header_row if sheet else found.mapping.header_row or None
        self.asked: list[str] = []
        self.filtered: list[str] = []
        self._add_worksheets()
        self._add_questions()
        if reader.columns:
            self._add_roles(reader.columns, review)

        listed_names = set(map(fold, review.treatments))
        strangers = [name for name in reader.treatments if fold(name) not in listed_names]
        self.renames = self.rows("rename", RenameForm, strangers, mapping=found.mapping, review=review)
        self.fields["leave_out"] = forms.MultipleChoiceField(
            label="Leave out", choices=[(name, name) for name in reader.studies], required=False
        )
        self.offered = unreported(review, found.reading) if found.reading else []
        self.fields["known"] = forms.MultipleChoiceField(
            label="Add to the known missing studies when saving",
            help_text="Tick those that measured this outcome, or should have. Runs then allow for them.",
            choices=[(study.name, f"{study.name}: {study.described}") for study in self.offered],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )

    def _ask(self, name: str, label: str, choices: dict[str, str], initial: str) -> None:
        widget = forms.RadioSelect if len(choices) <= 8 else forms.Select
        offered = list(choices.items()) if len(choices) <= 8 else [("", "Choose one"), *choices.items()]
        self.fields[name] = forms.ChoiceField(
            label=label, choices=offered, initial=initial, widget=widget, required=False
        )
        self.asked.append(name)

    def _add_worksheets(self) -> None:
        question = self.found.question
        sheet = self.reader.sheet
        if question and question.field == "worksheet":
            self._ask("worksheet", "Which worksheet?", question.choices, "")
        elif sheet and len(sheet.worksheets) > 1:
            self._ask("worksheet", "Which worksheet?", {name: name for name in sheet.worksheets}, sheet.worksheets[0])

    def _add_questions(self) -> None:
        mapping = self.found.mapping
        question = self.found.question
        for name, (label, choices) in _ANSWERS.items():
            if question and question.field == name:
                self._ask(name, label, question.choices, "")
            elif answer := getattr(mapping, name):
                self._ask(name, label, {"": "Not said"} | choices, answer)
        if mapping.logs or (question and question.field == "logs"):
            label = "The effects are logs, though they look like ratios"
            self.fields["logs"] = forms.BooleanField(label=label, initial=mapping.logs, required=False)
            self.asked.append("logs")
        if not (sheet := self.reader.sheet):
            return
        answers = mapping.where | dict.fromkeys(mapping.pool, POOL)
        if question and question.field == "where":
            answers[question.column] = ""
        for column, answer in answers.items():
            try:
                choices = values_of(sheet, find_column(sheet.header, column))
            except InputError:
                continue
            if question and question.column == column:
                choices = question.choices
            elif answer == POOL:
                choices[POOL] = "All: they are one outcome"
            self._ask(f"where_{len(self.filtered)}", f"Which rows, by {column}?", choices, answer)
            self.filtered.append(column)

    def _add_roles(self, columns: Columns, review: Review) -> None:
        choices = _role_choices(columns, roles_for(review.effect_measure))
        slots = {index: slot for slot, index in columns.slots.items()}
        for index, heading in enumerate(columns.header):
            self.fields[f"column_{index}"] = forms.ChoiceField(
                label=f"Column {letter(index)}{f' ({heading})' if heading else ''} holds",
                choices=choices,
                initial=name_of(slots[index]) if index in slots else "",
                required=False,
            )

    def questions(self) -> list[forms.BoundField]:
        return [self[name] for name in self.asked]

    def columns(self) -> Iterator[dict[str, Any]]:
        """For the table's head."""
        columns = self.reader.columns
        assert columns
        doubted = {columns.slots[slot] for slot in columns.doubts if slot in columns.slots}
        for index, heading in enumerate(columns.header):
            yield {
                "field": self[f"column_{index}"],
                "letter": letter(index),
                "heading": heading,
                "doubted": index in doubted,
            }

    def _is_same_table(self) -> bool:
        """With another worksheet or header row, the roles on the page are for other columns."""
        data = self.cleaned_data
        other_worksheet = data.get("worksheet") and "worksheet" in self.changed_data
        return not other_worksheet and data.get("header_row") in (None, self.initial["header_row"])

    def _chosen(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index in range(len(self.reader.columns.header) if self.reader.columns else 0):
            name = f"column_{index}"
            if role := self.cleaned_data.get(name) if name in self.data else self.fields[name].initial:
                found[role].append(index)
        return found

    def clean(self) -> None:
        super().clean()
        for role, indices in self._chosen().items():
            if len(indices) > 1 and self._is_same_table() and (slot := slot_named(role)):
                self.add_error(
                    f"column_{indices[-1]}",
                    f"Columns {listed(map(letter, indices))} both hold {label_of(slot)}. Choose it for only one.",
                )

    def known(self) -> Sequence[KnownStudy]:
        return [study for study in self.offered if study.name in self.cleaned_data["known"]]

    def mapping(self) -> Mapping:
        """What was not on the page stays as it was."""
        data = self.cleaned_data
        mapping = self.found.mapping
        if not self._is_same_table():
            if "worksheet" in self.changed_data and data["worksheet"]:
                return Mapping(worksheet=data["worksheet"], rename=mapping.rename)
            return Mapping(worksheet=mapping.worksheet, header_row=int(data["header_row"]), rename=mapping.rename)

        answers = {column: data[f"where_{i}"] for i, column in enumerate(self.filtered)}
        changes: dict[str, Any] = {name: data[name] for name in (*_ANSWERS, "logs") if name in self.fields}
        changes["where"] = {column: value for column, value in answers.items() if value not in ("", POOL)}
        changes["pool"] = tuple(column for column, value in answers.items() if value == POOL)
        if columns := self.reader.columns:
            chosen = {role: column_name(columns.header, index) for role, (index,) in self._chosen().items()}
            if columns.doubts or chosen != columns.by_role():
                changes |= {"columns": chosen, "no_other_columns": True}
        if self.reader.studies:
            on_page = {fold(row.treatment) for row in self.renames}
            rename = {old: new for old, new in mapping.rename.items() if fold(old) not in on_page}
            changes["rename"] = rename | {
                r.treatment: r.cleaned_data["name"] for r in self.renames if r.cleaned_data["name"]
            }
            changes["leave_out"] = tuple(name for name in self.reader.studies if name in data["leave_out"])
        return replace(mapping, **changes)


def _role_choices(columns: Columns, roles: Sequence[str]) -> list[Any]:
    """Grouped by whose the column is. There is always one more numbered arm than is in use."""
    of_arm = [role for role in roles if role in OF_AN_ARM]
    of_effect = [role for role in roles if role in OF_AN_EFFECT]
    numbers = range(1, min(max([2, *(side for side in columns.sides if isinstance(side, int))]) + 1, limits.ARMS) + 1)
    groups: dict[str, list[Slot]] = {
        "The study": [(role, "") for role in roles if role in OF_A_STUDY],
        "The row's treatment": [(role, "") for role in of_arm],
        "Its comparator, on the same row": [
            (role, COMPARATOR) for role in (*of_arm, "se", "lower", "upper", "interval")
        ],
        "The treatment against its comparator": [(role, "") for role in of_effect],
        **{f"Arm {arm}, if a row has several arms": [(role, arm) for role in (*of_arm, *of_effect)] for arm in numbers},
    }
    offered = {slot for slots in groups.values() for slot in slots}
    if others := [slot for slot in columns.slots if slot not in offered]:
        groups["Not of use for this effect measure"] = others
    return [
        ("", "Not read"),
        *((name, [(name_of(slot), label_of(slot)) for slot in slots]) for name, slots in groups.items()),
    ]
