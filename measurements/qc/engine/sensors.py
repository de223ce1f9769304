"""Separating measurements into the records of single sensors. Grab samples belong to none.

The result for a reading depends only on those within DETECTION_SECONDS of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from measurements.completeness import ADJACENT_DAYS, MIN_SCATTERED_HOURS, detect_continuous_days
from measurements.qc.engine.checks import Mask
from measurements.qc.engine.config import DAY, HOUR
from measurements.qc.engine.thresholds import Floats, Ints

# The additional hour covers a reading that the store assigns to autumn's repeated hour.
DETECTION_SECONDS = (ADJACENT_DAYS + 1) * DAY + HOUR
# Part of a day is a sensor's with more readings than an automatic sampler has bottles.
MAX_SAMPLES_PER_DAY = 24
# A sonde that logs its own depth reports many depths in a day, each near the previous one (in metres).
MIN_VARIABLE_DEPTH_COUNT, MAX_DEPTH_STEP = 3, 0.25
_NO_DEPTH, _VARIABLE_DEPTH = np.inf, -np.inf
_DAY_BITS, _TIME_BITS = 23, 40  # enough for the years 1 to 9999


@dataclass(frozen=True)
class SensorRecord:
    """One sensor's readings. Of several rows with one time, only those with the lowest value are included.

    Attributes:
        depth: Equal for the sensors of one sonde.
        times, values: Shape (readings,), with `times` strictly increasing.
        row_indices: The input rows, shape (rows,).
        reading_indices: Each of those rows' index in `times`, shape (rows,).
    """

    depth: float
    times: Ints
    values: Floats
    row_indices: Ints
    reading_indices: Ints


def split_sensor_records(series: Ints, times: Ints, depths: Floats, values: Floats) -> Iterator[SensorRecord]:
    """Yield the records among timed rows in any order. `series` is any integer key, and NaN is no depth."""
    if not len(series):
        return
    sensors = pd.factorize(series)[0]
    if np.isnan(depths).all():
        depths = np.full(len(depths), _NO_DEPTH)
    else:
        depths = _merge_variable_depths(sensors, times, np.nan_to_num(depths, nan=_NO_DEPTH))
        sensors = pd.factorize(sensors << 32 | pd.factorize(depths)[0])[0]
    order, is_distinct = _sort_rows(sensors, times, values)
    readings = order[is_distinct]
    reading_indices = is_distinct.cumsum() - 1
    is_included = _detect_logged_readings(sensors[readings], times[readings])[reading_indices]
    order = order[is_included & (values[order] == values[readings][reading_indices])]
    for rows in np.split(order, np.flatnonzero(np.diff(sensors[order])) + 1) if len(order) else ():
        is_first = _mark_run_starts(times[rows])
        first_rows = rows[is_first]
        yield SensorRecord(
            float(depths[rows[0]]), times[first_rows], values[first_rows], rows, is_first.cumsum() - 1
        )


def _mark_run_starts(keys: Ints) -> Mask:
    return np.r_[True, keys[1:] != keys[:-1]]


def _sort_rows(groups: Ints, times: Ints, tie_breaker: Floats) -> tuple[Ints, Mask]:
    """Return the sorting order and, in that order, whether a row is the first with its group and time."""
    keys = (groups << _TIME_BITS) + times
    order = np.argsort(keys, kind="stable")
    is_distinct = _mark_run_starts(keys[order])
    return order if is_distinct.all() else np.lexsort((tie_breaker, keys)), is_distinct


def _merge_variable_depths(series: Ints, times: Ints, depths: Floats) -> Floats:
    """Replace `depths` by _VARIABLE_DEPTH on the UTC days when they come from one sonde that moves slowly."""
    order, _is_distinct = _sort_rows(series, times, depths)
    order = order[depths[order] != _NO_DEPTH]
    is_day_start = _mark_run_starts((series[order] << _DAY_BITS) + times[order] // DAY)
    day_indices = is_day_start.cumsum() - 1
    is_jump = (np.abs(np.diff(depths[order], prepend=0)) > MAX_DEPTH_STEP) & ~is_day_start
    depth_counts = pd.Series(depths[order]).groupby(day_indices).nunique().to_numpy()
    is_variable = (np.bincount(day_indices, is_jump) == 0) & (depth_counts >= MIN_VARIABLE_DEPTH_COUNT)
    merged_depths = depths.copy()
    merged_depths[order[is_variable[day_indices]]] = _VARIABLE_DEPTH
    return merged_depths


def _detect_logged_readings(sensors: Ints, times: Ints) -> Mask:
    """For sorted, distinct readings: whether a UTC day within ADJACENT_DAYS was logged automatically."""
    days, seconds = np.divmod(times, DAY)
    keys = (sensors << _DAY_BITS) + days
    day_starts = np.flatnonzero(_mark_run_starts(keys))
    day_keys, reading_counts = keys[day_starts], np.diff(day_starts, append=len(keys))
    hours = np.bitwise_or.reduceat(1 << seconds // HOUR, day_starts).astype(np.uint32)
    is_frequent = (reading_counts > MAX_SAMPLES_PER_DAY) & (np.bitwise_count(hours) >= MIN_SCATTERED_HOURS)
    logged_keys = day_keys[is_frequent | detect_continuous_days(hours)]
    first, stop = (
        logged_keys.searchsorted(day_keys + shift) for shift in (-ADJACENT_DAYS, ADJACENT_DAYS + 1)
    )
    return np.repeat(first < stop, reading_counts)
