from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core.jobs.models import Job

IS_MANUAL = Q(sender="")
IS_UNCOMPACTED = ~IS_MANUAL & Q(is_compacted=False)


class BatchKind(models.TextChoices):
    FILE = "file", _("File")
    EDIT = "edit", _("Typed in")
    STATIONS = "stations", _("List of stations")
    FORECASTS = "forecasts", _("Input forecasts")
    CORRECTION = "correction", _("Correction")  # an operation of `measurements.maintenance`


class BatchState(models.TextChoices):
    PENDING = "pending", _("Not imported")
    WRITING = "writing", _("Being imported")
    PUBLISHED = "published", _("Imported")
    UNDONE = "undone", _("Undone")


class ImportBatch(models.Model):
    """Values that arrived together. They count only while the batch is published."""

    name = models.TextField(_("name"))
    kind = models.CharField(max_length=10, choices=BatchKind, default=BatchKind.FILE)
    state = models.CharField(max_length=10, choices=BatchState, default=BatchState.PENDING, db_index=True)
    choices = models.JSONField(default=dict)  # the `parsing.types.ImportOptions` that its files are read with
    # The latest job to work on it.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", db_index=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    undone_at = models.DateTimeField(null=True)
    # The token or source of an automatic delivery, such as "source:5". Empty for a user's own action.
    sender = models.TextField(default="", db_default="")
    is_compacted = models.BooleanField(default=False, db_default=False)  # see `importing.compaction`
    resend_chain = models.BigIntegerField(null=True)  # see `Confirmation`
    options_digest = models.BigIntegerField(null=True)  # see `importing.saved_options`
    # These two are last, so that SQLite reads the rest without them.
    report = models.JSONField(default=dict)
    created = models.JSONField(default=dict)  # the stations and parameters that it brought, as they were

    class Meta:
        indexes = [
            models.Index(fields=["kind", "state"], name="batch_kind"),
            models.Index(fields=["published_at"], name="batch_publication"),
            # The others are partial, so that a delivery adds little to them and does not slow their readers.
            models.Index(fields=["id"], condition=IS_MANUAL, name="batch_manual"),
            models.Index(fields=["published_at"], condition=IS_MANUAL, name="batch_manual_publication"),
            models.Index(fields=["user", "published_at"], condition=IS_MANUAL, name="batch_manual_user"),
            models.Index(fields=["created_at"], condition=~IS_MANUAL, name="batch_automatic"),
            models.Index(fields=["published_at"], condition=IS_UNCOMPACTED, name="batch_uncompacted"),
            models.Index(fields=["job"], condition=Q(job__isnull=False), name="batch_job"),
            models.Index(fields=["undone_at"], condition=Q(undone_at__isnull=False), name="batch_undo"),
            models.Index(
                fields=["resend_chain", "published_at"],
                condition=Q(resend_chain__isnull=False),
                name="batch_resend",
            ),
            models.Index(
                fields=["kind", "state", "options_digest", "id"],
                condition=Q(options_digest__isnull=False),
                name="batch_options",
            ),
        ]
        verbose_name = _("import")
        verbose_name_plural = _("imports")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        route = "measurements:correction" if self.kind == BatchKind.CORRECTION else "measurements:import"
        return reverse(route, args=[self.pk])

    @property
    def is_merged(self) -> bool:
        """Whether it stands for several deliveries."""
        return "deliveries" in self.report.get("counts", {})


class Original(models.Model):
    """An uploaded file, stored in the database so that every worker can read it."""

    batch = models.ForeignKey(ImportBatch, models.CASCADE, related_name="originals")
    name = models.TextField()
    digest = models.CharField(max_length=64, db_index=True)
    size = models.BigIntegerField()
    is_report = models.BooleanField(default=False)  # not an upload, but the list of what was left out
    # A later version of the file, against which `content` is a delta. See `importing.versions`.
    base = models.ForeignKey("self", models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    version_count = models.IntegerField(default=1, db_default=1)  # the files that are decoded from this one
    content = models.BinaryField()  # compressed

    def __str__(self) -> str:
        return self.name
