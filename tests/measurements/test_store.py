import random

import numpy as np
import pytest

from core.common.exceptions import DomainError
from measurements import store
from measurements.aggregation import unpack_days
from measurements.models import BatchKind, BatchState, ImportBatch, Measurement, Series
from measurements.series import SeriesKey, load_series
from measurements.signals import series_changed
from measurements.store import sql
from measurements.store.diff import CHANGED, NEW, UNCHANGED
from stations.models import Station
from tests.support.measurements import build_frame, make_measurement, store_measurements

DAY = "2024-01-15"


def list_current_values():
    return sorted(Measurement.objects.current().values_list("value", flat=True))


def load_packed_series():
    return {
        row[:3]: bytes(row[3])
        for row in Series.objects.values_list("station", "parameter", "layer", "packed")
    }


def test_compare_with_replicates_ignores_their_order(db):
    store_measurements([make_measurement(DAY, 8), make_measurement(DAY, 9)])
    for incoming, outcome in (([9, 8], UNCHANGED), ([8], CHANGED), ([8, 9, 9], CHANGED)):
        assert set(
            store.compare_measurements(build_frame([make_measurement(DAY, number) for number in incoming]))
        ) == {outcome}
    other_keys = [
        make_measurement(DAY, 8, depth=2),
        make_measurement(f"{DAY}T00:00Z", 8),
        make_measurement(DAY, 8, parameter="T"),
    ]
    assert set(store.compare_measurements(build_frame(other_keys))) == {NEW}


def test_undo_of_middle_batch_keeps_first_value_superseded(db):
    _, second, third = (store_measurements([make_measurement(DAY, number)]) for number in (7, 8, 9))
    store.undo_batch(second)
    assert list_current_values() == [9]
    store.undo_batch(third)
    assert list_current_values() == [7]
    with pytest.raises(DomainError, match="not in effect"):
        store.undo_batch(third)


def test_undo_of_first_batch_keeps_value_confirmed_by_later_batch(db):
    first = store_measurements([make_measurement(DAY, 8), make_measurement("2024-02-15", 7)])
    second = store_measurements([make_measurement(DAY, 8), make_measurement("2024-03-15", 6)])
    store.undo_batch(first)
    assert list_current_values() == [6, 8]
    store.undo_batch(second)
    assert (list_current_values(), load_packed_series()) == ([], {})


def test_write_batch_flags_impossible_value_and_preserves_existing_flag(db):
    store_measurements([make_measurement(DAY, 83), make_measurement("2024-02-15", 7)])
    edit = store_measurements([make_measurement("2024-02-15", 7, flag="probe fouled")], kind=BatchKind.EDIT)
    store_measurements([make_measurement("2024-02-15", 7)])
    assert set(Measurement.objects.current().values_list("flag", flat=True)) == {"impossible", "probe fouled"}
    assert load_packed_series() == {}
    store.undo_batch(edit)
    assert Measurement.objects.current().get(value=7).flag == ""


def test_write_batch_aggregates_by_station_zone_and_depth(db):
    Station.objects.create(code="S1", time_zone="+03:00")
    store_measurements(
        [make_measurement(f"{DAY}T22:00Z", 8, depth=0.5), make_measurement(f"{DAY}T22:00Z", 2, depth=10)]
    )
    layers = {
        s.layer: (str(s.first_day), unpack_days(s.packed)["mean"].tolist()) for s in Series.objects.all()
    }
    assert layers == {"surface": ("2024-01-16", [8]), "bottom": ("2024-01-16", [2])}


def test_write_batch_after_failure_rolls_back_and_can_be_retried(db):
    batch, frame = ImportBatch.objects.create(name="test"), build_frame([make_measurement(DAY, 8)])

    def raise_interrupt(fraction):
        assert (Measurement.objects.count(), list_current_values()) == (1, [])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.write_batch(batch, frame, raise_interrupt)
    assert (Measurement.objects.count(), load_packed_series()) == (0, {})
    store.write_batch(batch, frame)
    assert list_current_values() == [8]


def test_write_batch_rolls_back_abandoned_batch(db):
    abandoned = ImportBatch.objects.create(name="killed", state=BatchState.WRITING)
    sql.insert_rows(abandoned, build_frame([make_measurement(DAY, 1)]))
    store_measurements([make_measurement(DAY, 8)])
    assert list(Measurement.objects.values_list("value", flat=True)) == [8]


@pytest.mark.parametrize("seed", range(3))
def test_store_after_random_writes_and_undos_has_latest_published_values(db, seed):
    rng, published_batches = random.Random(seed), {}
    keys = [
        (day, depth) for day in (DAY, f"{DAY}T23:00Z", "2024-01-16", "2024-03-01") for depth in (np.nan, 5)
    ]
    for _ in range(25):
        if published_batches and rng.random() < 0.4:
            store.undo_batch(undone := rng.choice(list(published_batches)))
            del published_batches[undone]
        else:
            batch_values = {
                k: [10 * k / 4 + rng.randint(0, 1) for _ in range(rng.choice([1, 1, 2]))]
                for k in rng.sample(range(8), 4)
            }
            batch = store_measurements(
                [
                    make_measurement(keys[k][0], number, depth=keys[k][1])
                    for k in batch_values
                    for number in batch_values[k]
                ]
            )
            published_batches[batch] = batch_values
        expected = {
            key: numbers
            for batch_values in published_batches.values()
            for key, numbers in batch_values.items()
        }
        assert list_current_values() == sorted(number for numbers in expected.values() for number in numbers)
    expected_series = load_packed_series()
    Series.objects.all().delete()
    store.rebuild_series(Measurement.objects.all())
    assert expected_series == load_packed_series()


def test_series_changed_on_import_and_undo_names_the_changed_series(db):
    store_measurements([make_measurement(DAY, 20, parameter="T")])
    events = []

    def record_event(keys, **kwargs):
        events.append(keys)

    series_changed.connect(record_event)
    try:
        batch = store_measurements([make_measurement(DAY, 20, parameter="T"), make_measurement(DAY, 8)])
        assert load_series(SeriesKey("S1", "DO"))["mean"].tolist() == [8]
        store.undo_batch(batch)
    finally:
        series_changed.disconnect(record_event)
    assert events == [[SeriesKey("S1", "DO")]] * 2
    assert len(load_series(SeriesKey("S1", "DO"))) == 0
