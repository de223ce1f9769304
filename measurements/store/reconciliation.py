"""Updating the supersessions, conflicts, QC flags and series to match `resolution`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pandas as pd
from django.db.models import QuerySet

from core.common.raw_sql import fetch_rows, format_ids
from measurements.models import Conflict, ImportBatch, Measurement, Parameter, Series, Supersession
from measurements.qc.selectors import QcSettings
from measurements.series import SeriesKey, get_reported_keys
from measurements.signals import series_changed
from measurements.store import daily_series, quality_control, series_updates, sql
from measurements.store.flags import FLAG_COLUMNS
from measurements.store.loading import get_spans, load_ranked_rows, split_spans
from measurements.store.quality_control import ROW_COLUMNS, QualityControl
from measurements.store.resolution import resolve_rows
from measurements.store.series_updates import SeriesUpdate
from stations.models import Station

type Progress = Callable[[float], None]


@dataclass
class Reconciliation:
    """The writes that make the cached state right. Each frame has the `id` and `batch` of measurements."""

    series: list[SeriesUpdate] = field(default_factory=list)
    removed_links: list[tuple[sql.Link, pd.DataFrame]] = field(default_factory=list)
    added_links: list[tuple[sql.Link, pd.DataFrame]] = field(default_factory=list)
    revised_flags: list[pd.DataFrame] = field(default_factory=list)  # each is a `QcResult.changed_rows`

    def save_changes(self) -> None:
        """Call within a transaction."""
        for model, links in self.removed_links:
            sql.delete_links(model, links["id"].to_numpy())
        for model, links in self.added_links:
            sql.insert_links(model, links["batch"].to_numpy(), links["id"].to_numpy())
        for rows in self.revised_flags:
            sql.update_rows(rows, FLAG_COLUMNS)
        publish_series([self.series])
        sql.analyze_batch_table()


def plan_reconciliation(
    spans: pd.DataFrame,
    without: ImportBatch | None = None,
    progress: Progress | None = None,
    settings: QcSettings | None = None,
) -> Reconciliation:
    """Compute the writes without making any, so that their transaction can be short.

    `settings` replaces the stored QC settings, for a preview.
    """
    plan, control = Reconciliation(), QualityControl(settings)
    spans = control.expand_spans(spans)
    conflict_ids = list(Conflict.objects.values_list("measurement", flat=True))
    for chunk in split_spans(spans):
        stored = load_ranked_rows(quality_control.pad_spans(chunk), without)
        resolution = resolve_rows(stored, stored["key"].to_numpy())
        links, is_superseded = stored[["id", "batch"]], stored["superseded"].to_numpy()
        conflicts = links[stored["id"].isin(conflict_ids)]
        plan.removed_links += [
            (Supersession, links[resolution.is_current & is_superseded]),
            (Conflict, conflicts),
        ]
        plan.added_links += [
            (Supersession, links[~resolution.is_current & ~is_superseded]),
            (Conflict, links[resolution.is_conflict]),
        ]
        result = control.check_rows(chunk, stored.loc[resolution.is_current, ROW_COLUMNS], stored)
        plan.revised_flags.append(result.changed_rows)
        plan.series += daily_series.recompute_days(result.spans, result.rows)
        if progress:
            progress((chunk.index[-1] + 1) / len(spans))
    return plan


def rebuild_series(*measurements: QuerySet[Measurement]) -> None:
    """Update all derived state after rows were added or changed. Call within `acquire_write_lock`."""
    plan_reconciliation(get_spans(*measurements)).save_changes()


def publish_series(chunks: Iterable[list[SeriesUpdate]]) -> None:
    """Save the changed series, a chunk at a time, and send `series_changed` once."""
    keys: list[SeriesKey] = []
    for changed in filter(None, chunks):
        series_updates.save_series(changed)
        keys += _get_keys(changed)
    if keys:
        series_changed.send(Series, keys=keys)


def _get_keys(changed: list[SeriesUpdate]) -> list[SeriesKey]:
    station_ids, parameter_ids = (
        {getattr(row, name) for row in changed} for name in ("station_id", "parameter_id")
    )
    rows = fetch_rows(
        f"""SELECT 'station', id, code FROM {Station._meta.db_table} WHERE id IN ({format_ids(station_ids)})
            UNION ALL SELECT 'parameter', id, code FROM {Parameter._meta.db_table}
            WHERE id IN ({format_ids(parameter_ids)})"""
    )
    codes = {(table, pk): code for table, pk, code in rows}
    keys = [
        SeriesKey(codes["station", series.station_id], codes["parameter", series.parameter_id], series.layer)
        for series in changed
    ]
    return keys + get_reported_keys(keys)
