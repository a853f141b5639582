"""Frozen prior sets: making, reading and downloading them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from filedrawer.errors import InputError
from filedrawer.panel import desk_tables
from filedrawer.panel.priorset import priors_from_file
from filedrawer_web.pages import download, errors_on, form_page, posted
from priors.desk import freeze_panel, freeze_priors
from priors.forms import ImportForm, TypedForm
from priors.models import FrozenSet
from priors.views.desk import survey_and_round
from reviews.access import team
from reviews.models import Review, Role


@team(Role.EDITOR)
@require_POST
def freeze(request: HttpRequest, review: Review) -> HttpResponse:
    survey, number = survey_and_round(request, review)
    try:
        frozen = freeze_panel(survey, number, by=request.user.get_username(), seen=request.POST.get("seen", ""))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("priors", review.pk)
    return redirect("prior-set", review.pk, frozen.number)


@team(Role.EDITOR)
def import_file(request: HttpRequest, review: Review) -> HttpResponse:
    form = ImportForm(**posted(request))
    if form.is_valid():
        with errors_on(form, "file"):
            priors = priors_from_file(form.cleaned_data["file"].read())
            frozen = freeze_priors(review, priors, source=FrozenSet.Source.FILE, by=request.user.get_username())
            return redirect("prior-set", review.pk, frozen.number)
    return form_page(request, form, "Import priors", "Import as a prior set")


@team(Role.EDITOR)
def type_in(request: HttpRequest, review: Review) -> HttpResponse:
    form = TypedForm(review, **posted(request))
    if form.is_valid():
        with errors_on(form):
            frozen = freeze_priors(review, form.priors, source=FrozenSet.Source.TYPED, by=request.user.get_username())
            return redirect("prior-set", review.pk, frozen.number)
    intro = (
        "For a review with no survey. Give counts, chances or both. To type a prior on an effect, make a scenario "
        "on the Analysis page."
    )
    return form_page(
        request, form, "Type in priors", "Freeze as a prior set", intro=intro, template="priors/typed.html"
    )


@team()
def detail(request: HttpRequest, review: Review, number: int) -> HttpResponse:
    frozen = get_object_or_404(review.prior_sets, number=number)
    found = [
        make(frozen.priors)
        for make in (
            desk_tables.percentile_table,
            desk_tables.beta_table,
            desk_tables.totals_table,
            desk_tables.prior_table,
        )
    ]
    context = {
        "title": f"Prior set {number}",
        "frozen": frozen,
        "facts": frozen.provenance.facts(),
        "tables": filter(None, found),
    }
    return render(request, "priors/set.html", context)


@team()
def as_json(request: HttpRequest, review: Review, number: int) -> HttpResponse:
    return download(get_object_or_404(review.prior_sets, number=number).content, f"priors-{number}.json")
