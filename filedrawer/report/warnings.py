"""What a reader must know before the answer."""

from filedrawer.analysing.analysis import Analysis
from filedrawer.models.fitting import one_sided_note
from filedrawer.models.missing_counts import stated_counts, usable_counts
from filedrawer.names import fold, listed
from filedrawer.panel.priorset import PriorSet
from filedrawer.report.blocks import Text
from filedrawer.studies.network import Network


def warnings(analysis: Analysis) -> list[Text]:
    plan = analysis.plan
    sources = {"studies": plan.network.simulated, "experts' answers": plan.priors and plan.priors.simulated}
    texts = []
    if simulated := [name for name, is_simulated in sources.items() if is_simulated]:
        texts.append(f"The {listed(simulated)} are simulated. This report is an example, not evidence.")
    if plan.unused_priors:
        texts.append(
            f"The priors for {listed(plan.unused_priors, most=10)} were not used: no published study has them."
        )
    if plan.network.one_sided:
        texts.append(one_sided_note(plan.network, plan.network.one_sided))
    if plan.priors:
        texts += _unused_counts(plan.network, plan.priors)
    texts += [f"{failure.label} gave no result. {failure.reason}" for failure in analysis.failures]
    texts += [f"{omission.what} could not be computed. {omission.reason}" for omission in analysis.omissions]
    # A doubt arises only for a side model, and is stated where that is shown.
    failed = [fit for fit in analysis.fits if not fit.reliable and not fit.doubt]
    texts += [f"{fit.label}: do not use this result. {fit.why_unreliable}" for fit in failed]
    return [Text(text, "warning") for text in texts]


def _unused_counts(network: Network, priors: PriorSet) -> list[str]:
    stated = stated_counts(network, priors)
    usable = usable_counts(network, priors)
    named = set(map(fold, priors.named))
    texts = []
    if unseen := [name for name in stated if name not in usable and fold(name) in named and not priors.grid_for(name)]:
        texts.append(
            f"The number of missing studies was not used for {listed(unseen, most=10)}, which no study compares with "
            f"{network.reference}."
        )
    if emptied := [name for name in network.treatments[1:] if priors.grid_for(name) and not stated.get(name)]:
        texts.append(
            f"The adjusted result does not use the grid for {listed(emptied, most=10)}: its count is 0 or null."
        )
    return texts
