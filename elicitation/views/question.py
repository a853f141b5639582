"""One page of questions: showing it, saving it, and where it leads."""

import secrets
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from elicitation.answering import Sitting
from elicitation.page_forms import FORMS, PageForm
from filedrawer.panel.questionnaire import UNKNOWN, Page
from filedrawer_web.pages import posted

_LONGEST_DRAFT = 4000
_NEW_ROUND = "A new round has opened since you loaded this page, so it was not saved. Look again, then continue."


def show(request: HttpRequest, sitting: Sitting, template: str, title: str, **context: Any) -> HttpResponse:
    context |= {
        "sitting": sitting,
        "survey": sitting.survey,
        "title": title,
        "own_link": settings.SITE_URL + sitting.url(),
    }
    links = {f"{name}_url": sitting.url(name) for name in ("check", "withdraw")}
    return render(request, template, context | links, status=context.get("status", 200))


def question_page(request: HttpRequest, sitting: Sitting, page: Page) -> HttpResponse:
    questionnaire, answers = sitting.survey.questionnaire, sitting.response.answers
    typed = sitting.response.drafts.get(page.key, {}).get("typed")
    # Errors and queries are shown after a redirect, from the saved draft, so that the browser's Back button works.
    data = posted(request) or (
        {"data": typed | {"unknown": ""} if request.GET["show"] == "unknown" else typed}
        if typed and "show" in request.GET
        else {}
    )
    form = FORMS[page.kind](questionnaire, page, answers, initial=typed, **data)
    tab, checking = request.POST.get("tab", "")[:40] or secrets.token_hex(8), "checking" in request.GET
    context: dict[str, Any] = {"query": form.query() if form.is_valid() else ""}
    here = f"{request.path}?{'checking=1&' * checking}"
    if request.method == "POST":
        same_round = request.POST.get("round") in (None, str(sitting.survey.round))
        saved = same_round and _save(request, sitting, form, tab)
        if "autosave" in request.POST:
            return JsonResponse({"saved": saved, "message": _status(sitting, page, saved), "summary": form.summary()})
        if not saved:
            context = {"conflict": _other_tab(sitting, page)} if same_round else {"query": _NEW_ROUND}
        elif "recount" in request.POST:
            return redirect(f"{here}#tally")
        elif form.is_valid() and context["query"] in ("", request.POST.get("queried")):
            return redirect(sitting.url(_after(sitting, page, checking=checking)))
        else:
            return redirect(f"{here}show={'unknown' if form.unknown else 'checks'}")
    route, reached = sitting.route, questionnaire.pages[: questionnaire.pages.index(page) + 1]
    return show(
        request,
        sitting,
        form.template,
        page.title,
        form=form,
        page=page,
        asks=questionnaire.asks(page) if page.question else "",
        # A grid shares its step with its total, so that the count never changes on the way.
        step=sum(other.kind != "g" for other in reached),
        steps=1 + sum(other.kind != "g" for other in questionnaire.pages),
        back=sitting.url(route[route.index(page) - 1].key if page in route[1:] else ""),
        tab=tab,
        version=sitting.response.drafts.get(page.key, {}).get("version", 0),
        earlier=questionnaire.summarise(page, sitting.earlier) if page.question else [],
        said_unknown=not typed and questionnaire.summarise(page, answers)[:1] == [UNKNOWN],
        feedback=sitting.survey.feedback.get(page.key, []),
        **context,
    )


def _save(request: HttpRequest, sitting: Sitting, form: PageForm, tab: str) -> bool:
    """Whatever was typed is kept. It becomes the answer only on Continue: half of "12" is a valid number too."""
    typed = {name: request.POST.get(name, "")[:_LONGEST_DRAFT].replace("\0", "") for name in form.fields}
    typed = {name: text for name, text in typed.items() if text and name != "resolve"} or {"reason": ""}
    changes, version = form.changes() if form.is_valid() else None, request.POST.get("version", "")
    if changes and "autosave" in request.POST and changes != {form.page.key: form.answers.get(form.page.key)}:
        changes = None
    return sitting.save(
        form.page,
        None if changes and form.unknown and not form.query() else typed,
        changes,
        tab=tab,
        version=int(version[:9]) if version.isdecimal() else 0,
    )


def _status(sitting: Sitting, page: Page, saved: bool) -> str:
    if not saved:
        return "Not saved: this page changed in another tab or round. Press Continue to compare."
    revising = page.key in sitting.response.answers and sitting.response.drafts[page.key]["pending"]
    return "Saved as a draft. Press Continue to make it your answer." if revising else "Saved."


def _other_tab(sitting: Sitting, page: Page) -> list[str]:
    draft, questionnaire = sitting.response.drafts[page.key], sitting.survey.questionnaire
    if not draft["pending"]:
        return questionnaire.summarise(page, sitting.response.answers) or ["Another answer"]
    fields = FORMS[page.kind](questionnaire, page, sitting.response.answers).fields
    return [f"{fields[name].label}: {text}" for name, text in draft["typed"].items() if text] or ["Nothing"]


def _after(sitting: Sitting, page: Page, *, checking: bool) -> str:
    pages = sitting.survey.questionnaire.pages
    later = [
        other
        for other in (sitting.unfinished() if checking else sitting.route)
        if pages.index(other) > pages.index(page)
    ]
    return later[0].key if later else "check"
