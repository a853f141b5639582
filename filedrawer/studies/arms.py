"""Arms with counts or means become a study's reported effects."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from filedrawer.measures import Array, Measure
from filedrawer.studies.study import Arm, Study


def _column(arms: Iterable[Arm], field: str) -> Array:
    return np.array([getattr(arm, field) for arm in arms], dtype=float)


def _by_treatment(arms: Iterable[Arm]) -> dict[str, list[Arm]]:
    groups: dict[str, list[Arm]] = {}
    for arm in arms:
        groups.setdefault(arm.treatment, []).append(arm)
    return groups


def pooled_counts(arms: Iterable[Arm]) -> dict[str, Arm]:
    """One arm for each treatment. Events, people and person-time add up (Cochrane Handbook 6.5.2.10)."""

    def pooled(group: list[Arm]) -> Arm:
        if len(group) == 1:
            return group[0]
        events, n, exposure, follow_up = (_column(group, field) for field in ("events", "n", "exposure", "follow_up"))
        sums = {"events": events.sum(), "n": n.sum(), "exposure": exposure.sum(), "follow_up": n @ follow_up / n.sum()}
        return replace(group[0], **{field: None if np.isnan(value) else float(value) for field, value in sums.items()})

    return {name: pooled(group) for name, group in _by_treatment(arms).items()}


def has_zero_cell(arms: Iterable[Arm]) -> bool:
    return any(arm.events == 0 or (arm.exposure is None and arm.events == arm.n) for arm in arms)


def reported_predictors(arms: Sequence[Arm], measure: Measure) -> Array:
    """Two rows: each arm's log odds, risk, hazard or rate, and its variance by the delta method.

    If any cell is zero, 0.5 is added to every cell.
    """
    added = 0.5 if has_zero_cell(arms) else 0
    events = _column(arms, "events") + added
    if arms[0].exposure is not None:
        return np.array([np.log(events / _column(arms, "exposure")), 1 / events])
    n = _column(arms, "n") + 2 * added
    others = n - events
    if measure is Measure.OR:
        return np.array([np.log(events / others), 1 / events + 1 / others])
    if measure is Measure.RR:
        return np.array([np.log(events / n), 1 / events - 1 / n])
    hazard = -np.log(others / n)
    return np.array([np.log(hazard / _column(arms, "follow_up")), events / (n * others * hazard**2)])


def from_counts(name: str, arms: Sequence[Arm], measure: Measure) -> Study:
    pooled = pooled_counts(arms)
    means, variances = reported_predictors(list(pooled.values()), measure)
    return Study.of_arms(name, pooled, means, variances)


def _pooled_means(group: list[Arm]) -> Arm:
    """As if the arms' people were one sample (Cochrane Handbook 6.5.2.10), or else weighted by precision."""
    if len(group) == 1:
        return group[0]
    means, sds, ses, sizes = (_column(group, field) for field in ("mean", "sd", "se", "n"))
    if np.isnan(sds + sizes).any():
        weights = 1 / np.where(np.isnan(ses), sds**2 / sizes, ses**2)
        return Arm(group[0].treatment, mean=float(weights @ means / weights.sum()), se=weights.sum() ** -0.5)
    mean = sizes @ means / sizes.sum()
    squares = (sizes - 1) @ sds**2 + sizes @ (means - mean) ** 2
    return Arm(group[0].treatment, n=sizes.sum(), mean=mean, sd=math.sqrt(squares / (sizes.sum() - 1)))


def from_means(name: str, arms: Sequence[Arm], measure: Measure) -> Study:
    """Each arm has an SD and its people or, for a mean difference, an SE."""
    pooled = [_pooled_means(group) for group in _by_treatment(arms).values()]
    names = [arm.treatment for arm in pooled]
    means, sds, ses, sizes = (_column(pooled, field) for field in ("mean", "sd", "se", "n"))
    if measure is Measure.MD:
        return Study.of_arms(name, names, means, np.where(np.isnan(ses), sds**2 / sizes, ses**2))
    df = (sizes - 1).sum()
    correction = math.exp(math.lgamma(df / 2) - math.lgamma((df - 1) / 2)) / math.sqrt(df / 2)
    g = correction * (means - means[0]) / math.sqrt((sizes - 1) @ sds**2 / df)
    # The last term is the error in the pooled SD, which all the contrasts share (Gleser and Olkin).
    return Study.of_arms(name, names, g, 1 / sizes, np.outer(g[1:], g[1:]) / (2 * sizes.sum()))
