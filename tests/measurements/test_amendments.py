"""Corrections and flags through resends and undo."""

import itertools

import pytest

from measurements import services, store
from measurements.models import Measurement, Series
from measurements.selectors import get_open_conflicts
from measurements.store.diff import CHANGED, CONFLICT, UNCHANGED
from tests.support.measurements import build_frame, make_measurement, store_measurements

JANUARY, FEBRUARY = "2024-01-15", "2024-02-15"


def get_current_values():
    return sorted(Measurement.objects.current().values_list("value", "flag"))


def correct_value(old, new, flag=""):
    row = Measurement.objects.current().get(value=old)
    return services.correct_value(
        row, services.EnteredValue(new), flag or "checked", flagged=bool(flag), user=None
    )


def test_resend_keeps_a_correction_and_a_new_value_is_a_conflict(db):
    store_measurements([make_measurement(JANUARY, 3.8)])
    correction = correct_value(3.8, 8.3)
    for number, expected in ((3.8, UNCHANGED), (8.3, UNCHANGED), (8.4, CONFLICT)):
        replaced = []
        assert store.compare_measurements(
            build_frame([make_measurement(JANUARY, number)]), replaced.append
        ).tolist() == [expected]
        store_measurements([make_measurement(JANUARY, number)])
        assert get_current_values() == [(8.3, "")]
    assert replaced[0]["before"].tolist() == ["8.3"]
    store.undo_batch(correction)
    assert (get_current_values(), get_open_conflicts().count()) == ([(8.4, "")], 0)


def test_undo_of_an_import_takes_its_corrected_values_and_their_replicates(db):
    batch = store_measurements(
        [make_measurement(JANUARY, 7), make_measurement(JANUARY, 8), make_measurement(FEBRUARY, 9)]
    )
    correct_value(7, 7.5)
    correct_value(9, 9, flag="fouled")
    store.undo_batch(batch)
    assert (get_current_values(), Series.objects.count()) == ([], 0)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_undo_in_any_order_keeps_what_the_remaining_batches_hold(db, order):
    batches = [
        store_measurements([make_measurement(JANUARY, 7)]),
        correct_value(7, 7, "fouled"),
        store_measurements([make_measurement(JANUARY, 7), make_measurement(FEBRUARY, 9)]),
    ]
    remaining = {0, 1, 2}
    for index in order:
        store.undo_batch(batches[index])
        remaining.remove(index)
        expected = [(7, "fouled" if 1 in remaining else "")] if remaining - {1} else []
        assert get_current_values() == expected + [(9, "")] * (2 in remaining)


def test_undo_of_a_correction_keeps_a_later_flag_on_the_original_value(db):
    store_measurements([make_measurement(JANUARY, 7)])
    correction = correct_value(7, 8)
    correct_value(8, 8, "fouled")
    store.undo_batch(correction)
    assert get_current_values() == [(7, "fouled")]


def test_resend_clears_a_files_flag_only_with_a_status_code(db):
    first = store_measurements([make_measurement(JANUARY, 7, flag="rejected")])
    store_measurements([make_measurement(JANUARY, 7)])
    assert get_current_values() == [(7, "rejected")]
    assert store.compare_measurements(
        build_frame([make_measurement(JANUARY, 7) | {"raw_qualifier": "A"}])
    ).tolist() == [CHANGED]
    store.undo_batch(first)
    assert get_current_values() == [(7, "")]


def test_resend_adds_details_and_one_without_them_keeps_them(db):
    for details in ({}, {"method": "Winkler"}, {}):
        store_measurements([make_measurement(JANUARY, 7) | details])
    assert Measurement.objects.current().get().method == "Winkler"


def test_bottom_and_surface_samples_without_depth_are_separate(db):
    store_measurements([make_measurement(JANUARY, 8)])
    store_measurements([make_measurement(JANUARY, 2) | {"layer": "bottom"}])
    store_measurements([make_measurement(JANUARY, 8) | {"layer": "surface"}])
    assert dict(Series.objects.values_list("layer", "last_value")) == {"surface": 8, "bottom": 2}
