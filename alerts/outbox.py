"""Turning events into one message for each recipient, and sending the messages in order."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from alerts.channels import DeliveryError, send_delivery
from alerts.messages import Event
from alerts.models import Channel, Delivery, DeliveryStatus, Episode, RuleKind, Subscription
from core.accounts.models import Role
from core.common.locks import acquire_lock
lazy from alerts.jobs import run_delivery_job

# After BURST_SIZE messages within BURST_WINDOW, a recipient's events gather for DIGEST_DELAY.
BURST_SIZE, BURST_WINDOW, DIGEST_DELAY = 5, timedelta(hours=1), timedelta(minutes=15)
# The delay doubles up to its maximum, so that the attempts span about a day.
FIRST_RETRY_DELAY, MAX_RETRY_DELAY, MAX_ATTEMPTS = timedelta(seconds=10), timedelta(hours=1), 32
LOG_RETENTION = timedelta(days=365)
LOCK_COUNT = 8  # recipients share locks, which on SQLite are files


class Recipient(NamedTuple):
    channel: str
    key: str  # see `Delivery.recipient`
    language: str
    site_url: str


def queue_messages(events: list[tuple[Event, Episode]]) -> None:
    """Add `events` to one message for each of their recipients. Call in a transaction."""
    subscriptions: dict[tuple[int | None, int | None], list[Subscription]] = defaultdict(list)
    for row in Subscription.objects.filter(user__is_active=True).select_related("user__subscriber"):
        subscriptions[row.rule_id, row.station_id].append(row)
    messages: dict[tuple[str, str], tuple[Recipient, dict[Event, None]]] = {}
    for event, episode in events:
        keys = {(episode.rule_id, None), (None, episode.station_id), (None, None)}
        for recipient in _get_recipients(episode, [row for key in keys for row in subscriptions[key]]):
            messages.setdefault(recipient[:2], (recipient, {}))[1][event] = None
    for recipient, recipient_events in messages.values():
        _queue_message(recipient, list(recipient_events))


def _get_recipients(episode: Episode, subscriptions: list[Subscription]) -> Iterator[Recipient]:
    rule = episode.rule
    for user in (subscription.user for subscription in subscriptions):
        if episode.kind == RuleKind.SOURCE and user.role != Role.ADMIN:
            continue
        preferences = getattr(user, "subscriber", rule)
        yield Recipient(Channel.APP, str(user.pk), preferences.language, "")
        if user.email and settings.EMAIL_ENABLED:
            yield Recipient(Channel.EMAIL, user.email, preferences.language, preferences.site_url)
    for address in rule.emails:
        yield Recipient(Channel.EMAIL, address, rule.language, rule.site_url)
    if rule.webhook_url:
        yield Recipient(Channel.WEBHOOK, str(rule.pk), rule.language, rule.site_url)


def _queue_message(recipient: Recipient, events: list[Event]) -> None:
    now = timezone.now()
    delivery = Delivery(
        channel=recipient.channel,
        recipient=recipient.key,
        language=recipient.language,
        site_url=recipient.site_url,
        events=events,
        created_at=now,
        next_attempt_at=now,
    )
    if recipient.channel == Channel.APP:
        delivery.status, delivery.sent_at = DeliveryStatus.SENT, now
        delivery.save()
        return
    earlier = Delivery.objects.filter(channel=recipient.channel, recipient=recipient.key)
    if unsent := earlier.select_for_update().filter(status=DeliveryStatus.PENDING, attempt_count=0).first():
        unsent.events += events
        unsent.save(update_fields=["events"])
        return
    if earlier.filter(created_at__gt=now - BURST_WINDOW).count() >= BURST_SIZE:
        delivery.next_attempt_at += DIGEST_DELAY
    delivery.save()
    enqueue_delivery(delivery)


def enqueue_delivery(delivery: Delivery) -> None:
    run_delivery_job.enqueue(
        {"delivery_id": delivery.pk},
        _("Send an alert message"),
        start_at=delivery.next_attempt_at if delivery.next_attempt_at > timezone.now() else None,
        deduplication_key=str(delivery.pk),
    )


def resume_deliveries() -> None:
    """Queue the overdue messages whose job was cancelled or lost, and delete the expired log."""
    overdue = Delivery.objects.filter(
        status=DeliveryStatus.PENDING, next_attempt_at__lt=timezone.now() - FIRST_RETRY_DELAY
    )
    for delivery in {(row.channel, row.recipient): row for row in overdue.order_by("-pk")}.values():
        enqueue_delivery(delivery)
    Delivery.objects.filter(created_at__lt=timezone.now() - LOG_RETENTION).delete()


def send_pending_messages(channel: str, recipient: str) -> None:
    """Send a recipient's messages oldest first, so that an all-clear never overtakes its alert."""
    pending = Delivery.objects.filter(channel=channel, recipient=recipient, status=DeliveryStatus.PENDING)
    with acquire_lock(f"alerts-delivery-{zlib.crc32(recipient.encode()) % LOCK_COUNT}"):
        while True:
            with transaction.atomic():
                if not (delivery := pending.select_for_update().order_by("pk").first()):
                    return
                if delivery.next_attempt_at > timezone.now():
                    enqueue_delivery(delivery)
                    return
                delivery.attempt_count += 1
                delivery.save(update_fields=["attempt_count"])
            _attempt_delivery(delivery)


def _attempt_delivery(delivery: Delivery) -> None:
    """A worker that is killed here leaves the message pending, and its job is run again."""
    try:
        with translation.override(delivery.language):
            send_delivery(delivery)
    except DeliveryError as error:
        delivery.error_code, delivery.error_details = error.code, error.details
        delivery.next_attempt_at = _compute_retry_time(delivery.attempt_count, error.retry_after)
        if error.is_permanent or delivery.attempt_count >= MAX_ATTEMPTS:
            delivery.status = DeliveryStatus.FAILED
    else:
        delivery.status, delivery.sent_at = DeliveryStatus.SENT, timezone.now()
    delivery.save(update_fields=["status", "sent_at", "next_attempt_at", "error_code", "error_details"])


def _compute_retry_time(attempt_count: int, retry_after: float | None) -> datetime:
    delay = min(FIRST_RETRY_DELAY * 2 ** min(attempt_count - 1, MAX_ATTEMPTS), MAX_RETRY_DELAY)
    return timezone.now() + max(delay, timedelta(seconds=retry_after or 0))
