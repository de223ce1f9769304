"""Rows as a dict of arrays. For a few rows, one operation on a data frame costs more than all their work."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Columns = dict[str, NDArray[Any]]
type Table = pd.DataFrame | Columns  # read a column with `np.asarray(table[name])`

_PARAMETER_BITS = 20


def select_rows(columns: Columns, selection: NDArray[Any]) -> Columns:
    """`selection` is a mask or an array of indices."""
    return {name: column[selection] for name, column in columns.items()}


def build_frame(columns: Columns) -> pd.DataFrame:
    """Text keeps the dtype `object`, which the store's frames have."""
    series = {name: pd.Series(column, dtype=column.dtype, copy=False) for name, column in columns.items()}
    return pd.DataFrame(series, copy=False)


def get_series_ids(table: Table) -> NDArray[np.int64]:
    """Return for each row an integer that identifies its station and parameter."""
    return np.asarray(table["station"], np.int64) << _PARAMETER_BITS | np.asarray(
        table["parameter"], np.int64
    )


def find_span_indices(spans: Table, rows: Table) -> NDArray[np.intp]:
    """Return the index in `spans` of each row's series, which must be there exactly once."""
    series_ids = get_series_ids(spans)
    order = np.argsort(series_ids)
    return order[series_ids.searchsorted(get_series_ids(rows), sorter=order)]


def compute_spans(rows: Table) -> Columns:
    """Return the `first` and `last` time of each station and parameter among at least one row."""
    series_ids, times = get_series_ids(rows), np.asarray(rows["time"], np.int64)
    _ids, first_rows, indices = np.unique(series_ids, return_index=True, return_inverse=True)
    spans = {name: np.asarray(rows[name], np.int64)[first_rows] for name in ("station", "parameter")}
    spans |= {"first": times[first_rows], "last": times[first_rows]}
    np.minimum.at(spans["first"], indices, times)
    np.maximum.at(spans["last"], indices, times)
    return spans
