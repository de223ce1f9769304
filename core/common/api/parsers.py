import io
import sys
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.utils.translation import gettext as _
from rest_framework import parsers
from rest_framework.exceptions import ParseError

MAX_JSON_DEPTH = 20


def _validate_json(value: Any, depth: int = 0) -> None:
    if depth > MAX_JSON_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            _validate_json(child, depth + 1)
    elif isinstance(value, str) and ("\0" in value or value.encode(errors="replace").decode() != value):
        raise ParseError(_("The JSON holds a NUL or half of a character."))
    elif isinstance(value, int | float) and abs(value) > sys.float_info.max:
        raise ParseError(_("The JSON holds a number that is too large."))


class JSONParser(parsers.JSONParser):
    """Takes only what both databases can store."""

    def parse(self, stream: Any, *args: Any, **kwargs: Any) -> Any:
        body = stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        try:
            data = super().parse(io.BytesIO(body), *args, **kwargs)
            _validate_json(data)
        except RecursionError:
            raise ParseError(_("The JSON is nested too deeply.")) from None
        return data
