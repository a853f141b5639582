"""The report's account of what the adjustment rests on, and of what would overturn the result."""

from filedrawer.analysing.analysis import Analysis
from filedrawer.checks.influence import implied_missing
from filedrawer.checks.tipping import MOST_STUDIES
from filedrawer.engines.effect_priors import fixed_prior
from filedrawer.engines.estimates import Estimate
from filedrawer.engines.rows import Rows
from filedrawer.errors import InputError
from filedrawer.measures import short
from filedrawer.models.registry import MISSING_STUDIES, MODELS, STANDARD
from filedrawer.panel.priorset import Normal
from filedrawer.report.blocks import Block, Section, Text, percent, section
from filedrawer.report.results import summary
from filedrawer.tables import Table

_MOST_EXPERT_ROWS = 60


def panel_weight(analysis: Analysis) -> list[Block]:
    network = analysis.plan.network
    priors = analysis.plan.priors
    before = analysis.get(STANDARD.name)
    fits = [fit for fit in analysis.fits if fit.panel_share]
    if not priors or not fits:
        return []
    rows = []
    for name in network.treatments[1:]:
        used = [MODELS[fit.model].prior_on(name, priors) for fit in fits]
        for entry in dict.fromkeys(filter(None, used)):
            prior = fixed_prior(priors, entry)
            shown = Estimate.normal(prior.mean, prior.sd**2).show(network.measure, network.decimals)
            shares = [
                percent(fit.panel_share.get(name, 0)) if own == entry else "–"
                for fit, own in zip(fits, used, strict=True)
            ]
            rows.append(
                [
                    f"{name} (typed)" if isinstance(entry, Normal) else name,
                    shown,
                    short(prior.mean),
                    short(prior.sd),
                    *shares,
                ]
            )
    header = [
        "Treatment",
        f"Prior {network.measure} (95% interval)",
        f"Mean {network.measure.scale}",
        "SD",
        *(fit.label for fit in fits),
    ]
    moves = [f"{summary(fit.tau)} under {fit.label}" for fit in fits]
    blocks: list[Block] = [
        Table(
            "The share of each result's weight that is the panel's", header, rows, "The rest is the published studies'."
        )
    ]
    if before and before.tau:
        blocks.append(
            Text(
                f"The SD between studies (tau) moves from {summary(before.tau)} to {', and '.join(moves)}. A large "
                "rise means that the prior conflicts with the published studies, and it widens every interval."
            )
        )
    return blocks


def workings(analysis: Analysis) -> list[Block]:
    tables: dict[str, Table] = {}
    for name in dict.fromkeys(fit.model for fit in analysis.fits):
        tables |= MODELS[name].workings(analysis.plan.network, analysis.plan.priors)
    return [Section(title, [table], folded=True) for title, table in tables.items()]


def implied_counts(analysis: Analysis) -> list[Block]:
    network = analysis.plan.network
    priors = analysis.plan.priors
    if not priors or not priors.percentiles:
        return []
    try:
        implied = implied_missing(Rows.of(network), priors)
    except InputError as error:
        return [Text(f"The number of missing studies that Part A implies cannot be given. {error}")]

    def stated(name: str) -> str:
        grid = priors.grid_for(name)
        return f"{grid.total:.1f}" if grid else "none stated"

    return [
        Table(
            "How many studies are missing, by each part of the survey",
            [f"Against {network.reference}", "Published", "Implied by Part A", "Stated in Part B"],
            [
                [t, str(len(network.comparisons[network.reference, t])), f"{n:.1f}", stated(t)]
                for t, n in implied.items()
            ],
            "Part A implies the sum of (1 − p) / p over the published studies, where p is the panel's median chance "
            "that a study of that precision is published.",
        )
    ]


def tipping(analysis: Analysis) -> list[Block]:
    if not analysis.tipping:
        return []
    network = analysis.plan.network
    priors = analysis.plan.priors

    def needed(missing: int | None, typed: int | None) -> str:
        return "{} [{}]".format(*(count or f">{MOST_STUDIES}" for count in (missing, typed)))

    def size(se: float) -> str:
        people = f" ({priors.unit_variance / se**2:,.0f} people)" if priors and priors.unit_variance else ""
        return f"SE {short(se, 4)}{people}"

    rows = [
        [
            found.treatment,
            size(found.se),
            network.measure.show(point.effect, network.decimals + 1) + (" (the panel's)" if point.effect else ""),
            needed(point.to_no_effect, point.rows_to_no_effect) if found.side else "already does",
            needed(point.to_new_best, point.rows_to_new_best),
        ]
        for found in analysis.tipping.treatments
        for point in found.points
    ]
    return [
        Text(
            f"Suppose that studies of one treatment against {network.reference} were missing, and no others. How many "
            "would it take to change the unadjusted conclusion?"
        ),
        Table(
            "Tipping points: the fewest missing studies that change the conclusion",
            [
                "Treatment",
                "Each study",
                f"Their {network.measure}",
                "Interval reaches no effect",
                "Best treatment changes",
            ],
            rows,
            "The first count is under the missing-studies model. The count in square brackets is for identical rows "
            "typed into the studies file: their perfect agreement lowers tau, so it differs.",
        ),
    ]


def experts(analysis: Analysis) -> list[Block]:
    network = analysis.plan.network
    influences = analysis.influences
    whole = analysis.get(MISSING_STUDIES.name)
    if not influences or not whole:
        return []
    rows = []
    tables = []
    for name in influences[0].alone:
        row = [name, whole.effects[name].show(network.measure, network.decimals)]
        for kind in ("alone", "without"):
            found = [getattr(influence, kind)[name] for influence in influences]
            span = " to ".join(
                network.measure.show(pick(e.median for e in found), network.decimals) for pick in (min, max)
            )
            row.append(f"{span}; {sum(e.side != whole.effects[name].side for e in found)} of {len(found)} differ")
        rows.append(row)
        if len(influences) <= _MOST_EXPERT_ROWS:
            cells = [
                [i.expert, *(e[name].show(network.measure, network.decimals) for e in (i.alone, i.without))]
                for i in influences
            ]
            tables.append(Table(f"{name}: {network.measure} (95% interval)", ["Expert", "Alone", "Left out"], cells))
    table = Table(
        f"The range of the missing-studies {network.measure} across experts",
        ["Treatment", "Whole panel", "Each expert alone", "Each left out"],
        rows,
        "A result differs if it reaches another conclusion than the whole panel's about no effect. The file "
        "experts.csv has every result.",
    )
    return [table, *section("Expert by expert", *tables, folded=True)]
