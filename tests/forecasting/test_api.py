import pytest

from forecasting.models import Forecast
from stations.models import Basin, Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

SPECIAL_CODE = "01/Çay 3.B"


@pytest.fixture
def network(db):
    store_measurements(
        make_seasonal_measurements(SPECIAL_CODE)
        + make_seasonal_measurements("S2", seed=1, level=4)
        + [make_measurement("2019-01-01", 7, station="short")]
    )


def run_forecast_job(client, **fields):
    response = client.post("/api/v1/forecasts/", fields, content_type="application/json")
    assert response.status_code == 202, response.content
    run_jobs()
    return client.get(response["Location"]).json()


def test_post_with_publish_becomes_the_served_forecast(network, api):
    client = api("analyst")
    job = run_forecast_job(
        client, station=SPECIAL_CODE, model="seasonal-average", frequency="quarterly", horizon=3, publish=True
    )
    forecast = client.get(f"/api/v1/stations/{SPECIAL_CODE}/forecast/").json()
    assert (job["status"], job["result"]["forecasts"]) == ("succeeded", [forecast["id"]])
    assert (forecast["station"], forecast["model"], forecast["data_until"]) == (
        SPECIAL_CODE,
        "seasonal-average",
        "2019-12-15",
    )
    assert [period["date"] for period in forecast["periods"]] == [
        "2020-01-01",
        "2020-04-01",
        "2020-07-01",
        "2020-10-01",
    ]


def test_post_for_all_stations_lists_refused_stations(network, api):
    job = run_forecast_job(api("analyst"), frequency="monthly")
    assert job["status"] == "succeeded"
    assert len(job["result"]["forecasts"]) == 2
    assert "too short" in job["result"]["refused"]["short"]


def test_post_with_short_record_fails_job_with_reason(network, api):
    job = run_forecast_job(api("analyst"), station="short")
    assert job["status"] == "failed"
    assert "too short" in job["error"]
    assert not Forecast.objects.filter(station__code="short").exists()


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"station": "nowhere"}, 404, "nowhere"),
        ({"parameter": "XYZ"}, 404, "XYZ"),
        ({"model": "oracle"}, 400, "seasonal-average"),
        ({"frequency": "hourly"}, 400, "hourly"),
        ({"frequency": "quarterly", "horizon": 21}, 400, "20 quarters"),
        ({"activation": "relu"}, 400, "tanh"),
        ({"model": "thesis", "activation": "step"}, 400, "no derivative"),
        ({"model": "narx", "config": {"hidden": 10**6}}, 400, "hidden"),
        ({"staton": "S2"}, 400, "staton"),
    ],
)
def test_post_with_invalid_field_is_rejected_with_cause(network, api, fields, status, cause):
    response = api("analyst").post("/api/v1/forecasts/", fields, content_type="application/json")
    assert response.status_code == status
    assert cause in response.content.decode()


def test_chance_below_at_median_threshold_is_half(network, api):
    run_jobs()
    client, url = api(), "/api/v1/stations/S2/forecast/"
    default = client.get(url).json()
    median = default["periods"][0]["q50"]
    assert default["threshold"] == 4
    assert client.get(url, {"threshold": median}).json()["periods"][0]["chance_below"] == pytest.approx(0.5)
    assert client.get(url, {"threshold": "nan"}).status_code == 400


def test_list_with_basin_returns_only_its_stations(network, api):
    Station.objects.filter(code="S2").update(basin=Basin.objects.create(name="North"))
    run_jobs()
    results = api().get("/api/v1/forecasts/", {"basin": "North"}).json()["results"]
    assert [forecast["station"] for forecast in results] == ["S2"]


def test_backtest_returns_scores_by_lead_and_threshold(network, api):
    run_jobs()
    forecast = Forecast.objects.get(station__code="S2")
    backtest = api().get(f"/api/v1/forecasts/{forecast.pk}/backtest/").json()
    low = backtest["low_values"]
    assert [score["lead"] for score in backtest["by_lead"]] == list(range(1, 13))
    total_count = low["hits"] + low["misses"] + low["false_alarms"] + low["correct_negatives"]
    assert total_count == sum(score["n"] for score in backtest["by_lead"]) > 0
