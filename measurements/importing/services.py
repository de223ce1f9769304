"""Starts the work on a batch. A request never parses a file: it queues a job."""

from collections.abc import Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.common.export import generate_csv_chunks
from core.jobs.models import Job, JobQueue
from core.jobs.registry import JobType
from measurements.importing import uploads
from measurements.importing.cleanup import delete_created
from measurements.importing.station_history import undo_station_list, validate_undoable
from measurements.models import BatchKind, BatchState, ImportBatch, Measurement, Original
from stations.models import Station
lazy from measurements import export, store
lazy from measurements.importing import jobs
lazy from measurements.importing.base import ProgressCallback
lazy from measurements.input_forecasts.services import undo_input_forecasts

MAX_QUICK_QUEUE_BYTES = 5_000_000
MAX_NAMED_FILES = 3


def format_batch_name(names: Sequence[str], sender_name: str = "") -> str:
    """`names` are those of files or stations."""
    name = ", ".join(names[:MAX_NAMED_FILES])
    if len(names) > MAX_NAMED_FILES:
        name += f" (+{len(names) - MAX_NAMED_FILES})"
    return f"{sender_name}: {name}" if sender_name else name


def create_batch(
    files: list[Original],
    user: User | None = None,
    kind: str = BatchKind.FILE,
    sender: str = "",
    sender_name: str = "",
) -> ImportBatch:
    """`sender` identifies the source, if no user uploaded `files`. See `ImportBatch.sender`."""
    name = format_batch_name([file.name for file in files], sender_name)
    with transaction.atomic():
        batch = ImportBatch.objects.create(name=name, user=user, kind=kind, sender=sender)
        for file in files:
            uploads.save_original(file, batch)
    return batch


def receive_uploads(files: Sequence[UploadedFile], user: User, kind: str = BatchKind.FILE) -> ImportBatch:
    incoming = [uploads.IncomingFile(file.name or "", file.size or 0, file.chunks()) for file in files]
    return create_batch(uploads.compress_uploads(incoming), user, kind)


def copy_batch(batch: ImportBatch, user: User) -> ImportBatch:
    """Return a new pending batch with the uploads of `batch`, or with its rows if no upload has them all."""
    files = [] if batch.is_merged else uploads.list_uploads(batch)
    if copies := [
        Original(name=file.name, size=file.size, digest=file.digest, content=uploads.load_content(file))
        for file in files
    ]:
        return create_batch(copies, user, batch.kind)
    rows = Measurement.objects.filter(batch=batch)
    if not (batch.sender and (stations := list(Station.objects.filter(pk__in=rows.values("station"))))):
        raise DomainError(_("This import has no files."))
    chunks = generate_csv_chunks(export.HEADER, export.export_rows(stations, queryset=rows))
    file = uploads.IncomingFile(f"import-{batch.pk}.csv", 0, map(str.encode, chunks))
    return create_batch(uploads.compress_uploads([file]), user)


def start_preview(batch: ImportBatch, user: User, **arguments: Any) -> Job:
    return _start_job(batch, user, BatchState.PENDING, jobs.preview_import, _("Read %(name)s"), **arguments)


def start_import(batch: ImportBatch, user: User, **arguments: Any) -> Job:
    return _start_job(
        batch, user, BatchState.PENDING, jobs.import_measurements, _("Import %(name)s"), **arguments
    )


def start_undo(batch: ImportBatch, user: User) -> Job:
    if batch.kind == BatchKind.STATIONS and batch.state == BatchState.PUBLISHED:
        validate_undoable(batch)
    return _start_job(batch, user, BatchState.PUBLISHED, jobs.undo_import, _("Undo %(name)s"))


def undo_batch(batch: ImportBatch, user: User | None, progress: ProgressCallback) -> None:
    """Idempotent, since a job may be attempted twice."""
    with store.acquire_write_lock():
        batch.refresh_from_db()
        if batch.state == BatchState.PUBLISHED and batch.kind == BatchKind.STATIONS:
            undo_station_list(batch, user)
        elif batch.state == BatchState.PUBLISHED and batch.kind == BatchKind.FORECASTS:
            undo_input_forecasts(batch, user)
        elif batch.state != BatchState.UNDONE:
            store.undo_batch(batch, user, progress)
        delete_created(batch)


def discard_batch(batch: ImportBatch) -> None:
    with transaction.atomic():
        lock_batch(batch, BatchState.PENDING)
        batch.delete()


def lock_batch(batch: ImportBatch, expected_state: BatchState) -> None:
    """Lock the row in the current transaction, and refuse a batch that has an unfinished job."""
    current = ImportBatch.objects.select_for_update().defer("report", "created").get(pk=batch.pk)
    if current.job and not current.job.finished:
        raise DomainError(_("This import is being worked on. Wait for that to finish, or cancel it."))
    if expected_state == BatchState.PUBLISHED and current.state != expected_state:
        raise DomainError(_("This import is not in effect, so it cannot be undone."))
    if expected_state == BatchState.PENDING and current.state not in (expected_state, BatchState.WRITING):
        raise DomainError(_("This import has already been stored."))


def _start_job(
    batch: ImportBatch,
    user: User,
    expected_state: BatchState,
    job_type: JobType,
    title: str,
    **arguments: Any,
) -> Job:
    size = sum(batch.originals.filter(is_report=False).values_list("size", flat=True))
    queue = JobQueue.QUICK if size < MAX_QUICK_QUEUE_BYTES else JobQueue.BULK
    with transaction.atomic():
        lock_batch(batch, expected_state)
        arguments["batch"] = batch.pk
        batch.job = job_type.enqueue(arguments, title % {"name": batch.name}, user=user, queue=queue)
        if expected_state == BatchState.PENDING:  # a user takes over a source's file
            batch.sender, batch.user = "", batch.user or user
        batch.save(update_fields=["job", "sender", "user"])
    return batch.job
