"""Measurements as arrays. PostgreSQL packs each column itself, so no Python object is made for a row."""

from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import NDArray

from measurements.models import Measurement

# The columns that every row has, each with PostgreSQL's binary output function and that output's type.
_DENSE_COLUMNS = {
    "id": ("int8send", ">i8"),
    "time": ("int8send", ">i8"),
    "clock": ("int2send", ">i2"),
    "value": ("float8send", ">f8"),
}
_SPARSE_COLUMNS = ("depth", "qualifier", "flag", "layer")  # empty for nearly all of a sensor's readings


class MeasurementColumns(NamedTuple):
    ids: NDArray[np.int64]
    times: NDArray[np.int64]
    clocks: NDArray[np.int8]
    values: NDArray[np.float64]
    depths: NDArray[np.float64]  # NaN for none
    qualifiers: NDArray[np.object_]
    flags: NDArray[np.object_]
    layers: NDArray[np.object_]


_TYPES = (np.int64, np.int64, np.int8, float, float, object, object, object)


def load_columns(measurements: QuerySet[Measurement]) -> MeasurementColumns:
    """Return `measurements` in the order of their time and id, from one query."""
    rows = measurements.order_by().values_list(*_DENSE_COLUMNS, *_SPARSE_COLUMNS)
    if connection.vendor == "postgresql":
        columns = _fetch_packed_columns(rows)
    else:
        columns = list(np.array(list(rows), object).reshape(-1, len(_TYPES)).T)
    unsorted = MeasurementColumns(
        *(column.astype(dtype) for column, dtype in zip(columns, _TYPES, strict=True))
    )
    if (np.diff(unsorted.times) > 0).all():
        return unsorted
    order = np.lexsort((unsorted.ids, unsorted.times))
    return MeasurementColumns(*(column[order] for column in unsorted))


def _fetch_packed_columns(rows: QuerySet[Measurement, Any]) -> list[NDArray[Any]]:
    subquery, parameters = rows.query.sql_with_params()
    dense = ", ".join(f"string_agg({send}({name}), '')" for name, (send, _type) in _DENSE_COLUMNS.items())
    statement = f"""SELECT {dense}, json_agg(json_build_array(id, {", ".join(_SPARSE_COLUMNS)}))
                    FILTER (WHERE depth IS NOT NULL OR qualifier <> '' OR flag <> '' OR layer <> '')
                    FROM ({subquery}) measurements"""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        *packed_columns, sparse_rows = cursor.fetchone()
    columns = [
        np.frombuffer(packed or b"", dtype)
        for packed, (_send, dtype) in zip(packed_columns, _DENSE_COLUMNS.values(), strict=True)
    ]
    ids = columns[0].astype(np.int64)
    sparse = [np.full(len(ids), np.nan), *np.full((len(_SPARSE_COLUMNS) - 1, len(ids)), "", object)]
    if sparse_rows:
        sparse_ids, *cells = np.array(sparse_rows, object).T
        order = ids.argsort(kind="stable")
        indices = order[ids.searchsorted(sparse_ids.astype(np.int64), sorter=order)]
        for column, column_cells in zip(sparse, cells, strict=True):
            column[indices] = column_cells
    return columns + sparse
