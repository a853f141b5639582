"""Columns: the role of each column of a sheet, and whether those roles are enough to read it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from filedrawer.errors import InputError
from filedrawer.measures import Measure
from filedrawer.names import listed
from filedrawer.studies import headings
from filedrawer.studies.mapping import UnclearColumns, column_name
from filedrawer.studies.roles import (
    COMPARATOR,
    OF_A_STUDY,
    OF_AN_EFFECT,
    PARTS,
    ROLES,
    SHAPES,
    Shape,
    Side,
    Slot,
    label_of,
    name_of,
)

_EFFECTS = {"effect", "estimate"}
_CONTROL_NAMES = {"placebo": "Placebo", "plac": "Placebo", "pbo": "Placebo", "sham": "Sham"}


@dataclass(frozen=True)
class Columns:
    header: tuple[str, ...]
    slots: dict[Slot, int]
    """Each column that has a role, by its index."""
    doubts: dict[Slot, str] = field(default_factory=dict)
    """Why the analyst must confirm a role that was guessed."""
    notes: tuple[str, ...] = ()
    row_per_study: bool = False
    """Whether no study has two rows."""

    @cached_property
    def form(self) -> Literal["arms", "pairs", "wide"]:
        """Whether a row is one arm, a treatment and its comparator, or a study's numbered arms."""
        sides = {side for _, side in self.slots}
        if any(isinstance(side, int) for side in sides):
            return "wide"
        own = self.roles("")
        unnamed = own & _EFFECTS and (self.row_per_study or not own & {"treatment", "treatment_id"})
        return "pairs" if COMPARATOR in sides or "comparator" in own or unnamed else "arms"

    @cached_property
    def sides(self) -> list[Side]:
        if self.form == "wide":
            return [*sorted({side for _, side in self.slots if isinstance(side, int)})]
        return [""] if self.form == "arms" else ["", COMPARATOR]

    def roles(self, side: Side) -> set[str]:
        """With a cell of several values counted as its parts."""
        return {part for role, own in self.slots if own == side for part in PARTS.get(role, [role])}

    @cached_property
    def has_effects(self) -> bool:
        return any(self.roles(side) & _EFFECTS for side in self.sides)

    def of_arm(self, side: Side) -> dict[str, str]:
        """For an arm's own numbers: the role that each is read from, of this side or else of the whole row."""
        own = self.roles(side)
        if self.has_effects and side != COMPARATOR:
            own -= {"lower", "upper"} | ({"se"} if self.form == "pairs" else set())
        found = {role: role for role in own | (self.roles("") & {"follow_up"})}
        return {"mean_se": "se"} | found if "se" in own else found

    def lacks(self, shape: Shape) -> list[Slot]:
        """The fewest further columns that would give this shape."""
        if shape.given == "contrasts":
            have = {side: self.roles(side) for side in self.sides[1:2] if self.form == "wide"} or {"": self.roles("")}
        else:
            have = {side: set(self.of_arm(side)) for side in self.sides[:2]}
        gaps = ([[(r, side) for r in needs if r not in own] for needs in shape.needs] for side, own in have.items())
        return [slot for each in gaps for slot in min(each, key=len)]

    def _possible(self, measure: Measure) -> dict[str, Shape]:
        other_forms = ("base-rows",) if self.form == "pairs" else ("contrasts", "intervals")
        return {name: shape for name, shape in SHAPES.items() if measure in shape.measures and name not in other_forms}

    def is_complete(self, measure: Measure) -> bool:
        return any(not self.lacks(shape) for shape in self._possible(measure).values())

    def shapes(self, measure: Measure, preferred: str) -> dict[str, Shape]:
        """Those that the columns can give, in the order that they are tried. Raises InputError if there is none."""
        possible = self._possible(measure)
        if preferred and preferred not in SHAPES:
            raise InputError(f"There is no layout called {preferred}. Choose {listed(SHAPES, 'or')}.")
        found = {name: shape for name, shape in possible.items() if not self.lacks(shape)}
        if misnamed := self._other_measure(measure):
            found = {name: shape for name, shape in found.items() if shape.given != "contrasts"}
            if not found:
                article = "an" if measure is Measure.OR else "a"
                raise InputError(
                    f"The column {misnamed} is not {article} {measure.label}. Change the measure or the file."
                )
        problems = [*self._unnamed(), *self._surplus(), *self.doubts.values()]
        if preferred and preferred not in found:
            problems.append(self._why_not(preferred, measure))
        elif not found:
            problems.append(self._why_none(possible, measure))
        if problems:
            raise UnclearColumns(*dict.fromkeys(problems))

        def order(name: str) -> tuple[bool, bool]:
            # A published hazard ratio uses the times of events, which counts do not have.
            return name != preferred, measure is Measure.HR and found[name].given != "contrasts"

        return {name: found[name] for name in sorted(found, key=order)}

    def _other_measure(self, measure: Measure) -> str:
        """A heading such as "OR" in a review of hazard ratios."""
        for (role, _), index in self.slots.items():
            named = headings.measures_named(self.header[index])
            if role in (*_EFFECTS, "estimate_and_interval") and named and measure not in named:
                return self.header[index]
        return ""

    def _unnamed(self) -> list[str]:
        own = self.roles("")
        missing: list[Slot] = []
        if self.form == "arms" and not own & {"study", "study_id"}:
            missing.append(("study", ""))
        if self.form == "arms" and not own & {"treatment", "treatment_id"}:
            missing.append(("treatment", ""))
        if self.form == "wide" and len(self.sides) < 2:
            return ["Only one numbered arm has columns. Say which columns are the other arm's."]
        return [f"No column is known to hold: {_listed(missing)}."] if missing else []

    def _surplus(self) -> list[str]:
        given = Counter((part, side) for role, side in self.slots for part in PARTS.get(role, [role]))
        problems = [
            f"Two columns hold {label_of(slot)}. Keep one." for slot, n in given.items() if n > 1 and slot[0] in ROLES
        ]
        shared = (*OF_A_STUDY, "follow_up")
        if self.form == "wide" and (
            loose := [s for s in self.slots if not isinstance(s[1], int) and s[0] not in shared]
        ):
            problems.append(f"Other columns belong to numbered arms, so say which arm has: {_listed(loose)}.")
        if odd := [(role, side) for role, side in self.slots if side == COMPARATOR and role in (*_EFFECTS, "variance")]:
            problems.append(f"An effect belongs to the comparison, and not to one arm: {_listed(odd)}.")
        return problems

    def _why_not(self, name: str, measure: Measure) -> str:
        shape = SHAPES[name]
        if measure not in shape.measures:
            return f"The layout {name} gives {listed(shape.measures, 'or')}, not {measure}. Change one of them."
        if lacking := self.lacks(shape):
            return f"For {shape.label}, no column is known to hold: {_listed(lacking)}."
        return f"The layout {name} {'has no' if self.form == 'pairs' else 'needs a'} column for the comparator."

    def _why_none(self, possible: dict[str, Shape], measure: Measure) -> str:
        def distance(name: str) -> tuple[bool, int]:
            """One whose columns have been begun is nearest. Otherwise it is the first."""
            wanted = {role for needs in possible[name].needs for role in needs} - {"n", "follow_up"}
            begun = any(wanted & self.roles(side) for side in self.sides)
            return (False, len(self.lacks(possible[name]))) if begun else (True, 0)

        nearest = min(sorted(possible, key=lambda name: measure is Measure.HR and name == "rates"), key=distance)
        text = self._why_not(nearest, measure)
        for shape in SHAPES.values():
            if measure not in shape.measures and not self.lacks(shape):
                gives = f"The file holds {shape.label}, which give {listed(shape.measures, 'or')}, not {measure}."
                return f"{gives} Change the effect measure, or add what is missing. {text}"
        return text

    def default_name(self, side: Side) -> str:
        """For an arm with no column of names. Numbers alone do not say which arm is the control."""
        own = [
            self.header[index]
            for (role, whose), index in self.slots.items()
            if whose == side and role not in OF_A_STUDY
        ]
        own = [heading for heading in own if (found := headings.parse(heading)) and found.role not in OF_AN_EFFECT]
        labels = {found.label for heading in own if (found := headings.parse(heading))}
        label = labels.pop() if len(labels) == 1 else ""
        if side == COMPARATOR or label == COMPARATOR:
            said = [
                _CONTROL_NAMES[word] for heading in own for word in headings.words(heading) if word in _CONTROL_NAMES
            ]
            if said or label in ("", COMPARATOR) or label.isdecimal():
                return next(iter(said), "Control")
        if label == headings.TREATED or (side == "" and (not label or label.isdecimal())):
            return "Experimental"
        return f"Arm {label or side}" if not label or label.isdecimal() else headings.spelt(label, own[0])

    def by_role(self) -> dict[str, str]:
        """As a Mapping's columns."""
        return {name_of(slot): column_name(self.header, index) for slot, index in self.in_order}

    @property
    def in_order(self) -> list[tuple[Slot, int]]:
        return sorted(self.slots.items(), key=lambda item: item[1])

    @cached_property
    def others(self) -> dict[str, int]:
        """Each column that has a heading and no result or name. A heading that recurs is told apart by its place."""
        used = {index for (role, _), index in self.slots.items() if role != "year"}
        found: dict[str, int] = {}
        for index, name in enumerate(self.header):
            if name and index not in used:
                found[f"{name} (column {index + 1})" if name in found else name] = index
        return found


def _listed(slots: Sequence[Slot]) -> str:
    return "; ".join(f"{label_of(slot)} [{name_of(slot)}]" for slot in slots)
