"""The survey's pages and their wording.

Answers are stored by page key. For comparison 1: "a1" is {"chances": [per cent or null, by size]}, "b1" is
{"total": number or null}, and "g1" is {"counts": sizes by effects or null, "total": the total it was checked against}.
Each may have a "reason".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from filedrawer.measures import Better, Measure, Outcome, short
from filedrawer.names import counted, listed

type Answers = dict[str, dict[str, Any]]

DEFAULT_SIZES = (100, 200, 300, 400, 500, 625)
UNKNOWN = "I don't know"


def default_effects(measure: Measure, better: Better, sd: float | None) -> list[float]:
    """Bryant's HR 1 to 0.5, or its like: from no effect to a large benefit."""
    if measure.is_ratio:
        return [1, 0.9, 0.8, 0.7, 0.6, 0.5] if better is Better.LOWER else [1, 1.1, 1.25, 1.4, 1.7, 2]
    scale = float(short(sd, 1)) if measure is Measure.MD and sd else 1
    return [float(short(better.sign * scale * step / 10)) for step in range(6)]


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
        names = listed(self.covers) if self.treatments else f"any other treatment, such as {listed(self.covers, 'or')}"
        return f"This covers {names}. Answer for one typical treatment, not for all together." * (not self.single)

    def key(self, kind: str) -> str:
        return f"{kind}{self.number}"


@dataclass(frozen=True)
class Page:
    kind: str
    """"about", "practice", "a" for Part A, "b" for Part B's total, or "g" for its grid."""
    question: Question | None = None

    @property
    def key(self) -> str:
        return self.question.key(self.kind) if self.question else self.kind

    @property
    def title(self) -> str:
        return (
            self.question.title
            if self.question
            else {"about": "About you", "practice": "A practice question"}[self.kind]
        )

    @property
    def part(self) -> str:
        parts = {"a": "Part A: the chance of publication", "b": "Part B: unpublished studies"}
        return parts.get(self.kind, "Part B: their sizes and results" if self.question else "Before you start")


@dataclass(frozen=True)
class Questionnaire:
    outcome: Outcome
    questions: tuple[Question, ...]
    part_a: bool
    background: tuple[str, ...]
    sizes: tuple[float, ...]
    effects: tuple[float, ...]

    @classmethod
    def of(
        cls,
        *,
        outcome: Outcome,
        reference: str,
        others: Sequence[str],
        comparisons: Sequence[dict[str, Any]],
        part_a: bool,
        background: Sequence[str],
        sizes: Sequence[float],
        effects: Sequence[float],
    ) -> Self:
        named = {name for comparison in comparisons for name in comparison["treatments"] or ()}
        rest = tuple(name for name in others if name not in named)
        questions = [
            Question(i, own, own or rest, reference, comparison["part_b"])
            for i, comparison in enumerate(comparisons, 1)
            for own in [tuple(comparison["treatments"] or ()) or None]
        ]
        return cls(outcome, tuple(questions), part_a, tuple(background), tuple(sizes), tuple(effects))

    @cached_property
    def pages(self) -> tuple[Page, ...]:
        pages = [*[Page("about")] * bool(self.background), Page("practice")]
        pages += [Page("a", question) for question in self.questions if self.part_a]
        return (*pages, *(Page(kind, question) for question in self.questions if question.part_b for kind in "bg"))

    @property
    def minutes(self) -> float:
        """A rule of thumb, not a measurement."""
        each = {
            "about": 0.3 * len(self.background),
            "practice": 1,
            "a": 0.15 * len(self.sizes),
            "b": 0.75,
            "g": 0.5 + 0.05 * len(self.sizes) * len(self.effects),
        }
        return 1 + sum(each[page.kind] for page in self.pages)

    def route(self, answers: Answers) -> list[Page]:
        """Without the grids of comparisons in which the expert sees no missing study."""
        return [page for page in self.pages if page.kind != "g" or total_for(page, answers)]

    def asks(self, page: Page) -> str:
        """The question, word for word."""
        assert page.question
        subject = page.question.subject if page.question.single else "such a treatment"
        compares = f"{subject} with {page.question.reference}"
        return {
            "a": f"Think of a finished study that compared {compares}. What is the chance that its result for "
            f"{self.outcome.name} was published?",
            "b": f"How many finished studies that compared {compares} do you think never published their result for "
            f"{self.outcome.name}?",
            "g": "How large were those studies, and what did they find?",
        }[page.kind]

    def size_label(self, size: float) -> str:
        return f"{size:,.0f} patients"

    def effect_label(self, question: Question, effect: float) -> str:
        return self.outcome.describe(effect, question.subject, question.reference)

    def verbatim(self) -> list[str]:
        texts = list(self.background)
        for page in self.pages:
            if question := page.question:
                options = [*map(self.size_label, self.sizes)] * (page.kind != "b")
                options += [self.effect_label(question, effect) for effect in self.effects] * (page.kind == "g")
                parts = [
                    f"{question.title}.",
                    question.scope,
                    self.asks(page),
                    f"({'; '.join(options)})" * bool(options),
                ]
                texts.append(" ".join(filter(None, parts)))
        return texts

    def restate(self, question: Question, counts: Sequence[Sequence[float]], total: float | None = None) -> str:
        """A grid in one sentence, rescaled to `total` if that is given."""
        grid, measure = np.array(counts, dtype=float), self.outcome.measure
        if not grid.sum():
            return "No studies placed yet."
        grid *= (total or grid.sum()) / grid.sum()
        patients = self.sizes @ grid
        average = float(
            short(
                float(measure.to_read(patients @ measure.to_analysis(self.effects) / patients.sum())),
                3 if measure.is_ratio else 2,
            )
        )
        average = round(average, 2) if measure.is_ratio and average > 0.1 else average
        return (
            f"{counted(grid.sum(), 'missing study', 'missing studies')}, about {float(short(patients.sum(), 2)):,.0f} "
            f"patients, average {self.effect_label(question, average)}."
        )

    def summarise(self, page: Page, answers: Answers) -> list[str]:
        """An answer in words, for checking."""
        value = answers.get(page.key)
        if value is None:
            return []
        match page.kind:
            case "a":
                chances = [UNKNOWN if chance is None else f"{chance:g}%" for chance in value["chances"]]
                lines = [f"{self.size_label(size)}: {chance}" for size, chance in zip(self.sizes, chances, strict=True)]
                lines = [UNKNOWN] if set(chances) == {UNKNOWN} else lines
            case "b":
                lines = [
                    UNKNOWN if value["total"] is None else counted(value["total"], "missing study", "missing studies")
                ]
            case "g" if page.question and value["counts"]:
                lines = [self.restate(page.question, value["counts"], total_for(page, answers))]
            case "g":
                lines = [UNKNOWN]
            case _:
                lines = [
                    f"{ask} {reply or '(no answer)'}"
                    for ask, reply in zip(self.background, value.get("replies", ()), strict=False)
                ]
        return [*lines, *[f"Reason: {value.get('reason')}"] * bool(value.get("reason"))]


def total_for(page: Page, answers: Answers) -> float | None:
    """The number of missing studies stated for the page's comparison."""
    return answers.get(page.question.key("b"), {}).get("total") if page.question else None
