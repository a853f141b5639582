"""A study given arm by arm, as counts or means, becomes contrasts."""

import math
from collections.abc import Sequence

import numpy as np

from filedrawer.errors import InputError
from filedrawer.measures import Array, Measure
from filedrawer.studies.records import Record, place
from filedrawer.studies.study import Study

type Notes = dict[str, list[str]]
"""The studies to which each assumption applies."""


def _column(records: Sequence[Record], role: str) -> Array:
    return np.array([record[role] for record in records])


def _study(records: Sequence[Record], means: Array, variances: Array, extra: Array | float = 0.0) -> Study:
    covariance = np.diag(variances[1:]) + variances[0] + extra
    return Study.of(records[0].study, (r.treatment for r in records), means[1:] - means[0], covariance)


def from_counts(records: Sequence[Record], measure: Measure, notes: Notes) -> Study | None:
    if problems := [
        r.problem("events", f"{r.typed['events']} events among {r.typed['n']} people is impossible. Check both.")
        for r in records
        if not 0 <= r["events"] <= r["n"]
    ]:
        raise InputError(*problems)
    events = _column(records, "events")
    others = _column(records, "n") - events
    if not events.any() or not others.any():
        notes["Set aside, because nobody or everybody had the event"].append(records[0].study)
        return None
    if not events.all() or not others.all():
        notes["Added 0.5 to every cell, because one was zero"].append(records[0].study)
        events = events + 0.5
        others = others + 0.5
    if measure is Measure.OR:
        return _study(records, np.log(events / others), 1 / events + 1 / others)
    return _study(records, np.log(events / (events + others)), 1 / events - 1 / (events + others))


def from_means(records: Sequence[Record], measure: Measure, notes: Notes) -> Study:
    means, sds, sizes = (_column(records, role) for role in ("mean", "sd", "n"))
    if sizes.min() < 2:
        raise InputError(f"{place(records)}: an arm with an SD has at least 2 people. Check the column for n.")
    if measure is Measure.MD:
        return _study(records, means, sds**2 / sizes)
    df = (sizes - 1).sum()
    correction = math.exp(math.lgamma(df / 2) - math.lgamma((df - 1) / 2)) / math.sqrt(df / 2)
    g = correction * (means - means[0]) / math.sqrt((sizes - 1) @ sds**2 / df)
    # The last term is the error in the pooled SD, which all the contrasts share (Gleser and Olkin).
    return _study(records, g, 1 / sizes, np.outer(g[1:], g[1:]) / (2 * sizes.sum()))


def from_mean_ses(records: Sequence[Record], measure: Measure, notes: Notes) -> Study:
    return _study(records, _column(records, "mean"), _column(records, "se") ** 2)
