"""The pages that span every app."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from analysis.models import Run
from analysis.views.planning import saved_data
from elicitation.models import Survey
from filedrawer import limits
from filedrawer_site import archive
from filedrawer_web.fields import UploadField
from filedrawer_web.forms import Form
from filedrawer_web.pages import download, errors_on, form_page, posted
from reviews.access import team
from reviews.models import Review, Role


class ArchiveForm(Form):
    file = UploadField(limits.ARCHIVE_BYTES, label="Archive", help_text="The .zip file downloaded from a review.")


@team()
def overview(request: HttpRequest, review: Review) -> HttpResponse:
    survey = Survey.objects.filter(review=review).first()
    context = {
        "title": review.title,
        "survey": survey,
        "counts": survey and survey.counts(survey.round),
        "prior_set": review.prior_sets.order_by("number").last(),
        "data_set": saved_data(review).first(),
        "report": review.runs.filter(state=Run.State.FINISHED).order_by("number").values("number", "at").last(),
    }
    return render(request, "reviews/overview.html", context)


@team(Role.OWNER)
def download_archive(request: HttpRequest, review: Review) -> HttpResponse:
    return download(archive.write_archive(review), f"review-{review.pk}.filedrawer.zip")


@login_required
def import_archive(request: HttpRequest) -> HttpResponse:
    form = ArchiveForm(**posted(request))
    if form.is_valid():
        assert isinstance(request.user, User)
        with errors_on(form, "file"):
            review = archive.read_archive(form.cleaned_data["file"].read(), owner=request.user)
            messages.success(request, "The review is imported. Links are never copied, so any survey is closed.")
            return redirect("review", review.pk)
    return form_page(request, form, "Import a review", "Import")


def health(request: HttpRequest) -> HttpResponse:
    Review.objects.exists()
    return HttpResponse("ok", content_type="text/plain")
