from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from measurements import maintenance, store
from measurements.hourly import load_hourly_series
from measurements.models import HourlyBlock
from measurements.series import SeriesKey, load_network_statistics, load_series, to_date
from measurements.series_summaries import get_series_summaries
from measurements.signals import series_changed
from measurements.timestamps import get_last_hour, get_standard_offset, to_hour, to_hour_start
from stations.models import Station
from stations.zones import parse_zone
from tests.support.measurements import make_measurement, store_measurements
from tests.support.readings import make_readings

ZONE = parse_zone("America/New_York")


@pytest.fixture(autouse=True)
def _station(db):
    Station.objects.create(code="S1", time_zone="America/New_York")


def load_statistic(statistic):
    days = load_series(SeriesKey("S1", "DO", statistic=statistic))
    return {str(to_date(day["day"])): day["mean"] for day in days}


def load_hours(**options):
    series = load_hourly_series(["DO"], **options)["DO"]["S1"]
    starts = (to_hour_start(hour, ZONE).isoformat() for hour in series.hours)
    return dict(zip(starts, series.means.tolist(), strict=True))


def load_blocks():
    return {number: bytes(packed) for number, packed in HourlyBlock.objects.values_list("number", "packed")}


def test_statistics_of_sensor_cover_only_complete_days():
    store_measurements(make_readings("2024-06-01 18:00", "2024-06-04 03:00"))
    assert load_statistic("minimum") == {"2024-06-02": 4.1, "2024-06-03": 4.1}
    assert load_statistic("maximum") == {"2024-06-02": 27.1, "2024-06-03": 27.1}
    assert load_statistic("last_hour") == pytest.approx({"2024-06-02": 27.1, "2024-06-03": 27.1})


def test_minimum_of_grab_samples_and_daily_means_is_empty():
    store_measurements([make_measurement(f"2024-06-{day:02}", 8) for day in range(1, 30)])
    store_measurements([make_measurement(f"2024-07-01T{hour}:00Z", 8) for hour in (14, 15)])
    summary = get_series_summaries("DO")["S1"]
    assert (load_statistic("minimum"), load_hourly_series(["DO"])) == ({}, {})
    assert (summary.has_minimum, summary.has_hours, summary.last_hour) == (False, False, None)


def test_minimum_with_reported_days_merges_them_and_prefers_readings():
    keys = []

    def collect_keys(sender, **arguments):
        keys.extend(arguments["keys"])

    series_changed.connect(collect_keys)
    store_measurements([make_measurement(f"2024-06-0{day}", 3, parameter="DO-min") for day in (1, 2)])
    series_changed.disconnect(collect_keys)
    assert SeriesKey("S1", "DO", "surface", "minimum") in keys
    assert load_statistic("minimum") == {"2024-06-01": 3, "2024-06-02": 3}
    store_measurements(make_readings("2024-06-02", "2024-06-04"))
    assert load_statistic("minimum") == {"2024-06-01": 3, "2024-06-02": 4.1, "2024-06-03": 4.1}
    loaded = load_network_statistics("DO", ["mean", "minimum", "maximum"])
    revisions = {statistic: by_station["S1"].revision for statistic, by_station in loaded.items()}
    assert get_series_summaries("DO")["S1"].revisions == revisions


def test_summary_after_sensor_is_replaced_by_visits_has_no_minimum_or_hours():
    store_measurements(make_readings("2024-06-01", "2024-06-05"))
    summary = get_series_summaries("DO")["S1"]
    assert (summary.has_minimum, summary.has_hours) == (True, True)
    store_measurements([make_measurement("2024-08-01T15:00Z", 8)])
    summary = get_series_summaries("DO")["S1"]
    assert (summary.has_minimum, summary.has_hours) == (False, False)
    assert load_hourly_series(["DO"], until=date(2024, 6, 4))["DO"]["S1"].is_hourly


@pytest.mark.parametrize(("interval", "expected"), [("1h", True), ("2h", False)])
def test_summary_has_hours_only_for_hourly_sensor(interval, expected):
    store_measurements(make_readings("2024-06-01", "2024-06-05", interval))
    assert get_series_summaries("DO")["S1"].has_hours is expected


@pytest.mark.parametrize(("day", "hour_count"), [(date(2024, 3, 10), 23), (date(2024, 11, 3), 25)])
def test_hours_across_clock_change_are_consecutive(day, hour_count):
    store_measurements(make_readings(day - timedelta(2), day + timedelta(3)))
    series = load_hourly_series(["DO"], since=day, until=day)["DO"]["S1"]
    assert series.hours.tolist() == [get_last_hour(day, ZONE) + 1 - n for n in range(hour_count, 0, -1)]
    clock_hours = [to_hour_start(hour, ZONE).hour for hour in series.hours]
    assert series.means == pytest.approx(np.add(clock_hours, 4.1))


def test_hours_with_each_new_reading_change_revision_and_include_it():
    store_measurements(make_readings("2024-06-01", "2024-06-04"))
    revisions = {get_series_summaries("DO")["S1"].hourly_revision}
    for time, value, expected_mean in [("00:00", 5, 5), ("00:15", 7, 6), ("01:00", 9, 9)]:
        store_measurements([make_measurement(f"2024-06-04T{time}-04:00", value)])
        summary = get_series_summaries("DO")["S1"]
        revisions.add(summary.hourly_revision)
        last_hour = to_hour_start(summary.last_hour, ZONE).isoformat()
        assert list(load_hours().items())[-1] == (last_hour, expected_mean)
        assert last_hour == f"2024-06-04T{time[:2]}:00:00-04:00"
    assert len(revisions) == 4


def test_blocks_from_many_deliveries_equal_those_from_one_and_undo_removes_them():
    readings = make_readings("2024-05-01", "2024-07-20", "1h")
    batch = store_measurements(readings)
    expected = load_blocks()
    store.undo_batch(batch)
    assert load_blocks() == {}
    batches = [store_measurements(readings[start : start + 500]) for start in (1000, 0, 1500, 500)]
    assert load_blocks() == expected
    for batch in batches[1:]:
        store.undo_batch(batch)
    assert len(load_hours()) == 500
    assert len(load_blocks()) < len(expected)


def test_hours_after_station_deletion_is_undone_are_restored():
    store_measurements(make_readings("2024-06-01", "2024-06-03"))
    expected = load_hours()
    store.undo_batch(maintenance.apply_operation(maintenance.DeleteStation("S1"), "test", None))
    assert load_hours() == expected


@pytest.mark.parametrize(
    ("name", "offset_hours"),
    [("America/New_York", -5), ("Europe/Dublin", 0), ("Australia/Adelaide", 9.5), ("+03:00", 3)],
)
def test_standard_offset_excludes_summer_time(name, offset_hours):
    zone, timestamp = parse_zone(name), datetime(2024, 7, 1, 12, 45, tzinfo=UTC)
    assert get_standard_offset(zone) == offset_hours * 3600
    assert to_hour_start(to_hour(timestamp, zone), zone) == timestamp.astimezone(zone).replace(minute=0)
