"""A panel's answers, and the PriorSet that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from filedrawer.measures import Array, Measure
from filedrawer.panel import part_a
from filedrawer.panel.pages import Answers, ChancePage, ComparisonPage, GridPage, TotalPage
from filedrawer.panel.priorset import BetaPriors, MissingStudies, Percentiles, PriorSet, Publication
from filedrawer.panel.questionnaire import Questionnaire


@dataclass(frozen=True, eq=False)
class Panel:
    """Arrays have an axis for experts, then one for questions. NaN is "I don't know"; 0 is an answer."""

    measure: Measure
    reference: str
    unit_variance: float
    questions: tuple[tuple[str, ...] | None, ...]
    """The treatments that each question covers; None for all the others."""
    sizes: tuple[float, ...]
    effects: tuple[float, ...]
    experts: tuple[str, ...]
    chances: Array
    """Part A, in per cent: experts, questions, sizes."""
    totals: Array
    """Part B, the stated number of missing studies: experts, questions."""
    grids: Array
    """Part B as typed: experts, questions, sizes, effects. All zero where none was given."""
    weights: Array
    """One per expert; 0 excludes."""
    cap: float | None = None
    simulated: bool = False

    @classmethod
    def of(
        cls,
        questionnaire: Questionnaire,
        by_expert: dict[str, Answers],
        *,
        weights: Sequence[float],
        unit_variance: float,
        cap: float | None,
        simulated: bool,
    ) -> "Panel":
        questions = questionnaire.questions

        def gather(kind: type[ComparisonPage], name: str, absent: Array) -> Array:
            keys = [question.key(kind.kind) for question in questions]
            given = [own[key][name] if key in own else None for own in by_expert.values() for key in keys]
            values = np.array([absent if value is None else value for value in given], dtype=float)
            return values.reshape(len(by_expert), len(questions), *absent.shape)

        return cls(
            measure=questionnaire.outcome.measure,
            reference=questions[0].reference,
            unit_variance=unit_variance,
            questions=tuple(question.treatments for question in questions),
            sizes=questionnaire.sizes,
            effects=questionnaire.effects,
            experts=tuple(by_expert),
            chances=gather(ChancePage, "chances", np.full(len(questionnaire.sizes), np.nan)),
            totals=gather(TotalPage, "total", np.array(np.nan)),
            grids=gather(GridPage, "counts", np.zeros((len(questionnaire.sizes), len(questionnaire.effects)))),
            weights=np.array(weights, dtype=float),
            cap=cap,
            simulated=simulated,
        )

    @cached_property
    def answered(self) -> Array:
        """Who counts in each Part B question: those who said zero, and those who described their studies."""
        return (self.totals == 0) | ((self.totals > 0) & (self.grids.sum(axis=(2, 3)) > 0))

    @cached_property
    def counts(self) -> Array:
        """Each grid rescaled to its expert's stated total, after any cap."""
        sums = self.grids.sum(axis=(2, 3))
        totals = np.where(self.answered, np.minimum(self.totals, self.cap or np.inf), 0)
        return self.grids * (totals / np.where(sums > 0, sums, 1))[..., None, None]

    @cached_property
    def _shares(self) -> Array:
        return (self.weights[:, None] * self.answered)[..., None, None]

    @cached_property
    def mean_counts(self) -> Array:
        return _ratio((self._shares * self.counts).sum(axis=0), self._shares.sum(axis=0))

    @cached_property
    def counts_without(self) -> Array:
        """The mean counts with each expert left out in turn."""
        weighted = self._shares * self.counts
        others = np.maximum(weighted.sum(axis=0) - weighted, 0)
        return _ratio(others, self._shares.sum(axis=0) - self._shares)

    def percentiles(self, question: int | slice, size: int) -> tuple[float, ...] | None:
        """Across experts, and across questions too if given a slice."""
        return self._percentiles(self.chances[:, question, size].T)

    def total_percentiles(self, question: int) -> tuple[float, ...] | None:
        return self._percentiles(self.totals[:, question])

    def _percentiles(self, answers: Array) -> tuple[float, ...] | None:
        weights = np.broadcast_to(self.weights, answers.shape)
        used = ~np.isnan(answers) & (weights > 0)
        return part_a.percentiles(answers[used], weights[used]) if used.any() else None

    def grid(self, question: int, counts: Array) -> MissingStudies:
        return MissingStudies(self.questions[question], self.sizes, self.effects, tuple(map(tuple, counts.tolist())))

    def missing(self, counts: Array) -> tuple[MissingStudies, ...]:
        """Entries for one grid per question.

        A question that nobody answered has none, unless the entry for all the others would then cover it.
        """
        used = self._shares.any(axis=0).ravel()
        used = used | any(answered and names is None for answered, names in zip(used, self.questions, strict=True))
        return tuple(self.grid(int(q), counts[q]) for q in np.flatnonzero(used))

    def publication(self) -> Publication | None:
        small = self.percentiles(slice(None), 0)
        large = self.percentiles(slice(None), -1)
        if not small or not large:
            return None
        entries = [(names, self.percentiles(q, 0), self.percentiles(q, -1)) for q, names in enumerate(self.questions)]
        return Publication(
            small_size=self.sizes[0],
            large_size=self.sizes[-1],
            percentiles=tuple(Percentiles(names, low, high) for names, low, high in entries if low and high),
            beta=BetaPriors(*(part_a.beta_from_quartiles(np.array(p[1:4]) / 100) for p in (small, large))),
        )

    def prior_set(self) -> PriorSet:
        return PriorSet(
            measure=self.measure,
            reference=self.reference,
            unit_variance=self.unit_variance,
            publication=self.publication(),
            missing=self.missing(self.mean_counts),
            simulated=self.simulated,
        )


def _ratio(numerator: Array, denominator: Array) -> Array:
    return np.where(denominator > 1e-12, numerator / np.maximum(denominator, 1e-12), 0)
