import gzip
import socket
import ssl
import subprocess
import time

import pytest
from django.utils.http import http_date

from core.common import outbound
from core.common.outbound import OutboundError, is_address_allowed, redact_url, send_request, validate_url
from tests.support.http_server import Reply, run_http_server
from tests.support.services import require_executable


@pytest.fixture
def server(settings):
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    with run_http_server() as server:
        yield server


def get_error(url, method="GET", **options):
    with pytest.raises(OutboundError) as caught:
        send_request(method, url, **options)
    return caught.value


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_is_address_allowed_non_public_address_is_false(address):
    assert not is_address_allowed(address)


def test_is_address_allowed_public_or_listed_address_is_true(settings):
    settings.OUTBOUND_ALLOW = ["10.1.0.0/16"]
    assert all(map(is_address_allowed, ["93.184.1.1", "2600::1", "10.1.2.3", "::ffff:10.1.2.3"]))
    assert not is_address_allowed("10.2.0.1")


@pytest.mark.parametrize(
    ("url", "code"),
    [
        *((url, "invalid_url") for url in ("file:///data.csv", "data.example", "http://", "http://a:99999")),
        *((f"http://{host}/", "forbidden_address") for host in ("localhost", "[::1]", "2130706433", "127.1")),
    ],
)
def test_validate_url_bad_url_is_refused(url, code):
    with pytest.raises(OutboundError) as caught:
        validate_url(url)
    assert caught.value.code == code


def test_redact_url_masks_credentials_and_query():
    assert redact_url("https://me:pw@a.example/x?key=k&token#f") == "https://***@a.example/x?key=***&***"


def test_send_request_unlisted_loopback_is_not_contacted(server, settings):
    settings.OUTBOUND_ALLOW = []
    assert get_error(server.url).code == "forbidden_address"
    assert not server.requests


def test_send_request_resolves_once_and_keeps_host_header(server, monkeypatch):
    answers = iter([["127.0.0.1"]])
    monkeypatch.setattr(outbound, "_resolve_host", lambda host: next(answers))
    server.routes["/"] = "ok"
    assert send_request("GET", f"http://data.test:{server.server_port}/").content == b"ok"
    assert server.requests[0].headers["Host"] == f"data.test:{server.server_port}"


def test_send_request_tls_verifies_name_and_keeps_deadline(settings, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=data.test -addext subjectAltName=DNS:data.test"
    command = [require_executable("openssl"), *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    monkeypatch.setattr(outbound, "_resolve_host", lambda host: ["127.0.0.1"])
    with run_http_server(context) as server:
        server.routes |= {"/": "ok", "/slow": Reply(fault="drip")}
        url = f"https://data.test:{server.server_port}"
        assert get_error(url).code == "tls_failed"
        monkeypatch.setattr(
            outbound, "_get_ssl_context", lambda: ssl.create_default_context(cafile=certificate)
        )
        assert send_request("GET", url).content == b"ok"
        assert get_error(url.replace("data.test", "other.test")).code == "tls_failed"
        assert get_error(f"{url}/slow", timeout=0.5).code == "timeout"


def test_send_request_redirect_is_checked_again(server, settings):
    def redirect(request):
        settings.OUTBOUND_ALLOW = []
        return Reply(status=302, headers={"Location": "/next"})

    server.routes["/"] = redirect
    assert get_error(server.url).code == "forbidden_address"
    assert len(server.requests) == 1


def test_send_request_redirect_to_other_origin_drops_credentials(server):
    with run_http_server() as other:
        server.routes["/"] = Reply(status=302, headers={"Location": "/own"})
        server.routes["/own"] = Reply(status=307, headers={"Location": other.url})
        other.routes["/"] = "ok"
        send_request("GET", server.url.replace("//", "//me:pw@"), headers={"X-Api-Key": "key"})
    assert server.requests[1].headers["Authorization"] == "Basic bWU6cHc="
    assert server.requests[1].headers["X-Api-Key"] == "key"
    assert not {"Authorization", "X-Api-Key"} & set(other.requests[0].headers)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply("secret", status=500), "http_status"),
        (Reply(status=302, headers={"Location": "/"}), "too_many_redirects"),
        (Reply(status=302, headers={"Location": "file:///data.csv"}), "invalid_url"),
        (Reply(fault="hang"), "timeout"),
        (Reply(fault="drip"), "timeout"),
        (Reply("0123456789", fault="cut"), "incomplete_response"),
        (Reply(gzip.compress(b"x" * 50)[:-6], headers={"Content-Encoding": "gzip"}), "incomplete_response"),
        (Reply("x" * 2000), "response_too_large"),
        (Reply("x" * 2000, fault="no_length"), "response_too_large"),
        (Reply(gzip.compress(b"x" * 2000), headers={"Content-Encoding": "gzip"}), "response_too_large"),
    ],
)
def test_send_request_faulty_server_raises_without_secret(server, reply, code):
    server.routes["/"] = reply
    error = get_error(f"{server.url}/?key=secret", timeout=0.3 if code == "timeout" else 20, max_bytes=1000)
    assert error.code == code
    assert "secret" not in str(error)


def test_send_request_refused_connection_raises(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert get_error(f"http://127.0.0.1:{unused.getsockname()[1]}/").code == "connection_failed"


def test_send_request_post_is_not_redirected(server):
    server.routes["/"] = Reply(status=307, headers={"Location": "/next"})
    assert get_error(server.url, "POST", content=b"{}").details["status"] == 307
    assert [request.body for request in server.requests] == [b"{}"]


def test_send_request_retry_after_is_parsed_in_both_forms(server):
    for text in ("600", http_date(time.time() + 600)):
        server.routes["/"] = Reply(status=429, headers={"Retry-After": text})
        assert get_error(server.url).retry_after == pytest.approx(600, abs=30)
