"""Queries without the ORM, for paths where building a queryset costs as much as running it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection
lazy import psycopg


def fetch_rows(statement: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def execute_many(statement: str, rows: Sequence[Sequence[object]]) -> None:
    with open_binary_cursor() as cursor:
        if len(rows) == 1:  # psycopg's pipeline would add round trips
            cursor.execute(statement, rows[0])
        elif rows:
            cursor.executemany(statement, rows)


def format_ids(ids: Iterable[int]) -> str:
    """Return the content of an SQL list, which matches nothing if `ids` is empty."""
    return ",".join(map(str, map(int, ids))) or "NULL"


@contextmanager
def open_binary_cursor() -> Iterator[Any]:
    """On PostgreSQL, Django's own cursor sends and receives bytes as hexadecimal text."""
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            yield cursor
            return
        with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as binary_cursor:
            binary_cursor.format = psycopg.pq.Format.BINARY
            yield connection.make_debug_cursor(binary_cursor) if connection.queries_logged else binary_cursor  # type: ignore[arg-type]
