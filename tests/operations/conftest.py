"""These tests start the databases that they need, so TEST_DATABASE changes nothing in them."""

import pytest

from tests.support import live_feed
from tests.support.deployment import make_measurement_csv, run_agency_stack, run_local_stack
from tests.support.services import PostgreSQL


def _with_data(stack):
    stack.wait_for_result(stack.upload(make_measurement_csv(["A", "B"], 240)))
    stack.wait_for_jobs()
    return stack


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with run_local_stack(tmp_path_factory.mktemp("local"), **live_feed.VARIABLES) as stack:
        yield _with_data(stack)


@pytest.fixture(scope="module")
def agency(tmp_path_factory):
    with run_agency_stack(tmp_path_factory.mktemp("agency"), **live_feed.VARIABLES) as stack:
        yield _with_data(stack)


@pytest.fixture(params=["local", "agency"])
def stack(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as server:
        yield server
