"""What the adjusted result owes to each expert, and whether the two parts of the survey agree."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from filedrawer.engines.estimates import Estimate
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array
from filedrawer.models.copas import Chances
from filedrawer.models.inputs import Inputs, one_thread
from filedrawer.models.registry import MISSING_STUDIES
from filedrawer.panel import part_a
from filedrawer.panel.pooling import Panel
from filedrawer.panel.priorset import PriorSet


class Influence(Struct, frozen=True):
    """The `missing-studies` effects against the reference under one expert alone, and without that expert."""

    expert: str
    alone: dict[str, Estimate]
    without: dict[str, Estimate]


def influences(inputs: Inputs, panel: Panel) -> Iterator[Influence]:
    informed = MISSING_STUDIES.informed(inputs)
    if not informed:
        return

    def effects(counts: Array) -> dict[str, Estimate]:
        priors = MISSING_STUDIES.effect_priors(inputs, replace(inputs.priors, missing=panel.missing(counts)))
        with one_thread():
            found = dict(zip(inputs.network.treatments[1:], inputs.solve(priors).effects(), strict=True))
        return {name: found[name] for name in informed}

    for i in np.flatnonzero((panel.weights > 0) & panel.answered.any(axis=1)):
        yield Influence(panel.experts[i], effects(panel.counts[i]), effects(panel.counts_without[i]))


def implied_missing(rows: Rows, priors: PriorSet) -> dict[str, float]:
    """Per treatment, the sum of (1 - p) / p over its published studies with the reference.

    p is the panel's median chance of publication for the study's design, at its standard error as Copas has it.
    """
    model = Chances.of(rows, priors, part_a.MIDDLE_HALF)
    entries = model.designs.values()
    medians = np.clip([(entry.small[2] / 100, entry.large[2] / 100) for entry in entries], *part_a.CLIP)
    small, large = special.ndtri(medians)[model.design].T
    p = np.clip(special.ndtr(small + np.maximum(large - small, 0) * model.position), *part_a.CLIP)
    direct = rows.baseline == 0
    sums = np.bincount(rows.treatment[direct], ((1 - p) / p)[rows.study[direct]])
    return {rows.network.treatments[t]: float(sums[t]) for t in np.unique(rows.treatment[direct])}
