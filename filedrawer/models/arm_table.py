"""The layout of NICE TSD 2, which the JAGS export uses: a row per study and a column per arm."""

import numpy as np

from filedrawer.engines.rows import Rows
from filedrawer.measures import Array


class ArmTable:
    """Two-arm studies come first."""

    def __init__(self, rows: Rows) -> None:
        self._study = rows.study
        self._arms = np.bincount(rows.study) + 1
        self._column = np.concatenate([np.arange(1, count) for count in self._arms])
        self.order = np.argsort(self._arms > 2, kind="stable")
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
