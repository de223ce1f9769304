"""The one shape of an API error: {"code", "detail", "fields"}."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.http import JsonResponse
from rest_framework import exceptions
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from core.common.exceptions import DomainError, NotFound

ERROR_CODES = {
    400: "invalid",
    401: "not_authenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    406: "not_acceptable",
    413: "too_large",
    415: "unsupported_media_type",
    429: "throttled",
    500: "server_error",
    503: "unavailable",
}


def build_error_response(
    status: int, detail: str, fields: dict[str, list[str]] | None = None
) -> JsonResponse:
    """Always JSON, whichever format was asked for."""
    code = ERROR_CODES.get(status) or HTTPStatus(status).name.lower()
    return JsonResponse({"code": code, "detail": detail, "fields": fields or {}}, status=status)


def handle_error(error: Exception, context: dict[str, Any]) -> JsonResponse | None:
    if isinstance(error, DomainError):
        return build_error_response(404 if isinstance(error, NotFound) else 400, str(error))
    drf_response = exception_handler(error, context)
    if drf_response is None:
        return None  # on to `waterquality.views.server_error`
    field_messages = list(
        _flatten_errors(
            drf_response.data
            if isinstance(error, exceptions.ValidationError)
            else drf_response.data["detail"]
        )
    )
    fields: dict[str, list[str]] = {}
    for name, message in field_messages:
        if name:
            fields.setdefault(name, []).append(message)
    detail = " ".join(f"{name}: {message}" if name else message for name, message in field_messages)
    response = build_error_response(drf_response.status_code, detail, fields)
    for header in {"WWW-Authenticate", "Retry-After"} & set(drf_response.headers):
        response[header] = drf_response[header]
    return response


def _flatten_errors(errors: Any, *path: str) -> Iterator[tuple[str, str]]:
    """Each message with the name of its field, such as "stations.2", or with none."""
    if isinstance(errors, dict):
        for name, child in errors.items():
            yield from _flatten_errors(child, *path, *({str(name)} - {api_settings.NON_FIELD_ERRORS_KEY}))
    elif isinstance(errors, list):
        for child in errors:
            yield from _flatten_errors(child, *path)
    else:
        yield ".".join(path), str(errors)
