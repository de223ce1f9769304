"""Which later batches hold a stored value too. Storage follows the values that enter or leave a resend.

See `models.Confirmation` for ranges and chains.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd
from django.db import transaction
from django.db.models import DateTimeField, Exists, Max, Min, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from numpy.typing import NDArray

from measurements.models import BatchState, Confirmation, ImportBatch, Measurement
from measurements.models.measurement import CONFIRMATION_BLOCK_SIZE
from measurements.store.bulk_insert import insert_columns

type Ids = NDArray[np.int64]

_MAX_QUERY_BLOCKS = 200  # SQLite limits the depth of an expression to 1,000
_MAX_QUERY_IDS = 20_000
_CHAIN_SAMPLE_SIZE = 50
_END_OF_TIME = Value(datetime.max.replace(tzinfo=UTC), DateTimeField())


@dataclass(frozen=True)
class ChainUpdate:
    """What publishing a batch changes in the chain that it joins."""

    chain: int
    divided: list[Confirmation]  # the open ranges that the batch does not hold whole
    held_ids: Ids

    def save_changes(self, published_at: datetime) -> None:
        """Call in the transaction that publishes the batch."""
        pieces = []
        for stored in self.divided:
            ids = np.arange(stored.first_id, stored.last_id + 1)
            is_held = _select_members(ids, self.held_ids)
            for piece_ids, ended_at in ((ids[is_held], None), (ids[~is_held], published_at)):
                pieces += [
                    Confirmation(
                        batch_id=stored.batch_id,
                        chain=self.chain,
                        first_id=first,
                        last_id=last,
                        ended_at=ended_at,
                    )
                    for first, last in zip(*_compute_ranges(piece_ids), strict=True)
                ]
        for chunk in batched(self.divided, _MAX_QUERY_IDS, strict=False):
            Confirmation.objects.filter(pk__in=[stored.pk for stored in chunk]).delete()
        Confirmation.objects.bulk_create(pieces, 1000)


def insert_confirmations(batch: ImportBatch, ids: Ids, chain: int | None = None) -> None:
    first_ids, last_ids = _compute_ranges(np.unique(ids))
    columns = {"first_id": first_ids, "last_id": last_ids, "batch_id": np.full(len(first_ids), batch.pk)}
    insert_columns(Confirmation, columns | ({"chain": np.full(len(first_ids), chain)} if chain else {}))


def write_confirmations(batch: ImportBatch, ids: Ids) -> ChainUpdate:
    """Record that the unpublished `batch` holds `ids`. It joins a chain if it holds most of its values."""
    ids = np.unique(ids)
    open_ranges = Confirmation.objects.filter(ended_at=None, chain__isnull=False)
    sample = ids[:: max(1, len(ids) // _CHAIN_SAMPLE_SIZE)]
    if counts := Counter(_load_links(open_ranges, sample, "chain")[1].tolist()):
        [(chain, _count)] = counts.most_common(1)
        ranges = list(open_ranges.filter(chain=chain))
        open_ids, indices = _expand_ranges(np.array([(row.first_id, row.last_id) for row in ranges]))
        is_held = _select_members(open_ids, ids)
        if is_held.mean() >= 0.5:
            insert_confirmations(batch, np.setdiff1d(ids, open_ids), chain)
            return ChainUpdate(chain, [ranges[index] for index in np.unique(indices[~is_held])], ids)
    insert_confirmations(batch, ids, batch.pk)
    return ChainUpdate(batch.pk, [], ids)


def load_last_holders(ids: Ids, without: ImportBatch | None) -> pd.DataFrame:
    """For each confirmation of the measurements `ids`, the `id` and its latest published `batch`."""
    ids, batch_ids = _load_links(_select_held_ranges("-published_at", without), ids, "holder")
    return pd.DataFrame({"id": ids, "batch": batch_ids})


def transfer_confirmed_measurements(batch: ImportBatch) -> None:
    """Transfer each confirmed value of `batch` to the earliest published batch that confirms it.

    `batch` then confirms the value instead, so no current value changes and interruption is safe.
    """
    batch_rows = Measurement.objects.filter(batch=batch)
    bounds = batch_rows.aggregate(first=Min("pk"), last=Max("pk"))
    if bounds["first"] is None:
        return
    ranges = _select_held_ranges("published_at", batch).filter(
        Exists(batch_rows.filter(pk__gte=OuterRef("first_id"), pk__lte=OuterRef("last_id"))),
        first_id__range=(_get_block_start(bounds["first"]), bounds["last"]),
    )
    ranges_by_holder: dict[int, list[tuple[int, int]]] = {}
    for holder, first, last in ranges.values_list("holder", "first_id", "last_id"):
        ranges_by_holder.setdefault(holder, []).append((first, last))
    holders = ImportBatch.objects.only("published_at").in_bulk(ranges_by_holder)
    for holder in sorted(holders.values(), key=lambda row: (row.published_at, row.pk)):
        held_ids = _expand_ranges(np.array(ranges_by_holder[holder.pk]))[0].tolist()
        for chunk in batched(held_ids, _MAX_QUERY_IDS, strict=False):
            shared = batch_rows.filter(pk__in=chunk)
            with transaction.atomic():
                insert_confirmations(batch, np.array(shared.values_list("pk", flat=True), np.int64))
                shared.update(batch=holder)


def _select_held_ranges(ordering: str, without: ImportBatch | None) -> QuerySet[Any]:
    """`holder` is the first by `ordering` of a range's published batches. Ranges with none are excluded."""
    published = ImportBatch.objects.filter(state=BatchState.PUBLISHED).exclude(
        pk=without.pk if without else 0
    )
    members = published.filter(
        resend_chain=OuterRef("chain"),
        published_at__gte=OuterRef("batch__published_at"),
        published_at__lt=Coalesce(OuterRef("ended_at"), _END_OF_TIME),
    )
    holder = Coalesce(
        Subquery(members.order_by(ordering).values("pk")[:1]),
        Subquery(published.filter(pk=OuterRef("batch")).values("pk")),
    )
    return Confirmation.objects.annotate(holder=holder).filter(holder__isnull=False)


def _load_links(ranges: QuerySet[Any], ids: Ids, field: str) -> tuple[Ids, Ids]:
    """Return an id and the value of `field` for each pair of one of `ids` and a range that contains it."""
    ids = np.unique(ids)
    records: list[tuple[int, int, int]] = []
    block_starts, starts, counts = np.unique(_get_block_start(ids), return_index=True, return_counts=True)
    conditions = [
        Q(first_id__range=(block_start, last), last_id__gte=first)
        for block_start, first, last in np.c_[block_starts, ids[starts], ids[starts + counts - 1]].tolist()
    ]
    for chunk in batched(conditions, _MAX_QUERY_BLOCKS, strict=False):
        records += ranges.filter(Q(*chunk, _connector=Q.OR)).values_list("first_id", "last_id", field)
    first_ids, last_ids, values = np.array(records, np.int64).reshape(-1, 3).T
    id_indices, range_indices = _expand_ranges(
        np.c_[ids.searchsorted(first_ids), ids.searchsorted(last_ids, "right") - 1]
    )
    return ids[id_indices], values[range_indices]


def _get_block_start[Id: (int, Ids)](ids: Id) -> Id:
    return ids - ids % CONFIRMATION_BLOCK_SIZE


def _compute_ranges(ids: Ids) -> tuple[Ids, Ids]:
    """Return the first and last id of each run of the ascending `ids` within a block."""
    is_start = (np.diff(ids, prepend=-1) != 1) | (ids % CONFIRMATION_BLOCK_SIZE == 0)
    return ids[is_start], ids[np.roll(is_start, -1)]


def _expand_ranges(bounds: Ids) -> tuple[Ids, NDArray[np.intp]]:
    """Return the integers of the inclusive `bounds`, shape (ranges, 2), and the index of each one's range."""
    sizes = bounds[:, 1] - bounds[:, 0] + 1
    indices = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(indices)) + (bounds[:, 0] - (sizes.cumsum() - sizes))[indices], indices


def _select_members(ids: Ids, sorted_ids: Ids) -> NDArray[np.bool_]:
    """`np.isin` at a cost that does not grow with the length of `sorted_ids`."""
    return sorted_ids[np.minimum(sorted_ids.searchsorted(ids), len(sorted_ids) - 1)] == ids
