"""What the two selection models need to know of the studies and the priors. PyMC and the exports share it."""

from dataclasses import dataclass

import numpy as np

from filedrawer.engines.rows import Rows
from filedrawer.errors import InputError
from filedrawer.measures import Array, contrast_variance
from filedrawer.panel import part_a
from filedrawer.panel.priorset import BetaPriors, PriorSet

SPREAD_LIMIT = 2.0
"""The SDs of logistic selection's coefficients between designs are uniform up to this."""


def anchor_ses(rows: Rows, priors: PriorSet | None, arms: Array | int) -> tuple[Array, Array]:
    """The SEs of the small and of the large study whose chances of publication the priors give."""
    publication = priors and priors.publication
    if priors and publication and publication.small_size and publication.large_size:
        k = priors.unit_variance or 0
        small, large = (contrast_variance(k, size, arms) for size in (publication.small_size, publication.large_size))
        return np.sqrt(small), np.sqrt(large)
    observed = rows.f[rows.directed]
    if np.ptp(observed) < 1e-6 * observed.max():
        raise InputError(
            "This model cannot apply: it compares small with large studies, and these all have the same standard "
            "error. Give the two sizes in the priors."
        )
    return observed.max(), observed.min()


@dataclass(frozen=True)
class Copas:
    designs: tuple[tuple[str, ...], ...]
    """Those in which bias can act."""
    bounds: tuple[part_a.UniformBounds, ...]
    design: Array
    """Per study, its index in `designs`; 0 where bias cannot act."""
    position: Array
    """Per study, where 1 / f lies from the small study (0) to the large (1), which is linear in u."""
    c: Array
    """Per contrast, s / sqrt(s' S⁻¹ s): the covariance of the effect with publication is rho times this."""

    @classmethod
    def of(cls, rows: Rows, priors: PriorSet, scenario: str) -> "Copas":
        studies = rows.network.studies
        designs = tuple(sorted({study.arms for study, used in zip(studies, rows.directed, strict=True) if used}))
        index = {design: i for i, design in enumerate(designs)}
        small, large = anchor_ses(rows, priors, np.bincount(rows.study) + 1)
        norm = np.sqrt(np.bincount(rows.study, (rows.rotation @ rows.se) ** 2 / rows.lam))
        return cls(
            designs=designs,
            bounds=tuple(
                part_a.uniform_bounds(part_a.design_percentiles(priors.percentiles, design[1:]), scenario)
                for design in designs
            ),
            design=np.array([index.get(study.arms, 0) for study in studies]),
            position=rows.directed * (1 / rows.f - 1 / small) / (1 / large - 1 / small),
            c=(rows.directed / norm)[rows.study] * rows.se,
        )

    @property
    def ranges(self) -> dict[str, Array]:
        """The bounds as one array each, by design."""
        small, large = np.array([(bounds.small, bounds.large) for bounds in self.bounds]).transpose(1, 2, 0)
        return {
            "small_low": small[0],
            "small_high": small[1],
            "large_low": large[0],
            "large_high": large[1],
            "large_is_free": np.array([float(not b.tied and b.large[0] < b.large[1]) for b in self.bounds]),
        }

    @property
    def notes(self) -> tuple[str, ...]:
        tied = [" v ".join(design) for design, bounds in zip(self.designs, self.bounds, strict=True) if bounds.tied]
        text = "The panel sees no advantage in size, so small and large studies share one chance of publication, for"
        return (f"{text}: {'; '.join(tied)}.",) if tied else ()


@dataclass(frozen=True)
class Logistic:
    beta: BetaPriors
    small_se: float
    large_se: float
    f: Array
    """Per study; 0 where bias has no direction."""
    notes: tuple[str, ...]

    @classmethod
    def of(cls, rows: Rows, priors: PriorSet | None) -> "Logistic":
        given = priors.publication.beta if priors and priors.publication else None
        notes = () if given else ("No Beta priors were given, so Trinquart's are used.",)
        small, large = anchor_ses(rows, priors, 2)
        return cls(given or part_a.TRINQUART, float(small), float(large), rows.f * rows.directed, notes)
