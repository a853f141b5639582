"""What a column can hold, and which sets of columns make a study's result."""

import re
from dataclasses import dataclass

from filedrawer.measures import Measure
from filedrawer.studies.study import Given

OF_A_STUDY = {
    "study": "Study name",
    "year": "Year",
    "study_id": "Study id",
    "comparison": "Treatment vs comparator, in one cell",
    "level": "Level of the interval, if not 95%",
    "comparator_variance": "Variance of the base arm",
    "arm_count": "Number of arms",
}
OF_AN_ARM = {
    "treatment": "Treatment",
    "treatment_id": "Treatment number",
    "n": "People",
    "events": "Events",
    "non_events": "People with no event",
    "events_of_n": "Events/people, in one cell",
    "percent": "Per cent with the event",
    "follow_up": "Length of follow-up",
    "exposure": "Person-time",
    "mean": "Mean",
    "sd": "Standard deviation",
    "mean_se": "Standard error of the mean",
    "mean_and_sd": "Mean (SD), in one cell",
    "mean_and_se": "Mean (SE), in one cell",
    "median": "Median",
    "q1": "Lower quartile",
    "q3": "Upper quartile",
    "minimum": "Minimum",
    "maximum": "Maximum",
    "quartiles": "Quartiles, in one cell",
    "range": "Range, in one cell",
    "median_and_quartiles": "Median (quartiles), in one cell",
    "median_and_range": "Median (range), in one cell",
}
OF_AN_EFFECT = {
    "estimate": "Estimate as printed (a ratio, not its log)",
    "effect": "Effect (for a ratio, its log)",
    "se": "Standard error (for a ratio, of its log)",
    "variance": "Variance of the effect",
    "lower": "Lower limit",
    "upper": "Upper limit",
    "interval": "Interval, in one cell",
    "estimate_and_interval": "Estimate (interval), in one cell",
}
"""With no effect or estimate beside them, a standard error and an interval are those of the arm's mean."""
ROLES = OF_A_STUDY | OF_AN_ARM | OF_AN_EFFECT

NAMES = ("study", "study_id", "year", "treatment", "treatment_id", "comparator", "comparison")
"""The roles that hold text."""
RESULTS = ("events", "non_events", "percent", "mean", "median", "effect", "estimate")
"""The roles that say what a study found."""
PARTS = {
    "comparison": ("treatment", "comparator"),
    "events_of_n": ("events", "n"),
    "mean_and_sd": ("mean", "sd"),
    "mean_and_se": ("mean", "mean_se"),
    "quartiles": ("q1", "q3"),
    "range": ("minimum", "maximum"),
    "median_and_quartiles": ("median", "q1", "q3"),
    "median_and_range": ("median", "minimum", "maximum"),
    "interval": ("lower", "upper"),
    "estimate_and_interval": ("estimate", "lower", "upper"),
}
"""What a cell with several values holds."""

COMPARATOR = "comparator"
type Side = str | int
"""Whose a column is: "" for the row's own arm, COMPARATOR, or an arm's number."""
type Slot = tuple[str, Side]
"""A role, and whose it is."""


def slot_named(name: str) -> Slot | None:
    """From "events", "comparator_events" or "events_2". The comparator's treatment is "comparator"."""
    if name in ROLES:
        return name, ""
    if name == COMPARATOR:
        return "treatment", COMPARATOR
    if numbered := re.fullmatch(r"(\w+)_([1-9]\d?)", name):
        slot: Slot = numbered[1], int(numbered[2])
    else:
        slot = name.removeprefix("comparator_"), COMPARATOR
    return slot if slot[0] in ROLES and slot[0] not in OF_A_STUDY else None


def name_of(slot: Slot) -> str:
    role, side = slot
    if side == COMPARATOR:
        return COMPARATOR if role == "treatment" else f"comparator_{role}"
    return f"{role}_{side}" if side else role


def label_of(slot: Slot) -> str:
    role, side = slot
    if side == COMPARATOR:
        return "Comparator" if role == "treatment" else f"Comparator: {ROLES[role]}"
    return f"Arm {side}: {ROLES[role]}" if side else ROLES[role]


@dataclass(frozen=True)
class Shape:
    """One way to give a study's result, whatever the columns are called."""

    label: str
    needs: tuple[tuple[str, ...], ...]
    """Any one of these sets of roles will do, for each arm or comparison. The first that is filled is used."""
    given: Given = "contrasts"
    measures: tuple[Measure, ...] = tuple(Measure)


_COUNTS = (("events", "n"), ("events", "non_events"), ("percent", "n"))
_EFFECTS = (("effect", "se"), ("effect", "variance"), ("effect", "lower", "upper"))
_PRINTED = (("estimate", "lower", "upper"), ("estimate", "se"))
_MEANS = (
    ("mean", "sd", "n"),
    ("mean", "mean_se", "n"),
    ("mean", "lower", "upper", "n"),
    ("median", "q1", "q3", "minimum", "maximum", "n"),
    ("median", "q1", "q3", "n"),
    ("median", "minimum", "maximum", "n"),
)
SHAPES = {
    "counts": Shape("events and people", _COUNTS, "counts", (Measure.OR, Measure.RR)),
    "rates": Shape("events and person-time", (("events", "exposure"),), "rates", (Measure.HR, Measure.IRR)),
    "follow-up": Shape(
        "events, people and length of follow-up", tuple((*own, "follow_up") for own in _COUNTS), "counts", (Measure.HR,)
    ),
    "means": Shape("means, their spread and people", _MEANS, "means", (Measure.MD, Measure.SMD)),
    "mean-ses": Shape(
        "means and their standard errors",
        (*_MEANS[:3], ("mean", "mean_se"), ("mean", "lower", "upper")),
        "means",
        (Measure.MD,),
    ),
    "contrasts": Shape("effects and their standard errors", _EFFECTS),
    "intervals": Shape("estimates and intervals, as printed", _PRINTED),
    "base-rows": Shape("each arm's effect against its study's base arm", _EFFECTS + _PRINTED),
}
"""A study that fills the columns of several is read by the earliest."""


def roles_for(measure: Measure) -> list[str]:
    """Those that can be of use in a review with this measure."""
    used = {role for shape in SHAPES.values() if measure in shape.measures for needs in shape.needs for role in needs}
    used |= {"n", *NAMES, *OF_A_STUDY}
    return [role for role in ROLES if used >= set(PARTS.get(role, [role]))]
