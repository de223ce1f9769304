"""Thresholds from a station's own recent record, constant within each UTC day."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from measurements.qc.engine.config import DAY, HOUR, QcConfig

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]

# A day's reference period is that day and this many before it: most of a spring-neap cycle.
REFERENCE_DAYS = 10
MIN_REFERENCE_STEPS = 12
# Readings further apart than this are not compared.
MAX_STEP_SECONDS = 6 * HOUR
# The step scale is this quantile of absolute steps, so that up to 5 % of faulty steps do not inflate it.
STEP_QUANTILE = 0.95
# In step scales. On a tidal record with real anoxia, 4 removed true daily minima and 6 almost none.
SPIKE_FACTOR = 6.0
RATE_OF_CHANGE_FACTOR = 2.0  # in spike thresholds: one jump is weaker evidence than two
# A flat line is this many times the median of the reference days' longest constant runs.
FLAT_LINE_FACTOR = 6.0
MIN_FLAT_LINE_SECONDS = 6 * HOUR
MIN_FLAT_LINE_STEPS = 5  # QARTOD's default count of repeated values


@dataclass(frozen=True)
class Thresholds:
    """Arrays of shape (readings,); infinite where a test cannot be evaluated.

    `spike` and `rate_of_change` apply to the step from the previous reading, in the parameter's unit.
    """

    spike: Floats
    rate_of_change: Floats
    flat_line_seconds: Floats


def compute_thresholds(times: Ints, values: Floats, config: QcConfig) -> Thresholds:
    """Derive thresholds for finite `values` at increasing `times` (Unix seconds), both (readings,).

    spike = max(SPIKE_FACTOR * step scale, min_jump, min_relative_jump * median |value|) * sqrt(g),
    where g >= 1 is the time since the previous reading over the reference period's median interval.
    """
    intervals = np.diff(times, prepend=times[0] - 2 * MAX_STEP_SECONDS)
    steps = np.abs(np.diff(values, prepend=np.nan))
    magnitudes = np.abs(values)
    is_comparable = intervals <= MAX_STEP_SECONDS
    days, day_starts, day_indices = np.unique(times // DAY, return_index=True, return_inverse=True)
    day_stops = np.append(day_starts[1:], len(times))
    first_days = np.searchsorted(days, days - REFERENCE_DAYS)

    is_run_start = (steps != 0) | ~is_comparable
    is_run_start[day_starts] = True
    run_starts = np.maximum.accumulate(np.where(is_run_start, np.arange(len(times)), 0))
    longest_runs = np.maximum.reduceat(times - times[run_starts], day_starts)

    spike, flat_line = np.full(len(days), np.inf), np.full(len(days), np.inf)
    median_intervals = np.full(len(days), float(MAX_STEP_SECONDS))
    # A period's first reading is skipped, because its step starts outside the period.
    windows = np.c_[day_starts[first_days] + 1, day_stops]
    comparable_windows = np.flatnonzero(is_comparable).searchsorted(windows).tolist()
    comparable_intervals, comparable_steps = intervals[is_comparable], steps[is_comparable]
    interval_changes = np.cumsum(np.diff(comparable_intervals, prepend=0) != 0)
    for day, (first_day, (start, stop)) in enumerate(
        zip(first_days.tolist(), comparable_windows, strict=True)
    ):
        if stop - start < MIN_REFERENCE_STEPS:
            continue
        is_regular = interval_changes[start] == interval_changes[stop - 1]
        median_intervals[day] = (
            comparable_intervals[start]
            if is_regular
            else _select_quantile(comparable_intervals[start:stop], 0.5)
        )
        window = slice(*windows[day].tolist())
        spike[day] = max(
            SPIKE_FACTOR * _select_quantile(comparable_steps[start:stop], STEP_QUANTILE),
            config.min_jump,
            config.min_relative_jump and config.min_relative_jump * _select_quantile(magnitudes[window], 0.5),
        )
        typical_run = _select_quantile(longest_runs[first_day : day + 1], 0.5)
        flat_line[day] = max(
            FLAT_LINE_FACTOR * typical_run, MIN_FLAT_LINE_SECONDS, MIN_FLAT_LINE_STEPS * median_intervals[day]
        )

    spike[spike == 0] = np.inf  # a record of zeros gives no scale
    derived = spike[day_indices] * np.sqrt(np.maximum(intervals / median_intervals[day_indices], 1))
    # Raising `spike_threshold` must not make the end of a tolerated spike fail the other test.
    rate_of_change = RATE_OF_CHANGE_FACTOR * np.maximum(derived, config.spike_threshold or 0)
    return Thresholds(
        spike=np.where(is_comparable, config.spike_threshold or derived, np.inf),
        rate_of_change=np.where(is_comparable, config.rate_of_change_threshold or rate_of_change, np.inf),
        flat_line_seconds=np.full(len(times), config.flat_line_seconds or flat_line[day_indices]),
    )


def _select_quantile(values: Floats | Ints, level: float) -> float:
    """Return the order statistic at `level`, at a tenth of the cost of `np.quantile`."""
    index = int(level * (len(values) - 1))
    partitioned = values.copy()
    partitioned.partition(index)
    return float(partitioned[index])
