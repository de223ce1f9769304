from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from core.common.api.exceptions import build_error_response
from core.common.exceptions import DomainError, NotFound


def is_api_request(request: HttpRequest) -> bool:
    return request.path_info.startswith(("/api/", "/ogc/"))


def render_error(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if is_api_request(request):
        return build_error_response(status, reason)
    return render(request, "404.html" if status == 404 else "400.html", {"reason": reason}, status=status)


class DomainErrorMiddleware(MiddlewareMixin):
    """Shows a domain error that a page did not handle itself, and replaces Django's empty 405 page."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        page = render_error(
            request, 405, _("This address cannot be opened this way. Use the button on its page.")
        )
        page["Allow"] = response["Allow"]
        return page

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, DomainError):
            return None
        return render_error(request, 404 if isinstance(error, NotFound) else 400, str(error))


class NoNulMiddleware(MiddlewareMixin):
    """PostgreSQL can neither store a NUL nor search for one, so no view is given any."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        fields = [*request.GET.lists(), *request.POST.lists()]
        texts = [request.path_info, *(text for name, values in fields for text in (name, *values))]
        if any("\0" in text for text in texts):
            return render_error(request, 400, _("The request holds a NUL character."))
        return None
