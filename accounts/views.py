"""Signing in, and setting a password."""

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import forms as auth_forms
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from accounts.forms import NewPasswordForm, ResetForm, SignInForm
from accounts.users import EntryTokens, sign_in_as
from filedrawer_web.pages import form_page, notice, over_limit, posted

sign_in = auth_views.LoginView.as_view(
    form_class=SignInForm,
    template_name="registration/sign_in.html",
    extra_context={"title": "Sign in", "button": "Sign in"},
)
reset_confirm = auth_views.PasswordResetConfirmView.as_view(
    form_class=NewPasswordForm,
    template_name="registration/reset.html",
    extra_context={"title": "Choose a new password", "button": "Save the password"},
    success_url="/sign-in/",
)


@never_cache
def enter(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if not user or not EntryTokens().check_token(user, token):
        if user and request.user == user:
            return redirect("reviews")
        return notice(
            request, "This sign-in link no longer works", "It works once, for a day. Ask for a new one.", status=404
        )
    sign_in_as(request, user)
    return redirect("reviews")


def forgotten(request: HttpRequest) -> HttpResponse:
    if not settings.MAILERS:
        return notice(request, "This server sends no mail", "Ask the person who runs it for a one-time sign-in link.")
    form = ResetForm(**posted(request))
    if not form.is_valid():
        return form_page(request, form, "Reset your password", "Send me a link")
    if not over_limit("reset", form.cleaned_data["email"].lower(), per_hour=3):
        form.save(domain_override="unused")
    return notice(request, "Check your email", "If that address has an account, we have sent it a link.")


@login_required
def password(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    kind = auth_forms.PasswordChangeForm if user.has_usable_password() else NewPasswordForm
    form = kind(user, **posted(request))
    if not form.is_valid():
        return form_page(request, form, "Set your password", "Save the password")
    auth.update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is saved.")
    return redirect("reviews")
