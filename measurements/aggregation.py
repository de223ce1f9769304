"""Aggregating measurements into days and hours, and days into periods. Imports nothing from Django."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from measurements.completeness import DAY_HOURS, HOUR_SECONDS, INTERVAL_WINDOW, MIN_COVERAGE, classify_days

# A change to DAY, HOUR or their computation needs a new version. Older series are rebuilt on upgrade.
FORMAT_VERSION = 3
DAY = np.dtype(
    [
        ("day", "<i4"),  # since 1970, in the station's zone
        ("mean", "<f8"),  # with non-detects at half their limit
        ("low", "<f8"),
        ("high", "<f8"),
        ("last_hour", "<f4"),  # the mean from 23:00 to 24:00, or NaN
        ("slack", "<f4"),  # non-detects put the true mean anywhere within this of `mean`
        ("count", "<u4"),
        ("above", "?"),  # some result was "greater than", so the true mean may be any higher
        ("hours", "<u4"),  # bit h is set if a result was timed in hour h of the station's clock
        ("interval", "<u4"),  # mean seconds between the distinct times of the results; 0 with fewer than two
        ("sensor", "?"),  # see `completeness`
        ("complete", "?"),
    ]
)
HOUR = np.dtype(
    [
        ("day", "<i4"),  # as in DAY
        ("hour", "<i4"),  # since 1970, on the station's standard time
        ("mean", "<f8"),
    ]
)
type Days = NDArray[np.void]
type Hours = NDArray[np.void]
NO_HOURS = np.empty(0, HOUR)
LAYER_METRES = 1 + 1e-9
DAY_SECONDS = DAY_HOURS * HOUR_SECONDS
# A record is daily where two thirds of its last RECENT_DAYS gaps are at most MAX_DAILY_GAP days.
RECENT_DAYS, MIN_DAILY_GAP_COUNT, MAX_DAILY_GAP = 60, 13, 2
MIN_SENSOR_DAYS = 3  # a logger shows its frequency sooner, but a study of one or two days does not
MIN_VISIT_GAP = 7  # two gaps this long in a row end a daily record
RECENT_MONTHS = 24


def aggregate_values(
    series: NDArray[np.int64],
    wall_time: NDArray[np.int64],
    hour: NDArray[np.int64],
    is_timed: NDArray[np.bool_],
    depth: NDArray[np.float64],
    is_bottom: NDArray[np.bool_],
    value: NDArray[np.float64],
    below: NDArray[np.bool_],
    above: NDArray[np.bool_],
) -> dict[tuple[int, str], tuple[Days, Hours]]:
    """The days and hours of each (series number, layer), from usable measurements in any order.

    `wall_time` is seconds since 1970 on the station's clock, and `hour` is as in HOUR. `mark_complete_days`
    sets the last two fields of DAY, which depend on the neighbouring days. Only days with results in several
    hours have hours.
    """
    if not len(series):
        return {}
    day, second = np.divmod(wall_time, DAY_SECONDS)
    # Sorting by value too makes a day's sum the same whatever order its results arrived in.
    key = (series << 20) + day + (1 << 19)
    order = np.argsort(key, kind="stable")
    is_same_day = np.diff(key[order]) == 0
    if (is_same_day & (np.diff((is_timed * DAY_SECONDS + second)[order]) <= 0)).any():
        order = np.lexsort((value, second, is_timed, key))
    series, day, depth, key = series[order], day[order], depth[order], key[order]
    second, is_timed, is_bottom = second[order], is_timed[order], is_bottom[order]
    hour, value, below, above = hour[order], value[order], below[order], above[order]
    value = np.where(below, value / 2, value)
    result = {}
    for layer, in_layer in assign_layers(key, depth, is_bottom).items():
        if not in_layer.any():
            continue
        starts, sizes = _find_runs(key[in_layer])
        values = value[in_layer]
        days = np.zeros(len(starts), DAY)
        days["day"], days["count"] = day[in_layer][starts], sizes
        days["mean"] = np.add.reduceat(values, starts) / sizes
        days["low"], days["high"] = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        days["slack"] = np.add.reduceat(np.abs(values) * below[in_layer], starts) / sizes
        days["above"] = np.logical_or.reduceat(above[in_layer], starts)
        days["last_hour"], hours, hour_starts = np.nan, NO_HOURS, np.empty(0, np.intp)
        if is_timed.any():
            days["hours"], days["interval"] = _aggregate_times(second[in_layer], is_timed[in_layer], starts)
            day_indices = np.where(is_timed[in_layer], np.repeat(np.arange(len(days)), sizes), -1)
            is_last_hour = (second[in_layer] >= DAY_SECONDS - HOUR_SECONDS) & is_timed[in_layer]
            indices, means = average_by_period(day_indices[is_last_hour], values[is_last_hour])
            days["last_hour"][indices] = means
            hours, hour_starts = _aggregate_hours(days, day_indices, hour[in_layer], values)
        numbers = series[in_layer][starts]
        for start, size in zip(*_find_runs(numbers), strict=True):
            series_hours = hours[hour_starts[start] : hour_starts[start + size]] if len(hours) else NO_HOURS
            result[int(numbers[start]), layer] = days[start : start + size], series_hours
    return result


def assign_layers(
    day_keys: NDArray[np.int64], depth: NDArray[np.float64], is_bottom: NDArray[np.bool_]
) -> dict[str, NDArray[np.bool_]]:
    """A mask of the results in each layer. Results of one series and day share their `day_keys`.

    The surface is results with no depth or within 1 m of the day's shallowest. The bottom is those within
    1 m of the day's deepest, on days when that lies deeper than 1 m, and those that `is_bottom` marks.
    """
    if np.isnan(depth).all():
        return {"surface": ~is_bottom, "bottom": is_bottom}
    order = np.argsort(day_keys, kind="stable")
    starts, sizes = _find_runs(day_keys[order])
    shallowest, deepest = np.empty((2, len(depth)))
    for extremes, ufunc in ((shallowest, np.fmin), (deepest, np.fmax)):
        extremes[order] = np.repeat(ufunc.reduceat(depth[order], starts), sizes)
    return {
        "surface": ~(depth > shallowest + LAYER_METRES) & ~is_bottom,
        "bottom": (deepest > LAYER_METRES) & (depth >= deepest - LAYER_METRES) | is_bottom,
    }


def _aggregate_hours(
    days: Days, day_indices: NDArray[np.int64], hour: NDArray[np.int64], values: NDArray[np.float64]
) -> tuple[Hours, NDArray[np.intp]]:
    """Return the hourly means, and the index at which each day's begin, with the end as a last element.

    `day_indices` has each value's index in `days`, or -1 for a value with no time of day.
    """
    is_included = (day_indices >= 0) & (np.bitwise_count(days["hours"]) > 1)[day_indices]
    keys, means = average_by_period(
        ((day_indices << 32) + hour + (1 << 31))[is_included], values[is_included]
    )
    hours = np.empty(len(keys), HOUR)
    hours["day"], hours["hour"], hours["mean"] = days["day"][keys >> 32], keys % (1 << 32) - (1 << 31), means
    return hours, np.searchsorted(keys >> 32, np.arange(len(days) + 1))


def _aggregate_times(
    second: NDArray[np.int64], is_timed: NDArray[np.bool_], starts: NDArray[np.intp]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """`hours` and `interval` of each day, whose results begin at `starts` with the timed ones last."""
    hours = np.bitwise_or.reduceat(is_timed.astype(np.int64) << second // HOUR_SECONDS, starts)
    gaps = np.r_[0, np.diff(second) * is_timed[:-1]]
    gaps[starts] = 0
    return hours, np.add.reduceat(gaps, starts) // np.maximum(np.add.reduceat(gaps > 0, starts), 1)


def mark_complete_days(days: Days) -> Days:
    """A copy of a whole record, with `sensor` and `complete` set."""
    days = days.copy()
    days["sensor"], days["complete"] = classify_days(days)
    return days


def truncate_days(days: Days, last_day: int) -> Days:
    """The record as it was on `last_day`: later days must not decide which days are a sensor's."""
    return mark_complete_days(days[: np.searchsorted(days["day"], last_day, side="right")])


def select_complete_days(days: Days) -> Days:
    is_complete = days["complete"]
    return (
        days if np.count_nonzero(is_complete) == len(days) else days.compress(is_complete)
    )  # faster than a mask


def average_by_period(
    periods: NDArray[np.int64], values: ArrayLike
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Resample daily `values`, given each day's period number in `periods`. Both have shape (days,).

    Return the distinct periods in ascending order, and the unweighted mean of each period's days.
    """
    distinct_periods, indices = np.unique(periods, return_inverse=True)
    return distinct_periods, np.bincount(indices, np.asarray(values, dtype=float)) / np.bincount(indices)


def _find_runs(keys: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    return starts, np.diff(starts, append=len(keys))


def unpack_days(packed: bytes | bytearray | memoryview) -> Days:
    return np.frombuffer(packed, DAY)


def detect_frequency(days: Days) -> str:
    """The finest frequency at which the recent record has a value in most periods that it samples."""
    day_numbers, is_sensor = days["day"], days["sensor"][-RECENT_DAYS:]
    gaps = _compute_gaps(day_numbers[-RECENT_DAYS:])
    if np.count_nonzero(is_sensor) >= MIN_SENSOR_DAYS or _is_dense(gaps):
        has_ended = len(gaps) >= 2 and gaps[-2:].min() >= MIN_VISIT_GAP and not is_sensor[-1]
        if not has_ended:
            return "daily"
    gaps = _compute_gaps(day_numbers.astype("datetime64[D]").astype("datetime64[M]").view(np.int64))
    gaps = gaps[gaps > 0][-RECENT_MONTHS:]
    return "quarterly" if np.count_nonzero(gaps == 1) <= len(gaps) // 2 < len(gaps) else "monthly"


def is_hourly_record(days: Days) -> bool:
    """Whether a whole record ends with a sensor's days, and that sensor reads at least hourly."""
    recent_hours = days["hours"][days["sensor"] & days["complete"]][-INTERVAL_WINDOW:]
    if not len(recent_hours) or days["day"][-1] - days["day"][days["sensor"]][-1] >= MIN_VISIT_GAP:
        return False
    return bool(np.median(np.bitwise_count(recent_hours)) >= MIN_COVERAGE * DAY_HOURS)


def has_daily_record(days: Days) -> bool:
    """Whether any part of the record, however old, is more than grab samples."""
    if np.count_nonzero(days["sensor"]) >= MIN_SENSOR_DAYS:
        return True
    is_short = _compute_gaps(days["day"]) <= MAX_DAILY_GAP
    max_sparse_count = MIN_DAILY_GAP_COUNT * 2 // 3
    if len(is_short) < MIN_DAILY_GAP_COUNT or np.count_nonzero(is_short) <= max_sparse_count:
        return False
    return bool(np.convolve(is_short, np.ones(MIN_DAILY_GAP_COUNT, int), "valid").max() > max_sparse_count)


def _is_dense(gaps: NDArray[np.integer]) -> bool:
    short_count = int(np.count_nonzero(gaps <= MAX_DAILY_GAP))
    return len(gaps) >= MIN_DAILY_GAP_COUNT and short_count > len(gaps) * 2 // 3


def _compute_gaps(numbers: NDArray[np.integer]) -> NDArray[np.integer]:
    """`np.diff` without its overhead, which a national import would pay for every series."""
    return numbers[1:] - numbers[:-1]
