from dataclasses import dataclass
from datetime import datetime

from django.db import models
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from measurements.models import BatchState
from sources.models import BLOCKED_STATES, Delivery, DeliveryState, Source


class SourceStatus(models.TextChoices):
    PAUSED = "paused", _("Paused")
    FAILING = "failing", _("Failing")
    WAITING = "waiting", _("Needs an answer")
    PULLING = "pulling", _("Pulling")
    OK = "ok", _("Up to date")


@dataclass(frozen=True)
class FailingSource:
    id: int
    name: str
    since: datetime
    failure_count: int  # consecutive failed pulls; 0 if only a file waits for an admin
    reason: str
    url: str  # the path of its page


def get_blocked_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state__in=BLOCKED_STATES, batch__state=BatchState.PENDING).order_by("pk")


def get_sources() -> QuerySet[Source]:
    """Return sources and drafts, with the annotations that `get_status` reads."""
    blocked = get_blocked_deliveries().filter(source=OuterRef("pk"))[:1]
    return Source.objects.defer("cursor").annotate(
        question=Subquery(blocked.values("question")),
        waiting_import=Subquery(blocked.values("batch")),
        waiting_since=Subquery(blocked.values("created_at")),
        is_importing=Exists(Delivery.objects.filter(source=OuterRef("pk"), state=DeliveryState.QUEUED)),
    )


def get_status(source: Source) -> SourceStatus:
    if not source.is_enabled:
        return SourceStatus.PAUSED
    if source.failure_count:
        return SourceStatus.FAILING
    if source.waiting_import:  # type: ignore[attr-defined]
        return SourceStatus.WAITING
    return SourceStatus.PULLING if is_busy(source) else SourceStatus.OK


def is_busy(source: Source) -> bool:
    """Return whether a pull or its import is due or running."""
    is_due = source.is_enabled and source.next_run_at is not None and source.next_run_at <= timezone.now()
    return is_due or source.is_importing  # type: ignore[attr-defined]


def get_failing_sources() -> list[FailingSource]:
    """Return the active sources whose last pull failed, or that have a file waiting for an admin."""
    is_failing = Q(failure_count__gt=0) | Q(waiting_import__isnull=False)
    return [
        FailingSource(
            id=source.pk,
            name=source.name,
            since=source.failing_since or source.waiting_since,  # type: ignore[attr-defined]
            failure_count=source.failure_count,
            reason=source.last_error if source.failure_count else source.question,  # type: ignore[attr-defined]
            url=source.get_absolute_url(),
        )
        for source in get_sources().filter(is_failing, is_enabled=True, is_draft=False).order_by("pk")
    ]


def get_recent_deliveries(source: Source, count: int) -> QuerySet[Delivery]:
    deliveries = source.deliveries.filter(state=DeliveryState.STORED).select_related("batch")
    deliveries = deliveries.defer("batch__report", "batch__created", "batch__choices")
    return deliveries.annotate(counts=F("batch__report__counts")).order_by("-pk")[:count]


def get_preview(source: Source) -> Delivery | None:
    """Return the delivery that a draft has parsed."""
    deliveries = source.deliveries.exclude(state=DeliveryState.QUEUED).select_related("batch")
    return deliveries.order_by("pk").last() if source.is_draft else None
