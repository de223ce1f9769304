"""Planning a sensor's delivery without data frames, where no incoming value revises a stored one.

Such rows need no `resolution`. They get the flags and the series that `incoming.plan_chunks` gives them,
from the same functions.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from measurements.models import Action, FlagSource
from measurements.parsing.types import TimeKind
from measurements.qc.selectors import load_settings
from measurements.store import daily_series, quality_control, sql
from measurements.store.columns import Columns, compute_spans, get_series_ids, select_rows
from measurements.store.flags import FLAG_COLUMNS, compute_flag_columns, get_stated_flags
from measurements.store.quality_control import ROW_COLUMNS, QualityControl
from measurements.store.series_updates import SeriesUpdate
from measurements.timestamps import to_wall_times

# Past these, the fixed cost of data frames no longer matters.
MAX_ROWS, MAX_SERIES = 20_000, 64
CLOCK_CHANGE_SECONDS = 3 * 3600
_CONTENT_COLUMNS = ("value", "qualifier", "flag", "layer", "time_anomaly")


@dataclass(frozen=True)
class Addition:
    rows: Columns  # to insert, with their flags
    changed_flags: Columns  # like `QcResult.changed_rows`, with the index of an incoming row in `position`
    series: list[SeriesUpdate]


def plan_addition(
    incoming: Columns, zones: Mapping[int, tzinfo], *, drops_repeats: bool = False
) -> Addition | None:
    """Return None unless every row is a timed value at a key that has no published row.

    `incoming` has `sql.COLUMNS` and any of `sql.OPTIONAL_COLUMNS`, and `zones` is by station id. With
    `drops_repeats`, a row that equals the only row at its key is left out.
    """
    incoming, spans = _complete_columns(incoming), compute_spans(incoming)
    if not _is_eligible(incoming, spans, zones):
        return None
    control = QualityControl(load_settings(spans["parameter"].tolist(), list(zones)))
    spans = control.expand_addition(spans, incoming)
    stored = sql.load_published_columns(spans | quality_control.get_short_context(spans))
    is_new = _compare_rows(incoming, stored)
    if is_new is None or not (drops_repeats or is_new.all()):
        return None
    order = np.lexsort((incoming["time"], control.compute_sort_keys(incoming)))
    added = select_rows(incoming, order[is_new[order]])
    if not is_new.any():
        return Addition(added, added | {"id": added["position"]}, [])
    ranges = {pk: parameter.possible_range for pk, parameter in control.settings.parameters.items()}
    added |= compute_flag_columns(added, ranges, FlagSource.FILE)
    return _check_addition(added, stored, spans, control, zones)


def find_new_rows(incoming: Columns, zones: Mapping[int, tzinfo]) -> NDArray[np.bool_] | None:
    """Return which rows `plan_addition` would keep with `drops_repeats`, or None, without testing them."""
    incoming, spans = _complete_columns(incoming), compute_spans(incoming)
    if not _is_eligible(incoming, spans, zones):
        return None
    return _compare_rows(incoming, sql.load_published_columns(spans))


def detect_clock_changes(
    stations: NDArray[np.integer],
    times: NDArray[np.int64],
    clocks: NDArray[np.integer],
    zones: Mapping[int, tzinfo],
) -> NDArray[np.bool_]:
    """Return which rows have a local time within CLOCK_CHANGE_SECONDS of a change of UTC offset."""
    is_near, is_local = np.zeros(len(times), bool), clocks == TimeKind.LOCAL
    for zone in {zone for zone in zones.values() if zone.utcoffset(None) is None} if is_local.any() else ():
        mask = is_local & np.isin(stations, [station for station in zones if zones[station] == zone])
        before = to_wall_times(times[mask] - CLOCK_CHANGE_SECONDS, clocks[mask], zone)
        after = to_wall_times(times[mask] + CLOCK_CHANGE_SECONDS, clocks[mask], zone)
        is_near[mask] = after - before != 2 * CLOCK_CHANGE_SECONDS
    return is_near


def _complete_columns(incoming: Columns) -> Columns:
    row_count = len(incoming["time"])
    return sql.build_default_columns(row_count) | incoming | {"position": np.arange(row_count)}


def _is_eligible(incoming: Columns, spans: Columns, zones: Mapping[int, tzinfo]) -> bool:
    return not (
        len(spans["station"]) > MAX_SERIES
        or (incoming["clock"] == TimeKind.DATE).any()
        or detect_clock_changes(incoming["station"], incoming["time"], incoming["clock"], zones).any()
    )


def _compare_rows(incoming: Columns, stored: Columns) -> NDArray[np.bool_] | None:
    """Return which rows have a key of their own, or None if another is not an exact repeat."""
    nearby = select_rows(stored, np.isin(stored["time"], incoming["time"]))
    if not len(nearby["time"]):
        return np.ones(len(incoming["time"]), bool)
    incoming_keys, stored_keys = _list_keys(incoming), _list_keys(nearby)
    counts = Counter([*incoming_keys, *stored_keys])
    indices_by_key = {key: index for index, key in enumerate(stored_keys)}
    indices = np.array([indices_by_key.get(key, -1) for key in incoming_keys])
    is_new = indices < 0
    is_repeat = np.array([counts[key] == 2 for key in incoming_keys])
    is_repeat &= (
        (nearby["action"] == Action.DELIVER) & (nearby["clock"] != TimeKind.DATE) & ~nearby["superseded"]
    )[indices]
    nearby["flag"] = get_stated_flags(nearby)
    for name in _CONTENT_COLUMNS:
        is_repeat &= incoming[name] == nearby[name][indices]
    return is_new if (is_new | is_repeat).all() else None


def _list_keys(rows: Columns) -> list[tuple[int, int, float]]:
    depths = np.nan_to_num(rows["depth"], nan=np.inf)
    return list(zip(get_series_ids(rows).tolist(), rows["time"].tolist(), depths.tolist(), strict=True))


def _check_addition(
    added: Columns, stored: Columns, spans: Columns, control: QualityControl, zones: Mapping[int, tzinfo]
) -> Addition:
    """Test the rows to add among the `stored` ones, which are loaded again if the tests need more."""
    added_count = len(added["time"])
    rows = _join_current_rows(added, stored)
    records = control.split_records(rows)
    if not control.has_sufficient_context(spans, rows, records):
        stored = sql.load_published_columns(spans | quality_control.get_context(spans))
        rows = _join_current_rows(added, stored)
        records = control.split_records(rows)
    indices, flags = control.find_flag_changes(spans, rows, records, stored)
    for name in FLAG_COLUMNS:
        rows[name][indices] = flags[name]
    is_changed = rows["id"] == 0
    is_changed[indices] = True
    changed_spans = compute_spans(select_rows(rows, is_changed))
    is_needed = np.isin(get_series_ids(rows), get_series_ids(changed_spans))
    series = daily_series.recompute_days(changed_spans, select_rows(rows, is_needed), zones)
    return Addition(
        added | {name: rows[name][:added_count] for name in FLAG_COLUMNS}, select_rows(rows, indices), series
    )


def _join_current_rows(added: Columns, stored: Columns) -> Columns:
    is_current = ~stored["superseded"]
    added = added | dict.fromkeys(("id", "batch"), np.zeros(len(added["time"]), np.int64))
    stored = stored | {"position": np.full(len(is_current), -1)}
    return {
        name: np.concatenate([added[name], stored[name][is_current]]) for name in (*ROW_COLUMNS, "position")
    }
