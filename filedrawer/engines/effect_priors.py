"""The prior on each treatment's effect against the reference: vague, typed, or from Part B."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from filedrawer.measures import Array
from filedrawer.panel.part_b import Evidence, NormalPrior, conflate, pool
from filedrawer.panel.priorset import MissingStudies, Normal, PriorSet
from filedrawer.studies.network import Network

VAGUE_SD = 100.0
"""In the network's units."""


def fixed_prior(priors: PriorSet, entry: Normal | MissingStudies) -> NormalPrior:
    if isinstance(entry, Normal):
        return NormalPrior(entry.mean, entry.standard_deviation)
    return conflate(entry, priors.measure, priors.unit_variance or 0)


@dataclass(frozen=True)
class EffectPriors:
    """A row per treatment after the reference. Each has a fixed normal prior or missing studies, never both."""

    mean: Array
    precision: Array
    evidence: Evidence

    def given(self, tau: Any) -> tuple[Any, Any]:
        """The mean and precision. `tau` must broadcast against (treatments, sizes)."""
        weighted, precision = pool(self.evidence, tau)
        precision = precision + self.precision
        return (weighted + self.precision * self.mean) / precision, precision

    @classmethod
    def vague(cls, count: int, unit: float, sizes: int = 1) -> "EffectPriors":
        empty = np.zeros((count, sizes))
        return cls(np.zeros(count), np.full(count, (VAGUE_SD * unit) ** -2), Evidence(empty, empty.copy(), empty + 1))

    @classmethod
    def of(cls, model: str, network: Network, priors: PriorSet | None) -> "EffectPriors":
        treatments = network.treatments[1:]
        if priors is None or model not in ("missing-studies", "conflated-prior"):
            return cls.vague(len(treatments), network.unit)
        result = cls.vague(len(treatments), network.unit, max((len(e.sizes) for e in priors.missing), default=1))
        for t, name in enumerate(treatments):
            if model == "conflated-prior" and (entry := priors.conflated_for(name)):
                prior = fixed_prior(priors, entry)
                result.mean[t], result.precision[t] = prior.mean, prior.sd**-2
            elif model == "missing-studies" and (grid := priors.grid_for(name)):
                own, at = Evidence.of(grid, priors.measure, priors.unit_variance or 0), np.s_[t, : len(grid.sizes)]
                result.precision[t] = 0
                result.evidence.counts[at] = own.counts
                result.evidence.summed_effects[at] = own.summed_effects
                result.evidence.variances[at] = own.variances
        return result
