"""Cochran's Q, and its split into heterogeneity and inconsistency (Krahn, Binder and König 2013)."""

from dataclasses import replace

import numpy as np

from filedrawer.engines.design import EFFECTS, Design
from filedrawer.engines.estimates import Cochran
from filedrawer.engines.linear import Linear, reml_tau
from filedrawer.measures import Array


def split_q(model: Linear, design_of_row: Array) -> tuple[Cochran, Cochran, Cochran]:
    """In total, within designs and between them.

    Q within designs is the misfit left when each design has effects of its own. The rest lies between designs.
    """
    return _split(model, _repeated_designs(model, design_of_row))


def design_by_treatment(model: Linear, design_of_row: Array) -> Cochran:
    """Q between designs under random effects: the Wald test of Higgins et al. (2012).

    Its tau is the REML estimate from within designs, so that inconsistency cannot hide as heterogeneity.
    """
    designs = _repeated_designs(model, design_of_row)
    tau = reml_tau(designs)
    whole, *designs = (replace(own, lam=own.lam + tau**2) for own in (model, *designs))
    return _split(whole, designs)[2]


def _repeated_designs(model: Linear, design_of_row: Array) -> list[Linear]:
    """A model of its own for each design with more than one study. The others fit exactly."""
    count = np.broadcast_to(model.count, model.y.shape)
    order = np.argsort(design_of_row, kind="stable")
    designs = []
    for own in np.split(order, np.flatnonzero(np.diff(design_of_row[order])) + 1):
        x = model.x[own]
        left, singular, _ = np.linalg.svd(x[:, x.any(axis=0)], full_matrices=False)
        independent_columns = left[:, singular > 1e-10 * singular[0]]
        designs.append(Linear(model.y[own], model.lam[own], Design({EFFECTS: independent_columns}), count[own]))
    return [design for design in designs if len(design.y) > design.x.shape[1] or abs(design.df) > 1e-9]


def _split(whole: Linear, designs: list[Linear]) -> tuple[Cochran, Cochran, Cochran]:
    q_within = sum(design.q() for design in designs)
    df_within = sum(design.df for design in designs)
    total = _cochran(whole.q(), whole.df)
    return total, _cochran(q_within, df_within), _cochran(total.q - q_within, total.df - df_within)


def _cochran(q: float, df: float) -> Cochran:
    return Cochran(max(q, 0.0), round(df, 9)) if df > 1e-9 else Cochran(0.0, 0.0)
