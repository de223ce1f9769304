"""The new content of `Series` rows, and saving it. A national import changes too many to build models."""

import hashlib
from dataclasses import dataclass, field, fields
from datetime import date, tzinfo
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.common.raw_sql import execute_many
from measurements import aggregation
from measurements.aggregation import Days, unpack_days
from measurements.completeness import classify_days
from measurements.hourly import compute_last_hours
from measurements.models import HourlyBlock, Series
from measurements.models.series import ValueKind
from measurements.series import get_reported_value, to_date
from measurements.store.hourly_blocks import Blocks

_SAMPLE, _DAILY_MEAN, _PARTIAL_DAY = (
    ValueKind.SAMPLE.value,
    ValueKind.DAILY_MEAN.value,
    ValueKind.PARTIAL_DAY.value,
)


@dataclass(slots=True)
class SeriesUpdate:
    """The columns of a `Series`, and its hourly blocks that change. A `count` of 0 deletes the series."""

    station_id: int
    parameter_id: int
    layer: str
    packed: bytes
    count: int = 0
    revision: int = 0
    frequency: str = ""
    has_daily_record: bool = False
    first_day: date | None = None
    last_day: date | None = None
    last_value: float = 0
    last_qualifier: str = ""
    last_kind: str = ""
    format_version: int = aggregation.FORMAT_VERSION
    last_sensor_day: date | None = None
    has_hours: bool = False
    last_hour: int | None = None
    hourly_revision: int = 0
    changed_blocks: Blocks = field(default_factory=dict)


_COLUMNS = [column.name for column in fields(SeriesUpdate) if column.name != "changed_blocks"]
_SAVE_SERIES = f"""
    INSERT INTO {Series._meta.db_table} ({", ".join(_COLUMNS)}) VALUES ({", ".join(["%s"] * len(_COLUMNS))})
    ON CONFLICT (station_id, parameter_id, layer)
    DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS[3:])}"""
_SAVE_BLOCK = f"""
    INSERT INTO {HourlyBlock._meta.db_table} (series_id, number, packed)
    SELECT id, %s, %s FROM {Series._meta.db_table} WHERE station_id = %s AND parameter_id = %s AND layer = %s
    ON CONFLICT (series_id, number) DO UPDATE SET packed = excluded.packed"""


class Schedule(NamedTuple):
    """What follows from the times of a record alone. The parameters of one visit or sonde share it."""

    is_sensor: NDArray[np.bool_]  # by day
    is_complete: NDArray[np.bool_]
    sensor_day_count: int
    frequency: str
    has_daily_record: bool


def compute_schedule(days: Days) -> Schedule:
    is_sensor, is_complete = classify_days(days)
    days["sensor"], days["complete"] = is_sensor, is_complete
    complete = aggregation.select_complete_days(days)
    frequency = aggregation.detect_frequency(complete)
    has_daily_record = frequency == "daily" or aggregation.has_daily_record(complete)
    return Schedule(is_sensor, is_complete, int(np.count_nonzero(is_sensor)), frequency, has_daily_record)


def describe_days(update: SeriesUpdate, schedule: Schedule, zone: tzinfo) -> None:
    """Set the fields of `update` that summarize its `packed` days."""
    if not len(days := unpack_days(update.packed)):
        return
    complete = aggregation.select_complete_days(days) if schedule.sensor_day_count else days
    last_day = days[-1]
    update.count, update.revision = int(days["count"].sum()), _compute_revision(update.parameter_id, complete)
    update.frequency, update.has_daily_record = schedule.frequency, schedule.has_daily_record
    update.first_day, update.last_day = to_date(days[0]["day"]), to_date(last_day["day"])
    update.last_qualifier, update.last_value = get_reported_value(last_day)
    kind = _DAILY_MEAN if last_day["count"] > 1 else _SAMPLE
    update.last_kind = kind if schedule.is_complete[-1] else _PARTIAL_DAY
    if schedule.sensor_day_count:
        sensor_days = days.compress(schedule.is_sensor)
        update.hourly_revision = _compute_revision(update.parameter_id, sensor_days)
        update.has_hours = aggregation.is_hourly_record(days)
        update.last_hour = int(compute_last_hours(sensor_days[-1:], zone)[0])
        if len(complete_days := sensor_days["day"][sensor_days["complete"]]):
            update.last_sensor_day = to_date(complete_days[-1])


def save_series(updates: list[SeriesUpdate]) -> None:
    nonempty = [update for update in updates if update.count]
    execute_many(_SAVE_SERIES, list(map(attrgetter(*_COLUMNS), nonempty)))
    blocks = [
        (number, packed, update.station_id, update.parameter_id, update.layer)
        for update in nonempty
        for number, packed in update.changed_blocks.items()
    ]
    execute_many(_SAVE_BLOCK, blocks)
    if station_ids := {station for _number, packed, station, *_key in blocks if not packed}:
        HourlyBlock.objects.filter(series__station__in=station_ids, packed=b"").delete()
    emptied: dict[tuple[int, str], list[int]] = {}
    for update in updates:
        if not update.count:
            emptied.setdefault((update.station_id, update.layer), []).append(update.parameter_id)
    for (station, layer), parameters in emptied.items():
        Series.objects.filter(station=station, layer=layer, parameter__in=parameters).delete()


def _compute_revision(parameter: int, days: Days) -> int:
    digest = hashlib.sha256(b"%d:" % parameter)
    digest.update(days.view(np.uint8))
    return int(digest.hexdigest()[:12], 16)
