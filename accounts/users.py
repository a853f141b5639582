"""Team members' accounts. The user name is the email address, in lower case."""

from ipaddress import IPv6Address
from typing import Any

from axes.utils import reset
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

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


def _disguised(text: str) -> bytes:
    """Failed sign-ins are counted on disk, where no one's email or network address may go."""
    return salted_hmac("filedrawer.sign-in-attempts", text, algorithm="sha256").digest()[:16]


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    return _disguised(str((credentials or request.POST).get("username", "")).strip().lower()).hex()


def attempted_address(request: HttpRequest) -> str:
    """In the form of an IPv6 address, which is what django-axes stores."""
    return str(IPv6Address(_disguised(request.META.get("REMOTE_ADDR", ""))))


def lift_lock_out(user: User) -> None:
    reset(username=_disguised(user.username).hex())
