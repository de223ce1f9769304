from datetime import date

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.common.outbound import redact_url
from measurements.models import ImportBatch
from sources.exceptions import format_error

MAX_INTERVAL_MINUTES = 31 * 24 * 60
MAX_OVERLAP_HOURS = 90 * 24
EARLIEST_START_DATE = date(1940, 1, 1)  # the first day of Open-Meteo's archive


class SourceKind(models.TextChoices):
    URL = "url", _("File at a URL")
    FOLDER = "folder", _("Watched folder")
    USGS = "usgs", _("USGS Water Data")
    SENSORTHINGS = "sensorthings", _("OGC SensorThings")
    OPEN_METEO = "open-meteo", _("Open-Meteo weather")


class UsgsCollection(models.TextChoices):
    CONTINUOUS = "continuous", _("Sensor readings")
    DAILY = "daily", _("Daily values")


class StationOrigin(models.TextChoices):
    FILE = "file", _("The file's name")
    SHEET = "sheet", _("The sheet's name")


class Source(models.Model):
    """Where measurements are pulled from. `validation.FIELDS_BY_KIND` lists the settings of each kind."""

    kind = models.CharField(max_length=20, choices=SourceKind)
    name = models.CharField(_("name"), max_length=200, blank=True)
    url = models.CharField(_("URL"), max_length=2000, blank=True)  # may hold secrets: show `redacted_url`
    directory = models.CharField(_("folder"), max_length=500, blank=True)
    pattern = models.CharField(_("file names"), max_length=100, blank=True)
    site = models.CharField(
        _("site number"),
        max_length=30,
        blank=True,
        validators=[
            RegexValidator(r"^([A-Z0-9]+-)?[0-9]{8,15}\Z", _("Give 8 to 15 digits, as in 01646500."))
        ],
    )
    collection = models.CharField(
        _("values"), max_length=20, choices=UsgsCollection, default=UsgsCollection.CONTINUOUS
    )
    datastreams = models.CharField(_("datastreams"), max_length=10_000, blank=True)
    station = models.CharField(_("station code"), max_length=100, blank=True)
    station_from = models.CharField(_("station code from"), max_length=10, choices=StationOrigin, blank=True)
    start_date = models.DateField(
        _("first day to pull"), null=True, blank=True, validators=[MinValueValidator(EARLIEST_START_DATE)]
    )
    overlap_hours = models.PositiveIntegerField(
        _("overlap in hours"), default=72, validators=[MaxValueValidator(MAX_OVERLAP_HOURS)]
    )
    interval_minutes = models.PositiveIntegerField(
        _("minutes between pulls"), validators=[MinValueValidator(1), MaxValueValidator(MAX_INTERVAL_MINUTES)]
    )
    username = models.CharField(_("user name"), max_length=200, blank=True)
    secret = models.CharField(_("key or password"), max_length=4000, blank=True)
    terms_accepted = models.BooleanField(_("I accept these terms"), default=False)
    options = models.JSONField(default=dict, blank=True)  # fields of `ImportOptions`
    is_enabled = models.BooleanField(default=True)
    is_draft = models.BooleanField(default=False)  # pulled once, for a preview that stores no values
    language = models.CharField(max_length=10, default="en")  # of its imports' reports
    created_at = models.DateTimeField(auto_now_add=True)

    next_run_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    lease = models.UUIDField(null=True)  # identifies the pull that may store its result
    lease_expires_at = models.DateTimeField(null=True)
    last_success_at = models.DateTimeField(null=True)
    last_error_at = models.DateTimeField(null=True)
    error_code = models.CharField(max_length=30, blank=True)
    error_details = models.JSONField(default=dict)
    failure_count = models.PositiveIntegerField(default=0)  # consecutive
    failing_since = models.DateTimeField(null=True)
    saved_options = models.JSONField(default=list)  # `importing.SavedOptions`, the most recent first
    cursor = models.JSONField(default=dict)  # where the connector resumes

    class Meta:
        verbose_name = _("source")
        verbose_name_plural = _("sources")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("sources:detail", args=[self.pk])

    @property
    def redacted_url(self) -> str:
        return redact_url(self.url)

    @property
    def has_secret(self) -> bool:
        return bool(self.secret)

    @property
    def last_error(self) -> str:
        return format_error(self.error_code, self.error_details) if self.error_code else ""

    @property
    def is_file_based(self) -> bool:
        return self.kind in (SourceKind.URL, SourceKind.FOLDER)


class DeliveryState(models.TextChoices):
    QUEUED = "queued"
    WAITING = "waiting"  # for an admin's answer
    UNREADABLE = "unreadable"  # a later version of the file replaces it
    PREVIEWED = "previewed"
    STORED = "stored"


BLOCKED_STATES = (DeliveryState.WAITING, DeliveryState.UNREADABLE)


class Delivery(models.Model):
    """One file that a source fetched. It is deleted with its batch if it holds nothing new."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="deliveries", db_index=False)
    batch = models.OneToOneField(ImportBatch, models.CASCADE, related_name="+")
    file_name = models.TextField()
    state = models.CharField(max_length=10, choices=DeliveryState, default=DeliveryState.QUEUED)
    question = models.TextField(blank=True)  # from the batch's report, in the source's language
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "source"], name="delivery_state"),
            models.Index(fields=["source", "-id"], name="delivery_source"),
        ]

    def __str__(self) -> str:
        return self.file_name
