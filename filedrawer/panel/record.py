"""How a prior set came to be: what a report must say of the panel."""

from datetime import datetime

from msgspec import Struct

from filedrawer.names import counted


class Adjustment(Struct, frozen=True):
    expert: str
    weight: float
    """0 excludes."""
    reason: str


class PanelRecord(Struct, frozen=True, kw_only=True):
    round: int
    invited: int
    started: int
    finished: int
    used: int
    carried_forward: int = 0
    """Experts whose answers come wholly from an earlier round."""
    with_unfinished: bool = False
    adjustments: tuple[Adjustment, ...] = ()
    cap: float | None = None
    cap_reason: str = ""
    questions: tuple[str, ...] = ()


class Provenance(Struct, frozen=True, kw_only=True):
    number: int
    source: str
    by: str
    at: datetime
    results_seen: bool
    """Whether any analysis had been run in the review before the priors were frozen."""
    withdrawn: int = 0
    panel: PanelRecord | None = None

    def facts(self) -> list[str]:
        record = self.panel
        facts = [
            f"Prior set {self.number} ({self.source}) was frozen by {self.by} on {self.at.day} {self.at:%B %Y}, "
            + (
                "after an analysis had been run in this review."
                if self.results_seen
                else "before any analysis had been run in this review."
            )
        ]
        if self.withdrawn:
            facts.append(
                f"{counted(self.withdrawn, 'expert')} withdrew later. The pooled priors still reflect their answers."
            )
        if not record:
            return facts
        facts.append(
            f"{record.invited:,} were invited personally; {record.started:,} started, by any route; "
            f"{record.finished:,} "
            f"finished; and the answers of {record.used:,} were used"
            + (", including those who did not finish." if record.with_unfinished else ".")
        )
        rounds = f"Answers are from round {record.round}."
        if record.carried_forward:
            rounds += f" For {counted(record.carried_forward, 'expert')} who did not finish it, earlier answers stand."
        facts.append(rounds)
        if record.cap:
            facts.append(f"Totals of missing studies were capped at {record.cap:g}. Reason: {record.cap_reason}")
        facts += [
            f"{a.expert} was {f'given weight {a.weight:g}' if a.weight else 'excluded'}."
            + (f" Reason: {a.reason}" if a.reason else "")
            for a in record.adjustments
        ] or ["Nobody was excluded or weighted."]
        return facts
