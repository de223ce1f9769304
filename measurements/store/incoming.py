"""Preparing a frame of incoming values, and comparing it with the stored ones without writing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measurements.models import BatchKind, BatchState, FlagSource, ImportBatch, Relocation
from measurements.store import additions, daily_series, quality_control, sql
from measurements.store.amendments import get_possible_ranges
from measurements.store.clock_changes import adopt_time_anomalies, assign_repeated_hours
from measurements.store.columns import Columns
from measurements.store.diff import CHANGED, CONFLICT, Changes, find_changes
from measurements.store.flags import FLAG_COLUMNS, complete_flags
from measurements.store.loading import load_ranked_rows, split_spans
from measurements.store.quality_control import ROW_COLUMNS, QcResult, QualityControl
from measurements.store.resolution import factorize_keys

# The id of the alias through which a row's station or parameter was found, or 0.
ALIAS_COLUMNS = ["station_alias", "parameter_alias"]


@dataclass(frozen=True)
class Merge:
    """A published batch that moved rows to another station or parameter."""

    batch_id: int
    aliases: dict[str, list[int]]  # by alias column, the aliases that led to the source before the merge

    def select_aliased(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        mask = np.zeros(len(frame), bool)
        for column in self.aliases.keys() & set(frame):
            mask |= np.isin(frame[column], self.aliases[column])
        return mask


@dataclass(frozen=True)
class IncomingChunk:
    """Whole series of a frame, and the stored rows around them."""

    incoming: pd.DataFrame  # indexed by position in the frame
    stored: pd.DataFrame
    spans: pd.DataFrame
    merges: list[Merge]


type ReplacedListener = Callable[[pd.DataFrame], None]
# Gets `QcResult.changed_rows`. An incoming row has the `id` 0, and its position in the frame as its index.
type FlagListener = Callable[[pd.DataFrame], None]


def compare_measurements(
    frame: pd.DataFrame, on_replaced: ReplacedListener | None = None, on_flagged: FlagListener | None = None
) -> NDArray[np.int8]:
    """For each row, whether writing it would be NEW, UNCHANGED, CHANGED or a CONFLICT.

    `on_replaced` gets the result of `describe_replaced` for each chunk that has such rows.
    """
    outcome = np.empty(len(frame), np.int8)
    for chunk, changes, _result in plan_chunks(frame, None, on_replaced, on_flagged):
        outcome[chunk.incoming.index] = changes.outcome
    return outcome


def plan_chunks(
    frame: pd.DataFrame,
    batch: ImportBatch | None,
    on_replaced: ReplacedListener | None,
    on_flagged: FlagListener | None,
) -> Iterator[tuple[IncomingChunk, Changes, QcResult]]:
    """Compare and test each chunk. The rows to add already have their QC flags. A preview has no `batch`."""
    control = QualityControl()
    flag_source = FlagSource.USER if batch and batch.kind != BatchKind.FILE else FlagSource.FILE
    for chunk in split_incoming(frame, flag_source, control):
        changes, stored = compare_chunk(chunk, on_replaced), chunk.stored
        added = changes.added.assign(id=0, batch=batch.pk if batch else 0)
        current = added.loc[added["is_current"], ROW_COLUMNS]
        retained = stored.loc[~stored["superseded"] & ~stored["id"].isin(changes.superseded_ids), ROW_COLUMNS]
        result = control.check_rows(
            chunk.spans, pd.concat([current, retained]) if len(retained) else current, stored
        )
        if len(result.changed_rows):
            flagged = result.changed_rows[result.changed_rows["id"] == 0]
            added.loc[flagged.index, FLAG_COLUMNS] = flagged[FLAG_COLUMNS]
            if on_flagged:
                on_flagged(result.changed_rows)
        yield chunk, replace(changes, added=added), result


def convert_small_frame(frame: pd.DataFrame) -> tuple[Columns, dict[int, tzinfo]] | None:
    """Return the arguments of `additions.plan_addition`, unless a row may belong to a `Merge`."""
    if not 0 < len(frame) <= additions.MAX_ROWS:
        return None
    if any(frame[name].any() for name in ALIAS_COLUMNS if name in frame):
        return None
    columns = {name: frame[name].to_numpy() for name in sql.ALL_COLUMNS if name in frame}
    return columns, daily_series.load_zones(np.unique(columns["station"]).tolist())


def compare_chunk(chunk: IncomingChunk, on_replaced: ReplacedListener | None) -> Changes:
    changes = find_changes(chunk.incoming, chunk.stored)
    if on_replaced and (is_replacing := np.isin(changes.outcome, [CHANGED, CONFLICT])).any():
        incoming = chunk.incoming.assign(outcome=changes.outcome)[is_replacing]
        on_replaced(describe_replaced(incoming, chunk.stored[~chunk.stored["superseded"]]))
    return changes


def describe_replaced(incoming: pd.DataFrame, current: pd.DataFrame) -> pd.DataFrame:
    """By position in the frame, `outcome`, `time`, and the values (`before`) and `flag` at each row's key."""
    current = current.sort_values("id")
    keys = factorize_keys(pd.concat([incoming[sql.ALL_COLUMNS], current[sql.ALL_COLUMNS]]))
    incoming_keys, current = keys[: len(incoming)].tolist(), current.assign(key=keys[len(incoming) :])
    texts: dict[int, list[str]] = {key: [] for key in incoming_keys}
    flags = dict.fromkeys(incoming_keys, "")
    matches = current[current["key"].isin(incoming_keys)][["key", "qualifier", "value", "flag"]]
    for key, qualifier, value, flag in matches.to_numpy().tolist():
        texts[key].append(f"{qualifier}{value:.12g}")
        flags[key] = flags[key] or flag
    return incoming[["outcome", "time"]].assign(
        before=["; ".join(texts[key]) for key in incoming_keys], flag=[flags[key] for key in incoming_keys]
    )


def split_incoming(
    frame: pd.DataFrame, flag_source: FlagSource = FlagSource.FILE, control: QualityControl | None = None
) -> Iterator[IncomingChunk]:
    """Whole series, a bounded number of values at a time. A series that only `control` needs has no rows."""
    ranges, merges, control = get_possible_ranges(), _get_merges(), control or QualityControl()
    zones = daily_series.load_zones(frame["station"].unique().tolist())
    defaults = sql.OPTIONAL_COLUMNS | dict.fromkeys(ALIAS_COLUMNS, 0)
    optional = [name for name in defaults if name in frame and (frame[name] != defaults[name]).any()]
    text_columns = ["qualifier", "flag", *(name for name in optional if defaults[name] == "")]
    frame = frame[sql.COLUMNS + optional].reset_index(drop=True)
    series = control.compute_sort_keys(frame)
    order, start = np.lexsort((frame["time"].to_numpy(), series)), 0
    all_spans = frame.groupby(["station", "parameter"])["time"].agg(first="min", last="max", size="size")
    for spans in split_spans(control.expand_spans(all_spans.reset_index(), frame)):
        stop = int(series.searchsorted(control.compute_sort_keys(spans)[-1], "right", sorter=order))
        incoming, start = frame.iloc[order[start:stop]], stop
        incoming = sql.fill_optional_columns(incoming.astype(dict.fromkeys(text_columns, object)))
        incoming = complete_flags(incoming, ranges, flag_source)
        stored = load_ranked_rows(quality_control.pad_spans(spans))
        incoming = adopt_time_anomalies(assign_repeated_hours(incoming, stored, zones), stored)
        incoming, stored = _assign_merges(incoming, stored, merges)
        yield IncomingChunk(incoming, stored, spans, merges)


def _get_merges() -> list[Merge]:
    corrections = ImportBatch.objects.filter(kind=BatchKind.CORRECTION, state=BatchState.PUBLISHED)
    moves = corrections.filter(choices__has_key="aliases").order_by("pk")
    return [Merge(pk, choices["aliases"]) for pk, choices in moves.values_list("pk", "choices")]


def _assign_merges(
    incoming: pd.DataFrame, stored: pd.DataFrame, merges: list[Merge]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add the column `merge` that `find_changes` describes."""
    incoming_merges, stored_merges = np.zeros(len(incoming), np.int64), np.zeros(len(stored), np.int64)
    for merge in reversed(merges):
        incoming_merges[merge.select_aliased(incoming)] = merge.batch_id
    if merges:
        links = sql.load_links(Relocation, stored["id"].to_numpy())
        links = links[links["batch"].isin([merge.batch_id for merge in merges])]
        stored_merges = stored["id"].map(links.groupby("id")["batch"].min()).fillna(0).to_numpy(np.int64)
    for name in set(ALIAS_COLUMNS) & set(incoming):
        stored = stored.assign(**{name: 0})
    return incoming.assign(merge=incoming_merges), stored.assign(merge=stored_merges)
