"""Bearer tokens for downloads outside the API."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from core.accounts.authentication import BearerAuthentication, RateLimit
from core.common.api.exceptions import build_error_response

_DOWNLOAD_ROUTE = re.compile(r"\.\w+$|/files/")  # a file name extension, or the files of an import


class DownloadTokenMiddleware(MiddlewareMixin):
    """Authenticate a download by its bearer token. `AccessMiddleware` then checks the user's role."""

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        route = request.resolver_match.route if request.resolver_match else ""
        if hasattr(view, "cls") or request.method not in SAFE_METHODS or not _DOWNLOAD_ROUTE.search(route):
            return None
        api_request = Request(request)
        try:
            credentials = BearerAuthentication().authenticate(api_request)
        except AuthenticationFailed as error:
            response = build_error_response(error.status_code, str(error.detail))
            response["WWW-Authenticate"] = BearerAuthentication.keyword
            return response
        if credentials is None:
            return None
        api_request.user, api_request.auth = credentials  # the setter also sets `request.user`
        if (limit := RateLimit()).allow_request(api_request, view):
            return None
        response = build_error_response(Throttled.status_code, str(Throttled(limit.wait()).detail))
        response["Retry-After"] = int(limit.wait()) + 1
        return response
