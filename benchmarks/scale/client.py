"""A user of a running server, with a browser's session and a script's token."""

import gzip
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode, urlsplit

from tests.support.servers import Installation

PASSWORD = "a password for timings"  # of the user `timer`
WORKER_START_SECONDS = 5


class Client:
    def __init__(self, address: str, token: str) -> None:
        self.connection, self.token, self.cookies = (
            HTTPConnection(urlsplit(address).netloc),
            token,
            SimpleCookie(),
        )

    def send_request(
        self, path: str, body: str | bytes | None = None, content_type: str = "application/json"
    ) -> tuple[Any, bytes]:
        headers = {"Accept-Encoding": "gzip", "Content-Type": content_type}
        if path.startswith(("/api/v1/", "/ogc/")):
            headers["Authorization"] = f"Bearer {self.token}"
        elif path != "/healthz":
            headers["Cookie"] = "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items())
        self.connection.request("GET" if body is None else "POST", path, body, headers)
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 400:
            error_type = LookupError if response.status == 404 else RuntimeError
            raise error_type(f"{path}: {response.status} {_decode_body(response, content)[:300]}")
        return response, content

    def has_resource(self, path: str) -> bool:
        try:
            self.send_request(path)
        except LookupError as error:
            print(f"Not timed: {error}", file=sys.stderr)
            return False
        return True

    def fetch_text(
        self, path: str, body: str | bytes | None = None, content_type: str = "application/json"
    ) -> str:
        response, content = self.send_request(path, body, content_type)
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        return _decode_body(response, content)

    def fetch_html(self, path: str) -> str:
        text = self.fetch_text(path)
        return text if text.lstrip().lower().startswith("<!doctype html") else ""

    def submit_form(self, path: str, **fields: str) -> None:
        token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', self.fetch_text(path))[0]
        self.fetch_text(
            path, urlencode(fields | {"csrfmiddlewaretoken": token}), "application/x-www-form-urlencoded"
        )

    def run_job(self, path: str, payload: dict[str, Any]) -> dict[str, Any]:
        """Start work, and wait for its result."""
        return self.wait_for_result(
            json.loads(self.fetch_text(f"/api/v1/{path}/", json.dumps(payload)))["id"]
        )

    def upload_file(self, name: str, text: str) -> int:
        """Start the import of a file, and return its job's id."""
        part = f'--part\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        body = f"{part}{text}\r\n--part--\r\n".encode()
        return json.loads(self.fetch_text("/api/v1/imports/", body, "multipart/form-data; boundary=part"))[
            "id"
        ]

    def wait_for_result(self, job: int) -> dict[str, Any]:
        while (state := json.loads(self.fetch_text(f"/api/v1/jobs/{job}/")))["status"] in (
            "queued",
            "running",
        ):
            time.sleep(0.05)
        if state["status"] != "succeeded":
            raise RuntimeError(f"{state['title']}: {state['error']}")
        return state["result"]


@contextmanager
def serve_client(installation: Installation) -> Iterator[Client]:
    """Start the server, and yield a client that is signed in."""
    token = installation.run("create_token", "timer").stdout.strip()
    with installation.serve("--workers", "2") as server:
        client = Client(server.address, token)
        client.submit_form("/sign-in/", username="timer", password=PASSWORD)
        time.sleep(WORKER_START_SECONDS)
        yield client


def _decode_body(response: Any, content: bytes) -> str:
    is_compressed = response.headers["Content-Encoding"] == "gzip"
    return (gzip.decompress(content) if is_compressed else content).decode(errors="replace")
