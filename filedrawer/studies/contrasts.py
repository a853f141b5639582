"""A study given as comparisons becomes contrasts with their covariance."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from filedrawer.errors import InputError
from filedrawer.measures import Z95, Array, Measure, short
from filedrawer.names import listed
from filedrawer.studies.arms import Notes
from filedrawer.studies.network import connected_parts
from filedrawer.studies.records import Record, place
from filedrawer.studies.study import Study

_OFF_CENTRE = 0.2
"""How far, as a share of the interval's half width and beyond rounding, an estimate may lie from its centre."""
_SHARED_SE_AGREES = 1.1


@dataclass(frozen=True)
class Pair:
    record: Record
    effect: float
    variance: float
    rounding: float
    """The most that the effect could have moved when it was rounded."""


def _rounding(text: str) -> float:
    found = re.search(r"[.,·](\d*)(?:e([+-]?\d{1,2}))?", text.lower())
    if not found:
        # Spreadsheets drop trailing zeros, so a small whole number is taken to have had a decimal.
        return 0.05 if re.fullmatch(r"\D*[012]", text) else 0.5
    return 0.5 * 10.0 ** (int(found[2] or 0) - max(len(found[1]), 1))


def _pair(record: Record) -> Pair:
    return Pair(record, record["effect"], record["se"] ** 2, _rounding(record.typed["effect"]))


def from_contrasts(records: Sequence[Record], measure: Measure, notes: Notes) -> Study:
    return _assemble([_pair(record) for record in records], notes)


def from_intervals(records: Sequence[Record], measure: Measure, notes: Notes) -> Study:
    pairs = []
    problems = list[str]()
    for record in records:
        try:
            pairs.append(_interval(record, measure))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return _assemble(pairs, notes)


def _interval(record: Record, measure: Measure) -> Pair:
    roles = ("estimate", "lower", "upper")
    printed = np.array([record[role] for role in roles])
    shown = "{} ({} to {})".format(*(record.typed[role] for role in roles))
    if measure.is_ratio and printed.min() <= 0:
        advice = "If these are logs, give effect and se instead."
        raise InputError(
            record.problem(roles[printed.argmin()], f"{shown} is no ratio, as those are above 0. {advice}")
        )
    if not printed[1] <= printed[0] <= printed[2] or printed[1] == printed[2]:
        raise InputError(
            record.problem("estimate", f"in {shown} the estimate is outside its interval. Check all three.")
        )
    estimate, lower, upper = measure.to_analysis(printed).tolist()
    rounding = np.array([_rounding(record.typed[role]) for role in roles]) / (printed if measure.is_ratio else 1)
    if abs(estimate - (lower + upper) / 2) > _OFF_CENTRE * (upper - lower) / 2 + rounding @ [1, 0.5, 0.5]:
        centre = short(float(measure.to_read((lower + upper) / 2)))
        advice = "Look for a typing error" + (", or logs in place of ratios." if measure.is_ratio else ".")
        raise InputError(
            record.problem("estimate", f"in {shown} the estimate is far from the centre, {centre}. {advice}")
        )
    return Pair(record, estimate, ((upper - lower) / (2 * Z95)) ** 2, float(rounding[0]))


def from_base_rows(records: Sequence[Record], measure: Measure, notes: Notes) -> Study | None:
    bases = [record for record in records if "effect" not in record.values]
    if len(bases) != 1:
        raise InputError(
            f"{place(records)}, column {records[-1].columns.get('effect', 'effect')}: exactly one arm, the base, "
            f"must have no effect, but {len(bases)} have none. "
            + ("Fill in the others." if bases else "If these are the arms' own means, choose the layout mean-ses.")
        )
    base = bases[0]
    others = [record for record in records if record is not base]
    if problems := [problem for record in others for problem in record.missing(["se"])]:
        raise InputError(*problems)
    shared = {f"comparator_{role}": base[role] for role in ("se", "n") if role in base.values}
    if "comparator_variance" in base.values:
        shared["comparator_se"] = math.sqrt(base["comparator_variance"])
    # This layout's users give each dose of a drug its own arm. Those arms are kept apart, then pooled.
    labels = [f"{record.treatment}\n{i}" for i, record in enumerate(others)]
    pairs = [
        _pair(replace(record, treatment=label, comparator=base.treatment, values=record.values | shared))
        for record, label in zip(others, labels, strict=True)
    ]
    study: Study | None = _assemble(pairs, notes)
    for record, label in zip(others, labels, strict=True):
        study = study and study.merged(label, record.treatment)
    if study is None:
        notes["Set aside, because every arm has the same treatment"].append(place(records))
    elif len(study.arms) < len(records):
        notes["Pooled arms that repeat a treatment (name them apart to keep them apart)"].append(place(records))
    return study


def _assemble(pairs: Sequence[Pair], notes: Notes) -> Study:
    records = [pair.record for pair in pairs]
    name = records[0].study
    by_arms = {frozenset((pair.record.treatment, pair.record.comparator)): pair for pair in pairs}
    if any(len(arms) == 1 for arms in by_arms):
        raise InputError(f"{place(records)}: a treatment is compared with itself. Correct one of the names.")
    if len(pairs) == 1:
        return Study(name, (records[0].comparator, records[0].treatment), (pairs[0].effect,), ((pairs[0].variance,),))
    if len(by_arms) < len(pairs) or len(connected_parts(map(list, by_arms))) > 1:
        raise InputError(
            f"{place(records)}: the study's name is repeated, but these are not the different comparisons of one "
            "study. Delete a duplicate row, or give separate studies separate names."
        )
    arms = sorted({arm for both in by_arms for arm in both})
    hubs = [arm for arm in arms if sum(arm in both for both in by_arms) == len(arms) - 1]
    if not hubs:
        raise InputError(f"{place(records)}: give each of the study's arms against one shared arm.")
    hub = max(hubs, key=lambda arm: sum(r.comparator == arm and "comparator_se" in r.values for r in records))
    others = [arm for arm in arms if arm != hub]
    spokes = [by_arms[frozenset((hub, arm))] for arm in others]
    shared = _shared_variance(spokes, hub)
    given = {(r.treatment, r["n"]) for r in records if "n" in r.values}
    given |= {(r.comparator, r["comparator_n"]) for r in records if "comparator_n" in r.values}
    if len(sizes := dict(given)) < len(given):
        raise InputError(
            f"{place(records)}: one arm has two different sizes. Correct one, or give separate studies separate names."
        )

    covariance = np.diag([spoke.variance for spoke in spokes])
    for i, j in combinations(range(len(others)), 2):
        third = by_arms.get(frozenset((others[i], others[j])))
        n, n_i, n_j = (sizes.get(arm) for arm in (hub, others[i], others[j]))
        scale = math.sqrt(spokes[i].variance * spokes[j].variance)
        if shared:
            source = "taken from the shared arm's SE"
            value = shared
        elif third:
            source = "taken from the third comparison"
            value = (spokes[i].variance + spokes[j].variance - third.variance) / 2
        elif n and n_i and n_j:
            source = "taken from the arms' sizes"
            value = scale * math.sqrt(n_i / (n + n_i) * n_j / (n + n_j))
        else:
            source = "assumed to be 0.5, because the shared arm's SE is not given"
            value = scale / 2
        covariance[i, j] = covariance[j, i] = value
        notes[f"Several arms, with the correlation between comparisons {source}"].append(name)
    effects = _reconcile(pairs, others, spokes, notes)
    try:
        return Study.of(name, (hub, *others), effects, covariance)
    except InputError as error:
        column = listed(
            records[0].columns[role] for role in ("se", "lower", "comparator_se") if role in records[0].columns
        )
        raise InputError(f"{place(records)}, column {column}{str(error).removeprefix(name)}") from error


def _shared_variance(spokes: Sequence[Pair], hub: str) -> float | None:
    """The shared arm's variance, if given. A row typed the other way round gives it by subtraction."""
    given = [(spoke, spoke.record["comparator_se"] ** 2) for spoke in spokes if "comparator_se" in spoke.record.values]
    if not given:
        return None
    found = [own if spoke.record.comparator == hub else spoke.variance - own for spoke, own in given]
    records = [spoke.record for spoke, _ in given]
    if min(found) > 0 and max(found) <= _SHARED_SE_AGREES**2 * min(found):
        return float(np.mean(found))
    raise InputError(
        f"{place(records)}, column {records[0].columns.get('comparator_se', 'se')}: these rows disagree on the SE of "
        f"their shared arm, {hub}. On each row give the SE of that row's comparator."
    )


def _reconcile(pairs: Sequence[Pair], others: Sequence[str], spokes: Sequence[Pair], notes: Notes) -> Array:
    """Effects against the shared arm, by least squares where the rows form loops."""
    design = np.array([[(p.record.treatment == arm) - (p.record.comparator == arm) for arm in others] for p in pairs])
    effects = np.array([pair.effect for pair in pairs])
    direct = np.array(
        [s.effect * (1 if s.record.treatment == arm else -1) for s, arm in zip(spokes, others, strict=True)]
    )
    gaps = np.abs(effects - design @ direct)
    allowed = np.abs(design) @ [spoke.rounding for spoke in spokes] + [pair.rounding for pair in pairs]
    if (gaps > allowed + 1e-9).any():
        records = [pair.record for pair in pairs]
        column = records[0].columns.get("effect") or records[0].columns["estimate"]
        raise InputError(
            f"{place(records)}, column {column}: the comparisons do not add up. They are {short(gaps.max(), 2)} apart, "
            "more than rounding explains. Check each value, its direction, and that ratios and logs are not mixed up."
        )
    if gaps.max() <= 1e-9:
        return direct
    notes["Reconciled comparisons that differ by rounding"].append(pairs[0].record.study)
    return np.linalg.lstsq(design, effects)[0]


def look_like_ratios(records: Sequence[Record]) -> bool:
    """Whether all-positive "logs" show themselves to be ratios.

    Round a loop of comparisons, logs sum to 0. Ratios, each near 1 + its log, leave about 1 for each comparison.
    """
    effects = np.array([record["effect"] for record in records])
    if np.median(effects) > 5:
        return True
    arms = {arm: i for i, arm in enumerate({arm for r in records for arm in (r.treatment, r.comparator)})}
    design = np.zeros((len(records), len(arms)))
    for row, record in zip(design, records, strict=True):
        row[[arms[record.treatment], arms[record.comparator]]] = 1, -1
    weight = np.array([record["se"] ** 2 + 0.01 for record in records]) ** -0.5
    design *= weight[:, None]
    offset = weight - design @ np.linalg.lstsq(design, weight)[0]
    precision = offset @ offset
    return bool(precision > 1e-6 and (offset @ (weight * effects)) / precision > max(0.5, 3.5 * precision**-0.5))
