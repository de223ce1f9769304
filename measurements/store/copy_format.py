"""PostgreSQL's binary COPY format, encoded a column at a time. No database.

A row is its field count, then for each field its length in bytes (-1 for NULL) and its big-endian content.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_TRAILER = b"\xff\xff"
_NUMBER_TYPES = {
    "smallint": ">i2",
    "integer": ">i4",
    "bigint": ">i8",
    "double precision": ">f8",
    "boolean": "?",
}
_FIELD_COUNT, _FIELD_LENGTH = np.dtype(">i2"), np.dtype(">i4")

type _Contents = tuple[np.ndarray, np.ndarray]  # row indices, and their contents, all of one length


def encode_rows(columns: Sequence[np.ndarray], column_types: Sequence[str]) -> bytes:
    """`column_types` are SQL types; any that is not numeric takes text. NaN and None become NULL."""
    row_count = len(columns[0])
    contents = [list(_iter_contents(*pair)) for pair in zip(columns, column_types, strict=True)]
    lengths = np.full((len(columns), row_count), -1, np.int32)
    for column_lengths, column_contents in zip(lengths, contents, strict=True):
        for rows, values in column_contents:
            column_lengths[rows] = values.itemsize
    field_sizes = np.maximum(lengths, 0) + _FIELD_LENGTH.itemsize
    row_sizes = field_sizes.sum(axis=0) + _FIELD_COUNT.itemsize
    buffer, offsets = np.empty(row_sizes.sum(), np.uint8), row_sizes.cumsum() - row_sizes
    _write_values(buffer, offsets, np.array(len(columns), _FIELD_COUNT))
    offsets += _FIELD_COUNT.itemsize
    for column_lengths, sizes, column_contents in zip(lengths, field_sizes, contents, strict=True):
        _write_values(buffer, offsets, column_lengths.astype(_FIELD_LENGTH))
        for rows, values in column_contents:
            if values.itemsize:
                _write_values(buffer, offsets[rows] + _FIELD_LENGTH.itemsize, values)
        offsets += sizes
    return b"".join((_HEADER, buffer.data, _TRAILER))


def _iter_contents(column: np.ndarray, column_type: str) -> Iterator[_Contents]:
    if column_type in _NUMBER_TYPES:
        if len(rows := np.flatnonzero(pd.notna(column))):
            yield rows, column[rows].astype(_NUMBER_TYPES[column_type])
        return
    codes, texts = pd.factorize(column)
    encoded = np.array([text.encode() for text in texts], object)
    lengths = np.array([*map(len, encoded), -1])[codes]  # the code of a NULL is -1
    for length in pd.unique(lengths[lengths >= 0]).tolist():
        rows = np.flatnonzero(lengths == length)
        yield rows, encoded[codes[rows]].astype(f"S{length}") if length else np.empty(len(rows), "V0")


def _write_values(buffer: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> None:
    """Write each of `values` at its byte offset, through a view that has an element at every byte."""
    view = np.ndarray(len(buffer) - values.itemsize + 1, values.dtype, buffer, strides=(1,))
    view[offsets] = values
