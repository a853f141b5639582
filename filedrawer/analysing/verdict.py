"""Which results lead, and whether the conclusions survive adjustment."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from msgspec import Struct

from filedrawer.analysing.analysis import Analysis
from filedrawer.models.base import Role
from filedrawer.models.registry import MODELS
from filedrawer.models.result import Fit


class Verdict(Struct, frozen=True):
    """What a report is built around. A run stores it, so that later rules cannot change the run's answer."""

    headlines: tuple[str, ...]
    """The slugs of the fits that are shown side by side: the unadjusted one, and then the adjusted."""
    focus: str
    """The treatment whose effect opens the report."""

    def fits(self, analysis: Analysis) -> list[Fit]:
        return [analysis.by_slug[name] for name in self.headlines]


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
class Weighing:
    """Today's rules for reaching a verdict. An unreliable or uninformed fit is never a headline."""

    analysis: Analysis

    def _in_role(self, role: Role) -> Fit | None:
        for fit in self.analysis.fits:
            model = MODELS[fit.model]
            if model.role is role and fit.variant == model.headline and fit.reliable and fit.informed:
                return fit
        return None

    @cached_property
    def unadjusted(self) -> Fit | None:
        return self._in_role(Role.UNADJUSTED)

    @cached_property
    def part_a(self) -> Fit | None:
        return self._in_role(Role.PART_A)

    @cached_property
    def part_b(self) -> Fit | None:
        return self._in_role(Role.PART_B)

    @cached_property
    def methods(self) -> list[Fit]:
        """One result for each way of adjusting."""
        others = self._in_role(Role.OTHER_SELECTION), self._in_role(Role.SMALL_STUDY_CHECK)
        return list(filter(None, [self.part_b, self.part_a, *others]))

    @cached_property
    def adjusted(self) -> list[Fit]:
        """Those shown beside the unadjusted result: the two that rest on the panel, where there is one."""
        return self.methods[:2]

    @property
    def verdict(self) -> Verdict:
        return Verdict(tuple(fit.slug for fit in (self.unadjusted, *self.adjusted) if fit), self.focus)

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
