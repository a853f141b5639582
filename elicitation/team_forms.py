from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from elicitation.answer_sheets import COLUMNS
from elicitation.models import Survey
from filedrawer import limits
from filedrawer.sheets import Sheet
from filedrawer_web.fields import Form, LinesField, NameField, NumbersField, TextField

_SHARED = [f"Shared question {letter}" for letter in "ABCDEF"]
_GROUPS = [
    ("own", "A question of its own"),
    *((name, name) for name in _SHARED),
    ("rest", "One question for all the others"),
]
_LOCKED = ("consent", "outcome", "units", "background", "part_a", "sizes", "effects")


class SurveyForm(Form):
    introduction = TextField(6, label="Introduction")
    consent = TextField(
        8, label="Consent text", help_text="Add your contact details and anything that your ethics approval requires."
    )
    evidence = TextField(
        label="Summary of the published evidence (optional)",
        help_text=(
            "Shown at the start and in Part B. Saying how many studies are known helps experts judge how many are not."
        ),
        required=False,
    )
    background = LinesField(
        limits.BACKGROUND_QUESTIONS,
        3,
        label="Background questions (optional)",
        help_text=(
            "One a line. The replies appear beside each expert's answers, so ask nothing that identifies a person."
        ),
        required=False,
    )
    outcome = NameField(label="The outcome, as experts will read it")
    units = NameField(label="Its units", required=False)
    sizes = NumbersField(
        label="Study sizes", help_text="Patients in the whole study, separated by semicolons.", people=True
    )
    effects = NumbersField(label="Results that a missing study could have")
    part_a = forms.BooleanField(label="Ask Part A: the chance that a study is published", required=False)

    def __init__(self, survey: Survey, **options: Any) -> None:
        super().__init__(initial={name: getattr(survey, name) for name in self.base_fields}, **options)
        self.survey, self.locked, self.measure = survey, survey.locked, survey.review.effect_measure
        self.fields["effects"].help_text = (
            f"Each is the {self.measure.label} against {survey.review.reference}, separated by semicolons; "
            f"{self.measure.no_effect} is no effect. If a missing study could lie on either side, include both."
        )
        if self.measure != "MD":
            del self.fields["units"]
        questions, shared = dict[str, tuple[str, bool]](), iter(_SHARED)
        for question in survey.questionnaire.questions:
            group = "rest" if question.treatments is None else "own" if len(question.covers) == 1 else next(shared)
            questions |= dict.fromkeys(question.covers, (group, question.part_b))
        for i, name in enumerate(survey.review.others):
            group, part_b = questions.get(name, ("rest", False))
            self.fields[f"group_{i}"] = forms.ChoiceField(label=name, choices=_GROUPS, initial=group)
            self.fields[f"part_b_{i}"] = forms.BooleanField(label="Ask Part B", initial=part_b, required=False)
        for name, field in self.fields.items():
            field.disabled = self.locked and name not in ("introduction", "evidence")

    def general(self) -> list[forms.BoundField]:
        return [self[name] for name in self.base_fields if name in self.fields]

    def treatments(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"group_{i}"], self[f"part_b_{i}"]) for i in range(len(self.survey.review.others))]

    def clean_sizes(self) -> list[int]:
        sizes = self.cleaned_data["sizes"]
        if not all(2 <= size <= limits.STUDY_SIZE and size == int(size) for size in sizes):
            raise ValidationError(f"Sizes are whole numbers from 2 to {limits.STUDY_SIZE:,}.")
        return sorted(map(int, sizes))

    def clean_effects(self) -> list[float]:
        if self.measure.is_ratio and min(self.cleaned_data["effects"]) < 0.001:
            raise ValidationError(f"Give {self.measure.label}s as people read them, above 0, and not their logs.")
        return self.cleaned_data["effects"]

    def clean(self) -> None:
        if self.errors:
            return
        groups: dict[str, dict[str, Any]] = {}
        for name, (group, part_b) in zip(self.survey.review.others, self.treatments(), strict=True):
            key = self.cleaned_data[group.name]
            comparison = groups.setdefault(group.name if key == "own" else key, {"treatments": [], "part_b": False})
            comparison["treatments"] = None if key == "rest" else [*comparison["treatments"], name]
            comparison["part_b"] |= self.cleaned_data[part_b.name]
        asked = [group for group in groups.values() if self.cleaned_data["part_a"] or group["part_b"]]
        if not asked:
            raise ValidationError("Ask Part A, or ask Part B for at least one treatment.")
        if len(groups) > limits.COMPARISONS:
            raise ValidationError(
                f"A survey has at most {limits.COMPARISONS} comparisons. Put some treatments together."
            )
        self.cleaned_data["comparisons"] = sorted(groups.values(), key=lambda group: group["treatments"] is None)

    def save(self) -> None:
        names = ["introduction", "evidence", *["asked_about"] * (not self.locked)]
        self.cleaned_data["asked_about"] = []
        names += [name for name in (*_LOCKED, "comparisons") if name in self.cleaned_data and not self.locked]
        for name in names:
            setattr(self.survey, name, self.cleaned_data[name])
        self.survey.save(update_fields=names if self.survey.pk else None)


class PeopleForm(Form):
    people = TextField(
        label="Add people",
        help_text=(
            "One a line: an email address, with a name if you like. You can paste two columns from a spreadsheet."
        ),
        max_length=200 * limits.EXPERTS,
    )


class LabelForm(Form):
    label = NameField(label="Their label in the spreadsheet")


class ColumnsForm(Form):
    """Carries the sheet from its preview to its import, so that no label is ever stored."""

    cells = forms.CharField(widget=forms.HiddenInput, strip=False)

    def __init__(self, sheet: Sheet, **options: Any) -> None:
        super().__init__(**options)
        choices = [("", "None"), *((str(i), name or f"Column {i + 1}") for i, name in enumerate(sheet.header))]
        for role, label in COLUMNS.items():
            self.fields[role] = forms.ChoiceField(label=label, choices=choices, required=False)

    def columns(self) -> dict[str, int]:
        return {role: int(self.cleaned_data[role]) for role in COLUMNS if self.cleaned_data.get(role)}
