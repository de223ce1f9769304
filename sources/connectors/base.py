"""What the connectors share: their result, and an HTTP session with limits for a whole pull."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

from django.utils import timezone

from core.common import outbound
from core.common.export import Row, generate_csv_chunks
from measurements.parsing.types import CodeAnswer, make_code_key
from sources.exceptions import PullError, SourceError
from sources.models import Source

PULL_TIMEOUT_SECONDS = 600
REQUEST_TIMEOUT_SECONDS = 120
MAX_FILE_BYTES = 100 * outbound.MEGABYTE
MAX_PAGE_BYTES = 30 * outbound.MEGABYTE
MAX_PULL_BYTES = 500 * outbound.MEGABYTE
MAX_PAGES = 2000
PAGE_SIZE = 10_000
DEFAULT_HISTORY = timedelta(days=730)

type Json = Any


class WeatherForecast(TypedDict):
    station_id: int
    parameter: str
    unit: str
    issued: str  # ISO 8601, as are the keys of `values`
    values: dict[str, float]


@dataclass
class FetchResult:
    cursor: Mapping[str, object]  # stored in the same transaction as `files`
    files: list[tuple[str, bytes]] = field(default_factory=list)
    forecasts: list[WeatherForecast] = field(default_factory=list)
    resume_after: float | None = None  # seconds; set if more is known to be waiting
    error: PullError | None = None  # what ended the pull after `files` were fetched whole


class Session:
    """Sends `headers`, `query`, and the credentials and query of `base_url`, only to its origin."""

    def __init__(
        self, base_url: str, headers: Mapping[str, str], query: Mapping[str, str] | None = None
    ) -> None:
        parts = urlsplit(base_url)
        self._base = parts._replace(path=parts.path.rstrip("/"), query="", fragment="")
        self._query, self._headers = {**dict(parse_qsl(parts.query)), **(query or {})}, headers
        self._deadline = time.monotonic() + PULL_TIMEOUT_SECONDS
        self._byte_count = 0

    def get_json(self, path: str, query: Mapping[str, object]) -> Json:
        return json.loads(self._send_request(self._build_url(path, query)).content)

    def iterate_pages(
        self, path: str, query: Mapping[str, object], get_next_link: Callable[[Json], str | None]
    ) -> Iterator[Json]:
        url, visited_urls = self._build_url(path, query), set[str]()
        while url not in visited_urls and len(visited_urls) < MAX_PAGES:
            visited_urls.add(url)
            response = self._send_request(url)
            yield (page := json.loads(response.content))
            if not (link := get_next_link(page)):
                return
            url = urljoin(response.url, link)
        raise SourceError("paging_loop")

    def _build_url(self, path: str, query: Mapping[str, object]) -> str:
        query_text = urlencode(query, quote_via=quote, safe="$,/:")
        return self._base._replace(path=f"{self._base.path}/{path}", query=query_text).geturl()

    def _send_request(self, url: str) -> outbound.OutboundResponse:
        if (remaining := self._deadline - time.monotonic()) <= 0:
            raise SourceError("pull_timeout")
        is_trusted = outbound.may_share_credentials(self._base.geturl(), url)
        response = outbound.send_request(
            "GET",
            self._add_credentials(url) if is_trusted else url,
            headers=self._headers if is_trusted else {},
            timeout=min(remaining, REQUEST_TIMEOUT_SECONDS),
            max_bytes=MAX_PAGE_BYTES,
        )
        self._byte_count += len(response.content)
        if self._byte_count > MAX_PULL_BYTES:
            raise SourceError("pull_too_large", megabytes=MAX_PULL_BYTES / outbound.MEGABYTE)
        return response

    def _add_credentials(self, url: str) -> str:
        parts = urlsplit(url)
        present = dict(parse_qsl(parts.query))
        missing = urlencode({name: value for name, value in self._query.items() if name not in present})
        query = "&".join(filter(None, [parts.query, missing]))
        return parts._replace(netloc=self._base.netloc, query=query).geturl()


@contextmanager
def expect_documented_format() -> Iterator[None]:
    """Report invalid JSON, or JSON of another structure, as the service's fault."""
    try:
        yield
    except ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError:
        raise SourceError("invalid_response") from None


def build_authorization(source: Source) -> dict[str, str]:
    if source.username:
        return outbound.build_basic_authorization(source.username, source.secret)
    return {"Authorization": f"Bearer {source.secret}"} if source.secret else {}


def get_excluded_codes(source: Source, column: str) -> set[str]:
    """Return the codes of `column` that the admin chose to leave out.

    The importer leaves a sensor out only where its file also holds the other sensor of that parameter.
    """
    answers: dict[str, str] = {}
    for options in [*(entry["options"] for entry in reversed(source.saved_options)), source.options]:
        answers |= options.get("codes", {})
    prefix = make_code_key(column, "")
    return {
        key.removeprefix(prefix)
        for key, answer in answers.items()
        if key.startswith(prefix) and answer == CodeAnswer.LEAVE_OUT
    }


def get_start_time(source: Source) -> datetime:
    day = source.start_date or ((source.created_at or timezone.now()) - DEFAULT_HISTORY).date()
    return datetime(day.year, day.month, day.day, tzinfo=UTC)


def parse_time(text: str) -> datetime:
    """Parse ISO 8601. A date, or a time with no offset, is taken as UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_number(text: str) -> float | str:
    """Return a plain number as a float, so that the CSV writer does not escape its minus sign."""
    try:
        return float(text)
    except ValueError:
        return text


def compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_csv(header: Row, rows: Iterable[Row]) -> bytes:
    return "".join(generate_csv_chunks(header, rows)).encode(errors="replace")


def build_table_result(
    source: Source, name: str, header: Row, rows: Sequence[Row], cursor: Mapping[str, object]
) -> FetchResult:
    """Return `rows` as one CSV file, or no file if the previous pull fetched the same rows."""
    content = write_csv(header, rows)
    digest = compute_digest(content)
    is_new = bool(rows) and digest != source.cursor.get("digest")
    return FetchResult({**cursor, "digest": digest}, [(name, content)] if is_new else [])
