"""Range, out-of-water, flat-line, spike and rate-of-change tests on one series of raw readings.

The flag of a reading at time t depends only on raw readings in [t - LOOK_BACK_SECONDS,
t + LOOK_AHEAD_SECONDS], never on stored flags, so it does not depend on how the record was delivered.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from measurements.qc.engine.config import DAY, HOUR, MAX_FLAT_LINE_SECONDS, QcConfig
from measurements.qc.engine.thresholds import (
    MAX_STEP_SECONDS,
    REFERENCE_DAYS,
    Floats,
    Ints,
    Thresholds,
    compute_thresholds,
)

type Mask = NDArray[np.bool_]

# How long after its start a run is judged by that start: a typical interval between site visits.
MAX_RUN_SECONDS = 21 * DAY
# From a spike's first reading to its last. A longer excursion may be a real slug of polluted water.
MAX_SPIKE_SECONDS = HOUR
SPIKE_CONTEXT_SECONDS = 4 * HOUR  # on each side; several times MAX_SPIKE_SECONDS, for a robust median
# In µS/cm. A conductivity cell in air reads under 5; the reading before must be well above that.
MAX_CONDUCTIVITY_IN_AIR = 5.0
MIN_CONDUCTIVITY_IN_WATER = 20.0
MAX_CONDUCTIVITY_AGE_SECONDS = 15 * 60  # probes of one sonde may be logged a few minutes apart

# A run's start, that day's reference period, and a day for the comparisons with adjacent readings.
LOOK_BACK_SECONDS = MAX_RUN_SECONDS + (REFERENCE_DAYS + 2) * DAY
# A run's end, and the remainder of that UTC day, which is part of its reference period.
LOOK_AHEAD_SECONDS = MAX_FLAT_LINE_SECONDS + DAY


class QcFlag(IntEnum):
    """The first test that a reading fails, in order of precedence."""

    PASS = 0
    RANGE = 1
    OUT_OF_WATER = 2
    FLAT_LINE = 3
    SPIKE = 4
    RATE_OF_CHANGE = 5

    @property
    def code(self) -> str:
        return self.name.lower()


def get_affected_range[Time: (int, Ints)](first_time: Time, last_time: Time) -> tuple[Time, Time]:
    """Return the inclusive range whose flags can change when readings in the given range change."""
    return first_time - LOOK_AHEAD_SECONDS, last_time + LOOK_BACK_SECONDS


def get_context_range[Time: (int, Ints)](first_time: Time, last_time: Time) -> tuple[Time, Time]:
    """Return the inclusive range of readings that determines the flags in the given range."""
    return first_time - LOOK_BACK_SECONDS, last_time + LOOK_AHEAD_SECONDS


def get_short_context_start(first_times: Ints) -> Ints:
    """Return the start of the reference period of a run that starts a day before `first_times`."""
    return (first_times // DAY - 1 - REFERENCE_DAYS) * DAY


def is_short_context_sufficient(
    times: Ints, values: Floats, config: QcConfig, first_time: int, *, is_conductivity: bool
) -> bool:
    """Whether the flags from `first_time` on depend on no reading before `get_short_context_start`.

    Only runs look further back. A run of identical values must start in the day before `first_time`, no
    later than the previous reading that a test compares with. A conductivity cell must have been in the
    water in the week before that day.
    """
    if is_conductivity:
        earlier = values[slice(*times.searchsorted([first_time - 8 * DAY, first_time - DAY]))]
        if not (np.abs(earlier) > MAX_CONDUCTIVITY_IN_AIR).any():
            return False
    if QcFlag.FLAT_LINE.code in config.disabled_tests:
        return True
    values = values[slice(*times.searchsorted([first_time - DAY, first_time - MAX_STEP_SECONDS]))]
    levels = _get_levels(values[_select_in_range(values, config)], config)
    return bool((levels != levels[:1]).any())


def compute_flags(
    times: ArrayLike,
    values: ArrayLike,
    config: QcConfig,
    conductivity: tuple[ArrayLike, ArrayLike] | None = None,
) -> NDArray[np.uint8]:
    """Run every enabled test on one series.

    Args:
        times: Unix seconds, strictly increasing, shape (readings,).
        values: Raw values, flagged ones included, shape (readings,).
        config: The parameter's settings.
        conductivity: Times and raw values (µS/cm) of the same sonde, for the out-of-water test.

    Returns:
        A `QcFlag` value for each reading, shape (readings,).
    """
    times, values = _validate_series(times, values)
    flags = np.zeros(len(times), np.uint8)

    def set_flag(flag: QcFlag, indices: Ints) -> None:
        if flag.code not in config.disabled_tests:
            flags[indices[flags[indices] == QcFlag.PASS]] = flag

    set_flag(QcFlag.RANGE, np.flatnonzero(~_select_in_range(values, config)))
    indices = np.flatnonzero(np.isfinite(values) & (flags == QcFlag.PASS))
    if not len(indices):
        return flags
    times, values = times[indices], values[indices]

    if conductivity is not None:
        is_in_air = _detect_out_of_water(times, *_validate_series(*conductivity))
        if config.min_value_in_air is not None:
            is_in_air &= values >= config.min_value_in_air
        set_flag(QcFlag.OUT_OF_WATER, indices[is_in_air])
    thresholds = compute_thresholds(times, values, config)
    set_flag(QcFlag.FLAT_LINE, indices[_detect_flat_lines(times, values, thresholds, config)])
    set_flag(QcFlag.SPIKE, indices[_detect_spikes(times, values, thresholds)])

    steps = np.diff(values, prepend=values[0])
    is_jump = (steps if config.protects_lows else np.abs(steps)) > thresholds.rate_of_change
    is_jump[1:] &= flags[indices[:-1]] == QcFlag.PASS  # the return from a fault is a good reading
    set_flag(QcFlag.RATE_OF_CHANGE, indices[is_jump])
    return flags


def _select_in_range(values: Floats, config: QcConfig) -> Mask:
    minimum = -np.inf if config.minimum is None else config.minimum
    maximum = np.inf if config.maximum is None else config.maximum
    return np.isfinite(values) & (values >= minimum) & (values <= maximum)


def _get_levels(values: Floats, config: QcConfig) -> Floats:
    return np.where(np.abs(values) <= config.zero_tolerance, 0.0, values)


def _validate_series(times: ArrayLike, values: ArrayLike) -> tuple[Ints, Floats]:
    times, values = np.asarray(times, np.int64), np.asarray(values, np.float64)
    if times.ndim != 1 or times.shape != values.shape:
        raise ValueError(f"times {times.shape} and values {values.shape} must be vectors of equal length")
    if (np.diff(times) <= 0).any():
        raise ValueError("times must be strictly increasing")
    return times, values


def _detect_out_of_water(times: Ints, conductivity_times: Ints, conductivity: Floats) -> Mask:
    """Find readings whose latest conductivity fell from that of water to that of air in one step.

    A gradual fall is a fouled or frozen cell, beside which the other probes still read correctly.
    """
    if not len(conductivity):
        return np.zeros(len(times), bool)
    is_near_zero = np.abs(conductivity) <= MAX_CONDUCTIVITY_IN_AIR
    before_run = np.maximum.accumulate(np.where(is_near_zero, 0, np.arange(len(conductivity))))
    is_in_air = is_near_zero & (conductivity[before_run] >= MIN_CONDUCTIVITY_IN_WATER)
    is_in_air &= conductivity_times - conductivity_times[before_run] <= MAX_RUN_SECONDS
    latest = np.searchsorted(conductivity_times, times, side="right") - 1
    return (
        (latest >= 0)
        & (times - conductivity_times[latest] < MAX_CONDUCTIVITY_AGE_SECONDS)
        & is_in_air[latest]
    )


def _detect_flat_lines(times: Ints, values: Floats, thresholds: Thresholds, config: QcConfig) -> Mask:
    """Find stuck values and dropouts to zero, among runs of identical values.

    A run above `plateau_maximum` is stuck if it outlasts the threshold; its first reading passes unless a
    jump leads to it. A run on the plateau is natural unless a jump leads to it: then zeros fail at once,
    and other values once they outlast the threshold. Zeros after a gap fail if a jump ends them.
    """
    levels = _get_levels(values, config)
    intervals = np.diff(times, prepend=times[0] - 2 * MAX_STEP_SECONDS)
    follows_gap = intervals > MAX_STEP_SECONDS
    # A dropout continues across a gap, since a failed sensor often transmits intermittently.
    is_start = (np.diff(levels, prepend=np.nan) != 0) | (follows_gap & (levels != 0))
    run_indices, run_starts = is_start.cumsum() - 1, np.flatnonzero(is_start)
    starts, stops = run_starts[run_indices], np.append(run_starts[1:], len(times))[run_indices]
    is_jump = np.append(np.abs(np.diff(values, prepend=values[0])) > thresholds.spike, False)

    has_recent_start = times - times[starts] <= MAX_RUN_SECONDS
    starts_with_jump = has_recent_start & is_jump[starts]
    ends_with_jump = is_jump[stops] & (
        times[np.minimum(stops, len(times) - 1)] - times <= MAX_FLAT_LINE_SECONDS
    )
    is_dropout = (levels == 0) & (
        starts_with_jump | (has_recent_start & follows_gap[starts] & ends_with_jump)
    )

    required_seconds = thresholds.flat_line_seconds[starts]
    is_long = (required_seconds <= MAX_FLAT_LINE_SECONDS) & (
        times[stops - 1] - times[starts] >= required_seconds
    )
    is_repeat = (levels > config.plateau_maximum) & ~is_start
    is_stuck = (levels != 0) & (is_long | ~has_recent_start) & (is_repeat | starts_with_jump)
    return is_dropout | is_stuck


def _detect_spikes(times: Ints, values: Floats, thresholds: Thresholds) -> Mask:
    """Find excursions of at most MAX_SPIKE_SECONDS between two opposite jumps.

    Each reading must also depart from the surrounding median by the threshold, which spares good readings
    between two spikes.
    """
    steps = np.diff(values, prepend=values[0])
    jumps = np.flatnonzero(np.abs(steps) > thresholds.spike)
    is_spike = np.zeros(len(times), bool)
    jump_limits = np.searchsorted(times[jumps - 1], times[jumps] + MAX_SPIKE_SECONDS, side="right")
    for jump_index, start in enumerate(jumps):
        direction = np.sign(steps[start])
        later_jumps = jumps[jump_index + 1 : jump_limits[jump_index]]
        returns = later_jumps[direction * steps[later_jumps] < 0]
        if len(returns):
            first = np.searchsorted(times, times[start] - SPIKE_CONTEXT_SECONDS)
            last = np.searchsorted(times, times[start] + SPIKE_CONTEXT_SECONDS, side="right")
            departures = direction * (values[start : returns[0]] - np.median(values[first:last]))
            is_spike[start : returns[0]] |= departures > thresholds.spike[start]
    return is_spike
