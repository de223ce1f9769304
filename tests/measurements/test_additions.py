"""The path of a plain delivery gives what the path of a file gives."""

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.common.export import generate_csv_chunks
from measurements import maintenance, services, store
from measurements.importing.deliveries import COLUMNS
from measurements.importing.matching import list_known_parameters, match_reading
from measurements.importing.plain_values import read_plain_values
from measurements.models import ImportBatch, Measurement, Original, Parameter
from measurements.parsing.reader import read_measurements
from measurements.parsing.types import ImportOptions
from measurements.store import sql
from stations.models import Station
from tests.support.deliveries import START, load_state, make_value, post_values, recompute_state
from tests.support.measurements import make_measurement, store_measurements

HOUR_COUNT = 60 * 24


def make_cycle(hours, level=8):
    return (level * (1 + 0.1 * np.sin(np.asarray(hours) * np.pi / 12 + 0.1))).round(2).tolist()


def store_record(values, parameter="DO"):
    first = make_measurement(START.isoformat(), 0, parameter=parameter)
    rows = [
        first | {"time": first["time"] + 3600 * hour, "value": value} for hour, value in enumerate(values)
    ]
    store_measurements([row for row in rows if row["value"] is not None])


def list_flags():
    flagged = Measurement.objects.current().exclude(flag="").order_by("time")
    return [((row.time - int(START.timestamp())) // 3600, row.flag) for row in flagged]


@pytest.fixture
def logger(api):
    return api("admin")


def test_deliveries_with_spike_late_value_flag_and_undo_equal_the_full_computation(logger):
    values = make_cycle(range(HOUR_COUNT + 4))
    store_record([None if hour == 700 else value for hour, value in enumerate(values[:HOUR_COUNT])])
    post_values(logger, [make_value(HOUR_COUNT, 2)])
    recovery = post_values(logger, [make_value(HOUR_COUNT + 1, values[HOUR_COUNT + 1])])
    assert post_values(logger, [make_value(700, 15)])["counts"]["flagged"] == 1
    assert list_flags() == [(700, "spike"), (HOUR_COUNT, "spike")]
    assert load_state() == recompute_state()

    value = Measurement.objects.get(time=START.timestamp() + 3600 * (HOUR_COUNT - 1))
    services.correct_value(value, services.EnteredValue(value.value), "fouled", flagged=True, user=None)
    store.undo_batch(ImportBatch.objects.get(pk=recovery["batch"]))
    post_values(logger, [make_value(HOUR_COUNT + 2, 2.1), make_value(HOUR_COUNT + 3, 83)])
    assert list_flags()[-1] == (HOUR_COUNT + 3, "impossible")
    assert load_state() == recompute_state()


def test_delivery_during_long_dropout_reads_back_to_its_start(logger):
    store_record(make_cycle(range(HOUR_COUNT - 20 * 24)) + [0] * 20 * 24)
    assert post_values(logger, [make_value(HOUR_COUNT, 0)])["counts"]["flagged"] == 1
    assert len(list_flags()) == 20 * 24 + 1
    assert load_state() == recompute_state()


def test_delivery_from_sonde_in_air_flags_its_other_readings(logger):
    store_record(make_cycle(range(100)))
    store_record(make_cycle(range(100), 400), "EC")
    post_values(logger, [make_value(100, make_cycle([100])[0])])
    post_values(logger, [make_value(100, 0.2, "EC"), make_value(101, 0.3, "EC")])
    post_values(logger, [make_value(101, make_cycle([101])[0])])
    assert list_flags() == [(100, "out_of_water")] * 2 + [(101, "out_of_water")] * 2
    assert load_state() == recompute_state()


def test_delivery_from_sonde_long_in_air_reads_back_to_the_water(logger):
    store_record(make_cycle(range(30 * 24)))
    store_record(make_cycle(range(10 * 24), 400) + make_cycle(range(20 * 24), 2), "EC")
    receipt = post_values(logger, [make_value(30 * 24, 8.1), make_value(30 * 24, 2.1, "EC")])
    assert (receipt["counts"]["flagged"], len(list_flags())) == (2, 2 * (20 * 24 + 1))


def test_delivery_follows_station_override(logger):
    store_record(make_cycle(range(100)))
    maintenance.apply_operation(maintenance.SetQcOverride("DO", "S1", maximum=9), "test", None)
    post_values(logger, [make_value(100, 9.1)])
    assert list_flags() == [(100, "range")]


def test_delivery_with_overlap_stores_new_and_revised_values(logger):
    store_record([8, 7, 6])
    store_record([400], "EC")
    receipt = post_values(logger, [make_value(0, 400, "EC"), make_value(3, 5), make_value(4, None)])
    assert {name: count for name, count in receipt["counts"].items() if count} == {
        "read": 2,
        "new": 1,
        "unchanged": 1,
        "skipped": 1,
    }
    for value in (5.5, 5, 5.5):
        assert post_values(logger, [make_value(3, value)])["counts"]["changed"] == 1
    assert [row[3] for row in load_state()[0]] == [8, 7, 6, 5.5, 400]


def test_delivery_cost_does_not_depend_on_record_length(logger, monkeypatch):
    store_record(make_cycle(range(3 * HOUR_COUNT)))
    post_values(logger, [make_value(3 * HOUR_COUNT, 8.1)])
    row_counts, convert_records = [], sql._convert_records
    monkeypatch.setattr(
        sql,
        "_convert_records",
        lambda records, dtypes: row_counts.append(len(records)) or convert_records(records, dtypes),
    )
    with CaptureQueriesContext(connection) as queries:
        post_values(logger, [make_value(3 * HOUR_COUNT + 1, 8.3)])
    assert len(queries) <= 30
    assert 0 < sum(row_counts) <= 20 * 24
    assert not Original.objects.exists()


def parse_as_file(rows):
    text = "".join(generate_csv_chunks(COLUMNS, ([row.get(name) for name in COLUMNS] for row in rows)))
    reading = read_measurements(
        [("delivery.csv", text.encode())], ImportOptions(decimal="point"), list_known_parameters()
    )
    assert not reading.doubts and not reading.problems
    return match_reading(reading).build_frame(reading.values)


def test_read_plain_values_equals_the_parser(db):
    store_record([8])
    Station.objects.update(time_zone="Europe/Berlin")
    rows = [
        make_value(1, 1.25) | {"parameter": code, "unit": unit}
        for code, unit in Parameter.objects.order_by("pk").values_list("code", "unit")[:30]
    ]
    other_rows = [
        make_value(2, 50.1) | {"parameter": "Water temperature", "unit": "°F", "depth": 1.5},
        make_value(2, 1e-05, "EC") | {"unit": "mS/cm", "date": "2024-07-01T09:30:00"},
        make_value(2, 8.125) | {"unit": None, "date": "2024-07-01T09:30:10-03:30"},
    ]
    for request in (rows, other_rows):
        frame = parse_as_file(request)
        for name, column in read_plain_values(request).columns.items():
            np.testing.assert_array_equal(column, frame[name], name)


@pytest.mark.parametrize(
    "fields",
    [
        {"station": "S2"},
        {"value": -9999},
        {"qualifier": "<"},
        {"date": "2024-01-02"},
        {"date": "2999-01-01T00:00:00"},
        {"depth": -1},
        {"unit": "furlong"},
        {"value": 95, "unit": ""},
        {"parameter": "Caffeine of the day"},
    ],
)
def test_read_plain_values_leaves_special_cases_to_the_parser(db, fields):
    store_record([8])
    assert read_plain_values([make_value(1, 8) | fields]) is None
