"""What is known or believed of how many studies are missing."""

import numpy as np
from scipy import special

from filedrawer.engines.rows import Rows
from filedrawer.errors import InputError
from filedrawer.measures import Measure
from filedrawer.models.anchors import anchor_ses, has_anchors
from filedrawer.panel import part_a
from filedrawer.panel.priorset import PriorSet, entry_for
from filedrawer.studies.known import KnownStudy
from filedrawer.studies.network import Network
from filedrawer.studies.study import Study

LEAST_CHANCE = 0.1
"""So that no published study stands for more than nine missing ones."""


def stated_counts(network: Network, priors: PriorSet) -> dict[str, float]:
    totals = {name: priors.total_for(name) for name in network.treatments[1:]}
    return {name: total.count for name, total in totals.items() if total and total.count is not None}


def usable_counts(network: Network, priors: PriorSet) -> dict[str, float]:
    """A count measures selection only against studies that were seen, whether published or listed."""
    listed = {name for study in listed_with_reference(network) for name in study.sizes}
    return {name: n for name, n in stated_counts(network, priors).items() if network.direct(name) or name in listed}


def counts_from_chances(rows: Rows, priors: PriorSet) -> dict[str, float]:
    """The sum of (1 - p) / p over each treatment's published studies with the reference.

    p is the treatment's median chance of publication at the study's size. Between the small and the large study it
    follows Copas's line, on which probit(p) is linear in 1 / f. Beyond them it stays as it is there.
    """
    network = rows.network
    names = [name for name in network.treatments[1:] if network.direct(name) and not entry_for(priors.totals, name)]
    entries = {name: entry_for(priors.percentiles, name) for name in names}
    if not any(entries.values()):
        return {}
    position = np.full(len(network.studies), 0.5)
    if has_anchors(rows, priors):
        small_se, large_se = anchor_ses(rows, priors, arms=np.bincount(rows.study) + 1)
        position = np.clip((1 / rows.f - 1 / small_se) / (1 / large_se - 1 / small_se), 0, 1)
    counts = {}
    for name, entry in entries.items():
        if entry:
            small, large = special.ndtri(np.clip([entry.small[2] / 100, entry.large[2] / 100], *part_a.CLIP))
            own = position[network.comparisons[network.reference, name]]
            p = np.maximum(special.ndtr(small + (large - small) * own), LEAST_CHANCE)
            counts[name] = float(((1 - p) / p).sum())
    return counts


def listed_studies(network: Network) -> list[KnownStudy]:
    """The known missing studies in which bias has a direction. The others say nothing of selection."""
    return [study for study in network.known_missing if network.order or network.reference in study.sizes]


def listed_with_reference(network: Network) -> list[KnownStudy]:
    """The known missing studies that a count can include, since counts are of comparisons with the reference."""
    return [study for study in network.known_missing if network.reference in study.sizes]


def unit_variance(network: Network, priors: PriorSet) -> float:
    """The k for which a two-arm study of n people has variance k / n."""
    if given := network.unit_variance or priors.unit_variance:
        return given
    if network.measure is Measure.SMD:
        return network.measure.unit_variance()
    sized = [study for study in network.studies if len(study.arms) == len(study.sizes) == 2]
    if not sized:
        raise InputError(
            "The known missing studies have sizes but no standard errors, and no published study gives both. Give the "
            "expected survival, risk or SD in the review's settings, or use --unit-variance."
        )
    return float(np.median([sum(study.sizes.values()) * study.covariance[0][0] for study in sized]))


def without_result(study: KnownStudy, k: float) -> Study:
    """An arm of n people has variance k / 4n. The effects are zeros, which nothing may read."""
    baseline, *others = k / (4 * np.array(list(study.sizes.values())))
    return Study.of(study.name, study.sizes, np.zeros(len(others)), np.diag(others) + baseline)
