"""Passes a source's deliveries through the import pipeline, in the order in which they were fetched."""

import logging
from collections.abc import Callable
from datetime import date
from typing import TypedDict

from django.db import Error, transaction
from django.utils import timezone

from core.common.exceptions import DomainError
from core.common.locks import acquire_lock
from core.jobs.runner import JobInterruptedError
from measurements.importing import uploads
from measurements.importing.saved_options import SerializedOptions, merge_options
from measurements.input_forecasts.services import InputIssue, store_issues
from measurements.models import BatchState, ImportBatch, Parameter
from measurements.parsing.types import ANY_CODE, ImportOptions, make_code_key
from sources.connectors import usgs
from sources.connectors.base import WeatherForecast
from sources.exceptions import SourceError
from sources.models import BLOCKED_STATES, Delivery, DeliveryState, Source, SourceKind
from stations.models import Station
lazy from measurements import store
lazy from measurements.importing.incremental import IncrementalImport

logger = logging.getLogger(__name__)
MAX_SAVED_OPTIONS = 10
NO_TABLE_KINDS = {"no_table", "no_dates"}  # as for an error page that was served with status 200


class SavedOptions(TypedDict):
    """How this source's files with these headers are read."""

    headers: list[str]
    options: SerializedOptions


def import_deliveries(source_id: int, report_progress: Callable[[float], None]) -> None:
    """Idempotent: each delivery changes state in the transaction that publishes its batch."""
    with acquire_lock(f"source-{source_id}"):
        if not (source := Source.objects.filter(pk=source_id).first()):
            return
        _adopt_answers(source)
        queued = source.deliveries.filter(state=DeliveryState.QUEUED).select_related("batch").order_by("pk")
        while delivery := queued.first():
            try:
                _import_delivery(source, delivery, report_progress)
            except JobInterruptedError, Error:
                raise
            except DomainError as error:
                _block_delivery(delivery, DeliveryState.UNREADABLE, str(error))
            except Exception as error:  # it must not block the later files
                logger.exception("Delivery %s could not be imported", delivery.pk)
                reason = SourceError("unexpected", error=type(error).__name__)
                _block_delivery(delivery, DeliveryState.WAITING, str(reason))


def store_forecasts(forecasts: list[WeatherForecast]) -> None:
    """Skip a station that has been deleted, and a parameter that is stored in another unit."""
    with store.acquire_write_lock():
        stations = Station.objects.in_bulk({forecast["station_id"] for forecast in forecasts})
        parameters = {
            code: Parameter.objects.get_or_create(code=code, defaults={"name": code, "unit": unit})[0]
            for code, unit in {(forecast["parameter"], forecast["unit"]) for forecast in forecasts}
        }
        store_issues(
            InputIssue(
                stations[forecast["station_id"]],
                parameters[forecast["parameter"]],
                date.fromisoformat(forecast["issued"]),
                {date.fromisoformat(day): value for day, value in forecast["values"].items()},
            )
            for forecast in forecasts
            if forecast["station_id"] in stations
            and parameters[forecast["parameter"]].unit == forecast["unit"]
        )


def save_options(source: Source, batch: ImportBatch) -> None:
    """Keep the options of `batch` for the source's later files with the same headers."""
    options = dict(batch.choices)
    if source.kind == SourceKind.FOLDER:  # the next file may come from another station's logger
        options.pop("station", None)
    # A wildcard answered for the codes of one file. Applying it again would hide a new code.
    wildcard = make_code_key("", ANY_CODE)
    codes = {key: answer for key, answer in options.pop("codes", {}).items() if not key.endswith(wildcard)}
    entry = SavedOptions(
        headers=batch.report.get("headers", []), options=merge_options(options, {"codes": codes})
    )
    if entry["headers"] and entry not in source.saved_options[:1]:
        others = [other for other in source.saved_options if other["headers"] != entry["headers"]]
        source.saved_options = [entry, *others][:MAX_SAVED_OPTIONS]
        _update_source(source, saved_options=source.saved_options)


@transaction.atomic
def _adopt_answers(source: Source) -> None:
    """Take the options of the files that an admin has imported, and try the other blocked files again."""
    blocked = source.deliveries.filter(state__in=BLOCKED_STATES)
    answered = blocked.filter(batch__state__in=[BatchState.PUBLISHED, BatchState.UNDONE])
    if deliveries := list(answered.select_related("batch").order_by("pk")):
        for delivery in deliveries:
            _record_stored(source, delivery)
        blocked.update(state=DeliveryState.QUEUED)


def _import_delivery(source: Source, delivery: Delivery, report_progress: Callable[[float], None]) -> None:
    batch = delivery.batch
    if batch.state in (BatchState.PUBLISHED, BatchState.UNDONE):  # an admin was first
        _record_stored(source, delivery)
        return
    report_progress(0)
    parsed = _parse_batch(source, batch)
    if parsed.has_no_results:
        _record_unchanged(source, delivery)
    elif parsed.reading.doubts or source.is_draft:
        parsed.build_preview()
        parsed.save_report(batch)
        ambiguities = parsed.report["doubts"]
        state = DeliveryState.WAITING if ambiguities else DeliveryState.PREVIEWED
        if parsed.is_empty and {ambiguity["kind"] for ambiguity in ambiguities} <= NO_TABLE_KINDS:
            state = DeliveryState.UNREADABLE
        _block_delivery(delivery, state, " ".join(ambiguity["message"] for ambiguity in ambiguities))
    else:
        # A URL or a service that returns to earlier content has revised its values. A file that is put
        # into a directory again has not.
        parsed.ignores_repeated_files = source.kind == SourceKind.FOLDER
        with store.acquire_write_lock():
            if parsed.drop_stored_values():
                parsed.store_batch(batch, report_progress, lambda: _record_stored(source, delivery))
            else:
                _record_unchanged(source, delivery)


def _parse_batch(source: Source, batch: ImportBatch) -> IncrementalImport:
    """Use the options saved for the file's headers by this source, or else by any earlier import."""
    files = uploads.list_uploads(batch)
    defaults: SerializedOptions = {} if source.is_file_based else {"decimal": "point"}
    if source.kind == SourceKind.USGS:
        defaults |= usgs.get_import_options(source)
    stated = merge_options(source.options, {"station": source.station, "station_from": source.station_from})
    for entry in source.saved_options:
        options = merge_options(merge_options(defaults, entry["options"]), stated)
        parsed = IncrementalImport(files, ImportOptions(**options))
        if parsed.report["headers"] == entry["headers"]:
            return parsed
    options = merge_options(defaults, stated)
    return IncrementalImport(files, ImportOptions(**options), use_saved_options=source.is_file_based)


@transaction.atomic
def _block_delivery(delivery: Delivery, state: DeliveryState, question: str) -> None:
    Delivery.objects.filter(pk=delivery.pk).update(state=state, question=question.replace("\0", ""))
    _delete_unreadable_versions(delivery)


@transaction.atomic
def _record_unchanged(source: Source, delivery: Delivery) -> None:
    _record_success(source, delivery)
    ImportBatch.objects.filter(pk=delivery.batch_id, state=BatchState.PENDING).delete()
    Delivery.objects.filter(pk=delivery.pk).update(state=DeliveryState.STORED)  # if an admin was first


@transaction.atomic
def _record_stored(source: Source, delivery: Delivery) -> None:
    Delivery.objects.filter(pk=delivery.pk).update(state=DeliveryState.STORED, question="")
    save_options(source, delivery.batch)
    _record_success(source, delivery)


def _record_success(source: Source, delivery: Delivery) -> None:
    _delete_unreadable_versions(delivery)
    _update_source(source, last_success_at=timezone.now())


def _update_source(source: Source, **fields: object) -> None:
    Source.objects.filter(pk=source.pk).update(**fields)


def _delete_unreadable_versions(delivery: Delivery) -> None:
    versions = Delivery.objects.filter(
        source=delivery.source_id,
        state=DeliveryState.UNREADABLE,
        file_name=delivery.file_name,
        pk__lt=delivery.pk,
    )
    ImportBatch.objects.filter(pk__in=versions.values("batch"), state=BatchState.PENDING).delete()
