"""Every row of every table between SQLite and PostgreSQL, streamed in constant memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import psycopg
from django.apps import apps
from django.db import models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

type Progress = Callable[[float], None]
type Row = tuple[Any, ...]
type Table = type[models.Model]
ROWS_BETWEEN_REPORTS = 50_000


def copy_to_postgresql(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper, progress: Progress) -> None:
    """Replace the rows of `target` with those of `source`, in one transaction."""
    with transaction.atomic(source.alias), transaction.atomic(target.alias), target.cursor() as cursor:
        count_rows = _make_row_counter(source, progress)
        cursor.execute(f"TRUNCATE {', '.join(map(_quote_table, _get_models()))}")
        for table in _get_models():
            rows = source.connection.execute(f"SELECT {_quote_columns(table)} FROM {_quote_table(table)}")
            statement = f"COPY {_quote_table(table)} ({_quote_columns(table)}) FROM STDIN"
            with target.wrap_database_errors, cursor.copy(statement) as copy:
                for row in count_rows(rows):
                    copy.write_row(row)
        for table in _get_models():
            if field := table._meta.auto_field:
                # The sequence never moves back: a running process may still hold a later id.
                sequence = f"pg_get_serial_sequence('{_quote_table(table)}', '{field.column}')"
                last_id = f'GREATEST(max("{field.column}"), pg_sequence_last_value({sequence}))'
                cursor.execute(f"SELECT setval({sequence}, {last_id}) FROM {_quote_table(table)}")
        cursor.execute(f"ANALYZE {', '.join(map(_quote_table, _get_models()))}")


def copy_to_sqlite(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper, progress: Progress) -> None:
    """Replace the rows of `target` with a consistent snapshot of `source`."""
    with (
        target.constraint_checks_disabled(),
        transaction.atomic(target.alias),
        transaction.atomic(source.alias),
    ):
        source.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        count_rows = _make_row_counter(source, progress)
        for table in _get_models():
            placeholders = ", ".join("?" for _field in _get_fields(table))
            statement = f"INSERT INTO {_quote_table(table)} ({_quote_columns(table)}) VALUES ({placeholders})"
            with target.wrap_database_errors:
                target.connection.execute(f"DELETE FROM {_quote_table(table)}")
                target.connection.executemany(
                    statement, count_rows(_stream_converted_rows(target, source, table))
                )


def _stream_converted_rows(
    target: BaseDatabaseWrapper, source: BaseDatabaseWrapper, table: Table
) -> Iterator[Row]:
    """A PostgreSQL table's rows in SQLite's representation: JSON, times and UUIDs are text there."""
    fields = _get_fields(table)
    columns = ", ".join(
        f'"{field.column}"::text' if isinstance(field, models.JSONField) else f'"{field.column}"'
        for field in fields
    )
    converted_fields = [
        (index, field)
        for index, field in enumerate(fields)
        if isinstance(field, models.DateField | models.UUIDField)
    ]
    with source.wrap_database_errors, psycopg.Cursor(source.connection) as cursor:
        for row in cursor.stream(f"SELECT {columns} FROM {_quote_table(table)}".encode(), binary=True):
            for index, field in converted_fields:
                row = (*row[:index], field.get_db_prep_value(row[index], target), *row[index + 1 :])
            yield row


def _make_row_counter(
    source: BaseDatabaseWrapper, progress: Progress
) -> Callable[[Iterable[Row]], Iterator[Row]]:
    copied_count, total = 0, sum(table._base_manager.using(source.alias).count() for table in _get_models())

    def count_rows(rows: Iterable[Row]) -> Iterator[Row]:
        nonlocal copied_count
        for row in rows:
            copied_count += 1
            if copied_count % ROWS_BETWEEN_REPORTS == 0:
                progress(copied_count / total)
            yield row

    return count_rows


def _get_models() -> list[Table]:
    return [table for table in apps.get_models(include_auto_created=True) if not table._meta.proxy]


def _get_fields(table: Table) -> list[Any]:
    return list(table._meta.local_concrete_fields)


def _quote_table(table: Table) -> str:
    return f'"{table._meta.db_table}"'


def _quote_columns(table: Table) -> str:
    return ", ".join(f'"{field.column}"' for field in _get_fields(table))
