"""What happens to an expert's answers."""

import re

import pytest
from django.core import serializers
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from elicitation.models import Expert, Invitation, Response
from elicitation.surveys import close_survey, open_next_round
from elicitation.views import expert as views
from priors.desk import Desk
from tests import making

CHANCES = {f"chance_{i}": 10 * i for i in range(6)}


@pytest.fixture
def link(survey, client):
    address = making.link(survey)
    client.post(address, {"agree": "on"})
    return address


def answers():
    return Response.objects.order_by("round").last().answers


def test_a_mail_scanner_changes_nothing(survey, client):
    address = making.link(survey)
    with CaptureQueriesContext(connection) as queries:
        for page in (address, address + "a1/", address + "withdraw/", f"/open/{survey.open_token}/"):
            assert client.get(page, follow=True).status_code == client.head(page, follow=True).status_code == 200
    assert all(query["sql"].startswith("SELECT") for query in queries)


def test_a_double_submit_makes_one_expert_and_one_answer(survey, client):
    address = f"/open/{survey.open_token}/"
    ticket = re.search(r'name="ticket" value="([^"]+)', client.get(address).text)[1]
    first, second = (client.post(address, {"agree": "on", "ticket": ticket}).url for _ in range(2))
    assert first == second and Expert.objects.count() == 1
    for _ in range(2):
        assert client.post(first.replace("link", "b1"), {"total": "4", "tab": "t", "version": "0"}).status_code == 302
    assert answers() == {"b1": {"total": 4}}


def test_a_chosen_ticket_does_not_become_a_link(survey, client):
    assert "/s/mine/" not in client.post(f"/open/{survey.open_token}/", {"agree": "on", "ticket": "mine:forged"}).url


@pytest.mark.parametrize("remember", [True, False])
def test_the_open_link_remembers_only_if_asked(survey, client, remember):
    address = f"/open/{survey.open_token}/"
    own = client.post(address, {"agree": "on"} | ({"remember": "on"} if remember else {})).url.removesuffix("link/")
    assert (own in client.get(address).text) == remember


def test_the_open_link_limits_starting_but_not_answering(survey, link, monkeypatch):
    monkeypatch.setattr(views, "STARTS_AN_HOUR", 3)
    address = f"/open/{survey.open_token}/"
    assert [Client().post(address, {"agree": "on"}).status_code for _ in range(4)] == [302, 302, 302, 429]
    assert Client(REMOTE_ADDR="127.0.0.2").post(address, {"agree": "on"}).status_code == 302
    assert Client().post(link + "b1/", {"total": "1"}).status_code == 302


def test_nothing_stored_with_answers_identifies_their_giver(link, client):
    client.post(link + "a1/", CHANCES, REMOTE_ADDR="127.0.0.77")
    stored = serializers.serialize("json", [*Expert.objects.all(), *Response.objects.all()])
    assert '"chances"' in stored
    assert not any(secret in stored for secret in ("127.0.0.77", "expert@example.org", link.split("/")[2]))


def test_one_link_shows_one_experts_answers(survey, link, client):
    client.post(link + "b1/", {"total": "4", "reason": "Only mine"})
    other = making.answered_link(survey, "other@example.org")
    assert "Only mine" in client.get(link + "check/").text
    assert "Only mine" not in client.get(other + "check/").text + client.get(other + "b1/").text


def test_dont_know_differs_from_zero(link, client):
    client.post(link + "a1/", {"chance_0": "0", "chance_1": "55%", "unknown": ""})
    client.post(link + "b1/", {"total": "0"})
    client.post(link + "b2/", {"total": "", "unknown": ""})
    assert answers() == {"a1": {"chances": [0, 55, None, None, None, None]}, "b1": {"total": 0}, "b2": {"total": None}}


def test_an_invalid_page_keeps_what_was_typed_and_the_last_good_answer(link, client):
    client.post(link + "a1/", CHANCES)
    assert (
        "not from 0 to 100"
        in client.post(link + "a1/", CHANCES | {"chance_2": "250", "version": "1"}, follow=True).text
    )
    assert 'value="250"' in Client().get(link + "a1/").text
    assert answers()["a1"]["chances"][2] == 20
    assert client.post(link + "check/").status_code == 200 and not Response.objects.get().finished


@pytest.mark.parametrize(("resolve", "total"), [("rescale", 12), ("total", 6)])
def test_a_grid_that_misses_its_total(link, client, resolve, total):
    client.post(link + "b1/", {"total": "12"})
    grid = {"cell_1_0": "6", "tab": "t"}
    assert "Keep my total of 12" in client.post(link + "g1/", grid, follow=True).text
    assert "g1" not in answers()
    client.post(link + "g1/", grid | {"resolve": resolve})
    assert answers() == {"b1": {"total": total}, "g1": {"counts": making.grid({(1, 0): 6}), "total": total}}
    assert f'value="{total}"' in client.get(link + "b1/").text
    assert client.post(link + "g1/", grid).url == link + "b2/", "it is not asked twice"


def test_changing_a_total_sends_the_expert_back_to_its_grid(survey, client):
    address = making.answered_link(survey)
    assert client.post(address + "b1/?checking=1", {"total": "6"}).url == address + "check/"
    assert client.post(address + "b1/?checking=1", {"total": "9", "version": "1"}).url == address + "g1/"


def test_a_closed_survey_takes_nothing_but_a_withdrawal(survey, link, client):
    client.post(link + "b1/", {"total": "4"})
    close_survey(survey)
    late = client.post(link + "b1/", {"total": "5", "version": "1"})
    assert (late.status_code, answers()) == (409, {"b1": {"total": 4}}) and "was not saved" in late.text
    client.post(link + "withdraw/")
    assert (Response.objects.count(), Invitation.objects.get().progress(1), client.get(link).status_code) == (
        0,
        "Withdrew",
        404,
    )


def test_a_revoked_link_stops_working_and_keeps_its_answers(review, survey, link, client, owner):
    owner.post(f"/reviews/{review.pk}/survey/invitations/{Invitation.objects.get().pk}/")
    owner.post(f"/reviews/{review.pk}/survey/", {"action": "revoke-link", "confirmed": "yes"})
    assert client.get(link).status_code == client.get(f"/open/{survey.open_token}/").status_code == 404
    assert Response.objects.count() == 1


def test_both_rounds_are_kept(survey, client):
    address = making.answered_link(survey)
    open_next_round(survey, after=1, feedback={})
    open_next_round(survey, after=1, feedback={})
    client.post(address + "b2/", {"total": "0"})
    assert [
        (r.round, r.answers["b1"]["total"], r.answers["b2"]["total"]) for r in Response.objects.order_by("round")
    ] == [(1, 6, 6), (2, 6, 0)]


def test_users_text_stays_text(review, client):
    review.title = review.outcome = "<script>x</script>"
    review.save()
    address = making.answered_link(
        making.survey(review, introduction="<script>x</script>", background=["<script>x</script>"])
    )
    client.post(address + "b1/", {"total": "6", "reason": "</textarea><script>x</script>"})
    for page in ("", "about/", "practice/", "a1/", "b1/", "g1/", "check/"):
        text = client.get(address + page).text
        assert "<script>x" not in text and "&lt;script&gt;x" in text


def test_a_half_typed_change_is_kept_but_does_not_become_the_answer(survey, client):
    address = making.answered_link(survey, own=making.answers(total=12))
    reply = client.post(address + "b1/", {"total": "1", "autosave": "1", "tab": "t"}).json()
    assert "Press Continue" in reply["message"] and answers()["b1"] == {"total": 12}
    assert 'value="1"' in client.get(address + "b1/").text
    assert client.get(address + "done/").url == address + "check/"
    client.post(address + "b1/", {"total": "12", "autosave": "1", "tab": "t"})
    assert client.get(address + "done/").status_code == 200


def test_dont_know_for_the_rest_drops_nothing_that_was_typed(link, client):
    assert (
        "could mean 55%"
        in client.post(link + "a1/", {"chance_0": "0.55", "chance_1": "80", "unknown": ""}, follow=True).text
    )
    assert answers() == {}


def test_a_page_from_the_last_round_does_not_answer_this_one(survey, client):
    address = making.answered_link(survey)
    open_next_round(survey, after=1, feedback={})
    assert "A new round has opened" in client.post(address + "b1/", {"total": "9", "round": "1"}).text
    assert Response.objects.count() == 1


def test_what_was_sent_stands_until_a_revision_is_whole(survey, client):
    address = making.answered_link(survey)

    def pooled(round=1):
        return Desk.of(survey, round).priors.grid_for("A").total

    client.post(address + "b1/", {"total": "30"})
    assert pooled() == 6
    client.post(address + "g1/", {"cell_0_0": "30"})
    assert pooled() == 30
    open_next_round(survey, after=1, feedback={})
    for page, form in (("b1/", {"total": "2"}), ("g1/", {"cell_0_0": "2"})):
        client.post(address + page, form)
    assert pooled(2) == 30
    client.post(address + "check/")
    assert (pooled(1), pooled(2)) == (30, 2)


def test_dont_know_does_not_wipe_a_filled_grid(link, client):
    client.post(link + "b1/", {"total": "2"})
    assert (
        "first empty the boxes"
        in client.post(link + "g1/", {"cell_0_0": "2", "unknown": "", "tab": "t"}, follow=True).text
    )
    client.post(link + "g1/", {"unknown": "", "tab": "t"})
    assert answers()["g1"] == {"counts": None, "total": 2} and "Your answer so far" in client.get(link + "g1/").text


def test_the_expert_the_team_and_the_next_round_agree_on_a_half_changed_answer(survey, client):
    address = making.answered_link(survey)
    client.post(address + "b1/", {"total": "30"})
    client.post(address + "a2/", CHANCES)
    (member,) = Desk.of(survey, 1).members
    assert member.answers == making.answers() | {"a2": {"chances": list(CHANCES.values())}}
    assert "Until you finish this change, the team has: 6 missing studies" in client.get(address + "check/").text
    open_next_round(survey, after=1, feedback={})
    page = client.get(address + "b1/").text
    assert "6 missing studies" in page and "30 missing" not in page and 'value="6"' in page
    assert "count only once you send them" in client.get(address + "check/").text


def test_erasing_twice_ends_on_the_same_page(link, client):
    assert ["You have withdrawn" in client.post(link + "withdraw/").text for _ in range(2)] == [True, True]
