"""Calendar periods as whole numbers: hours, days, months or quarters since the start of 1970.

Hours are consecutive on a station's standard time, so that `hour // 24` is its day.
"""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]

HOURS_PER_DAY = 24


class Frequency(StrEnum):
    HOURLY = "hourly"
    DAILY = "daily"
    MONTHLY = "monthly"
    QUARTERLY = "quarterly"

    @property
    def per_year(self) -> float:
        return {"hourly": 365.2425 * HOURS_PER_DAY, "daily": 365.2425, "monthly": 12, "quarterly": 4}[self]

    @property
    def default_horizon(self) -> int:
        return {"hourly": 72, "daily": 14, "monthly": 12, "quarterly": 4}[self]

    @property
    def longest_horizon(self) -> int:
        return {"hourly": 168, "daily": 90, "monthly": 60, "quarterly": 20}[self]

    @property
    def is_continuous(self) -> bool:
        """Whether the periods are a sensor's hours or days, and not those of grab samples."""
        return self in (Frequency.HOURLY, Frequency.DAILY)

    @property
    def steps_per_day(self) -> int:
        return HOURS_PER_DAY if self is Frequency.HOURLY else 1

    def get_last_period(self, days: ArrayLike) -> Ints:
        """The period that holds the end of each day, given as a date or as days since 1970."""
        return self.get_period(np.asarray(days).astype("datetime64[D]")) + self.steps_per_day - 1

    def get_period(self, days: ArrayLike) -> Ints:
        """The period that holds each time, or the start of each day (a date, or days since 1970)."""
        if self is Frequency.HOURLY:
            times = np.asarray(days)
            times = times.astype("datetime64[D]") if times.dtype.kind in "iu" else times
            return times.astype("datetime64[h]").astype(np.int64)
        dates = np.asarray(days).astype("datetime64[D]")
        if self is Frequency.DAILY:
            return dates.astype(np.int64)
        months = dates.astype("datetime64[M]").astype(np.int64)
        return months if self is Frequency.MONTHLY else months // 3

    def get_first_day(self, periods: ArrayLike) -> NDArray[np.datetime64]:
        """The first day of each of `periods`, as datetime64[D]."""
        numbers = np.asarray(periods, dtype=np.int64)
        if self.is_continuous:
            return (numbers // self.steps_per_day).astype("datetime64[D]")
        months = numbers if self is Frequency.MONTHLY else numbers * 3
        return months.astype("datetime64[M]").astype("datetime64[D]")

    def get_season(self, periods: ArrayLike) -> Ints:
        """The quarter, month or ten-day bin of the year, counted from 0."""
        numbers = np.asarray(periods, dtype=np.int64)
        if not self.is_continuous:
            return numbers % int(self.per_year)
        days = self.get_first_day(numbers)
        return np.minimum((days - days.astype("datetime64[Y]")).astype(np.int64) // 10, 35)
