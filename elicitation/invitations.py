"""Personal links, and mailing them."""

import re
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from elicitation.answering import lock
from elicitation.models import Invitation, Survey
from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import tidy
from filedrawer_web.pages import absolute

Mail = Invitation.Mail
_AFTER_ADDRESS = re.compile(r"@[^\s<>,;]*>?[\s,;]*")
_STUCK = timedelta(minutes=5)


def read_people(text: str) -> dict[str, str]:
    """Names by address, from lines such as "a@b.org", "Name <a@b.org>" or two pasted cells."""
    people = dict[str, str]()
    problems = []
    for number, line in enumerate(text.splitlines(), 1):
        for entry in filter(
            str.strip, _AFTER_ADDRESS.sub("\\g<0>\n", line).splitlines() if line.count("@") > 1 else [line]
        ):
            email = next((word for word in re.split(r'[\s<>,;"]', entry) if "@" in word), entry.strip())
            name = entry.replace(email, "")
            try:
                validate_email(email if len(email) <= 254 else "")
            except ValidationError:
                problems.append(f"Line {number}: '{email[:60]}' is not an email address.")
            people[email.lower()] = people.get(email.lower()) or tidy(name).strip('<>,;" ')[: limits.NAME_LENGTH]
    if problems:
        raise InputError(*problems[:50])
    return people


def invite(survey: Survey, people: dict[str, str]) -> int:
    """Anyone already invited keeps their link."""
    with transaction.atomic():
        lock(survey)
        known = set(survey.invitations.values_list("email", flat=True))
        limits.refuse_over(len(known | set(people)), limits.EXPERTS, "invitations")
        new = [
            Invitation(survey=survey, email=email, name=name) for email, name in people.items() if email not in known
        ]
        return len(Invitation.objects.bulk_create(new))


def audiences(survey: Survey) -> dict[str, QuerySet[Invitation]]:
    waiting = survey.invitations.filter(revoked=False, withdrawn=False, finished_round__lt=survey.round)
    idle = waiting.filter(mail__in=[Mail.NONE, Mail.SENT])
    return {
        "invite": idle.filter(mailed_round__lt=survey.round),
        "remind": idle.filter(mailed_round=survey.round),
        "retry": waiting.filter(mail=Mail.FAILED),
    }


def deliver(invitation_id: int) -> None:
    own = Invitation.objects.filter(pk=invitation_id)
    if not own.filter(mail=Mail.QUEUED).update(mail=Mail.SENDING, mail_at=timezone.now()):
        return
    invitation = own.select_related("survey__review").get()
    survey = invitation.survey
    if invitation.revoked or invitation.withdrawn or survey.state != Survey.State.OPEN:
        own.update(mail=Mail.NONE)
        return
    reminder = invitation.mailed_round == survey.round
    context = {
        "invitation": invitation,
        "survey": survey,
        "reminder": reminder,
        "link": absolute("expert", invitation.token),
    }
    subject = f"{'Reminder' if reminder else 'Invitation'}: a survey on {tidy(survey.review.title)}"
    try:
        send_mail(subject, render_to_string("elicitation/invitation.txt", context), None, [invitation.email])
    except Exception as error:  # Whatever went wrong, the team must see it and be able to retry.
        own.update(mail=Mail.FAILED, mail_error=tidy(f"{type(error).__name__}: {error}")[:300])
    else:
        own.update(mail=Mail.SENT, mail_error="", mailed_round=survey.round)


def fail_stuck_mail(*, queue_is_empty: bool) -> None:
    """A message whose worker died may or may not have gone, so a person decides whether to send it again."""
    states = [Mail.SENDING, Mail.QUEUED] if queue_is_empty else [Mail.SENDING]
    stuck = Invitation.objects.filter(mail__in=states, mail_at__lt=timezone.now() - _STUCK)
    if stuck.exists():
        stuck.update(mail=Mail.FAILED, mail_error="The mail worker stopped. This message may not have been sent.")
