"""Static files: versioned addresses, and compression that is done once."""

import gzip
from collections.abc import Callable
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import FileResponse, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import patch_vary_headers

COMPRESSION_LEVEL = 6


class VersionedStorage(StaticFilesStorage):
    """A file's address changes when the file does, so browsers may keep it for a year."""

    def url(self, name: str | None) -> str:
        return super().url(name) + _compute_version_query(name or "")


@cache
def _compute_version_query(name: str) -> str:
    path = finders.find(name)
    if not isinstance(path, str) or not Path(path).is_file():
        return ""
    file_stat = Path(path).stat()
    return f"?v={int(file_stat.st_mtime):x}-{file_stat.st_size:x}"


class CompressedStaticMiddleware:
    """Compresses each static file once: they come from installed packages, which hold no compressed copies.

    It goes before WhiteNoise's middleware in MIDDLEWARE.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.bodies: dict[tuple[str, str], bytes] = {}  # by path and ETag

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if not (
            request.method == "GET"
            and request.path.startswith(settings.STATIC_URL)
            and "gzip" in request.headers.get("Accept-Encoding", "")
            and isinstance(response, FileResponse)
            and response.status_code == 200
            and "Content-Encoding" not in response
        ):
            return response
        key = (request.path, response["ETag"])
        if key not in self.bodies:
            self.bodies[key] = gzip.compress(response.getvalue(), COMPRESSION_LEVEL)
        response.streaming_content = [self.bodies[key]]
        response["Content-Encoding"] = "gzip"
        response["Content-Length"] = len(self.bodies[key])
        response["ETag"] = f"W/{response['ETag']}"
        patch_vary_headers(response, ["Accept-Encoding"])
        return response
