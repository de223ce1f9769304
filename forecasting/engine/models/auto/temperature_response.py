"""How a monthly or quarterly target moves with the water temperature of the same period, for scenarios."""

import numpy as np

from forecasting.engine.explanation import InputSensitivity, SeenRange, build_sensitivity
from forecasting.engine.panel import WATER_TEMPERATURE, Panel
from forecasting.engine.periods import Floats, Ints
from forecasting.engine.transform import Transform

MIN_DEGREES_OF_FREEDOM = 12
MIN_T_STATISTIC = 2.6  # about the two-sided 1 % level
MIN_HELD_OUT_GAIN = 0.02  # share of the squared anomalies
FOLD_COUNT = 4  # of whole years


def estimate_temperature_sensitivity(
    panel: Panel, column: int, origin: int, horizon: int, transform: Transform
) -> InputSensitivity | None:
    """Regress the target's seasonal anomalies on temperature's, up to the period `origin`.

    Returns None unless the slope is significant and lowers the error in held-out years.
    """
    if panel.target == WATER_TEMPERATURE or WATER_TEMPERATURE not in panel.values:
        return None
    target, temperature = (
        transform.transform_values(panel.y[:, column]),
        panel.values[WATER_TEMPERATURE][:, column],
    )
    is_paired = np.isfinite(target) & np.isfinite(temperature) & (panel.periods <= origin)
    periods, target, temperature = panel.periods[is_paired], target[is_paired], temperature[is_paired]
    seasons, season_count = panel.frequency.get_season(periods), round(panel.frequency.per_year)
    freedom = len(periods) - len(np.unique(seasons)) - 1
    if freedom < MIN_DEGREES_OF_FREEDOM:
        return None
    normals = _compute_seasonal_means(temperature, seasons, season_count)
    x, y = (
        temperature - normals[seasons],
        target - _compute_seasonal_means(target, seasons, season_count)[seasons],
    )
    folds = periods // season_count % FOLD_COUNT
    products, squares = (np.bincount(folds, values, FOLD_COUNT) for values in (x * y, x * x))
    if np.allclose(y, 0) or np.isclose(squares.sum() - squares, 0).any():
        return None
    slope, held_out_slopes = (
        products.sum() / squares.sum(),
        (products.sum() - products) / (squares.sum() - squares),
    )
    gain = 1 - ((y - held_out_slopes[folds] * x) ** 2).sum() / (y @ y)
    standard_error = np.sqrt(((y - slope * x) ** 2).sum() / freedom / squares.sum())
    if gain < MIN_HELD_OUT_GAIN or abs(slope) < MIN_T_STATISTIC * standard_error:
        return None
    normal = normals[panel.frequency.get_season(origin + np.arange(1, horizon + 1))]
    return build_sensitivity(
        Transform(),
        SeenRange(temperature.min(), temperature.max(), np.abs(x).max()),
        normal,
        normal,
        (slope * np.eye(horizon), np.zeros((horizon, horizon))),
        first_period=origin + 1,
        is_forecast=False,
        held_out_gain=float(gain),
    )


def _compute_seasonal_means(values: Floats, seasons: Ints, season_count: int) -> Floats:
    """Return the mean of each season; one without values is interpolated around the year."""
    sampled = np.unique(seasons)
    means = np.bincount(seasons, values)[sampled] / np.bincount(seasons)[sampled]
    return np.interp(np.arange(season_count), sampled, means, period=season_count)
