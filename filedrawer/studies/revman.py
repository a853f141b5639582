"""RevMan 5's CSV export lists comparisons, outcomes and subgroups among the studies, each with its totals."""

from collections import defaultdict
from dataclasses import replace

from filedrawer.sheets import Row, Sheet
from filedrawer.studies.headings import key

_NUMBERS = ("comparisonnumber", "outcomenumber", "subgroupnumber")
_LABELS = ("grouplabel1", "grouplabel2")


def studies_only(sheet: Sheet) -> Sheet:
    """With a column that names each study's outcome, and the outcome's group labels on its rows.

    Any other sheet is left as it is.
    """
    at = {key(heading): i for i, heading in enumerate(sheet.header)}
    if not {*_NUMBERS[:2], "name"} <= set(at):
        return sheet

    def cell(row: Row, name: str) -> str:
        return row[1][at[name]] if name in at else ""

    outcomes: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in sheet.rows:
        if cell(row, "outcomenumber") not in ("", "0"):
            outcomes[cell(row, "comparisonnumber"), cell(row, "outcomenumber")].append(row)

    def is_total(row: Row, others: list[Row]) -> bool:
        sums = [name for name in ("total1", "total2", "events1", "events2") if cell(row, name).isdecimal()]
        adds_up = all(int(cell(row, n)) == sum(int(c) for o in others if (c := cell(o, n)).isdecimal()) for n in sums)
        return bool(others) and adds_up and bool(sums or cell(row, "datatype"))

    # Totals are left out of the export together, or else each outcome and each subgroup opens with its own.
    def has_totals(rows: list[Row]) -> bool:
        first, *others = rows
        only_typed = cell(first, "datatype") and others and not any(cell(row, "datatype") for row in others)
        above_subgroups = cell(first, "subgroupnumber") == "0" and any(
            cell(row, "subgroupnumber") != "0" for row in others
        )
        return bool(only_typed or above_subgroups or is_total(first, others))

    headed = any(cell(row, "outcomenumber") == "0" for row in sheet.rows) or any(map(has_totals, outcomes.values()))
    kept = []
    for (comparison, outcome), rows in outcomes.items():
        name = f"{comparison}.{outcome} {cell(rows[0], 'name') if headed else ''}".strip()
        seen = set()
        for row in rows:
            subgroup = cell(row, "subgroupnumber")
            if subgroup in seen or not headed:
                cells = list(row[1])
                for label in set(_LABELS) & set(at):
                    cells[at[label]] = cell(row, label) or cell(rows[0], label)
                kept.append((row[0], (*cells, name)))
            seen.add(subgroup)
    notes = ["Skipped RevMan's rows for comparisons, outcomes and subgroups."] if headed else []
    return replace(sheet.keeping(kept, *notes), header=(*sheet.header, "Outcome"))
