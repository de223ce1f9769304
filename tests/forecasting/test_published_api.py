"""GET stations/{code}/forecast/, whose responses are cached."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from core.accounts.models import Token, User
from forecasting.api import views
from forecasting.models import Forecast
from measurements import store
from measurements.models import Parameter
from standards.models import Assignment, Scope, Standard
from standards.shipped import FALLBACK_CODE
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

URL = "/api/v1/stations/S1/forecast/"


@pytest.fixture
def reader(api, monkeypatch):
    """A client whose response is cached. The clock stands still, since entries expire each minute."""
    store_measurements(make_seasonal_measurements("S1", months=48))
    run_jobs()
    client, now = api(), timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    assert client.get(URL).status_code == 200
    return client


def test_cached_response_equals_the_first_and_takes_four_queries(
    reader, monkeypatch, django_assert_num_queries
):
    variants = [{}, {"Accept": "text/csv"}, {"Accept-Language": "tr"}]
    expected = [reader.get(f"{URL}?threshold=7", headers=headers) for headers in variants]
    assert len({response.content for response in expected}) == len(variants)
    monkeypatch.delattr(views, "serialize_published_state")
    for headers, first in zip(variants, expected, strict=True):
        with django_assert_num_queries(3):
            response = reader.get(f"{URL}?threshold=7", headers=headers)
        assert (response.content, dict(response.headers)) == (first.content, dict(first.headers))
    with django_assert_num_queries(4):
        etag = reader.get(URL)["ETag"]
    assert reader.get(URL, headers={"If-None-Match": etag}).status_code == 304


def test_cached_response_follows_each_change_at_once(reader, monkeypatch):
    standard, batches = Standard.objects.get(code=FALLBACK_CODE), []
    changes = [
        lambda: batches.append(store_measurements([make_measurement("2014-01-15", 5, station="S1")])),
        run_jobs,
        lambda: store.undo_batch(batches[0], None),
        run_jobs,
        lambda: Parameter.objects.filter(code="DO").update(unit="g/m3"),
        lambda: (
            Standard.objects.update(oxygen_threshold=6.5),
            Assignment.objects.create(standard=standard, scope=Scope.DEFAULT),
        ),
        lambda: Standard.objects.update(oxygen_threshold=7),
        lambda: monkeypatch.setattr(timezone, "now", lambda: datetime(2014, 6, 1, tzinfo=UTC)),
    ]
    for index, change in enumerate(changes):
        previous = reader.get(URL).json()
        change()
        expected = reader.get(f"/api/v1/forecasts/{Forecast.objects.get(status='current').pk}/").json()
        assert reader.get(URL).json() == expected != previous, index
    Forecast.objects.update(status="superseded")
    assert reader.get(URL).status_code == 404


@pytest.mark.parametrize(
    ("change", "expected_status"),
    [
        (lambda: Token.objects.all().delete(), 401),
        (lambda: Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1)), 401),
        (lambda: User.objects.update(is_active=False), 401),
        (lambda: Token.objects.update(is_delivery_only=True), 403),
    ],
)
def test_cached_response_is_refused_once_the_token_loses_access(reader, change, expected_status):
    change()
    assert reader.get(URL).status_code == expected_status


def test_cached_response_needs_a_token_and_counts_towards_its_limit(reader, settings):
    assert reader.get(URL, headers={"Authorization": "Basic abc"}).status_code == 401
    settings.RATE_LIMIT = 2
    assert 429 in [reader.get(URL).status_code for _index in range(5)]  # the minute may end in between
