"""A station's daily input, such as air temperature: its observations and an archive of its forecasts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from forecasting.engine.periods import Bools, Floats, Ints

AIR_TEMPERATURE = "AirT"
# Inputs that are worth fitting without any issue, because a scenario can change them.
DEFAULT_INPUT_CODES = (AIR_TEMPERATURE, "Q")
MAX_ISSUE_AGE_DAYS = 7  # an older issue is stale: a weather forecast's skill is mostly gone by then
MAX_SUBSTITUTE_LEAD_DAYS = 1  # a forecast of at most this lead substitutes for a missing observation
KEY_STRIDE = 2**24  # above any difference of two days, so that keys sort by valid day and then by issue day


class InputFuture(NamedTuple):
    """What is known of an input's days after each case's last complete day. Arrays are days by cases."""

    values: Floats  # NaN where nothing is known
    lead_days: Ints  # the valid day minus the issue day; 0 for an observation
    is_issued: Bools  # whether the value comes from an issue


@dataclass(frozen=True)
class InputSeries:
    """Days count from 1970. Forecasts are sorted by valid day, then by issue day."""

    observed_days: Ints
    observed_values: Floats
    issue_days: Ints
    valid_days: Ints
    forecast_values: Floats

    @classmethod
    def from_rows(
        cls,
        observed: tuple[ArrayLike, ArrayLike] = ((), ()),
        forecasts: tuple[ArrayLike, ArrayLike, ArrayLike] = ((), (), ()),
    ) -> Self:
        """Build from `observed` (days, daily means) and `forecasts` (issue days, valid days, values).

        Rows may come in any order. Of rows with the same issue day and valid day, the last is used.
        """
        days, issue_days, valid_days = (
            np.asarray(array).astype(np.int64) for array in (observed[0], *forecasts[:2])
        )
        means, values = np.asarray(observed[1], dtype=float), np.asarray(forecasts[2], dtype=float)
        order = np.lexsort((issue_days, valid_days))
        order = order[np.isfinite(values[order])]
        is_observed = np.isfinite(means)
        return cls(days[is_observed], means[is_observed], issue_days[order], valid_days[order], values[order])

    def get_history(self, first_day: int, stop_day: int) -> Floats:
        """Return the values of the days from `first_day` to before `stop_day`, each as known on that day."""
        leads = self.valid_days - self.issue_days
        is_substitute = (leads >= 0) & (leads <= MAX_SUBSTITUTE_LEAD_DAYS)
        history = np.full(max(stop_day - first_day, 0), np.nan)
        for days, values in (
            (self.valid_days[is_substitute], self.forecast_values[is_substitute]),
            (self.observed_days, self.observed_values),
        ):
            is_inside = (days >= first_day) & (days < stop_day)
            history[days[is_inside] - first_day] = values[is_inside]
        return history

    def get_latest_issue_day(self, known_day: int) -> int | None:
        """Return the day of the newest issue up to `known_day`, or None if there is none."""
        days = self.issue_days[self.issue_days <= known_day]
        return int(days.max()) if len(days) else None

    def select_future(self, last_days: Ints, known_days: Ints, day_count: int) -> InputFuture:
        """Return the `day_count` days after each of `last_days`, as known at the end of `known_days`.

        A day up to the known day takes its observation. Any other takes the newest issue that covers it,
        unless that is stale.
        """
        days = last_days + np.arange(1, day_count + 1)[:, None]
        if not len(self.issue_days):
            return InputFuture(np.full(days.shape, np.nan), np.zeros_like(days), np.zeros(days.shape, bool))
        rows = np.searchsorted(self._keys, days * KEY_STRIDE + known_days, side="right") - 1
        ages = known_days - self.issue_days[rows]
        is_issued = (rows >= 0) & (self.valid_days[rows] == days) & (ages <= MAX_ISSUE_AGE_DAYS)
        values = np.where(is_issued, self.forecast_values[rows], np.nan)
        history = self.get_history(int(days.min()), int(days.max()) + 1)[days - days.min()]
        is_past = (days <= known_days) & np.isfinite(history)
        lead_days = np.where(is_issued & ~is_past, np.maximum(days - self.issue_days[rows], 0), 0)
        return InputFuture(np.where(is_past, history, values), lead_days, is_issued)

    @cached_property
    def _keys(self) -> Ints:
        return self.valid_days * KEY_STRIDE + self.issue_days
