"""How long a sensor was under a threshold in the last days of its record."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from measurements.aggregation import Days
from measurements.hourly import load_hourly_series
from measurements.readings.selectors import Record
from measurements.series import SeriesKey, Statistic, load_series, to_date
from measurements.timestamps import get_last_hour

PERIOD_DAYS = (7, 30, 365)
MEAN_MINIMUM_DAYS = 7
_DECIMAL_PLACES = 9  # a mean of values that equal the threshold must not fall under it by rounding error


@dataclass(frozen=True)
class PeriodExceedance:
    length_days: int
    first_day: date
    low_day_count: int
    day_count: int  # the days known to be low or not
    low_hour_count: int | None  # None unless the sensor reads at least hourly
    lowest_value: float | None
    lowest_mean_minimum: float | None


@dataclass(frozen=True)
class Exceedances:
    last_day: date
    periods: list[PeriodExceedance]
    mean_minimum: float | None  # of the last MEAN_MINIMUM_DAYS consecutive days that all have a minimum
    mean_minimum_day: date | None  # the last of those days


def compute_exceedances(record: Record, threshold: float) -> Exceedances | None:
    """Return None if the record has no daily minimum. An incomplete day counts only if it was low."""
    station, code = record.station, record.parameter.code
    minima = load_series(SeriesKey(station.code, code, record.layer, Statistic.MINIMUM))
    if not len(minima):
        return None
    days = record.load_days()
    partial_days = days[~days["complete"] & ~np.isin(days["day"], minima["day"])]
    known_days = np.concatenate([minima, partial_days[partial_days["low"] < threshold]])
    last_day = int(np.r_[minima["day"], partial_days["day"]].max())
    since = to_date(last_day - max(PERIOD_DAYS) + 1)
    hourly = (
        load_hourly_series([code], [station.code], record.layer, since=since).get(code, {}).get(station.code)
    )
    window_ends, window_means = _compute_mean_minima(minima)

    periods = []
    for length in PERIOD_DAYS:
        day_before = last_day - length
        lows = known_days["low"][known_days["day"] > day_before]
        all_lows = np.r_[lows, partial_days["low"][partial_days["day"] > day_before]]
        means = window_means[window_ends > day_before]
        low_hour_count = None
        if hourly and hourly.is_hourly:
            hour_means = hourly.means[hourly.hours > get_last_hour(to_date(day_before), station.zone)]
            low_hour_count = int((hour_means.round(_DECIMAL_PLACES) < threshold).sum())
        periods.append(
            PeriodExceedance(
                length_days=length,
                first_day=to_date(day_before + 1),
                low_day_count=int((lows < threshold).sum()),
                day_count=len(lows),
                low_hour_count=low_hour_count,
                lowest_value=float(all_lows.min()) if len(all_lows) else None,
                lowest_mean_minimum=float(means.min()) if len(means) else None,
            )
        )
    if not len(window_ends):
        return Exceedances(to_date(last_day), periods, None, None)
    return Exceedances(to_date(last_day), periods, float(window_means[-1]), to_date(window_ends[-1]))


def _compute_mean_minima(minima: Days) -> tuple[np.ndarray, np.ndarray]:
    """The last day and the mean of each run of MEAN_MINIMUM_DAYS consecutive daily minima."""
    if len(minima) < MEAN_MINIMUM_DAYS:
        return np.empty(0, int), np.empty(0)
    days, values = (sliding_window_view(minima[field], MEAN_MINIMUM_DAYS) for field in ("day", "mean"))
    is_consecutive = days[:, -1] - days[:, 0] == MEAN_MINIMUM_DAYS - 1
    return days[is_consecutive, -1], values[is_consecutive].mean(axis=1)
