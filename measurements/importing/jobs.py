"""The jobs that parse, store and undo a batch. Their parameter names are stored with queued jobs."""

from datetime import timedelta
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.common.exceptions import DomainError
from core.jobs.models import JobQueue
from core.jobs.registry import register_job
from core.jobs.runner import JobContext
from measurements.importing import compaction, uploads
from measurements.importing.services import undo_batch
from measurements.models import ImportBatch
from measurements.parsing.types import ImportOptions
lazy from measurements.importing.base import ParsedImport
lazy from measurements.importing.conflicts import resolve_conflicts
lazy from measurements.importing.file_kind import IMPORT_CLASSES, detect_other_kind, validate_kind
lazy from measurements.importing.saved_options import SerializedOptions


@register_job("measurements.preview")
def preview_import(
    context: JobContext,
    batch: int,
    choices: SerializedOptions,
    remember: bool = True,
    scripted: bool = False,
    kind: str = "",
    detect_kind: bool = False,
) -> None:
    """`kind` replaces the batch's kind. With `detect_kind`, the content of the files decides it."""
    row = _get_batch(batch)
    row.kind = kind or row.kind
    parsed = _parse_batch(context, row, choices, remember=remember, is_scripted=scripted, is_preview=True)
    if detect_kind and (other_kind := detect_other_kind(parsed)):
        row.kind = other_kind
        parsed = _parse_batch(context, row, choices, remember=remember, is_scripted=scripted, is_preview=True)
        parsed.report["kind_detected"] = True
    context.report(_("Comparing with what is stored"), 0.6)
    parsed.build_preview()
    with context.complete_job() as result:
        row.save(update_fields=["kind"])
        parsed.save_report(row)
        result |= _build_result(row) | {"refusal": parsed.get_refusal()}


@register_job("measurements.import")
def import_measurements(
    context: JobContext,
    batch: int,
    choices: SerializedOptions,
    remember: bool = False,
    scripted: bool = False,
    conflicts: str = "",
) -> None:
    """Store a batch of any kind. `conflicts` is a `ConflictResolution`, or "" to leave them open."""
    row = _get_batch(batch)
    parsed = _parse_batch(context, row, choices, remember=remember, is_scripted=scripted, is_preview=False)
    if refusal := parsed.get_refusal():
        parsed.save_report(row)  # the batch's page then shows what to settle
        raise DomainError(refusal)
    stage = _("Storing the values")

    def finish_job() -> None:
        with context.complete_job() as result:
            result |= _build_result(parsed.repeated_batch or row) | {"counts": parsed.report["counts"]}

    def report_progress(fraction: float) -> None:
        context.report(stage, 0.25 + 0.75 * fraction)

    if conflicts:  # settled in a batch of its own, after this one is published
        parsed.store_batch(row, report_progress, lambda: None)
        resolve_conflicts(parsed.repeated_batch or row, conflicts, context.job.user)
        finish_job()
    else:
        parsed.store_batch(row, report_progress, finish_job)


@register_job("measurements.import_stations")
def import_stations(
    context: JobContext, batch: int, choices: SerializedOptions, dry_run: bool = False
) -> None:
    """The handler of a job kind that release 0.1.0 queued."""
    (preview_import if dry_run else import_measurements).handler(context, batch, choices, remember=False)


@register_job("measurements.undo")
def undo_import(context: JobContext, batch: int) -> None:
    row = _get_batch(batch)
    stage = _("Restoring the earlier values")
    undo_batch(row, context.job.user, lambda fraction: context.report(stage, 0.9 * fraction))
    with context.complete_job() as result:
        result |= _build_result(row)


@register_job(
    "measurements.compact",
    queue=JobQueue.BULK,
    interval=timedelta(hours=6),
    title=gettext_lazy("Merge old deliveries"),
    is_needed=lambda: compaction.get_due_deliveries().exists(),
    is_automatic=True,
)
def compact_deliveries(context: JobContext) -> None:
    stage = _("Merge old deliveries")
    compaction.compact_deliveries(lambda fraction: context.report(stage, fraction))


def _parse_batch(
    context: JobContext,
    batch: ImportBatch,
    options: SerializedOptions,
    *,
    remember: bool,
    is_scripted: bool,
    is_preview: bool,
) -> ParsedImport:
    context.report(_("Reading the files"), 0.05)
    parsed = IMPORT_CLASSES[batch.kind](
        uploads.list_uploads(batch),
        ImportOptions(**options),
        use_saved_options=remember,
        is_scripted=is_scripted,
        is_preview=is_preview,
    )
    if is_scripted:
        validate_kind(parsed, is_command=False)
    return parsed


def _get_batch(pk: int) -> ImportBatch:
    if batch := ImportBatch.objects.filter(pk=pk).first():
        return batch
    raise DomainError(_("This import has been discarded."))


def _build_result(batch: ImportBatch) -> dict[str, Any]:
    return {"page": batch.get_absolute_url(), "import": batch.pk, "counts": batch.report.get("counts", {})}
