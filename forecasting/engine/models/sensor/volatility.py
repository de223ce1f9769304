"""Running sizes of a series' changes, which make features dimensionless so that stations can pool."""

import numpy as np

from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    compute_decayed_sum_at,
    compute_ewma,
    fill_forward,
    fill_gaps,
)

# Before any change is observed, a day's change is taken as 2 % of the value, with this weight in steps.
PRIOR_RELATIVE_CHANGE = 0.02
PRIOR_WEIGHT = 0.5
MIN_RELATIVE_CHANGE = 1e-3  # about a sonde's resolution; keeps the scale of a constant series positive
MIN_VOLATILITY = 1e-9  # for a series of zeros
MIN_RECENT_SHARE = 0.05  # of the long-term volatility, so that a calm spell does not give a scale of 0


def compute_long_term_volatility(values: Floats, changes: Floats, half_life: float) -> Floats:
    """Return the positive EWMA of absolute `changes` in `values`; all (steps,), in the series' unit."""
    magnitude = np.abs(fill_gaps(fill_forward(values)[0]))
    volatility = compute_ewma(changes, half_life, PRIOR_RELATIVE_CHANGE * magnitude, PRIOR_WEIGHT)
    return volatility + MIN_RELATIVE_CHANGE * magnitude + MIN_VOLATILITY


def compute_recent_volatility(changes: Floats, long_term: Floats, half_life: float, origins: Ints) -> Floats:
    """Return the EWMA of `changes` (steps,) at `origins`, which tends to `long_term` (steps,) in a gap."""
    sums = compute_decayed_sum_at(fill_gaps(changes), half_life, origins)
    counts = compute_decayed_sum_at(np.isfinite(changes), half_life, origins)
    prior = long_term[origins]
    return (sums + PRIOR_WEIGHT * prior) / (counts + PRIOR_WEIGHT) + MIN_RECENT_SHARE * prior


def compress_magnitude(values: Floats) -> Floats:
    """Return log(0.7 + |values| / 2), which is near 0 for standardized values of typical size."""
    return np.log(0.7 + np.abs(values) / 2)


def compute_excess(values: Floats, limit: float) -> Floats:
    """Return values - limit * tanh(values / limit): near 0 within the limit and linear beyond it."""
    return values - limit * np.tanh(values / limit)
