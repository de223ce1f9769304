"""Writing, publishing and undoing batches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from django.db import DatabaseError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.common.locks import acquire_lock
from measurements.models import (
    BatchKind,
    BatchState,
    Conflict,
    ImportBatch,
    Measurement,
    Supersession,
)
from measurements.parsing.spool import Spool
from measurements.qc.selectors import get_configured_measurements
from measurements.selectors import get_confirmed_measurements
from measurements.signals import batch_undone
from measurements.store import daily_series, sql, structure
from measurements.store.additions import Addition, plan_addition
from measurements.store.amendments import replay_amendments
from measurements.store.columns import Table, build_frame, select_rows
from measurements.store.confirmations import transfer_confirmed_measurements, write_confirmations
from measurements.store.diff import NEW, Changes
from measurements.store.flags import FLAG_COLUMNS
from measurements.store.incoming import (
    FlagListener,
    IncomingChunk,
    ReplacedListener,
    convert_small_frame,
    plan_chunks,
)
from measurements.store.loading import get_spans, merge_spans
from measurements.store.reconciliation import Progress, plan_reconciliation, publish_series
from measurements.store.series_updates import SeriesUpdate


@dataclass
class _Publication:
    """What a batch changes in the rows of other batches and in the series, once it is published."""

    confirmed_ids: list[NDArray[np.int64]] = field(default_factory=list)
    closed_conflict_ids: list[NDArray[np.int64]] = field(default_factory=list)
    revised_flags: list[Table] = field(default_factory=list)
    series: Spool[list[SeriesUpdate]] = field(default_factory=Spool)

    def save_changes(self) -> None:
        for ids in self.closed_conflict_ids:
            sql.delete_links(Conflict, ids)
        for rows in self.revised_flags:
            sql.update_rows(rows, FLAG_COLUMNS)
        publish_series(self.series)


def ignore_progress(fraction: float) -> None:
    """The default progress callback."""


@contextmanager
def acquire_write_lock() -> Iterator[None]:
    """Acquire the store's lock and roll back abandoned batches. Enter outside any transaction."""
    with acquire_lock("measurements"):
        for pk in sql.select_batch_ids("state", BatchState.WRITING.value):
            _roll_back_batch(ImportBatch(pk=pk))
        yield


@contextmanager
def record_batch(**fields: Any) -> Iterator[ImportBatch]:
    """A published batch whose changes are all made in one transaction, within `acquire_write_lock`."""
    with acquire_write_lock(), transaction.atomic():
        yield ImportBatch.objects.create(
            state=BatchState.PUBLISHED, published_at=sql.get_publication_time(), **fields
        )


def write_batch(
    batch: ImportBatch,
    frames: pd.DataFrame | Iterable[pd.DataFrame],
    progress: Progress = ignore_progress,
    on_published: Callable[[NDArray[np.int8]], None] | None = None,
    on_replaced: ReplacedListener | None = None,
    on_flagged: FlagListener | None = None,
) -> NDArray[np.int8]:
    """Store a pending batch atomically, and return each row's outcome as `compare_measurements` does.

    A frame has `sql.COLUMNS` and any of `sql.OPTIONAL_COLUMNS` and `incoming.ALIAS_COLUMNS`, with
    stations and parameters as ids, and NaN for no depth. A conflicting value is stored but does not count.
    Of several frames, each has all the rows of its stations; `progress` and the listeners refer to the
    one last read. `on_published` receives the outcomes within the publishing transaction.
    """
    batch_query, publication = ImportBatch.objects.filter(pk=batch.pk), _Publication()
    with acquire_write_lock():
        if not batch_query.filter(state=BatchState.PENDING).update(state=BatchState.WRITING):
            raise DomainError(_("This import has already been stored."))
        try:
            outcome = np.concatenate(
                [
                    _write_frame(batch, frame, publication, progress, on_replaced, on_flagged)
                    for frame in ([frames] if isinstance(frames, pd.DataFrame) else frames)
                ]
            )
            confirmed_ids = np.concatenate([np.empty(0, np.int64), *publication.confirmed_ids])
            update = write_confirmations(batch, confirmed_ids) if len(confirmed_ids) else None
            with transaction.atomic():
                published_at, chain = sql.get_publication_time(), update.chain if update else None
                batch_query.update(state=BatchState.PUBLISHED, published_at=published_at, resend_chain=chain)
                if update:
                    update.save_changes(published_at)
                publication.save_changes()
                sql.analyze_batch_table()
                if on_published:
                    on_published(outcome)
        except BaseException:
            with suppress(DatabaseError):  # the next writer then rolls it back
                _roll_back_batch(batch)
            raise
    batch.refresh_from_db()
    return outcome


@transaction.atomic
def publish_addition(batch: ImportBatch, addition: Addition) -> None:
    """Save the new `batch` as published, with its rows. Hold the write lock from `plan_addition` on."""
    batch.state, batch.published_at = BatchState.PUBLISHED, sql.get_publication_time()
    batch.save()
    publication = _Publication()
    _write_addition(batch, addition, publication)
    publication.save_changes()


def undo_batch(batch: ImportBatch, user: User | None = None, progress: Progress = ignore_progress) -> None:
    """Revert `batch`, including the amendments of values that no other published batch contains."""
    batch_query = ImportBatch.objects.filter(pk=batch.pk, state=BatchState.PUBLISHED)
    batch_rows = Measurement.objects.filter(batch=batch)
    superseded_ids = Supersession.objects.filter(batch=batch).values("measurement")
    with acquire_write_lock():
        if not batch_query.exists():
            raise DomainError(_("This import is not in effect, so it cannot be undone."))
        batch.refresh_from_db()
        transfer_confirmed_measurements(batch)
        linked_rows = [Measurement.objects.filter(pk__in=superseded_ids), get_confirmed_measurements(batch)]
        # An import can be large, and its undo changes no value, so it is planned outside the transaction.
        is_import = batch.kind == BatchKind.FILE
        plan = (
            plan_reconciliation(get_spans(batch_rows, *linked_rows), batch, progress) if is_import else None
        )
        with transaction.atomic():
            batch_query.update(state=BatchState.UNDONE, undone_by=user, undone_at=timezone.now())
            if not plan:
                spans = structure.revert_structure(batch)
                replay_amendments(batch)
                spans.append(get_spans(batch_rows, *linked_rows, *get_configured_measurements(batch.pk)))
                plan = plan_reconciliation(merge_spans(*spans))
            plan.save_changes()
            batch_undone.send(ImportBatch, batch=batch, station_ids={row.station_id for row in plan.series})
    batch.refresh_from_db()


def _write_frame(
    batch: ImportBatch,
    frame: pd.DataFrame,
    publication: _Publication,
    progress: Progress,
    on_replaced: ReplacedListener | None,
    on_flagged: FlagListener | None,
) -> NDArray[np.int8]:
    """Write the rows of an unpublished batch, add the rest to `publication`, and return the outcomes."""
    outcome, written_count = np.full(len(frame), NEW, np.int8), 0
    arguments = convert_small_frame(frame) if batch.kind == BatchKind.FILE else None
    if arguments and (addition := plan_addition(*arguments)):
        _write_addition(batch, addition, publication)
        if on_flagged and len(addition.changed_flags["id"]):
            on_flagged(build_frame(addition.changed_flags).set_index("position"))
        progress(1)
        return outcome
    for chunk, changes, result in plan_chunks(frame, batch, on_replaced, on_flagged):
        outcome[chunk.incoming.index] = changes.outcome
        _write_changes(batch, changes, chunk)
        publication.confirmed_ids.append(changes.confirmed_ids)
        publication.closed_conflict_ids.append(changes.closed_conflict_ids)
        publication.revised_flags.append(result.changed_rows[result.changed_rows["id"] != 0])
        if changes.added["is_current"].any() or len(result.changed_rows):
            publication.series.append(
                daily_series.recompute_days(result.spans, result.rows), len(result.rows)
            )
        written_count += len(chunk.incoming)
        progress(written_count / len(frame))
    return outcome


def _write_addition(batch: ImportBatch, addition: Addition, publication: _Publication) -> None:
    sql.insert_rows(batch, addition.rows)
    publication.revised_flags.append(select_rows(addition.changed_flags, addition.changed_flags["id"] != 0))
    publication.series.append(addition.series, len(addition.rows["time"]))


def _write_changes(batch: ImportBatch, changes: Changes, chunk: IncomingChunk) -> None:
    sql.insert_links(Supersession, batch.pk, changes.superseded_ids)
    needs_link = ~changes.added["is_current"] | (changes.added["merge"] != 0)
    if not needs_link.any():
        sql.insert_rows(batch, changes.added)
        return
    linked = changes.added[needs_link]
    sql.insert_rows(batch, pd.concat([changes.added[~needs_link], linked]))
    linked = linked.assign(id=sql.get_newest_ids(batch, len(linked)))
    sql.insert_links(Supersession, batch.pk, linked["id"].to_numpy()[~linked["is_current"]])
    sql.insert_links(Conflict, batch.pk, linked["id"].to_numpy()[linked["is_conflict"]])
    for merge in chunk.merges:
        structure.record_relocations(merge.batch_id, linked[merge.select_aliased(linked)])


def _roll_back_batch(batch: ImportBatch) -> None:
    unfinished = ImportBatch.objects.filter(pk=batch.pk, state=BatchState.WRITING)
    if unfinished.exists():
        sql.delete_batch_rows(batch)
        unfinished.update(state=BatchState.PENDING)
