"""Filters for hourly series whose length is a whole number of days and whose index 0 is a midnight."""

from typing import NamedTuple

import numpy as np

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    compute_ewma,
    fill_forward,
    fill_gaps,
    shift_series,
)
from forecasting.engine.models.sensor.volatility import (
    compute_long_term_volatility,
    compute_recent_volatility,
)
from forecasting.engine.periods import HOURS_PER_DAY

# Half-lives in days, spaced about fourfold: of the daily cycle's profiles, and of volatility.
SEASON_PROFILE_DAYS, WEEK_PROFILE_DAYS, RECENT_PROFILE_DAYS = 20, 5, 1.3
LONG_TERM_DAYS, REGIME_DAYS = 180, 7
FILL_PROFILE_HALF_LIFE_DAYS = 7  # of the cycle that fills gaps
PROFILE_PRIOR_DAYS = 0.3  # how strongly a profile tends to its prior, which matters only in a gap


class Decomposition(NamedTuple):
    """Arrays of shape (hours,)."""

    filled: Floats  # a gap continues the last value along the daily cycle
    level: Floats  # the mean of the last 24 filled hours
    departures: Floats  # observed values minus `level`, NaN in a gap


class FilteredHours(NamedTuple):
    """A series and its causal summaries, all (hours,), in its unit. See also `Decomposition`."""

    values: Floats
    filled: Floats
    level: Floats
    departures: Floats
    season_profile: Floats  # running means of `departures`, by hour of the day
    week_profile: Floats
    adjusted: Floats  # `filled` without its daily cycle
    changes: Floats  # absolute, over 24 hours
    volatility: Floats  # the long-term mean of `changes`
    regime: Floats  # their recent mean


def filter_hours(values: Floats) -> FilteredHours:
    """Compute the summaries of `values` (hours,) that several groups of features share."""
    filled, level, departures = decompose_series(values)
    season = compute_profile(departures, SEASON_PROFILE_DAYS)
    week = compute_profile(departures, WEEK_PROFILE_DAYS, season)
    adjusted = filled - week + compute_daily_mean(week)
    changes = np.abs(values - shift_series(values, HOURS_PER_DAY))
    volatility = compute_long_term_volatility(values, changes, LONG_TERM_DAYS * HOURS_PER_DAY)
    regime = compute_recent_volatility(
        changes, volatility, REGIME_DAYS * HOURS_PER_DAY, np.arange(len(values))
    )
    return FilteredHours(
        values, filled, level, departures, season, week, adjusted, changes, volatility, regime
    )


def decompose_series(values: Floats) -> Decomposition:
    """Split `values` (hours,) into level and departures. Only the first observed day reads later hours."""
    is_observed = np.isfinite(values)
    first_value = fill_gaps(values[is_observed.argmax()])
    level = compute_daily_mean(fill_gaps(fill_forward(values)[0], first_value))
    cycle = compute_profile(values - level, FILL_PROFILE_HALF_LIFE_DAYS)
    filled = fill_gaps(fill_forward(values - cycle)[0], first_value) + cycle
    level = compute_daily_mean(filled)
    return Decomposition(filled, level, values - level)


def compute_daily_mean(values: Floats) -> Floats:
    """Return the trailing 24-hour mean of finite `values` (hours,); the first day gets its own mean."""
    sums = np.cumsum(values)
    means = (sums - shift_series(sums, HOURS_PER_DAY, 0)) / HOURS_PER_DAY
    means[:HOURS_PER_DAY] = means[HOURS_PER_DAY - 1]
    return means


def compute_profile(values: Floats, half_life_days: float, prior: Floats | float = 0.0) -> Floats:
    """Return the EWMA over days of each hour of the day; `values` and an array `prior` are (hours,)."""
    prior = prior.reshape(-1, HOURS_PER_DAY).T if isinstance(prior, np.ndarray) else prior
    by_hour = values.reshape(-1, HOURS_PER_DAY).T
    return compute_ewma(by_hour, half_life_days, prior, PROFILE_PRIOR_DAYS).T.ravel()


def compute_hourly_sums(values: np.ndarray, half_life_days: float, indices: Ints) -> np.ndarray:
    """Return at `indices` the decayed sum over days of each hour of the day, for finite `values` (hours,)."""
    first_day = int(indices.min()) // HOURS_PER_DAY
    sums = compute_decayed_sum(values.reshape(-1, HOURS_PER_DAY), half_life_days, first_day, axis=0)
    return sums.ravel()[indices - first_day * HOURS_PER_DAY]


def build_phases(hour_count: int, period_hours: float) -> np.ndarray:
    """Return exp(2 pi i t / period_hours) for t below `hour_count`, as a cheap outer product."""
    frequency = 2j * np.pi / period_hours
    days, hours = np.arange(0, hour_count, HOURS_PER_DAY), np.arange(HOURS_PER_DAY)
    return np.outer(np.exp(frequency * days), np.exp(frequency * hours)).ravel()
