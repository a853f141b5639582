"""What one heading says of its column: a role, and whose it is."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from filedrawer.measures import Measure
from filedrawer.studies import layouts
from filedrawer.studies.roles import COMPARATOR, OF_A_STUDY

TREATED = "treated"
UNSURE = 10
"""A tier from this on marks a name that only suggests its role."""

_NAMES = {
    name: (role, tier)
    for role, tiers in layouts.USUAL_NAMES.items()
    for tier, names in enumerate(tiers)
    for name in names.split()
} | {name: (role, UNSURE) for role, names in layouts.OUTCOME_NAMES.items() for name in names.split()}
_SIDES = dict.fromkeys(layouts.TREATED.split(), TREATED) | dict.fromkeys(layouts.CONTROLS.split(), COMPARATOR)
_FILLERS = set(layouts.FILLERS.split())
_BACKGROUND = {*layouts.BACKGROUND.split(), *layouts.TIMES.split()}
_NOT_A_RESULT = _BACKGROUND - set(layouts.TIMES.split())
_INTERVALS = ("lower", "upper", "interval", "estimate_and_interval")
_LEVEL = re.compile(r"(?<![\d.,])(?:([5-9]\d(?:[.,]\d+)?)\s*%|(80|90|95|99)(?!\d))")
_GLUED = re.compile(r"(n|e|r|x|m|sd|mean|events?)([ect])")
_BRACKETS = re.compile(r"\((?!%\))[^()]*\)|\[[^\[\]]*\]")


@dataclass(frozen=True)
class Heading:
    role: str
    tier: int
    label: str = ""
    """Whose it is: TREATED, COMPARATOR, an arm's number, or any other words, such as "aspirin" or "change"."""
    level: float | None = None
    """Of an interval, in per cent."""


def key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold().replace("%", "pct"))


def words(heading: str) -> list[str]:
    text = re.sub(r"(?i)\bno(\.|[\s_]+of\b)|#", " number ", heading).replace("%", " pct ")
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())


def label_of(heading: str) -> str:
    """Of a heading that names only an arm."""
    return _label([word for word in words(heading) if word not in _FILLERS])[0]


def spelt(label: str, heading: str) -> str:
    """A label as its heading has it, such as "Low-dose ASA"."""
    found = re.search(r".*?".join(map(re.escape, label.split())), heading, re.IGNORECASE)
    return found[0] if found else label


def is_background(heading: str) -> bool:
    return bool(_BACKGROUND.intersection(words(heading)))


def is_not_events(heading: str) -> bool:
    return bool(set(layouts.NOT_EVENTS.split()).intersection(words(heading))) and "per arm" not in heading.lower()


def is_of_another_time(heading: str) -> bool:
    """Such as "Baseline", or anything else that is no result."""
    return bool(_NOT_A_RESULT.intersection(words(heading)))


def measures_named(heading: str) -> set[Measure]:
    """Those that an effect with this heading could be. Empty if it does not say."""
    names = layouts.NAMES_A_MEASURE
    found = {names[word] for word in (key(heading), *words(heading)) if word in names}
    spelt_out = [name for name in names if len(name) > 8 and name in key(heading)]
    found |= {names[max(spelt_out, key=len)]} if spelt_out else set()
    return found | {Measure.IRR} if "rr" in words(heading) else found


def without_sides(heading: str) -> set[str]:
    return {word for word in words(heading) if word not in _SIDES and word not in _FILLERS}


def is_known(heading: str) -> bool:
    """For finding the row of headings."""
    found = parse(heading)
    in_a_layout = any(key(heading) in layout.names for layout in layouts.LAYOUTS)
    return in_a_layout or bool(found and (found.tier < UNSURE or found.role not in ("study", "treatment")))


@lru_cache(2048)
def parse(heading: str) -> Heading | None:
    if len(heading) > 200:
        return None
    if stated := _LEVEL.search(heading):
        found = _parse(heading[: stated.start()] + " " + heading[stated.end() :])
        if found and found.role in _INTERVALS:
            return replace(found, level=float((stated[1] or stated[2]).replace(",", ".")))
    found = _parse(heading)
    return None if found and found.role in ("events", "events_of_n") and is_not_events(heading) else found


def _parse(heading: str) -> Heading | None:
    """Brackets may say whose a column is, as in "Events (control)", or only give units."""
    whole = _from_words(words(heading))
    if whole and whole.tier < UNSURE:
        return whole
    bare = _from_words(words(_BRACKETS.sub(" ", heading)))
    if not bare or (whole and bare.tier >= UNSURE and whole.role == bare.role):
        return whole
    inside = " ".join(_BRACKETS.findall(heading))
    if bare.role not in ("follow_up", "exposure", *OF_A_STUDY) and _NOT_A_RESULT.intersection(words(inside)):
        return None
    return replace(bare, tier=bare.tier + 1) if inside else bare


def _named(parts: list[str]) -> Heading | None:
    """All of these words, as one name."""
    name = "".join(parts)
    if name not in _NAMES and len(parts) > 1 and _NAMES.get("".join(parts[:-1]), "?")[0] == "estimate":
        if parts[-1] == "ci":
            return Heading("estimate_and_interval", 0)
        if _NAMES.get(parts[-1], "?")[0] in ("lower", "upper"):
            return Heading(*_NAMES[parts[-1]])
    if name not in _NAMES or (name == "na" and len(parts) > 1):
        return None
    role, tier = _NAMES[name]
    return Heading("treatment", tier, COMPARATOR) if role == COMPARATOR else Heading(role, tier)


def _from_words(given: list[str]) -> Heading | None:
    if found := _named(given):
        return found
    if glued := _GLUED.fullmatch("".join(given)):
        return Heading(_NAMES[glued[1]][0], 1, _SIDES[glued[2]])
    parts = [word for word in given if word not in _FILLERS]
    if found := _named(parts):
        return replace(found, tier=found.tier + 1)
    if parts != given and (not parts or _is_an_arm(parts)) and {"arm", "group"} & set(given):
        return Heading("treatment", 3, _label(parts)[0])
    if "number" in given and "with" in given:
        after = given[given.index("with") + 1 :]
        label = _label([word for word in parts if word in _SIDES and (word not in after or word in given[-2:])])[0]
        return None if _NOT_A_RESULT.intersection(after) else Heading("events", UNSURE, label)
    if not parts and "number" in given:
        return Heading("n", UNSURE)

    # Otherwise the name is some run of the words, and the rest say whose it is.
    readings = []
    for start in range(len(parts)):
        for stop in range(start + 1, min(len(parts), start + 5) + 1):
            rest = parts[:start] + parts[stop:]
            own = parts[start:stop]
            found = Heading("treatment", 1) if own in (["name"], ["label"]) and _is_an_arm(rest) else _named(own)
            if found and rest and (reading := _with_label(found, rest)):
                is_name = reading.role in ("study", "treatment")
                readings.append(((not _is_an_arm(rest), is_name, start - stop, reading.tier), reading))
    return min(readings, key=lambda reading: reading[0])[1] if readings else None


def _is_an_arm(rest: list[str]) -> bool:
    """Whether these words name an arm and say nothing else."""
    return all(word in _SIDES or _is_arm_number(word) or word in ("a", "b", "d") for word in rest)


def _is_arm_number(word: str) -> bool:
    return word.isdecimal() and len(word) < 3 and int(word) <= 20


def _label(rest: list[str]) -> tuple[str, bool]:
    """And whether any words are left over."""
    if len(rest) == 1 and rest[0] in ("a", "b", "d"):
        return str(" ab d".index(rest[0])), False
    sides = {_SIDES[word] for word in rest if word in _SIDES}
    numbers = list(filter(_is_arm_number, rest))
    if len(numbers) == 1 and COMPARATOR not in sides and _is_an_arm(rest):
        return str(int(numbers[0])), False
    if len(sides) == 1:
        return sides.pop(), any(word not in _SIDES for word in rest)
    return " ".join(rest), bool(rest)


def _with_label(found: Heading, rest: list[str]) -> Heading | None:
    label, left_over = _label(rest)
    if found.role in OF_A_STUDY:
        return Heading("study", UNSURE) if found.role == "study" and not _is_an_arm(rest) else None
    if found.role not in ("follow_up", "exposure") and _NOT_A_RESULT.intersection(rest):
        return None
    if found.label:
        # As in "control events", where the other word is the name.
        return Heading("treatment", UNSURE, COMPARATOR) if not _is_an_arm(rest) else None
    return Heading(found.role, found.tier + UNSURE * left_over, label)
