"""Team members' accounts. The user name is the email address, in lower case."""

from typing import Any

from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest

from filedrawer_web.pages import absolute


class EntryTokens(PasswordResetTokenGenerator):
    key_salt = "filedrawer.one-time-sign-in"

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{user.pk}{user.password}{user.last_login}{timestamp}"


def entry_link(user: User) -> str:
    """Works once, for a day. It is printed for whoever runs the server, and never mailed."""
    return absolute("enter", user.pk, EntryTokens().make_token(user))


def account(email: str) -> User:
    name = email.lower()
    return User.objects.filter(username=name).first() or User.objects.create_user(name, name)


def sign_in_as(request: HttpRequest, user: User) -> None:
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    return str((credentials or request.POST).get("username", "")).strip().lower()
