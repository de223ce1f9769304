"""One station's series without gaps, and their seasonal cycle, each value known from its own past."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasting.engine.models.lagged.input_sets import SEASON
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency, Ints

YEARS = 10
MIN_YEARS = 3  # with fewer, the cycle leans on the climate
SEASONS = {Frequency.QUARTERLY: 4, Frequency.MONTHLY: 12, Frequency.DAILY: 36}


@dataclass(frozen=True)
class Climatology:
    """What the training record says of each series."""

    means: Floats  # seasons by series
    persistence: Floats  # the share of an anomaly that lasts into the next period

    @classmethod
    def from_values(cls, values: Floats, seasons: Ints, frequency: Frequency) -> Self:
        """The seasonal means and lag-1 persistence of `values` (periods by series), by row `seasons`."""
        is_observed = np.isfinite(values)
        member = np.equal.outer(np.arange(SEASONS[frequency]), seasons).astype(float)
        sums, counts = member @ np.where(is_observed, values, 0), member @ is_observed
        overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        means = np.where(counts > 0, sums / np.maximum(counts, 1), overall)
        anomalies = np.where(is_observed, values - means[seasons], 0)
        lasting = (anomalies[1:] * anomalies[:-1]).sum(axis=0)
        squares = (anomalies[:-1] ** 2 * is_observed[1:]).sum(axis=0)
        return cls(means, np.clip(lasting / np.where(squares > 0, squares, np.inf), 0, 0.98))


@dataclass(frozen=True)
class History:
    """Arrays of periods by series, from the period `start`. Series 0 is the target."""

    start: int
    observed: Floats
    filled: Floats
    cycle: Floats

    @classmethod
    def from_values(cls, observed: Floats, start: int, frequency: Frequency, climate: Climatology) -> Self:
        """A gap takes the seasonal value, plus what lasts of the latest anomaly."""
        rows = np.arange(len(observed))
        cycle, is_observed = _compute_cycle(observed, start + rows, frequency, climate), np.isfinite(observed)
        latest = np.maximum.accumulate(np.where(is_observed, rows[:, None], 0), axis=0)
        anomaly = np.take_along_axis(np.where(is_observed, observed - cycle, 0), latest, axis=0)
        lasting = anomaly * climate.persistence ** (rows[:, None] - latest)
        return cls(start, observed, np.where(is_observed, observed, cycle + lasting), cycle)


def extract_observations(panel: Panel, column: int, series: tuple[str, ...], end: int) -> Floats:
    """Periods by series, from the panel's start to `end`, which may lie beyond it."""
    values = np.full((end - panel.start + 1, len(series)), np.nan)
    for index, code in enumerate(series):
        if code == SEASON:
            values[:, index] = panel.frequency.get_season(np.arange(panel.start, end + 1)) + 1
        elif code in panel.values:
            values[: len(panel.y), index] = panel.values[code][: len(values), column]
    return values


def _compute_cycle(values: Floats, periods: Ints, frequency: Frequency, climate: Climatology) -> Floats:
    """Each season's mean over the ten years before, so a period's own value never enters it."""
    seasons, series = climate.means.shape
    days = frequency.get_first_day(periods)
    new_year = days.astype("datetime64[Y]")
    year = (new_year - new_year[0]).astype(np.int64)
    slot = year * seasons + frequency.get_season(periods)
    firsts = np.flatnonzero(np.diff(slot, prepend=-1))
    is_observed = np.isfinite(values)
    counts = np.add.reduceat(is_observed.astype(float), firsts)
    # Two spare years at the start: one shifts the sums into the past, one serves the interpolation.
    totals = np.zeros((2, (year[-1] + 4) * seasons, series))
    totals[0, slot[firsts] + 2 * seasons] = np.add.reduceat(
        np.where(is_observed, values, 0), firsts
    ) / counts.clip(1)
    totals[1, slot[firsts] + 2 * seasons] = counts > 0
    running = totals.reshape(2, -1, seasons, series).cumsum(axis=1)
    running[:, YEARS:] -= running[:, :-YEARS].copy()
    sums, years = running
    prior_weight = np.maximum(MIN_YEARS - years, 0)
    cycle = ((sums + prior_weight * climate.means) / (years + prior_weight)).reshape(-1, series)[
        seasons - 1 :
    ]
    if frequency is not Frequency.DAILY:
        return cycle[slot + 1]
    # Days run smoothly between the middles of the ten-day bins.
    position = year * seasons + ((days - new_year).astype(np.int64) + 0.5) * seasons / 366 + 0.5
    before, share = position.astype(np.int64), (position % 1)[:, None]
    return (1 - share) * cycle[before] + share * cycle[before + 1]
