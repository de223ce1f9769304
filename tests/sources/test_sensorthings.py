from datetime import date, datetime
from time import gmtime
from urllib.parse import urlencode

import pytest

from measurements.models import ImportBatch
from sources.connectors import sensorthings
from stations.models import Station
from tests.support.http_server import Reply
from tests.support.imports import list_current_values
from tests.support.sources import create_source, run_pull

PATH = "/v1.1/Datastreams('a+1')"
LOCATIONS = [{"location": {"type": "Feature", "geometry": {"type": "Point", "coordinates": [30.5, 38.7]}}}]
THING = {"@iot.id": 4, "name": "Bridge"}
PROPERTY = {"name": "Dissolved oxygen"}
DATASTREAM = {"@iot.id": "a+1", "unitOfMeasurement": {"symbol": "mg/L"}, "properties": {"noDataValue": -1}}


@pytest.fixture
def observations(server):
    """Pairs of phenomenonTime and result, which the service sends two to a page."""

    def serve_observations(request):
        start = datetime.fromisoformat(request.query.get("$filter", "2000-01-01T00:00Z").split()[-1])
        rows = [
            {"@iot.id": index, "phenomenonTime": time, "result": result}
            for index, (time, result) in enumerate(observations)
            if datetime.fromisoformat(time.partition("/")[0]) >= start
        ]
        skip = int(request.query.get("$skip", 0))
        query = urlencode(request.query | {"$skip": skip + 2})
        link = {"@iot.nextLink": f"{server.url}{PATH}/Observations?{query}"}
        return {"value": rows[skip : skip + 2]} | (link if len(rows) > skip + 2 else {})

    observations = []
    expanded = DATASTREAM | {"Thing": THING | {"Locations": LOCATIONS}, "ObservedProperty": PROPERTY}
    server.routes |= {"/v1.1/Datastreams": {"value": [expanded]}, f"{PATH}/Observations": serve_observations}
    return observations


@pytest.fixture
def source(server):
    return create_source(
        "sensorthings", url=f"{server.url}?key=k", start_date=date(2024, 1, 1), secret="token"
    )


def test_pull_reads_any_result_type_and_intervals(observations, source, server):
    results = [8.125, "7.5", None, -1, True, [1, 2], {"a": 1}]
    observations += [(f"2024-05-01T0{hour}:00:00Z", result) for hour, result in enumerate(results)]
    observations.append(("2024-05-02T00:00:00Z/2024-05-03T00:00:00Z", 6))
    assert run_pull(source).status == "ok"
    values = [
        (code, gmtime(time).tm_mday, gmtime(time).tm_hour, value)
        for code, time, value in list_current_values("parameter__code", "time", "value")
    ]
    assert values == [("DO", 1, 0, 8.125), ("DO", 1, 1, 7.5), ("DO", 2, 12, 6)]
    assert ImportBatch.objects.get().report["counts"]["skipped"] == 3
    assert list(Station.objects.values_list("code", "latitude")) == [("Bridge", 38.7)]
    assert {(request.query["key"], request.headers["Authorization"]) for request in server.requests} == {
        ("k", "Bearer token")
    }


def test_pull_in_parts_has_no_gap_or_duplicate(observations, source, server, monkeypatch):
    monkeypatch.setattr(sensorthings, "MAX_NEW_ROWS", 3)
    observations += [(f"2024-05-{day:02}T00:00:00Z", day) for day in range(1, 10)]
    assert run_pull(source).status == "pulling"
    for _pull in range(3):
        run_pull(source)
    observations[-1] = observations[-1][0], 9.5
    run_pull(source)
    assert server.requests[-1].query["$filter"] == "phenomenonTime ge 2024-05-06T00:00:00Z"
    assert list_current_values("value") == [(value,) for value in (*range(1, 9), 9.5)]


def test_pull_service_without_query_options_is_read_whole(observations, source, server):
    def refuse_options(reply):
        return lambda request: (
            Reply(status=501) if request.query.keys() & {"$expand", "$filter"} else reply(request)
        )

    observations += [("2024-05-02T00:00:00Z", 7), ("2023-01-01T00:00:00Z", 1), ("2024-05-01T00:00:00Z", 8)]
    server.routes |= {
        PATH: refuse_options(lambda request: DATASTREAM),
        f"{PATH}/Observations": refuse_options(server.routes[f"{PATH}/Observations"]),
        f"{PATH}/Thing": THING,
        f"{PATH}/ObservedProperty": PROPERTY,
        "/v1.1/Things(4)/Locations": {"value": LOCATIONS},
    }
    source.datastreams = "a+1"
    source.save()
    run_pull(source)
    assert list_current_values() == [("DO", 7), ("DO", 8)]


@pytest.mark.parametrize("reply", [Reply({"value": []}, fault="cut"), Reply(status=401), {"value": [7]}])
def test_pull_faulty_service_fails(observations, source, server, reply):
    server.routes[f"{PATH}/Observations"] = reply
    assert run_pull(source).status == "failing"
