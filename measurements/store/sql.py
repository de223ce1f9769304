"""Measurements as columns, to and from the database. Raw SQL lives here."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from django.db import connection
from django.db.models import Max, QuerySet
from django.utils import timezone
from numpy.typing import NDArray

from core.common.raw_sql import fetch_rows, open_binary_cursor
from measurements.models import (
    DETAIL_COLUMNS,
    BatchState,
    Confirmation,
    Conflict,
    ImportBatch,
    Measurement,
    Relocation,
    Supersession,
)
from measurements.store.bulk_insert import ROW_CHUNK_SIZE, insert_columns
from measurements.store.columns import Columns, Table, build_frame, find_span_indices, select_rows

COLUMNS = ["station", "parameter", "time", "clock", "depth", "value", "qualifier", "flag"]
# The default of each column that most rows leave empty. An `origin` of 0 is stored as NULL.
OPTIONAL_COLUMNS: dict[str, Any] = dict.fromkeys(["flag_code", "flag_source", "layer", *DETAIL_COLUMNS], "")
OPTIONAL_COLUMNS |= {"time_anomaly": 0, "action": 0, "origin": 0}
ALL_COLUMNS = [*COLUMNS, *OPTIONAL_COLUMNS]
_FIELDS = ["station_id", "parameter_id", *COLUMNS[2:]]
# The columns that are read for every row, with their dtypes. The others are read where one is set.
_NUMBER_TYPES: dict[str, Any] = dict.fromkeys(["station", "parameter", "time", "clock"], np.int64)
_NUMBER_TYPES |= {"depth": np.float64, "value": np.float64, "id": np.int64, "batch": np.int64}
_DEFAULTS = {"qualifier": "", "flag": ""} | OPTIONAL_COLUMNS
_DIFFERS_FROM_DEFAULTS = " OR ".join(f"m.{name} <> {default!r}" for name, default in _DEFAULTS.items())
_UNPUBLISHED_STATES = tuple(state for state in BatchState.values if state != BatchState.PUBLISHED)
# Excluded in place of a join, for which stale statistics make PostgreSQL visit every batch for each row.
_UNPUBLISHED_BATCHES = f"SELECT id FROM {ImportBatch._meta.db_table} WHERE state IN {_UNPUBLISHED_STATES}"
_IDS_IN_STATEMENT = 20_000
_MAX_ANALYZED_BATCHES = 500

type Link = type[Supersession | Conflict | Relocation]


def get_batch_ranks(batch_ids: pd.Series, without: ImportBatch | None = None) -> pd.Series:
    """By id, the position of each published batch among `batch_ids` in the order of publication, from 1.

    Only those batches are read, because scheduled pulls add thousands of others a day.
    """
    statement = f"""SELECT published_at IS NOT NULL, published_at, id FROM {ImportBatch._meta.db_table}
                    WHERE state = '{BatchState.PUBLISHED.value}' AND id"""
    records = sorted(_select_by_id(statement, np.setdiff1d(batch_ids.unique(), without.pk if without else 0)))
    ids = pd.Index([record[-1] for record in records], dtype="int64")
    return pd.Series(np.arange(1, len(ids) + 1), index=ids)


def load_published_rows(spans: Table, without: ImportBatch | None = None) -> pd.DataFrame:
    return build_frame(load_published_columns(spans, without))


def load_published_columns(spans: Table, without: ImportBatch | None = None) -> Columns:
    """The published rows, superseded or not, of each (station, parameter) from `first` to `last`.

    The result has ALL_COLUMNS, `id`, `batch` and `superseded`. The batch `without` counts as undone.
    """
    ignored = without.pk if without else 0
    firsts, lasts = np.asarray(spans["first"]), np.asarray(spans["last"])
    by_station: dict[int, list[tuple[int, int, int]]] = {}
    for station, *span in np.column_stack([spans["station"], spans["parameter"], firsts, lasts]).tolist():
        by_station.setdefault(station, []).append(tuple(span))
    records: list[tuple[Any, ...]] = []
    with open_binary_cursor() as cursor:
        for station, station_spans in by_station.items():
            parameters, station_firsts, station_lasts = zip(*station_spans, strict=True)
            cursor.execute(
                f"""SELECT m.station_id, m.parameter_id, m.time, m.clock, m.depth, m.value, m.id, m.batch_id,
                    EXISTS (SELECT 1 FROM {Supersession._meta.db_table} s WHERE s.measurement_id = m.id
                            AND s.batch_id <> {ignored} AND s.batch_id NOT IN ({_UNPUBLISHED_BATCHES})),
                    COALESCE({_DIFFERS_FROM_DEFAULTS}, FALSE)
                    FROM {Measurement._meta.db_table} m
                    WHERE m.station_id = %s AND m.parameter_id IN ({", ".join(["%s"] * len(parameters))})
                    AND m.time BETWEEN %s AND %s AND m.batch_id <> {ignored}
                    AND m.batch_id NOT IN ({_UNPUBLISHED_BATCHES})""",
                [station, *parameters, min(station_firsts), max(station_lasts)],
            )
            records += cursor.fetchall()
    rows = _convert_records(records, _NUMBER_TYPES | {"superseded": np.bool_, "has_text": np.bool_})
    indices = find_span_indices(spans, rows)
    is_included = (rows["time"] >= firsts[indices]) & (rows["time"] <= lasts[indices])
    rows = rows if is_included.all() else select_rows(rows, is_included)
    has_text = rows.pop("has_text")
    return rows | _load_text_columns(rows["id"], has_text)


def load_rows(measurements: QuerySet[Measurement]) -> pd.DataFrame:
    """ALL_COLUMNS, `id` and `batch` of a queryset, in the order of `id`."""
    rows = _convert_records(list(measurements.order_by("id").values_list(*_NUMBER_TYPES)), _NUMBER_TYPES)
    return build_frame(rows | _load_text_columns(rows["id"], np.ones(len(rows["id"]), bool)))


def build_default_columns(row_count: int) -> Columns:
    """Return `qualifier`, `flag` and OPTIONAL_COLUMNS with their defaults."""
    columns = {
        name: np.empty(row_count, object if text == "" else np.int64) for name, text in _DEFAULTS.items()
    }
    for name, default in _DEFAULTS.items():
        columns[name].fill(default)
    return columns


def fill_optional_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Add the missing OPTIONAL_COLUMNS with their defaults."""
    defaults = {
        name: column for name, column in build_default_columns(len(frame)).items() if name not in frame
    }
    return pd.concat([frame, build_frame(defaults).set_axis(frame.index)], axis=1) if defaults else frame


def _convert_records(records: list[tuple[Any, ...]], dtypes: dict[str, Any]) -> Columns:
    """NULL becomes NaN."""
    array = np.fromiter(records, list(dtypes.items()), len(records))
    return {name: array[name].copy() for name in dtypes}


def _load_text_columns(ids: NDArray[np.int64], has_text: NDArray[np.bool_]) -> Columns:
    """Read the columns that have defaults only where `has_text`, so that sensor rows load quickly."""
    columns = build_default_columns(len(ids))
    fields = ", ".join(f"COALESCE({name}, {default!r})" for name, default in _DEFAULTS.items())
    if records := _select_by_id(
        f"SELECT id, {fields} FROM {Measurement._meta.db_table} WHERE id", ids[has_text]
    ):
        cells, order = np.array(records, object), np.argsort(ids)
        indices = order[ids.searchsorted(cells[:, 0].astype(np.int64), sorter=order)]
        for index, name in enumerate(_DEFAULTS, 1):
            columns[name][indices] = cells[:, index]
    return columns


def load_links(model: Link, ids: NDArray[np.int64]) -> pd.DataFrame:
    """The `id` and `batch` of each link to these measurements."""
    statement = f"SELECT measurement_id, batch_id FROM {model._meta.db_table} WHERE measurement_id"
    return pd.DataFrame(_select_by_id(statement, ids), columns=["id", "batch"], dtype="int64")


def select_published_ids(ids: NDArray[np.int64]) -> list[int]:
    statement = f"""SELECT m.id FROM {Measurement._meta.db_table} m JOIN {ImportBatch._meta.db_table} b
                    ON b.id = m.batch_id WHERE b.state = '{BatchState.PUBLISHED.value}' AND m.id"""
    return [record[0] for record in _select_by_id(statement, ids)]


def _select_by_id(statement: str, ids: NDArray[np.int64]) -> list[tuple[Any, ...]]:
    return [row for id_list in _format_id_lists(ids) for row in fetch_rows(f"{statement} IN ({id_list})")]


def _format_id_lists(ids: NDArray[np.int64]) -> Iterator[str]:
    for start in range(0, len(ids), _IDS_IN_STATEMENT):
        yield ",".join(map(str, ids[start : start + _IDS_IN_STATEMENT].astype(np.int64).tolist()))


def insert_rows(batch: ImportBatch, rows: Table) -> None:
    columns = {field: np.asarray(rows[name]) for name, field in zip(COLUMNS, _FIELDS, strict=True)}
    for name, default in OPTIONAL_COLUMNS.items():
        if name in rows and (is_set := (column := np.asarray(rows[name])) != default).any():
            columns[name] = np.where(is_set, column, np.array(None)) if name == "origin" else column
    insert_columns(Measurement, columns | {"batch_id": np.full(len(columns["time"]), batch.pk)})


def get_newest_ids(batch: ImportBatch, row_count: int) -> NDArray[np.int64]:
    """The ids of the batch's last `row_count` rows, in the order of their insertion."""
    newest = Measurement.objects.filter(batch=batch).order_by("-id").values_list("id", flat=True)
    return np.array(newest[:row_count], np.int64)[::-1]


def insert_links(
    model: Link, batch_ids: int | NDArray[np.int64], ids: NDArray[np.int64], **fields: Any
) -> None:
    """Link the measurements `ids` to one batch, or each to its own."""
    insert_columns(model, {"measurement_id": ids, "batch_id": np.broadcast_to(batch_ids, len(ids))} | fields)


def delete_links(model: Link, ids: NDArray[np.int64]) -> None:
    for id_list in _format_id_lists(ids):
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE measurement_id IN ({id_list})")


def update_rows(rows: Table, columns: Sequence[str]) -> None:
    """Overwrite `columns` of the rows in `rows["id"]`."""
    if not len(rows["id"]):
        return
    assignments = ", ".join(f"{Measurement._meta.get_field(name).column} = %s" for name in columns)  # type: ignore[union-attr]
    statement = f"UPDATE {Measurement._meta.db_table} SET {assignments} WHERE id = %s"
    with connection.cursor() as cursor:
        cursor.executemany(
            statement, list(zip(*(rows[name].tolist() for name in (*columns, "id")), strict=True))
        )


def select_batch_ids(column: str, value: str) -> list[int]:
    return [
        pk
        for (pk,) in fetch_rows(f"SELECT id FROM {ImportBatch._meta.db_table} WHERE {column} = %s", [value])
    ]


def get_publication_time() -> datetime:
    """Later than every other batch's, even if the clock was set back: it decides which values count."""
    now = timezone.now()
    statement = f"SELECT MAX(published_at) >= %s FROM {ImportBatch._meta.db_table}"
    if not fetch_rows(statement, [connection.ops.adapt_datetimefield_value(now)])[0][0]:
        return now
    latest: datetime = ImportBatch.objects.aggregate(latest=Max("published_at"))["latest"]
    return latest + timedelta(microseconds=1)


def delete_batch_rows(batch: ImportBatch) -> None:
    """Remove what a batch wrote before it could be published."""
    for table in (
        model._meta.db_table for model in (Confirmation, Supersession, Conflict, Relocation, Measurement)
    ):
        chunk = f"SELECT id FROM {table} WHERE batch_id = %s LIMIT {ROW_CHUNK_SIZE}"
        with connection.cursor() as cursor:
            while True:
                cursor.execute(f"DELETE FROM {table} WHERE id IN ({chunk})", [batch.pk])
                if cursor.rowcount < ROW_CHUNK_SIZE:
                    break


def analyze_batch_table() -> None:
    """Update PostgreSQL's statistics of a small table, which autovacuum does only after 50 changes.

    Without them the planner underestimates the published batches, and sorts instead of using an index.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [ImportBatch._meta.db_table]
            )
            if cursor.fetchone()[0] < _MAX_ANALYZED_BATCHES:
                cursor.execute(f"ANALYZE {ImportBatch._meta.db_table}")
