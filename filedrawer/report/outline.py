"""What the report says, and in what order: the answer first, then the detail."""

from filedrawer.analysing.plan import Analysis
from filedrawer.analysing.verdict import Verdict
from filedrawer.figures.catalogue import pictures
from filedrawer.models.result import Fit
from filedrawer.report import answer, checks, methods, results, sensitivity
from filedrawer.report.blocks import About, Block, Section, Text
from filedrawer.studies.network import Network


def outline(analysis: Analysis, about: About) -> list[Block]:
    network, verdict, figures = analysis.plan.network, Verdict(analysis), pictures(analysis)
    headlines, found = verdict.headlines, analysis.checks

    def shown(*kinds: str) -> list[Block]:
        return [picture for kind in kinds for picture in figures.get(kind, [])]

    def section(title: str, *blocks: Block, folded: bool = False) -> list[Block]:
        return [Section(title, blocks, folded)] if blocks else []

    blocks = section("The answer", *answer.warnings(verdict), *answer.answer(verdict, about))
    if headlines:
        leagues = [block for fit in headlines[:2] for block in results.league(network, fit)]
        blocks += section(
            "Before and after adjustment",
            results.side_by_side(network, headlines),
            *shown("forest"),
            *section("Every pair of treatments", *leagues, folded=True),
        )
        rankograms = section("Rankograms", *shown("rankograms", "cumulative-ranks"), folded=True)
        blocks += section("Ranks", results.ranking(headlines[:2]), *rankograms)
    blocks += section(
        "What the adjustment rests on",
        *sensitivity.panel_weight(analysis),
        *shown("densities"),
        *sensitivity.implied_counts(analysis),
        *sensitivity.design_table(analysis),
        *shown("experts"),
        *sensitivity.experts(analysis),
    )
    blocks += section("What would change the conclusion", *sensitivity.tipping(analysis), *shown("tipping"))
    blocks += results.scenarios(analysis)
    if analysis.fits:
        blocks += section(
            "Every model",
            *shown("all-models"),
            results.model_table(analysis.fits),
            *(Section(fit.label, results.one_fit(network, fit), folded=True) for fit in analysis.fits),
            *section("Traces", *shown("traces"), folded=True),
        )
    tests: list[Block] = []
    if found:
        tests += checks.heterogeneity(found) + checks.consistency(network, found, figures.get("deviances", []))
        tests += checks.node_splitting(network, found) + checks.small_studies(found, figures.get("funnel", []))
    blocks += section("The network", *shown("network"), *tests)
    blocks += section("Methods", *methods.methods(analysis))
    blocks += section("The panel", *methods.panel(about.provenance)) if about.provenance else []
    return blocks + section("Repeating this analysis", *methods.repeating(analysis.plan, about))


def glance(analysis: Analysis) -> list[Block]:
    """While a run is under way: the models so far, and no conclusion, since the next model could change it."""
    fits = analysis.fits
    tables = [results.side_by_side(analysis.plan.network, fits[i : i + 4]) for i in range(0, len(fits), 4)]
    return [*answer.warnings(Verdict(analysis)), *tables]


def fit_outline(network: Network, fit: Fit) -> list[Block]:
    """Everything about one fit."""
    shortfalls = fit.sampling.shortfalls if fit.sampling else []
    return [
        *(Text(f"Do not use this result: {shortfall}.", "warning") for shortfall in shortfalls),
        *[Text("The studies are simulated.", "warning")] * network.simulated,
        Section("Effects", [*results.one_fit(network, fit), results.model_table([fit])]),
        Section("Every pair of treatments", results.league(network, fit)),
        Section("Ranks", results.rank_table(fit) or [Text("The file ranks.csv has the chance of every rank.")]),
    ]
