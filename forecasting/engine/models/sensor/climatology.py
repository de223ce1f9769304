"""The yearly cycle of a daily series as it was known at each origin."""

from dataclasses import dataclass

import numpy as np

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    build_harmonic_basis,
    fill_gaps,
    slice_with_padding,
)

YEAR_DAYS = 365.2425
# Updating every 8 days was no better: the harmonics then absorb, and extrapolate, the current anomaly.
UPDATE_DAYS = 32
HALF_LIFE_DAYS = 5 * YEAR_DAYS  # 2.5 to 12 years score alike
# Ridge penalty of each harmonic, in days of data: about 25 days (an anomaly's duration) divided by the
# harmonic's expected variance over the anomalies'.
PENALTIES = (6.0, 50.0, 250.0, 700.0)
MIN_DAY_COVERAGE = 0.5  # the share of its steps that a day needs to count


@dataclass(frozen=True)
class Climatology:
    """Each origin's level and harmonic coefficients, rotated so that the origin has phase 0."""

    level: Floats  # (origins,)
    coefficients: Floats  # (2 * harmonics, origins): cosines, then sines

    def get_cycle(self, offsets: Ints, harmonic_count: int | None = None) -> Floats:
        """Sum the first harmonics (default: all) at `offsets` days from each origin; (offsets, origins)."""
        total = len(self.coefficients) // 2
        keep_mask = np.tile(np.arange(total) < (harmonic_count or total), 2)
        return (build_harmonic_basis(offsets, YEAR_DAYS, total) * keep_mask) @ self.coefficients

    def get_change(self, offsets: Ints, harmonic_count: int | None = None) -> Floats:
        """Return the cycle at `offsets` minus the cycle at the origin; (offsets, origins)."""
        cycle = self.get_cycle(np.append(0, offsets), harmonic_count)
        return cycle[1:] - cycle[0]


def compute_daily_means(values: Floats, steps_per_day: int) -> Floats:
    """Average `values` (steps,), which start with a day, by day; NaN under MIN_DAY_COVERAGE."""
    day_count = -(-len(values) // steps_per_day)
    by_day = slice_with_padding(values, 0, day_count * steps_per_day).reshape(day_count, steps_per_day)
    counts = np.isfinite(by_day).sum(axis=1)
    return fill_gaps(by_day).sum(axis=1) / np.where(
        counts >= MIN_DAY_COVERAGE * steps_per_day, counts, np.nan
    )


def fit_climatology(values: Floats, origins: Ints, penalties: tuple[float, ...] = PENALTIES) -> Climatology:
    """Fit level + sum_k a_k cos(k w t) + b_k sin(k w t) by ridge regression, separately for each origin.

    An origin uses the blocks of UPDATE_DAYS completed by then; before the first, the running mean. Training
    rows thus have the same out-of-sample climatology as forecasts do.

    Args:
        values: Daily values, shape (days,).
        origins: Indices into `values`, shape (origins,).
        penalties: One ridge penalty for each harmonic.
    """
    block_count = -(-len(values) // UPDATE_DAYS)
    padded = slice_with_padding(values, 0, block_count * UPDATE_DAYS)
    harmonics = build_harmonic_basis(np.arange(len(padded)), YEAR_DAYS, len(penalties))
    rows = (
        np.column_stack([np.ones(len(padded)), harmonics, fill_gaps(padded)]) * np.isfinite(padded)[:, None]
    )
    blocks = rows.reshape(block_count, UPDATE_DAYS, -1)
    moments = compute_decayed_sum((blocks.mT @ blocks).T, HALF_LIFE_DAYS / UPDATE_DAYS).T
    penalty = np.diag([1e-9, *penalties, *penalties])
    solutions = np.linalg.solve(moments[:, :-1, :-1] + penalty, moments[:, :-1, -1:])[..., 0]

    completed = (origins + 1) // UPDATE_DAYS - 1
    is_fitted = (completed >= 0) & (moments[completed, 0, 0] > 0)
    coefficients = np.where(is_fitted, solutions[completed].T, 0)
    running_mean = fill_gaps(values).cumsum()[origins] / np.maximum(np.isfinite(values).cumsum()[origins], 1)
    count = len(penalties)
    cosines, sines = harmonics[origins, :count].T, harmonics[origins, count:].T
    a, b = coefficients[1 : count + 1], coefficients[count + 1 :]
    return Climatology(
        np.where(is_fitted, coefficients[0], running_mean),
        np.concatenate([a * cosines + b * sines, b * cosines - a * sines]),
    )
