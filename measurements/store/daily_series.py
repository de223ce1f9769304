"""Recomputing the daily and hourly series of the current measurements."""

from collections.abc import Collection, Mapping
from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.common.raw_sql import format_ids, open_binary_cursor
from measurements import aggregation
from measurements.aggregation import DAY, NO_HOURS, Days, Hours, unpack_days
from measurements.models import Layer, Series
from measurements.parsing.types import TimeKind
from measurements.store.columns import Columns, Table, find_span_indices, get_series_ids, select_rows
from measurements.store.hourly_blocks import load_blocks, splice_blocks
from measurements.store.series_updates import Schedule, SeriesUpdate, compute_schedule, describe_days
from measurements.timestamps import DAY_SECONDS, to_standard_hours, to_wall_times
from stations.models import Station
from stations.zones import parse_zone

# A time's day in any zone is within one of its day in UTC. So days are recomputed one day past the
# changed times, from the values of one day more.
RECOMPUTE_MARGIN_DAYS, READ_MARGIN_DAYS = 1, 2
_VALUE_COLUMNS = ("station", "parameter", "time", "clock", "depth", "value", "qualifier", "layer")


def pad_spans(spans: pd.DataFrame) -> pd.DataFrame:
    return spans.assign(**pad_times(spans["first"].to_numpy(), spans["last"].to_numpy()))


def pad_times(first: NDArray[np.int64], last: NDArray[np.int64]) -> Columns:
    """The `first` and `last` time whose values `recompute_days` needs, for changes between these times."""
    return {
        "first": (first // DAY_SECONDS - READ_MARGIN_DAYS) * DAY_SECONDS,
        "last": (last // DAY_SECONDS + READ_MARGIN_DAYS + 1) * DAY_SECONDS,
    }


def load_zones(station_ids: Collection[int]) -> dict[int, tzinfo]:
    zone_names = Station.objects.filter(pk__in=station_ids).values_list("pk", "time_zone")
    return {pk: parse_zone(name) for pk, name in zone_names}


def recompute_days(
    spans: Table, values: Table, zones: Mapping[int, tzinfo] | None = None
) -> list[SeriesUpdate]:
    """Return the series that change, given the current `values` around `spans`. An empty one has count 0."""
    stations, parameters, firsts, lasts = (
        np.asarray(spans[name]) for name in ("station", "parameter", "first", "last")
    )
    zones = zones or load_zones(np.unique(stations).tolist())
    aggregated = _aggregate_values(_select_usable_values(spans, values), zones)
    starts, stops = (
        firsts // DAY_SECONDS - RECOMPUTE_MARGIN_DAYS,
        lasts // DAY_SECONDS + RECOMPUTE_MARGIN_DAYS + 1,
    )
    day_spans = {
        (station, parameter): (start, stop)
        for station, parameter, start, stop in np.column_stack([stations, parameters, starts, stops]).tolist()
    }
    stored = _load_stored_series(day_spans)
    stored_blocks = load_blocks({pk: day_spans[key[:2]] for key, (pk, _packed) in stored.items()})
    schedules: dict[bytes, Schedule] = {}
    changed, empty_days, layers = [], np.empty(0, DAY), Layer.values
    for series_id, ((station, parameter), span) in zip(
        get_series_ids(spans).tolist(), day_spans.items(), strict=True
    ):
        for layer in layers:
            pk, before = stored.get((station, parameter, layer), (0, b""))
            new, hours = aggregated.get((series_id, layer), (empty_days, NO_HOURS))
            if not before and new is empty_days:
                continue
            packed = _splice_days(before, new, span)
            days = unpack_days(packed)
            key = b"".join([days[name].tobytes() for name in ("day", "hours", "interval")])
            schedule = schedules[key] = schedules.get(key) or compute_schedule(days)
            days["sensor"], days["complete"] = schedule.is_sensor, schedule.is_complete
            changed_blocks = splice_blocks(stored_blocks.get(pk, {}), hours, span)
            if changed_blocks or packed != before:
                changed.append(
                    SeriesUpdate(station, parameter, layer, bytes(packed), changed_blocks=changed_blocks)
                )
                describe_days(changed[-1], schedule, zones[station])
    return changed


def _splice_days(packed: bytes, new: Days, span: tuple[int, int]) -> bytearray:
    """Replace the days of the half-open `span` by those in `new`."""
    start, stop = unpack_days(packed)["day"].searchsorted(span).tolist()
    begin, end = new["day"].searchsorted(span).tolist()
    spliced = bytearray(packed)
    spliced[start * DAY.itemsize : stop * DAY.itemsize] = new[begin:end].tobytes()
    return spliced


def _load_stored_series(keys: Collection[tuple[int, int]]) -> dict[tuple[int, int, str], tuple[int, bytes]]:
    """Return the id and the array of each layer of these stations and parameters."""
    stations, parameters = (format_ids({key[index] for key in keys}) for index in (0, 1))
    with open_binary_cursor() as cursor:
        cursor.execute(
            f"""SELECT station_id, parameter_id, layer, id, packed FROM {Series._meta.db_table}
                WHERE station_id IN ({stations}) AND parameter_id IN ({parameters})"""
        )
        return {row[:3]: row[3:] for row in cursor if row[:2] in keys}


def _select_usable_values(spans: Table, values: Table) -> Columns:
    """Select the unflagged values that the recomputed days may contain."""
    bounds = pad_times(np.asarray(spans["first"]), np.asarray(spans["last"]))
    columns = {name: np.asarray(values[name]) for name in _VALUE_COLUMNS}
    indices, times = find_span_indices(spans, columns), columns["time"]
    is_inside = (times >= bounds["first"][indices]) & (times <= bounds["last"][indices])
    return select_rows(columns, is_inside & (np.asarray(values["flag"]) == ""))


def _aggregate_values(
    values: Columns, zones: Mapping[int, tzinfo]
) -> dict[tuple[int, str], tuple[Days, Hours]]:
    """`zones` is by station id."""
    station, time, clock = (np.asarray(values[name], np.int64) for name in ("station", "time", "clock"))
    by_zone: dict[tzinfo, list[int]] = {}
    for pk, zone in zones.items():
        by_zone.setdefault(zone, []).append(pk)
    wall_time, hour = np.zeros((2, len(time)), np.int64)
    for zone, zone_stations in by_zone.items():
        rows = np.isin(station, zone_stations)
        wall_time[rows] = to_wall_times(time[rows], clock[rows], zone)
        hour[rows] = to_standard_hours(time[rows], zone)
    below, above = (values["qualifier"] == sign for sign in "<>")
    series, depth, value = get_series_ids(values), values["depth"], values["value"]
    is_bottom = (values["layer"] == Layer.BOTTOM.value) & np.isnan(depth)
    return aggregation.aggregate_values(
        series, wall_time, hour, clock != TimeKind.DATE, depth, is_bottom, value, below, above
    )
