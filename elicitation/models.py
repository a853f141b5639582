"""Who was asked (Invitation) is kept apart from what was said (Expert and Response): no key joins them.

An expert's own link finds both, since the Expert holds a hash of its token.
"""

import hashlib
import secrets
from collections.abc import Iterable
from functools import cached_property

from django.db import models
from django.db.models.functions import Coalesce

from filedrawer import limits
from filedrawer.measures import Better, Outcome
from filedrawer.panel.questionnaire import Questionnaire
from reviews.models import RestsOnReview, Review, new_token


class Survey(RestsOnReview):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    review = models.OneToOneField(Review, models.CASCADE, related_name="survey")
    state = models.CharField(max_length=6, choices=State, default=State.DRAFT)
    round = models.PositiveSmallIntegerField(default=1)
    open_token = models.CharField(max_length=40, unique=True, null=True, blank=True)
    simulated = models.BooleanField(default=False)
    introduction = models.TextField()
    consent = models.TextField()
    evidence = models.TextField(blank=True)
    outcome = models.CharField(max_length=limits.NAME_LENGTH)
    units = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    background = models.JSONField(default=list, blank=True)
    comparisons = models.JSONField(help_text='Each is {"treatments": names or null for all others, "part_b": bool}.')
    asked_about = models.JSONField(default=list, blank=True, help_text="The treatments when the first expert started.")
    part_a = models.BooleanField(default=True)
    sizes = models.JSONField()
    effects = models.JSONField()
    feedback = models.JSONField(default=dict, blank=True, help_text="The last round's quartiles, by page.")

    @cached_property
    def questionnaire(self) -> Questionnaire:
        return Questionnaire.of(
            outcome=Outcome(self.review.effect_measure, self.outcome, self.units, Better(self.review.better)),
            reference=self.review.reference,
            others=self.asked_about or self.review.others,
            comparisons=self.comparisons,
            part_a=self.part_a,
            background=self.background,
            sizes=self.sizes,
            effects=self.effects,
        )

    def treatments_used(self) -> Iterable[str]:
        return [*self.asked_about, *(name for own in self.comparisons for name in own["treatments"] or ())]

    @classmethod
    def outcome_changed(cls, review: Review) -> str:
        """A question cannot change under those who have answered it."""
        survey = cls.settled(review).select_for_update().first()
        if not survey:
            return ""
        if (survey.outcome, survey.units) == (review.outcome, review.units):
            benefits = review.wording.better.sign * review.effect_measure.to_analysis(survey.effects) > 0
            check = "Experts have already answered it." if survey.locked else "Check its results under Survey, Edit."
            return "" if benefits.any() else f"No result that the survey's Part B offers is now a benefit. {check}"
        if survey.locked:
            return (
                f"Experts have already answered about {survey.outcome}, so the survey goes on asking about that. If "
                f"{review.outcome} is another outcome, their answers do not apply to it: start a new review."
            )
        cls.settled(review).update(outcome=review.outcome, units=review.units)
        return f"The survey now asks about {review.outcome}. Check its introduction, its evidence and its results."

    @property
    def minutes(self) -> int:
        """Reading at 200 words a minute, and then the pages."""
        return round(
            len(f"{self.introduction} {self.consent} {self.evidence}".split()) / 200 + self.questionnaire.minutes
        )

    @property
    def not_asked_about(self) -> list[str]:
        questions = self.questionnaire.questions
        named = {name for question in questions for name in question.covers}
        return [name for name in self.review.others if name not in named and all(q.treatments for q in questions)]

    @property
    def offers_only_harm(self) -> bool:
        """As after the review's direction is corrected."""
        sign = Better(self.review.better).sign
        none = self.review.effect_measure.no_effect
        return all(sign * (effect - none) <= 0 for effect in self.effects)

    @property
    def locked(self) -> bool:
        return bool(self.pk) and self.experts.exists()

    def counts(self, round: int) -> dict[str, int]:
        responses = Response.objects.filter(expert__survey=self, round=round)
        totals = responses.aggregate(
            started=models.Count("pk"), finished=models.Count("pk", filter=models.Q(finished=True))
        )
        return {"invited": self.invitations.count(), **totals}


class Invitation(models.Model):
    class Mail(models.TextChoices):
        NONE = "", "Not emailed"
        QUEUED = "queued", "Waiting to be sent"
        SENDING = "sending", "Being sent"
        SENT = "sent", "Sent"
        FAILED = "failed", "Failed"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    name = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    token = models.CharField(max_length=40, unique=True, default=new_token)
    revoked = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    started_round = models.PositiveSmallIntegerField(default=0)
    finished_round = models.PositiveSmallIntegerField(default=0)
    mail = models.CharField(max_length=7, choices=Mail, blank=True)
    mail_error = models.CharField(max_length=300, blank=True)
    mail_at = models.DateTimeField(null=True, blank=True)
    mailed_round = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("survey", "email", name="one_invitation_each")]

    def progress(self, round: int) -> str:
        states = {
            "Withdrew": self.withdrawn,
            "Link revoked": self.revoked,
            "Finished": self.finished_round == round,
            "Started": self.started_round == round,
        }
        return next((state for state, holds in states.items() if holds), "Not started")


def key_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_code() -> str:
    """Random, so that a pseudonym says nothing of when or whom."""
    return "".join(secrets.choice("BCDFGHJKMNPQRSTVWXZ") for _ in range(4))


class Expert(models.Model):
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="experts")
    code = models.SlugField(max_length=8, db_index=False)
    key = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=64, blank=True, help_text="For an imported expert, a hash of their label.")

    class Meta:
        constraints = [models.UniqueConstraint("survey", "code", name="one_pseudonym_each")]

    @staticmethod
    def called(code: str) -> str:
        return f"Expert {code}"


class Response(models.Model):
    """One expert's answers in one round."""

    expert = models.ForeignKey(Expert, models.CASCADE, related_name="responses")
    round = models.PositiveSmallIntegerField()
    answers = models.JSONField(default=dict, blank=True, help_text="Valid values, by page.")
    drafts = models.JSONField(default=dict, blank=True, help_text="What was last typed, valid or not, by page.")
    finished = models.BooleanField(default=False)
    sent = models.JSONField(
        null=True, blank=True, help_text="Once finished, the answers that count. None is half changed."
    )

    class Meta:
        constraints = [models.UniqueConstraint("expert", "round", name="one_response_a_round")]


STANDING = Coalesce("sent", "answers")
"""A response's answers as they count: a revision left half made does not replace what was sent."""
