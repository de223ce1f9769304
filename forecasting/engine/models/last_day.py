"""The baseline of hourly forecasts: the last day, repeated."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from forecasting.engine.base import FitSummary, Prediction
from forecasting.engine.models.seasonal_average import build_normal_prediction
from forecasting.engine.panel import Panel
from forecasting.engine.periods import HOURS_PER_DAY, Floats, Ints

RECENT_DAYS = 7  # an hour that the last day lacks comes from the latest of these days that has it
MIN_RECENT_HOURS = 20  # fewer values in RECENT_DAYS do not show a daily cycle
SPREAD_DAYS = 30
PRIOR_HOURS = 2  # the weight of the recent values' variance against the observed squared errors
MAX_SUMMARY_HOURS = 720


@dataclass(frozen=True)
class LastDayBaseline:
    """It has no weights. Its errors are normal, with the size that they had in the last SPREAD_DAYS."""

    name: ClassVar[str] = "last-day"
    horizon: int

    def predict(self, panel: Panel, columns: Ints, origins: Ints) -> Prediction:
        """As `Fitted.predict`. A case with fewer than MIN_RECENT_HOURS recent values is NaN."""
        hour_count = SPREAD_DAYS * HOURS_PER_DAY
        window = panel.get_following_values(columns, origins - hour_count, hour_count)
        has_history = np.isfinite(window[:, -RECENT_DAYS * HOURS_PER_DAY :]).sum(axis=1) >= MIN_RECENT_HOURS
        days = window[has_history].reshape(-1, SPREAD_DAYS, HOURS_PER_DAY)
        lead_days, lead_hours = np.divmod(np.arange(self.horizon), HOURS_PER_DAY)
        mean, deviation = np.full((2, len(columns), self.horizon), np.nan)
        mean[has_history] = _get_latest_day(days[:, -RECENT_DAYS:])[:, lead_hours]
        deviation[has_history] = _compute_deviations(days, int(lead_days[-1]) + 1)[:, lead_days]
        return build_normal_prediction(mean, deviation, panel.get_bounds(columns, origins))

    def summarize_fit(self, panel: Panel, column: int) -> FitSummary:
        periods = panel.get_observed_periods(column)[-MAX_SUMMARY_HOURS:]
        fitted = LastDayBaseline(1).predict(panel, np.full_like(periods, column), periods - 1).mean[:, 0]
        periods, fitted = periods[np.isfinite(fitted)], fitted[np.isfinite(fitted)]
        observed = panel.y[periods - panel.start, column]
        return FitSummary(periods, observed, fitted, np.zeros_like(periods), weights=0)


def _get_latest_day(days: Floats) -> Floats:
    """Return each hour's latest value in `days` (cases, days, hours); an hour with none is interpolated."""
    latest = days.shape[1] - 1 - np.isfinite(days[:, ::-1]).argmax(axis=1)
    profiles, hours = np.take_along_axis(days, latest[:, None], axis=1)[:, 0], np.arange(HOURS_PER_DAY)
    for case in np.flatnonzero(np.isnan(profiles).any(axis=1)):
        is_observed = np.isfinite(profiles[case])
        profiles[case] = np.interp(
            hours, hours[is_observed], profiles[case, is_observed], period=HOURS_PER_DAY
        )
    return profiles


def _compute_deviations(days: Floats, lag_count: int) -> Floats:
    """Return the root mean square change over 1 to `lag_count` days; (cases, lags)."""
    prior = PRIOR_HOURS * np.nanvar(days[:, -RECENT_DAYS:], axis=(1, 2))
    variances = np.empty((len(days), lag_count))
    for lag in range(1, lag_count + 1):
        squares = (days[:, lag:] - days[:, :-lag]) ** 2
        counts = np.isfinite(squares).sum(axis=(1, 2))
        variances[:, lag - 1] = (np.nansum(squares, axis=(1, 2)) + prior) / (counts + PRIOR_HOURS)
    return np.sqrt(np.maximum.accumulate(variances, axis=1))
