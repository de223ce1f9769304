"""HTTP requests to URLs that users supply: checked addresses, bounded time and size, no leaked secrets.

The connection goes to the address that was checked, so a second DNS answer cannot change it. Proxies
from the environment are not used, since a proxy would resolve the name again.
"""

import base64
import gzip
import io
import ipaddress
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.conf import settings
from django.utils.http import parse_http_date_safe
from django.utils.translation import gettext_lazy as _
lazy import httpx

from core import __version__
from core.common.exceptions import DomainError

MEGABYTE = 1_000_000
MAX_URL_LENGTH = 8000
MAX_REDIRECTS = 5
CONNECT_TIMEOUT_SECONDS = 10
IDLE_TIMEOUT_SECONDS = 30
MAX_RETRY_AFTER_SECONDS = 24 * 3600
REDACTED = "***"
_NAT64_NETWORK = ipaddress.IPv6Network("64:ff9b::/96")

# No message quotes a path, a query or a response body, any of which may hold a secret.
ERROR_MESSAGES = {
    "invalid_url": _("The URL must begin with http:// or https:// and name a host."),
    "forbidden_address": _(
        "%(host)s has a private, loopback or link-local address. "
        "The operator can allow it with WATERQUALITY_OUTBOUND_ALLOW."
    ),
    "unknown_host": _("The host name %(host)s could not be resolved."),
    "connection_failed": _("The connection to %(host)s failed."),
    "tls_failed": _("The TLS certificate of %(host)s could not be verified."),
    "timeout": _("The request to %(host)s timed out."),
    "incomplete_response": _("The response from %(host)s was cut off or damaged."),
    "response_too_large": _("The response from %(host)s is larger than %(megabytes)g MB."),
    "too_many_redirects": _("%(host)s redirected too many times."),
    "http_status": _("%(host)s responded with HTTP status %(status)d."),
}


class OutboundError(DomainError):
    """`code` and `details` can be stored, and translated later through ERROR_MESSAGES."""

    def __init__(self, code: str, *, retry_after: float | None = None, **details: str | float) -> None:
        super().__init__(code)
        self.code, self.details = code, details
        self.retry_after = retry_after  # seconds, from the Retry-After header

    def __str__(self) -> str:
        return ERROR_MESSAGES[self.code] % self.details


@dataclass(frozen=True)
class OutboundResponse:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]  # case-insensitive
    content: bytes

    @property
    def is_length_verified(self) -> bool:
        """False if only the end of the connection marked the end of `content`."""
        is_compressed = self.headers.get("content-encoding") == "gzip"
        return is_compressed or "content-length" in self.headers or "transfer-encoding" in self.headers


def is_address_allowed(address: str) -> bool:
    """Return whether the IP `address` is public, or lies in a network of `settings.OUTBOUND_ALLOW`."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64_NETWORK else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    if any(ip in ipaddress.ip_network(network) for network in settings.OUTBOUND_ALLOW):
        return True
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or getattr(ip, "is_site_local", False))


def validate_url(url: str) -> None:
    """Refuse a malformed `url`, or one whose host is a forbidden literal address. Makes no DNS query."""
    host = _parse_url(url).raw_host.decode()
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        _filter_addresses(host, ["127.0.0.1", "::1"])
    with suppress(OSError, UnicodeError):
        _filter_addresses(host, _resolve_host(host, socket.AI_NUMERICHOST))


def redact_url(url: str) -> str:
    """Return `url` with its credentials and query values masked."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return REDACTED
    if "@" in parts.path and not parts.netloc:  # credentials, in a URL that lacks its scheme
        return REDACTED
    host = f"{REDACTED}@{parts.netloc.rpartition('@')[2]}" if "@" in parts.netloc else parts.netloc
    fields = [field.partition("=") for field in parts.query.split("&") if field]
    query = "&".join(f"{name}={REDACTED}" if value.strip("=") else REDACTED for name, _sign, value in fields)
    return urlunsplit((parts.scheme, host, parts.path, query, ""))


def may_share_credentials(url: str, target_url: str) -> bool:
    """Return whether `target_url` has the origin of `url`, or is its upgrade to HTTPS."""
    first, second = _parse_url(url), _parse_url(target_url)
    return (first.host, first.port) == (second.host, second.port) and second.scheme in (first.scheme, "https")


def build_basic_authorization(username: str, password: str) -> dict[str, str]:
    return {"Authorization": f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"}


def send_request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    content: bytes | None = None,
    timeout: float = 60,
    max_bytes: int = 10 * MEGABYTE,
) -> OutboundResponse:
    """Return a response with status 2xx or 304, or raise `OutboundError`. Only GET follows redirects.

    `timeout` is in seconds, for the whole exchange. `max_bytes` applies after decompression too.
    `headers` and the credentials in `url` are sent only to the origin of `url`.
    """
    deadline, target = time.monotonic() + timeout, _parse_url(url)
    headers = dict(headers or {})
    if target.userinfo:
        headers |= build_basic_authorization(target.username, target.password)
    for _redirect in range(MAX_REDIRECTS + 1):
        own_headers = headers if may_share_credentials(url, str(target)) else {}
        request = httpx.Request(method, target, headers=own_headers, content=content)
        response = _send_to_allowed_address(request, deadline, max_bytes)
        if response.status < 300 or response.status == 304:
            return response
        if method != "GET" or response.status >= 400 or "location" not in response.headers:
            retry_after = _parse_retry_after(response.headers.get("retry-after", ""))
            raise OutboundError(
                "http_status", host=target.host, status=response.status, retry_after=retry_after
            )
        target = _parse_url(response.headers["location"], base=target)
    raise OutboundError("too_many_redirects", host=target.host)


def _parse_url(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        parsed = base.join(url) if base else httpx.URL(url)
        is_valid = parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 65536
    except httpx.InvalidURL, ValueError:
        is_valid = False
    if not is_valid or len(url) > MAX_URL_LENGTH:
        raise OutboundError("invalid_url")
    return parsed


def _resolve_host(host: str, flags: int = 0) -> list[str]:
    entries = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    return [str(entry[4][0]) for entry in entries]


def _filter_addresses(host: str, addresses: list[str]) -> list[str]:
    if allowed := list(filter(is_address_allowed, addresses)):
        return allowed
    raise OutboundError("forbidden_address", host=host)


def _parse_retry_after(text: str) -> float | None:
    if text.isdecimal():
        return min(float(text), MAX_RETRY_AFTER_SECONDS)
    timestamp = parse_http_date_safe(text)
    return None if timestamp is None else min(max(timestamp - time.time(), 0), MAX_RETRY_AFTER_SECONDS)


@cache
def _get_ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _send_to_allowed_address(request: httpx.Request, deadline: float, max_bytes: int) -> OutboundResponse:
    """Send `request` to the first allowed address of its host that accepts a connection."""
    url, host = request.url, request.url.raw_host.decode()
    try:
        addresses = _filter_addresses(host, _resolve_host(host))
    except OSError, UnicodeError:
        raise OutboundError("unknown_host", host=host) from None
    request.headers.setdefault("User-Agent", f"waterquality-forecast/{__version__}")
    request.headers["Accept-Encoding"] = "gzip"
    code = "timeout"
    for address in addresses:
        if (remaining := deadline - time.monotonic()) <= 0:
            break
        request.url = url.copy_with(host=address)  # the Host header keeps the name
        timeouts = httpx.Timeout(IDLE_TIMEOUT_SECONDS, connect=min(remaining, CONNECT_TIMEOUT_SECONDS))
        request.extensions = {"sni_hostname": host, "timeout": timeouts.as_dict()}
        try:
            with (
                _enforce_deadline(request, deadline),
                httpx.HTTPTransport(verify=_get_ssl_context()) as transport,
                closing(transport.handle_request(request)) as response,
            ):
                content = _read_content(response, host, max_bytes) if response.is_success else b""
            return OutboundResponse(str(url), response.status_code, response.headers, content)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            code = "tls_failed" if "CERTIFICATE_VERIFY_FAILED" in str(error) else "connection_failed"
        except httpx.TimeoutException:
            raise OutboundError("timeout", host=host) from None
        except httpx.TransportError, OSError, EOFError, zlib.error:
            raise OutboundError("incomplete_response", host=host) from None
    raise OutboundError(code, host=host)


@contextmanager
def _enforce_deadline(request: httpx.Request, deadline: float) -> Iterator[None]:
    """Shut the socket down at `deadline`. httpx's timeouts apply to each read, so a slow drip evades them."""
    has_expired = threading.Event()

    def shut_down(connection: socket.socket) -> None:
        has_expired.set()
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def start_timer(event: str, details: Mapping[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A duplicate, because TLS detaches the original socket object.
            connection = cleanup.enter_context(details["return_value"].get_extra_info("socket").dup())
            timer = threading.Timer(deadline - time.monotonic(), shut_down, [connection])
            timer.daemon = True
            timer.start()
            cleanup.callback(timer.cancel)

    request.extensions["trace"] = start_timer
    with ExitStack() as cleanup:
        try:
            yield
        finally:
            if has_expired.is_set():
                raise httpx.ReadTimeout("The deadline has passed.")


def _read_content(response: httpx.Response, host: str, max_bytes: int) -> bytes:
    size_error = OutboundError("response_too_large", host=host, megabytes=max_bytes / MEGABYTE)
    if int(response.headers.get("content-length", 0)) > max_bytes:
        raise size_error
    buffer = io.BytesIO()
    for chunk in response.iter_raw():
        if buffer.tell() + len(chunk) > max_bytes:
            raise size_error
        buffer.write(chunk)
    if response.headers.get("content-encoding") != "gzip":
        return buffer.getvalue()
    buffer.seek(0)
    with gzip.open(buffer) as stream:  # httpx's decoder has no size limit, and accepts a truncated stream
        content = stream.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise size_error
    return content
