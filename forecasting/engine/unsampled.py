"""Forecast periods in seasons for which a station's record has no values, and their intervals."""

import numpy as np

from forecasting.engine.base import QUANTILE_LEVELS, Prediction
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Bools, Floats, Frequency, Ints

# The seasonal average's window. An older value no longer informs that model's seasonal cycle.
RECORD_YEARS = 10
# A day counts as sampled within this many days of the year from a value, so that a sensor in its first
# year has its default horizon covered by its latest value.
MAX_DAY_DISTANCE = 15
DAYS_PER_YEAR = 365
# A gap of this share of the year can hide a whole extreme of the annual cycle.
FULL_GAP = 0.5
# What an unseen half of the year can reach, whatever the seen half held: the anoxic bottom of a lake
# is saturated after it overturns. Fresh water holds 14.6 mg/L of oxygen at 0 °C and 12.4 at 6 °C.
# Each pair is the value that the interval reaches down to, and the one that it reaches up to.
SEASONAL_REACH = {"DO": (np.inf, 12.4), "DOsat": (np.inf, 100.0), "T": (2.0, 28.0)}
MEDIAN_INDEX = len(QUANTILE_LEVELS) // 2


def find_unsampled_leads(frequency: Frequency, observed_periods: Ints, origin: int, horizon: int) -> Bools:
    """For each lead, whether its season has no value in the last `RECORD_YEARS` of the record.

    `observed_periods` are the station's periods with a value, ascending; those after `origin` are
    ignored. The result has shape (horizon,).
    """
    if frequency is Frequency.HOURLY:  # its horizon lies within MAX_DAY_DISTANCE of the latest value
        return np.zeros(horizon, bool)
    return (
        _measure_gaps(frequency, _select_recent_periods(frequency, observed_periods, origin), origin, horizon)
        > 0
    )


def expand_unsampled_intervals(forecast: Prediction, panel: Panel, column: int, origin: int) -> Prediction:
    """Widen one station's `forecast` (one case, from `origin`) at the leads whose season is unsampled.

    No error was ever measured there, so the model's own interval has no support. The 90 % interval
    covers at least the central 90 % of the station's recent values. As the gap in the year grows to
    `FULL_GAP`, it extends linearly by half that span on each side, and to `SEASONAL_REACH`. The
    median stays, and each half of the distribution is uniform.
    """
    periods = _select_recent_periods(panel.frequency, panel.get_observed_periods(column), origin)
    gaps = _measure_gaps(panel.frequency, periods, origin, forecast.mean.shape[1])
    if not gaps.any():
        return forecast
    low, high = np.quantile(
        panel.y[periods - panel.start, column], QUANTILE_LEVELS[[0, -1]], method="nearest"
    )
    reach_low, reach_high = SEASONAL_REACH.get(panel.target, (np.inf, -np.inf))
    weight = np.minimum(gaps / FULL_GAP, 1)[:, None]
    bounds, margin = panel.get_bounds([column], [origin]), (high - low) / 2
    lowest = np.clip(low + weight * (min(low - margin, reach_low) - low), *bounds)
    highest = np.clip(high + weight * (max(high + margin, reach_high) - high), *bounds)

    quantiles = forecast.quantiles[0]
    median = quantiles[:, [MEDIAN_INDEX]]
    positions = (QUANTILE_LEVELS - 0.5) / (QUANTILE_LEVELS[-1] - 0.5)  # from -1 to 1
    widened = np.where(
        positions < 0,
        np.minimum(quantiles, median + positions * (median - lowest)),
        np.maximum(quantiles, median + positions * (highest - median)),
    )
    result = Prediction(forecast.mean, np.where(gaps[:, None] > 0, widened, quantiles)[None])
    return result.clip_to_bounds(bounds)


def _select_recent_periods(frequency: Frequency, observed_periods: Ints, origin: int) -> Ints:
    periods = observed_periods[observed_periods <= origin]
    return periods[periods > periods[-1:] - RECORD_YEARS * frequency.per_year]


def _measure_gaps(frequency: Frequency, periods: Ints, origin: int, horizon: int) -> Floats:
    """For each lead, the share of the year that the unsampled stretch around it takes; 0 if it is sampled."""
    if not len(periods):
        return np.ones(horizon)
    is_daily = frequency is Frequency.DAILY
    get_season = _get_day_of_year if is_daily else frequency.get_season
    season_count = DAYS_PER_YEAR if is_daily else round(frequency.per_year)
    sampled, targets = np.unique(get_season(periods)), get_season(origin + np.arange(1, horizon + 1))
    offsets = targets[:, None] - sampled
    since, until = (offsets % season_count).min(axis=1), (-offsets % season_count).min(axis=1)
    is_sampled = np.minimum(since, until) <= (MAX_DAY_DISTANCE if is_daily else 0)
    return np.where(is_sampled, 0, (since + until - 1) / season_count)


def _get_day_of_year(days: Ints) -> Ints:
    """From 0, with the last day of a leap year counted as the day before it."""
    dates = Frequency.DAILY.get_first_day(days)
    return np.minimum((dates - dates.astype("datetime64[Y]")).astype(np.int64), DAYS_PER_YEAR - 1)
