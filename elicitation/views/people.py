"""The people who are invited personally, and their links."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Case, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from elicitation import invitations, surveys
from elicitation.address_lists import as_lines, read_people
from elicitation.answering import lock
from elicitation.models import Invitation, Survey
from elicitation.tasks import queue_mail
from elicitation.team_forms import InvitationForm, PeopleForm
from filedrawer.errors import InputError
from filedrawer.names import counted
from filedrawer.sheets import write_csv
from filedrawer.tables import Table
from filedrawer_web.pages import absolute, confirmation, download, errors_on, form_page, posted
from reviews.access import team
from reviews.models import Review, Role
from reviews.once import once


@team(Role.EDITOR)
@once
def people(request: HttpRequest, review: Review) -> HttpResponse:
    survey = surveys.survey_of(review)
    form = PeopleForm(**posted(request))
    if form.is_valid():
        with errors_on(form, "people"):
            found = read_people(form.cleaned_data["people"])
            if "add" not in request.POST or as_lines(found).split() != form.cleaned_data["people"].split():
                return _preview(request, review, found)
            if not survey.pk:
                survey.save()
            messages.success(request, f"Added {counted(invitations.invite(survey, found), 'person', 'people')}.")
            return redirect("invitations", review.pk)
    failed_first = Case(When(mail=Invitation.Mail.FAILED, then=0), default=1)
    everyone = Invitation.objects.filter(survey__review=review).order_by(failed_first, "email")
    page = Paginator(everyone, 100).get_page(request.GET.get("page"))
    return form_page(
        request,
        form,
        "Personal invitations",
        "Check the list",
        template="elicitation/invitations.html",
        survey=survey,
        page=page,
        rows=[(invitation, invitation.progress(survey.round)) for invitation in page],
        can_mail=bool(settings.MAILERS),
        due={name: audience.count() for name, audience in invitations.audiences(survey).items()} if survey.pk else {},
    )


def _preview(request: HttpRequest, review: Review, found: dict[str, str]) -> HttpResponse:
    """The list is given back one person a line, to be corrected. It is added only when it is in that form."""
    form = PeopleForm(initial={"people": as_lines(found)})
    form.fields["people"].label = "Correct or remove any line"
    form.fields["people"].help_text = ""
    form.fields["people"].widget.attrs["rows"] = min(len(found) + 1, 15)
    known = dict(Invitation.objects.filter(survey__review=review).values_list("email", "withdrawn"))
    states = {None: "New", False: "Already invited", True: "Withdrew, and gets a new link"}
    rows = [[email, name, states[known.get(email)]] for email, name in found.items()]
    table = Table(f"{counted(len(rows), 'person', 'people')}, as read", ["Email", "Name", "Invitation"], rows)
    return form_page(request, form, "Check the list", "Add them", template="elicitation/people.html", table=table)


@team(Role.EDITOR)
@once
def change(request: HttpRequest, review: Review, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, survey__review=review, pk=invitation_id)
    email = invitation.email
    action = request.POST.get("action", "")
    if action == "start-afresh" and "confirmed" not in request.POST:
        intro = f"This erases every answer that was given through the link of {email}. It cannot be undone."
        return confirmation(request, "Start afresh", "Erase them, and make a new link", intro, action=action)
    form = InvitationForm(instance=invitation, **({} if action else posted(request)))
    try:
        if said := _changed(invitation, action, form):
            messages.success(request, said)
            return redirect("invitations", review.pk)
    except InputError as error:
        messages.error(request, str(error))
    context = {"invitation": invitation, "unlinked": invitations.has_unlinked_answers(invitation)}
    return form_page(request, form, email, "Save", template="elicitation/person.html", **context)


def _changed(invitation: Invitation, action: str, form: InvitationForm) -> str:
    """What was done, if anything."""
    replaced = "The old link no longer works. The new one is yet to be sent."
    may_have_link = not invitations.has_unlinked_answers(invitation)
    if action == "remove":
        invitations.remove(invitation)
        return f"{invitation.email} is removed."
    if action in ("new-link", "start-afresh") and may_have_link:
        invitations.replace_link(invitation, keep_answers=action == "new-link")
        return replaced
    if not form.is_bound:
        return ""
    with transaction.atomic():
        lock(invitation.survey)
        invitation.refresh_from_db()
        if not form.is_valid():
            return ""
        form.save()
        # The old link may have gone to whoever has the wrong address.
        if "email" in form.changed_data and not invitation.withdrawn:
            invitations.replace_link(invitation)
            Invitation.objects.filter(pk=invitation.pk).update(revoked=invitation.revoked)
            return f"Saved. {replaced}"
    return "Saved."


@team(Role.EDITOR)
@require_POST
def mail(request: HttpRequest, review: Review) -> HttpResponse:
    survey = get_object_or_404(Survey, review=review)
    audience = invitations.audiences(survey).get(request.POST.get("audience", ""))
    if audience is None or not settings.MAILERS or survey.state != Survey.State.OPEN:
        messages.error(request, "Mail is sent only while the survey is open, and needs a mail server.")
    else:
        messages.success(
            request, f"Sending {counted(queue_mail(audience), 'email')}. Reload this page to see how it went."
        )
    return redirect("invitations", review.pk)


@team(Role.EDITOR)
@require_POST
def revoke(request: HttpRequest, review: Review, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, survey__review=review, pk=invitation_id)
    invitation.revoked = "restore" not in request.POST
    invitation.save(update_fields=["revoked"])
    return redirect("invitations", review.pk)


@team(Role.EDITOR)
def links(request: HttpRequest, review: Review) -> HttpResponse:
    """A link opens its owner's answers, so the team is given links only if it has to send them itself."""
    if settings.MAILERS:
        raise Http404
    live = Invitation.objects.filter(survey__review=review, revoked=False, withdrawn=False).order_by("email")
    rows = [[invitation.name, invitation.email, absolute("expert", invitation.token)] for invitation in live]
    return download(write_csv([["name", "email", "link"], *rows]), "personal-links.csv")
