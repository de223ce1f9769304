"""What an admin does to a source."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.accounts.services import ADDITION, CHANGE, DELETION, log_action
from core.common.exceptions import DomainError
from measurements.models import BatchState, ImportBatch
from sources.models import BLOCKED_STATES, DeliveryState, Source
from sources.validation import SETTING_NAMES
lazy from sources import importing

DRAFT_RETENTION = timedelta(days=1)
# A change to one of these makes the cursor and the saved options invalid.
DATA_FIELDS = (
    *("url", "directory", "site", "collection", "datastreams", "start_date"),
    *("station", "station_from", "options"),
)
SETTING_FIELDS = (*SETTING_NAMES, "name", "interval_minutes", "options", "is_enabled", "is_draft")


@transaction.atomic
def save_source(source: Source, user: User) -> None:
    """Save `source`, which `clean_source` has accepted. It is pulled at once, and a running pull is void."""
    source.language = translation.get_language() or settings.LANGUAGE_CODE
    source.next_run_at, source.lease = timezone.now(), None
    stored = Source.objects.select_for_update().filter(pk=source.pk).first()
    if stored is None:
        source.save()
    else:
        _update_source(source, stored)
    if not source.is_draft:
        log_action(user, source, CHANGE if stored and not stored.is_draft else ADDITION)


def _update_source(source: Source, stored: Source) -> None:
    fields = [*SETTING_FIELDS, "language", "next_run_at", "lease"]
    if any(getattr(source, name) != getattr(stored, name) for name in DATA_FIELDS):
        source.cursor, source.saved_options = {}, []
        fields += ["cursor", "saved_options"]
        source.deliveries.filter(state__in=BLOCKED_STATES).update(state=DeliveryState.QUEUED)
    elif stored.is_draft:
        for delivery in source.deliveries.select_related("batch"):
            importing.save_options(source, delivery.batch)
    if stored.is_draft:
        _delete_pending_batches(source)
        source.deliveries.update(state=DeliveryState.STORED)
        source.cursor, source.error_code, source.failure_count = {}, "", 0
        source.last_success_at = source.last_error_at = source.failing_since = None
        fields += [
            "cursor",
            "error_code",
            "failure_count",
            "last_success_at",
            "last_error_at",
            "failing_since",
        ]
    source.save(update_fields=fields)


def request_pull(source: Source) -> None:
    if not source.is_enabled:
        raise DomainError(_("This source is paused. Resume it first."))
    if source.is_draft:
        _delete_pending_batches(source)
        source.cursor = {}
    source.next_run_at = timezone.now()
    source.save(update_fields=["next_run_at", "cursor"] if source.is_draft else ["next_run_at"])


@transaction.atomic
def delete_source(source: Source, user: User | None) -> None:
    """Its imports stay, and so do fetched files that are not imported yet, except a draft's."""
    if source.is_draft:
        _delete_pending_batches(source)
    elif user:
        log_action(user, source, DELETION)
    source.delete()


def delete_expired_drafts() -> None:
    for source in Source.objects.filter(is_draft=True, created_at__lt=timezone.now() - DRAFT_RETENTION):
        delete_source(source, None)


def _delete_pending_batches(source: Source) -> None:
    ImportBatch.objects.filter(pk__in=source.deliveries.values("batch"), state=BatchState.PENDING).delete()
