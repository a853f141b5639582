"""The form on each page of the survey. Each turns what was typed into a stored value, and back."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

from django import forms

from filedrawer import limits
from filedrawer.names import counted
from filedrawer.panel.pages import AboutPage, Answers, ChancePage, GridPage, Page, PracticePage, TotalPage
from filedrawer.panel.terms import UNKNOWN
from filedrawer_web.fields import NumberField, PercentField, TextField
from filedrawer_web.forms import Form

_REASON_LENGTH = 2000


class ConsentForm(Form):
    agree = forms.BooleanField(
        label="I agree to take part", error_messages={"required": "Tick the box if you agree to take part."}
    )


class OpenConsentForm(ConsentForm):
    remember = forms.BooleanField(
        label="Remember me on this device", help_text="Leave this unticked on a shared computer.", required=False
    )
    ticket = forms.CharField(widget=forms.HiddenInput, required=False)


class PageForm(Form):
    template = "elicitation/page.html"

    def __init__(self, page: Page, answers: Answers, **options: Any) -> None:
        super().__init__(**options)
        self.page = page
        self.terms = page.terms
        self.answers = answers
        self.unknown = page.is_comparison and "unknown" in self.data
        self.build()
        if page.is_comparison:
            self.fields["reason"] = TextField(
                2, label="Your reason (optional)", required=False, max_length=_REASON_LENGTH
            )
        if not self.initial and (value := answers.get(page.key)):
            self.initial = {"reason": value.get("reason", ""), **self.typed_from(value)}

    def build(self) -> None:
        raise NotImplementedError

    def typed_from(self, value: dict[str, Any]) -> dict[str, Any]:
        return value

    def value(self) -> dict[str, Any]:
        return self.cleaned_data

    def changes(self) -> Answers:
        reason = self.cleaned_data.get("reason")
        return {self.page.key: self.value() | ({"reason": reason} if reason else {})}

    def query(self) -> str:
        """A gentle doubt about a valid answer, shown once."""
        return ""

    def summary(self) -> str:
        return ""


class AboutForm(PageForm):
    def build(self) -> None:
        for i, question in enumerate(self.terms.background):
            self.fields[f"reply_{i}"] = forms.CharField(
                label=question, help_text="Optional.", required=False, max_length=500
            )

    def typed_from(self, value: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(self.fields, value["replies"], strict=False))

    def value(self) -> dict[str, Any]:
        return {"replies": [self.cleaned_data[name] for name in self.fields]}


class PracticeForm(PageForm):
    """Tests the direction of an effect, which is the classic error in elicitation."""

    def build(self) -> None:
        outcome = self.terms.outcome
        effect, opposite = (0.8, 1.2) if outcome.measure.is_ratio else (-0.5, 0.5)
        meanings = {"lower": effect, "higher": opposite}
        self.meaning = outcome.describe(effect, "X", "Y")
        choices = [(name, outcome.compare(value, "X", "Y")) for name, value in meanings.items()]
        self.fields["choice"] = forms.ChoiceField(
            label=f"A made-up study compares treatment X with Y. The {outcome.measure.label} ({outcome.measure}) is "
            f"{effect}. What did it find?",
            choices=[*((name, text[0].upper() + text[1:]) for name, text in choices), ("unknown", UNKNOWN)],
            widget=forms.RadioSelect,
            error_messages={"required": "Choose one answer."},
        )

    def query(self) -> str:
        opening = {
            "lower": "That is right.",
            "higher": "Not quite: it is the other way round.",
            "unknown": "Here is how to read it.",
        }
        return (
            f"{opening[self.cleaned_data['choice']]} {self.meaning}. Every result in this survey is also given in "
            "words."
        )


class ChanceForm(PageForm):
    template = "elicitation/chances.html"

    def build(self) -> None:
        for i, size in enumerate(self.terms.sizes):
            self.fields[f"chance_{i}"] = PercentField(label=self.terms.size_label(size), required=False)
            self.fields[f"unknown_{i}"] = forms.BooleanField(label=UNKNOWN, required=False)

    def rows(self) -> Iterator[tuple[forms.BoundField, forms.BoundField]]:
        return ((self[f"chance_{i}"], self[f"unknown_{i}"]) for i in range(len(self.terms.sizes)))

    def clean(self) -> None:
        for chance, unknown in self.rows():
            if chance.name in self.cleaned_data:
                given = self.cleaned_data[chance.name] is not None
                ticked = self.cleaned_data[unknown.name]
                if given and ticked:
                    self.add_error(chance.name, 'Give a number or tick "Don\'t know", but not both.')
                elif not given and not ticked and not self.unknown:
                    self.add_error(chance.name, 'Enter a chance from 0 to 100, or tick "Don\'t know".')

    def typed_from(self, value: dict[str, Any]) -> dict[str, Any]:
        pairs = list(enumerate(value["chances"]))
        return {f"chance_{i}": chance for i, chance in pairs} | {f"unknown_{i}": chance is None for i, chance in pairs}

    def value(self) -> dict[str, Any]:
        return {"chances": [self.cleaned_data[chance.name] for chance, _ in self.rows()]}

    def query(self) -> str:
        given = [(size, c) for size, c in zip(self.terms.sizes, self.value()["chances"], strict=True) if c is not None]
        for (small, first), (large, second) in pairwise(given):
            if second < first:
                return (
                    f"You rated a study of {large:,.0f} patients ({second:g}%) less likely to be published than one of "
                    f"{small:,.0f} ({first:g}%). If that is what you mean, continue. If not, change it below."
                )
        return ""


class TotalForm(PageForm):
    page: TotalPage

    def build(self) -> None:
        self.fields["total"] = NumberField(
            label=self.page.asks,
            help_text="Your best guess is fine. Enter 0 if you think there are none.",
            least=0,
            most=limits.MISSING_STUDIES,
            people=True,
            required=not self.unknown,
            error_messages={"required": f'Enter a number, or choose "{UNKNOWN}".'},
        )

    def value(self) -> dict[str, Any]:
        return {"total": None if self.unknown else self.cleaned_data["total"]}


class GridForm(PageForm):
    template = "elicitation/grid.html"
    page: GridPage

    def build(self) -> None:
        self.question = self.page.question
        self.total = self.page.stated_total(self.answers) or 0
        self.cells = list(product(range(len(self.terms.sizes)), range(len(self.terms.effects))))
        for i, j in self.cells:
            size = self.terms.size_label(self.terms.sizes[i])
            label = f"{size}, {self.terms.outcome.measure} {self.terms.effects[j]:g}"
            self.fields[f"cell_{i}_{j}"] = NumberField(
                label=label, least=0, most=limits.MISSING_STUDIES, required=False
            )
        self.fields["resolve"] = forms.CharField(label="Totals", required=False)

    def groups(self) -> Iterator[tuple[str, list[tuple[str, forms.BoundField]]]]:
        for j, effect in enumerate(self.terms.effects):
            cells = [(f"{size:,.0f}", self[f"cell_{i}_{j}"]) for i, size in enumerate(self.terms.sizes)]
            yield self.terms.effect_label(self.question, effect), cells

    @property
    def counts(self) -> list[list[float]]:
        data = self.cleaned_data if self.is_bound else self.initial
        rows = range(len(self.terms.sizes)), range(len(self.terms.effects))
        values = [[data.get(f"cell_{i}_{j}") for j in rows[1]] for i in rows[0]]
        return [[value if isinstance(value, int | float) else 0 for value in row] for row in values]

    @property
    def placed(self) -> float:
        return round(sum(map(sum, self.counts)), 6)

    @property
    def accepted(self) -> bool:
        """Whether the expert has already agreed to rescale just these counts."""
        stored = self.answers.get(self.page.key, {})
        if stored.get("total") != self.total or not stored.get("counts"):
            return False
        was_rescaled = round(sum(map(sum, stored["counts"])), 6) != self.total
        return was_rescaled and (not self.is_bound or stored["counts"] == self.counts)

    def clean(self) -> None:
        if self.errors or (self.unknown and not self.placed):
            return
        if self.unknown:
            self.add_error("cell_0_0", f'To keep your numbers, press Continue. For "{UNKNOWN}", first empty the boxes.')
        elif not 0 < self.placed <= limits.MISSING_STUDIES:
            self.add_error("cell_0_0", f'Place your studies in the boxes, or choose "{UNKNOWN}".')
        elif (
            self.placed != self.total and self.cleaned_data["resolve"] not in ("rescale", "total") and not self.accepted
        ):
            placed = counted(self.placed, "study", "studies")
            total = counted(self.total, "is", "are")
            self.add_error("resolve", f"You have placed {placed}, but said that {total} missing.")

    def typed_from(self, value: dict[str, Any]) -> dict[str, Any]:
        return {f"cell_{i}_{j}": value["counts"][i][j] or None for i, j in self.cells if value["counts"]}

    def value(self) -> dict[str, Any]:
        if self.unknown:
            return {"counts": None, "total": self.total}
        return {"counts": self.counts, "total": self.placed if self.cleaned_data["resolve"] == "total" else self.total}

    def changes(self) -> Answers:
        changes = super().changes()
        key = self.question.key(TotalPage.kind)
        total = changes[self.page.key]["total"]
        return changes if total == self.total else changes | {key: self.answers[key] | {"total": total}}

    def summary(self) -> str:
        if self.is_bound or not self.initial:
            return self.terms.restate(self.question, self.counts)
        again = GridForm(self.page, self.answers, data={name: self[name].value() for name in self.fields})
        again.is_valid()
        return again.summary()


_FORMS: dict[type[Page], type[PageForm]] = {
    AboutPage: AboutForm,
    PracticePage: PracticeForm,
    ChancePage: ChanceForm,
    TotalPage: TotalForm,
    GridPage: GridForm,
}


def form_for(page: Page, answers: Answers, **options: Any) -> PageForm:
    return _FORMS[type(page)](page, answers, **options)
