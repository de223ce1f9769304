"""Designs for one station's origins, and the sample of origins that trains the model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forecasting.engine.models.sensor.climatology import YEAR_DAYS
from forecasting.engine.models.sensor.daily_features import build_daily_features
from forecasting.engine.models.sensor.filters import Floats, Ints, fill_forward, slice_with_padding
from forecasting.engine.models.sensor.hourly_features import build_hourly_features
from forecasting.engine.models.sensor.regression import Design
from forecasting.engine.models.sensor.series import StationSeries
from forecasting.engine.models.sensor.settings import StepSettings

RECENCY_HALF_LIFE_DAYS = 10 * YEAR_DAYS  # 6 to 15 years score alike, and 3 is worse
# Multiples of it, modulo 1, spread evenly over a record without aliasing the daily or tidal cycle.
GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class OriginBatch:
    """A `FeatureBatch` with its features stacked. `periods` and both scales are (origins,)."""

    periods: Ints
    base: Floats  # (leads, origins)
    scale: Floats
    long_term_scale: Floats
    mean_design: Design
    spread_design: Design

    def repeat_scales(self, cases: Ints) -> Self:
        """Index `periods` and both scales by `cases`, for a design that reads nothing else."""
        return replace(
            self,
            periods=self.periods[cases],
            scale=self.scale[cases],
            long_term_scale=self.long_term_scale[cases],
        )


@dataclass(frozen=True)
class TrainingSample:
    """One station's training rows."""

    column: int
    batch: OriginBatch
    targets: Floats  # (leads, origins): (observed - base) / scale, NaN where unobserved
    weights: Floats  # (origins,): the days of record that each origin represents


def get_first_index(series: StationSeries, settings: StepSettings, trained_until: int) -> int:
    """Return the index of the first observed day within `max_history` of the period `trained_until`."""
    if settings.max_history is None:
        return 0
    earliest = max(trained_until - settings.max_history - series.start, 0)
    first = earliest + int(np.isfinite(np.append(series.target[earliest:], 0)).argmax())
    return first - first % settings.steps_per_day


def find_usable_origins(series: StationSeries, settings: StepSettings, first_index: int) -> np.ndarray:
    """Return, for each step, whether there is enough recent history to forecast from it."""
    is_counted = np.isfinite(series.target) & (np.arange(len(series.target)) >= first_index)
    has_history = is_counted.cumsum() >= settings.min_observation_count
    return has_history & (fill_forward(series.target)[1] <= settings.max_age)


def build_origin_batch(
    series: StationSeries, settings: StepSettings, origins: Ints, leads: Ints, first_index: int
) -> OriginBatch:
    """Build the designs at usable `origins` (indices into `series`) for `leads` (steps)."""
    if settings.steps_per_day == 1:
        features = build_daily_features(series, origins, leads)
    else:
        features = build_hourly_features(series, origins, leads, first_index)
    return OriginBatch(
        series.start + origins,
        features.base,
        features.scale,
        features.long_term_scale,
        Design.from_features(features.mean_features),
        Design.from_features(features.spread_features),
    )


def draw_training_sample(
    column: int, series: StationSeries, settings: StepSettings, leads: Ints, max_origin_count: int
) -> TrainingSample | None:
    """Sample a station's observed steps as origins; None if none is followed by an observed lead."""
    values, steps_per_day = series.target, settings.steps_per_day
    first_index = get_first_index(series, settings, series.start + len(values) - 1)
    candidates = np.flatnonzero(find_usable_origins(series, settings, first_index) & np.isfinite(values))
    origins = candidates
    if len(candidates) > max_origin_count:
        fractions = np.arange(max_origin_count) * GOLDEN_RATIO % 1
        origins = candidates[np.unique((fractions * len(candidates)).astype(int))]
    days_per_origin = len(candidates) / max(len(origins), 1) / steps_per_day
    observed = slice_with_padding(values, 0, len(values) + leads[-1])[origins + leads[:, None]]
    has_target = np.isfinite(observed).any(axis=0)
    if not has_target.any():
        return None
    origins, observed = origins[has_target], observed[:, has_target]
    batch = build_origin_batch(series, settings, origins, leads, first_index)
    recency = np.exp2((origins - len(values)) / (RECENCY_HALF_LIFE_DAYS * steps_per_day))
    maturity = np.minimum(np.isfinite(values).cumsum()[origins] / settings.mature_observation_count, 1)
    targets = ((observed - batch.base) / batch.scale).astype(np.float32)
    return TrainingSample(column, batch, targets, days_per_origin * recency * maturity)
