"""A per-process cache of API responses to token requests, which is validated on every use.

A hit skips URL resolution, most middleware, the view and rendering. It still checks the token, counts towards
the rate limit and reads the state that the response was made from. A change therefore takes effect at once
in every process, and no writer has to invalidate anything.
"""

from collections.abc import Callable
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from rest_framework.exceptions import APIException
from rest_framework.request import Request

from core.accounts.authentication import BearerAuthentication, RateLimit

MAX_ENTRY_COUNT = 2000  # of about 10 kB
MAX_KEY_LENGTH = 1000
_KEY_VARIABLES = ("PATH_INFO", "QUERY_STRING", "HTTP_HOST", "HTTP_ACCEPT", "HTTP_ACCEPT_LANGUAGE")
_VALIDATOR_KEY = "waterquality.response_validator"  # a key of `request.META`


class _Entry(NamedTuple):
    is_current: Callable[[], bool]
    content: bytes
    headers: dict[str, str]


def mark_response_cacheable(request: Request, is_current: Callable[[], bool]) -> None:
    """Let the response to `request` be served again, to the token of any role, while `is_current()`."""
    request.META[_VALIDATOR_KEY] = is_current


class ResponseCacheMiddleware:
    """In MIDDLEWARE, it follows those that read request headers other than _KEY_VARIABLES and cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.entries: dict[tuple[str, ...], _Entry] = {}

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "GET" or "HTTP_AUTHORIZATION" not in request.META or request.COOKIES:
            return self.get_response(request)
        key = tuple(request.META.get(name, "") for name in _KEY_VARIABLES)
        if (entry := self.entries.get(key)) and _can_serve_entry(request, entry):
            return HttpResponse(entry.content, headers=entry.headers)
        response = self.get_response(request)
        is_current = request.META.get(_VALIDATOR_KEY)
        if is_current and response.status_code == 200 and sum(map(len, key)) <= MAX_KEY_LENGTH:
            if len(self.entries) >= MAX_ENTRY_COUNT:
                self.entries.clear()
            self.entries[key] = _Entry(is_current, response.content, dict(response.headers))
        return response


def _can_serve_entry(request: HttpRequest, entry: _Entry) -> bool:
    """If not, the view builds the response, whether that is new content or an error."""
    api_request = Request(request)
    try:
        credentials = BearerAuthentication().authenticate(api_request)
    except APIException:
        return False
    if credentials is None or not entry.is_current():
        return False
    api_request.user, api_request.auth = credentials
    return RateLimit().allow_request(api_request, None)
