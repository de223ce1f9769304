import numpy as np
import pytest

from measurements import jobs, store
from measurements.export import export_rows
from measurements.models import ImportBatch, Measurement
from measurements.parsing.types import TimeKind
from measurements.timestamps import localize_times
from stations.models import Station
from tests.support.measurements import build_frame, make_measurement, store_measurements

AUTUMN, SPRING = "2024-10-27", "2024-03-31"
READINGS = list(zip(["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"], range(1, 7), strict=True))
EXPECTED = [(f"{time}:00+0{2 if number <= 3 else 1}:00", number) for time, number in READINGS]


@pytest.fixture
def station(db):
    return Station.objects.create(code="S1", time_zone="Europe/Berlin")


def deliver_readings(day, readings):
    frame = build_frame([make_measurement(f"{day}T{time}Z", number) for time, number in readings])
    times, anomalies = localize_times(frame["time"].to_numpy(np.int64), Station.objects.get().zone)
    frame = frame.assign(time=times, time_anomaly=anomalies, clock=TimeKind.LOCAL.value)
    store.write_batch(ImportBatch.objects.create(name="test"), frame)


def get_exported_readings():
    return [(row[1][11:], row[3]) for row in export_rows()]


@pytest.mark.parametrize("boundaries", [(), (1,), (2,), (3,), (4,), (5,), (1, 3, 5), (1, 2, 3, 4, 5)])
def test_repeated_hour_in_any_deliveries_keeps_both_hours(station, boundaries):
    for start, stop in zip((0, *boundaries), (*boundaries, None), strict=True):
        deliver_readings(AUTUMN, READINGS[start:stop])
    assert get_exported_readings() == EXPECTED
    deliver_readings(AUTUMN, READINGS[::-1])
    assert Measurement.objects.count() == len(READINGS)


def test_repeated_hour_survives_a_zone_change_a_resend_and_the_change_back(station):
    deliver_readings(AUTUMN, READINGS)
    jobs.change_zone(station, "UTC")
    deliver_readings(AUTUMN, READINGS)
    jobs.change_zone(station, "Europe/Berlin")
    assert get_exported_readings() == EXPECTED


def test_skipped_hour_survives_a_zone_change_and_the_change_back(station):
    jobs.change_zone(station, "UTC")
    deliver_readings(SPRING, [("02:30", 1)])
    deliver_readings(SPRING, [("03:30", 2)])
    jobs.change_zone(station, "Europe/Berlin")
    store_measurements(
        [make_measurement(f"{SPRING}T03:30+02:00", number) for number in (1, 2)]
    )  # the export, imported again
    jobs.change_zone(station, "UTC")
    assert get_exported_readings() == [("02:30:00+00:00", 1), ("03:30:00+00:00", 2)]
