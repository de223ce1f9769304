import uuid
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from measurements.models import Layer, Parameter
from stations.models import Basin, Station

MAX_DURATION_MINUTES = 7 * 24 * 60
MAX_FORECAST_DAYS = 365
MAX_SILENCE_HOURS = 366 * 24


class RuleKind(models.TextChoices):
    OBSERVED = "observed", _("Measured value")
    FORECAST = "forecast", _("Forecast")
    SILENCE = "silence", _("No data")
    SOURCE = "source", _("Failing source")


class Direction(models.TextChoices):
    BELOW = "below", pgettext_lazy("alert", "Below")
    ABOVE = "above", pgettext_lazy("alert", "Above")


class Condition(models.Model):
    """What a rule tests. An episode keeps a copy, so that editing the rule does not change its history."""

    kind = models.CharField(_("kind"), max_length=10, choices=RuleKind)
    parameter = models.ForeignKey(
        Parameter, models.CASCADE, null=True, blank=True, related_name="+", verbose_name=_("parameter")
    )
    layer = models.CharField(_("layer"), max_length=10, choices=Layer, default=Layer.SURFACE)
    direction = models.CharField(_("direction"), max_length=5, choices=Direction, default=Direction.BELOW)
    threshold = models.FloatField(_("threshold"), null=True, blank=True)
    hysteresis = models.FloatField(_("hysteresis"), null=True, blank=True, validators=[MinValueValidator(0)])
    duration_minutes = models.PositiveIntegerField(
        _("duration (minutes)"), default=0, validators=[MaxValueValidator(MAX_DURATION_MINUTES)]
    )
    chance = models.FloatField(
        _("chance"), default=0.2, validators=[MinValueValidator(0.01), MaxValueValidator(0.99)]
    )
    days = models.PositiveSmallIntegerField(
        _("days ahead"), default=3, validators=[MinValueValidator(1), MaxValueValidator(MAX_FORECAST_DAYS)]
    )
    silence_hours = models.PositiveIntegerField(
        _("hours without data"),
        default=6,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_SILENCE_HOURS)],
    )

    class Meta:
        abstract = True

    @property
    def sign(self) -> int:
        """The factor that turns "past the threshold" into "less than the threshold"."""
        return 1 if self.direction == Direction.BELOW else -1

    def get_condition_fields(self) -> dict[str, Any]:
        return {field.attname: getattr(self, field.attname) for field in Condition._meta.fields}


class Rule(Condition):
    name = models.CharField(_("name"), max_length=200, blank=True)
    is_active = models.BooleanField(_("active"), default=True)
    is_default = models.BooleanField(default=False)  # one-click subscriptions add their stations to it
    # Stored, so that deleting a rule's last station does not extend the rule to the network.
    covers_network = models.BooleanField(default=True)
    stations = models.ManyToManyField(Station, blank=True, related_name="+")
    basin = models.ForeignKey(
        Basin, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("basin")
    )
    emails = models.JSONField(default=list, blank=True)  # recipients without an account
    webhook_url = models.TextField(blank=True)  # a chat tool's URL is itself a credential
    webhook_secret = models.CharField(max_length=100, blank=True)
    language = models.CharField(
        _("language"), max_length=10, choices=settings.LANGUAGES, default=settings.LANGUAGE_CODE
    )
    site_url = models.TextField(blank=True)  # the origin of links in messages, from the author's request
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("alert rule")

    def __str__(self) -> str:
        return self.name or self.get_kind_display()

    def get_absolute_url(self) -> str:
        return reverse("alerts:rule", args=[self.pk])

    @property
    def station_codes(self) -> list[str]:
        return sorted(station.code for station in self.stations.all())

    @property
    def webhook_host(self) -> str:
        """The only part of `webhook_url` that may be shown."""
        return urlsplit(self.webhook_url).hostname or ""

    @property
    def has_external_recipients(self) -> bool:
        return bool(self.webhook_url or self.emails)


class EndReason(models.TextChoices):
    RECOVERED = "recovered", pgettext_lazy("alert", "Ended")
    WITHDRAWN = "withdrawn", pgettext_lazy("alert", "Withdrawn")  # its values were flagged or undone
    EXPIRED = "expired", pgettext_lazy("alert", "Expired")  # there is no current forecast any more
    CANCELLED = "cancelled", pgettext_lazy("alert", "Cancelled")  # the rule no longer applies


class Episode(Condition):
    """One period in which a rule's condition held at a station or a source."""

    rule = models.ForeignKey(Rule, models.CASCADE, related_name="episodes")
    station = models.ForeignKey(Station, models.CASCADE, null=True, related_name="+")
    source_id = models.BigIntegerField(null=True)  # not a foreign key: deleting the source ends the episode
    source_name = models.TextField(blank=True)
    opened_at = models.DateTimeField(default=timezone.now)
    # The first value past the threshold, the forecast's issue, the last value, or the first failure.
    started_at = models.DateTimeField()
    is_date_only = models.BooleanField(default=False)  # the values have dates, stored as midnight in UTC
    value = models.FloatField(null=True)  # at the start: measured, or the forecast's mean
    qualifier = models.CharField(max_length=1, blank=True)
    worst_value = models.FloatField(null=True)
    last_breach_at = models.DateTimeField(null=True)  # the latest value past the threshold
    is_relapse = models.BooleanField(default=False)  # see `detection.RELAPSE_SECONDS`
    forecast_chance = models.FloatField(null=True)
    forecast_date = models.DateField(null=True)  # the first day of the period with that chance
    frequency = models.CharField(max_length=10, blank=True)
    statistic = models.CharField(max_length=10, blank=True)
    ended_at = models.DateTimeField(null=True)
    end_reason = models.CharField(max_length=10, choices=EndReason, blank=True)
    end_value = models.FloatField(null=True)  # the measured value, or the forecast's chance
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["rule", subject], condition=models.Q(ended_at=None), name=f"one_open_per_{subject}"
            )
            for subject in ("station", "source_id")
        ]
        indexes = [models.Index(fields=["ended_at"], name="episode_end")]

    def __str__(self) -> str:
        return str(self.station or self.source_name)

    def get_absolute_url(self) -> str:
        return reverse("alerts:alert", args=[self.pk])


class Subscription(models.Model):
    """A user follows one rule, or one station under every rule. With neither, every alert."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    rule = models.ForeignKey(Rule, models.CASCADE, null=True, related_name="subscriptions")
    station = models.ForeignKey(Station, models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.user}: {self.station or self.rule or '*'}"


class Subscriber(models.Model):
    """How a user's emails are written. The address is `User.email`."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="subscriber")
    language = models.CharField(max_length=10)
    site_url = models.TextField(blank=True)

    def __str__(self) -> str:
        return str(self.user)


class Channel(models.TextChoices):
    APP = "app", _("In the app")
    EMAIL = "email", _("Email")
    WEBHOOK = "webhook", _("Webhook")


class DeliveryStatus(models.TextChoices):
    PENDING = "pending", _("Waiting")
    SENT = "sent", pgettext_lazy("message", "Sent")
    FAILED = "failed", _("Failed")


class Delivery(models.Model):
    """One message to one recipient: the outbox until it is sent, and the log afterwards."""

    message_id = models.UUIDField(default=uuid.uuid4)  # the same in every attempt
    channel = models.CharField(max_length=10, choices=Channel)
    recipient = models.CharField(max_length=254)  # a user's id, an email address, or a webhook's rule id
    language = models.CharField(max_length=10)
    site_url = models.TextField(blank=True)
    events = models.JSONField(default=list)  # of `messages.Event`; fixed from the first attempt on
    status = models.CharField(max_length=10, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    attempt_count = models.PositiveSmallIntegerField(default=0)
    error_code = models.CharField(max_length=30, blank=True)  # of the latest failed attempt
    error_details = models.JSONField(default=dict)
    sent_at = models.DateTimeField(null=True)
    is_read = models.BooleanField(default=False)  # for Channel.APP

    class Meta:
        indexes = [
            models.Index(fields=["channel", "recipient", "is_read"], name="delivery_recipient"),
            models.Index(fields=["status"], name="delivery_status"),
        ]

    def __str__(self) -> str:
        return f"{self.channel} {self.recipient}"
