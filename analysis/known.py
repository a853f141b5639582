"""A review's list of known missing studies."""

from collections.abc import Sequence

from django.db import transaction
from msgspec.structs import replace

from analysis.models import KnownMissing
from filedrawer import limits
from filedrawer.names import fold
from filedrawer.studies.known import KnownStudy
from filedrawer.studies.network import Network
from reviews.models import Review


def known_studies(review: Review) -> tuple[KnownStudy, ...]:
    return tuple(row.study for row in review.known_missing.order_by("name"))


def add_known(review: Review, studies: Sequence[KnownStudy]) -> int:
    """Each takes the place of any with the same name. Returns how many did."""
    names = {fold(study.name) for study in studies}
    with transaction.atomic():
        review.lock()
        rows = list(review.known_missing.values_list("pk", "name"))
        replaced = [pk for pk, name in rows if fold(name) in names]
        limits.refuse_over(len(rows) - len(replaced) + len(studies), limits.STUDIES, "known missing studies")
        review.known_missing.filter(pk__in=replaced).delete()
        KnownMissing.objects.bulk_create(KnownMissing(review=review, name=s.name, sizes=s.sizes) for s in studies)
    return len(replaced)


def with_known(network: Network, review: Review) -> Network:
    """Raises InputError if the list does not fit these studies."""
    if not (known := known_studies(review)):
        return network
    return replace(network, known_missing=known, unit_variance=review.unit_variance)
