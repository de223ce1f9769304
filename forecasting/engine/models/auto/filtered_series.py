"""One parameter's filtered record, and the filter's forecast from any origin."""

from collections.abc import Sequence

import numpy as np

from forecasting.engine.models.auto.kalman import (
    ANOMALY_HALF_LIVES,
    CYCLE_STATE_COUNT,
    WARM_UP,
    FilterHyperparameters,
    build_harmonic_basis,
    run_kalman_filters,
)
from forecasting.engine.models.auto.smoothing import Smoothing, shift_rows
from forecasting.engine.models.auto.time_grid import TimeGrid
from forecasting.engine.periods import Floats, Ints

MIN_SCALE = 1e-12  # guard
# Empirical.
MIN_RELATIVE_SCALE = 1e-3  # of the level
MAX_STANDARDIZED_ERROR = 5.0  # in scales: no single value moves a running statistic by more
SCALE_SMOOTHING, RECENT_SCALE_SMOOTHING = Smoothing(half_life=4), Smoothing(half_life=1 / 6)


class FilteredSeries:
    """Arrays are rows of `grid` by stations.

    `scale` is the running mean absolute error of the filter, and `innovations` are the errors in that
    unit, which is what lets stations pool.
    """

    def __init__(self, grid: TimeGrid, series: Floats, filters: Sequence[FilterHyperparameters]) -> None:
        self.grid, self.values = grid, series
        years, per_year = grid.get_row_times(np.arange(len(self.values))), grid.per_year
        output = run_kalman_filters(self.values, years, per_year, filters)
        self.states, self.reliability = output.states, output.reliability
        sizes = np.abs(output.errors) * np.sqrt(self.reliability)
        floor = MIN_RELATIVE_SCALE * np.abs(self.states[..., 0]) + MIN_SCALE
        unclipped = SCALE_SMOOTHING.compute_mean(sizes, per_year, self.reliability) + floor
        recent = RECENT_SCALE_SMOOTHING.compute_mean(sizes, per_year, self.reliability)
        # An isolated outlier is clipped. It raises `recent`, so a second one counts.
        limit = MAX_STANDARDIZED_ERROR * shift_rows(np.maximum(unclipped, recent))
        limit = np.where(self.reliability.cumsum(axis=0) > WARM_UP, limit, np.inf)
        self.scale = (
            SCALE_SMOOTHING.compute_mean(np.minimum(sizes, limit), per_year, self.reliability) + floor
        )
        innovations = output.errors * self.reliability / self.scale
        self.innovations = np.clip(innovations, -MAX_STANDARDIZED_ERROR, MAX_STANDARDIZED_ERROR)

    def clip_rows(self, rows: Ints) -> Ints:
        """The nearest rows that the record has."""
        return np.clip(rows, 0, len(self.values) - 1)

    def forecast_values(self, columns: Ints, origins: Ints, offsets: Ints) -> Floats:
        """For each case, at the source's periods `offsets` after the last one within its origin."""
        grid = self.grid
        distinct, inverse = np.unique(origins, return_inverse=True)
        rows, last_periods = (
            self.clip_rows(grid.get_last_complete_rows(distinct)),
            grid.get_last_source_periods(distinct),
        )
        elapsed = np.maximum(
            grid.get_period_times(last_periods + offsets) - grid.get_row_times(rows)[:, None], 0
        )
        states = self.states[rows[inverse], columns]
        # Rotating each case's harmonics to its origin lets all cases share one basis.
        rotation = build_harmonic_basis(grid.get_period_times(last_periods[:, 0]))[inverse, 1:]
        (cos, sin), (a, b) = np.hsplit(rotation, 2), np.hsplit(states[:, 1:CYCLE_STATE_COUNT], 2)
        rotated = np.column_stack([states[:, 0], a * cos + b * sin, b * cos - a * sin])
        cycle = rotated @ build_harmonic_basis(offsets / grid.source.frequency.per_year).T
        slow, fast = (
            states[:, CYCLE_STATE_COUNT + index, None] * np.exp2(-elapsed / half_life)[inverse]
            for index, half_life in enumerate(ANOMALY_HALF_LIVES)
        )
        return cycle + slow + fast
