from collections.abc import Sequence
from typing import Any

import msgspec
from django import forms

from analysis.known import with_known
from analysis.models import DataSet
from analysis.scenarios import misfits
from filedrawer.analysing.plan import Plan
from filedrawer.engines.heterogeneity import EMPIRICAL
from filedrawer.measures import Better
from filedrawer.models.inputs import DEFAULT_SEED, ENGINES
from filedrawer.models.registry import MODELS
from filedrawer.names import listed
from filedrawer_web.fields import names_or
from filedrawer_web.forms import Form
from filedrawer_web.pages import errors_on
from reviews.models import Review


class _Focus(msgspec.Struct):
    """All that the form needs of a stored plan."""

    focus: tuple[str, ...] = ()


class RunForm(Form):
    data_set = forms.TypedChoiceField(label="Studies", coerce=int)
    prior_set = forms.TypedChoiceField(label="Priors", coerce=int, required=False, empty_value=None)
    scenarios = forms.TypedMultipleChoiceField(
        label="Scenarios", coerce=int, widget=forms.CheckboxSelectMultiple, required=False
    )
    focus = forms.ChoiceField(label="The report opens on", required=False)
    comparator = forms.ChoiceField(label="compared with", required=False)
    favoured = forms.ChoiceField(label="A study is likelier to be published if it finds", required=False)
    without_known = forms.BooleanField(label="Leave out the known missing studies", required=False)
    models = forms.MultipleChoiceField(
        label="Models",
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
        choices=ENGINES,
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

    def __init__(self, review: Review, data_sets: Sequence[DataSet], wanted: str = "", **options: Any) -> None:
        """`wanted` is the number of the prior set to select. By default it is the latest."""
        super().__init__(**options)
        self.review = review
        self.saved = {saved.pk: saved.scenario for saved in review.scenarios.order_by("pk")}
        sets = review.prior_sets.order_by("-number").defer("content", "record")
        families = [
            ("", "Default: half-normal"),
            ("half-normal", "Half-normal"),
            ("uniform", "Uniform"),
            ("log-normal", "Log-normal"),
            ("none", "None: a common effect"),
        ]
        families += [
            (name, prior.label) for name, prior in EMPIRICAL.items() if review.effect_measure in prior.measures
        ]
        self.known = review.known_missing.count()
        optional = listed(model.label for model in MODELS.values() if not model.by_default)
        self.fields[
            "models"
        ].help_text = f"Tick none to run all that the priors allow, except {optional}. The answer is always fitted."
        choices: dict[str, list[tuple[Any, str]]] = {
            "models": [(name, model.label) for name, model in MODELS.items()],
            "data_set": [(data.pk, f"{data.name} ({data.at:%d %b %Y, %H:%M})") for data in data_sets],
            "prior_set": [*((s.number, f"Prior set {s.number}, {s.get_source_display()}") for s in sets), ("", "None")],
            "scenarios": [(pk, scenario.name) for pk, scenario in self.saved.items()],
            "tau_family": families,
            "focus": names_or("The treatment with the most studies", review.treatments),
            "comparator": names_or(review.reference, review.others),
            "favoured": [
                ("", "What the published studies found"),
                *((side, f"A {side} {review.effect_measure.label} against {review.reference}") for side in Better),
            ],
        }
        for name, found in choices.items():
            self.fields[name].choices = found  # type: ignore[attr-defined]
        chosen = next((frozen for frozen in sets if str(frozen.number) == wanted), next(iter(sets), None))
        problems = misfits(list(self.saved.values()), next(iter(data_sets), None), chosen)
        self.unfit = [pk for pk, own in zip(self.saved, problems, strict=True) if own]
        fitting = [pk for pk in self.saved if pk not in self.unfit]
        self.initial = {"prior_set": chosen.number if chosen else "", "scenarios": fitting}
        if last := review.runs.order_by("number").values_list("definition", flat=True).last():
            self.initial |= dict(
                zip(("focus", "comparator"), msgspec.json.decode(last, type=_Focus).focus, strict=False)
            )

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        self.chosen_data = self.review.data_sets.get(pk=data["data_set"])
        self.chosen_priors = self.review.prior_sets.filter(number=data["prior_set"]).first()
        with errors_on(self):
            network = self.chosen_data.network()
            focus = (data["focus"] or network.best_evidenced, data["comparator"] or network.reference)
            self.plan = Plan(
                network=network if data["without_known"] else with_known(network, self.review),
                priors=self.chosen_priors.priors if self.chosen_priors else None,
                favoured=data["favoured"],
                focus=focus if data["focus"] or data["comparator"] else (),
                models=tuple(data["models"]),
                scenarios=tuple(self.saved[pk] for pk in dict.fromkeys(data["scenarios"])),
                tau_prior=f"{data['tau_family']}:{data['tau_values']}" if data["tau_values"] else data["tau_family"],
                engine=data["engine"] or "exact",
                seed=DEFAULT_SEED if data["seed"] is None else data["seed"],
            ).without_unused_priors()
