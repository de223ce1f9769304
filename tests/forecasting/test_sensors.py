"""A sensor's daily minimum and hourly forecasts, from the delivery to every surface."""

import io
import json
from datetime import timedelta
from html import unescape

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from django.utils import timezone

from core.common.exceptions import DomainError
from core.common.formatting import format_probability
from forecasting.engine.base import QUANTILE_LEVELS
from forecasting.headlines import format_chance_scope, format_headline
from forecasting.models import Forecast
from forecasting.models.forecast import pack_table
from forecasting.risk import get_risk_forecasts
from measurements import store
from measurements.models import Parameter
from measurements.series import SeriesKey, load_series
from stations.models import Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

ZONE = "America/New_York"


def make_sonde_readings(end, day_count=75, *, station="SAG", level=6.5):
    """Hourly readings before `end`, which are 3.2 under `level` at 05:00."""
    Station.objects.get_or_create(
        code=station, defaults={"time_zone": ZONE, "latitude": 41, "longitude": -72}
    )
    times = pd.date_range(end=end, periods=int(24 * day_count) + 1, freq="h")[:-1]
    random = np.random.default_rng(0)
    values = level - 3.2 * np.cos((times.hour - 5) * np.pi / 12) + random.normal(0, 0.1, len(times))
    return [
        make_measurement(time.isoformat(), round(value, 2), station=station)
        for time, value in zip(times, values, strict=True)
    ]


def run_command(*arguments):
    output = io.StringIO()
    call_command("forecast", *arguments, stdout=output, stderr=io.StringIO())
    return pd.read_csv(io.StringIO(output.getvalue()))


def get_served(**filters):
    return Forecast.objects.get(status__in=["current", "alternate"], **filters)


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # within pandas
def test_sonde_low_at_every_dawn_with_healthy_mean_is_at_risk_on_every_surface(viewer, api):
    next_hour = pd.Timestamp.now(ZONE).floor("h", ambiguous=False) + pd.Timedelta(hours=1)
    store_measurements(make_sonde_readings(next_hour))
    run_jobs()
    script, url = api(), "/api/v1/stations/SAG/forecast/"
    mean, minimum, hourly = (
        script.get(url + query).json() for query in ("", "?statistic=minimum", "?frequency=hourly")
    )
    assert [len(forecast["periods"]) for forecast in (mean, minimum, hourly)] == [14, 14, 72]
    assert pd.Timestamp(hourly["periods"][0]["date"]) == next_hour
    assert max(period["chance_below"] for period in mean["periods"]) < 0.05
    risk = minimum["risk"]
    assert risk["chance"] > 0.9 and (risk["statistic"], risk["forecast"]) == ("minimum", minimum["id"])
    assert mean["risk"] == risk == script.get("/api/v1/forecasts/").json()["results"][0]["risk"]

    overview = viewer.get("/")
    status, expected_text = overview.context["rows"][0][0], format_probability(risk["chance"])
    assert status.risk.forecast_id == minimum["id"] and status.risk.likely
    assert overview.context["map"]["points"][0][4] == 4
    page = viewer.get("/stations/SAG/")
    assert page.context["forecast"].pk == minimum["id"]
    assert "is expected to" in page.context["hourly"]["headline"]
    assert page.context["hourly"]["headline"] in unescape(page.text)
    for path in (
        "/stations/SAG/",
        "/stations/SAG/?statistic=mean",
        "/bulletin/?station=SAG",
        f"/forecasts/{mean['id']}/",
    ):
        assert f"daily minimum below 4 mg/L reaches {expected_text}" in unescape(viewer.get(path).text)
    feature = json.loads(script.get("/ogc/collections/stations/items/SAG").content)["properties"]
    row = pd.read_csv(io.BytesIO(viewer.get("/stations.csv").getvalue())).iloc[0]
    sheet_row = pd.read_excel(io.BytesIO(viewer.get("/workbook.xlsx").getvalue()), engine="calamine").iloc[0]
    for record in (feature, row, sheet_row):
        assert (record["risk"], str(record["risk_date"])[:10]) == (risk["chance"], risk["date"])
        assert record["risk_statistic"].endswith("minimum")

    for forecast in (minimum, hourly):
        assert script.get(f"/api/v1/forecasts/{forecast['id']}/backtest/").json()["by_lead"][0]["n"] > 0
        for suffix in ("/", "/backtest/", "/outputs/", ".csv", ".csv?form=efi"):
            response = viewer.get(f"/forecasts/{forecast['id']}{suffix}")
            assert response.status_code == 200 and response.getvalue().count(b"\n") > 14
    assert "last day" in hourly["verdict"]["sentence"]
    for forecast, query in ((mean, ""), (minimum, "?statistic=minimum"), (hourly, "?frequency=hourly")):
        rows = viewer.get(f"/track-record/SAG/{query}").context["rows"]
        assert [verification.forecast.pk for verification, _period in rows] == [forecast["id"]]


@pytest.mark.parametrize(
    ("as_of", "expected_starts"),
    [
        ("2024-11-02", ["00:00:00-04:00", "01:00:00-04:00", "01:00:00-05:00"]),
        ("2024-03-09", ["00:00:00-05:00", "01:00:00-05:00", "03:00:00-04:00"]),
    ],
)
def test_hourly_command_as_of_starts_at_midnight_across_a_clock_change(db, as_of, expected_starts):
    store_measurements(make_sonde_readings(pd.Timestamp(as_of, tz=ZONE) + pd.Timedelta(days=3), 20))
    rows = run_command("--frequency", "hourly", "--as-of", as_of)
    next_day = (pd.Timestamp(as_of) + pd.Timedelta(days=1)).date()
    assert rows["date"][:3].tolist() == [f"{next_day}T{start}" for start in expected_starts]
    assert len(rows) == 72 and not Forecast.objects.exists()


def test_reported_minimum_above_the_mean_forecast_is_limited_and_follows_it(db):
    days = pd.date_range("2024-05-01", periods=60).date
    noise = np.random.default_rng(0).normal(0, 0.2, len(days))
    store_measurements(make_measurement(day, 8 + value) for day, value in zip(days, noise, strict=True))
    batch = store_measurements(
        make_measurement(day, 7.9 + value, parameter="DO-min") for day, value in zip(days, noise, strict=True)
    )
    run_jobs()
    former_minimum = get_served(statistic="minimum")
    store_measurements(make_measurement(days[-1] + timedelta(count), 3) for count in range(1, 6))
    run_jobs()
    mean, minimum = get_served(statistic="mean"), get_served(statistic="minimum")
    assert (minimum.table[5:] <= mean.table[:-5]).all() and minimum.mean[5] < former_minimum.mean[5] - 0.5
    assert run_command("--statistic", "minimum")["mean"].tolist() == pytest.approx(minimum.mean, rel=1e-5)

    oxygen, station_ids = mean.parameter, [mean.station_id]
    assert get_risk_forecasts(oxygen, "surface", station_ids)[mean.station_id].statistic == "minimum"
    store_measurements(make_measurement(days[-1] + timedelta(count), 3) for count in range(6, 15))
    run_jobs()
    assert get_risk_forecasts(oxygen, "surface", station_ids)[mean.station_id].statistic == "mean"
    store.undo_batch(batch)
    run_jobs()
    assert not Forecast.objects.filter(statistic="minimum", status="current").exists()


def test_publishing_another_model_for_the_mean_refreshes_the_minimum_under_it(db):
    days = pd.date_range("2024-05-01", periods=60).date
    values = np.linspace(4, 9, len(days)) + np.random.default_rng(0).normal(0, 0.1, len(days))
    for code, offset in (("DO", 0), ("DO-min", -0.1)):
        store_measurements(
            make_measurement(day, value + offset, parameter=code)
            for day, value in zip(days, values, strict=True)
        )
    run_jobs()
    former_minimum = get_served(statistic="minimum")
    run_command("--model", "seasonal-average", "--publish")
    run_jobs()
    mean = get_served(statistic="mean")
    assert (former_minimum.table > mean.table).any()
    assert (get_served(statistic="minimum").table <= mean.table).all()


def test_station_with_only_a_reported_minimum_opens_on_its_risk(viewer):
    days = pd.date_range(end=timezone.localdate(), periods=40).date
    store_measurements(make_measurement(day, 2 + day.day % 3 / 10, parameter="DO-min") for day in days)
    run_jobs()
    risk = viewer.get("/").context["rows"][0][0].risk
    assert risk.likely and viewer.get("/stations/S1/", follow=True).context["forecast"].pk == risk.forecast_id


def test_maximum_command_is_never_below_the_mean(db):
    store_measurements(make_sonde_readings(pd.Timestamp("2024-07-01", tz=ZONE), 30))
    mean, maximum = (
        run_command("--statistic", name, "--as-of", "2024-06-28") for name in ("mean", "maximum")
    )
    assert maximum["mean"].between(9, 10.5).all()
    assert (maximum.loc[:, "mean":"q95"] >= mean.loc[:, "mean":"q95"]).all(axis=None)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--statistic", "minimum"], "needs whole days of sensor readings"),
        (["--frequency", "hourly"], "needs a sensor that reads DO"),
        (["--frequency", "hourly", "--statistic", "minimum"], "only at the daily frequency"),
        (["--frequency", "hourly", "--horizon", "169"], "from 1 to 168 hours"),
        (["--frequency", "hourly", "--model", "thesis"], "auto"),
        (["--frequency", "hourly", "--horizon", "100", "--publish"], "default options and horizon"),
    ],
)
def test_command_with_unsupported_request_names_the_cause(db, arguments, expected_message):
    store_measurements(make_seasonal_measurements(months=24))
    errors = io.StringIO()
    with pytest.raises(DomainError) as error:
        call_command("forecast", *arguments, stderr=errors)
    assert expected_message in f"{error.value} {errors.getvalue()}"


@pytest.mark.parametrize(
    ("means", "expected_text"),
    [
        (
            [6, 3, 2.5, 6, 3],
            "fall below 4 mg/L at 1 Jan 2070 01:00, for about 2 hours, down to 2.50 mg/L. In all, 3 of",
        ),
        ([3, 6], "be below 4 mg/L from 1 Jan 2070 00:00, for about 1 hour,"),
        ([6, 3, 3], "for at least 2 hours"),
        ([6, 4.1], "but the chance of an hour below it reaches 3"),
        ([9, 9], "unlikely to fall below 4 mg/L in any hour up to 1 Jan 2070 01:00"),
    ],
)
def test_hourly_headline_says_when_and_for_how_long(db, means, expected_text):
    mean = np.array(means, float)
    forecast = Forecast(
        station=Station(code="S1", time_zone=ZONE),
        parameter=Parameter.objects.get(code="DO"),
        frequency="hourly",
        origin=int(np.datetime64("2069-12-31T23", "h").astype(int)),
        packed=pack_table(mean, mean[:, None] + QUANTILE_LEVELS - 0.5),
    )
    assert expected_text in format_headline(forecast, 4)


def test_chance_scope_tells_one_sample_from_a_mean_of_several(db):
    store_measurements(
        make_measurement(f"2020-{month:02}-15", 3 if month < 4 else 9) for month in range(1, 13)
    )
    days, oxygen = load_series(SeriesKey("S1", "DO")), Parameter.objects.get(code="DO")
    for frequency, expected_text in (
        ("monthly", "one sample in each"),
        ("quarterly", "12 days sampled, 25%"),
    ):
        assert expected_text in format_chance_scope(Forecast(parameter=oxygen, frequency=frequency), days, 4)
