"""schemathesis sends what the OpenAPI schema allows, and what it does not."""

import os
from itertools import product
from urllib.parse import quote

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from core.accounts.models import Token, User
from tests.support import factories

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 8))  # for each operation, valid and invalid
NAMES = {"station": factories.CODE, "stations": [factories.CODE], "parameter": "DO", "basin": "Akarçay"}


@pytest.fixture
def keys(api):
    return factories.create_sample_objects(api("admin"))


@pytest.fixture
def api_schema(keys, settings):
    settings.RATE_LIMIT = 10**9
    for signal in (request_started, request_finished):  # as Django's test client does
        signal.disconnect(close_old_connections)
    headers = {"Authorization": f"Bearer {Token.issue(User.objects.get(role='admin'), 'fuzzing')}"}
    headers["Accept-Encoding"] = "identity"  # its WSGI client does not unzip
    schema = schemathesis.openapi.from_wsgi(
        "/api/schema/?format=json", get_wsgi_application(), headers=headers
    )
    schema.config.update(headers=headers)
    yield schema
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def validate_case(case):
    with transaction.atomic():
        case.call_and_validate(checks=CHECKS)
        transaction.set_rollback(True)


def substitute_existing_keys(case, keys):
    """Random names and ids get no further than a 404. True if the case had any to replace."""
    kind = case.path.removeprefix("/api/v1/").split("/")[0].removesuffix("s")
    real = {"id": keys.get(kind), "code": quote(factories.CODE, safe="")}
    before = repr((case.path_parameters, case.query, case.body))
    for part, values in ((case.path_parameters, real), (case.query, NAMES), (case.body, NAMES)):
        if isinstance(part, dict):
            part.update({name: values[name] for name in part if values.get(name)})
    return repr((case.path_parameters, case.query, case.body)) != before


def fuzz_operation(operation, mode, keys):
    @given(operation.as_strategy(generation_mode=mode))
    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    def send_case(case):
        validate_case(case)
        if substitute_existing_keys(case, keys):
            validate_case(case)

    send_case()


def test_generated_requests_get_schema_conformant_responses(api_schema, keys, subtests):
    operations = [result.ok() for result in api_schema.get_all_operations()]
    assert len(operations) > 30
    for operation, mode in product(operations, schemathesis.GenerationMode):
        with subtests.test(f"{operation.label} {mode.value}"):
            fuzz_operation(operation, mode, keys)
