"""A file at a URL."""

import time
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

from core.common import outbound
from sources.connectors import base
from sources.connectors.text_files import strip_partial_line
from sources.exceptions import SourceError
from sources.models import Source

SETTLE_SECONDS = 2


def fetch_files(source: Source) -> base.FetchResult:
    etag, digest = source.cursor.get("etag"), source.cursor.get("digest")
    response = _download_file(source, {"If-None-Match": etag} if etag else {})
    content = response.content
    if response.status == HTTPStatus.NOT_MODIFIED or base.compute_digest(content) == digest:
        return base.FetchResult(source.cursor)
    etag = response.headers.get("etag", "")
    if (complete_lines := strip_partial_line(content)) != content:
        if not response.is_length_verified:
            raise SourceError("unterminated_response")
        time.sleep(SETTLE_SECONDS)
        if _download_file(source, {}).content != content:  # it is being written
            content, etag = complete_lines, ""
    parts = urlsplit(source.url)
    name = unquote(parts.path.rstrip("/").rpartition("/")[2]) or str(parts.hostname)
    cursor = {"etag": etag if etag.isascii() else "", "digest": base.compute_digest(content)}
    return base.FetchResult(cursor, [(name, content)] if content.strip() else [])


def _download_file(source: Source, headers: dict[str, str]) -> outbound.OutboundResponse:
    return outbound.send_request(
        "GET",
        source.url,
        headers=headers | base.build_authorization(source),
        timeout=base.REQUEST_TIMEOUT_SECONDS,
        max_bytes=base.MAX_FILE_BYTES,
    )
