"""Telling apart the two equal hours of the night when daylight saving ends."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measurements.parsing.frames import concatenate_frames
from measurements.parsing.io.workbook import Mask
from measurements.parsing.spool import Spool

type Times = NDArray[np.int64]
SHIFT_COLUMN = "repeat_shift"
_SERIES = ["station", "parameter"]
_NIGHT_SECONDS = 6 * 3600  # on either side of a repeated hour; `_detect_second_hour` looks no further


def find_second_hours(
    readings: pd.DataFrame,
    shifts: np.ndarray,
    series_columns: list[str],
    continues_record: Callable[[NDArray[np.intp], int], bool] | None = None,
) -> Mask:
    """Return which of `readings` belong to the second hour. All arrive with their time in the first.

    Args:
        readings: `series_columns`, `time`, `depth` and `layer`, sorted by series and time, and indexed by
            the order in the file.
        shifts: For each row, the seconds until its clock reading recurs, or 0.
        continues_record: Decides for the row indices and the shift of a night that the file cannot settle.
    """
    times, file_order = readings["time"].to_numpy(), readings.index.to_numpy()
    series_numbers = readings.groupby(series_columns).ngroup().to_numpy()
    series_indices = pd.Series(series_numbers).groupby(series_numbers).indices
    ambiguous = readings[["depth", "layer"]].assign(series=series_numbers, index=np.arange(len(times)))[
        shifts > 0
    ]
    year = times[shifts > 0].astype("datetime64[s]").astype("datetime64[Y]")
    is_second = np.zeros(len(times), bool)
    for _key, night in ambiguous.groupby(["series", "depth", "layer", year], dropna=False):
        members, indices = series_indices[night["series"].iloc[0]], night.sort_index()["index"].to_numpy()
        if times[members[0]] < times[members[-1]] and np.median(np.diff(file_order[members])) < 0:
            indices = indices[::-1]  # the file lists the newest reading first
        shift = int(shifts[indices[0]])
        if (verdict := _detect_second_hour(times[indices], shift, times[members])) is not None:
            is_second[indices] = verdict
        elif continues_record:
            is_second[indices] = continues_record(indices, shift)
    return is_second


def _detect_second_hour(times: Times, shift: int, series_times: Times) -> Mask | bool | None:
    """`times` are one night's ambiguous readings in the order of recording. None: they lie in either hour."""
    start, end, steps = times.min(), times.max(), np.diff(times, prepend=times[0] - 1)
    has_earlier = ((series_times >= start - shift) & (series_times < start)).any()
    has_later = ((series_times > end + shift) & (series_times <= end + 2 * shift)).any()
    if (steps < 0).any():
        return np.cumsum(steps < 0) > 0
    if (steps == 0).any():  # without adjacent readings these are replicates
        return (steps == 0) & (has_earlier or has_later)
    return not has_earlier if has_earlier or has_later else None


def shift_second_hours(frames: Iterator[pd.DataFrame], repeated_times: Times) -> Iterator[pd.DataFrame]:
    """Yield a file's `frames` without SHIFT_COLUMN, which is added to the times of the second hour.

    `repeated_times` are the distinct times that have a shift, ascending.
    """
    spool: Spool[pd.DataFrame] = Spool()
    nights = []
    for frame in frames:
        frame.index += spool.row_count
        spool.append(frame, len(frame))
        first, stop = (
            repeated_times.searchsorted(frame["time"] + d) for d in (-_NIGHT_SECONDS, _NIGHT_SECONDS)
        )
        nights.append(frame[first < stop].reset_index(names="position"))
    readings = concatenate_frames(nights)
    series_columns = [*_SERIES, "issued"] if "issued" in readings else _SERIES
    readings = readings.set_index("position").sort_values([*series_columns, "time"], kind="stable")
    positions = readings.index[find_second_hours(readings, readings[SHIFT_COLUMN].to_numpy(), series_columns)]
    for frame in spool.drain_items():
        frame["time"] += frame.pop(SHIFT_COLUMN) * frame.index.isin(positions)
        yield frame.reset_index(drop=True)
