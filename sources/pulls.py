"""One pull: claim a source, fetch, and store the files with the new cursor in one transaction."""

import logging
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from core.common.outbound import OutboundError
from core.jobs.models import JobQueue
from measurements.importing import uploads
from measurements.importing.services import create_batch
from measurements.models import Original
from sources.connectors import directory, open_meteo, sensorthings, url, usgs
from sources.connectors.base import FetchResult
from sources.exceptions import PullError, SourceError
from sources.models import Delivery, DeliveryState, Source, SourceKind
lazy from sources.jobs import import_deliveries, store_forecasts

logger = logging.getLogger(__name__)
LEASE_DURATION = timedelta(seconds=20)
FIRST_RETRY_DELAY = timedelta(minutes=1)  # doubles with each consecutive failure
MAX_RETRY_DELAY = timedelta(hours=1)  # or the source's interval, if that is longer
MAX_BACKOFF_EXPONENT = 16
# With this many files unimported, a source is not fetched. A service resumes from its cursor, so it need
# not fetch ahead; a file at a URL may be overwritten in the meantime.
MAX_PENDING_FILES = 200
MAX_PENDING_TABLES = 1
PENDING_RETRY_DELAY = timedelta(seconds=10)

type Fetch = Callable[[], FetchResult]

_database_lock = threading.Lock()


def get_claimable_sources() -> QuerySet[Source]:
    return Source.objects.filter(Q(lease=None) | Q(lease_expires_at__lt=Now()), is_enabled=True)


def claim_source(sources: QuerySet[Source], source_id: int) -> Source | None:
    """Take the lease of a source and return it, if `sources` still selects it."""
    lease = uuid.uuid4()
    sources.filter(pk=source_id).update(lease=lease, lease_expires_at=Now() + LEASE_DURATION)
    return Source.objects.filter(pk=source_id, lease=lease).first()


def pull_source(source: Source) -> None:
    """Pull `source` now, in this thread, unless it is paused or being pulled."""
    if (claimed := claim_source(get_claimable_sources(), source.pk)) and (fetch := prepare_fetch(claimed)):
        run_fetch(claimed, fetch)


def prepare_fetch(source: Source) -> Fetch | None:
    """Return a function that fetches with no database access, or else postpone the claimed `source`."""
    pending = source.deliveries.filter(state__in=[DeliveryState.QUEUED, DeliveryState.WAITING])
    states = list(pending.values_list("state", flat=True))
    if DeliveryState.QUEUED in states:  # its job may have been cancelled
        enqueue_import(source)
    if len(states) >= (MAX_PENDING_FILES if source.is_file_based else MAX_PENDING_TABLES):
        _get_leased_row(source).update(lease=None, next_run_at=timezone.now() + PENDING_RETRY_DELAY)
        return None
    if source.kind == SourceKind.OPEN_METEO:
        locations = open_meteo.get_locations(source)
        return lambda: open_meteo.fetch_files(source, locations)
    fetch_files = {
        SourceKind.URL: url.fetch_files,
        SourceKind.FOLDER: directory.fetch_files,
        SourceKind.USGS: usgs.fetch_files,
        SourceKind.SENSORTHINGS: sensorthings.fetch_files,
    }[SourceKind(source.kind)]
    return lambda: fetch_files(source)


def run_fetch(source: Source, fetch: Fetch) -> None:
    started_at = timezone.now()
    try:
        result = fetch()
    except (SourceError, OutboundError) as error:
        result = FetchResult(source.cursor, error=error)
    except Exception as error:
        name = type(error).__name__  # its message may quote the URL
        logger.error(
            "Source %s raised %s\n%s", source.pk, name, "".join(traceback.format_tb(error.__traceback__))
        )
        result = FetchResult(source.cursor, error=SourceError("unexpected", error=name))
    originals = [
        uploads.compress_uploads([uploads.IncomingFile(name, len(content), [content])])[0]
        for name, content in result.files
    ]
    with _use_database():
        store_result(source, result, originals, started_at)


@transaction.atomic
def store_result(
    source: Source, result: FetchResult, originals: list[Original], started_at: datetime
) -> None:
    """Store nothing if the lease was lost, as when an admin has edited or deleted the source."""
    now = timezone.now()
    fields: dict[str, object] = {"lease": None}
    if result.cursor != source.cursor:
        fields["cursor"] = result.cursor
    next_run_at = started_at + timedelta(minutes=source.interval_minutes)
    if result.error:
        next_run_at = now + compute_retry_delay(source, result.error)
        fields |= {
            "error_code": result.error.code,
            "error_details": result.error.details,
            "last_error_at": now,
        }
        fields |= {"failure_count": source.failure_count + 1, "failing_since": source.failing_since or now}
    else:
        fields |= {"failure_count": 0, "failing_since": None}
        if result.resume_after is not None:
            next_run_at = min(next_run_at, now + timedelta(seconds=result.resume_after))
        unfinished = source.deliveries.filter(state__in=set(DeliveryState) - {DeliveryState.STORED})
        if not originals and not unfinished.exists():  # otherwise the import decides
            fields["last_success_at"] = now
    if not _get_leased_row(source).update(**fields, next_run_at=None if source.is_draft else next_run_at):
        return
    for original in originals:
        batch = create_batch([original], sender=f"source:{source.pk}", sender_name=source.name)
        Delivery.objects.create(source=source, batch=batch, file_name=original.name)
    if originals:
        enqueue_import(source)
    if result.forecasts:
        store_forecasts.enqueue({"forecasts": result.forecasts}, source.name)


def compute_retry_delay(source: Source, error: PullError) -> timedelta:
    backoff = FIRST_RETRY_DELAY * 2 ** min(source.failure_count, MAX_BACKOFF_EXPONENT)
    interval = timedelta(minutes=source.interval_minutes)
    # One unreadable file must not delay the others in its directory.
    longest = interval if source.kind == SourceKind.FOLDER else max(MAX_RETRY_DELAY, interval)
    return max(min(backoff, longest), timedelta(seconds=error.retry_after or 0))


def enqueue_import(source: Source) -> None:
    with translation.override(source.language):
        import_deliveries.enqueue(
            {"source_id": source.pk},
            _("Import %(name)s") % {"name": source.name},
            queue=JobQueue.QUICK if source.is_draft else JobQueue.BULK,
            deduplication_key=str(source.pk),
        )


def _get_leased_row(source: Source) -> QuerySet[Source]:
    return Source.objects.filter(pk=source.pk, lease=source.lease)


@contextmanager
def _use_database() -> Iterator[None]:
    """However many fetch threads there are, they hold at most one database connection between them."""
    was_connected = connection.connection is not None
    with _database_lock:
        try:
            yield
        finally:
            if not was_connected:
                connection.close()
