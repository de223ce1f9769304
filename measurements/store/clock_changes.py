"""Assigning incoming clock readings to the right hour around a change of daylight saving. No database."""

from collections.abc import Mapping
from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measurements.parsing.types import TimeKind
from measurements.parsing.values.repeated_hours import find_second_hours
from measurements.timestamps import TimeAnomaly, to_utc_times, to_wall_times

_SERIES = ["station", "parameter"]


def assign_repeated_hours(
    incoming: pd.DataFrame, stored: pd.DataFrame, zones: Mapping[int, tzinfo]
) -> pd.DataFrame:
    """Move the readings of the second of two equal autumn hours from the first, where they arrive.

    `incoming` is sorted by series and time, and indexed by the order in the file.
    """
    shifts = _compute_repeat_shifts(incoming, zones)
    if not shifts.any():
        return incoming
    stored_indices = stored.groupby(_SERIES).indices

    def continues_record(indices: NDArray[np.intp], shift: int) -> bool:
        night = incoming.iloc[indices]
        return _continues_record(
            night, shift, stored.iloc[stored_indices.get(tuple(night[_SERIES].iloc[0]), [])]
        )

    is_second = find_second_hours(incoming, shifts, _SERIES, continues_record)
    return incoming.assign(time=incoming["time"].to_numpy() + shifts * is_second)


def _compute_repeat_shifts(incoming: pd.DataFrame, zones: Mapping[int, tzinfo]) -> NDArray[np.int64]:
    """For each row, the seconds until its clock reading recurs, or 0."""
    shifts, times = np.zeros(len(incoming), np.int64), incoming["time"].to_numpy()
    is_local = incoming["clock"].to_numpy() == TimeKind.LOCAL
    for zone in {zone for zone in zones.values() if zone.utcoffset(None) is None}:
        stations = [station for station, station_zone in zones.items() if station_zone == zone]
        if (mask := is_local & np.isin(incoming["station"], stations)).any():
            walls = to_wall_times(times[mask], np.full(mask.sum(), TimeKind.LOCAL), zone)
            shifts[mask] = to_utc_times(walls, zone, first=False) - times[mask]
    return shifts


def _continues_record(night: pd.DataFrame, shift: int, stored: pd.DataFrame) -> bool:
    """Whether readings within one of the two hours follow the stored ones, as opposed to resending them."""
    times, values = night["time"].to_numpy(), night["value"].to_numpy()
    nearby = stored[stored["time"].between(times.min(), times.max() + shift)]
    if set(zip(times, values, strict=True)) <= set(zip(nearby["time"], nearby["value"], strict=True)):
        return False
    overlap = nearby[nearby["time"].isin(times)]
    extends_first_hour = len(overlap) and set(zip(overlap["time"], overlap["value"], strict=True)) <= set(
        zip(times, values, strict=True)
    )
    return len(nearby) > 0 and not extends_first_hour


def adopt_time_anomalies(incoming: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Give an incoming row the anomaly of a stored row with its time and value.

    An export cannot state an anomaly, and neither can a resend after the station's zone has changed.
    """
    anomalous = stored[stored["time_anomaly"] != TimeAnomaly.NONE]
    if anomalous.empty:
        return incoming
    columns = [*_SERIES, "time", "depth", "value"]
    candidates = incoming[incoming["time_anomaly"] == TimeAnomaly.NONE].reset_index(names="label")
    pairs = candidates[[*columns, "clock", "label"]].merge(anomalous[[*columns, "time_anomaly"]], on=columns)
    pairs = pairs[(pairs["clock"] == TimeKind.ZONED) | (pairs["time_anomaly"] == TimeAnomaly.REPEATED)]
    pairs = pairs.drop_duplicates(columns, keep="last")
    incoming = incoming.astype({"time_anomaly": "int64"})
    incoming.loc[pairs["label"], "time_anomaly"] = pairs["time_anomaly"].to_numpy()
    return incoming
