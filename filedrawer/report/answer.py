"""The opening of the report: the answer in plain words."""

from filedrawer.analysing.analysis import Analysis
from filedrawer.analysing.verdict import Weighing, changed, far_apart
from filedrawer.measures import Outcome
from filedrawer.models.base import Role
from filedrawer.models.registry import MODELS
from filedrawer.models.result import Fit
from filedrawer.names import listed
from filedrawer.report.about import About
from filedrawer.report.blocks import Bullets, Prose, Text, percent


def _name(fit: Fit) -> str:
    return MODELS[fit.model].phrase


def warnings(analysis: Analysis) -> list[Text]:
    plan = analysis.plan
    sources = {"studies": plan.network.simulated, "panel's answers": plan.priors and plan.priors.simulated}
    texts = []
    if simulated := [name for name, is_simulated in sources.items() if is_simulated]:
        texts.append(f"The {listed(simulated)} are simulated. This report is an example, not evidence.")
    texts += [f"{failure.label} gave no result. {failure.reason}" for failure in analysis.failures]
    texts += [f"{omission.what} could not be computed. {omission.reason}" for omission in analysis.omissions]
    texts += [
        f"{fit.label}: do not use this result. Its sampling fell short ({listed(fit.sampling.shortfalls)})."
        for fit in analysis.fits
        if fit.sampling and not fit.reliable
    ]
    return [Text(text, "warning") for text in texts]


def answer(weighing: Weighing, about: About) -> list[Prose]:
    network = weighing.analysis.plan.network
    before = weighing.unadjusted
    if not before:
        return [Text("There is no reliable unadjusted result, so no conclusion is drawn.", "lead")]
    outcome = Outcome(network.measure, about.outcome, about.units)
    focus = weighing.focus

    def number(fit: Fit, name: str = focus) -> str:
        return f"{network.measure} {fit.effects[name].show(network.measure, network.decimals)}"

    def finding(fit: Fit) -> str:
        read = float(network.measure.show(fit.effects[focus].median, network.decimals))
        doubt = "" if fit.effects[focus].side else " That interval includes no effect."
        return f"{outcome.compare(read, focus, network.reference)}: {number(fit)}.{doubt}"

    published = f"The published studies show {finding(before)}"
    if not weighing.adjusted:
        best = (
            f"{before.best} has the best estimate. Its chance of being best is {percent(before.p_best[before.best])}."
        )
        return [Text(published, "lead"), Text(best), Text(_BRACKETS, "note")]
    after = weighing.adjusted[0]
    if weighing.disagreement:
        first, second, name = weighing.disagreement
        lead = [
            published,
            f"The adjustments disagree widely, so this unadjusted result leads, as Bryant and colleagues advise. For "
            f"{name}, {_name(first)} gives {number(first, name)} but {_name(second)} gives {number(second, name)}.",
        ]
    else:
        lead = [f"Adjusted for publication bias, by {_name(after)}, the evidence shows {finding(after)}"]
    points = [f"Before adjustment, {focus} against {network.reference}: {number(before)}."]
    points += [f"After adjustment by {_name(fit)}: {number(fit)}." for fit in weighing.adjusted]
    points += [_conclusions(before, weighing), _best(before, weighing), _parts(weighing), *_others(before, weighing)]
    return [Text(lead[0], "lead"), *map(Text, lead[1:]), Bullets(points), Text(_BRACKETS, "note")]


_BRACKETS = "Figures in brackets are 95% intervals."


def _conclusions(before: Fit, weighing: Weighing) -> str:
    reference = before.treatments[0]
    sign = before.better.sign
    words = {1: "clearly better than", 0: "no longer clearly different from", -1: "clearly worse than"}
    changes = []
    for fit in weighing.methods:
        for side, text in words.items():
            if names := [name for name in changed(before, fit) if sign * fit.effects[name].side == side]:
                verb = "is" if len(names) == 1 else "are"
                changes.append(f"Under {_name(fit)}, {listed(names, most=5)} {verb} {text} {reference}.")
    if changes:
        return f"Not every conclusion survives. {' '.join(changes)}"
    methods = listed(map(_name, weighing.methods))
    return f"The conclusions survive: the same treatments clearly differ from {reference} under {methods}."


def _best(before: Fit, weighing: Weighing) -> str:
    if rivals := [f"{fit.best} under {_name(fit)}" for fit in weighing.methods if fit.best != before.best]:
        return f"The best treatment does not survive: it is {before.best} before adjustment, but {'; '.join(rivals)}."
    chances = sorted(fit.p_best[before.best] for fit in weighing.methods)
    span = " to ".join(dict.fromkeys(map(percent, (chances[0], chances[-1]))))
    return (
        f"The best treatment survives: {before.best} has the best estimate under each of these. Its chance of being "
        f"best is {percent(before.p_best[before.best])} before adjustment and {span} after."
    )


def _parts(weighing: Weighing) -> str:
    if not weighing.part_a or not weighing.part_b:
        absent = [name for name, fit in (("Part A", weighing.part_a), ("Part B", weighing.part_b)) if not fit]
        return f"Parts A and B cannot be compared: there is no reliable result from {listed(absent, 'or')}."
    if names := far_apart(weighing.part_a, weighing.part_b):
        return f"Parts A and B disagree on {listed(names, most=5)}: one's estimate lies outside the other's interval."
    return "Parts A and B agree: for every treatment, each one's estimate lies within the other's interval."


def _others(before: Fit, weighing: Weighing) -> list[str]:
    """Results that do not lead, but that a reader must not miss."""
    already_said = {name for method in weighing.methods for name in changed(before, method)}
    bests = {fit.best for fit in (before, *weighing.methods)}
    points = []
    for fit in weighing.analysis.fits:
        if not fit.reliable or not fit.informed or fit is before or fit in weighing.methods:
            continue
        findings = []
        flipped = [name for name in changed(before, fit) if before.effects[name].side * fit.effects[name].side < 0]
        moved = [name for name in changed(before, fit) if name not in flipped and name not in already_said]
        if flipped:
            findings.append(f"reverses the conclusion for {listed(flipped, most=5)}")
        if moved and MODELS[fit.model].role in (Role.PART_A, Role.PART_B):
            findings.append(f"changes the conclusion for {listed(moved, most=5)}")
        if fit.best not in bests:
            findings.append(f"puts {fit.best} first")
        if findings:
            points.append(f'"{fit.label}" {listed(findings)}')
    return [f"Among the secondary results, {'; '.join(points)}."] if points else []
