import pytest

from core.jobs.models import Job
from forecasting.models import Forecast
from stations.models import Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)


@pytest.fixture
def forecast(db):
    store_measurements(make_seasonal_measurements("S1"))
    run_jobs()
    return Forecast.objects.get()


def test_forecast_page_with_old_data_shows_age(forecast, viewer):
    assert "years old (15 December 2019)" in viewer.get(forecast.get_absolute_url()).text.replace("\xa0", " ")


def test_forecast_page_shows_stale_notice_until_replaced(forecast, viewer):
    store_measurements([make_measurement("2020-01-15", 9.5)])
    assert "data has changed since" in viewer.get(forecast.get_absolute_url()).text
    run_jobs()
    assert "A newer forecast has replaced this one" in viewer.get(forecast.get_absolute_url()).text
    assert "1 / 12" in viewer.get("/track-record/S1/").text


def test_forecast_form_as_viewer_is_forbidden(forecast, viewer):
    assert viewer.post("/stations/S1/", {"parameter": "DO"}).status_code == 403


def test_forecast_form_with_invalid_option_shows_error_without_job(forecast, analyst):
    response = analyst.post("/stations/S1/", {"parameter": "DO", "model": "thesis", "activation": "step"})
    assert "has no derivative" in response.text
    assert not Job.objects.filter(status="queued").exists()


@pytest.mark.parametrize(
    ("url", "status", "cause"),
    [
        ("/stations/nowhere/", 404, "There is no station “nowhere”"),
        ("/stations/S1/?parameter=XYZ", 404, "There is no parameter “XYZ”"),
        ("/forecasts/{pk}/?threshold=low", 400, "Threshold"),
        ("/forecasts/{pk}/backtest/?lead=13", 400, "no lead beyond 12"),
    ],
)
def test_page_with_invalid_url_shows_cause(forecast, viewer, url, status, cause):
    response = viewer.get(url.format(pk=forecast.pk))
    assert response.status_code == status
    assert cause in response.text


def test_tabs_with_minimum_record_open(db, analyst):
    store_measurements(make_seasonal_measurements("S1", months=5))
    analyst.post("/stations/S1/", {"parameter": "DO", "horizon": 1})
    run_jobs()
    url = Forecast.objects.get(status="trial").get_absolute_url()
    for path in (url, f"{url}backtest/", f"{url}outputs/", "/stations/S1/", "/track-record/S1/"):
        assert analyst.get(path).status_code == 200


def test_station_page_without_values_suggests_import(db, viewer):
    Station.objects.create(code="empty")
    assert "An admin can import" in viewer.get("/stations/empty/").text
