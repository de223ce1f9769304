from functools import partial
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from core.common.navigation import get_return_url


def get_site_context(request: HttpRequest) -> dict[str, Any]:
    return {"demo": settings.DEMO, "return_url": partial(get_return_url, request)}
