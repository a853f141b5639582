"""A survey's pages, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from filedrawer.measures import Better, Measure, Outcome, short
from filedrawer.panel.pages import OPENING, PARTS, Answers, ComparisonPage, Page
from filedrawer.panel.terms import Question, Terms

DEFAULT_SIZES = (100, 200, 300, 400, 500, 625)


def default_effects(measure: Measure, better: Better, sd: float | None) -> list[float]:
    """Bryant's HR 1 to 0.5, or its like: from no effect to a large benefit."""
    if measure.is_ratio:
        return [1, 0.9, 0.8, 0.7, 0.6, 0.5] if better is Better.LOWER else [1, 1.1, 1.25, 1.4, 1.7, 2]
    scale = float(short(sd, 1)) if measure is Measure.MD and sd else 1
    return [float(short(better.sign * scale * step / 10)) for step in range(6)]


@dataclass(frozen=True)
class Questionnaire(Terms):
    questions: tuple[Question, ...]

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
        questions = []
        for number, comparison in enumerate(comparisons, 1):
            own = tuple(comparison["treatments"]) if comparison["treatments"] else None
            questions.append(Question(number, own, own or rest, reference, comparison["part_b"]))
        return cls(outcome, part_a, tuple(background), tuple(sizes), tuple(effects), tuple(questions))

    @cached_property
    def comparison_pages(self) -> tuple[ComparisonPage, ...]:
        pages = [kind(self, question) for part in PARTS for question in self.questions for kind in part]
        return tuple(page for page in pages if page.is_asked)

    @cached_property
    def pages(self) -> tuple[Page, ...]:
        opening = [kind(self) for kind in OPENING]
        return (*(page for page in opening if page.is_asked), *self.comparison_pages)

    @property
    def minutes(self) -> float:
        return 1 + sum(page.minutes for page in self.pages)

    def route(self, answers: Answers) -> list[Page]:
        """The pages that apply to an expert who has given these answers."""
        return [page for page in self.pages if page.applies(answers)]

    def summaries(self, answers: Answers) -> list[tuple[Page, list[str]]]:
        """Each answer that was given, in words."""
        return [(page, lines) for page in self.route(answers) if (lines := page.summary(answers))]

    def verbatim(self) -> list[str]:
        return [text for page in self.pages for text in page.verbatim()]
