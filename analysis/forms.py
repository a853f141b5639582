from collections.abc import Iterator, Sequence
from typing import Any

from django import forms

from analysis.models import DataSet
from filedrawer.analysing.plan import Plan
from filedrawer.analysing.scenarios import Scenario
from filedrawer.engines.heterogeneity import TURNER
from filedrawer.measures import Measure
from filedrawer.models.fitting import DEFAULT_SEED
from filedrawer.models.registry import MODELS
from filedrawer.names import fold
from filedrawer.panel.priorset import Normal
from filedrawer.studies.layouts import ROLES, SHAPES, Mapping, numbered
from filedrawer_web.fields import Form, NameField, NumberField
from filedrawer_web.pages import errors_on
from reviews.models import Review


def _choices(names: Sequence[str], blank: str) -> list[tuple[str, str]]:
    return [("", blank), *((name, name) for name in names)]


class MappingForm(Form):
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
        columns = _choices(list(dict.fromkeys(filter(None, header))), "Not in the file, or already well named")
        columns += [(stem, f"{stem}1, {stem}2 and so on") for stem in stems if stem not in header]
        for role, label in ROLES.items():
            if role not in ("study_id", "treatment_id", "arm_count"):
                self.fields[f"column_{role}"] = forms.ChoiceField(
                    label=label, choices=columns, initial=mapping.columns.get(role), required=False
                )
        self.found = found
        for i, name in enumerate(found):
            choices = _choices(review.treatments, "A new treatment: add it to the review")
            self.fields[f"name_{i}"] = forms.ChoiceField(
                label=name, choices=choices, initial=mapping.rename.get(name), required=False
            )

    def reading_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not field.name.startswith("name_")]

    def name_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("name_")]

    def mapping(self) -> Mapping:
        data = self.cleaned_data
        columns = {role: column for role in ROLES if (column := data.get(f"column_{role}"))}
        rename = {name: new for i, name in enumerate(self.found) if (new := data[f"name_{i}"])}
        return Mapping(data["layout"], columns, rename, data["worksheet"], data["logs"])


class ScenarioForm(Form):
    name = NameField(label="Name")

    def __init__(
        self, review: Review, scenario: Scenario | None, studies: Sequence[str], taken: Sequence[str], **options: Any
    ) -> None:
        super().__init__(initial={"name": scenario.name} if scenario else {}, **options)
        self.review, self.taken, scenario = review, set(map(fold, taken)), scenario or Scenario("new")
        latest = review.prior_sets.order_by("number").last()
        sources = [name for name in review.others if latest and latest.priors.conflated_for(name)]
        choices = [("", "As in the prior set"), ("vague", "None (vague)"), ("typed", "Typed here")]
        choices += [
            (f"of:{name}", f"The panel's prior for {name}")
            for name in dict.fromkeys([*sources, *scenario.borrow.values()])
        ]
        spreads = [("", "Choose one"), ("sd", "SD"), ("variance", "Variance"), ("precision", "Precision")]
        typed = {name: entry for entry in scenario.normal for name in entry.treatments or ()}
        for i, name in enumerate(review.others):
            own = typed.get(name)
            kind = next((kind for kind in ("sd", "variance", "precision") if getattr(own, kind, None)), "")
            chosen = (
                "typed"
                if own
                else "vague"
                if name in scenario.vague
                else f"of:{scenario.borrow[name]}"
                if name in scenario.borrow
                else ""
            )
            self.fields[f"prior_{i}"] = forms.ChoiceField(
                label=f"Prior for {name}", choices=choices, initial=chosen, required=False
            )
            self.fields[f"mean_{i}"] = NumberField(
                label=f"Mean ({review.effect_measure.scale})", initial=own and own.mean, required=False
            )
            self.fields[f"spread_{i}"] = NumberField(
                label="Spread", least=0, initial=getattr(own, kind, None), required=False
            )
            self.fields[f"kind_{i}"] = forms.ChoiceField(
                label="The spread is a", choices=spreads, initial=kind, required=False
            )
        merges = list(scenario.merge.items())
        for i, (source, target) in enumerate([*merges, ("", "")]):
            self.fields[f"merge_{i}"] = forms.ChoiceField(
                label="Count this treatment", choices=_choices(review.others, "None"), initial=source, required=False
            )
            self.fields[f"into_{i}"] = forms.ChoiceField(
                label="as this one", choices=_choices(review.treatments, "None"), initial=target, required=False
            )
        self.merges = len(merges) + 1
        self.fields["exclude"] = forms.MultipleChoiceField(
            label="Studies to exclude",
            choices=[(name, name) for name in dict.fromkeys([*studies, *scenario.exclude])],
            initial=scenario.exclude,
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )

    def prior_rows(self) -> Iterator[list[forms.BoundField]]:
        return (
            [self[f"{part}_{i}"] for part in ("prior", "mean", "spread", "kind")]
            for i in range(len(self.review.others))
        )

    def merge_rows(self) -> Iterator[list[forms.BoundField]]:
        return ([self[f"merge_{i}"], self[f"into_{i}"]] for i in range(self.merges))

    def clean(self) -> None:
        if self.errors:
            return
        data, vague, borrow, normal, merge = dict(self.cleaned_data), [], {}, [], {}
        if fold(data["name"]) in self.taken:
            self.add_error("name", "Another scenario has this name.")
        for name, fields in zip(self.review.others, self.prior_rows(), strict=True):
            prior, mean, spread, kind = (data[field.name] for field in fields)
            if prior == "typed" and (mean is None or not spread or spread < 1e-12 or not kind):
                self.add_error(
                    fields[0].name,
                    "Give a mean, a spread above 0, and say whether that is an SD, a variance or a precision.",
                )
            elif prior == "typed":
                normal.append(Normal((name,), mean, **{kind: spread}))
            elif mean is not None or spread is not None:
                self.add_error(fields[0].name, 'Choose "Typed here" to use these numbers, or clear them.')
            elif prior == "vague":
                vague.append(name)
            elif prior:
                borrow[name] = prior.removeprefix("of:")
        for fields in self.merge_rows():
            source, target = (data[field.name] for field in fields)
            if source and target and source != target and source not in merge:
                merge[source] = target
            elif source or target:
                self.add_error(fields[0].name, "Choose two different treatments, and merge each only once.")
        self.scenario = Scenario(data["name"], tuple(vague), borrow, tuple(normal), merge, tuple(data["exclude"]))


class RunForm(Form):
    data_set = forms.TypedChoiceField(label="Studies", coerce=int)
    prior_set = forms.TypedChoiceField(label="Priors", coerce=int, required=False, empty_value=None)
    scenarios = forms.TypedMultipleChoiceField(
        label="Scenarios", coerce=int, widget=forms.CheckboxSelectMultiple, required=False
    )
    models = forms.MultipleChoiceField(
        label="Models",
        help_text="Tick none to run every model that the priors allow, except Copas by design.",
        choices=[(name, model.label) for name, model in MODELS.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    tau_family = forms.ChoiceField(label="Prior on the SD between studies (tau)", required=False)
    tau_values = forms.CharField(
        label="Its values",
        help_text="Half-normal: the SD. Uniform: the limit. Log-normal: the mean and SD of log tau², as -2.5, 1.5.",
        max_length=60,
        required=False,
    )
    engine = forms.ChoiceField(
        label="Engine",
        choices=[("exact", "Exact where possible"), ("pymc", "PyMC for every Bayesian model")],
        required=False,
    )
    seed = forms.IntegerField(
        label="Seed",
        initial=DEFAULT_SEED,
        min_value=0,
        max_value=2**31,
        widget=forms.TextInput({"inputmode": "numeric", "class": "number"}),
        required=False,
    )

    def __init__(self, review: Review, data_sets: Sequence[DataSet], **options: Any) -> None:
        super().__init__(**options)
        self.review, self.saved = review, {saved.pk: saved.scenario for saved in review.scenarios.order_by("pk")}
        sets = review.prior_sets.order_by("-number").defer("content", "record")
        families = [
            ("", "Default: half-normal"),
            ("half-normal", "Half-normal"),
            ("uniform", "Uniform"),
            ("log-normal", "Log-normal"),
            ("none", "None: a common effect"),
        ]
        turner = [(name, f"Turner 2012: {name[7:].replace(',', ', ').replace('-v-', ' v ')}") for name in TURNER]
        choices: dict[str, list[tuple[Any, str]]] = {
            "data_set": [(data.pk, f"{data.name} ({data.at:%d %b %Y, %H:%M})") for data in data_sets],
            "prior_set": [*((s.number, f"Prior set {s.number}, {s.get_source_display()}") for s in sets), ("", "None")],
            "scenarios": [(pk, scenario.name) for pk, scenario in self.saved.items()],
            "tau_family": families + turner * (review.measure == Measure.OR),
        }
        for name, found in choices.items():
            self.fields[name].choices = found  # type: ignore[attr-defined]
        self.initial = {"prior_set": choices["prior_set"][0][0], "scenarios": list(self.saved)}

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        self.chosen_data = self.review.data_sets.get(pk=data["data_set"])
        self.chosen_priors = self.review.prior_sets.filter(number=data["prior_set"]).first()
        with errors_on(self):
            network = self.chosen_data.network()
            self.plan = Plan(
                network=network,
                priors=self.chosen_priors.priors.restricted_to(network.treatments) if self.chosen_priors else None,
                models=tuple(data["models"]),
                scenarios=tuple(self.saved[pk] for pk in dict.fromkeys(data["scenarios"])),
                tau_prior=data["tau_family"] + f":{data['tau_values']}" * bool(data["tau_values"]),
                engine=data["engine"] or "exact",
                seed=DEFAULT_SEED if data["seed"] is None else data["seed"],
            )
