from collections.abc import Iterable
from functools import cached_property
from typing import Any

import msgspec
from django.db import models
from django.utils import timezone

from elicitation.models import Expert, Survey
from filedrawer.panel.priorset import PriorSet
from filedrawer.panel.record import PanelRecord, Provenance
from reviews.models import RestsOnReview, Review


class Rules(models.Model):
    """The methodologist's choices for the whole panel."""

    survey = models.OneToOneField(Survey, models.CASCADE, related_name="rules")
    with_unfinished = models.BooleanField(default=False)
    cap = models.FloatField(null=True, blank=True)
    reason = models.TextField(blank=True)


class Decision(models.Model):
    expert = models.OneToOneField(Expert, models.CASCADE, related_name="decision")
    weight = models.FloatField(help_text="0 excludes.")
    reason = models.TextField(blank=True)


class FrozenSet(RestsOnReview):
    class Source(models.TextChoices):
        PANEL = "panel", "from the panel"
        FILE = "file", "imported from a file"
        TYPED = "typed", "typed in"

    review = models.ForeignKey(Review, models.CASCADE, related_name="prior_sets")
    number = models.PositiveIntegerField()
    source = models.CharField(max_length=5, choices=Source)
    content = models.TextField(help_text="The priors file.")
    record = models.TextField(blank=True, help_text="A PanelRecord as JSON.")
    contributors = models.PositiveIntegerField(default=0)
    by = models.CharField(max_length=254)
    at = models.DateTimeField(default=timezone.now)
    results_seen = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint("review", "number", name="one_set_a_number")]

    def save(self, *arguments: Any, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError("A frozen prior set cannot be changed.")
        super().save(*arguments, **options)

    @cached_property
    def priors(self) -> PriorSet:
        return PriorSet.from_json(self.content)

    def treatments_used(self) -> Iterable[str]:
        return self.priors.named

    @cached_property
    def panel_record(self) -> PanelRecord | None:
        return msgspec.json.decode(self.record, type=PanelRecord) if self.record else None

    @cached_property
    def remaining(self) -> int:
        return self.contributions.count()

    @property
    def withdrawn(self) -> int:
        return self.contributors - self.remaining

    @property
    def provenance(self) -> Provenance:
        return Provenance(
            number=self.number,
            source=self.get_source_display(),
            by=self.by,
            at=self.at,
            results_seen=self.results_seen,
            withdrawn=self.withdrawn,
            panel=self.panel_record,
        )


class Contribution(models.Model):
    """One expert's answers as they stood at the freeze. Withdrawing erases it, which is what marks the set."""

    frozen = models.ForeignKey(FrozenSet, models.CASCADE, related_name="contributions")
    expert = models.ForeignKey(Expert, models.CASCADE, related_name="+")
    weight = models.FloatField()
    answers = models.JSONField(blank=True)
