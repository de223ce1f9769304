from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    QUEUED = "queued", _("Waiting")
    RUNNING = "running", _("Running")
    SUCCEEDED = "succeeded", _("Finished")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


UNFINISHED = (Status.QUEUED, Status.RUNNING)


class JobQueue(models.TextChoices):
    """One worker is reserved for QUICK, so that interactive jobs never wait behind bulk jobs."""

    QUICK = "quick"
    BULK = "bulk"


class Job(models.Model):
    kind = models.CharField(max_length=50)  # as given to `register_job`
    arguments = models.JSONField(default=dict)
    title = models.TextField()
    lane = models.CharField(max_length=10, choices=JobQueue, default=JobQueue.QUICK)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    # A part's index in its parent. Low indices run first, so a short job overtakes a long one.
    turn = models.PositiveIntegerField(default=0)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    language = models.CharField(max_length=10)
    return_url = models.TextField(blank=True)  # the page whose form started the job
    start_at = models.DateTimeField(null=True)  # the earliest start; None for immediately
    deduplication_key = models.CharField(max_length=200, blank=True)
    is_automatic = models.BooleanField(default=False)  # see `register_job`; not set on parts

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempt = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True)  # identifies the attempt that may write; a restore clears it
    heartbeat_at = models.DateTimeField(null=True)  # None too while a job waits for its parts
    stage = models.TextField(blank=True)
    progress = models.FloatField(default=0)
    curves = models.JSONField(default=dict)  # name -> error by epoch
    result = models.JSONField(default=dict)  # "page" is where the browser goes next
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["status", "-lane", "turn", "id"], name="job_queue"),
            models.Index(fields=["kind", "deduplication_key"], name="job_kind"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=("kind", "deduplication_key"),
                condition=models.Q(attempt=0, status="queued") & ~models.Q(deduplication_key=""),
                name="job_deduplication",
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.pk])

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED


class SchedulerHeartbeat(models.Model):
    """One row: when a scheduler last completed a round without an error."""

    recorded_at = models.DateTimeField()
    server_started_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.recorded_at)
