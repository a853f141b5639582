"""Priors that are typed or imported, and the way from a set to a run."""

import math

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.reports import load_analysis
from filedrawer.panel.part_b import conflate
from priors.desk import freeze_panel
from tests import making
from tests.reading import Controls, page_text, press, submit

FREEZE = "Freeze as a prior set"


def test_a_sets_own_button_selects_that_set(owner, review, survey):
    making.panel(survey)
    making.data_set(review)
    for _ in range(2):
        freeze_panel(survey, 1, by="someone")
    page = owner.get(f"/reviews/{review.pk}/priors/sets/1/").text
    link = page.split('">Analyse with these priors')[0].split('"')[-1]
    assert Controls(owner.get(link).text).values["prior_set"] == ["1"]


def type_in(owner, review, **typed):
    return submit(owner, f"/reviews/{review.pk}/priors/type/", {"large": "90%", "centre": "median", **typed})


@pytest.mark.parametrize("small", ["20 60", "20,60", "20, 60", "20-60", "20 – 60", "20% to 60%", "20; 60"])
def test_a_range_of_chances_is_a_range_however_it_is_typed(owner, review, small):
    preview = type_in(owner, review, small=small)
    assert "20 30 40 50 60" in page_text(preview.text) and not review.prior_sets.exists()
    press(preview, FREEZE)
    assert review.prior_sets.get().priors.percentiles[0].small == (20, 30, 40, 50, 60)


def test_only_the_priors_that_were_previewed_are_frozen(owner, review):
    again = press(type_in(owner, review, small="12,5"), FREEZE, small="40")
    assert not review.prior_sets.exists()
    press(again, FREEZE)
    assert review.prior_sets.get().priors.percentiles[0].small == (40,) * 5


@pytest.mark.parametrize(("small", "queried"), [("95", True), ("90", False)])
def test_a_small_study_likelier_than_a_large_one_is_queried(owner, review, small, queried):
    assert ("not swapped" in type_in(owner, review, small=small).text) == queried


def test_a_review_with_no_survey_runs_copas_on_typed_chances(owner, review):
    betas = {"small_centre": "40", "small_limit": "70", "large_centre": "80", "large_limit": "50"}
    press(type_in(owner, review, small="20 60", **betas), FREEZE)
    frozen = review.prior_sets.get()
    assert frozen.priors.publication.beta.large == pytest.approx((5.77, 1.68), abs=0.01)
    models = {found.model for found in load_analysis(making.run(review, frozen, models=())).fits}
    assert models == {"standard", "combined", "selection", "frequentist", "regression", "copas", "logistic-selection"}


@pytest.fixture
def theirs(review, survey):
    """Two missing studies of 100 people for each treatment, with HR 0.8. Survival is 36%."""
    making.panel(survey, [making.answers(total=2, cells={(0, 2): 2})])
    return freeze_panel(survey, 1, by="someone").priors


def bring(owner, priors, **fields):
    other = making.review(**fields)
    file = SimpleUploadedFile("p.json", priors.to_json().encode())
    return other, owner.post(f"/reviews/{other.pk}/priors/import/", {"file": file}, follow=True)


def prior_of(review):
    priors = review.prior_sets.get().priors
    return conflate(priors.grid_for("A"), priors.measure, priors.unit_variance)


def test_priors_move_whole_to_a_like_review_and_not_to_another_measure(owner, theirs):
    other, preview = bring(owner, theirs)
    assert "imported from a file" in press(preview, FREEZE).text
    assert other.prior_sets.get().priors == theirs
    assert "this review uses OR" in bring(owner, theirs, measure="OR")[1].text


def test_imported_priors_take_this_reviews_survival_unless_told_not_to(owner, theirs):
    """The variance of a log HR is 4 over the deaths."""
    other, preview = bring(owner, theirs, typical=0.9)
    assert "variance 6.25 / n, but this review's settings give 40 / n" in page_text(preview.text)
    press(preview, FREEZE)
    assert prior_of(other).sd == pytest.approx(math.sqrt(4 / (200 * 0.1)))

    other, preview = bring(owner, theirs, typical=0.9)
    press(press(preview, "Preview again", own_variance="on"), FREEZE)
    assert prior_of(other).sd == pytest.approx(math.sqrt(4 / (200 * 0.64)))


def test_imported_priors_say_their_direction_and_can_be_reversed(owner, theirs):
    other, preview = bring(owner, theirs, outcome="remission", better="higher")
    assert "20% lower" in preview.text and "a harm here" in preview.text
    preview = press(preview, "Preview again", mirrored="on")
    assert "25% higher" in preview.text and "a benefit here" in preview.text
    press(preview, FREEZE)
    assert prior_of(other).mean == pytest.approx(math.log(1.25))


def test_a_treatment_that_this_review_lacks_is_left_out_and_named(owner, theirs):
    other, preview = bring(owner, theirs, treatments=["Placebo", "A"])
    assert "The priors for B are left out" in preview.text
    press(preview, FREEZE)
    assert list(other.prior_sets.get().priors.named) == ["A"]
