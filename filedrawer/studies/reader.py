"""A reviewer's file becomes a Network."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.measures import Better, Measure
from filedrawer.names import fold, listed, tidy
from filedrawer.sheets import Sheet, read_sheet
from filedrawer.studies import arms, contrasts
from filedrawer.studies.known import read_known
from filedrawer.studies.layouts import SHAPES, Mapping, Match, Shape, UnclearColumns, is_known, key, match_layout
from filedrawer.studies.network import Network
from filedrawer.studies.records import Record, other_columns, place, read_records
from filedrawer.studies.study import Arm, Study

_BUILDERS: dict[str, Callable[[Sequence[Record], Measure, arms.Notes], Study | None]] = {
    "contrasts": contrasts.from_contrasts,
    "intervals": contrasts.from_intervals,
    "base-rows": contrasts.from_base_rows,
    "counts": arms.from_counts,
    "means": arms.from_means,
    "mean-ses": arms.from_mean_ses,
}
_MOST_PROBLEMS = 200


@dataclass(frozen=True)
class Reading:
    """The studies in a file, each against the arm that the file compared it with."""

    measure: Measure
    studies: tuple[Study, ...]
    notes: tuple[str, ...]

    @property
    def treatments(self) -> list[str]:
        return sorted({arm for study in self.studies for arm in study.arms})

    def network(self, *, better: Better, reference: str, order: Sequence[str] = ()) -> Network:
        return Network(
            measure=self.measure,
            better=better,
            reference=reference,
            order=tuple(order),
            studies=self.studies,
            notes=self.notes,
        )


def read_network(
    data: bytes,
    *,
    measure: Measure | str,
    better: Better | str,
    reference: str,
    order: Sequence[str] = (),
    mapping: Mapping | None = None,
    known_missing: bytes | None = None,
    unit_variance: float | None = None,
    simulated: bool = False,
) -> Network:
    """From the bytes of a CSV, TSV or XLSX file. Raises InputError with every problem found."""
    mapping = mapping or Mapping()
    reference = tidy(reference)
    order = [tidy(name) for name in order]
    sheet = open_sheet(data, mapping)
    reading = interpret(sheet, measure=Measure(measure), mapping=mapping, spellings=[reference, *order])
    order = [reference if fold(name) == fold(reference) else name for name in order]
    network = reading.network(better=Better(better), reference=reference, order=order)
    if repeated := [name for name, count in Counter(map(network.find, order)).items() if count > 1]:
        raise InputError(f"The treatment order repeats {listed(repeated)}.")
    known = () if known_missing is None else read_known(known_missing, network.treatments)
    return replace(network, known_missing=known, unit_variance=unit_variance, simulated=simulated)


def open_sheet(data: bytes, mapping: Mapping) -> Sheet:
    chosen = set(map(key, mapping.columns.values()))
    return read_sheet(data, known=lambda column: is_known(column) or key(column) in chosen, worksheet=mapping.worksheet)


def interpret(sheet: Sheet, *, measure: Measure, mapping: Mapping, spellings: Sequence[str] = ()) -> Reading:
    match = match_layout(sheet.header, mapping, measure)
    limits.refuse_over(len(sheet.rows) * len(match.arms), limits.SHEET_ROWS, "arms in the file")
    records, bad_cells, notes = read_records(sheet, match, mapping, spellings)
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record.study, []).append(record)
    limits.refuse_over(len(groups), limits.STUDIES, "studies")
    limits.refuse_over(len({r.treatment for r in records}), limits.TREATMENTS, "treatments")

    problems = [(record.row, problem) for record, problem in bad_cells]
    unreadable = {record.study for record, _ in bad_cells}
    shape = SHAPES[match.layout.shape]
    needs = [role for role in shape.needs if role != "comparator"]
    cells = dict(sheet.rows)
    others = other_columns(sheet, match)
    assumptions: arms.Notes = defaultdict(list)
    studies = []
    for name, group in groups.items():
        gaps = [(r.row, problem) for r in group for problem in r.missing(needs) if match.layout.shape != "base-rows"]
        problems += gaps
        if name in unreadable or gaps:
            continue
        try:
            _check_arms(group, match)
            if study := _BUILDERS[match.layout.shape](group, measure, assumptions):
                rows = [cells[number] for number in dict.fromkeys(record.row for record in group)]
                columns = {heading: tuple(row[index] for row in rows) for heading, index in others.items()}
                studies.append(replace(study, given=shape.given, arm_data=_arm_data(group, shape), columns=columns))
        except InputError as error:
            problems += [(group[0].row, problem) for problem in error.problems]
    if problems:
        texts = list(dict.fromkeys(text for _, text in sorted(problems, key=lambda problem: problem[0])))
        more = [f"There are {len(texts) - _MOST_PROBLEMS:,} more problems."] if len(texts) > _MOST_PROBLEMS else []
        raise InputError(*texts[:_MOST_PROBLEMS], *more)

    notes += _scale_notes(records, match, measure, confirmed=mapping.logs)
    notes += [f"{text}: {listed(dict.fromkeys(names))}." for text, names in assumptions.items()]
    return Reading(measure, tuple(studies), (f"Layout: {match.layout.name}.", *sheet.notes, *notes))


def _arm_data(group: Sequence[Record], shape: Shape) -> tuple[Arm, ...]:
    if shape.given != "contrasts":
        return tuple(Arm(record.treatment, **{role: record[role] for role in shape.needs}) for record in group)
    if "comparator" not in shape.needs:
        return tuple(Arm(record.treatment, record["n"]) for record in group if "n" in record.values)
    sizes = {record.comparator: record["comparator_n"] for record in group if "comparator_n" in record.values}
    sizes |= {record.treatment: record["n"] for record in group if "n" in record.values}
    return tuple(Arm(treatment, n) for treatment, n in sizes.items())


def _check_arms(group: Sequence[Record], match: Match) -> None:
    paired = "comparator" in group[0].typed
    limits.refuse_over(len(group), limits.ARMS**2 if paired else limits.ARMS, f"rows for {group[0].study}")
    # Comparisons may be numbered one by one. Then a loop, or a shared arm's SE, shows that they are one study.
    arms = {arm for r in group for arm in (r.treatment, r.comparator)}
    linked = paired and (len(group) >= len(arms) or all("comparator_se" in r.values for r in group))
    if not linked and len({r.row if match.layout.wide else r.typed.get("study_id") for r in group}) > 1:
        raise InputError(f"{place(group)}: separate studies share this name. Give each its own, or one study one id.")
    if paired:
        return
    column = group[0].columns.get("treatment") or group[0].columns.get("treatment_id", "treatment")
    if len(group) == 1:
        raise InputError(
            f"{place(group)}, column {column}: the study has only one arm. Add another, or delete the row."
        )
    may_repeat = match.layout.shape == "base-rows"
    seen = Counter((r.treatment, tuple(r.values.items()) if may_repeat else ()) for r in group)
    if repeated := [name for (name, _), count in seen.items() if count > 1]:
        raise InputError(
            f"{place(group)}, column {column}: {listed(repeated)} is repeated. "
            "Combine those arms, name them apart, or give separate studies separate names."
        )
    if group[0].values.get("arm_count", len(group)) != len(group):
        raise InputError(
            group[0].problem("arm_count", f"the study has {len(group)} arms. Correct it, or fill them in.")
        )


def _scale_notes(records: Sequence[Record], match: Match, measure: Measure, *, confirmed: bool) -> list[str]:
    if match.layout.shape == "intervals":
        return ["Took each interval to be a 95% confidence interval."]
    if match.layout.shape == "means" and measure is Measure.SMD:
        return ["Computed Hedges' g, with one pooled SD for each study."]
    given = [record for record in records if "effect" in record.values]
    if not measure.is_ratio or not given:
        return []
    note = f"Read the column {given[0].columns['effect']} as the natural log of the {measure.label}."
    if min(record["effect"] for record in given) <= 0:
        return [note]
    bases = {record.study: record.treatment for record in records if "effect" not in record.values}
    for record in given:
        record.comparator = bases.get(record.study, record.comparator)
    named_a_ratio = key(given[0].columns["effect"]) in (measure.lower(), key(measure.label), "estimate", "ratio")
    if not confirmed and (named_a_ratio or contrasts.look_like_ratios(given)):
        raise UnclearColumns(
            f"The column {given[0].columns['effect']} should hold logs, but its values look like {measure.label}s: all "
            "are above 0, and their name, their size or how they add up says so. Give their logs, or estimate, lower "
            "and upper. If they really are logs, confirm it (on the command line, with --logs)."
        )
    return [f"{note} Every value is above 0, as plain ratios would be too: check that they are logs."]
