"""When an episode starts and ends. Live evaluation and replays share these functions. No Django.

Values and thresholds are multiplied by the rule's sign, so that a breach is always a value under the
threshold. Times are Unix seconds in ascending order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from measurements.qc.engine.checks import MAX_SPIKE_SECONDS
from measurements.qc.engine.config import DAY, QcConfig
from measurements.qc.engine.thresholds import MAX_STEP_SECONDS, MIN_REFERENCE_STEPS

type Times = NDArray[np.int64]
type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]

# Oxygen falls every night and with every tide. An episode that starts within RELAPSE_SECONDS of the
# previous one therefore ends only after a whole daily cycle of recovered values.
RELAPSE_SECONDS = 7 * DAY
RELAPSE_RECOVERY_SECONDS = DAY
# A forecast episode ends when the chance is under this fraction of the rule's level.
FORECAST_RECOVERY_FRACTION = 0.5


@dataclass(frozen=True)
class Limits:
    threshold: float
    hysteresis: float
    duration_seconds: int


@dataclass(frozen=True)
class Breach:
    """An episode, as indices of readings."""

    first: int  # the first reading of the run that reached the duration
    confirmed: int  # the reading at which it did
    end: int | None  # the reading that completed the recovery
    is_relapse: bool


def compute_run_starts(mask: Mask) -> NDArray[np.int64]:
    """Return for each true element of `mask` the index at which its run of true elements starts."""
    indices = np.arange(len(mask))
    return np.minimum(np.maximum.accumulate(np.where(mask, 0, indices + 1)), indices)


def find_breaches(
    times: Times,
    values: Floats,
    spans: Times,
    limits: Limits,
    *,
    previous_end: int | None = None,
    open_is_relapse: bool | None = None,
) -> list[Breach]:
    """Return the episodes in the readings, of which only the last can be open.

    Args:
        times, values, spans: Each reading, and the seconds that it stands for: 0 for a sensor's.
        previous_end: When the previous episode ended. Readings up to then start none.
        open_is_relapse: If not None, an episode is open at the first reading, with this `is_relapse`.
    """
    is_past, is_recovered = values < limits.threshold, values >= limits.threshold + limits.hysteresis
    past_starts = compute_run_starts(is_past)
    past_seconds = times + spans - times[past_starts]
    recovered_seconds = times + spans - times[compute_run_starts(is_recovered)]
    confirmations = np.flatnonzero(is_past & (past_seconds >= limits.duration_seconds))
    recoveries = {
        is_relapse: np.flatnonzero(is_recovered & (recovered_seconds >= seconds))
        for is_relapse, seconds in (
            (False, min(limits.duration_seconds, RELAPSE_RECOVERY_SECONDS)),
            (True, RELAPSE_RECOVERY_SECONDS),
        )
    }
    breaches = []
    if open_is_relapse is not None:
        breaches.append(Breach(0, 0, _find_next(recoveries[open_is_relapse], 0), open_is_relapse))
    while not breaches or breaches[-1].end is not None:
        previous_end = int(times[breaches[-1].end]) if breaches else previous_end
        start_index = 0 if previous_end is None else int(times.searchsorted(previous_end, "right"))
        if (confirmed := _find_next(confirmations, start_index)) is None:
            break
        first = max(int(past_starts[confirmed]), start_index)
        is_relapse = previous_end is not None and bool(times[first] - previous_end <= RELAPSE_SECONDS)
        breaches.append(Breach(first, confirmed, _find_next(recoveries[is_relapse], confirmed), is_relapse))
    return breaches


def _find_next(indices: NDArray[np.intp], minimum: int) -> int | None:
    position = indices.searchsorted(minimum)
    return int(indices[position]) if position < len(indices) else None


def count_settled_readings(times: Times, values: Floats, config: QcConfig) -> int:
    """Return how many leading readings the spike test can no longer flag as a fall.

    The rest follow a jump so closely that the next reading may still complete a spike.
    """
    if "spike" in config.disabled_tests or len(times) <= MIN_REFERENCE_STEPS:
        return len(times)
    min_jumps = config.spike_threshold or np.maximum(
        config.min_jump, config.min_relative_jump * np.abs(values[:-1])
    )
    is_jump = (-np.diff(values) > min_jumps) & (np.diff(times) <= MAX_STEP_SECONDS)
    jumps = np.flatnonzero(is_jump & (times[-1] - times[1:] <= MAX_SPIKE_SECONDS))
    return int(jumps[0]) + 1 if len(jumps) else len(times)


def is_forecast_warning(chance: float, level: float, was_warning: bool) -> bool:
    return chance >= level * (FORECAST_RECOVERY_FRACTION if was_warning else 1)
