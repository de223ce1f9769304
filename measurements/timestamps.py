"""Between stored times (seconds since 1970, UTC) and the clocks of a station's zone."""

from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from measurements.completeness import HOUR_SECONDS
from measurements.parsing.types import TimeKind

DAY_SECONDS = 86_400
_GAP_SECONDS = 3600  # a reading that the zone skipped is stored this much later
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_CLOCK = DAY_SECONDS**2  # no offset from UTC is a whole day
_STANDARD_TIME_YEAR = 2025  # fixed, because stored hours are counted on that year's standard time


class TimeAnomaly(IntEnum):
    """What a row's UTC time cannot tell about a clock reading that came without an offset."""

    NONE = 0
    SKIPPED = 1  # the station's zone skipped this reading in spring
    REPEATED = 2  # the second of two equal readings, which only the station's former zone repeated


def format_iso_time(time: int, clock: int, zone: tzinfo) -> str:
    """ISO 8601 in the station's zone, with no more precision than the source had."""
    timestamp = _EPOCH + timedelta(seconds=time)
    if clock == TimeKind.DATE:
        return timestamp.date().isoformat()
    local = timestamp.astimezone(zone)
    # In the hour that autumn repeats, a time without its offset would be read as the first of the two.
    return (local if clock == TimeKind.ZONED or local.fold else local.replace(tzinfo=None)).isoformat()


def format_iso_times(
    times: NDArray[np.int64], clocks: NDArray[np.integer], zone: tzinfo
) -> NDArray[np.object_]:
    """ISO 8601 in `zone`: a date alone, or a time with its offset."""
    wall_times = to_wall_times(times, clocks, zone)
    days, seconds = np.divmod(wall_times, DAY_SECONDS)
    # A sensor repeats each day and each time of day many times, so each distinct one is formatted once.
    day_indices, distinct_days = pd.factorize(days)
    day_texts = np.datetime_as_string(distinct_days.astype("datetime64[D]")).astype(object)
    clock_keys = np.where(clocks == TimeKind.DATE, _NO_CLOCK, (wall_times - times) * DAY_SECONDS + seconds)
    clock_indices, distinct_keys = pd.factorize(clock_keys)
    clock_texts = np.array([_format_clock(key) for key in distinct_keys.tolist()], object)
    return day_texts[day_indices] + clock_texts[clock_indices]


def _format_clock(key: int) -> str:
    """`key` is the offset from UTC times DAY_SECONDS plus the second of the day, or _NO_CLOCK."""
    if key == _NO_CLOCK:
        return ""
    offset, second = divmod(key, DAY_SECONDS)
    midnight = _EPOCH.replace(tzinfo=timezone(timedelta(seconds=offset)))
    return f"T{(midnight + timedelta(seconds=second)).timetz().isoformat()}"


def to_wall_times(times: NDArray[np.int64], clocks: NDArray[np.integer], zone: tzinfo) -> NDArray[np.int64]:
    """What the station's clock showed, as seconds since 1970. A date alone stays that date."""
    if (fixed_offset := zone.utcoffset(None)) is not None:
        local_times = times + int(fixed_offset.total_seconds())
    else:
        timestamps = pd.DatetimeIndex(times.astype("datetime64[s]"), tz=UTC)
        local_times = timestamps.tz_convert(zone).tz_localize(None).to_numpy().astype(np.int64)
    return np.where(clocks == TimeKind.DATE, times, local_times)


def to_utc_times(wall_times: NDArray[np.int64], zone: tzinfo, *, first: bool = True) -> NDArray[np.int64]:
    """Convert `wall_times` in `zone` to UTC. `first` selects among repeated readings."""
    if (fixed_offset := zone.utcoffset(None)) is not None:
        return wall_times - int(fixed_offset.total_seconds())
    local_times = pd.DatetimeIndex(wall_times.astype("datetime64[s]"))
    gap = timedelta(seconds=_GAP_SECONDS)
    timestamps = local_times.tz_localize(zone, ambiguous=np.full(len(local_times), first), nonexistent=gap)
    return timestamps.tz_convert(None).as_unit("s").to_numpy().astype(np.int64)


def localize_times(wall_times: NDArray[np.int64], zone: tzinfo) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    """The UTC time and the TimeAnomaly of each clock reading in `zone`."""
    times = to_utc_times(wall_times, zone)
    is_skipped = to_wall_times(times, np.full(len(times), TimeKind.LOCAL), zone) != wall_times
    return times, np.where(is_skipped, TimeAnomaly.SKIPPED, TimeAnomaly.NONE).astype(np.int8)


def rezone_times(
    times: NDArray[np.int64], anomalies: NDArray[np.integer], old_zone: tzinfo, new_zone: tzinfo
) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    """The times and anomalies of the same clock readings in `new_zone`. Swapping the zones inverts it."""
    wall_times = to_wall_times(times, np.full(len(times), TimeKind.LOCAL), old_zone)
    is_second = (anomalies == TimeAnomaly.REPEATED) | (times != to_utc_times(wall_times, old_zone))
    wall_times = wall_times - _GAP_SECONDS * (anomalies == TimeAnomaly.SKIPPED)
    first_times, new_anomalies = localize_times(wall_times, new_zone)
    second_times = to_utc_times(wall_times, new_zone, first=False)
    new_anomalies[is_second & (second_times == first_times) & (new_anomalies == 0)] = TimeAnomaly.REPEATED
    return np.where(is_second, second_times, first_times), new_anomalies


def get_standard_offset(zone: tzinfo) -> int:
    """The zone's offset from UTC outside summer time, in seconds."""
    offsets = (datetime(_STANDARD_TIME_YEAR, month, 1, tzinfo=zone).utcoffset() for month in (1, 7))
    return int(min(offset or timedelta() for offset in offsets).total_seconds())


def to_standard_hours(times: NDArray[np.int64], zone: tzinfo) -> NDArray[np.int64]:
    """The hour that holds each of the UTC `times`, counted since 1970 on the standard time of `zone`."""
    return (times + get_standard_offset(zone)) // HOUR_SECONDS


def to_hour(timestamp: datetime, zone: tzinfo) -> int:
    """`to_standard_hours` for one aware `timestamp`."""
    return int(to_standard_hours(np.array([timestamp.timestamp() // 1], np.int64), zone)[0])


def to_hour_start(hour: int, zone: tzinfo) -> datetime:
    """The start of an hour of standard time, on the clock of `zone`."""
    return (_EPOCH + timedelta(hours=int(hour), seconds=-get_standard_offset(zone))).astimezone(zone)


def get_last_hour(day: date, zone: tzinfo) -> int:
    """The hour of standard time with which `day` ends on the clock of `zone`."""
    return to_hour(datetime.combine(day, datetime.max.time().replace(microsecond=0, fold=1), zone), zone)
