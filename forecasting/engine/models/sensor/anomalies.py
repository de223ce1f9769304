"""A daily series' recent departures from its climatology, summarized by exponential taps."""

from typing import NamedTuple

import numpy as np

from forecasting.engine.models.sensor.climatology import Climatology, fit_climatology
from forecasting.engine.models.sensor.filters import Floats, Ints, fill_forward, shift_series

WINDOW_OFFSETS = np.arange(-63, 1)
# Days. Spaced about threefold, so that their differences span any smooth response to the window.
TAP_HALF_LIVES = np.array([1.5, 4, 10, 30])
_TAP_WEIGHTS = np.exp2(WINDOW_OFFSETS / TAP_HALF_LIVES[:, None])
_TAP_WEIGHTS /= _TAP_WEIGHTS.sum(axis=1, keepdims=True)
TAPS = np.vstack([WINDOW_OFFSETS == 0, WINDOW_OFFSETS == -1, _TAP_WEIGHTS]).astype(np.float32)
GAP_DECAY = 0.95  # per day without a value; between the persistence of weather and of flow
MAX_STANDARDIZED_CHANGE = 5.0  # no single change moves a running regression by more
MAX_SCALED_GAP_DAYS = 9  # a change across a gap grows with its square root, up to this gap


class Anomalies(NamedTuple):
    climatology: Climatology
    window: Floats  # (WINDOW_OFFSETS, origins), gaps filled
    today: Floats  # (origins,), as are the others
    week_mean: Floats
    moves: dict[str, Floats]  # differences of successive taps, which are far less collinear than the taps
    age: Ints


def compute_absolute_changes(values: Floats) -> Floats:
    """Return each value's distance from the previous observation, scaled to one day; (days,)."""
    filled, age = fill_forward(values)
    gaps = np.minimum(shift_series(age + 1.0, 1), MAX_SCALED_GAP_DAYS)
    return np.abs(values - shift_series(filled, 1)) / np.sqrt(gaps)


def compute_anomalies(values: Floats, origins: Ints) -> Anomalies:
    """Subtract each origin's climatology from its window.

    An interior gap takes the 10-day tap of the observed days. After the last observation, its anomaly
    decays toward the 30-day tap, which itself tends to 0 as the window empties.
    """
    climatology = fit_climatology(values, origins)
    filled, ages = fill_forward(values)
    age = ages[origins]
    padded = np.concatenate([np.full(len(WINDOW_OFFSETS) - 1, np.nan), values])
    window = np.lib.stride_tricks.sliding_window_view(padded, len(WINDOW_OFFSETS))[origins].T
    window = (window - climatology.level - climatology.get_cycle(WINDOW_OFFSETS)).astype(
        np.float32, order="C"
    )
    is_missing = np.isnan(window)
    window[is_missing] = 0
    weeks_mean, month_mean = (TAPS[-2:] @ window) / (TAPS[-2:] @ (~is_missing).astype(np.float32) + 0.025)
    np.copyto(window, weeks_mean, where=is_missing)
    if len(stale := np.flatnonzero((age > 0) & (age < len(WINDOW_OFFSETS)))):
        elapsed = WINDOW_OFFSETS[:, None] + age[stale]
        departure = window[-1 - age[stale], stale] - month_mean[stale]
        decayed = month_mean[stale] + departure * GAP_DECAY ** np.maximum(elapsed, 0)
        window[:, stale] = np.where(elapsed > 0, decayed, window[:, stale])
    today, yesterday, days, week, weeks, month = TAPS @ window
    moves = {
        "day": today - yesterday,
        "days": today - days,
        "week": days - week,
        "weeks": week - weeks,
        "month": weeks - month,
        "level": month,
    }
    return Anomalies(
        climatology, window, today, week, moves, np.where(np.isnan(filled[origins]), len(values), age)
    )
