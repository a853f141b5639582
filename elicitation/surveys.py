"""Making a survey, and moving it between draft, open, closed and further rounds."""

from django.db import transaction
from django.template.loader import render_to_string

from elicitation.answering import hold_answers
from elicitation.models import Survey
from filedrawer.errors import InputError
from filedrawer.measures import Better
from filedrawer.panel.questionnaire import DEFAULT_SIZES, default_effects
from reviews.models import Review, new_token

_OWN_QUESTIONS = 4


def survey_of(review: Review) -> Survey:
    """The review's survey, or an unsaved one that follows Bryant's."""
    if survey := Survey.objects.filter(review=review).first():
        survey.review = review
        return survey
    own = review.others if len(review.others) <= _OWN_QUESTIONS else review.others[: _OWN_QUESTIONS - 1]
    groups: list[list[str] | None] = [[name] for name in own]
    if own != review.others:
        groups.append(None)
    return Survey(
        review=review,
        introduction=render_to_string("elicitation/introduction.txt").strip(),
        consent=render_to_string("elicitation/consent.txt").strip(),
        outcome=review.outcome,
        units=review.units,
        comparisons=[{"treatments": group, "part_b": True} for group in groups],
        sizes=list(DEFAULT_SIZES),
        effects=default_effects(review.effect_measure, Better(review.better), review.typical),
    )


def check_ready(survey: Survey) -> None:
    if survey.review.unit_variance is None:
        names = {"HR": "expected survival", "IRR": "typical number of events", "MD": "typical standard deviation"}
        needed = names.get(survey.review.measure, "typical risk")
        raise InputError(f"First give the {needed} in the review's settings. It turns a study's size into a variance.")


def open_survey(survey: Survey) -> None:
    check_ready(survey)
    if not survey.pk:
        survey.save()
    Survey.objects.filter(pk=survey.pk, state=Survey.State.DRAFT).update(open_token=new_token())
    Survey.objects.filter(pk=survey.pk).update(state=Survey.State.OPEN)
    survey.refresh_from_db()


def close_survey(survey: Survey) -> None:
    with transaction.atomic():
        if survey.pk and hold_answers(survey).state == Survey.State.OPEN:
            Survey.objects.filter(pk=survey.pk).update(state=Survey.State.CLOSED)


def open_next_round(survey: Survey, *, after: int, feedback: dict[str, list[str]]) -> None:
    """Does nothing if round `after` has already been followed by another."""
    with transaction.atomic():
        if hold_answers(survey).round == after:
            Survey.objects.filter(pk=survey.pk).update(round=after + 1, feedback=feedback, state=Survey.State.OPEN)
