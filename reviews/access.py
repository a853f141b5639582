"""The one access check for everything that belongs to a review."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers

from reviews.models import Member, Role

type View = Callable[..., HttpResponseBase]


def team(see: Role = Role.VIEWER, *, post: Role = Role.EDITOR) -> Callable[[View], View]:
    """Passes the view its review. Posting takes an editor, unless `post` says that it changes nothing of the review's.

    An outsider finds no such review.
    """

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def checked(request: HttpRequest, review_id: int, **arguments: Any) -> HttpResponseBase:
            member = get_object_or_404(Member.objects.select_related("review"), review=review_id, user=request.user)
            if member.role < (see if request.method in ("GET", "HEAD") else max(see, post)):
                raise PermissionDenied
            vars(request).update(
                review=member.review, may_edit=member.role >= Role.EDITOR, is_owner=member.role == Role.OWNER
            )
            response = view(request, member.review, **arguments)
            add_never_cache_headers(response)
            return response

        return checked

    return decorate
