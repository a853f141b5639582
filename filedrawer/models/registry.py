"""The models, their scenarios, and which of them a set of priors allows."""

from collections.abc import Sequence
from dataclasses import dataclass

from filedrawer.panel.part_a import SCENARIOS
from filedrawer.panel.priorset import PriorSet


@dataclass(frozen=True)
class Model:
    label: str
    about: str
    needs: str = ""


# In the order they are fitted, which puts the quick ones first.
MODELS = {
    "standard": Model("Unadjusted", "The usual Bayesian random-effects model of the published studies."),
    "missing-studies": Model(
        "Missing studies (Part B)",
        "Adds the studies that the panel believes unpublished, and lets them vary as the published ones do.",
        "a Part B grid in which some studies are missing",
    ),
    "conflated-prior": Model(
        "Conflated prior (Part B)",
        "Bryant's prior, which treats all missing studies as one large trial. Typed priors are also used here.",
        "a Part B grid in which some studies are missing, or a typed normal prior",
    ),
    "frequentist": Model("Frequentist", "Generalised least squares, with tau estimated by REML."),
    "regression": Model("Regression", "Lets the effect change with a study's standard error."),
    "copas": Model(
        "Copas (Part A)",
        "Corrects for publication that depends on a study's size and result, given chances of publication.",
        "chances of publication (Part A percentiles)",
    ),
    "logistic-selection": Model(
        "Logistic selection", "Trinquart's model, which scales effects down by each study's chance of publication."
    ),
    "copas-by-design": Model(
        "Copas by design (Part A)",
        "Bryant's form of Copas, with a correlation for each design. Few studies inform each, so it adjusts little.",
        "chances of publication (Part A percentiles)",
    ),
}
_SCENARIO_LABELS = {
    "missing-studies": "with the missing studies",
    "smallest-se": "at the smallest SE",
    "zero-se": "at zero SE",
    **{scenario: f"percentiles {scenario.replace('-', ' to ')}" for scenario in SCENARIOS},
}


def label(model: str, scenario: str | None) -> str:
    return MODELS[model].label + (f", {_SCENARIO_LABELS[scenario]}" if scenario else "")


def scenarios(model: str, treatments: Sequence[str], priors: PriorSet | None) -> tuple[str | None, ...]:
    """Empty if the priors do not allow the model. `treatments` are those after the reference."""
    has_grid = bool(priors and any(map(priors.grid_for, treatments)))
    match model:
        case "missing-studies":
            return (None,) * has_grid
        case "conflated-prior":
            return (None,) * bool(priors and any(map(priors.conflated_for, treatments)))
        case "frequentist":
            return (None, "missing-studies") if has_grid else (None,)
        case "regression":
            return ("smallest-se", "zero-se")
        case "copas" | "copas-by-design":
            return SCENARIOS if priors and priors.percentiles else ()
    return (None,)
