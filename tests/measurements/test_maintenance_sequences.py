"""Random sequences of every maintenance operation, undone in a random order."""

import random
from contextlib import suppress

import pytest

from core.common.exceptions import DomainError
from measurements import maintenance, store
from measurements.export import export_rows
from measurements.models import Measurement, Parameter, Series
from measurements.parsing.types import TimeKind
from stations.models import Station
from tests.support.measurements import make_measurement, store_measurements

STATIONS = {"A": "UTC", "B": "Europe/Berlin", "C": "+03:00"}
PARAMETERS = ["X1", "X2", "X3"]
TIMES = ["2024-01-15", "2024-02-15T23:30Z"]
OPERATION_COUNT = 12


def load_state():
    series = Series.objects.values_list("station", "parameter", "revision")
    return sorted(export_rows(), key=str), sorted(series)


def check_cached_state():
    state = load_state()
    Series.objects.all().delete()
    store.rebuild_series(Measurement.objects.all())
    assert load_state() == state


def draw_operation(generator):
    station, other_station = generator.sample(list(STATIONS), 2)
    parameter, other_parameter = generator.sample(PARAMETERS, 2)
    return generator.choice(
        [
            maintenance.MergeStations(station, other_station),
            maintenance.RenameStation(station, station + "2"),
            maintenance.DeleteStation(station),
            maintenance.MergeParameters(parameter, other_parameter, 3, 1),
            maintenance.ChangeUnit(parameter, str(generator.random()), 7, 2),
            maintenance.DeleteParameter(parameter),
            maintenance.RemoveValues(station, parameter, until=TIMES[0]),
            *2 * [maintenance.RescaleValues(station, parameter, factor=0.3)],
            *2 * [maintenance.MoveValues(station, target_station=other_station)],
            *2 * [maintenance.MoveValues(station, parameter, target_parameter=other_parameter)],
        ]
    )


@pytest.mark.parametrize("seed", range(2))
def test_undo_of_all_operations_in_any_order_restores_the_data(db, seed):
    generator = random.Random(seed)
    Station.objects.bulk_create(Station(code=code, time_zone=zone) for code, zone in STATIONS.items())
    Parameter.objects.bulk_create(Parameter(code=code, highest=20) for code in PARAMETERS)
    samples = [
        (time, station, parameter) for time in TIMES for station in STATIONS for parameter in PARAMETERS
    ]
    for _ in range(3):
        values = [
            make_measurement(time, generator.randint(1, 70) / 3, station=station, parameter=parameter)
            for time, station, parameter in generator.sample(samples, 10)
        ]
        store_measurements([row | {"clock": min(row["clock"], TimeKind.LOCAL.value)} for row in values])
    expected, batches = load_state(), []
    for _ in range(OPERATION_COUNT):
        with suppress(DomainError):  # its station, parameter or values are gone
            batches.append(maintenance.apply_operation(draw_operation(generator), "test", None))
            check_cached_state()
    assert len(batches) > 2
    while batches:
        batch = generator.choice(batches)
        try:
            store.undo_batch(batch)
        except DomainError:
            assert batch != batches[-1]
        else:
            batches.remove(batch)
            check_cached_state()
    assert load_state() == expected
