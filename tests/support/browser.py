"""Fixtures for tests in real Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import Installation
from tests.support.services import require_executable

TIMEOUT_MILLISECONDS = 60_000  # milliseconds, for a machine that is busy with other tests


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """`serve --demo`. Going to `demo.link` signs an analyst in."""
    with Installation(tmp_path_factory.mktemp("demo")).serve("--demo") as server:
        yield server


@pytest.fixture
def page():
    """A page that fails its test on any console error, and on any request that leaves the machine."""
    chromium, errors = require_executable("chromium"), []
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    # Playwright's event loop must end with the test, or Django refuses later tests their database.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 900}, locale="en-GB")
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "request",
            lambda request: (
                request.url.startswith("http")
                and urlsplit(request.url).hostname != "127.0.0.1"
                and errors.append(request.url)
            ),
        )
        yield page
        browser.close()
    assert not errors


def create_admin(page, server):
    """Follow the one-time link of a fresh installation."""
    page.goto(server.link)
    page.get_by_label("Username").fill("admin")
    for field in page.locator("input[type=password]").all():
        field.fill("a long enough password")
    page.get_by_role("button", name="Create and sign in").click()
    page.wait_for_url(f"{server.address}/")
