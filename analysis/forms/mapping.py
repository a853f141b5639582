from collections.abc import Sequence
from typing import Any

from django import forms

from filedrawer.studies.layouts import ROLES, SHAPES, Mapping, numbered
from filedrawer_web.fields import NameField, SheetForm, names_or
from filedrawer_web.forms import Form, WithRows
from reviews.models import Review


class StudiesForm(SheetForm):
    simulated = forms.BooleanField(
        label="These studies are simulated", help_text="Reports will say that they are only an example.", required=False
    )


class RenameForm(Form):
    """What to call one of the file's treatments."""

    def __init__(self, item: str, mapping: Mapping, review: Review, **options: Any) -> None:
        super().__init__(initial={"name": mapping.rename.get(item)}, **options)
        self.treatment = item
        choices = names_or("A new treatment: add it to the review", review.treatments)
        self.fields["name"] = forms.ChoiceField(label=item, choices=choices, required=False)


class MappingForm(WithRows, Form):
    """How to read a file that does not explain itself."""

    worksheet = NameField(label="Worksheet (if the workbook has several)", required=False)
    layout = forms.ChoiceField(
        label="What does a row hold?",
        choices=[
            ("", "Work it out from the column names"),
            *((key, f"{shape.label} ({key})") for key, shape in SHAPES.items()),
        ],
        widget=forms.RadioSelect,
        required=False,
    )

    logs = forms.BooleanField(label="The effects are logs, even if they look like ratios", required=False)

    def __init__(
        self, mapping: Mapping, header: Sequence[str], found: Sequence[str], review: Review, **options: Any
    ) -> None:
        """`found` are the file's treatments that the review does not list, or that were renamed."""
        super().__init__(initial={name: getattr(mapping, name) for name in self.base_fields}, **options)
        stems = dict.fromkeys(stem for stem, arm in map(numbered, header) if arm)
        columns = names_or("Not in the file, or already well named", dict.fromkeys(filter(None, header)))
        columns += [(stem, f"{stem}1, {stem}2 and so on") for stem in stems if stem not in header]
        for role, label in ROLES.items():
            if role not in ("study_id", "treatment_id", "arm_count"):
                self.fields[f"column_{role}"] = forms.ChoiceField(
                    label=label, choices=columns, initial=mapping.columns.get(role), required=False
                )
        self.renames = self.rows("rename", RenameForm, found, mapping=mapping, review=review)

    def mapping(self) -> Mapping:
        data = self.cleaned_data
        columns = {role: column for role in ROLES if (column := data.get(f"column_{role}"))}
        rename = {row.treatment: row.cleaned_data["name"] for row in self.renames if row.cleaned_data["name"]}
        return Mapping(data["layout"], columns, rename, data["worksheet"], data["logs"])
