"""Updates from a stored fit, the refit rule, and what superseded forecasts keep."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.db.models.functions import Length
from django.utils import timezone

from core.jobs.models import Job
from core.jobs.runner import run_job
from forecasting.calculation import run_forecast_task
from forecasting.engine import refit_rule
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import build
from forecasting.models import SERVED_STATUSES, Forecast, PoolFit, StationFit
from forecasting.planning import ForecastRequest, plan_tasks
from forecasting.refresh import MAX_SMALL_NETWORK_SIZE
from forecasting.retention import KEPT_REISSUE_COUNT
from forecasting.revisions import EXPIRED_REVISION
from forecasting.risk import compute_risk
from forecasting.selectors import REFRESH_JOB, get_stale_forecast_ids
from forecasting.services import save_forecasts
from forecasting.task_data import load_task_panel
from measurements import store
from measurements.models import Parameter
from standards.signals import standards_changed
from stations.models import Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

END = pd.Timestamp("2024-07-01 09:00", tz="UTC")
TOLERANCE = 1e-5  # mg/L; single-precision rounding varies with the number of stations in one task


@pytest.fixture(autouse=True)
def no_scheduled_refit(monkeypatch):
    monkeypatch.setattr(refit_rule, "REFIT_INTERVALS", dict.fromkeys(Frequency, 10**12))


@pytest.fixture
def sample_pool(db):
    store_measurements(
        [*make_seasonal_measurements("S1", months=60), *make_seasonal_measurements("S2", months=60, seed=1)]
    )
    run_jobs()


@pytest.fixture
def sensor(db):
    store_measurements(make_readings(END - timedelta(days=30), 30 * 96))
    run_jobs()


def make_readings(start, count, level=8.0, station="S1"):
    times = pd.date_range(start, periods=count, freq="15min")
    noise = np.random.default_rng(int(start.timestamp())).normal(0, 0.05, count)
    values = level - np.cos((times.hour - 5) * np.pi / 12) + 0.4 * np.sin(times.day) + noise
    return [
        make_measurement(time.isoformat(), value, station=station)
        for time, value in zip(times, values, strict=True)
    ]


def deliver_values(values):
    batch = store_measurements(values)
    run_jobs()
    return batch


def get_served(code="S1", frequency="monthly", statistic="mean"):
    return Forecast.objects.get(
        station__code=code, frequency=frequency, statistic=statistic, status__in=SERVED_STATUSES
    )


def plan_task(forecast):
    request = ForecastRequest.from_series(forecast.series_key, frequency=forecast.frequency)
    return plan_tasks(request)[0][0]


def load_panel(forecast):
    return load_task_panel(plan_task(forecast), Parameter.objects.get(code="DO"), None).panel


def compute_table(forecast, trained_until=None):
    """Fit from scratch up to the period `trained_until` (default: all), and forecast from the last value."""
    panel = load_panel(forecast)
    column = panel.stations.index(forecast.station.code)
    fit = build("auto").fit(panel.truncate_after(trained_until or panel.end), forecast.horizon)
    prediction = fit.predict(panel, np.array([column]), panel.get_observed_periods(column)[-1:])
    return pytest.approx(np.column_stack([prediction.mean[0], prediction.quantiles[0]]), abs=TOLERANCE)


def test_refresh_new_sample_updates_only_its_station_from_the_stored_fit(sample_pool, api, viewer):
    before, other = get_served(), get_served("S2")
    deliver_values([make_measurement("2015-01-15", 9.5)])
    after = get_served()
    assert (after.origin, after.fit_id, get_served("S2")) == (before.origin + 1, before.fit_id, other)
    assert after.table == compute_table(after, trained_until=before.origin)
    save_forecasts(plan_task(other), run_forecast_task(plan_task(other)).forecasts)
    assert bytes(get_served("S2").packed) == bytes(other.packed)
    payload = api().get("/api/v1/stations/S1/forecast/").json()
    assert (payload["tested_until"], payload["data_until"]) == ("2014-12-15", "2015-01-15")
    assert pd.Timestamp(payload["tested_at"]) < before.issued_at
    assert "with values up to 15 Dec 2014" in viewer.get("/stations/S1/").text


@pytest.mark.parametrize(
    "value",
    [
        pytest.param(make_measurement("2012-06-15", 1), id="correction"),
        pytest.param(make_measurement("2012-06-15", 1, flag="fouled"), id="flag"),
        pytest.param(make_measurement("2009-06-15", 7), id="back-fill"),
        pytest.param(make_measurement("2014-12-15", 2), id="last-value"),
        pytest.param(make_measurement("2012-06-15", 20, parameter="T"), id="new-input"),
    ],
)
def test_refresh_changed_past_refits_the_pool(sample_pool, value):
    changed_at = timezone.now()
    deliver_values([value])
    for forecast in (get_served(), get_served("S2")):
        assert forecast.tested_at > changed_at
        assert forecast.table == compute_table(forecast)


def test_refresh_undo_at_another_station_of_the_pool_refits_without_its_values(sample_pool):
    original = get_served("S2")
    batch = deliver_values([make_measurement("2015-01-15", 30)])
    correction = deliver_values([make_measurement("2012-06-15", 1, station="S2")])
    store.undo_batch(correction)
    run_jobs()
    assert get_served("S2").table != pytest.approx(original.table, abs=TOLERANCE)
    Forecast.objects.filter(station__code="S1").delete()  # so that only the undo can cause the refit
    store.undo_batch(batch)
    run_jobs()
    assert get_served("S2").table == pytest.approx(original.table, abs=TOLERANCE)


def test_forecast_saved_after_an_undo_during_its_calculation_is_refitted(sample_pool):
    original, batch = get_served("S2"), store_measurements([make_measurement("2012-06-15", 30)])
    PoolFit.objects.all().delete()
    task = plan_task(original)
    task_result = run_forecast_task(task)
    store.undo_batch(batch)
    save_forecasts(task, task_result.forecasts)
    run_jobs()
    assert get_served("S2").table == pytest.approx(original.table, abs=TOLERANCE)


def test_refresh_record_grown_by_a_tenth_refits_only_that_station(sample_pool):
    other = get_served("S2")
    deliver_values(make_seasonal_measurements("S1", months=7, start="2015-01-01"))
    assert get_served().tested_until == get_served().data_until
    assert get_served("S2") == other


def test_refresh_scheduled_refit_keeps_a_summary_of_the_replaced_backtest(
    sample_pool, monkeypatch, api, viewer
):
    first, client = get_served(), api()
    url = f"/api/v1/forecasts/{first.pk}/"
    issued, backtest = client.get(url).json(), client.get(f"{url}backtest/").json()
    monkeypatch.setitem(refit_rule.REFIT_INTERVALS, Frequency.MONTHLY, 1)
    deliver_values([make_measurement("2015-01-15", 9.5)])
    assert min(get_served().tested_at, get_served("S2").tested_at) > first.issued_at
    assert StationFit.objects.filter(arrays__isnull=False).count() == 2
    assert client.get(url).json()["periods"] == issued["periods"]
    summary = client.get(f"{url}backtest/").json()
    assert summary == backtest | {"observed": [9.5, *[None] * 11]}
    assert client.get(f"{url}backtest/?threshold=7").json()["low_values"] is None
    for tab in ("backtest/", "outputs/"):
        assert "only the summary of its backtest" in viewer.get(first.get_absolute_url() + tab).text
    assert "Error by lead" in viewer.get(f"{first.get_absolute_url()}backtest/").text


def test_is_refit_scheduled_spreads_phases_evenly(monkeypatch):
    monkeypatch.setitem(refit_rule.REFIT_INTERVALS, Frequency.DAILY, 30)
    due_counts = [
        sum(refit_rule.is_refit_scheduled(Frequency.DAILY, phase, day, day + 1) for phase in range(60))
        for day in range(30)
    ]
    assert due_counts == [2] * 30


def test_sensor_deliveries_update_once_an_hour_and_keep_one_forecast_per_day(
    sensor, django_assert_max_num_queries
):
    first = get_served(frequency="hourly")
    deliver_values(make_readings(END, 1))
    forecast_ids = set(Forecast.objects.values_list("pk", flat=True))
    for minutes in (15, 30, 45):
        store_measurements(make_readings(END + timedelta(minutes=minutes), 1))
        with django_assert_max_num_queries(25):
            run_jobs()
    assert set(Forecast.objects.values_list("pk", flat=True)) == forecast_ids
    assert not get_stale_forecast_ids(Forecast.objects.filter(status__in=SERVED_STATUSES))

    for hours in range(1, 19, 3):
        deliver_values(make_readings(END + timedelta(hours=hours), 12))
    hourly, daily = get_served(frequency="hourly"), get_served(frequency="daily")
    assert (hourly.origin, hourly.fit_id) == (first.origin + 19, first.fit_id)
    assert hourly.table == compute_table(hourly, trained_until=first.origin)
    assert daily.table == compute_table(daily, trained_until=daily.origin - 1)
    superseded = Forecast.objects.filter(frequency="hourly", status="superseded")
    assert superseded.filter(is_reissue=True).count() == KEPT_REISSUE_COUNT
    recorded, size = next(
        (row, row.size) for row in superseded.filter(is_reissue=False).annotate(size=Length("packed"))
    )
    assert (recorded.pk, bytes(recorded.packed)) == (first.pk, bytes(first.packed))
    assert size < len(first.packed) / 2
    assert Forecast.objects.filter(is_reissue=False).count() == 6  # two days of three forecasts


def test_sensor_reading_corrected_or_flagged_within_its_hour_updates_at_once(sensor):
    deliver_values(make_readings(END, 1))
    expected = get_served(frequency="hourly").table
    wild_reading = make_readings(END + timedelta(minutes=15), 1, level=7)[0]
    deliver_values([wild_reading])
    deliver_values([wild_reading | {"value": 5.0}])
    assert get_served(frequency="hourly").mean[0] < expected[0, 0] - 0.1
    deliver_values([wild_reading | {"flag": "fouled"}])
    assert get_served(frequency="hourly").table == pytest.approx(expected, abs=TOLERANCE)


def test_sensor_reading_that_arrives_during_an_update_leaves_no_forecast_stale(sensor, monkeypatch):
    def run_task_during_delivery(*args, **kwargs):
        monkeypatch.setattr("forecasting.jobs.run_forecast_task", run_forecast_task)
        task_result = run_forecast_task(*args, **kwargs)
        store_measurements(make_readings(END + timedelta(minutes=15), 1))
        assert run_job(Job.objects.get(kind=REFRESH_JOB, status="queued").pk)
        return task_result

    monkeypatch.setattr("forecasting.jobs.run_forecast_task", run_task_during_delivery)
    deliver_values(make_readings(END, 1))
    assert not Job.objects.filter(status="failed").exists()
    assert not get_stale_forecast_ids(Forecast.objects.filter(status__in=SERVED_STATUSES))


def test_sensor_sudden_fall_raises_the_risk_until_it_is_undone(sensor):
    before = get_served(frequency="daily", statistic="minimum")
    assert compute_risk(before, 4).chance < 0.05
    levels = np.linspace(7.5, 2.5, 24)
    batch = deliver_values(
        make_readings(END + timedelta(minutes=15 * index), 1, level)[0] for index, level in enumerate(levels)
    )
    minimum, hourly = get_served(frequency="daily", statistic="minimum"), get_served(frequency="hourly")
    assert compute_risk(minimum, 4).chance > 0.95
    lead_indices = hourly.periods // 24 - minimum.origin - 1
    assert (minimum.table[lead_indices] <= hourly.table).all()
    store.undo_batch(batch)
    run_jobs()
    after = get_served(frequency="daily", statistic="minimum")
    assert after.table == pytest.approx(before.table, abs=TOLERANCE)


def test_verdict_counts_missed_lows_at_the_stations_threshold(sample_pool, monkeypatch, api):
    first = get_served()
    assert first.low_event_count == 0
    thresholds = dict.fromkeys(Station.objects.values_list("pk", flat=True), 7.0)
    monkeypatch.setattr("measurements.thresholds._loaders", {"DO": lambda station_ids: thresholds})
    standards_changed.send(None)
    run_jobs()
    assert get_served().low_event_count > 0 and get_served().fit_id == first.fit_id
    Forecast.objects.update(missed_event_count=1)
    assert "below 7 mg/L" in api().get("/api/v1/stations/S1/forecast/").json()["verdict"]["sentence"]


def test_deliveries_in_a_large_network_share_one_delayed_refresh_of_their_stations(sample_pool):
    Station.objects.bulk_create(Station(code=f"X{index}") for index in range(MAX_SMALL_NETWORK_SIZE))
    first, other = get_served(), get_served("S2")
    Forecast.objects.filter(pk=other.pk).update(revision=EXPIRED_REVISION)
    for month in (1, 2):
        deliver_values([make_measurement(f"2015-0{month}-15", 9)])
    assert Job.objects.get(kind=REFRESH_JOB, status="queued").arguments == {"stations": ["S1"]}
    Job.objects.update(start_at=None)
    run_jobs()
    assert (get_served().origin, get_served("S2")) == (first.origin + 2, other)

    store_measurements(make_seasonal_measurements("X1", months=60, seed=2))
    Job.objects.update(start_at=None)
    run_jobs()
    assert get_served("S2").fit.pool_fit.stations == ["S1", "S2", "X1"]
    assert PoolFit.objects.count() == 1
