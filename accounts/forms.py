from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.template.loader import render_to_string

from accounts.tasks import send_message
from accounts.users import lift_lock_out
from filedrawer_web.pages import absolute


class SignInForm(auth_forms.AuthenticationForm):
    use_required_attribute = False
    username = auth_forms.UsernameField(label="Email address", widget=forms.EmailInput({"autocomplete": "username"}))
    error_messages = {
        "invalid_login": "That email address and password do not match.",
        "inactive": "This account is closed.",
    }

    def clean_username(self) -> str:
        return self.cleaned_data["username"].lower()


class NewPasswordForm(auth_forms.SetPasswordForm):
    def save(self, commit: bool = True) -> User:
        """Whoever sets a password has shown that the account is theirs."""
        user: Any = super().save(commit)
        lift_lock_out(user)
        return user


class ResetForm(auth_forms.PasswordResetForm):
    def get_users(self, email: str) -> Iterable[User]:
        """Including those who have never set a password, as no first owner has."""
        return User.objects.filter(username=email.lower(), is_active=True)

    def send_mail(self, *arguments: Any, **_: Any) -> None:
        """Through the worker, so that the reply's speed does not show who has an account."""
        context = arguments[2]
        address = arguments[4]
        link = absolute("reset", context["uid"], context["token"])
        body = render_to_string("registration/reset_mail.txt", {"link": link})
        send_message.enqueue("Reset your Filedrawer password", body, address)
