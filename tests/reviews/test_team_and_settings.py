import pytest
from django.test import Client
from django_tasks_db.models import DBTaskResult

from accounts.users import account
from benchmarks.site import free_port
from reviews.models import Review, Role
from tests.making import BACKEND, PASSWORD
from tests.reading import press


def test_an_invitation_makes_an_account_once(owner, review):
    owner.post(f"/reviews/{review.pk}/team/", {"email": "New@example.org", "role": Role.EDITOR})
    link, visitor = f"/join/{review.team_invitations.get().token}/", Client()
    assert visitor.get(link).status_code == 200
    visitor.post(link, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert review.members.get(user__username="new@example.org").role == Role.EDITOR
    assert visitor.get(f"/reviews/{review.pk}/settings/").status_code == 200
    assert Client().get(link).status_code == 404


def test_an_invitation_cannot_take_over_an_existing_account(review, user, outsider):
    link = f"/join/{review.team_invitations.create(email=user.email, role=Role.OWNER).token}/"
    for client in (Client(), outsider):
        assert client.post(link, {"new_password1": "x" * 12, "new_password2": "x" * 12}).url.startswith("/sign-in/")
    assert review.members.count() == 1


def test_the_last_owner_stays(owner, review):
    for change in ({"remove": "", "confirmed": "yes"}, {"role": Role.VIEWER}):
        owner.post(f"/reviews/{review.pk}/team/{review.members.get().pk}/", change)
    assert review.members.get().role == Role.OWNER


FIELDS = {
    "title": "T",
    "outcome": "pain",
    "measure": "MD",
    "better": "lower",
    "treatments": "P\nA",
    "reference": "p ",
    "sd": "2,5",
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"better": ""}, "This field is required"),
        ({"reference": "Q"}, "must be one of the treatments"),
        ({"treatments": "P\nA\na"}, "a is listed twice"),
        ({"measure": "HR", "rate": "0.36"}, "could mean 36% or 0.36%"),
        ({"measure": "OR", "rate": "100"}, "below 100%"),
    ],
)
def test_a_review_is_checked(owner, change, message):
    assert message in owner.post("/reviews/new/", FIELDS | change).text
    owner.post("/reviews/new/", FIELDS)
    assert (Review.objects.get(title="T").reference, Review.objects.get(title="T").unit_variance) == ("P", 25)


def test_what_a_survey_rests_on_is_locked(owner, review, survey):
    address, same = f"/reviews/{review.pk}/settings/", FIELDS | {"treatments": "Placebo\nB\nA\nC", "rate": "36"}
    assert "Keep B" in owner.post(address, same | {"treatments": "Placebo\nA"}).text
    assert "needs the expected survival" in owner.post(address, same | {"rate": ""}).text
    owner.post(address, same)
    review.refresh_from_db()
    assert (review.measure, review.reference, review.treatments) == ("HR", "Placebo", ["Placebo", "B", "A", "C"])


def member(review, name, role):
    client = Client()
    client.force_login(account(f"{name}@example.org"), BACKEND)
    return client, review.members.create(user=account(f"{name}@example.org"), role=role)


@pytest.mark.parametrize("change", [{"remove": "", "confirmed": "yes"}, {"role": Role.VIEWER}])
def test_an_owners_own_invitations_end_with_them_and_no_others(owner, review, change):
    team = f"/reviews/{review.pk}/team/"
    leaver, leaving = member(review, "leaver", Role.OWNER)
    leaver.post(team, {"email": "back.door@example.org", "role": Role.OWNER})
    owner.post(team, {"email": "colleague@example.org", "role": Role.OWNER})
    assert review.team_invitations.get(email="colleague@example.org").token not in leaver.get(team).text
    owner.post(f"{team}{leaving.pk}/", change)
    assert review.team_invitations.get().email == "colleague@example.org"


def test_a_member_is_not_invited_again(owner, review):
    member(review, "viewer", Role.VIEWER)
    page = owner.post(f"/reviews/{review.pk}/team/", {"email": "Viewer@example.org", "role": Role.OWNER})
    assert "on the team already" in page.text and not review.team_invitations.exists()


def test_removal_is_confirmed_and_ends_any_link_of_theirs(owner, review):
    viewer, own = member(review, "viewer", Role.VIEWER)
    token = review.team_invitations.create(email="viewer@example.org", role=Role.OWNER).token
    asked = owner.post(f"/reviews/{review.pk}/team/{own.pk}/", {"remove": ""})
    assert review.members.count() == 2
    press(asked, "Remove them")
    assert viewer.post(f"/join/{token}/").status_code == 404 and review.members.count() == 1


def test_a_team_mail_that_is_not_sent_is_shown_with_its_link(owner, review, settings):
    options = {"host": "127.0.0.1", "port": free_port()}
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}}
    owner.post(team := f"/reviews/{review.pk}/team/", {"email": "new@example.org", "role": Role.VIEWER})
    (task,) = DBTaskResult.objects.all()
    task.task.call(*task.args_kwargs["args"])
    page = owner.get(team).text
    assert "The email was not sent" in page and review.team_invitations.get().token in page
