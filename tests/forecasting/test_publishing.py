"""Published forecasts and trials, through the pages, the API and the command."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from core.common.exceptions import DomainError
from core.jobs.models import Job
from forecasting.models import Forecast, IssuingModel
from measurements import store
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

FORECASTS = "/api/v1/forecasts/"
SERVED = "/api/v1/stations/S1/forecast/"
JSON = "application/json"


@pytest.fixture
def client(api):
    store_measurements(make_seasonal_measurements("S1", level=5))
    run_jobs()
    return api("analyst")


def run_forecast(client, **fields):
    response = client.post(FORECASTS, {"station": "S1"} | fields, JSON)
    assert response.status_code == 202, response.text
    run_jobs()
    return Forecast.objects.get(pk=client.get(response["Location"]).json()["result"]["forecasts"][0])


def import_value():
    batch = store_measurements([make_measurement("2020-01-15", 9.5)])
    run_jobs()
    return batch


def make_daily_values(start="2020-01-01", day_count=40):
    days = pd.date_range(start, periods=day_count)
    return [make_measurement(day.date(), 7 + np.sin(index)) for index, day in enumerate(days)]


@pytest.mark.parametrize(
    "fields",
    [
        {"horizon": 1},
        {"horizon": 24},
        {"model": "seasonal-average"},
        {"model": "ar"},
        {"activation": "sigmoid"},
    ],
    ids=str,
)
def test_trial_is_never_served_refreshed_or_scored(client, viewer, fields):
    before = client.get(SERVED).json()
    trial = run_forecast(client, **fields)
    assert client.get(SERVED).json() == before
    assert client.get(f"{FORECASTS}{trial.pk}/").json()["status"] == "trial"
    import_value()
    history = client.get(FORECASTS, {"history": "true"}).json()["results"]
    assert sorted((row["status"], row["current"]) for row in history) == [
        ("current", True),
        ("superseded", False),
    ]
    assert {(row["requested_model"], len(row["periods"])) for row in history} == {("auto", 12)}
    assert [row["id"] for row in client.get(FORECASTS, {"trials": "true"}).json()["results"]] == [trial.pk]
    page = viewer.get("/track-record/S1/").context
    assert trial not in page["page"] and list(page["trials"]) == [trial]


def test_run_with_the_issuing_settings_spelled_out_is_published(client):
    forecast = run_forecast(client, model="auto", horizon=12, frequency="monthly", config={"slope": 1})
    assert client.get(SERVED).json()["id"] == forecast.pk


def test_other_frequency_is_served_only_when_named(client):
    run_forecast(client, frequency="quarterly")
    store.undo_batch(import_value())
    run_jobs()
    assert client.get(SERVED).json()["frequency"] == "monthly"
    quarterly = client.get(SERVED, {"frequency": "quarterly"}).json()
    assert (quarterly["frequency"], quarterly["out_of_date"]) == ("quarterly", False)
    rows = list(csv.DictReader(io.StringIO(client.get(FORECASTS, {"format": "csv"}).getvalue().decode())))
    assert [row["frequency"] for row in rows] == ["monthly"] * 12


def test_longer_run_of_unpublished_parameter_starts_its_publication(client):
    store_measurements(make_seasonal_measurements("S1", parameter="BOD5"))
    assert run_forecast(client, parameter="BOD5", horizon=24).is_trial
    assert len(client.get(SERVED, {"parameter": "BOD5"}).json()["periods"]) == 12


@pytest.mark.parametrize(("horizon", "expected"), [(1, 12), (24, 24)])
def test_publish_keeps_model_and_at_least_default_horizon_after_import(client, horizon, expected):
    output = io.StringIO()
    call_command("forecast", "--station=S1", "--model=ar", f"--horizon={horizon}", "--publish", stdout=output)
    assert len(output.getvalue().splitlines()) == 1 + horizon
    import_value()
    served = client.get(SERVED).json()
    assert (served["model"], len(served["periods"]), served["data_until"]) == ("ar", expected, "2020-01-15")


def test_publish_with_as_of_is_refused(client):
    with pytest.raises(DomainError, match="--as-of"):
        call_command("forecast", "--publish", "--as-of=2018-01-01")


def test_publish_that_fails_keeps_the_issuing_model(client):
    store_measurements([make_measurement("2019-01-01", 7, station="short")])
    client.post(FORECASTS, {"station": "short", "model": "ar", "publish": True}, JSON)
    run_jobs()
    assert not IssuingModel.objects.filter(model="ar").exists()


def test_trial_page_publishes_after_confirmation_and_station_returns_to_auto(client, analyst, viewer):
    published = Forecast.objects.get()
    trial = run_forecast(client, model="seasonal-average", frequency="quarterly")
    Forecast.objects.filter(pk=trial.pk).update(verdict_code="worse", verdict_ratio=1.81)
    url = f"/forecasts/{trial.pk}/publish/"
    page = analyst.get(trial.get_absolute_url())
    assert page.context["published"] == published and url in page.text
    assert url not in viewer.get(trial.get_absolute_url()).text
    confirmation = analyst.get(url).text
    assert (
        "81% larger" in confirmation and 'id="backtest"' in confirmation and "Publish anyway" in confirmation
    )
    assert client.get(SERVED).json()["id"] == published.pk

    analyst.post(url)
    run_jobs()
    served = client.get(SERVED).json()
    assert (served["model"], served["frequency"]) == ("seasonal-average", "quarterly")
    assert "back to auto" in analyst.get("/stations/S1/").text

    analyst.post("/reset-issuing-model/S1/?parameter=DO")
    assert "issuing model has changed" in analyst.get("/stations/S1/").text
    run_jobs()
    assert Forecast.objects.get(status="current").table == pytest.approx(published.table)
    page = analyst.get("/stations/S1/").text
    assert "back to auto" not in page and "issuing model has changed" not in page


def test_monthly_station_that_gains_daily_values_publishes_daily_until_undone(client):
    batch = store_measurements(make_daily_values(day_count=70))
    run_jobs()
    assert client.get(SERVED).json()["frequency"] == "daily"
    assert client.get(SERVED, {"frequency": "monthly"}).json()["data_until"] == "2020-03-10"
    store.undo_batch(batch)
    run_jobs()
    assert client.get(SERVED).json()["frequency"] == "monthly"
    assert client.get(SERVED, {"frequency": "daily"}).status_code == 404


def test_daily_forecast_from_grab_samples_is_refused_without_a_job(client, analyst):
    job_count, cause = Job.objects.count(), "only had occasional samples"
    page = analyst.post("/stations/S1/", {"parameter": "DO", "frequency": "daily"})
    assert cause in str(page.context["form"].errors)
    response = client.post(FORECASTS, {"station": "S1", "frequency": "daily"}, JSON)
    assert response.status_code == 400 and cause in response.text
    for options in ([], ["--as-of=2018-01-01"]):
        errors = io.StringIO()
        with pytest.raises(DomainError):
            call_command("forecast", "--frequency=daily", *options, stderr=errors)
        assert cause in errors.getvalue()
    assert Job.objects.count() == job_count


def test_forecast_csv_etag_changes_only_with_its_content(client):
    def get_status(etag):
        return client.get(FORECASTS, {"format": "csv"}, headers={"If-None-Match": etag}).status_code

    etag = client.get(FORECASTS, {"format": "csv"})["ETag"]
    run_forecast(client, horizon=1)
    assert get_status(etag) == 304
    store_measurements([make_measurement("2020-01-15", 9.5)])
    assert get_status(etag) == 200
    etag = client.get(FORECASTS, {"format": "csv"})["ETag"]
    run_jobs()
    assert get_status(etag) == 200
