"""A study given as comparisons becomes contrasts with their covariance."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import special

from filedrawer.errors import InputError
from filedrawer.measures import Array, Measure, short
from filedrawer.names import listed
from filedrawer.studies.network import connected_parts
from filedrawer.studies.records import Record, place
from filedrawer.studies.study import Study

type Notes = dict[str, list[str]]
"""The studies to which each assumption applies."""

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


def interval_level(record: Record, notes: Notes) -> float:
    """As a fraction. Some programs give it so, and most in per cent."""
    level = record.values.get("level", 95)
    level = level / 100 if level > 1 else level
    if not 0.5 <= level < 1:
        raise InputError(record.problem("level", f"{record.typed['level']} is no level of an interval, such as 95."))
    if level != 0.95:
        notes[f"Read a {100 * level:g}% interval"].append(record.study)
    return level


def _pair(record: Record, measure: Measure, notes: Notes) -> Pair:
    role = "effect" if "effect" in record.values else "estimate"
    as_ratio = measure.is_ratio and role == "estimate"
    if "lower" in record.values:
        return _interval(record, role, measure if as_ratio else Measure.MD, interval_level(record, notes))
    if as_ratio and record[role] <= 0:
        raise InputError(record.problem(role, f"{record.typed[role]} is no ratio, as those are above 0."))
    variance = record["se"] ** 2 if "se" in record.values else record["variance"]
    rounding = _rounding(record.typed[role])
    if as_ratio:
        return Pair(record, math.log(record[role]), variance, rounding / record[role])
    return Pair(record, record[role], variance, rounding)


def _pairs(records: Sequence[Record], measure: Measure, notes: Notes) -> list[Pair]:
    pairs = []
    problems = list[str]()
    for record in records:
        try:
            pairs.append(_pair(record, measure, notes))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return pairs


def from_comparisons(records: Sequence[Record], measure: Measure, notes: Notes) -> Study:
    return _assemble(_pairs(records, measure, notes), notes)


def _interval(record: Record, role: str, measure: Measure, level: float) -> Pair:
    roles = (role, "lower", "upper")
    printed = np.array([record[own] for own in roles])
    shown = "{} ({} to {})".format(*(record.typed[own] for own in roles))
    if measure.is_ratio and printed.min() <= 0:
        advice = "If these are logs, give effect and se instead."
        raise InputError(
            record.problem(roles[printed.argmin()], f"{shown} is no ratio, as those are above 0. {advice}")
        )
    if not printed[1] <= printed[0] <= printed[2] or printed[1] == printed[2]:
        raise InputError(record.problem(role, f"in {shown} the estimate is outside its interval. Check all three."))
    estimate, lower, upper = measure.to_analysis(printed).tolist()
    rounding = np.array([_rounding(record.typed[own]) for own in roles]) / (printed if measure.is_ratio else 1)
    if abs(estimate - (lower + upper) / 2) > _OFF_CENTRE * (upper - lower) / 2 + rounding @ [1, 0.5, 0.5]:
        centre = short(float(measure.to_read((lower + upper) / 2)))
        advice = "Look for a typing error" + (", or logs in place of ratios." if measure.is_ratio else ".")
        raise InputError(record.problem(role, f"in {shown} the estimate is far from the centre, {centre}. {advice}"))
    se = (upper - lower) / (2 * float(special.ndtri((1 + level) / 2)))
    return Pair(record, estimate, se**2, float(rounding[0]))


def from_base_rows(base: Record, others: Sequence[Record], measure: Measure, notes: Notes) -> Study | None:
    """None if every arm has the same treatment."""
    records = [base, *others]
    seen = Counter((record.treatment, tuple(record.values.items())) for record in others)
    if repeated := [name for (name, _), count in seen.items() if count > 1]:
        column = base.columns.get("treatment", "treatment")
        raise InputError(
            f"{place(records)}, column {column}: {listed(repeated)} is repeated. Delete the duplicate row."
        )
    shared = {f"comparator_{role}": base[role] for role in ("se", "n") if role in base.values}
    if "comparator_variance" in base.values:
        shared["comparator_se"] = math.sqrt(base["comparator_variance"])
    # This layout's users give each dose of a drug its own arm. Those arms are kept apart, then pooled.
    labels = [f"{record.treatment}\n{i}" for i, record in enumerate(others)]
    apart = [
        replace(record, treatment=label, comparator=base.treatment, values=record.values | shared)
        for record, label in zip(others, labels, strict=True)
    ]
    pairs = _pairs(apart, measure, notes)
    study: Study | None = _assemble(pairs, notes)
    for record, label in zip(others, labels, strict=True):
        study = study and study.merged(label, record.treatment)
    if study and len(study.arms) < len(records):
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
    # Separate Cox models, or an SD for each pair, leave gaps too.
    allowed = np.maximum(allowed, min(pair.variance for pair in pairs) ** 0.5 / 2)
    if (gaps > allowed + 1e-9).any():
        records = [pair.record for pair in pairs]
        column = records[0].columns["effect" if "effect" in records[0].values else "estimate"]
        raise InputError(
            f"{place(records)}, column {column}: the comparisons do not add up. They are {short(gaps.max(), 2)} apart, "
            "which is over half the smallest SE. Check each value, its direction, and that ratios and logs are not "
            "mixed up. If they are right, keep only the comparisons with one shared arm."
        )
    if gaps.max() <= 1e-9:
        return direct
    notes["Reconciled comparisons that do not quite add up, by least squares"].append(pairs[0].record.study)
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
    weight = np.array([record.values.get("se", 0.2) ** 2 + 0.01 for record in records]) ** -0.5
    design *= weight[:, None]
    offset = weight - design @ np.linalg.lstsq(design, weight)[0]
    precision = offset @ offset
    return bool(precision > 1e-6 and (offset @ (weight * effects)) / precision > max(0.5, 3.5 * precision**-0.5))
