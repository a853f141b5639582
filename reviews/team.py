"""The team's page, and joining by invitation."""

from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.tasks import send_message
from accounts.users import sign_in_as
from filedrawer_web.forms import Form
from filedrawer_web.pages import absolute, form_page, notice, posted
from reviews.access import team
from reviews.forms import InviteMemberForm
from reviews.models import Member, Review, Role, TeamInvitation

INVITATION_LASTS = timedelta(days=14)


@team(Role.OWNER)
def members(request: HttpRequest, review: Review) -> HttpResponse:
    form = InviteMemberForm(instance=TeamInvitation(review=review), **posted(request))
    if form.is_valid():
        email = form.cleaned_data["email"]
        review.team_invitations.filter(email=email).delete()
        invitation = form.save()
        if settings.MAILERS:
            context = {"review": review, "sender": request.user, "link": absolute("join", invitation.token)}
            send_message.enqueue(
                f"Join the review: {review.title}", render_to_string("reviews/join_mail.txt", context), email
            )
        messages.success(
            request, "The invitation is being emailed." if settings.MAILERS else "Send them the link below."
        )
        return redirect("team", review.pk)
    pending = review.team_invitations.filter(created_at__gt=timezone.now() - INVITATION_LASTS).order_by("email")
    return form_page(
        request,
        form,
        "Team",
        "Invite",
        template="reviews/team.html",
        members=review.members.select_related("user").order_by("-role", "user__username"),
        invitations=[
            (invitation, "" if settings.MAILERS else absolute("join", invitation.token)) for invitation in pending
        ],
        roles=Role.choices,
    )


@team(Role.OWNER)
@require_POST
def change_member(request: HttpRequest, review: Review, member_id: int) -> HttpResponse:
    with transaction.atomic():
        review.lock()
        member = get_object_or_404(review.members, pk=member_id)
        role = request.POST.get("role", "")
        if not review.members.filter(role=Role.OWNER).exclude(pk=member.pk).exists():
            messages.error(request, "A review needs an owner. Make someone else an owner first.")
        elif "remove" in request.POST:
            member.delete()
        elif role in map(str, Role.values):
            review.members.filter(pk=member.pk).update(role=int(role))
            messages.success(request, "The role is saved.")
        if member.role == Role.OWNER and not review.members.filter(pk=member_id, role=Role.OWNER).exists():
            review.team_invitations.all().delete()  # A former owner may hold their links.
    return (
        redirect("team", review.pk)
        if review.members.filter(user=request.user.pk, role=Role.OWNER)
        else redirect("reviews")
    )


@team(Role.OWNER)
@require_POST
def cancel_invitation(request: HttpRequest, review: Review, invitation_id: int) -> HttpResponse:
    get_object_or_404(review.team_invitations, pk=invitation_id).delete()
    return redirect("team", review.pk)


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = TeamInvitation.objects.filter(token=token, created_at__gt=timezone.now() - INVITATION_LASTS).first()
    if not invitation:
        return notice(request, "This invitation no longer works", "Ask the review's owner for a new one.", status=404)
    user = User.objects.filter(username=invitation.email).first() or User(
        username=invitation.email, email=invitation.email
    )
    if user.pk and request.user != user:
        return redirect_to_login(request.path)
    form = Form(**posted(request)) if user.pk else SetPasswordForm(user, **posted(request))
    if not form.is_valid():
        intro = f"You are invited as {invitation.get_role_display().lower()}, with the address {invitation.email}."
        return form_page(request, form, f"Join {invitation.review.title}", "Join the team", intro=intro)
    with transaction.atomic():
        if isinstance(form, SetPasswordForm):
            sign_in_as(request, form.save())
        Member.objects.get_or_create(review=invitation.review, user=user, defaults={"role": invitation.role})
        invitation.delete()
    return redirect("review", invitation.review_id)
