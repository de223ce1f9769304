"""The regular series of a monitoring network, which every model reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from forecasting.engine.inputs import InputSeries
from forecasting.engine.periods import Floats, Frequency, Ints
from measurements.aggregation import average_by_period

type Bounds = tuple[Floats, Floats]  # the lower and the upper bound of each case
type Records = Mapping[str, tuple[ArrayLike, ArrayLike]]  # by station: its times and their values

WATER_TEMPERATURE = "T"
MEAN, MAXIMUM, LAST_HOUR = "mean", "maximum", "last_hour"  # the keys of `Panel.statistics`


@dataclass(frozen=True)
class Panel:
    """For each parameter, an array of periods by stations in which a gap is NaN.

    Row 0 is the period `start`. `bounds` are the target's possible values. With `zero_floor`, the lower
    bound at a station is 0 until that station records a negative value. A quarterly panel may carry
    the same record by month as `finer`.

    Attributes:
        statistic: Which statistic of each period the target's values are.
        statistics: Other daily statistics of the target's parameter, like `values`.
        inputs: By parameter code and station, the daily inputs whose forecasts a model may use.
        today: The day of a live run. A forecast from a station's last value may use what its inputs
            knew by then. Any other uses what they knew by its origin's last complete day.
        upstream: By station, the station of this panel that is its upstream neighbour.
    """

    frequency: Frequency
    start: int
    stations: tuple[str, ...]
    target: str
    values: Mapping[str, Floats]
    bounds: tuple[float, float] = (-np.inf, np.inf)
    finer: Panel | None = None
    zero_floor: bool = False
    statistic: str = MEAN
    statistics: Mapping[str, Floats] = field(default_factory=dict)
    inputs: Mapping[str, Mapping[str, InputSeries]] = field(default_factory=dict)
    today: int | None = None
    upstream: Mapping[str, str] = field(default_factory=dict)

    @property
    def y(self) -> Floats:
        return self.values[self.target]

    @property
    def end(self) -> int:
        """The period of the last row."""
        return self.start + len(self.y) - 1

    @property
    def periods(self) -> Ints:
        return np.arange(self.start, self.end + 1)

    def get_observed_periods(self, column: int) -> Ints:
        """The periods in which a station has a value of the target."""
        return self.start + np.flatnonzero(np.isfinite(self.y[:, column]))

    def get_bounds(self, columns: ArrayLike, origins: ArrayLike) -> Bounds:
        """The lower and upper bound of the target at station `columns[i]`, as known at `origins[i]`."""
        lower, upper = (np.full(np.shape(columns), float(bound)) for bound in self.bounds)
        if self.zero_floor:
            has_negative = self._first_negative_periods[np.asarray(columns)] <= np.asarray(origins)
            lower = np.where(has_negative, lower, np.maximum(lower, 0))
        return lower, upper

    @cached_property
    def _first_negative_periods(self) -> Floats:
        return np.where(self.y < 0, self.periods[:, None], np.inf).min(axis=0, initial=np.inf)

    def get_following_values(self, columns: Ints, origins: Ints, horizon: int) -> Floats:
        """The target's values in the periods after each station's origin, cases by leads."""
        rows = origins[:, None] - self.start + np.arange(1, horizon + 1)
        inside = (rows >= 0) & (rows < len(self.y))
        return np.where(inside, self.y[np.where(inside, rows, 0), columns[:, None]], np.nan)

    def truncate_after(self, period: int) -> Self:
        """What was known at the end of `period`."""
        rows = max(period - self.start + 1, 0)
        finer = self.finer
        if finer is not None:
            last_day = self.frequency.get_first_day(period + 1) - np.timedelta64(1, "D")
            finer = finer.truncate_after(int(finer.frequency.get_period(last_day)))
        return replace(
            self,
            values={code: v[:rows] for code, v in self.values.items()},
            statistics={name: v[:rows] for name, v in self.statistics.items()},
            finer=finer,
            today=None,
        )

    def select_stations(self, columns: Sequence[int]) -> Self:
        """The stations in these columns alone."""
        return replace(
            self,
            stations=tuple(self.stations[column] for column in columns),
            values={code: v[:, list(columns)] for code, v in self.values.items()},
            statistics={name: v[:, list(columns)] for name, v in self.statistics.items()},
            finer=self.finer and self.finer.select_stations(columns),
        )

    def with_statistics(self, statistic: str, others: Mapping[str, Records]) -> Self:
        """Declare the target's values to be `statistic`, and add `others[name][station] = (days, values)`.

        The names are MEAN, MAXIMUM and LAST_HOUR (the mean of 23:00 to 24:00). Only days use them.
        """
        tables = {
            name: _build_table(_convert_days(records, self.frequency), self.stations, self.start, len(self.y))
            for name, records in others.items()
            if name != statistic
        }
        return replace(self, statistic=statistic, statistics=tables)

    @classmethod
    def from_daily(
        cls,
        daily: Mapping[str, Records],
        target: str,
        frequency: Frequency,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        zero_floor: bool = False,
    ) -> Self:
        """Average `daily[parameter][station] = (days, daily means)` into periods.

        The stations and the span of time are those of the target, which must have a value.
        """
        by_period = {code: _convert_days(records, frequency) for code, records in daily.items()}
        finer = None
        if frequency is Frequency.QUARTERLY:
            finer = cls.from_daily(daily, target, Frequency.MONTHLY, bounds, zero_floor)
        start, stations, values = _align_records(by_period, target)
        return cls(frequency, start, stations, target, values, bounds, finer, zero_floor)

    @classmethod
    def from_hourly(
        cls,
        hourly: Mapping[str, Records],
        target: str,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        zero_floor: bool = False,
    ) -> Self:
        """As `from_daily`, for `hourly[parameter][station] = (hours since 1970, hourly means)`."""
        start, stations, values = _align_records(hourly, target)
        return cls(Frequency.HOURLY, start, stations, target, values, bounds, zero_floor=zero_floor)


def _convert_days(records: Records, frequency: Frequency) -> Records:
    return {station: (frequency.get_period(days), values) for station, (days, values) in records.items()}


def _align_records(
    by_period: Mapping[str, Records], target: str
) -> tuple[int, tuple[str, ...], dict[str, Floats]]:
    """Return the target's first period, its stations, and each parameter's table over its span."""
    stations = tuple(by_period[target])
    observed = np.concatenate(
        [np.asarray(periods).astype(np.int64) for periods, _ in by_period[target].values()]
    )
    start, rows = int(observed.min()), int(np.ptp(observed)) + 1
    return (
        start,
        stations,
        {code: _build_table(records, stations, start, rows) for code, records in by_period.items()},
    )


def _build_table(records: Records, stations: Sequence[str], start: int, rows: int) -> Floats:
    table = np.full((rows, len(stations)), np.nan)
    for column, station in enumerate(stations):
        if station in records:
            times, values = records[station]
            periods, means = np.asarray(times).astype(np.int64), np.asarray(values)
            if not (periods[1:] > periods[:-1]).all():
                periods, means = average_by_period(periods, means)
            in_span = (periods >= start) & (periods < start + rows)
            table[periods[in_span] - start, column] = means[in_span]
    return table
