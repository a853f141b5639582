"""The kinds of page in a survey. Each has its question, its stored answer, and its rows in a spreadsheet."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypedDict

from filedrawer.errors import InputError
from filedrawer.names import counted
from filedrawer.panel.terms import UNKNOWN, Question, Terms

type Answers = dict[str, Any]
"""By page key, each page's `Answer`. One about a comparison may also have a "reason"."""
type SheetRow = tuple[float | None, float | None, float | None]
"""A size and an effect, where the page asks by them, and the number given. None is "I don't know"."""


@dataclass(frozen=True)
class Page:
    terms: Terms = field(compare=False, repr=False)

    kind: ClassVar[str]
    """Its key, or the start of it. Stored answers depend on this."""
    part: ClassVar[str] = "Before you start"
    is_kept: ClassVar[bool] = True
    """Whether it is saved while typing, and shown for checking."""
    follows_on: ClassVar[bool] = False
    """Whether it shares a step with the page before, so that the count of steps never changes on the way."""

    @property
    def is_comparison(self) -> bool:
        return isinstance(self, ComparisonPage)

    @property
    def key(self) -> str:
        return self.kind

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def minutes(self) -> float:
        """A rule of thumb, not a measurement."""
        return 1

    @property
    def is_asked(self) -> bool:
        """In this survey."""
        return True

    def applies(self, answers: Answers) -> bool:
        """To an expert who has given these answers."""
        return True

    def is_done(self, answers: Answers) -> bool:
        return True

    def verbatim(self) -> list[str]:
        """For the record of what was asked."""
        return []

    def in_words(self, answer: Any, answers: Answers) -> list[str]:
        return []

    def summary(self, answers: Answers) -> list[str]:
        """The answer in words, for checking."""
        if (answer := answers.get(self.key)) is None:
            return []
        reason = [f"Reason: {answer['reason']}"] if answer.get("reason") else []
        return self.in_words(answer, answers) + reason


class AboutPage(Page):
    class Answer(TypedDict):
        replies: list[str]

    kind = "about"
    title = "About you"

    @property
    def minutes(self) -> float:
        return 0.3 * len(self.terms.background)

    @property
    def is_asked(self) -> bool:
        return bool(self.terms.background)

    def verbatim(self) -> list[str]:
        return list(self.terms.background)

    def in_words(self, answer: Answer, answers: Answers) -> list[str]:
        pairs = zip(self.terms.background, answer["replies"], strict=False)
        return [f"{asked} {reply or '(no answer)'}" for asked, reply in pairs]


class PracticePage(Page):
    kind = "practice"
    title = "A practice question"
    is_kept = False


@dataclass(frozen=True)
class ComparisonPage(Page):
    """It asks for numbers about one comparison. "I don't know" is always an answer."""

    question: Question

    word: ClassVar[str]
    """What a spreadsheet's column "question" calls it."""
    by_size: ClassVar[bool] = False
    by_effect: ClassVar[bool] = False
    in_per_cent: ClassVar[bool] = False
    shows_evidence: ClassVar[bool] = False
    feedback_is: ClassVar[str] = "median"

    @property
    def key(self) -> str:
        return self.question.key(self.kind)

    @property
    def title(self) -> str:
        return self.question.title

    @property
    def compared(self) -> str:
        subject = self.question.subject if self.question.single else "such a treatment"
        return f"{subject} with {self.question.reference}"

    @property
    def asks(self) -> str:
        """The question, word for word."""
        raise NotImplementedError

    def is_done(self, answers: Answers) -> bool:
        return self.key in answers

    def verbatim(self) -> list[str]:
        options: list[str] = []
        if self.by_size:
            options += map(self.terms.size_label, self.terms.sizes)
        if self.by_effect:
            options += [self.terms.effect_label(self.question, effect) for effect in self.terms.effects]
        parts = [f"{self.title}.", self.question.scope, self.asks, f"({'; '.join(options)})" if options else ""]
        return [" ".join(filter(None, parts))]

    def sheet_rows(self, answer: Any) -> Iterator[SheetRow]:
        raise NotImplementedError

    def read_row(self, answers: Answers, size: int, effect: int, number: float | None) -> None:
        """Puts one row of a spreadsheet into an expert's answers. The size and effect are indices."""
        raise NotImplementedError

    def after_reading(self, answers: Answers) -> None:
        """Once all of an expert's rows are in. Raises InputError if they make no whole answer."""

    def check_adds_up(self, answers: Answers) -> None:
        """Raises InputError if the answer would have to be rescaled."""


class ChancePage(ComparisonPage):
    class Answer(TypedDict):
        chances: list[float | None]
        """In per cent, by size."""

    kind = "a"
    part = "Part A: the chance of publication"
    word = "chance"
    by_size = True
    in_per_cent = True

    @property
    def is_asked(self) -> bool:
        return self.terms.part_a

    @property
    def minutes(self) -> float:
        return 0.15 * len(self.terms.sizes)

    @property
    def asks(self) -> str:
        return (
            f"Think of a finished study that compared {self.compared}. What is the chance that its result for "
            f"{self.terms.outcome.name} was published?"
        )

    def in_words(self, answer: Answer, answers: Answers) -> list[str]:
        if all(chance is None for chance in answer["chances"]):
            return [UNKNOWN]
        return [
            f"{self.terms.size_label(size)}: {UNKNOWN if chance is None else f'{chance:g}%'}"
            for size, chance in zip(self.terms.sizes, answer["chances"], strict=True)
        ]

    def sheet_rows(self, answer: Answer) -> Iterator[SheetRow]:
        for size, chance in zip(self.terms.sizes, answer["chances"], strict=True):
            yield size, None, chance

    def read_row(self, answers: Answers, size: int, effect: int, number: float | None) -> None:
        answers.setdefault(self.key, {"chances": [None for _ in self.terms.sizes]})["chances"][size] = number


class TotalPage(ComparisonPage):
    class Answer(TypedDict):
        total: float | None

    kind = "b"
    part = "Part B: unpublished studies"
    word = "total"
    minutes = 0.75
    shows_evidence = True

    @property
    def is_asked(self) -> bool:
        return self.question.part_b

    @property
    def asks(self) -> str:
        return (
            f"How many finished studies that compared {self.compared} do you think never published their result for "
            f"{self.terms.outcome.name}?"
        )

    def in_words(self, answer: Answer, answers: Answers) -> list[str]:
        return [UNKNOWN if answer["total"] is None else counted(answer["total"], "missing study", "missing studies")]

    def sheet_rows(self, answer: Answer) -> Iterator[SheetRow]:
        yield None, None, answer["total"]

    def read_row(self, answers: Answers, size: int, effect: int, number: float | None) -> None:
        answers[self.key] = {"total": number}


class GridPage(ComparisonPage):
    class Answer(TypedDict):
        counts: list[list[float]] | None
        """A row per size and a column per effect."""
        total: float | None
        """The expert's total when the counts were checked against it."""

    kind = "g"
    part = "Part B: their sizes and results"
    asks = "How large were those studies, and what did they find?"
    word = "count"
    by_size = True
    by_effect = True
    follows_on = True
    feedback_is = "average"

    @property
    def is_asked(self) -> bool:
        return self.question.part_b

    @property
    def minutes(self) -> float:
        return 0.5 + 0.05 * len(self.terms.sizes) * len(self.terms.effects)

    def stated_total(self, answers: Answers) -> float | None:
        return answers.get(self.question.key(TotalPage.kind), {}).get("total")

    def applies(self, answers: Answers) -> bool:
        return bool(self.stated_total(answers))

    def is_done(self, answers: Answers) -> bool:
        return self.key in answers and answers[self.key]["total"] == self.stated_total(answers)

    def in_words(self, answer: Answer, answers: Answers) -> list[str]:
        if not answer["counts"]:
            return [UNKNOWN]
        return [self.terms.restate(self.question, answer["counts"], self.stated_total(answers))]

    def sheet_rows(self, answer: Answer) -> Iterator[SheetRow]:
        for size, counts in zip(self.terms.sizes, answer["counts"] or (), strict=False):
            for effect, count in zip(self.terms.effects, counts, strict=True):
                if count:
                    yield size, effect, count

    def read_row(self, answers: Answers, size: int, effect: int, number: float | None) -> None:
        """A grid from an earlier round is replaced whole. Only one begun in this sheet has no total yet."""
        if self.key not in answers or "total" in answers[self.key]:
            answers[self.key] = {"counts": [[0.0 for _ in self.terms.effects] for _ in self.terms.sizes]}
        answers[self.key]["counts"][size][effect] = number or 0.0

    def after_reading(self, answers: Answers) -> None:
        grid = answers.get(self.key)
        if not grid or "total" in grid:
            return
        grid["total"] = self.stated_total(answers)
        if not any(map(any, grid["counts"])):
            grid["counts"] = None
        elif not grid["total"]:
            raise InputError("there are counts, so give a total above 0")

    def check_adds_up(self, answers: Answers) -> None:
        counts = answers.get(self.key, {}).get("counts")
        total = self.stated_total(answers)
        if counts and total and not math.isclose(placed := sum(map(sum, counts)), total, rel_tol=1e-3):
            raise InputError(
                f"the counts add up to {placed:g}, but the total is {total:g}. Correct one, or choose to rescale them"
            )


OPENING: tuple[type[Page], ...] = (AboutPage, PracticePage)
PARTS: tuple[tuple[type[ComparisonPage], ...], ...] = ((ChancePage,), (TotalPage, GridPage))
"""Each part's pages are asked for one comparison after another, before the next part begins."""
