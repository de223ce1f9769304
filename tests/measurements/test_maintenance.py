import io

import pytest
from django.core.management import call_command

from core.common.exceptions import DomainError
from forecasting.models import Forecast, StationFit
from measurements import maintenance, services, store
from measurements.export import export_rows
from measurements.maintenance import (
    ChangeUnit,
    DeleteParameter,
    DeleteStation,
    MergeParameters,
    MergeStations,
    MoveValues,
    RemoveValues,
    RenameStation,
    RescaleValues,
)
from measurements.models import ImportBatch, Measurement, Parameter, ParameterAlias, Series
from standards.models import Criterion, Standard
from stations.models import Station, StationAlias
from stations.selectors import find_station
from tests.support.measurements import make_measurement, make_seasonal_measurements, store_measurements

JANUARY, FEBRUARY = "2024-01-15", "2024-02-15"
VALUES = [
    make_measurement(JANUARY, 7, station="A"),
    make_measurement(FEBRUARY, 8, station="A", flag="rejected"),
    make_measurement(JANUARY, 1 / 3, station="A", parameter="Level"),
    make_measurement(FEBRUARY, 9, station="B"),
]
INITIAL = ["A 01 DO 7", "A 02 DO 8", "A 01 Level 0.333333", "B 02 DO 9"]


@pytest.fixture
def imported(db):
    Parameter.objects.create(code="Level", name="Level", unit="m", highest=20)
    return store_measurements(VALUES)


def apply_operation(operation):
    operation = maintenance.deserialize_operation(maintenance.serialize_operation(operation))
    return maintenance.apply_operation(operation, "test", None)


def list_values():
    return [f"{row[0]} {row[1][5:7]} {row[2]} {row[3]:g}" for row in export_rows()]


def take_snapshot():
    tables = [
        list(model.objects.order_by("pk").values())
        for model in (Station, StationAlias, Parameter, ParameterAlias)
    ]
    return list(export_rows()), tables, sorted(Series.objects.values_list("station", "parameter", "revision"))


@pytest.mark.parametrize(
    ("operation", "value_count", "expected"),
    [
        (MergeStations("B", "A"), 1, ["A 01 DO 7", "A 02 DO 8", "A 02 DO 9", "A 01 Level 0.333333"]),
        (RenameStation("B", "C", "Weir"), 1, [*INITIAL[:3], "C 02 DO 9"]),
        (DeleteStation("A"), 3, INITIAL[3:]),
        (MergeParameters("Level", "Secchi", 3, 1), 1, [*INITIAL[:2], "A 01 Secchi 2", INITIAL[3]]),
        (ChangeUnit("Level", "cm", 100), 1, [*INITIAL[:2], "A 01 Level 33.3333", INITIAL[3]]),
        (ChangeUnit("Level", "ft"), 1, INITIAL),
        (DeleteParameter("Level"), 1, [*INITIAL[:2], INITIAL[3]]),
        (RemoveValues("A", until=JANUARY), 2, [INITIAL[1], INITIAL[3]]),
        (RescaleValues("A", "DO", factor=0.1), 2, ["A 01 DO 0.7", "A 02 DO 0.8", *INITIAL[2:]]),
        (MoveValues("A", "DO", target_station="B"), 2, [INITIAL[2], "B 01 DO 7", "B 02 DO 8"]),
        (MoveValues("B", "DO", target_parameter="T"), 1, [*INITIAL[:3], "B 02 T 9"]),
    ],
    ids=str,
)
def test_operation_is_previewed_applied_and_undone_exactly(imported, operation, value_count, expected):
    before = take_snapshot()
    assert maintenance.preview_operation(operation).value_count == value_count
    assert take_snapshot() == before
    batch = apply_operation(operation)
    assert list_values() == expected
    assert (
        sum(Series.objects.values_list("count", flat=True))
        == Measurement.objects.current().filter(flag="").count()
    )
    store.undo_batch(batch)
    assert take_snapshot() == before


@pytest.mark.parametrize(
    "operation",
    [RemoveValues("A"), RescaleValues("A", "DO", factor=2), MoveValues("A", "DO", target_station="B")],
    ids=str,
)
def test_range_operation_outlasts_a_resend_and_goes_with_the_last_import(imported, operation):
    apply_operation(operation)
    expected = list_values()
    resend = store_measurements(VALUES[:3])
    assert list_values() == expected
    store.undo_batch(imported)
    assert list_values() == [line for line in expected if line != "B 02 DO 9"]
    store.undo_batch(resend)
    assert (list_values(), Series.objects.count()) == ([], 0)


def test_move_does_not_swallow_the_sources_real_values(db):
    Station.objects.create(code="B")
    days = [f"2024-0{month}-15" for month in (1, 2, 3)]
    store_measurements([make_measurement(day, 7, station="A") for day in days])
    apply_operation(MoveValues("A", target_station="B"))
    store_measurements(
        [make_measurement(day, number, station="A") for day, number in zip(days, (5, 6, 7), strict=True)]
    )
    assert list_values()[:3] == ["A 01 DO 5", "A 02 DO 6", "A 03 DO 7"]


def test_undo_of_a_move_keeps_what_a_later_file_gave_the_target(imported):
    move = apply_operation(MoveValues("A", "DO", until=JANUARY, target_station="B"))
    store_measurements([make_measurement(JANUARY, 7, station="B")])
    store.undo_batch(move)
    assert list_values() == [*INITIAL[:3], "B 01 DO 7", INITIAL[3]]


def test_undo_of_a_correction_replays_a_rescale_in_the_converted_unit(imported):
    row = Measurement.objects.get(parameter__code="Level")
    correction = services.correct_value(row, services.EnteredValue(5), "typo", flagged=False, user=None)
    apply_operation(RescaleValues("A", "Level", factor=3, offset=0.1))
    apply_operation(ChangeUnit("Level", "cm", 100))
    store.undo_batch(correction)
    assert (list_values()[2], Parameter.objects.get(code="Level").highest) == ("A 01 Level 110", 2000)


def test_merge_previews_differences_and_resolves_the_old_code(imported):
    Station.objects.filter(code="A").update(latitude=40, longitude=30)
    preview = maintenance.preview_operation(MergeStations("A", "B"))
    assert (preview.overlap_count, preview.first_date, preview.last_date) == (1, JANUARY, FEBRUARY)
    assert "same sample: 1." in preview.notes[0]
    merge = apply_operation(MergeStations("A", "B"))
    apply_operation(RenameStation("B", "C"))
    assert (find_station("A").code, find_station("B").code, find_station("C").latitude) == ("C", "C", 40)
    store.undo_batch(merge)
    assert (find_station("A").code, find_station("C").latitude) == ("A", None)


def test_undo_is_refused_while_a_later_operation_depends_on_it(imported):
    merge = apply_operation(MergeStations("A", "B"))
    deletion = apply_operation(DeleteStation("B"))
    with pytest.raises(DomainError, match="Undo “Delete station B” first"):
        store.undo_batch(merge)
    Station.objects.create(code="B")
    with pytest.raises(DomainError, match="“B” is in use"):
        store.undo_batch(deletion)
    assert ImportBatch.objects.filter(state="undone").count() == 0


@pytest.mark.parametrize("operation", [DeleteStation("S1"), ChangeUnit("Level", "cm", 100)], ids=str)
def test_forecasts_are_withdrawn_and_an_undo_restores_them(db, operation):
    store_measurements(make_seasonal_measurements(parameter="Level", months=60))
    call_command("forecast", "--parameter", "Level", stdout=io.StringIO(), stderr=io.StringIO())
    expected = Forecast.objects.get().mean.tolist()
    batch = apply_operation(operation)
    assert not Forecast.objects.exists()
    store.undo_batch(batch)
    assert (Forecast.objects.get().mean.tolist(), StationFit.objects.count()) == (expected, 1)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (MergeStations("A", "A"), "same station"),
        (RenameStation("A", "B"), "Merge the two"),
        (RenameStation("A", " "), "Give a code"),
        (MergeParameters("Level", "DO"), "Give the factor"),
        (ChangeUnit("DO", "µg/L", 1000), "built in"),
        (DeleteParameter("Level"), "in use"),
        (RemoveValues("A", since="2025-01-01"), "no such values"),
        (RemoveValues("A", since="15/01/2024"), "not a date"),
        (RescaleValues("A", "DO", factor=float("nan")), "factor must be"),
        (MoveValues("A", "DO", target_station="A"), "another station"),
    ],
    ids=str,
)
def test_invalid_operation_is_refused_and_stores_nothing(imported, operation, message):
    level = Parameter.objects.get(code="Level")
    Criterion.objects.create(standard=Standard.objects.first(), parameter=level, group="other", first="1")
    with pytest.raises(DomainError, match=message):
        maintenance.preview_operation(operation)
    assert (ImportBatch.objects.count(), list_values()) == (1, INITIAL)
