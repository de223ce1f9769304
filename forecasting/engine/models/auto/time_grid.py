"""The time grid of the Kalman filter: months, also for a quarterly panel that has them."""

from dataclasses import dataclass

from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Ints


@dataclass(frozen=True)
class TimeGrid:
    """Maps a panel's periods to rows of the grid. Row 0 holds the first value."""

    panel: Panel

    @property
    def source(self) -> Panel:
        """The panel that is filtered: a quarterly panel's months, where it has them."""
        return self.panel.finer or self.panel

    @property
    def per_year(self) -> int:
        """Rows in a year."""
        return int(self.source.frequency.per_year)

    @property
    def per_period(self) -> int:
        """How many of the source's periods make one of the panel's."""
        return round(self.source.frequency.per_year / self.panel.frequency.per_year)

    def get_rows(self, periods: Ints) -> Ints:
        """The row that holds each period of the source."""
        return periods - self.source.start

    def get_last_complete_rows(self, origins: Ints) -> Ints:
        """For each period of the panel, the last row that ends within or before it."""
        return self.get_rows((origins + 1) * self.per_period) - 1

    def get_last_source_periods(self, periods: Ints) -> Ints:
        """The source's last period within each of the panel's, with shape (periods, 1)."""
        return (periods[:, None] + 1) * self.per_period - 1

    def get_period_times(self, periods: Ints) -> Floats:
        """The midpoint of each period of the source, in years since 1970."""
        return (periods + 1 / 2) / self.source.frequency.per_year

    def get_row_times(self, rows: Ints) -> Floats:
        """The midpoint of each row, in years since 1970."""
        return self.get_period_times(rows + self.source.start)
