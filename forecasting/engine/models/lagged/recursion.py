"""The one recursion: lead 1 is the one-step prediction, and later leads feed the outputs back."""

from collections.abc import Callable

import numpy as np

from forecasting.engine.models.lagged.imputation import History
from forecasting.engine.models.lagged.input_sets import SEASON
from forecasting.engine.models.lagged.layout import Layout
from forecasting.engine.periods import Floats, Ints


class DelayLines:
    """A history as a regressor sees it: as it is, or as anomalies from the seasonal cycle."""

    def __init__(self, layout: Layout, history: History, anomalies: bool) -> None:
        self.layout, self.history = layout, history
        seasonal = np.array([code == SEASON for code in layout.series])
        self.level = history.cycle * (anomalies & ~seasonal)
        self.past = history.filled - self.level
        self.expected = np.where(seasonal, history.observed, history.cycle) - self.level

    def build_design(self, periods: Ints) -> tuple[Floats, Floats]:
        """The design matrix and the target of these periods."""
        series, delays = self.layout.taps
        rows = periods - self.history.start
        return self._take_values(self.past, rows[:, None] - delays, series), self.past[rows, 0]

    def run_closed_loop(
        self,
        predict: Callable[[Floats], Floats],
        origins: Ints,
        horizon: int,
        year: int,
        limits: tuple[float, float],
    ) -> Floats:
        """Origins by leads, in the target's unit. Inputs after an origin take their seasonal values."""
        series, delays = self.layout.taps
        rows = origins[:, None] - self.history.start
        # The cycle is known one year ahead of an origin, so later years repeat it.
        ahead = rows + np.arange(horizon) % year + 1
        future, level = self.expected[ahead], self.level[ahead, 0]
        for lead in range(1, horizon + 1):
            x = self._take_values(self.past, rows + (lead - delays), series)
            unknown = delays < lead
            x[:, unknown] = future[:, lead - delays[unknown] - 1, series[unknown]]
            future[:, lead - 1, 0] = np.clip(predict(x) + level[:, lead - 1], *limits) - level[:, lead - 1]
        return future[..., 0] + level

    @staticmethod
    def _take_values(values: Floats, rows: Ints, series: Ints) -> Floats:
        return values.take(rows * values.shape[1] + series)
