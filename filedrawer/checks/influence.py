"""What the adjusted result owes to each expert, and whether the two parts of the survey agree."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from filedrawer.engines.effect_priors import EffectPriors
from filedrawer.engines.exact import Posterior
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array
from filedrawer.models.copas import Copas
from filedrawer.models.fitting import Fitter, one_thread
from filedrawer.models.result import Estimate
from filedrawer.panel import part_a
from filedrawer.panel.pooling import Panel
from filedrawer.panel.priorset import PriorSet


class Influence(Struct, frozen=True):
    """The `missing-studies` effects against the reference under one expert alone, and without that expert."""

    expert: str
    alone: dict[str, Estimate]
    without: dict[str, Estimate]


def influences(fitter: Fitter, panel: Panel) -> Iterator[Influence]:
    network, priors = fitter.network, fitter.priors
    informed = [name for name in network.treatments[1:] if priors and priors.grid_for(name)]
    if not priors or not informed:
        return

    def effects(counts: Array) -> dict[str, Estimate]:
        own = EffectPriors.of("missing-studies", network, replace(priors, missing=panel.missing(counts)))
        with one_thread():
            found = Posterior.of(fitter.linear, own, fitter.tau_prior).effects()
        return {name: found[network.treatments.index(name) - 1] for name in informed}

    for i in np.flatnonzero((panel.weights > 0) & panel.answered.any(axis=1)):
        yield Influence(panel.experts[i], effects(panel.counts[i]), effects(panel.counts_without[i]))


def implied_missing(rows: Rows, priors: PriorSet) -> dict[str, float]:
    """Per treatment, the sum of (1 - p) / p over its published studies with the reference.

    p is the panel's median chance of publication for the study's design, at its standard error as Copas has it.
    """
    model = Copas.of(rows, priors, part_a.HEADLINE_SCENARIO)
    entries = [part_a.design_percentiles(priors.percentiles, design[1:]) for design in model.designs]
    medians = np.clip([(entry.small[2] / 100, entry.large[2] / 100) for entry in entries], *part_a.CLIP)
    small, large = special.ndtri(medians)[model.design].T
    p = np.clip(special.ndtr(small + np.maximum(large - small, 0) * model.position), *part_a.CLIP)
    direct = rows.baseline == 0
    sums = np.bincount(rows.treatment[direct], ((1 - p) / p)[rows.study[direct]])
    return {rows.network.treatments[t]: float(sums[t]) for t in np.unique(rows.treatment[direct])}
