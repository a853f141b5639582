import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client
from django_tasks_db.models import DBTaskResult

from accounts.users import account, entry_link
from tests.making import PASSWORD


def sign_in(client, password, name="SOMEONE@example.org"):
    return client.post("/sign-in/", {"username": name, "password": password}).status_code


def test_sign_in_is_throttled_however_the_name_is_spelt(user, client):
    assert sign_in(Client(), PASSWORD) == 302
    assert [sign_in(client, "wrong", name) for name in ("someone@example.org", "Someone@example.org") * 3][-2:] == [
        429,
        429,
    ]
    assert sign_in(client, PASSWORD) == 429
    assert sign_in(Client(REMOTE_ADDR="127.0.0.2"), PASSWORD) == 302


def test_a_sign_in_link_works_once(user):
    link = entry_link(user)
    assert [Client().get(link).status_code for _ in range(2)] == [302, 404]


def reset(client, email, mailoutbox):
    client.post("/password/forgotten/", {"email": email})
    (task,) = DBTaskResult.objects.all()
    task.task.call(*task.args_kwargs["args"])
    form = client.get(re.search(r"http\S+", mailoutbox[0].body)[0]).url
    client.post(form, {"new_password1": "another long phrase", "new_password2": "another long phrase"})


@pytest.fixture
def mail(settings, mailoutbox):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    return mailoutbox


def test_a_password_is_reset_by_mail_and_the_reply_does_not_show_who_has_an_account(user, client, mail):
    reset(client, user.email, mail)
    assert sign_in(Client(), "another long phrase") == 302
    replies = {client.post("/password/forgotten/", {"email": to}).content for to in (user.email, "nobody@example.org")}
    assert len(replies) == 1


def test_an_account_that_never_had_a_password_is_sent_a_link(db, client, mail):
    reset(client, account("first@example.org").email, mail)
    assert sign_in(Client(), "another long phrase", "first@example.org") == 302


def test_a_reset_lifts_the_lock_out(user, client, mail):
    assert [sign_in(client, "wrong") for _ in range(5)][-1] == 429
    reset(client, user.email, mail)
    assert sign_in(client, "another long phrase") == 302


def test_trying_again_does_not_lengthen_the_lock_out(user, client):
    def wait(minutes):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))

    for _ in range(5):
        sign_in(client, "wrong")
    wait(10)
    assert sign_in(client, "wrong") == 429
    wait(6)
    assert sign_in(client, PASSWORD) == 302


def test_a_failed_sign_in_stores_no_address_or_link(user):
    sent = {"username": user.email, "password": "wrong", "next": "/join/the-secret/"}
    Client(REMOTE_ADDR="127.0.0.77").post("/sign-in/?next=/join/the-secret/", sent)
    stored = str(AccessAttempt.objects.values().get())
    assert not any(secret in stored for secret in ("127.0.0.77", "the-secret", "someone", "wrong"))
