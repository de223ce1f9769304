"""The baseline: what the same season has brought over the last ten years."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np

from forecasting.engine.base import (
    QUANTILE_LEVELS,
    FitSummary,
    Prediction,
    Progress,
    Refused,
    build_state_header,
    compute_mean_range,
    ignore_progress,
    require_frequency,
)
from forecasting.engine.panel import Bounds, Panel
from forecasting.engine.periods import Floats, Ints

YEARS = 10
MIN_VALUES = 4
NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in QUANTILE_LEVELS])


@dataclass(frozen=True)
class SeasonalAverage:
    name: ClassVar[str] = "seasonal-average"
    pooled: ClassVar[bool] = False
    uses_future_inputs: ClassVar[bool] = False
    supports_hourly: ClassVar[bool] = False
    fallback: ClassVar[str | None] = None

    def get_input_codes(self, target: str) -> tuple[str, ...]:
        return ()

    def fit(self, panel: Panel, horizon: int, progress: Progress = ignore_progress) -> SeasonalAverageFit:
        require_frequency(self, panel)
        require_values(panel.y)
        return SeasonalAverageFit(horizon)

    def restore_fit(self, state: Mapping[str, Any], horizon: int | None) -> SeasonalAverageFit:
        return SeasonalAverageFit(horizon or state["horizon"])


@dataclass(frozen=True)
class SeasonalAverageFit:
    """It has no weights: each forecast averages the panel up to its origin."""

    name: ClassVar[str] = SeasonalAverage.name
    horizon: int

    def predict(self, panel: Panel, columns: Ints, origins: Ints) -> Prediction:
        mean, deviation = compute_seasonal_moments(panel, columns, origins, self.horizon)
        return build_normal_prediction(mean, deviation, panel.get_bounds(columns, origins))

    def summarize_fit(self, panel: Panel, column: int) -> FitSummary:
        periods = panel.get_observed_periods(column)[MIN_VALUES:]
        fitted, _ = _compute_station_moments(panel, column, periods - 1, 1)
        observed = panel.y[periods - panel.start, column]
        season_count = len(np.unique(panel.frequency.get_season(panel.get_observed_periods(column))))
        return FitSummary(periods, observed, fitted[:, 0], np.zeros_like(periods), weights=season_count)

    def state(self) -> dict[str, Any]:
        return build_state_header(SeasonalAverage()) | {"horizon": self.horizon}


def compute_seasonal_moments(
    panel: Panel, columns: Ints, origins: Ints, horizon: int
) -> tuple[Floats, Floats]:
    """The mean of each lead's season, and the pooled standard deviation around the seasons' means.

    Both are cases by leads, in the target's unit, over the `YEARS` up to each origin.
    """
    mean, deviation = np.full((2, len(columns), horizon), np.nan)
    for column in np.unique(columns).tolist():
        cases = columns == column
        mean[cases], deviation[cases] = _compute_station_moments(panel, column, origins[cases], horizon)
    return mean, deviation


def require_values(y: Floats) -> None:
    """Refuse a record that is too short for any model."""
    count = int(np.isfinite(y).sum())
    if count < MIN_VALUES:
        raise Refused("too-few-values", count=count, least=MIN_VALUES)


def build_normal_prediction(mean: Floats, deviation: Floats, bounds: Bounds) -> Prediction:
    """Normal quantiles around `mean` (cases by leads), narrowed near a bound until they allow that mean.

    The standard deviation is pooled over the seasons, and so overstates a season that lies at a bound.
    """
    lower, upper = (bound[:, None] for bound in bounds)
    mean = np.clip(mean, lower, upper)
    normal = mean[..., None] + deviation[..., None] * NORMAL_QUANTILES
    quantiles = np.clip(normal, lower[..., None], upper[..., None])
    for bound, extreme, sign in zip(
        bounds, compute_mean_range(quantiles, lower, upper), (1, -1), strict=True
    ):
        cases, leads = np.nonzero(sign * (extreme - mean) > 0)
        anchor = bound[cases]
        factor = (mean[cases, leads] - anchor) / (extreme[cases, leads] - anchor)
        quantiles[cases, leads] = anchor[:, None] + factor[:, None] * (
            quantiles[cases, leads] - anchor[:, None]
        )
    return Prediction(mean, quantiles)


def _compute_station_moments(panel: Panel, column: int, origins: Ints, horizon: int) -> tuple[Floats, Floats]:
    """The seasonal means by origin and lead, and for each origin the spread around them."""
    frequency, periods = panel.frequency, panel.get_observed_periods(column)
    if len(periods) < MIN_VALUES:
        return np.full((len(origins), horizon), np.nan), np.full((len(origins), 1), np.nan)
    stop = np.searchsorted(periods, origins, side="right")
    # The ten years stop moving a year after a station closes, or they would run empty.
    window_end = np.minimum(origins, periods[np.maximum(stop - 1, 0)] + round(frequency.per_year))
    first = np.searchsorted(periods, window_end - round(YEARS * frequency.per_year), side="right")
    first = np.clip(stop - MIN_VALUES, 0, first)

    values = panel.y[periods - panel.start, column]
    seasons = frequency.get_season(periods)
    target_seasons = frequency.get_season(origins[:, None] + np.arange(1, horizon + 1))
    moments = np.zeros((3, len(periods) + 1, max(seasons.max(), target_seasons.max(initial=0)) + 1))
    moments[:, np.arange(1, len(periods) + 1), seasons] = (values - values[0]) ** np.arange(3)[:, None]
    running = moments.cumsum(axis=1)
    counts, sums, squares = running[:, stop] - running[:, first]

    count = np.maximum(counts.sum(axis=1), 2)
    overall = sums.sum(axis=1) / count
    means = np.where(counts > 0, sums / np.maximum(counts, 1), overall[:, None])
    freedom = count - (counts > 0).sum(axis=1)
    within = (squares - sums * means).sum(axis=1) / np.maximum(freedom, 1)
    # With hardly a season sampled twice there is no spread around the seasons' means to measure.
    variance = np.where(freedom >= 3, within, (squares.sum(axis=1) - count * overall**2) / (count - 1))
    mean = values[0] + np.take_along_axis(means, target_seasons, axis=1)
    mean[stop < MIN_VALUES] = np.nan
    return mean, np.sqrt(np.maximum(variance, 0))[:, None]
