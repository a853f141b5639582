"""Uploading studies, previewing how they were read, and saving them."""

from dataclasses import dataclass, field
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from msgspec.structs import replace

from analysis.forms.mapping import MappingForm, StudiesForm
from analysis.models import DataSet, encode, network_of
from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.figures.catalogue import network_picture
from filedrawer.names import fold, tidy
from filedrawer.report.about import Source
from filedrawer.studies.blank_sheets import blank_sheet, layouts_for
from filedrawer.studies.layouts import Mapping, UnclearColumns
from filedrawer.studies.network import Network
from filedrawer.studies.reader import Reading, interpret, open_sheet
from filedrawer_web.pages import download, form_page, posted, serves_figures
from reviews.access import team
from reviews.models import Review, Role

_SAMPLES = 6


@dataclass
class Attempt:
    """As much as could be read, and what stopped the rest."""

    mapping: Mapping
    header: tuple[str, ...] = ()
    strangers: list[str] = field(default_factory=list)
    """The file's treatments that the review does not list."""
    reading: Reading | None = None
    network: Network | None = None
    error: InputError | None = None


def _attempt(data_set: DataSet) -> Attempt:
    review = data_set.review
    attempt = Attempt(data_set.how_read)
    try:
        if data_set.reading:
            attempt.reading = data_set.as_read
        else:
            sheet = open_sheet(bytes(data_set.data), attempt.mapping)
            attempt.header = sheet.header
            attempt.reading = interpret(
                sheet, measure=review.effect_measure, mapping=replace(attempt.mapping, rename={})
            )
            own = {fold(name): name for name in review.treatments}
            attempt.strangers = [name for name in attempt.reading.treatments if fold(name) not in own]
            # The review's spellings go into the mapping, so that the file and the mapping alone repeat this reading.
            rename = {name: own[fold(name)] for name in attempt.reading.treatments if own.get(fold(name), name) != name}
            rename |= {old: new for old, new in attempt.mapping.rename.items() if old in attempt.strangers}
            attempt.mapping = replace(attempt.mapping, rename=rename)
            if rename:
                attempt.reading = interpret(sheet, measure=review.effect_measure, mapping=attempt.mapping)
        limits.refuse_over(
            len({*review.treatments, *attempt.reading.treatments}), limits.TREATMENTS, "treatments in the review"
        )
        attempt.network = network_of(data_set, attempt.reading)
    except InputError as error:
        attempt.error = error
    return attempt


@team(Role.EDITOR)
def upload(request: HttpRequest, review: Review) -> HttpResponse:
    form = StudiesForm(**posted(request))
    if form.is_valid():
        name = (
            tidy(form.cleaned_data["file"].name)[: limits.NAME_LENGTH] if form.cleaned_data["file"] else "Pasted cells"
        )
        given = {key: form.cleaned_data[key] for key in ("data", "simulated")}
        return redirect("data-set", review.pk, review.data_sets.create(name=name or "Studies", **given).pk)
    return form_page(
        request,
        form,
        "Add studies",
        "Preview",
        template="analysis/upload.html",
        layouts=layouts_for(review.effect_measure),
    )


@team()
def template(request: HttpRequest, review: Review, layout: str) -> HttpResponse:
    if layout not in layouts_for(review.effect_measure):
        raise Http404
    return download(blank_sheet(layout, review.reference, review.others), f"{layout}-template.csv")


@team()
def detail(request: HttpRequest, review: Review, data_set_id: int) -> HttpResponse:
    data_set = get_object_or_404(review.data_sets, pk=data_set_id)
    attempt = _attempt(data_set)
    context: dict[str, Any] = {"title": data_set.name, "data_set": data_set, "attempt": attempt}
    if not data_set.reading:
        form = MappingForm(data_set.how_read, attempt.header, attempt.strangers, review, **posted(request))
        if form.is_valid():
            # What is saved must be what was previewed, so a change of mapping shows the preview again.
            if form.mapping() != data_set.how_read:
                review.data_sets.filter(pk=data_set.pk, reading="").update(mapping=encode(form.mapping()))
                messages.success(
                    request, "Not saved yet: the file was read again with your choices. Check it, then save."
                )
            elif "save" in request.POST and attempt.network:
                _save(data_set, attempt)
                messages.success(request, "The studies are saved.")
                return redirect("analysis", review.pk)
            return redirect("data-set", review.pk, data_set.pk)
        unclear = isinstance(attempt.error, UnclearColumns) or not attempt.header
        context |= {"title": f"Preview: {data_set.name}", "form": form, "unclear": unclear}
    if attempt.reading:
        studies = attempt.reading.studies
        context["samples"] = [
            review.wording.finding(study.name, study.effects[0], study.arms[1], study.arms[0])
            for study in studies[:: max(1, len(studies) // _SAMPLES)][:_SAMPLES]
        ]
    return render(request, "analysis/data_set.html", context)


def _save(data_set: DataSet, attempt: Attempt) -> None:
    assert attempt.reading
    with transaction.atomic():
        review = Review.objects.select_for_update().get(pk=data_set.review_id)
        review.treatments += [name for name in attempt.reading.treatments if name not in review.treatments]
        review.save(update_fields=["treatments"])
        review.data_sets.filter(pk=data_set.pk, reading="").update(
            mapping=encode(attempt.mapping), reading=encode(attempt.reading)
        )


@team()
@serves_figures
def diagram(request: HttpRequest, review: Review, data_set_id: int) -> HttpResponse:
    if not (network := _attempt(get_object_or_404(review.data_sets, pk=data_set_id)).network):
        raise Http404
    return HttpResponse(*network_picture(network).render("svg"), content_type="image/svg+xml")


@team()
def original(request: HttpRequest, review: Review, data_set_id: int) -> HttpResponse:
    source = Source(bytes(get_object_or_404(review.data_sets, pk=data_set_id).data))
    return download(source.data, source.filename)
