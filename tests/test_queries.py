"""No page or API read asks the database more often as the data grows."""

import re
from urllib.parse import quote

from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.accounts.models import Token, User
from forecasting.planning import ForecastRequest
from forecasting.services import start_forecast
from stations.models import Basin, Station
from tests.support import factories
from tests.support.crawl import crawl_pages, list_api_urls
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

MAX_QUERIES = 25
CODE = quote(factories.CODE, safe="")


def add_more_data(script):
    """More of everything that a page lists."""
    for number in range(6):
        code, user = f"N{number}", User.objects.create_user(f"user-{number}")
        basin = Basin.objects.create(name=f"Basin {number}") if number % 2 else Basin.objects.first()
        Station.objects.create(code=code, latitude=38 + number / 9, longitude=31, basin=basin)
        Token.issue(user, "spare")
        store_measurements(make_seasonal_measurements(code, months=60, seed=number), user=user)
    for parameter in ("pH", "BOD5", "COD"):
        store_measurements(make_seasonal_measurements(factories.CODE, parameter=parameter, months=60))
    for month in range(1, 4):
        store_measurements(
            [
                make_measurement(f"2016-0{month}-15", 7, station=factories.CODE),
                make_measurement("2015-01-01", 83, station=factories.CODE),
            ]
        )
        start_forecast(ForecastRequest(stations=[factories.CODE]), user)
        script.post("/api/v1/models/", {"station": factories.CODE, "family": "ar"}, "application/json")
        run_jobs()


def test_query_count_does_not_grow_with_data(admin, api):
    script = api("admin")
    keys = factories.create_sample_objects(script)
    store_measurements(
        [make_measurement("2016-01-01", 7, station=factories.CODE)]
    )  # newer than the models, whose pages then score it

    def read_html(address):
        response = admin.get(address)
        assert response.status_code < 400, address
        body = b"".join(response.streaming_content) if response.streaming else response.content
        return body.decode() if "text/html" in response.get("Content-Type", "") else ""

    def count_queries(address):
        read_html(address)
        with CaptureQueriesContext(connection) as captured_queries:
            read_html(address)
        return len(captured_queries)

    codes = "|".join(map(re.escape, [CODE, quote(factories.CODE), *factories.LAKE, "dam"]))
    pages = crawl_pages(read_html, [f"/stations/{CODE}/", "/"], codes)
    reads = list_api_urls(admin.get("/api/schema/?format=json").json(), CODE, keys)
    addresses = [*pages.values(), *reads.values(), "/ogc/collections/stations/items"]
    assert len(pages) > 40 and len(reads) > 15
    before = {address: count_queries(address) for address in addresses}
    add_more_data(script)
    after = {address: count_queries(address) for address in addresses}
    assert {address: (before[address], n) for address, n in after.items() if n > before[address]} == {}
    assert {address: n for address, n in after.items() if n > MAX_QUERIES} == {}
