"""When a stored fit stops serving a station: on a schedule, with more data, or when its past has changed."""

import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from forecasting.engine.panel import Panel
from forecasting.engine.periods import HOURS_PER_DAY, Floats, Frequency, Ints

# In periods of the record. Each pool has its own phase, so that a network's refits are spread evenly.
REFIT_INTERVALS = {
    Frequency.HOURLY: 30 * HOURS_PER_DAY,
    Frequency.DAILY: 30,
    Frequency.MONTHLY: 6,
    Frequency.QUARTERLY: 2,
}
REFIT_GROWTH = 1.1  # a station's value count over that at the fit
# A series' last period may still gain values, which move it by fewer standard deviations than this.
LAST_VALUE_TOLERANCE = 0.5
INPUT_REVISION_DAYS = 7  # weather services revise their latest observations


class SeriesFingerprint(NamedTuple):
    """A series as a fit saw it. It serializes to a JSON list."""

    last_period: int
    checksum: int  # of the periods before `last_period`, and their values
    last_value: float
    tolerance: float  # for `last_value`


class RecordFingerprint(NamedTuple):
    value_count: int  # of the target
    series: Mapping[str, SeriesFingerprint]


def is_refit_scheduled(frequency: Frequency, phase: int, trained_until: int, origin: int) -> bool:
    """Whether one of the refit dates, which `phase` (any integer) shifts, lies after `trained_until`."""
    interval = REFIT_INTERVALS[frequency]
    return (origin + phase) // interval > (trained_until + phase) // interval


def compute_fingerprint(panel: Panel, column: int) -> RecordFingerprint:
    series = {
        name: SeriesFingerprint(
            int(periods[-1]),
            _compute_checksum(periods[:-1], values[:-1]),
            float(values[-1]),
            LAST_VALUE_TOLERANCE * float(values.std()),
        )
        for name, periods, values in _iterate_series(panel, column)
    }
    return RecordFingerprint(len(panel.get_observed_periods(column)), series)


def has_record_grown(fingerprint: RecordFingerprint, panel: Panel, column: int) -> bool:
    return len(panel.get_observed_periods(column)) >= REFIT_GROWTH * fingerprint.value_count


def has_past_changed(fingerprint: RecordFingerprint, panel: Panel, column: int) -> bool:
    """Whether the station's series in `panel` differ from `fingerprint` other than by later periods."""
    current = {name: (periods, values) for name, periods, values in _iterate_series(panel, column)}
    if current.keys() != fingerprint.series.keys():
        return True
    for name, (last_period, checksum, last_value, tolerance) in fingerprint.series.items():
        periods, values = current[name]
        index = int(periods.searchsorted(last_period))
        if (
            last_period not in periods[index : index + 1]
            or abs(values[index] - last_value) > tolerance
            or _compute_checksum(periods[:index], values[:index]) != checksum
        ):
            return True
    return False


def _iterate_series(panel: Panel, column: int) -> Iterator[tuple[str, Ints, Floats]]:
    """Yield the name, periods and values of each non-empty series that the station's fit reads.

    Tables are cut to the span of the station's target, which is the same in any panel that holds it.
    """
    first, last = panel.get_observed_periods(column)[[0, -1]].tolist()
    tables = {**panel.values, **{f"statistic/{name}": table for name, table in panel.statistics.items()}}
    for name, table in tables.items():
        values = table[first - panel.start : last - panel.start + 1, column]
        if len(rows := np.flatnonzero(np.isfinite(values))):
            yield name, first + rows, values[rows]
    for code, by_station in panel.inputs.items():
        if (series := by_station.get(panel.stations[column])) is None:
            continue
        if len(series.observed_days) > INPUT_REVISION_DAYS:
            settled = slice(-INPUT_REVISION_DAYS)
            yield f"input/{code}", series.observed_days[settled], series.observed_values[settled]
        if len(series.issue_days):  # the backtest uses the issues from the first one on
            yield f"issues/{code}", series.issue_days.min(keepdims=True), np.zeros(1)


def _compute_checksum(periods: Ints, values: Floats) -> int:
    return zlib.crc32(values.tobytes(), zlib.crc32(periods.tobytes()))
