"""A double click sends one form twice."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.models import Run
from filedrawer_site.archive import write_archive
from priors.models import FrozenSet
from reviews.models import Review
from tests import making
from tests.reading import Controls


@pytest.mark.parametrize(
    ("page", "action", "model"),
    [("{}analysis/", "", Run), ("{}priors/", "freeze/", FrozenSet), ("/reviews/import/", "", Review)],
)
def test_a_form_acts_once_each_time_that_it_is_shown(owner, review, survey, page, action, model):
    making.panel(survey)
    making.data_set(review)
    address, archive, before = page.format(f"/reviews/{review.pk}/"), write_archive(review), model.objects.count()
    for showing in (1, 2):
        values = Controls(owner.get(address).text).values | {"data_set": review.data_sets.get().pk}
        first, second = (
            owner.post(address + action, values | {"file": SimpleUploadedFile("a.zip", archive)}) for _ in range(2)
        )
        assert first.url == second.url and model.objects.count() == before + showing
