"""Checks on the network itself: heterogeneity, inconsistency and small-study effects."""

import math
from collections import Counter

import numpy as np
from msgspec import Struct
from scipy import special

from filedrawer.engines.effect_priors import EffectPriors
from filedrawer.engines.exact import Posterior
from filedrawer.engines.linear import Linear
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array
from filedrawer.models.fitting import Fitter, one_thread
from filedrawer.models.frequentist import normal_estimate, split_q
from filedrawer.models.result import Cochran, Deviance, Estimate

MOST_UNRELATED_EFFECTS = 400


class NodeSplit(Struct, frozen=True):
    treatment: str
    comparator: str
    studies: int
    direct: Estimate
    indirect: Estimate

    @property
    def p(self) -> float:
        z = (self.direct.mean - self.indirect.mean) / math.hypot(self.direct.sd, self.indirect.sd)
        return math.erfc(abs(z) / math.sqrt(2))


class Egger(Struct, frozen=True):
    bias: float
    """The change in effect per unit of standard error."""
    se: float
    df: int
    p: float


class Checks(Struct, frozen=True, tag="checks"):
    total: Cochran
    within_designs: Cochran
    between_designs: Cochran
    consistency: Deviance
    unrelated: Deviance | None
    """The unrelated mean effects model. None if it is the same model, or too large."""
    node_splits: tuple[NodeSplit, ...]
    egger: Egger | None


def check(fitter: Fitter) -> Checks:
    rows = fitter.rows
    with one_thread():
        tau = 0.0 if fitter.tau_prior.family == "none" else fitter.linear.reml_tau()
        return Checks(
            *split_q(fitter.linear, rows.design[rows.study]),
            consistency=fitter.standard.deviance(rows),
            unrelated=_unrelated_means(fitter),
            node_splits=node_splits(rows, tau),
            egger=egger(rows),
        )


def _unrelated_means(fitter: Fitter) -> Deviance | None:
    """One effect for each comparison with a study's base arm (NICE TSD 4).

    With several arms the model depends on which is the base. Names must not decide that, so it is the reference,
    else the earliest in the review's order, else the most studied.
    """
    network, rows = fitter.network, fitter.rows
    count = len(network.treatments)
    studied = Counter(arm for study in network.studies for arm in study.arms)
    information = (1 / rows.lam) @ rows.x**2
    rank = {
        name: (0, 0, 0.0) if t == 0 else (t, 0, 0.0) if network.order else (1, -studied[name], -information[t - 1])
        for t, name in enumerate(network.treatments)
    }
    base = np.array([network.treatments.index(min(s.arms, key=rank.__getitem__)) for s in network.studies])[rows.study]
    codes = [np.where(arm == base, -1, base * count + arm) for arm in (rows.treatment, rows.baseline)]
    found, index = np.unique(np.concatenate([[-1], *codes]), return_inverse=True)
    if not count - 1 < len(found) - 1 <= MOST_UNRELATED_EFFECTS:
        return None
    plus, minus = np.split(index[1:], 2)
    model = Linear(rows.y, rows.lam, rows.design_matrix(plus, minus, len(found) - 1))
    return Posterior.of(model, EffectPriors.vague(len(found) - 1, network.unit), fitter.tau_prior).deviance(rows)


def node_splits(rows: Rows, tau: float) -> tuple[NodeSplit, ...]:
    """Studies with both treatments against a network of all the other studies, at the whole network's tau."""
    network = rows.network
    (weight,), (gram,), (weighted,) = Linear(rows.y, rows.lam, rows.x).normal_equations(np.array([tau]))
    linked = np.zeros((len(network.treatments),) * 2)
    np.add.at(linked, (rows.baseline, rows.treatment), 1)
    splits = []
    for (comparator, treatment), studies in network.comparisons.items():
        own = np.isin(rows.study, studies)
        links = linked.copy()
        np.subtract.at(links, (rows.baseline[own], rows.treatment[own]), 1)
        a, b = network.treatments.index(comparator), network.treatments.index(treatment)
        reached = _reached(links + links.T > 0, a)
        if not reached[b]:
            continue
        x = rows.x[own] * weight[own, None]
        precision, total = _with_reference(gram - x.T @ rows.x[own], weighted - x.T @ rows.y[own])
        reached[a] = False
        at = int(reached[:b].sum())
        column = np.linalg.solve(precision[np.ix_(reached, reached)], np.eye(reached.sum())[at])
        effects, variances = np.array([network.studies[i].contrast(treatment, comparator) for i in studies]).T
        w = 1 / (variances + tau**2)
        direct = normal_estimate(float(w @ effects / w.sum()), float(1 / w.sum()))
        indirect = normal_estimate(float(column @ total[reached]), float(column[at]))
        splits.append(NodeSplit(treatment, comparator, len(studies), direct, indirect))
    return tuple(splits)


def _reached(adjacent: Array, start: int) -> Array:
    reached = np.arange(len(adjacent)) == start
    while (further := reached | adjacent[reached].any(axis=0)).sum() > reached.sum():
        reached = further
    return reached


def _with_reference(gram: Array, weighted: Array) -> tuple[Array, Array]:
    """The normal equations with the reference put back, so that any treatment can be the origin."""
    expand = np.vstack([-np.ones(len(gram)), np.eye(len(gram))])
    return expand @ gram @ expand.T, expand @ weighted


def funnel(rows: Rows) -> tuple[Array, Array, Array]:
    """Contrasts with a direction, in comparisons with several studies: effect, its comparison's pooled effect, SE."""
    comparison = np.unique(rows.baseline * len(rows.network.treatments) + rows.treatment, return_inverse=True)[1]
    weight = rows.se**-2.0
    pooled = np.bincount(comparison, weight * rows.effect) / np.bincount(comparison, weight)
    used = rows.directed[rows.study] & (np.bincount(comparison)[comparison] > 1)
    return rows.effect[used], pooled[comparison][used], rows.se[used]


def egger(rows: Rows) -> Egger | None:
    """Egger's regression on the comparison-adjusted funnel plot (Chaimani and Salanti)."""
    effect, pooled, se = funnel(rows)
    if len(se) < 3 or np.ptp(se) < 1e-6 * se.max():
        return None
    design, z = np.column_stack([np.ones(len(se)), se.mean() / se]), (effect - pooled) / se
    coefficients = np.linalg.lstsq(design, z)[0]
    df = len(se) - 2
    spread = ((z - design @ coefficients) ** 2).sum() / df
    if spread < 1e-20:
        return None
    bias, error = float(coefficients[0]), float(np.sqrt(spread * np.linalg.inv(design.T @ design)[0, 0]))
    return Egger(bias, error, df, float(2 * special.stdtr(df, -abs(bias) / error)))
