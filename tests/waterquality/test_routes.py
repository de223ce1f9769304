"""Access control for every route. A new route fails here until `tests/support/routes/` lists it."""

import re
from collections import defaultdict
from datetime import timedelta
from importlib import import_module
from pkgutil import iter_modules
from urllib.parse import quote

import pytest
from django.db import connection, transaction
from django.test import Client, override_settings
from django.urls import get_resolver
from django.utils.regex_helper import normalize

from core.jobs import health
from standards.models import StationSummary
from tests.support import factories, routes
from tests.support.routes.base import ADMIN, ANALYST, RANKS, READER, VIEWER

ROUTES = {
    name: route
    for module in iter_modules(routes.__path__)
    if module.name != "base"
    for name, route in import_module(f"{routes.__name__}.{module.name}").ROUTES.items()
}
FORM = "application/x-www-form-urlencoded"
# Any read may store the derived results that it had to compute.
STORE_SUMMARIES = f'INSERT INTO "{StationSummary._meta.db_table}"'
UNREACHABLE_ROUTES = {
    "demo",
    "accounts:welcome",
    "/ogc/.",
}  # secret links, which a guess must not open, and a 404


def iterate_routes(patterns=None, namespace="", regex=""):
    """The name of each route, and its address with a %(name)s for each argument."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        full_regex = regex + pattern.pattern.regex.pattern.lstrip("^")
        if hasattr(pattern, "url_patterns"):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from iterate_routes(pattern.url_patterns, inner, full_regex)
        else:
            template = "/" + normalize(full_regex)[0][0]
            yield f"{namespace}{pattern.name}" if pattern.name else template, template


def is_admin_route(template):
    return template.startswith("/admin/")


def format_url(template, arguments):
    return template % dict(zip(re.findall(r"%\((\w+)\)", template), arguments, strict=True))


def test_route_table_lists_every_route():
    assert {name for name, template in iterate_routes() if not is_admin_route(template)} == set(ROUTES)


@pytest.fixture
def send_request(viewer, analyst, admin, api):
    """The status of an answer, or "refused", and whether anything was written. No request leaves a trace."""
    browsers = {VIEWER: viewer, ANALYST: analyst, ADMIN: admin}
    scripts = {VIEWER: api("viewer"), ANALYST: api("analyst"), ADMIN: api("admin")}
    for script in scripts.values():
        script.get("/api/v1/stations/")  # which records the token's use

    def send_request(rank, method, address):
        client = (scripts if address.startswith(("/api/", "/ogc")) else browsers).get(rank) or Client()
        cookies = client.cookies.output(attrs=[], header="", sep=";")
        client.raise_request_exception = False
        statements = []

        def record_statement(execute, sql, *details):
            statements.append(sql)
            return execute(sql, *details)

        with (
            override_settings(PUBLIC_READING=rank == READER),
            transaction.atomic(),
            connection.execute_wrapper(record_statement),
        ):
            response = client.generic(method, address, "" if method == "GET" else "sent=1", FORM)
            body = response.getvalue()
            transaction.set_rollback(True)
        client.cookies.load(cookies)
        wrote = any(
            sql.startswith(("INSERT", "UPDATE", "DELETE")) and not sql.startswith(STORE_SUMMARIES)
            for sql in statements
        )
        assert rank > READER or factories.OWNER.encode() not in body, f"{address} names a user to the public"
        to_sign_in = response.get("Location", "").startswith("/sign-in/")
        return "refused" if to_sign_in or response.status_code in (401, 403) else response.status_code, wrote

    return send_request


def find_access_violations(send_request, name, route, address):
    denied_statuses = ("refused", 404)
    for rank in RANKS:
        status, wrote = send_request(rank, "GET", address)
        expected = denied_statuses if rank < route.read or name in UNREACHABLE_ROUTES else (200, 302, 405)
        if status not in expected or wrote:
            yield name, "GET", rank, status, wrote
        statuses = set()
        for method in ("POST", "PATCH", "DELETE") if address.startswith("/api/") else ("POST",):
            status, wrote = send_request(rank, method, address)
            statuses.add(status)
            if route.write is None:
                is_expected = not wrote and status in (*denied_statuses, 200, 302, 400, 405)
            elif rank < route.write:
                is_expected = not wrote and status in (*denied_statuses, 405)
            else:
                is_expected = status != 500
            if not is_expected:
                yield name, method, rank, status, wrote
        if route.write is not None and rank >= route.write and statuses <= {"refused", 405}:
            yield name, "cannot write", rank


def test_each_route_enforces_its_minimum_role(send_request, api, monkeypatch):
    monkeypatch.setattr(health, "QUEUE_TIMEOUT", timedelta(days=1))  # one job is left waiting
    keys = {name: quote(str(key)) for name, key in factories.create_sample_objects(api("admin")).items()}
    violations, templates = [], dict(iterate_routes())
    for name, route in ROUTES.items():
        address = format_url(templates[name], [keys.get(key, key) for key in route.keys.split()])
        violations += find_access_violations(
            send_request, name, route, f"{address}?{route.query.format(**keys)}"
        )
    assert not violations, "\n".join(map(str, violations))


def test_django_admin_requires_admin_role(send_request):
    for name, template in (route for route in iterate_routes() if is_admin_route(route[1])):
        address = template % defaultdict(lambda: "1", app_label="stations")
        for rank in RANKS[:-1]:
            assert {send_request(rank, method, address) for method in ("GET", "POST")} == {
                ("refused", False)
            }, address
        if name.endswith(("_changelist", "index")):
            assert send_request(ADMIN, "GET", address)[0] == 200, address


def test_public_reading_is_disabled_by_default(db, client):
    assert client.get("/api/v1/stations/").status_code == 401
