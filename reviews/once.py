"""A form that is sent twice, as by a double click, acts once."""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone

from reviews.models import Submission

REMEMBERED = timedelta(seconds=30)


def once(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """The second sending waits for the first, and is sent to where that led.

    Django masks a form's CSRF token afresh each time that it is shown, so the token tells one showing from the next.
    """

    @wraps(view)
    def checked(request: HttpRequest, *arguments: Any, **options: Any) -> HttpResponse:
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return view(request, *arguments, **options)
        files = [(file.name, file.size) for file in request.FILES.values()]  # type: ignore[union-attr]
        sent = repr((request.user.pk, request.get_full_path(), list(request.POST.lists()), files))
        with transaction.atomic():
            Submission.objects.filter(at__lt=timezone.now() - REMEMBERED).delete()
            submission, _ = Submission.objects.get_or_create(key=hashlib.sha256(sent.encode()).hexdigest())
            if submission.led_to:
                return HttpResponseRedirect(submission.led_to)
            response = view(request, *arguments, **options)
            if isinstance(response, HttpResponseRedirect):
                Submission.objects.filter(pk=submission.pk).update(led_to=response.url, at=timezone.now())
            return response

    return checked
