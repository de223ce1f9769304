"""Exponentially weighted sums and means. Row t of a result depends on rows 0 to t alone."""

from typing import NamedTuple

import numpy as np

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.periods import Floats, Ints

TINY = 1e-100  # guard
EPSILON = 1e-9  # guard


class Smoothing(NamedTuple):
    """The settings of an exponentially weighted mean."""

    half_life: float  # in years
    prior_weight: float = TINY  # the number of fresh zeros toward which the mean is shrunk
    width: float = 0  # of a seasonal mean: the standard deviation of its kernel over seasons, in years

    def compute_mean(self, values: Floats, rows_per_year: int, weights: Floats | float = 1) -> Floats:
        """`compute_ewma` of `values`, whose first axis has `rows_per_year` rows in a year."""
        return compute_ewma(values, self.half_life * rows_per_year, self.prior_weight, weights)


def compute_ewma(
    values: Floats, half_life: float, prior_weight: float = TINY, weights: Floats | float = 1
) -> Floats:
    """S(weights * values) / (S(weights) + prior_weight), where S is `compute_decayed_sum` without NaN."""
    is_observed = np.isfinite(values)
    sums = compute_decayed_sum(np.where(is_observed, values, 0) * weights, half_life, axis=0)
    return sums / (compute_decayed_sum(is_observed * weights, half_life, axis=0) + prior_weight)


def shift_rows(values: Floats) -> Floats:
    """Row t of the result is row t - 1 of `values`, and row 0 is NaN."""
    return np.concatenate([np.full_like(values[:1], np.nan), values[:-1]])


class SeasonalEwma:
    """Exponentially weighted means over the same season of past years, for rows by stations with gaps."""

    def __init__(self, values: Floats, per_year: int, smoothing: Smoothing) -> None:
        self.per_year, self.row_count, self.prior_weight = per_year, len(values), smoothing.prior_weight
        # The year of zeros in front is what a season holds before the record begins.
        padded = np.zeros((2, (len(values) // per_year + 2) * per_year, values.shape[1]))
        is_observed = np.isfinite(values)
        padded[:, per_year : per_year + len(values)] = np.where(is_observed, values, 0), is_observed
        by_year = padded.reshape(2, -1, per_year, values.shape[1]).transpose(1, 2, 3, 0)
        self.sums = compute_decayed_sum(by_year, smoothing.half_life, axis=0).reshape(-1, values.shape[1], 2)
        distance = np.abs(np.arange(per_year) - np.arange(per_year)[:, None]) / per_year
        self.kernel = np.exp(-((np.minimum(distance, 1 - distance) / (smoothing.width + EPSILON)) ** 2) / 2)

    def get_means(self, rows: Ints, columns: Ints) -> Floats:
        """Cases by seasons (a row's index modulo `per_year`), for station `columns[i]` at `rows[i]`."""
        rows = np.clip(rows, -1, self.row_count - 1)[:, None]
        latest = rows - (rows - np.arange(self.per_year)) % self.per_year
        sums = self.sums[latest + self.per_year, columns[:, None]]
        return (sums[..., 0] @ self.kernel) / (sums[..., 1] @ self.kernel + self.prior_weight)
