from datetime import datetime, timedelta
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from measurements.models import ImportBatch, Measurement
from sources.connectors.base import format_time
from sources.models import Source
from stations.models import Station
from tests.support.http_server import Reply, run_http_server
from tests.support.imports import list_current_values
from tests.support.sources import create_source, run_pull

NOW = timezone.now()
ITEMS = "/collections/continuous/items"
LOCATION = {
    "geometry": {"type": "Point", "coordinates": [-77.1, 38.9]},
    "properties": {
        "monitoring_location_name": "MILL CREEK AT BRIDGE",
        "site_type": "Stream",
        "altitude": 100,
        "time_zone_abbreviation": "EST",
        "uses_daylight_savings": "Y",
    },
}


def make_entry(days_ago, value, **properties):
    time = (NOW - timedelta(days=days_ago)).replace(microsecond=0).isoformat()
    entry = {"time_series_id": "s1", "parameter_code": "00300", "statistic_id": "00011", "qualifier": None}
    return entry | {"time": time, "value": value, "last_modified": time} | properties


def is_within(text, interval):
    start, end = (None if part == ".." else datetime.fromisoformat(part) for part in interval.split("/"))
    time = datetime.fromisoformat(text)
    time = time if time.tzinfo else time.replace(tzinfo=NOW.tzinfo)
    return (start or time) <= time <= (end or time)


@pytest.fixture
def entries(server):
    """The service's values, which it serves newest first, two to a page."""

    def serve_items(request):
        query, offset = request.query, int(request.query.get("offset", 0))
        names = query.keys() & {"time", "last_modified"}
        matches = [
            entry for entry in entries[::-1] if all(is_within(entry[name], query[name]) for name in names)
        ]
        link = {
            "rel": "next",
            "href": f"{server.url}{request.path}?{urlencode(query | {'offset': offset + 2})}",
        }
        features = [{"properties": entry} for entry in matches[offset : offset + 2]]
        return {"features": features, "links": [link] * (len(matches) > offset + 2)}

    entries = []
    server.routes |= {ITEMS: serve_items, "/collections/daily/items": serve_items}
    server.routes["/collections/monitoring-locations/items/USGS-01234500"] = LOCATION
    return entries


@pytest.fixture
def source(server):
    return create_source(
        "usgs", url=server.url, site="01234500", secret="key", start_date=NOW.date() - timedelta(days=30)
    )


def test_pull_creates_station_and_series(entries, source, server):
    entries += [
        make_entry(3, "8.125"),
        make_entry(2, "0.2", qualifier=["LESSTHAN"]),
        make_entry(1, "7", qualifier=["ESTIMATED", "ICE"]),
        make_entry(1, "-0.5", parameter_code="00010", time_series_id="s2"),
        make_entry(1, "100", parameter_code="00060", time_series_id="s3"),
        make_entry(1, "12.6", parameter_code="70969", time_series_id="s4"),
        make_entry(0.5, None),
    ]
    assert run_pull(source).status == "ok"
    station = Station.objects.get()
    assert (station.code, station.name, station.longitude) == ("USGS-01234500", "MILL CREEK AT BRIDGE", -77.1)
    assert (station.time_zone, station.elevation) == ("America/New_York", 30.48)
    assert list_current_values("parameter__code", "value", "qualifier") == [
        *(("DO", 0.2, "<"), ("DO", 7, ""), ("DO", 8.125, "")),
        *(("Q", pytest.approx(2.8317, abs=1e-3), ""), ("T", -0.5, "")),
    ]
    assert Measurement.objects.get(value=7).flag
    assert {request.headers["X-Api-Key"] for request in server.requests} == {"key"}


def test_pull_takes_revisions_and_resumes_after_cut_page(entries, source, server):
    Station.objects.create(code="01234500")
    entries += [make_entry(20, "9"), make_entry(5, "8")]
    run_pull(source)
    run_pull(source)
    assert ImportBatch.objects.count() == 1
    entries[1]["value"] = "8.5"
    entries += [make_entry(days, str(days)) for days in (4, 3, 2)]
    serve_items = server.routes[ITEMS]
    server.routes[ITEMS] = lambda request: Reply(
        serve_items(request), fault="cut" * ("offset" in request.query)
    )
    assert run_pull(source).status == "failing"
    assert list_current_values("value") == [(8,), (9,)]
    server.routes[ITEMS] = serve_items
    run_pull(source)
    assert list_current_values("value") == [(2,), (3,), (4,), (8.5,), (9,)]

    entries[0] |= {"value": "9.5", "last_modified": NOW.isoformat()}
    Source.objects.update(
        cursor=Source.objects.get().cursor | {"revised_at": format_time(NOW - timedelta(days=1))}
    )
    run_pull(source)
    assert list_current_values("station__code", "value")[-1] == ("01234500", 9.5)


def test_pull_backfills_in_windows(entries, source):
    entries += [make_entry(days, str(days / 100)) for days in (190, 110, 20, 1)]
    Source.objects.update(start_date=NOW.date() - timedelta(days=200))
    assert [run_pull(source).status for _pull in range(3)] == ["pulling", "pulling", "ok"]
    assert list_current_values("value") == [(0.01,), (0.2,), (1.1,), (1.9,)]


def test_pull_daily_statistics_stay_apart(entries, source):
    day = str(NOW.date() - timedelta(days=2))
    entries += [make_entry(0, "8", time=day, statistic_id="00003")]
    entries += [make_entry(0, "6", time=day, statistic_id="00002", time_series_id="s2")]
    Source.objects.update(collection="daily")
    run_pull(source)
    assert list_current_values() == [("DO", 8), ("DO-min", 6)]


def test_pull_two_sensors_wait_for_answer(entries, source):
    entries += [make_entry(2, "8"), make_entry(2, "3", time_series_id="s2")]
    assert "s2" in run_pull(source).question
    assert list_current_values() == []


def test_pull_excluded_sensor_alone_is_left_out(entries, source):
    entries.append(make_entry(2, "3", time_series_id="s2"))
    Source.objects.update(options={"codes": {"time_series_id:s2": "leave-out"}})
    assert (run_pull(source).status, list_current_values()) == ("ok", [])


def test_pull_paging_link_gets_no_key_and_is_checked(entries, source, server, settings):
    with run_http_server() as other:
        other.routes["/"] = {"features": []}
        page = {
            "features": [{"properties": make_entry(1, "8")}],
            "links": [{"rel": "next", "href": other.url}],
        }
        server.routes[ITEMS] = page
        assert run_pull(source).status == "ok"
        assert "X-Api-Key" not in other.requests[0].headers
        server.routes[ITEMS] = lambda request: setattr(settings, "OUTBOUND_ALLOW", []) or page
        assert run_pull(source).error_code == "forbidden_address"
        assert len(other.requests) == 1


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("<html>", "invalid_response"),
        ({"features": [{}]}, "invalid_response"),
        (Reply("Forbidden", status=403), "http_status"),
        (
            {"features": [{"properties": make_entry(1, "8")}], "links": [{"rel": "next", "href": "?a=1"}]},
            "paging_loop",
        ),
    ],
)
def test_pull_faulty_service_stores_nothing(entries, source, server, reply, code):
    server.routes[ITEMS] = reply
    assert (run_pull(source).error_code, list_current_values()) == (code, [])


def test_pull_unknown_site_is_named(source):
    assert run_pull(source).last_error == "USGS has no site USGS-01234500."
