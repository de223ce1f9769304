import gc
import os
from collections import Counter

import pytest
from django.test import Client
from django.utils import translation

from core.accounts.models import Token, User
from tests.support.browser import demo, page  # noqa: F401
from tests.support.servers import Installation
from tests.support.templates import reject_undefined_variables  # noqa: F401
from waterquality.database import install_reference_data


@pytest.fixture(autouse=True)
def reset_language():
    """A request of the test client leaves its language active in the thread."""
    yield
    translation.deactivate()


@pytest.fixture
def db(db):
    """The database as every command finds it."""
    install_reference_data()


def _make_client_fixture(role):
    @pytest.fixture(name=role)
    def create_signed_in_client(db):
        client = Client()
        client.user = User.objects.create_user(role, role=role)
        client.force_login(client.user)
        return client

    return create_signed_in_client


viewer, analyst, admin = map(_make_client_fixture, ("viewer", "analyst", "admin"))


@pytest.fixture
def api(db):
    """`api("analyst")` is a client with a token of that role."""

    def create_client(role="viewer"):
        user = User.objects.get_or_create(username=f"{role}-script", role=role)[0]
        return Client(headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})

    return create_client


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "data")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Start with the files of few tests, which are the slow ones, so that all processes end together."""
    test_counts = Counter(item.path for item in items)
    items.sort(key=lambda item: (test_counts[item.path], item.path))
    gc.freeze()  # the imported modules, which each full collection would traverse


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI nothing may be skipped: {report.longrepr}"
    return report
