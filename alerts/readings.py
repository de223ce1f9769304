"""The individual usable values that `observed` and `silence` rules test."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import numpy as np
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from alerts.detection import Floats, Limits, Mask, Times
from alerts.models import Condition, Direction
from core.common.compiled_queries import CompiledQuery
from measurements.aggregation import assign_layers
from measurements.models import Layer, Measurement, Parameter
from measurements.models.series import ValueKind
from measurements.parsing.types import TimeKind
from measurements.timestamps import DAY_SECONDS, to_wall_times
from stations.models import Station

# Selects the `Series` rows that come from a sensor, or from daily values.
IS_CONTINUOUS = Q(frequency="daily") | ~Q(last_kind=ValueKind.SAMPLE)
# Of a sensor, as opposed to occasional samples: the median interval between readings is at most this.
MAX_SENSOR_INTERVAL_SECONDS = DAY_SECONDS
_ROW_FIELDS = [
    ("time", "i8"),
    ("clock", "i8"),
    ("depth", "f8"),
    ("layer", "U7"),
    ("value", "f8"),
    ("qualifier", "U1"),
]


@dataclass(frozen=True)
class Readings:
    """The worst value at each time, multiplied by the rule's sign. Every array has shape (times,)."""

    times: Times
    values: Floats
    spans: Times  # seconds that a value stands for: a day for a date or a grab sample, else 0
    is_date: Mask
    is_censored: Mask  # the true value is further past `values`

    def __getitem__(self, index: slice) -> Self:
        return type(self)(*(array[index] for array in vars(self).values()))

    def get_time(self, index: int) -> datetime:
        return datetime.fromtimestamp(int(self.times[index]), UTC)


def get_limits(condition: Condition) -> Limits:
    assert condition.threshold is not None
    return Limits(
        condition.sign * condition.threshold, condition.hysteresis or 0, 60 * condition.duration_minutes
    )


def get_parameter_ids(condition: Condition) -> list[int]:
    """Return the rule's parameter, and the one under which files report its daily extreme (DO-min)."""
    assert condition.parameter
    code, suffix = condition.parameter.code, "-min" if condition.direction == Direction.BELOW else "-max"
    return list(Parameter.objects.filter(code__in=[code, code + suffix]).values_list("pk", flat=True))


def get_usable_values() -> QuerySet[Measurement]:
    return Measurement.objects.current().filter(flag="")


_READINGS_QUERY = CompiledQuery(
    lambda station_id, parameter_id, since, until: (
        get_usable_values()
        .filter(parameter=parameter_id, station=station_id, time__gte=since, time__lte=until)
        .values_list(*(name for name, _type in _ROW_FIELDS))
    )
)


def load_readings(
    condition: Condition, station: Station, parameter_ids: list[int], since: int, until: int
) -> Readings:
    """Return the readings of the rule's layer from `since` to `until` (Unix seconds)."""
    # The layers of the first day depend on all of its depths.
    arguments = {"station_id": station.pk, "since": since - DAY_SECONDS, "until": until}
    records = [
        row for pk in parameter_ids for row in _READINGS_QUERY.fetch_rows(parameter_id=pk, **arguments)
    ]
    rows = np.array(records, _ROW_FIELDS)
    rows = rows[_get_layer_mask(rows, station, condition.layer) & (rows["time"] >= since)]
    past_sign, other_sign = ("<", ">") if condition.direction == Direction.BELOW else (">", "<")
    values, threshold = condition.sign * rows["value"], condition.sign * (condition.threshold or 0)
    is_censored = rows["qualifier"] == past_sign
    # "<5" and ">3" do not tell on which side of 4 the value lies.
    is_ambiguous = is_censored & (values > threshold) | (rows["qualifier"] == other_sign) & (
        values < threshold
    )
    rows["value"] = np.where(is_censored, np.nextafter(values, -np.inf), values)
    rows = rows[~is_ambiguous]
    rows = rows[np.lexsort((rows["value"], rows["time"]))]
    times, first_indices = np.unique(rows["time"], return_index=True)
    rows = rows[first_indices]
    is_date = rows["clock"] == TimeKind.DATE
    is_sensor = len(times) > 1 and np.median(np.diff(times)) <= MAX_SENSOR_INTERVAL_SECONDS
    spans = np.where(is_date | (not is_sensor), DAY_SECONDS, 0)
    return Readings(times, rows["value"], spans, is_date, rows["qualifier"] == past_sign)


def _get_layer_mask(rows: NDArray[np.void], station: Station, layer: str) -> Mask:
    depths = rows["depth"]
    days = to_wall_times(rows["time"], rows["clock"], station.zone) // DAY_SECONDS
    return assign_layers(days, depths, (rows["layer"] == Layer.BOTTOM.value) & np.isnan(depths))[layer]
