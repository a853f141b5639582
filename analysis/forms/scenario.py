from collections.abc import Sequence
from typing import Any

from django import forms

from filedrawer.analysing.scenarios import Scenario
from filedrawer.names import fold
from filedrawer.panel.priorset import Normal
from filedrawer_web.fields import NameField, NumberField, names_or
from filedrawer_web.forms import Form, WithRows
from reviews.models import Review

_SPREADS = {"sd": "SD", "variance": "Variance", "precision": "Precision"}
_BORROWED = "of:"


class PriorForm(Form):
    """One treatment's prior in a scenario."""

    prior = forms.ChoiceField(required=False)
    mean = NumberField(required=False)
    spread = NumberField(label="Spread", least=0, required=False)
    kind = forms.ChoiceField(label="The spread is a", choices={"": "Choose one", **_SPREADS}, required=False)

    def __init__(self, item: str, scenario: Scenario, sources: Sequence[str], scale: str, **options: Any) -> None:
        """`sources` are the treatments whose prior it can take."""
        super().__init__(initial=self._initial(item, scenario), **options)
        self.treatment = item
        choices = {"": "As in the prior set", "vague": "None (vague)", "typed": "Typed here"}
        choices |= {_BORROWED + name: f"The panel's prior for {name}" for name in sources}
        self.fields["prior"] = forms.ChoiceField(label=f"Prior for {item}", choices=choices, required=False)
        self.fields["mean"].label = f"Mean ({scale})"

    @staticmethod
    def _initial(treatment: str, scenario: Scenario) -> dict[str, Any]:
        for entry in scenario.normal:
            if treatment in (entry.treatments or ()):
                kind = next(kind for kind in _SPREADS if getattr(entry, kind))
                return {"prior": "typed", "mean": entry.mean, "spread": getattr(entry, kind), "kind": kind}
        if treatment in scenario.vague:
            return {"prior": "vague"}
        if treatment in scenario.borrow:
            return {"prior": _BORROWED + scenario.borrow[treatment]}
        return {}

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        if data["prior"] != "typed":
            if data["mean"] is not None or data["spread"] is not None:
                self.add_error("prior", 'Choose "Typed here" to use these numbers, or clear them.')
        elif data["mean"] is None or (data["spread"] or 0) < 1e-12 or not data["kind"]:
            self.add_error(
                "prior", "Give a mean, a spread above 0, and say whether that is an SD, a variance or a precision."
            )


class MergeForm(Form):
    def __init__(self, item: tuple[str, str], review: Review, **options: Any) -> None:
        super().__init__(initial={"source": item[0], "target": item[1]}, **options)
        self.fields["source"] = forms.ChoiceField(
            label="Count this treatment", choices=names_or("None", review.others), required=False
        )
        self.fields["target"] = forms.ChoiceField(
            label="as this one", choices=names_or("None", review.treatments), required=False
        )


class ScenarioForm(WithRows, Form):
    name = NameField(label="Name")

    def __init__(
        self, review: Review, scenario: Scenario | None, studies: Sequence[str], taken: Sequence[str], **options: Any
    ) -> None:
        """`taken` are the other scenarios' names."""
        # A study that has gone is excluded already, so saving drops it from the scenario.
        self.gone = [name for name in scenario.exclude if name not in studies] if scenario and studies else []
        kept = [name for name in scenario.exclude if name not in self.gone] if scenario else []
        super().__init__(initial={"name": scenario.name, "exclude": kept} if scenario else {}, **options)
        scenario = scenario or Scenario("new")
        self.taken = set(map(fold, taken))
        latest = review.prior_sets.order_by("number").last()
        sources = [
            name
            for name in review.others
            if latest and (latest.priors.conflated_for(name) or latest.priors.total_for(name))
        ]
        self.priors = self.rows(
            "prior",
            PriorForm,
            review.others,
            scenario=scenario,
            sources=[*sources, *scenario.borrow.values()],
            scale=review.effect_measure.scale,
        )
        self.merges = self.rows("merge", MergeForm, [*scenario.merge.items(), ("", "")], review=review)
        self.fields["exclude"] = forms.MultipleChoiceField(
            label="Studies to exclude",
            choices={name: name for name in (*studies, *kept)},
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )

    def clean_name(self) -> str:
        if fold(self.cleaned_data["name"]) in self.taken:
            raise forms.ValidationError("Another scenario has this name.")
        return self.cleaned_data["name"]

    def _merged(self) -> dict[str, str]:
        merge: dict[str, str] = {}
        for row in filter(MergeForm.is_valid, self.merges):
            source = row.cleaned_data["source"]
            target = row.cleaned_data["target"]
            if source and target and source != target and source not in merge:
                merge[source] = target
            elif source or target:
                row.add_error("source", "Choose two different treatments, and merge each only once.")
        return merge

    def clean(self) -> None:
        merge = self._merged()
        super().clean()
        if self.errors:
            return
        vague = []
        borrow = {}
        normal = []
        for row in self.priors:
            data = row.cleaned_data
            if data["prior"] == "typed":
                normal.append(Normal((row.treatment,), data["mean"], **{data["kind"]: data["spread"]}))
            elif data["prior"] == "vague":
                vague.append(row.treatment)
            elif data["prior"]:
                borrow[row.treatment] = data["prior"].removeprefix(_BORROWED)
        exclude = tuple(self.cleaned_data["exclude"])
        self.scenario = Scenario(self.cleaned_data["name"], tuple(vague), borrow, tuple(normal), merge, exclude)
