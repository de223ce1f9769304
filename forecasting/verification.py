"""Verification of issued forecasts against the values observed since."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from forecasting.engine.evaluation.metrics import compute_coverage, compute_rmse
from forecasting.engine.periods import Bools, Floats, Frequency, Ints
from forecasting.models import Forecast
from measurements.aggregation import Days, average_by_period
from measurements.hourly import load_hourly_series
from measurements.series import load_series, to_day_number
from measurements.timestamps import to_hour
from stations.models import Station

HOURLY_HISTORY = timedelta(days=7)  # loaded before the oldest hourly forecast


class Observations(NamedTuple):
    """A series as it is stored now, at one frequency."""

    periods: Ints
    values: Floats
    has_ended: Bools  # whether the period can be scored


@dataclass(frozen=True)
class ForecastVerification:
    forecast: Forecast
    observed: Floats  # by lead, NaN until a value arrives

    @property
    def scored_count(self) -> int:
        return int(np.isfinite(self.observed).sum())

    @property
    def rmse(self) -> float:
        return compute_rmse(self.observed, self.forecast.mean)

    @property
    def coverage(self) -> float:
        return compute_coverage(self.observed, self.forecast.quantiles)


def compute_period_means(days: Days, frequency: str) -> tuple[Ints, Floats]:
    return average_by_period(Frequency(frequency).get_period(days["day"]), days["mean"])


def compute_ended_period_means(days: Days, frequency: str, today: date) -> tuple[Ints, Floats]:
    """Return the means of the periods that have ended, and that a sensor's record does not end within."""
    periods, means = compute_period_means(days, frequency)
    first_open_day = to_day_number(today)
    if len(days) and days["sensor"][-1]:
        first_open_day = min(first_open_day, int(days["day"][-1]) + 1)
    has_ended = periods < Frequency(frequency).get_period(first_open_day)
    return periods[has_ended], means[has_ended]


def get_station_date(station: Station) -> date:
    return timezone.localdate(timezone=station.zone)


def load_observations(forecasts: Sequence[Forecast]) -> Observations:
    """Return the series that `forecasts` share, at their one frequency. Hours are limited to their span."""
    first = forecasts[0]
    if not first.is_hourly:
        days = load_series(first.series_key)
        periods, values = compute_period_means(days, first.frequency)
        ended_periods = compute_ended_period_means(days, first.frequency, get_station_date(first.station))[0]
        return Observations(periods, values, np.isin(periods, ended_periods))
    key = first.series_key
    since = min(forecast.data_until for forecast in forecasts) - HOURLY_HISTORY
    until = max(forecast.dates[-1] for forecast in forecasts).item().date()
    records = load_hourly_series([key.parameter], [key.station], key.layer, until, since)
    record = records.get(key.parameter, {}).get(key.station)
    hours, values = (record.hours, record.means) if record else (np.empty(0, np.int64), np.empty(0))
    return Observations(hours, values, hours < to_hour(timezone.now(), first.station.zone))


def verify_forecasts(forecasts: Sequence[Forecast]) -> list[ForecastVerification]:
    """Verify `forecasts`, which share one series, against its values as they are stored now."""
    observed = {}
    for frequency in {forecast.frequency for forecast in forecasts}:
        periods, values, has_ended = load_observations(
            [row for row in forecasts if row.frequency == frequency]
        )
        observed[frequency] = dict(zip(periods[has_ended].tolist(), values[has_ended].tolist(), strict=True))
    return [
        ForecastVerification(
            forecast,
            np.array(
                [observed[forecast.frequency].get(period, np.nan) for period in forecast.periods.tolist()]
            ),
        )
        for forecast in forecasts
    ]
