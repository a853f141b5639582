from typing import Any

from django import forms

from filedrawer import limits
from filedrawer.studies.known import KnownStudy
from filedrawer_web.fields import NameField, NumberField, names_or
from filedrawer_web.forms import Form, WithRows
from reviews.models import Review

_ARMS = 4


class ArmForm(Form):
    def __init__(self, item: int, review: Review, **options: Any) -> None:
        super().__init__(initial={"treatment": review.reference} if item == 1 else {}, **options)
        label = f"Arm {item}" if item <= 2 else f"Arm {item} (optional)"
        self.fields["treatment"] = forms.ChoiceField(
            label=label, choices=names_or("None", review.treatments), required=False
        )
        self.fields["n"] = NumberField(
            label=f"People in arm {item}", least=1, most=limits.STUDY_SIZE, people=True, required=False
        )

    def clean(self) -> None:
        if self.errors:
            return
        n = self.cleaned_data["n"]
        if self.cleaned_data["treatment"] and (n is None or n != int(n)):
            self.add_error("n", "Enter a whole number of people. The planned number will do.")
        elif n is not None and not self.cleaned_data["treatment"]:
            self.add_error("treatment", "Choose this arm's treatment.")


class KnownStudyForm(WithRows, Form):
    name = NameField(label="Study", help_text="Its name or registry number.")

    def __init__(self, review: Review, **options: Any) -> None:
        super().__init__(**options)
        self.arms = self.rows("arm", ArmForm, range(1, _ARMS + 1), review=review)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        arms = [(row.cleaned_data["treatment"], row.cleaned_data["n"]) for row in self.arms]
        arms = [arm for arm in arms if arm[0]]
        if not 2 <= len(arms) == len(dict(arms)):
            raise forms.ValidationError("Give two or more arms, each with a different treatment.")
        self.study = KnownStudy(self.cleaned_data["name"], dict(arms))
