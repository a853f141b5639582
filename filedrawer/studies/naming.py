"""Each treatment gets one name, and each study's rows are gathered under one."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from filedrawer.errors import Question
from filedrawer.names import fold, listed
from filedrawer.studies.columns import Columns
from filedrawer.studies.mapping import Mapping
from filedrawer.studies.records import Line

NAMESAKES = {"apart": "They are separate studies", "together": "They are one study"}


def name_treatments(lines: Sequence[Line], mapping: Mapping, spellings: Sequence[str], notes: list[str]) -> list[str]:
    """`spellings` are the review's names. Returns the treatments as the file has them."""
    names = [arm.treatment for line in lines for arm in line.arms if arm.treatment]
    found = set(map(fold, set(names)))
    rename = {fold(old): new for old, new in mapping.rename.items()}
    notes += [f"Read the treatment {old} as {new}." for old, new in mapping.rename.items() if fold(old) in found]
    renamed = {name: rename.get(fold(name), name) for name in set(names)}
    spelt = _one_spelling([renamed[name] for name in names], spellings, "treatment", notes)
    for line in lines:
        for record in line.records:
            record.treatment = spelt.get(renamed.get(record.treatment, ""), "")
            record.comparator = spelt.get(renamed.get(record.comparator, ""), "")
    return sorted(set(_one_spelling(names, (), "treatment", []).values()))


def gather_studies(
    lines: Sequence[Line], columns: Columns, mapping: Mapping, notes: list[str]
) -> dict[str, list[Line]]:
    """Rows with one name are separate studies if their year or id differs, or if the analyst says so."""
    spelt = _one_spelling([line.study for line in lines], (), "study", notes)
    by_name: dict[str, list[Line]] = {}
    for line in lines:
        by_name.setdefault(spelt[line.study], []).append(line)
    # An id that differs on every arm numbers the rows, not the studies.
    ids_count = columns.form != "arms" or len({line.study_id for line in lines}) < len(lines)
    blocks = [(name, list(own)) for name, own in groupby(lines, key=lambda line: spelt[line.study])]
    in_blocks = columns.form == "arms" and all(len(own) > 1 for _, own in blocks)
    block_of = {line.number: i for i, (_, own) in enumerate(blocks) for line in own}

    studies: dict[str, list[Line]] = {}
    split: list[str] = []
    unclear = []
    for name, own in by_name.items():
        parts = {name: own}
        if len({line.year for line in own}) > 1:
            parts = _by(own, [f"{name} {line.year}".strip() for line in own])
        for part, rows in list(parts.items()):
            labels = [part] * len(rows)
            if ids_count and len({line.study_id for line in rows}) > 1 and not _are_linked(rows, columns):
                labels = [f"{part} ({line.study_id})" for line in rows]
            elif in_blocks and len({block_of[line.number] for line in rows}) > 1 and mapping.namesakes != "together":
                unclear.append(f"{part} (rows {listed((str(line.number) for line in rows), most=10)})")
                labels = [f"{part} (row {blocks[block_of[line.number]][1][0].number})" for line in rows]
            del parts[part]
            parts |= _by(rows, labels)
        if len(parts) > 1:
            split += parts
        for part, rows in parts.items():
            while part in studies or (part != name and part in by_name):
                part = f"{part} (row {rows[0].number})"
            studies[part] = rows
    if unclear and not mapping.namesakes:
        raise Question(
            f"Rows that lie apart share a name: {listed(unclear, most=10)}. Say whether they are separate studies.",
            "namesakes",
            NAMESAKES,
        )
    if split:
        notes.append(f"Kept apart studies that share a name: {listed(split)}.")
    for name, own in studies.items():
        for record in (record for line in own for record in line.records):
            record.study = name
    return studies


def _by(lines: list[Line], labels: list[str]) -> dict[str, list[Line]]:
    found: dict[str, list[Line]] = {}
    for line, label in zip(lines, labels, strict=True):
        found.setdefault(label, []).append(line)
    return found


def _are_linked(lines: list[Line], columns: Columns) -> bool:
    """Comparisons may be numbered one by one. Then a loop, or a shared arm, shows that they are one study."""
    if columns.form == "arms":
        return False
    treatments = {arm.treatment for line in lines for arm in line.arms}
    arms = Counter(
        (arm.treatment, *numbers)
        for line in lines
        for arm in line.arms
        if len(numbers := [t for r, t in sorted(arm.typed.items()) if r in ("n", "events", "mean", "sd")]) > 1
    )
    is_loop = len({frozenset(arm.treatment for arm in line.arms) for line in lines}) >= len(treatments)
    return is_loop or all(line.effects[0].has("comparator_se") for line in lines) or len(lines) in arms.values()


def _one_spelling(names: Sequence[str], preferred: Sequence[str], kind: str, notes: list[str]) -> dict[str, str]:
    """Names that differ only in case or spaces are one name: the review's, or else the commonest."""
    counts = Counter(names)
    groups: dict[str, list[str]] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        groups.setdefault(fold(name), []).append(name)
    chosen = {fold(name): name for name in reversed(preferred)}
    result = {}
    for folded, group in groups.items():
        spelling = chosen.get(folded, group[0])
        if group != [spelling]:
            notes.append(f"Read {listed(map(repr, group))} as one {kind}, {spelling}.")
        result.update(dict.fromkeys(group, spelling))
    return result
