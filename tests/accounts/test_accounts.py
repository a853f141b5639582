import re

from django.test import Client
from django_tasks_db.models import DBTaskResult

from accounts.users import entry_link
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


def test_a_password_is_reset_by_mail(user, client, settings, mailoutbox):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    replies = [
        client.post("/password/forgotten/", {"email": email}).content for email in (user.email, "nobody@example.org")
    ]
    assert replies[0] == replies[1]
    (task,) = DBTaskResult.objects.all()
    task.task.call(*task.args_kwargs["args"])
    form = client.get(re.search(r"http\S+", mailoutbox[0].body)[0]).url
    client.post(form, {"new_password1": "another long phrase", "new_password2": "another long phrase"})
    assert sign_in(Client(), "another long phrase") == 302
