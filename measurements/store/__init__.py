"""The one writer of measurements.

An import is written in short transactions while nobody can see it, and then published in one,
together with the daily series that it changes. Batches are written one at a time.
`resolution` defines which rows count.
"""

from measurements.store.additions import plan_addition
from measurements.store.batches import (
    acquire_write_lock,
    publish_addition,
    record_batch,
    undo_batch,
    write_batch,
)
from measurements.store.incoming import compare_measurements
from measurements.store.reconciliation import rebuild_series

__all__ = [
    "acquire_write_lock",
    "compare_measurements",
    "plan_addition",
    "publish_addition",
    "rebuild_series",
    "record_batch",
    "undo_batch",
    "write_batch",
]
