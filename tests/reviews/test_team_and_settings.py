import pytest
from django.test import Client

from accounts.users import account
from reviews.models import Review, Role
from tests.making import PASSWORD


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
    for change in ({"remove": ""}, {"role": Role.VIEWER}):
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


def test_invitations_end_with_an_owner(owner, review):
    leaver = review.members.create(user=account("leaver@example.org"), role=Role.OWNER)
    review.team_invitations.create(email="back.door@example.org", role=Role.OWNER)
    owner.post(f"/reviews/{review.pk}/team/{leaver.pk}/", {"remove": ""})
    assert not review.team_invitations.exists()
