"""Pages and the API say only what the record supports."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from core.jobs.models import Job
from core.jobs.queue import cancel_job
from forecasting.engine.results import SkillAssessment
from forecasting.messages import format_skill_assessment
from forecasting.models import Forecast
from forecasting.verification import compute_ended_period_means, verify_forecasts
from measurements import store
from measurements.series import load_series
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

SERVED = "/api/v1/stations/S1/forecast/"


def publish_forecast(values):
    store_measurements(values)
    run_jobs()
    return Forecast.objects.get(status="current", statistic="mean")


def make_hourly_readings(start, hour_count):
    times = pd.date_range(start, periods=hour_count, freq="h", tz="UTC")
    return [make_measurement(time.isoformat(), 8 + np.sin(index / 3.8)) for index, time in enumerate(times)]


@pytest.mark.parametrize(
    ("leads", "expected"),
    [
        ((1,), "Of 12 leads, only these could be tested: 1. Better"),
        (
            (1, 2, 3, 7, 9, 10),
            "Of 12 leads, only these could be tested: 1\N{EN DASH}3, 7, 9\N{EN DASH}10. Better",
        ),
        (tuple(range(1, 13)), "Better"),
    ],
)
def test_verdict_sentence_names_tested_leads_when_some_are_untested(leads, expected):
    assert format_skill_assessment(SkillAssessment("better", 40, 0.8, leads), 12).startswith(expected)


def test_verdict_with_missed_low_values_says_so_and_is_not_styled_as_good(viewer, api):
    low_values = [
        make_measurement(f"{year}-{month:02}-15", 2) for year, month in ((2017, 1), (2018, 3), (2019, 11))
    ]
    store_measurements(make_seasonal_measurements("S1", level=12))
    forecast = publish_forecast(low_values)
    expected = "with a mean below 4 mg/L, it missed 3 out of 3."
    assert api().get(SERVED).json()["verdict"]["sentence"].endswith(expected)
    Forecast.objects.update(verdict_code="better", verdict_ratio=0.8)
    for url in ("/stations/S1/", forecast.get_absolute_url()):
        page = viewer.get(url).text
        assert expected in page and 'class="notice warning" id="verdict"' in page


def test_unsampled_months_are_marked_and_left_out_of_the_headline(viewer, api):
    forecast = publish_forecast(
        [row for index, row in enumerate(make_seasonal_measurements("S1", level=10)) if 4 <= index % 12 <= 9]
    )
    served = api().get(SERVED, {"threshold": 11}).json()
    unsampled_months = [period["date"][5:7] for period in served["periods"] if period["unsampled"]]
    assert unsampled_months == ["11", "12", "01", "02", "03", "04"]
    assert served["risk"]["date"][5:7] not in unsampled_months
    page = viewer.get(forecast.get_absolute_url())
    assert page.text.count(">Not sampled<") == 6 and "Season not sampled" in page.text
    assert not any(month in page.context["headline"] for month in ("Nov", "Dec", "Jan", "Feb", "Mar", "Apr"))


def test_headline_of_expired_forecast_says_so_and_follows_the_threshold(viewer):
    forecast = publish_forecast(make_seasonal_measurements("S1"))
    assert viewer.get("/stations/S1/").context["headline"].startswith("This forecast has expired.")
    assert "below 9 mg/L reaches" in viewer.get("/stations/S1/", {"threshold": 9}).context["headline"]
    assert "below 9 mg/L reaches" in viewer.get(forecast.get_absolute_url()).context["headline"]


def test_stale_notice_after_cancelled_refresh_promises_nothing(viewer):
    publish_forecast(make_seasonal_measurements("S1"))
    store_measurements([make_measurement("2020-01-15", 9.5)])
    assert "on its way" in viewer.get("/stations/S1/").text
    cancel_job(Job.objects.get(status="queued"))
    page = viewer.get("/stations/S1/").text
    assert "on its way" not in page and "refresh was cancelled" in page


def test_track_record_marks_only_the_forecast_from_an_undone_import(viewer):
    publish_forecast(make_seasonal_measurements("S1"))
    batch = store_measurements([make_measurement("2020-01-15", 0.5)])
    run_jobs()
    undone_forecast = Forecast.objects.get(status="current")
    store.undo_batch(batch)
    run_jobs()
    page = viewer.get("/track-record/S1/")
    assert len(page.context["page"]) == 3 and page.context["undone_ids"] == {undone_forecast.pk}
    assert page.text.count("From an undone import") == 1
    assert "has since been undone" in viewer.get(undone_forecast.get_absolute_url()).text


def test_track_record_scores_a_sensor_day_only_when_complete(db):
    forecast = publish_forecast(make_hourly_readings("2020-01-01", 24 * 40))
    store_measurements(make_hourly_readings("2020-02-10", 24 + 5))
    assert np.isfinite(verify_forecasts([forecast])[0].observed[:2]).tolist() == [True, False]


@pytest.mark.parametrize(("today", "expected_count"), [(date(2010, 3, 31), 2), (date(2010, 4, 1), 3)])
def test_ended_period_means_leave_out_the_month_under_way(db, today, expected_count):
    forecast = publish_forecast(make_seasonal_measurements("S1", months=5))
    days = load_series(forecast.series_key)[:3]
    assert len(compute_ended_period_means(days, "monthly", today)[0]) == expected_count


def test_ended_period_means_leave_out_the_month_in_which_a_sensor_record_ends(db):
    forecast = publish_forecast(make_hourly_readings("2020-01-01", 24 * 35))
    days = load_series(forecast.series_key)
    assert compute_ended_period_means(days, "monthly", date(2021, 1, 1))[0].tolist() == [600]


def test_station_page_with_only_a_partial_sensor_day_opens(viewer):
    store_measurements(make_hourly_readings("2020-01-01", 24 * 3 + 5))
    store_measurements([row | {"parameter": "T"} for row in make_hourly_readings("2020-01-04", 5)])
    run_jobs()
    assert "mean of part of the day" in viewer.get("/stations/S1/").text
    assert viewer.get("/stations/S1/", {"parameter": "T"}).status_code == 200
