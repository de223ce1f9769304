"""Splicing recomputed hourly means into a series' stored blocks."""

from itertools import batched

import numpy as np

from core.common.raw_sql import format_ids, open_binary_cursor
from measurements.aggregation import HOUR, Hours
from measurements.models import HourlyBlock
from measurements.models.series import BLOCK_DAYS

type Blocks = dict[int, bytes]  # by `HourlyBlock.number`; an empty value deletes the block

_TABLE = HourlyBlock._meta.db_table
_MAX_QUERY_SPANS = 200  # SQLite limits the depth of an expression to 1,000


def load_blocks(spans: dict[int, tuple[int, int]]) -> dict[int, Blocks]:
    """By series id, the stored blocks that overlap its half-open span of days."""
    ids_by_range: dict[tuple[int, int], list[int]] = {}
    for pk, (start, stop) in spans.items():
        ids_by_range.setdefault((start // BLOCK_DAYS, (stop - 1) // BLOCK_DAYS), []).append(pk)
    conditions = [
        f"series_id IN ({format_ids(ids)}) AND number BETWEEN {first} AND {last}"
        for (first, last), ids in ids_by_range.items()
    ]
    blocks: dict[int, Blocks] = {}
    for chunk in batched(conditions, _MAX_QUERY_SPANS, strict=False):
        with open_binary_cursor() as cursor:
            cursor.execute(f"SELECT series_id, number, packed FROM {_TABLE} WHERE {' OR '.join(chunk)}")
            for pk, number, packed in cursor:
                blocks.setdefault(pk, {})[number] = packed
    return blocks


def splice_blocks(stored: Blocks, hours: Hours, span: tuple[int, int]) -> Blocks:
    """Replace the hours of the half-open `span` of days by those in `hours`. Return the changed blocks."""
    if not stored and not len(hours):
        return {}
    old_hours = np.frombuffer(b"".join(stored[number] for number in sorted(stored)), HOUR)
    (start, stop), (begin, end) = (array["day"].searchsorted(span) for array in (old_hours, hours))
    spliced = np.concatenate([old_hours[:start], hours[begin:end], old_hours[stop:]])
    numbers, starts = np.unique(spliced["day"] // BLOCK_DAYS, return_index=True)
    blocks = dict.fromkeys(stored, b"") | {
        number: block.tobytes()
        for number, block in zip(numbers.tolist(), np.split(spliced, starts)[1:], strict=True)
    }
    return {number: packed for number, packed in blocks.items() if packed != stored.get(number)}
