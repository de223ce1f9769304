"""The page from which a request was made, for links that lead back to it."""

from collections.abc import Callable
from contextvars import ContextVar
from urllib.parse import urlsplit

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.http import escape_leading_slashes, url_has_allowed_host_and_scheme

# `get_return_url` of the POST request that this thread is serving; otherwise empty.
current_return_url: ContextVar[str] = ContextVar("current_return_url", default="")


def get_return_url(request: HttpRequest) -> str:
    """Return the path and query of the Referer, or "" if it is absent, external or the requested page."""
    referer = request.headers.get("Referer", "")
    try:
        if not url_has_allowed_host_and_scheme(referer, {request.get_host()}):
            return ""
    except DisallowedHost:
        return ""
    parts = urlsplit(referer)
    path = escape_leading_slashes(parts.path.replace("\\", "%5C") or "/")
    url = f"{path}?{parts.query}" if parts.query else path
    return "" if request.method == "GET" and url == request.get_full_path() else url


class ReturnUrlMiddleware:
    """Sets `current_return_url`, so that a job records its form's page with no argument from the view."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with current_return_url.set(get_return_url(request) if request.method == "POST" else ""):
            return self.get_response(request)
