"""The opening of the report: the answer in plain words."""

from filedrawer.analysing.verdict import Verdict, changed, far_apart
from filedrawer.measures import Outcome
from filedrawer.models.result import Fit
from filedrawer.names import listed
from filedrawer.report.blocks import About, Block, Bullets, Text, percent

_NAMES = {
    "missing-studies": "the missing-studies model (Part B)",
    "conflated-prior": "the conflated prior (Part B)",
    "copas": "Copas selection (Part A)",
    "logistic-selection": "logistic selection",
    "regression": "regression",
}


def _name(fit: Fit) -> str:
    """A headline fit, as a sentence calls it."""
    return _NAMES[fit.model]


def warnings(verdict: Verdict) -> list[Block]:
    analysis, plan = verdict.analysis, verdict.analysis.plan
    simulated = ["studies"] * plan.network.simulated + ["panel's answers"] * bool(plan.priors and plan.priors.simulated)
    texts = [f"The {listed(simulated)} are simulated. This report is an example, not evidence."] * bool(simulated)
    texts += [f"{failure.label} gave no result. {failure.reason}" for failure in analysis.failures]
    texts += [f"{omission.what} could not be computed. {omission.reason}" for omission in analysis.omissions]
    texts += [
        f"{fit.label}: do not use this result. Its sampling fell short ({listed(fit.sampling.shortfalls)})."
        for fit in analysis.fits
        if fit.sampling and not fit.reliable
    ]
    return [Text(text, "warning") for text in texts]


def answer(verdict: Verdict, about: About) -> list[Block]:
    network, before = verdict.analysis.plan.network, verdict.unadjusted
    if not before:
        return [Text("There is no reliable unadjusted result, so no conclusion is drawn.", "lead")]
    outcome, focus = Outcome(network.measure, about.outcome, about.units), verdict.focus

    def number(fit: Fit, name: str = focus) -> str:
        return f"{network.measure} {fit.effects[name].show(network.measure, network.decimals)}"

    def finding(fit: Fit) -> str:
        read = float(network.measure.show(fit.effects[focus].median, network.decimals))
        doubt = "" if fit.effects[focus].side else " That interval includes no effect."
        return f"{outcome.compare(read, focus, network.reference)}: {number(fit)}.{doubt}"

    published = f"The published studies show {finding(before)}"
    if not verdict.adjusted:
        best = (
            f"{before.best} has the best estimate. Its chance of being best is {percent(before.p_best[before.best])}."
        )
        return [Text(published, "lead"), Text(best), Text(_BRACKETS, "note")]
    after = verdict.adjusted[0]
    if verdict.disagreement:
        first, second, name = verdict.disagreement
        lead = [
            published,
            f"The adjustments disagree widely, so this unadjusted result leads, as Bryant and colleagues advise. For "
            f"{name}, {_name(first)} gives {number(first, name)} but {_name(second)} gives {number(second, name)}.",
        ]
    else:
        lead = [f"Adjusted for publication bias, by {_name(after)}, the evidence shows {finding(after)}"]
    points = [f"Before adjustment, {focus} against {network.reference}: {number(before)}."]
    points += [f"After adjustment by {_name(fit)}: {number(fit)}." for fit in verdict.adjusted]
    points += [_conclusions(before, verdict), _best(before, verdict), _parts(verdict), *_others(before, verdict)]
    return [Text(lead[0], "lead"), *map(Text, lead[1:]), Bullets(points), Text(_BRACKETS, "note")]


_BRACKETS = "Figures in brackets are 95% intervals."


def _conclusions(before: Fit, verdict: Verdict) -> str:
    reference, sign = before.treatments[0], before.better.sign
    words = {1: "clearly better than", 0: "no longer clearly different from", -1: "clearly worse than"}
    changes = []
    for fit in verdict.methods:
        for side, text in words.items():
            if names := [name for name in changed(before, fit) if sign * fit.effects[name].side == side]:
                verb = "is" if len(names) == 1 else "are"
                changes.append(f"Under {_name(fit)}, {listed(names, most=5)} {verb} {text} {reference}.")
    if changes:
        return f"Not every conclusion survives. {' '.join(changes)}"
    methods = listed(map(_name, verdict.methods))
    return f"The conclusions survive: the same treatments clearly differ from {reference} under {methods}."


def _best(before: Fit, verdict: Verdict) -> str:
    if rivals := [f"{fit.best} under {_name(fit)}" for fit in verdict.methods if fit.best != before.best]:
        return f"The best treatment does not survive: it is {before.best} before adjustment, but {'; '.join(rivals)}."
    chances = sorted(fit.p_best[before.best] for fit in verdict.methods)
    span = " to ".join(dict.fromkeys(map(percent, (chances[0], chances[-1]))))
    return (
        f"The best treatment survives: {before.best} has the best estimate under each of these. Its chance of being "
        f"best is {percent(before.p_best[before.best])} before adjustment and {span} after."
    )


def _parts(verdict: Verdict) -> str:
    if not verdict.part_a or not verdict.part_b:
        absent = [name for name, fit in (("Part A", verdict.part_a), ("Part B", verdict.part_b)) if not fit]
        return f"Parts A and B cannot be compared: there is no reliable result from {listed(absent, 'or')}."
    if names := far_apart(verdict.part_a, verdict.part_b):
        return f"Parts A and B disagree on {listed(names, most=5)}: one's estimate lies outside the other's interval."
    return "Parts A and B agree: for every treatment, each one's estimate lies within the other's interval."


def _others(before: Fit, verdict: Verdict) -> list[str]:
    """Results that do not lead, but that a reader must not miss."""
    points = []
    for fit in verdict.analysis.fits:
        if fit.reliable and fit.informed and fit is not before and fit not in verdict.methods:
            flipped = [name for name in changed(before, fit) if before.effects[name].side * fit.effects[name].side < 0]
            findings = [f"reverses the conclusion for {listed(flipped, most=5)}"] * bool(flipped)
            if fit.model in ("conflated-prior", "copas"):
                said = {*flipped, *(name for other in verdict.methods for name in changed(before, other))}
                moved = [name for name in changed(before, fit) if name not in said]
                findings += [f"changes the conclusion for {listed(moved, most=5)}"] * bool(moved)
            findings += [f"puts {fit.best} first"] * (fit.best not in {f.best for f in (before, *verdict.methods)})
            points += [f'"{fit.label}" {listed(findings)}'] * bool(findings)
    return [f"Among the secondary results, {'; '.join(points)}."] * bool(points)
