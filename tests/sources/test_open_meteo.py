from datetime import date, timedelta

import pytest
from django.utils import timezone

from measurements.input_forecasts.records import unpack_records
from measurements.models import ImportBatch, InputForecastBlock, Measurement
from stations.models import Station
from stations.zones import parse_zone
from tests.support.http_server import Reply
from tests.support.imports import list_current_values
from tests.support.measurements import make_measurement, store_measurements
from tests.support.sources import create_source, run_pull

VARIABLES = {
    "temperature_2m_mean": (-2.5, "°C"),
    "precipitation_sum": (3, "mm"),
    "shortwave_radiation_sum": (8.64, "MJ/m²"),
}


def get_today():
    return timezone.localdate(timezone=parse_zone("+03:00"))


def serve_weather(request):
    query = request.query
    if "start_date" in query:
        first, last = date.fromisoformat(query["start_date"]), date.fromisoformat(query["end_date"])
    else:
        first = get_today() - timedelta(days=int(query["past_days"]))
        last = get_today() + timedelta(days=int(query["forecast_days"]) - 1)
    days = [str(first + timedelta(days=index)) for index in range((last - first).days + 1)]
    names = query["daily"].split(",")
    return {
        "daily_units": {name: VARIABLES[name][1] for name in names},
        "daily": {"time": days} | {name: [VARIABLES[name][0]] * len(days) for name in names},
    }


@pytest.fixture
def source(server):
    server.routes |= {"/v1/forecast": serve_weather, "/v1/archive": serve_weather}
    Station.objects.create(code="unlocated")
    for index, code in enumerate("AB"):
        Station.objects.create(code=code, latitude=38 + index, longitude=30, time_zone="+03:00")
    start_date = get_today() - timedelta(days=20)
    return create_source("open-meteo", url=server.url, terms_accepted=True, start_date=start_date)


def test_pull_stores_past_days_once_with_credit(source, server, viewer):
    for _pull in range(2):
        assert run_pull(source).status == "ok"
    values = list_current_values("parameter__code", "value", "parameter__unit", "method")
    credit = "Open-Meteo.com (CC BY 4.0)"
    assert set(values) == {
        ("AirT", -2.5, "°C", credit),
        ("Radiation", 100, "W/m²", credit),
        ("Rain", 3, "mm", credit),
    }
    assert (len(values), ImportBatch.objects.count()) == (2 * 3 * 20, 1)
    assert [request.path for request in server.requests].count("/v1/archive") == 2
    assert server.requests[0].query["timezone"] == "Etc/GMT-3"
    assert "https://open-meteo.com/" in viewer.get("/values/A/").text


def test_pull_stores_forecasts_from_today(source):
    run_pull(source)
    blocks = InputForecastBlock.objects.filter(parameter__code="Radiation")
    assert sorted(blocks.values_list("station__code", flat=True)) == ["A", "B"]
    assert unpack_records(blocks[0].packed)["value"].tolist() == [100] * 16


def test_pull_measured_parameter_is_left_alone(source):
    store_measurements(
        [make_measurement(str(get_today() - timedelta(days=3)), 11, station="A", parameter="AirT")]
    )
    run_pull(source)
    air = Measurement.objects.current().filter(parameter__code="AirT")
    assert (air.get(station__code="A").value, air.filter(station__code="B").count()) == (11, 20)


def test_pull_quota_keeps_progress(source, server):
    refusal = Reply({"error": True}, status=429, headers={"Retry-After": "3600"})
    server.routes["/v1/archive"] = lambda request: (
        refusal if request.query["latitude"] == "39.0" else serve_weather(request)
    )
    assert run_pull(source).status == "failing"
    assert set(list_current_values("station__code")) == {("A",)}
    server.routes["/v1/archive"] = serve_weather
    server.requests.clear()
    assert run_pull(source).status == "ok"
    assert {request.query["latitude"] for request in server.requests} == {"39.0"}
    assert len(list_current_values()) == 120
