import pytest

from sources.connectors import url
from tests.support.http_server import run_http_server


@pytest.fixture
def server(db, settings, monkeypatch):
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    monkeypatch.setattr(url, "SETTLE_SECONDS", 0)
    with run_http_server() as server:
        yield server
