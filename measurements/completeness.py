"""Which days of a record are a sensor's, and which of those its readings cover. No database.

Dissolved oxygen has a daily cycle, so the mean of part of a day is biased. A sensor's day counts only
when its readings cover enough of it. A grab sample always stands for its day.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

HOUR_SECONDS, DAY_HOURS = 3600, 24
MIN_COVERAGE = 20 / 24  # of the clock hours in which the sensor's interval puts a reading
MAX_SENSOR_GAP_HOURS = 8  # with a longer pause in every day, readings are visits and not a logger's
INTERVAL_WINDOW = 7  # odd; days in the running median of the interval, which follows a change at once
# A day this near a continuously logged one is the sensor's, however few readings it has.
ADJACENT_DAYS = 2
# After an outage of up to a year, a day is the sensor's if it has the sensor's interval or several hours.
MAX_OUTAGE_DAYS = 366
INTERVAL_TOLERANCE = 0.25
MIN_SCATTERED_HOURS = 4


def classify_days(days: NDArray[np.void]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each element of an array of `aggregation.DAY`: whether it is a sensor's, and whether it counts."""
    hour_count = np.bitwise_count(days["hours"])
    [continuous] = (hour_count >= DAY_HOURS // MAX_SENSOR_GAP_HOURS).nonzero()
    if len(continuous):
        continuous = continuous[detect_continuous_days(days["hours"][continuous])]
    if not len(continuous):
        return np.zeros(len(days), bool), np.ones(len(days), bool)

    padded = np.pad(days["interval"][continuous], INTERVAL_WINDOW // 2, mode="symmetric")
    intervals = np.sort(sliding_window_view(padded, INTERVAL_WINDOW))[:, INTERVAL_WINDOW // 2].astype(float)
    continuous_days = days["day"][continuous]
    nearest = np.searchsorted((continuous_days[:-1] + continuous_days[1:]) / 2, days["day"])
    distance, interval = np.abs(days["day"] - continuous_days[nearest]), intervals[nearest]

    has_interval = np.abs(days["interval"] - interval) <= INTERVAL_TOLERANCE * interval
    resumed = (distance <= MAX_OUTAGE_DAYS) & (has_interval | (hour_count >= MIN_SCATTERED_HOURS))
    is_sensor = (hour_count > 0) & ((distance <= ADJACENT_DAYS) | resumed)
    expected_hour_count = np.round(DAY_HOURS * HOUR_SECONDS / np.maximum(interval, HOUR_SECONDS))
    return is_sensor, ~is_sensor | (hour_count / expected_hour_count >= MIN_COVERAGE)


def detect_continuous_days(hours: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Whether every run of MAX_SENSOR_GAP_HOURS clock hours, also across midnight, has a reading."""
    two_days = hours.astype(np.uint64) << DAY_HOURS | hours
    covered = np.bitwise_or.reduce([two_days >> shift for shift in range(MAX_SENSOR_GAP_HOURS)])
    all_hours = (1 << DAY_HOURS) - 1
    return covered & all_hours == all_hours
