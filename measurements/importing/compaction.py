"""Merges a day's automatic deliveries of one sender into one batch, so history grows by the day.

The merged batch takes the publication time of its first delivery. That changes no value, because a
delivery whose rank matters to `store.resolution` is not merged.
"""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from itertools import batched

from django.db import transaction
from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from measurements.importing.versions import delete_versions
from measurements.models import (
    BatchState,
    Confirmation,
    Conflict,
    ImportBatch,
    Measurement,
    Original,
    Supersession,
)
from measurements.models.batch import IS_UNCOMPACTED
from measurements.signals import deliveries_merged
lazy from measurements import store

MIN_AGE = timedelta(days=1)  # a delivery can be undone by itself for at least this long
MAX_MERGED_DELIVERIES = 2000  # in one transaction; a day of deliveries every minute is 1,440
SUMMED_COUNTS = ("read", "new", "unchanged", "skipped", "flagged")
_NO_DEPTH = -1.0


def get_due_deliveries() -> QuerySet[ImportBatch]:
    """Return the deliveries that have not been examined, of UTC days that ended at least MIN_AGE ago."""
    return ImportBatch.objects.filter(
        IS_UNCOMPACTED, published_at__lt=_get_day_start(timezone.now() - MIN_AGE)
    )


def compact_deliveries(progress: Callable[[float], None] = lambda _fraction: None) -> None:
    """Each group has its own transaction and lock, so deliveries continue and interruption is safe."""
    due = get_due_deliveries()
    total_count, done_count = due.count(), 0
    while first_time := due.order_by("published_at").values_list("published_at", flat=True).first():
        for ids in _group_deliveries(due.filter(published_at__lt=_get_day_start(first_time) + timedelta(1))):
            with store.acquire_write_lock(), transaction.atomic():
                _merge_deliveries(list(_select_mergeable(ids).order_by("published_at")))
                ImportBatch.objects.filter(pk__in=ids).update(is_compacted=True)
            done_count += len(ids)
            progress(done_count / total_count)


def _get_day_start(timestamp: datetime) -> datetime:
    return datetime.combine(timestamp.astimezone(UTC), time(), UTC)


def _group_deliveries(deliveries: QuerySet[ImportBatch]) -> list[tuple[int, ...]]:
    """Return ids by sender and stations, since one token may send for many stations in turn."""
    rows = deliveries.values_list("pk", "sender").annotate(
        Min("measurement__station"), Max("measurement__station")
    )
    groups: dict[tuple[object, ...], list[int]] = {}
    for pk, *key in sorted(rows):
        groups.setdefault(tuple(key), []).append(pk)
    return [ids for group in groups.values() for ids in batched(group, MAX_MERGED_DELIVERIES, strict=False)]


def _select_mergeable(ids: tuple[int, ...]) -> QuerySet[ImportBatch]:
    """Select the published deliveries that created nothing but the first row at each of their keys."""
    rows = Measurement.objects.alias(depth_key=Coalesce("depth", _NO_DEPTH))
    earlier_rows = rows.filter(
        station=OuterRef("station"),
        parameter=OuterRef("parameter"),
        time=OuterRef("time"),
        depth_key=OuterRef("depth_key"),
        batch__published_at__lt=OuterRef("batch__published_at"),
    )
    revising_ids = set(rows.filter(Exists(earlier_rows), batch__in=ids).values_list("batch", flat=True))
    has_links = Q(
        *(
            Exists(link.objects.filter(batch=OuterRef("pk")))
            for link in (Confirmation, Supersession, Conflict)
        ),
        _connector=Q.OR,
    )
    deliveries = ImportBatch.objects.filter(
        ~has_links, pk__in=set(ids) - revising_ids, state=BatchState.PUBLISHED, resend_chain=None, created={}
    )
    is_idle = Q(job=None) | Q(job__finished_at__isnull=False)  # no undo is queued
    return deliveries.filter(is_idle).defer("report", "created").annotate(counts=F("report__counts"))


def _merge_deliveries(deliveries: list[ImportBatch]) -> None:
    """The merged batch has a new id, so that the id of one delivery never undoes a whole day."""
    if len(deliveries) < 2:
        return
    first, last, ids = deliveries[0], deliveries[-1], [delivery.pk for delivery in deliveries]
    counts: Counter[str] = Counter()
    for delivery in deliveries:
        counts.update({name: delivery.counts.get(name, 0) for name in SUMMED_COUNTS})  # type: ignore[attr-defined]
    merged = ImportBatch.objects.create(
        name=last.name,
        state=BatchState.PUBLISHED,
        choices=last.choices,
        user_id=first.user_id,
        sender=first.sender,
        is_compacted=True,
        published_at=first.published_at,
        report={"counts": {**+counts, "deliveries": len(deliveries)}},
    )
    ImportBatch.objects.filter(pk=merged.pk).update(created_at=first.created_at)
    Measurement.objects.filter(batch__in=ids).update(batch=merged)
    originals = Original.objects.filter(batch__in=ids)
    files = list(originals.order_by("pk").values_list("name", "pk"))
    delete_versions({pk for _name, pk in files} - set(dict(files).values()))  # all but each name's last
    originals.update(batch=merged)
    deliveries_merged.send(ImportBatch, batch=merged, delivery_ids=ids)
    ImportBatch.objects.filter(pk__in=ids).only("pk").delete()
