"""The layout of NICE TSD 2, which the JAGS export uses: a row per study and a column per arm."""

import numpy as np

from filedrawer.engines.counts import Counts
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array

TWO_ARMS, MORE_ARMS, BINOMIAL, POISSON = range(4)


class ArmTable:
    """Studies come in the order of their `kind`."""

    def __init__(self, rows: Rows, counts: Counts | None) -> None:
        self._study = rows.study
        self._counts = counts
        self._arms = np.bincount(rows.study) + 1
        self._column = np.concatenate([np.arange(1, count) for count in self._arms])
        kind = np.where(self._arms > 2, MORE_ARMS, TWO_ARMS)
        if counts:
            kind[counts.studies] = np.where(counts.data.is_rate[counts.starts], POISSON, BINOMIAL)
        self.order = np.argsort(kind, kind="stable")
        self.kind = kind[self.order]
        self.arms = self._arms[self.order]

    def by_study(self, per_study: Array) -> Array:
        return per_study[self.order]

    def by_arm(self, per_contrast: Array, baseline: Array | None = None) -> Array:
        """Cells with no arm are NaN, and so is the first column unless `baseline` gives it, per contrast."""
        table = np.full((len(self._arms), self._arms.max()), np.nan)
        table[self._study, self._column] = per_contrast
        if baseline is not None:
            table[self._study, 0] = baseline
        return table[self.order]

    def by_counted_arm(self, per_arm: Array) -> Array:
        counts = self._counts
        assert counts
        table = np.full((len(self._arms), self._arms.max()), np.nan)
        table[counts.studies[counts.study], np.arange(len(per_arm)) - counts.starts[counts.study]] = per_arm
        return table[self.order]
