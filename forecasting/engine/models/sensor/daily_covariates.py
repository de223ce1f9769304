"""Features from other daily statistics of the target's parameter, and from water temperature."""

import numpy as np

from forecasting.engine.models.sensor.anomalies import (
    MAX_STANDARDIZED_CHANGE,
    Anomalies,
    compute_absolute_changes,
)
from forecasting.engine.models.sensor.climatology import YEAR_DAYS
from forecasting.engine.models.sensor.filters import Floats, Ints, compute_ewma, fill_gaps, shift_series
from forecasting.engine.models.sensor.volatility import (
    compress_magnitude,
    compute_long_term_volatility,
    compute_recent_volatility,
)
from forecasting.engine.panel import LAST_HOUR

MAX_COVARIATE_AGE_DAYS = 2


def add_statistic_features(
    name: str,
    differences: Floats,
    origins: Ints,
    scale: Floats,
    mean_features: dict[str, Floats],
    spread_features: dict[str, Floats],
) -> None:
    """Add features of another daily statistic's `differences` (days,) from the target."""
    days, weeks, year = (
        compute_ewma(differences, half_life)[origins] / scale for half_life in (3, 20, YEAR_DAYS)
    )
    current = differences[origins] / scale
    is_observed = np.isfinite(current)
    day = fill_gaps(current - days)
    mean_features[f"{name}/day"] = day
    mean_features[f"{name}/days"] = (days - weeks) * is_observed
    spread_features[f"{name}/day_size"] = compress_magnitude(day)
    spread_features[f"{name}/size"] = np.log((np.abs(days) + 1) / (np.abs(year) + 1)) * is_observed
    if name == LAST_HOUR:
        mean_features[f"{name}/change"] = fill_gaps(current - shift_series(differences, 1)[origins] / scale)
        mean_features[f"{name}/weeks"] = 0.3 * (weeks - year) * is_observed
        mean_features[f"{name}/day_size"] = (np.abs(day) - 0.7) * is_observed
        mean_features[f"{name}/size"] = fill_gaps(np.log(np.abs(current) + 0.3))


def add_temperature_features(
    temperature: Floats,
    anomalies: Anomalies,
    values: Floats,
    volatility: Floats,
    origins: Ints,
    scale: Floats,
    mean_features: dict[str, Floats],
    spread_features: dict[str, Floats],
) -> Floats:
    """Add water temperature's moves, as they are and times the target's recent slope on them.

    Returns:
        That slope (standardized, two-day changes) plus 0.5, which centres it for oxygen; (origins,).
    """
    changes = compute_absolute_changes(temperature)
    unit = compute_long_term_volatility(temperature, changes, YEAR_DAYS)
    is_current = anomalies.age <= MAX_COVARIATE_AGE_DAYS
    y, x = (
        np.clip((series - shift_series(series, 2)) / size, -MAX_STANDARDIZED_CHANGE, MAX_STANDARDIZED_CHANGE)
        for series, size in ((values, volatility), (temperature, unit))
    )
    products, squares = x * y, x * x + 0 * y
    # Each mean has a prior of 5 days, at the variance (2) of a standardized two-day change.
    long_term_slope = compute_ewma(products, YEAR_DAYS, 0, 5) / compute_ewma(squares, YEAR_DAYS, 2, 5)
    slope = (compute_ewma(products, 20, 2 * long_term_slope, 5) / compute_ewma(squares, 20, 2, 5))[origins]
    # The slowest tap is omitted: it mostly holds the error of temperature's own climatology.
    for name in ("day", "days", "week", "weeks", "month"):
        feature = np.clip(anomalies.moves[name] / unit[origins], -10, 10) * is_current
        mean_features[f"temperature/{name}"] = 0.75 * feature
        mean_features[f"temperature/{name}*coupling"] = 1.5 * feature * slope * volatility[origins] / scale
    recent = compute_recent_volatility(changes, unit, 5, origins)
    spread_features["temperature/volatility"] = np.log(recent / unit[origins]) * is_current
    spread_features["temperature/coupling"] = slope
    spread_features["temperature/freezing"] = fill_gaps(np.exp(-np.maximum(temperature[origins], 0) / 2))
    return (slope + 0.5) * is_current
