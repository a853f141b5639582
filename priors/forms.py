from typing import Any

from django import forms

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.numbers import read_percents
from filedrawer.panel import part_a
from filedrawer.panel.adopting import adopt, differs_in_variance
from filedrawer.panel.priorset import BetaPriors, Percentiles, PriorSet, Publication, Total
from filedrawer_web.fields import NumberField, PercentField, TextField, UploadField
from filedrawer_web.forms import Form, ModelForm, WithRows
from filedrawer_web.pages import errors_on
from priors.models import Decision, Rules
from reviews.models import Review


class DecisionForm(ModelForm[Decision]):
    weight = NumberField(
        label="Weight", help_text="1 is the same as everyone else, 0.5 counts half, and 0 excludes.", least=0, most=100
    )
    reason = TextField(
        2,
        label="Reason",
        help_text="It is frozen with the priors, and printed in the report.",
        required=False,
        max_length=2000,
    )

    class Meta:
        model = Decision
        fields = ["weight", "reason"]

    def clean(self) -> None:
        if self.cleaned_data.get("weight", 1) != 1 and not self.cleaned_data.get("reason") and "save" in self.data:
            self.add_error("reason", "Give a reason for the record.")
        if 0 < self.cleaned_data.get("weight", 1) < 0.001:
            self.add_error("weight", "Enter 0, or at least 0.001.")


class RulesForm(ModelForm[Rules]):
    with_unfinished = forms.BooleanField(
        label="Count experts who did not finish",
        help_text="Only the pages that they completed are used.",
        required=False,
    )
    cap = NumberField(
        label="Cap on each expert's number of missing studies (optional)",
        help_text="A larger total is scaled down to this.",
        least=1,
        most=limits.MISSING_STUDIES,
        required=False,
    )
    reason = TextField(2, label="Reason for the cap", required=False, max_length=2000)

    class Meta:
        model = Rules
        fields = ["with_unfinished", "cap", "reason"]

    def clean(self) -> None:
        if self.cleaned_data.get("cap") and not self.cleaned_data.get("reason") and "save" in self.data:
            self.add_error("reason", "Give a reason for the record.")


class ImportForm(Form):
    file = UploadField(label="Priors file", help_text="JSON, as downloaded from another review.")


class AdoptForm(Form):
    """Carries a priors file from its preview to its freezing, with the choices that fit it to this review."""

    text = forms.CharField(widget=forms.HiddenInput, strip=False)
    own_variance = forms.BooleanField(label="Keep the file's own variance for a study of a given size", required=False)
    mirrored = forms.BooleanField(
        label="Reverse the direction of the results",
        help_text="Tick this if the other review counted the opposite outcome, such as survival for death.",
        required=False,
    )

    def __init__(self, given: PriorSet, review: Review, **options: Any) -> None:
        super().__init__(**options)
        self.given = given
        self.review = review
        if not differs_in_variance(given, review.unit_variance):
            del self.fields["own_variance"]
        if not given.missing and not given.normal:
            del self.fields["mirrored"]

    def adopted(self) -> tuple[PriorSet, list[str]]:
        data = self.cleaned_data
        return adopt(
            self.given,
            self.review.treatments,
            self.review.unit_variance,
            own_variance=data.get("own_variance", False),
            mirrored=data.get("mirrored", False),
        )


class CountForm(Form):
    def __init__(self, item: str, **options: Any) -> None:
        super().__init__(**options)
        self.treatment = item
        self.fields["count"] = NumberField(
            label=item, least=0, most=limits.MISSING_STUDIES, people=True, required=False
        )


class TypedForm(WithRows, Form):
    """Counts of missing studies and chances of publication, for a review with no survey."""

    small = forms.CharField(
        label="Chance that a small study is published (%)",
        help_text="One value; a lowest and a highest, such as 20 to 60; or the five percentiles 0, 25, 50, 75 and 100.",
        max_length=100,
        required=False,
    )
    large = forms.CharField(label="Chance that a large study is published (%)", max_length=100, required=False)
    centre = forms.ChoiceField(
        label="Logistic selection: what is your central value?",
        help_text="If you leave the values below empty, they are fitted to the chances above.",
        choices=[("mode", "The most likely value (mode)"), ("median", "The median")],
        initial="mode",
        widget=forms.RadioSelect,
    )
    small_centre = PercentField(label="Small study: central value", required=False)
    small_limit = PercentField(label="Small study: I am 95% sure that it is below", required=False)
    large_centre = PercentField(label="Large study: central value", required=False)
    large_limit = PercentField(label="Large study: I am 95% sure that it is above", required=False)
    small_size = NumberField(
        label="Patients in a small study (optional)",
        help_text="With no sizes, small and large mean your least and most precise studies.",
        least=2,
        most=limits.STUDY_SIZE,
        people=True,
        required=False,
    )
    large_size = NumberField(
        label="Patients in a large study (optional)", least=2, most=limits.STUDY_SIZE, people=True, required=False
    )

    def __init__(self, review: Review, **options: Any) -> None:
        super().__init__(**options)
        self.review = review
        self.counts = self.rows("count", CountForm, review.others)

    def _percentiles(self, name: str) -> tuple[float, ...]:
        try:
            values = read_percents(self.cleaned_data[name])
        except ValueError as error:
            raise InputError(f"{error}.") from error
        if len(values) not in (1, 2, 5) or values != sorted(values):
            raise InputError("Give one, two or five values, lowest first.")
        return (
            tuple(values) if len(values) == 5 else tuple(values[0] + (values[-1] - values[0]) * i / 4 for i in range(5))
        )

    def _beta(self, name: str, percentile: float) -> tuple[float, float]:
        centre = self.cleaned_data[f"{name}_centre"]
        limit = self.cleaned_data[f"{name}_limit"]
        if centre is None or limit is None:
            raise InputError("Give all four values for logistic selection, or none.")
        if self.cleaned_data["centre"] == "mode":
            return part_a.beta_from_mode(centre / 100, (percentile, limit / 100))
        return part_a.beta_from_percentiles((0.5, centre / 100), (percentile, limit / 100))

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        counts = {row.treatment: row.cleaned_data["count"] for row in self.counts}
        totals = tuple(Total((name,), count) for name, count in counts.items() if count is not None)
        data = self.cleaned_data
        spans = []
        shapes = []
        for name, percentile in (("small", 0.95), ("large", 0.05)):
            if data.get("small") or data.get("large"):
                with errors_on(self, name):
                    spans.append(self._percentiles(name))
            if any(
                data.get(f"{size}_{kind}") is not None for size in ("small", "large") for kind in ("centre", "limit")
            ):
                with errors_on(self, f"{name}_limit"):
                    shapes.append(self._beta(name, percentile))
        if self.errors:
            return
        with errors_on(self):
            if not spans and not shapes and not totals:
                raise InputError("Give a number of missing studies, or chances of publication.")
            sizes = data["small_size"], data["large_size"]
            if any(sizes) and not (all(sizes) and sizes[0] < sizes[1] and self.review.unit_variance):
                raise InputError(
                    "Give both sizes, the smaller first. They also need the expected survival, risk or SD in "
                    "the review's settings."
                )
            publication = Publication(
                *sizes, (Percentiles(None, *spans),) if spans else (), BetaPriors(*shapes) if shapes else None
            )
            self.priors = PriorSet(
                measure=self.review.effect_measure,
                reference=self.review.reference,
                unit_variance=self.review.unit_variance,
                publication=publication if spans or shapes else None,
                totals=totals,
            )
