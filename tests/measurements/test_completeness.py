from datetime import date

import numpy as np
import pandas as pd
import pytest

from measurements import series, store
from measurements.models import Series
from measurements.services import rebuild_outdated_series
from stations.models import Station
from tests.support.measurements import make_measurement, make_seasonal_measurements, store_measurements


def make_readings(start, end, interval="15min"):
    """A daily cycle about a mean of 8, lowest at 05:00 UTC. `end` is excluded."""
    times = pd.date_range(start, end, freq=interval, tz="UTC", inclusive="left")
    cycle = 8 - 2 * np.cos((times.hour + times.minute / 60 - 5) * np.pi / 12)
    return [make_measurement(time.isoformat(), number) for time, number in zip(times, cycle, strict=True)]


def get_counted_days(until=None):
    days = series.load_network_series(["DO"], until=until)["DO"]["S1"].days
    return [str(series.to_date(day)) for day in days["day"]]


@pytest.fixture(autouse=True)
def _utc_station(db):
    Station.objects.create(code="S1", time_zone="UTC")


@pytest.mark.parametrize("interval", ["5min", "15min", "1h", "2h", "6h"])
@pytest.mark.parametrize("last_time", ["00:01", "05:00", "17:00"])
def test_series_with_partial_first_and_last_days_counts_only_whole_days(interval, last_time):
    store_measurements(make_readings("2024-06-01 18:00", f"2024-06-05 {last_time}", interval))
    assert get_counted_days() == ["2024-06-02", "2024-06-03", "2024-06-04"]
    assert series.load_network_series(["DO"])["DO"]["S1"].days["mean"] == pytest.approx(8)
    latest = Series.objects.get().latest
    assert (str(latest.day), latest.kind) == ("2024-06-05", "partial-day")


def test_partial_day_changes_the_revision_only_once_it_is_complete():
    store_measurements(make_readings("2024-06-01", "2024-06-04"))
    revision = Series.objects.get().revision
    store_measurements(make_readings("2024-06-04", "2024-06-04 19:00"))
    assert Series.objects.get().revision == revision
    rest = store_measurements(make_readings("2024-06-04 19:00", "2024-06-04 20:00"))
    assert (get_counted_days()[-1], Series.objects.get().latest.kind) == ("2024-06-04", "daily-mean")
    store.undo_batch(rest)
    assert Series.objects.get().revision == revision


def test_sensor_resuming_after_an_outage_is_partial_and_visits_between_deployments_count():
    visits = [
        make_measurement("2024-07-10T09:00Z", 7),
        make_measurement("2024-08-10T09:00Z", 7),
        make_measurement("2024-08-10T14:00Z", 8),
    ]
    store_measurements(
        make_readings("2024-06-01", "2024-06-03") + visits + make_readings("2024-09-01", "2024-09-01 00:30")
    )
    assert get_counted_days() == ["2024-06-01", "2024-06-02", "2024-07-10", "2024-08-10"]


def test_daily_visits_and_changed_intervals_count():
    visits = [
        make_measurement(f"2024-05-{day:02}T{hour}:00Z", 7) for day in range(1, 21) for hour in ("08", "16")
    ]
    store_measurements(
        visits + make_readings("2024-06-01", "2024-06-11") + make_readings("2024-06-11", "2024-06-21", "6h")
    )
    assert len(get_counted_days()) == 40


def test_flagged_readings_do_not_cover_their_day():
    readings = make_readings("2024-06-01", "2024-06-04")
    store_measurements(
        readings[:96] + [row | {"flag": "fouled"} for row in readings[96:130]] + readings[130:]
    )
    assert get_counted_days() == ["2024-06-01", "2024-06-03"]


def test_read_until_a_day_ignores_later_days():
    store_measurements(make_readings("2024-06-01 23:00", "2024-06-05"))
    assert get_counted_days(date(2024, 6, 1)) == ["2024-06-01"]
    assert get_counted_days(date(2024, 6, 2)) == ["2024-06-02"]


def test_frequency_follows_a_sensor_that_is_installed_and_removed():
    def get_frequency():
        return Series.objects.values_list("frequency", "has_daily_record").get()

    store_measurements(make_seasonal_measurements(start="2020-01-01", months=48))
    assert get_frequency() == ("monthly", False)
    store_measurements(make_readings("2024-01-01", "2024-01-12"))
    assert get_frequency() == ("daily", True)
    store_measurements(make_seasonal_measurements(start="2024-02-01", months=2))
    assert get_frequency() == ("monthly", True)


def test_latest_value_of_a_non_detect_is_its_limit():
    store_measurements([make_measurement("2024-06-01", 0.2, qualifier="<")])
    latest = Series.objects.get().latest
    assert (latest.qualifier, latest.value, latest.kind) == ("<", 0.2, "sample")
    assert latest.is_below(0.2) and not latest.is_below(0.15)


def test_bottom_sample_without_depth_is_not_surface():
    store_measurements(
        [
            make_measurement("2024-06-01", 9) | {"layer": ""},
            make_measurement("2024-06-01", 1) | {"layer": "bottom"},
        ]
    )
    assert dict(Series.objects.values_list("layer", "last_value")) == {"surface": 9, "bottom": 1}


def test_rebuild_replaces_series_of_an_earlier_format():
    store_measurements(make_readings("2024-06-01", "2024-06-03 05:00"))
    Series.objects.update(format_version=1, packed=b"an earlier layout")
    rebuild_outdated_series()
    assert get_counted_days() == ["2024-06-01", "2024-06-02"]
