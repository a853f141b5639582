"""Whether numbers are on the scale that their role says: counts and not percentages, logs and not ratios."""

from collections.abc import Sequence

from filedrawer.errors import Question
from filedrawer.measures import Measure
from filedrawer.numbers import Notation
from filedrawer.studies import contrasts
from filedrawer.studies.headings import key, words
from filedrawer.studies.mapping import Mapping
from filedrawer.studies.records import Line, Record

FRACTIONS = {
    "percent": "Percentages of the arm",
    "proportion": "Proportions of the arm, from 0 to 1",
    "counts": "Counts",
}


def settle_fractions(lines: Sequence[Line], notation: Notation, mapping: Mapping) -> None:
    """Events that are really percentages or proportions become percentages."""
    arms = [arm for line in lines for arm in line.arms]
    for role in ("percent", "events"):
        given = [(arm, _value(arm.typed[role], notation)) for arm in arms if arm.has(role)]
        values = [value for _, value in given if value is not None]
        if not values:
            continue
        answer = mapping.fractions
        if all(arm.typed[role].endswith("%") for arm, _ in given):
            answer = "percent"
        elif not answer and (text := _doubt(role, given[0][0].columns[role], values)):
            choices = {own: label for own, label in FRACTIONS.items() if own != "counts" or role == "events"}
            raise Question(text, "fractions", choices)
        if answer not in ("percent", "proportion") or (role, answer) == ("percent", "percent"):
            continue
        for arm, value in given:
            typed = arm.typed.pop(role)
            scaled = answer == "proportion" and value is not None
            arm.typed["percent"] = f"{100 * (value or 0):.8e}" if scaled else typed
            arm.columns = arm.columns | {"percent": arm.columns[role]}


def _doubt(role: str, column: str, values: list[float]) -> str:
    """A few imputed fractions are usual among counts."""
    fractions = [value for value in values if value % 1]
    if 2 * len(fractions) > len(values) if role == "events" else max(values) <= 1:
        return f"The column {column} holds fractions, such as {next(iter(fractions), 1):g}. Say what they are."
    if role == "events" and "%" in column and "n" not in words(column):
        return f"The column {column} may hold counts or percentages. Say which."
    return ""


def _value(text: str, notation: Notation) -> float | None:
    try:
        return notation.read(text.removesuffix("%"), people=True)
    except ValueError:
        return None


def notes_on_logs(effects: Sequence[Record], measure: Measure, *, confirmed: bool) -> list[str]:
    """Raises a Question if effects that should be logs look like ratios."""
    given = [record for record in effects if "effect" in record.values]
    if not measure.is_ratio or not given:
        return []
    column = given[0].columns["effect"]
    note = f"Read the column {column} as the natural log of the {measure.label}."
    if min(record["effect"] for record in given) <= 0:
        return [note]
    named_a_ratio = key(column) in (measure.lower(), key(measure.label), "estimate", "ratio")
    # Beside an interval, a plain "effect" is more often the ratio as printed.
    like_printed = "log" not in key(column) and all(record.values.get("lower", 0) > 0 for record in given)
    if not confirmed and (named_a_ratio or like_printed or contrasts.look_like_ratios(given)):
        raise Question(
            f"The column {column} should hold logs, but its values look like {measure.label}s: all are above 0, and "
            "their name, their size or how they add up says so. If they are ratios, give it the role estimate. If they "
            "really are logs, confirm it.",
            "logs",
            {"yes": "They are logs"},
        )
    return [f"{note} Every value is above 0, as plain ratios would be too: check that they are logs."]
