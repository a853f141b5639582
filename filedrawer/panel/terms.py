"""What a survey asks about, and the words in which every page says it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from filedrawer.measures import Outcome, short
from filedrawer.names import counted, listed

UNKNOWN = "I don't know"


@dataclass(frozen=True)
class Question:
    number: int
    treatments: tuple[str, ...] | None
    covers: tuple[str, ...]
    reference: str
    part_b: bool

    @property
    def single(self) -> bool:
        return self.treatments is not None and len(self.treatments) == 1

    @property
    def subject(self) -> str:
        """What sentences call the treatment."""
        return self.covers[0] if self.single else "the treatment"

    @property
    def title(self) -> str:
        names = listed(self.treatments, "or", most=2) if self.treatments else "Any other treatment"
        return f"{names} compared with {self.reference}"

    @property
    def scope(self) -> str:
        if self.single:
            return ""
        names = listed(self.covers) if self.treatments else f"any other treatment, such as {listed(self.covers, 'or')}"
        return f"This covers {names}. Answer for one typical treatment, not for all together."

    def key(self, kind: str) -> str:
        return f"{kind}{self.number}"


@dataclass(frozen=True)
class Terms:
    outcome: Outcome
    part_a: bool
    background: tuple[str, ...]
    sizes: tuple[float, ...]
    effects: tuple[float, ...]
    """As people read them."""

    def size_label(self, size: float) -> str:
        return f"{size:,.0f} patients"

    def effect_label(self, question: Question, effect: float) -> str:
        return self.outcome.describe(effect, question.subject, question.reference)

    def restate(self, question: Question, counts: Sequence[Sequence[float]], total: float | None = None) -> str:
        """A grid in one sentence, rescaled to `total` if that is given."""
        measure = self.outcome.measure
        grid = np.array(counts, dtype=float)
        if not grid.sum():
            return "No studies placed yet."
        grid *= (total or grid.sum()) / grid.sum()
        patients = self.sizes @ grid
        mean = float(measure.to_read(patients @ measure.to_analysis(self.effects) / patients.sum()))
        average = float(short(mean, 3 if measure.is_ratio else 2))
        if measure.is_ratio and average > 0.1:
            average = round(average, 2)
        return (
            f"{counted(grid.sum(), 'missing study', 'missing studies')}, about {float(short(patients.sum(), 2)):,.0f} "
            f"patients, average {self.effect_label(question, average)}."
        )
