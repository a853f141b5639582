"""Which results lead, and whether the conclusions survive adjustment."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from filedrawer.analysing.plan import Analysis
from filedrawer.models.result import Fit
from filedrawer.panel.part_a import HEADLINE_SCENARIO


def far_apart(first: Fit, second: Fit) -> list[str]:
    """The treatments for which one fit's estimate lies outside the other's 95% interval."""
    return [
        name
        for name, a in first.effects.items()
        if not (a.lower <= (b := second.effects[name]).median <= a.upper and b.lower <= a.median <= b.upper)
    ]


def changed(before: Fit, after: Fit) -> list[str]:
    """The treatments whose interval moves onto, off or across no effect."""
    return [name for name, effect in before.effects.items() if effect.side != after.effects[name].side]


@dataclass(frozen=True, eq=False)
class Verdict:
    """An unreliable or uninformed fit is never a headline."""

    analysis: Analysis

    def _reliable(self, model: str, scenario: str | None = None) -> Fit | None:
        fit = self.analysis.get(model, scenario)
        return fit if fit and fit.reliable and fit.informed else None

    @cached_property
    def unadjusted(self) -> Fit | None:
        return self._reliable("standard")

    @cached_property
    def part_a(self) -> Fit | None:
        return self._reliable("copas", HEADLINE_SCENARIO)

    @cached_property
    def part_b(self) -> Fit | None:
        return self._reliable("missing-studies") or self._reliable("conflated-prior")

    @cached_property
    def methods(self) -> list[Fit]:
        """One result for each way of adjusting."""
        others = self._reliable("logistic-selection"), self._reliable("regression", "smallest-se")
        return list(filter(None, [self.part_b, self.part_a, *others]))

    @cached_property
    def adjusted(self) -> list[Fit]:
        """Those shown beside the unadjusted result: the two that rest on the panel, where there is one."""
        return self.methods[:2]

    @cached_property
    def headlines(self) -> list[Fit]:
        return list(filter(None, [self.unadjusted, *self.adjusted]))

    @cached_property
    def disagreement(self) -> tuple[Fit, Fit, str] | None:
        """The first two methods that disagree widely, and a treatment on which they do."""
        for first, second in combinations(self.methods, 2):
            if names := far_apart(first, second):
                return first, second, self.focus if self.focus in names else names[0]
        return None

    @cached_property
    def focus(self) -> str:
        """The treatment whose effect opens the report: the best, or if that is the reference, the most studied."""
        network = self.analysis.plan.network
        if self.unadjusted and self.unadjusted.best != network.reference:
            return self.unadjusted.best
        informed = self.part_b.panel_share if self.part_b else {}
        direct = {
            pair[1]: len(studies) for pair, studies in network.comparisons.items() if pair[0] == network.reference
        }
        return max(network.treatments[1:], key=lambda name: (name in informed, direct.get(name, 0)))
