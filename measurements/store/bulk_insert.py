"""The fastest insert that each database offers."""

from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Model

from measurements.store.copy_format import encode_rows

ROW_CHUNK_SIZE = 50_000  # per transaction, so that sign-ins and heartbeats can write between chunks
_ROWS_IN_STATEMENT = 100


def insert_columns(model: type[Model], columns: dict[str, np.ndarray]) -> None:
    """Insert rows in short transactions. NaN is stored as NULL."""
    size = len(next(iter(columns.values())))
    for start in range(0, size, ROW_CHUNK_SIZE):
        chunk = {name: column[start : start + ROW_CHUNK_SIZE] for name, column in columns.items()}
        with (
            transaction.atomic(savepoint=False),
            connection.cursor() as cursor,
            connection.wrap_database_errors,
        ):
            (_insert_many if connection.vendor == "sqlite" else _copy_rows)(cursor, model, chunk)


def _copy_rows(cursor: Any, model: type[Model], columns: dict[str, np.ndarray]) -> None:
    types = {field.column: str(field.db_type(connection)) for field in model._meta.concrete_fields}
    with cursor.copy(
        f"COPY {model._meta.db_table} ({', '.join(columns)}) FROM STDIN (FORMAT BINARY)"
    ) as copy:
        copy.write(encode_rows(list(columns.values()), [types[name] for name in columns]))


def _insert_many(cursor: Any, model: type[Model], columns: dict[str, np.ndarray]) -> None:
    """A hundred rows to a statement take half the time of one each. A constant column is bound once."""
    first, *others = columns
    constants = {name: columns[name][:1].tolist()[0] for name in others if _is_constant(columns[name])}
    names = [name for name in columns if name not in constants]
    cells = np.empty((len(columns[first]), len(names)), object)
    for index, name in enumerate(names):
        cells[:, index] = columns[name]
    insert = f"INSERT INTO {model._meta.db_table} ({', '.join([*names, *constants])})"
    row, bulk_row_count = f"({', '.join(['%s'] * len(names))})", len(cells) - len(cells) % _ROWS_IN_STATEMENT
    for chunk, row_count in ((cells[:bulk_row_count], _ROWS_IN_STATEMENT), (cells[bulk_row_count:], 1)):
        if len(chunk):
            cursor.executemany(
                f"{insert} SELECT *{', %s' * len(constants)} FROM (VALUES {', '.join([row] * row_count)})",
                [[*constants.values(), *rows] for rows in chunk.reshape(-1, row_count * len(names)).tolist()],
            )


def _is_constant(column: np.ndarray) -> bool:
    return bool((column == column[:1]).all() or (column.dtype.kind == "f" and np.isnan(column).all()))
