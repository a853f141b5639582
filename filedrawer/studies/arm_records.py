"""A study's records of arms become its Arms, whichever way each was reported."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from scipy import special

from filedrawer.errors import InputError
from filedrawer.names import fold, listed
from filedrawer.studies.contrasts import Notes, interval_level
from filedrawer.studies.medians import mean_and_sd
from filedrawer.studies.network import connected_parts
from filedrawer.studies.records import Record, place
from filedrawer.studies.roles import Shape
from filedrawer.studies.study import Arm


def arms_of(records: Sequence[Record], shape: Shape, notes: Notes, *, several_a_row: bool) -> tuple[Arm, ...]:
    """Each record has the values of one set of the shape's needs."""
    arms = []
    problems: list[str] = []
    for record in records:
        try:
            arms.append(_means(record, notes) if shape.given == "means" else _counts(record, notes))
        except InputError as error:
            problems += error.problems
    if len({fold(re.sub(r"[\d.,]", "", r.typed["follow_up"])) for r in records if "follow_up" in r.values}) > 1:
        problems.append(f"{place(records)}: the arms' follow-up is in different units. Use one.")
    if problems:
        raise InputError(*problems)
    if several_a_row and len({record.row for record in records}) > 1:
        arms = _once_each(records, arms, notes)
    _check_repeats(records, arms, notes)
    return tuple(arms)


def _counts(record: Record, notes: Notes) -> Arm:
    values = record.values
    if "percent" in values:
        if not 0 <= values["percent"] <= 100:
            raise InputError(record.problem("percent", f"{record.typed['percent']} is not from 0 to 100%. Check it."))
        values = values | {"events": float(round(values["percent"] * values["n"] / 100))}
        notes["Worked out the events from percentages, to the nearest person"].append(record.study)
    events = values["events"]
    n = events + values["non_events"] if "non_events" in values else values.get("n")
    most = math.inf if "exposure" in values else n or 0
    if not 0 <= events <= most or most == 0:
        among = "" if "exposure" in values else f" among {n:g} people"
        raise InputError(record.problem("events", f"{events:g} events{among} is impossible. Check both."))
    if events % 1 or (n or 0) % 1:
        notes["Some counts are not whole, and were taken to be imputed or shared between arms"].append(record.study)
    return Arm(record.treatment, n, events, follow_up=values.get("follow_up"), exposure=values.get("exposure"))


def _means(record: Record, notes: Notes) -> Arm:
    values = record.values
    n = values.get("n")
    if n is not None and n < 2:
        raise InputError(record.problem("n", "an arm with an SD has at least 2 people. Check this column."))
    if "median" in values:
        order = [role for role in ("minimum", "q1", "median", "q3", "maximum") if role in values]
        ordered = [values[role] for role in order]
        if ordered != sorted(ordered) or ordered[0] == ordered[-1]:
            shown = ", ".join(record.typed[role] for role in order)
            raise InputError(record.problem("median", f"the median and its limits ({shown}) do not rise. Check them."))
        quartiles = (values["q1"], values["q3"]) if "q1" in values else None
        extremes = (values["minimum"], values["maximum"]) if "minimum" in values else None
        mean, sd = mean_and_sd(values["n"], values["median"], quartiles, extremes)
        notes[
            "Estimated the mean and SD from a median, as if the outcome were not skewed (Luo 2018; Wan 2014; Shi 2020)"
        ].append(record.study)
        return Arm(record.treatment, n, mean=mean, sd=sd)
    mean = values["mean"]
    if "sd" in values:
        return Arm(record.treatment, n, mean=mean, sd=values["sd"])
    se = values["mean_se"] if "mean_se" in values else _se_from_interval(record, notes)
    if n is None:
        return Arm(record.treatment, mean=mean, se=se)
    notes["Worked out each SD from the mean's standard error or interval"].append(record.study)
    return Arm(record.treatment, n, mean=mean, sd=se * math.sqrt(n))


def _se_from_interval(record: Record, notes: Notes) -> float:
    """By Student's t if the arm's size is known (Cochrane Handbook 6.5.2.2)."""
    lower, mean, upper = (record[role] for role in ("lower", "mean", "upper"))
    if not lower < upper or abs(mean - (lower + upper) / 2) > (upper - lower) / 4:
        shown = "{} ({} to {})".format(*(record.typed[role] for role in ("mean", "lower", "upper")))
        raise InputError(
            record.problem("mean", f"in {shown} the mean is not at its interval's centre. Check all three.")
        )
    reach = special.stdtrit(record.values.get("n", math.inf) - 1, (1 + interval_level(record, notes)) / 2)
    return float((upper - lower) / (2 * reach))


def _once_each(records: Sequence[Record], arms: list[Arm], notes: Notes) -> list[Arm]:
    """A study with a row for each pair repeats its arms. The repeats are what show that the rows are one study."""
    rows: dict[int, list[str]] = {}
    for record, arm in zip(records, arms, strict=True):
        rows.setdefault(record.row, []).append(repr(arm))
    if len(connected_parts(rows.values())) > 1 or len(set(map(frozenset, rows.values()))) < len(rows):
        raise InputError(
            f"{place(records)}: the study's name is repeated, but these are not different comparisons that share an "
            "arm with the same numbers. Correct the shared arm, delete a duplicate row, or give separate studies "
            "separate names."
        )
    distinct = list(dict.fromkeys(arms))
    sizes = Counter((arm.treatment, arm.n or arm.exposure) for arm in distinct)
    is_loop = len(rows) >= len({arm.treatment for arm in distinct}) > 2
    if differing := [name for (name, _), count in sizes.items() if count > 1 and is_loop]:
        raise InputError(f"{place(records)}: the rows disagree on the numbers for {listed(differing)}. Correct one.")
    notes["Read rows that share an arm as one study"].append(records[0].study)
    return distinct


def _check_repeats(records: Sequence[Record], arms: Sequence[Arm], notes: Notes) -> None:
    """Doses of one treatment are pooled. A repeated row, or a repeat of every treatment, is something else."""
    column = records[0].columns.get("treatment") or records[0].columns.get("treatment_id", "treatment")
    counts = Counter(arm.treatment for arm in arms)
    repeated = [name for name, count in counts.items() if count > 1]
    if not repeated or len(counts) == 1:
        return
    if len(set(arms)) < len(arms) or len(repeated) == len(counts):
        raise InputError(
            f"{place(records)}, column {column}: {listed(repeated)} {'are' if len(repeated) > 1 else 'is'} repeated. "
            "Keep one outcome and time point, delete a duplicate row, or give separate studies separate names."
        )
    notes["Pooled arms that repeat a treatment (name them apart to keep them apart)"].append(
        f"{listed(repeated)} in {records[0].study}"
    )
