"""Sending one message by email or to a webhook."""

import base64
import hmac
import html
import json
import secrets
import smtplib
import time
from collections.abc import Mapping
from http import HTTPStatus

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from alerts.messages import EpisodeEvent, format_subject, load_events
from alerts.models import Channel, Delivery, Rule
from core.common import outbound
lazy from alerts.api.serializers import AlertSerializer

SECRET_PREFIX, SECRET_BYTES = "whsec_", 32
WEBHOOK_TIMEOUT_SECONDS = 10
MAX_CHAT_EVENTS = 20  # listed in a webhook's `text`; its `alerts` has them all
# The same body would be refused again.
PERMANENT_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.GONE, HTTPStatus.CONTENT_TOO_LARGE)
SMTP_PERMANENT_CODE = 500

# No message quotes a server's reply, which may repeat a credential.
ERROR_MESSAGES = outbound.ERROR_MESSAGES | {
    "smtp_status": gettext_lazy("The mail server responded with status %(status)d."),
    "smtp_failed": gettext_lazy("The connection to the mail server failed, or TLS or sign-in did."),
    "smtp_missing": gettext_lazy("No mail server is set. The operator sets WATERQUALITY_EMAIL_URL."),
    "obsolete": gettext_lazy("Its rule, station or webhook was removed before it was sent."),
}


class DeliveryError(Exception):
    """`code` is a key of ERROR_MESSAGES, and `details` has its values."""

    def __init__(
        self,
        code: str,
        details: Mapping[str, object] | None = None,
        *,
        is_permanent: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(code)
        self.code, self.details = code, dict(details or {})
        self.is_permanent, self.retry_after = is_permanent, retry_after


def describe_error(delivery: Delivery) -> str:
    return ERROR_MESSAGES[delivery.error_code] % delivery.error_details if delivery.error_code else ""


def send_delivery(delivery: Delivery) -> None:
    """Send `delivery` in the active language, or raise `DeliveryError`. No events make a test message."""
    [events] = load_events([delivery.events])
    if delivery.events and not events:
        raise DeliveryError("obsolete", is_permanent=True)
    subject = format_subject(events) if events else _("Test message from Water Quality Forecast")
    send_message = _send_email if delivery.channel == Channel.EMAIL else _send_webhook
    send_message(delivery, subject, events)


def _format_event(delivery: Delivery, event: EpisodeEvent) -> str:
    return f"{event.text}\n{delivery.site_url}{event.episode.get_absolute_url()}"


def _send_email(delivery: Delivery, subject: str, events: list[EpisodeEvent]) -> None:
    if not settings.EMAIL_ENABLED:
        raise DeliveryError("smtp_missing", is_permanent=True)
    footer = _("Your subscriptions: %(url)s") % {"url": delivery.site_url + reverse("alerts:messages")}
    body = "\n\n".join([*(_format_event(delivery, event) for event in events), f"-- \n{footer}"])
    domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].rstrip(">")
    headers = {"Message-ID": f"<{delivery.message_id}@{domain}>", "Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(subject, body, to=[delivery.recipient], headers=headers).send()
    except smtplib.SMTPRecipientsRefused as error:
        [(status, _reply)] = error.recipients.values()
        is_permanent = status >= SMTP_PERMANENT_CODE
        raise DeliveryError("smtp_status", {"status": status}, is_permanent=is_permanent) from None
    except smtplib.SMTPResponseException as error:
        raise DeliveryError("smtp_status", {"status": error.smtp_code}) from None
    except OSError, ValueError:
        raise DeliveryError("smtp_failed") from None


def generate_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()


def build_signature_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """Sign `body` as the Standard Webhooks specification describes."""
    timestamp, key = str(int(time.time())), base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _escape_chat_text(text: str) -> str:
    """Keep a station's name from becoming a link or a mention. U+200B is a zero-width space."""
    return html.escape(text, quote=False).replace("@", "@\u200b").replace("](", "]\u200b(")


def _send_webhook(delivery: Delivery, subject: str, events: list[EpisodeEvent]) -> None:
    if not (rule := Rule.objects.filter(pk=int(delivery.recipient)).exclude(webhook_url="").first()):
        raise DeliveryError("obsolete", is_permanent=True)
    lines = [subject, *(_format_event(delivery, event) for event in events[:MAX_CHAT_EVENTS])]
    if len(events) > MAX_CHAT_EVENTS:
        lines.append(f"… {delivery.site_url}{reverse('alerts:list')}")
    context = {"site_url": delivery.site_url}
    alerts = [{"event": name, **AlertSerializer(episode, context=context).data} for episode, name in events]
    body = json.dumps({"text": _escape_chat_text("\n".join(lines)), "alerts": alerts}).encode()
    headers = build_signature_headers(rule.webhook_secret, str(delivery.message_id), body)
    try:
        outbound.send_request(
            "POST",
            rule.webhook_url,
            headers=headers | {"Content-Type": "application/json"},
            content=body,
            timeout=WEBHOOK_TIMEOUT_SECONDS,
            max_bytes=outbound.MEGABYTE,
        )
    except outbound.OutboundError as error:
        is_permanent = error.details.get("status") in PERMANENT_STATUSES
        raise DeliveryError(
            error.code, error.details, is_permanent=is_permanent, retry_after=error.retry_after
        ) from None
