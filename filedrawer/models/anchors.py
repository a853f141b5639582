"""The small and the large study, whose chances of publication Part A gives."""

import numpy as np

from filedrawer.engines.rows import Rows
from filedrawer.errors import InputError
from filedrawer.measures import Array, contrast_variance
from filedrawer.panel.priorset import PriorSet


def has_anchors(rows: Rows, priors: PriorSet) -> bool:
    """Whether their sizes are given, or the studies differ in precision."""
    observed = rows.f[rows.directed]
    return bool((priors.publication and priors.publication.small_size) or np.ptp(observed) >= 1e-6 * observed.max())


def anchor_ses(rows: Rows, priors: PriorSet, arms: Array | int) -> tuple[Array, Array]:
    """Their standard errors with this many arms. With no sizes given, they are the extremes that were observed."""
    publication = priors.publication
    if publication and publication.small_size and publication.large_size:
        small = contrast_variance(priors.unit_variance or 0, publication.small_size, arms)
        large = contrast_variance(priors.unit_variance or 0, publication.large_size, arms)
        return np.sqrt(small), np.sqrt(large)
    observed = rows.f[rows.directed]
    if not has_anchors(rows, priors):
        raise InputError(
            "This model cannot apply: it compares small with large studies, and these all have the same standard "
            "error. Give the two sizes in the priors."
        )
    return observed.max(), observed.min()
