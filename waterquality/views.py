"""Views that belong to no app: the health check, the API documentation and Django's error handlers."""

import sys
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.formats import number_format
from django.utils.translation import gettext as _
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.exceptions import NotAuthenticated

from core.accounts.permissions import allow_anonymous
from core.common.api.exceptions import build_error_response
from core.common.exceptions import describe_outage
from core.common.middleware import is_api_request, render_error
from core.common.navigation import get_return_url
from core.jobs.health import get_problems


@allow_anonymous
def health(request: HttpRequest) -> JsonResponse:
    try:
        problems = get_problems()
    except Error:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    if problems:
        return JsonResponse({"status": "; ".join(problems)}, status=503)
    return JsonResponse({"status": "ok"})


class ApiDocs(SpectacularSwaggerSplitView):
    def handle_exception(self, error: Exception) -> Any:
        """Alone under /api/, this is a page for people, who would rather sign in than read a 401."""
        if isinstance(error, NotAuthenticated) and "text/html" in self.request.headers.get("Accept", ""):
            return redirect_to_login(self.request.get_full_path())
        return super().handle_exception(error)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        limit = {"most": f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g}"}
        return _render_without_user(
            request, 413, _("A request may hold %(most)s MB, besides its files.") % limit
        )
    if isinstance(exception, TooManyFilesSent):
        reason = _("There are more than %(limit)s files. Import them in parts.")
        return _render_without_user(
            request,
            400,
            reason % {"limit": number_format(settings.DATA_UPLOAD_MAX_NUMBER_FILES, force_grouping=True)},
        )
    if isinstance(exception, TooManyFieldsSent):
        reason = _("One request may hold %(limit)d fields.")
        return _render_without_user(request, 400, reason % {"limit": settings.DATA_UPLOAD_MAX_NUMBER_FIELDS})
    if isinstance(exception, DisallowedHost):
        return _render_without_user(
            request, 400, _("The request was sent to a name that is not in WATERQUALITY_HOSTS.")
        )
    return _render_without_user(request, 400, _("The request is malformed or incomplete."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render_error(request, 404, _("There is nothing at this address."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The check against forged requests failed."""
    advice = _("The form has expired, or came from another site. Go back, reload the page and try again.")
    return render(request, "403.html", {"reason": advice, "is_form_stale": True}, status=403)


def server_error(request: HttpRequest) -> HttpResponse:
    if reason := describe_outage(sys.exception()):
        response = _render_without_user(request, 503, reason)
        response["Retry-After"] = "5"
        return response
    return _render_without_user(
        request, 500, _("The server could not answer, and its log says why. Try again in a moment.")
    )


def _render_without_user(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    """Render an error without `request.user`, which may be missing or need an unavailable database."""
    if is_api_request(request):
        return build_error_response(status, reason)
    context = {"reason": reason, "return_url": get_return_url(request)}
    return HttpResponse(render_to_string(f"{status // 100}00.html", context), status=status)
