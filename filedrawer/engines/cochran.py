"""Cochran's Q, and its split into heterogeneity and inconsistency (Krahn, Binder and König 2013)."""

import numpy as np

from filedrawer.engines.estimates import Cochran
from filedrawer.engines.linear import Linear
from filedrawer.measures import Array


def split_q(model: Linear, design_of_row: Array) -> tuple[Cochran, Cochran, Cochran]:
    """In total, within designs and between them.

    Q within designs is the misfit left when each design has effects of its own. The rest lies between designs.
    """
    count = np.broadcast_to(model.count, model.y.shape)
    q_within = 0.0
    df_within = 0.0
    order = np.argsort(design_of_row, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(design_of_row[order])) + 1):
        scale = np.sqrt(count[own] / model.lam[own])
        y = model.y[own] * scale
        x = model.x[own] * scale[:, None]
        x = x[:, x.any(axis=0)]
        solution, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-10)
        q_within += float(((y - x @ solution) ** 2).sum())
        df_within += float(count[own].sum() - rank)
    total = _cochran(model.q(), model.df)
    return total, _cochran(q_within, df_within), _cochran(total.q - q_within, total.df - df_within)


def _cochran(q: float, df: float) -> Cochran:
    return Cochran(max(q, 0.0), round(df, 9)) if df > 1e-9 else Cochran(0.0, 0.0)
