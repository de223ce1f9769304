"""Loading the single readings of one series."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.common.exceptions import DomainError
from measurements.aggregation import Days, assign_layers, unpack_days
from measurements.models import Layer, Measurement, Parameter, Series
from measurements.models.measurement import MeasurementQuerySet
from measurements.readings.columns import load_columns
from measurements.time_ranges import TimeRange
from measurements.timestamps import DAY_SECONDS, to_wall_times
from stations.models import Station

MAX_READING_COUNT = 1_000_000


@dataclass(frozen=True)
class Readings:
    """Parallel arrays, in the order of `times`."""

    times: NDArray[np.int64]
    wall_times: NDArray[np.int64]
    clocks: NDArray[np.int8]
    values: NDArray[np.float64]
    qualifiers: NDArray[np.object_]
    flags: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, selection: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(*(getattr(self, field.name)[selection] for field in fields(self)))


@dataclass(frozen=True)
class Record:
    """The measurements of one station, parameter and layer."""

    station: Station
    parameter: Parameter
    layer: str

    def load_days(self) -> Days:
        """Every day with a usable value, complete or not."""
        rows = Series.objects.filter(station=self.station, parameter=self.parameter, layer=self.layer)
        return unpack_days(next(iter(rows.values_list("packed", flat=True)), b""))

    def count_rows(self, time_range: TimeRange, limit: int) -> int:
        """The rows that `load_readings` would scan, up to `limit`. It reads only an index."""
        return self._filter_rows(time_range)[:limit].count()

    def load_readings(self, time_range: TimeRange) -> Readings:
        """The current readings in `time_range`, flagged ones included."""
        if self.count_rows(time_range, MAX_READING_COUNT + 1) > MAX_READING_COUNT:
            message = _("The range has more than %(count)s readings. Ask for a shorter one.")
            raise DomainError(message % {"count": MAX_READING_COUNT})
        return self._load_rows(self._filter_rows(time_range), time_range)

    def load_flagged_readings(self, time_range: TimeRange) -> Readings:
        rows = self._filter_rows(time_range)
        flagged_rows = rows.exclude(flag="")
        # The layer of a value with a depth depends on the day's other values.
        has_depths = flagged_rows.filter(depth__isnull=False).exists()
        readings = self._load_rows(rows if has_depths else flagged_rows, time_range)
        return readings[readings.flags != ""]

    def _filter_rows(self, time_range: TimeRange) -> MeasurementQuerySet:
        return Measurement.objects.filter(
            time_range.build_day_filter(), station=self.station, parameter=self.parameter
        )

    def _load_rows(self, rows: MeasurementQuerySet, time_range: TimeRange) -> Readings:
        _ids, times, clocks, values, depths, qualifiers, flags, layers = load_columns(rows.current())
        wall_times = to_wall_times(times, clocks, self.station.zone)
        is_bottom = (layers == Layer.BOTTOM.value) & np.isnan(depths)
        is_in_layer = assign_layers(wall_times // DAY_SECONDS, depths, is_bottom)[self.layer]
        readings = Readings(times, wall_times, clocks, values, qualifiers, flags)
        return readings[is_in_layer & time_range.select_times(times, clocks)]
