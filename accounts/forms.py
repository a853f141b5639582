from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.template.loader import render_to_string

from accounts.tasks import send_message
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


class ResetForm(auth_forms.PasswordResetForm):
    def send_mail(self, *arguments: Any, **_: Any) -> None:
        """Through the worker, so that the reply's speed does not show who has an account."""
        context = arguments[2]
        address = arguments[4]
        link = absolute("reset", context["uid"], context["token"])
        body = render_to_string("registration/reset_mail.txt", {"link": link})
        send_message.enqueue("Reset your Filedrawer password", body, address)
