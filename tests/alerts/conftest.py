import pytest

from tests.support.http_server import Reply, run_http_server
from tests.support.mail_server import run_mail_server


@pytest.fixture
def webhook(settings):
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    with run_http_server() as server:
        server.routes["/hook/token"] = Reply()
        server.hook_url = f"{server.url}/hook/token"
        yield server


@pytest.fixture
def mailbox(settings):
    with run_mail_server() as server:
        settings.EMAIL_ENABLED = True
        settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": server.port, "timeout": 10}}}
        yield server
