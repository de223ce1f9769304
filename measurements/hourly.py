"""Loading the hourly means of sensors. An hour counts hours since 1970 on the station's standard time."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, tzinfo

import numpy as np
from numpy.typing import NDArray

from measurements.aggregation import HOUR, Days, Hours, is_hourly_record, truncate_days, unpack_days
from measurements.completeness import HOUR_SECONDS
from measurements.models import HourlyBlock, Layer, Series
from measurements.models.series import BLOCK_DAYS
from measurements.series import to_day_number
from measurements.timestamps import DAY_SECONDS, to_standard_hours, to_utc_times
from stations.zones import parse_zone


@dataclass(frozen=True)
class HourlySeries:
    hours: NDArray[np.int64]  # ascending; an hour with no usable reading is absent
    means: NDArray[np.float64]
    revision: int
    is_hourly: bool  # see `aggregation.is_hourly_record`


def load_hourly_series(
    parameters: Collection[str],
    stations: Collection[str] | None = None,
    layer: str = Layer.SURFACE,
    until: date | None = None,
    since: date | None = None,
) -> dict[str, dict[str, HourlySeries]]:
    """`[parameter code][station code]`, in two queries. `since` and `until` are the station's days."""
    rows = Series.objects.filter(parameter__code__in=parameters, layer=layer, last_hour__isnull=False)
    if stations is not None:
        rows = rows.filter(station__code__in=stations)
    first_day, last_day = to_day_number(since or date.min), to_day_number(until or date.max)
    blocks = HourlyBlock.objects.filter(
        series__in=rows.values("pk"), number__range=(first_day // BLOCK_DAYS, last_day // BLOCK_DAYS)
    )
    packed_blocks: dict[int, list[bytes | memoryview]] = {}
    for pk, packed in blocks.order_by("series", "number").values_list("series", "packed"):
        packed_blocks.setdefault(pk, []).append(packed)

    columns = ("parameter__code", "station__code", "pk", "station__time_zone", "hourly_revision", "packed")
    series_by_code: dict[str, dict[str, HourlySeries]] = {}
    for parameter, station, pk, zone, revision, packed in sorted(rows.values_list(*columns)):
        days = truncate_days(unpack_days(packed), last_day) if until else unpack_days(packed)
        stored = np.frombuffer(b"".join(packed_blocks.get(pk, [])), HOUR)
        hours = _select_sensor_hours(stored, days[days["day"] >= first_day], parse_zone(zone))
        if len(hours):
            series_by_code.setdefault(parameter, {})[station] = HourlySeries(
                hours["hour"].astype(np.int64), hours["mean"].copy(), revision, is_hourly_record(days)
            )
    return series_by_code


def _select_sensor_hours(stored: Hours, days: Days, zone: tzinfo) -> Hours:
    """A day with readings in only one hour has none in `stored`: that hour's mean is the day's."""
    days = days[days["sensor"]]
    single_hour_days = days[np.bitwise_count(days["hours"]) == 1]
    single_hours = np.empty(len(single_hour_days), HOUR)
    if len(single_hour_days):
        single_hours["day"], single_hours["mean"] = single_hour_days["day"], single_hour_days["mean"]
        single_hours["hour"] = compute_last_hours(single_hour_days, zone)
    is_used = np.isin(stored["day"], days["day"])
    if not len(single_hours) and (np.diff(stored["hour"]) > 0).all():  # the usual record needs no sorting
        return stored if is_used.all() else stored[is_used]
    hours = np.concatenate([stored[is_used], single_hours])
    return hours[np.unique(hours["hour"], return_index=True)[1]]


def compute_last_hours(days: Days, zone: tzinfo) -> NDArray[np.int64]:
    """The hour of each day's last reading. Of an hour that the clock repeats, this is the first."""
    clock_hours = np.log2(days["hours"]).astype(np.int64)
    wall_times = days["day"].astype(np.int64) * DAY_SECONDS + clock_hours * HOUR_SECONDS
    return to_standard_hours(to_utc_times(wall_times, zone), zone)
