"""The desk's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from filedrawer.measures import Measure, short
from filedrawer.panel import part_a
from filedrawer.panel.flags import priors_of
from filedrawer.panel.part_b import NormalPrior, conflate, working
from filedrawer.panel.pooling import Panel
from filedrawer.panel.priorset import MissingStudies, Percentiles, PriorSet, covered
from filedrawer.panel.terms import Question
from filedrawer.tables import Table

PERCENTILE_NAMES = ["Lowest", "25th", "Median", "75th", "Highest"]
POOR_FIT = 10.0
"""In percentage points, between the panel's quartiles and the Beta's."""


def _numbers(values: Sequence[float] | None) -> list[str]:
    return [f"{value:g}" for value in values] if values else ["–"] * 5


def interval(measure: Measure, prior: NormalPrior | None) -> str:
    if prior is None or np.isnan(prior.mean):
        return "none"
    decimals = measure.decimals(prior.sd)
    return "{} ({} to {})".format(*(measure.show(value, decimals) for value in (prior.mean, *prior.interval)))


def prior_of(panel: Panel, counts: Any) -> NormalPrior:
    return NormalPrior(*map(float, priors_of(panel, counts)))


def percentile_table(priors: PriorSet) -> Table | None:
    publication = priors.publication
    if not publication or not publication.percentiles:
        return None
    sizes = [
        f"{size:,.0f} patients" if size else name
        for name, size in (("Small", publication.small_size), ("Large", publication.large_size))
    ]
    rows = [
        [covered(entry), size, *_numbers(values)]
        for entry in publication.percentiles
        for size, values in zip(sizes, (entry.small, entry.large), strict=True)
    ]
    return Table(
        "Chance of publication (%): percentiles", [f"Against {priors.reference}", "Study size", *PERCENTILE_NAMES], rows
    )


def totals_table(priors: PriorSet) -> Table | None:
    rows = []
    for total in priors.totals:
        grid = next((grid for grid in priors.missing if grid.treatments == total.treatments), None)
        spreads = total.log_sd, grid.effect_sd if grid else None
        count = "no answer" if total.count is None else f"{total.count:.1f}"
        rows.append([covered(total), count, *("–" if spread is None else short(spread, 2) for spread in spreads)])
    header = [
        f"Against {priors.reference}",
        "Missing studies",
        "SD of the log count",
        f"SD of their {priors.measure.scale}",
    ]
    note = (
        "The adjusted result uses these. Experts' counts are averaged on the log scale, so that one wild answer moves "
        "them little. The SDs are between experts, and the model raises any that is too small to be believed."
    )
    return Table("The number of missing studies, and its uncertainty", header, rows, note) if rows else None


def _why_empty(priors: PriorSet, grid: MissingStudies) -> str:
    """A grid of zeros also stands where nobody answered."""
    total = next((total for total in priors.totals if total.treatments == grid.treatments), None)
    if not priors.totals:
        return "none, or no answer"
    if not total or total.count is None:
        return "no answer"
    return "not described" if total.count > 1e-9 else "none"


def prior_table(priors: PriorSet) -> Table | None:
    rows = []
    for entry in priors.missing:
        prior = conflate(entry, priors.measure, priors.unit_variance or 0) if entry.total > 1e-9 else None
        numbers = [short(prior.mean), short(prior.sd)] if prior else ["–", "–"]
        count = f"{entry.total:.1f}" if prior else _why_empty(priors, entry)
        rows.append([covered(entry), count, interval(priors.measure, prior), *numbers])
    for typed in priors.normal:
        prior = NormalPrior(typed.mean, typed.standard_deviation)
        rows.append(
            [
                covered(typed),
                f"typed, {typed.spread}",
                interval(priors.measure, prior),
                short(prior.mean),
                short(prior.sd),
            ]
        )
    scale = priors.measure.scale
    header = [
        f"Against {priors.reference}",
        "Missing studies",
        f"Prior {priors.measure} (95% interval)",
        f"Mean, {scale}",
        f"SD, {scale}",
    ]
    note = "Where no missing study is described, the vague prior stays."
    return Table("Priors on the effects", header, rows, note) if rows else None


def beta_table(priors: PriorSet, panel: Panel | None = None) -> Table | None:
    if not priors.publication or not (beta := priors.publication.beta):
        return None
    rows = []
    worst = 0.0
    for name, size, shapes in (("Small", 0, beta.small), ("Large", -1, beta.large)):
        achieved = 100 * part_a.beta_quartiles(shapes)
        rows.append([name, "Beta({:.4g}, {:.4g})".format(*shapes), ", ".join(f"{q:.1f}" for q in achieved)])
        if panel and (asked := panel.percentiles(slice(None), size)):
            miss = float(np.abs(achieved - asked[1:4]).max())
            rows[-1] += [", ".join(_numbers(asked[1:4])), f"{miss:.1f} points"]
            worst = max(worst, miss)
    header = ["Study", "Prior", "Its quartiles (%)"]
    if panel:
        header += ["The panel's quartiles (%)", "Largest error"]
    note = ""
    if worst > POOR_FIT:
        note = "No single Beta describes these answers well, so treat logistic selection with caution."
    return Table("Beta priors for logistic selection, over all comparisons", header, rows, note)


def size_table(panel: Panel, q: int) -> Table:
    answered = np.isfinite(panel.chances[panel.weights > 0, q]).sum(axis=0)
    rows = [
        [f"{size:,.0f}", str(answered[i]), *_numbers(panel.percentiles(q, i))] for i, size in enumerate(panel.sizes)
    ]
    return Table(
        "Chance of publication (%): percentiles across experts",
        ["Patients", "Answers", *PERCENTILE_NAMES],
        rows,
        '"I don\'t know" is left out. Zero is an answer.',
    )


def scenario_table(entry: Percentiles) -> Table:
    rows = []
    for scenario in part_a.SPANS:
        bounds = part_a.uniform_bounds(entry, scenario)
        spans = [" to ".join(dict.fromkeys(f"{100 * p:.4g}%" for p in span)) for span in (bounds.small, bounds.large)]
        rows.append(
            [
                scenario.replace("-", " to "),
                spans[0],
                "the same: the panel sees no advantage in size" if bounds.tied else spans[1],
            ]
        )
    note = "Each is uniform on its range, with the large study's chance at least the small study's."
    return Table("The three Copas scenarios", ["Percentiles", "Small study", "Large study"], rows, note)


def heat_map(grid: MissingStudies) -> list[tuple[str, list[tuple[str, int]]]]:
    """Each cell's count and its shade, from 0 to 5."""
    top = max(map(max, grid.mean_counts))
    return [
        (f"{size:,.0f}", [(f"{count:.2f}", int(np.ceil(5 * np.sqrt(count / top)))) for count in row])
        for size, row in zip(grid.sizes, grid.mean_counts, strict=True)
    ]


def working_table(panel: Panel, q: int, grid: MissingStudies) -> Table:
    """Bryant's Table 3."""
    columns = working(grid, panel.measure, panel.unit_variance)
    experts = panel.weights @ panel.answered[:, q]
    rows = [
        ["Studies, all experts", *(f"{c.studies * experts:,.1f}" for c in columns)],
        ["Studies, per expert", *(f"{c.studies:,.1f}" for c in columns)],
        ["Patients, per expert", *(f"{c.patients:,.1f}" for c in columns)],
    ]
    if panel.measure in (Measure.HR, Measure.IRR):
        rows.append(["Events, per expert", *(f"{c.deaths or 0:,.0f}" for c in columns)])
    rows += [
        [
            f"SE of the {panel.measure.scale}",
            *(short(c.alone.sd) if c.alone else "–" for c in columns),
        ],
        ["95% interval", *(interval(panel.measure, c.alone).partition("(")[2].rstrip(")") or "–" for c in columns)],
    ]
    note = f"A study of n patients has variance {short(panel.unit_variance, 4)} / n. Columns are weighted by patients."
    return Table("The working", ["Result", *(f"{panel.measure} {c.effect:g}" for c in columns)], rows, note)


def consequences(questions: Sequence[Question], before: Panel, after: Panel) -> Table:
    """What a change would do to each thing that a model takes from the panel."""
    rows = []
    for q, question in enumerate(questions):
        old, new = (_taken_by_models(panel, q, question) for panel in (before, after))
        for name in dict.fromkeys([*old, *new]):
            now, then = (found.get(name, "no answer") for found in (old, new))
            if now != then:
                rows.append([f"{question.title}: {name}", now, then])
    note = "Anything not listed stays as it is. Copas takes a chance of publication from anywhere in each range."
    return Table("What this would change", ["What", "Now", "Then"], rows or [["Nothing", "", ""]], note)


def _taken_by_models(panel: Panel, q: int, question: Question) -> dict[str, str]:
    found = {}
    for name, size in (("small", 0), ("large", -1)):
        if percentiles := panel.percentiles(q, size):
            low, lower, median, upper, high = percentiles
            found[f"{name} study's chance, median"] = f"{median:g}%"
            found[f"{name} study's chance, middle half"] = f"{lower:g} to {upper:g}%"
            found[f"{name} study's chance, whole range"] = f"{low:g} to {high:g}%"
    if question.part_b:
        total = next((own for own in panel.stated_totals() if own.treatments == question.treatments), None)
        if total and total.count is not None:
            found["missing studies"] = f"{total.count:.1f}"
            found["SD of the log count"] = f"{total.log_sd or 0:.2f}"
        if panel.mean_counts[q].sum() > 1e-9:
            prior = interval(panel.measure, prior_of(panel, panel.mean_counts[q]))
            found[f"their {panel.measure} (95% interval)"] = prior
    return found
