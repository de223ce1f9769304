from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_lazy as _

from core.common.formatting import format_exact
from measurements.models.batch import BatchState, ImportBatch
from measurements.models.parameter import Parameter
from measurements.timestamps import format_iso_time
from stations.models import Station

IMPOSSIBLE = "impossible"  # the flag of a value outside its parameter's possible range
DETAIL_COLUMNS = ["raw_qualifier", "method", "laboratory", "sample", "comment"]
CONFIRMATION_BLOCK_SIZE = 1024  # bounds the index scan for the ranges that contain an id

# The store alone writes these rows, and checking keys row by row would be most of an import's time.
UNCHECKED: dict[str, Any] = {"db_constraint": False, "db_index": False}


class FlagSource(models.TextChoices):
    FILE = "file", _("File")
    RANGE = "range", _("Range check")
    QC = "qc", _("Quality control test")
    USER = "user", _("User")


class Action(models.IntegerChoices):
    """How a row came to be. From KEEP on, it is an amendment of the delivered row in its `origin`."""

    DELIVER = 0  # a file, the API or a typed visit
    REPEAT = 1  # delivered again, without a flag or details that the stored row has
    KEEP = 2  # a conflict was settled for the stored value
    ACCEPT = 3  # a conflict was settled for the delivered value
    SET_VALUE = 4
    SET_FLAG = 5
    SET_VALUE_AND_FLAG = 6
    RESCALE = 7
    REMOVE = 8
    MOVE = 9  # a tombstone at the key from which `origin` was moved


def _build_optional_text_field(label: Any) -> models.TextField:
    """The database default lets a bulk insert omit the column."""
    return models.TextField(label, blank=True, default="", db_default="")


class MeasurementQuerySet(models.QuerySet["Measurement"]):
    def published(self) -> Self:
        """The values of published batches, each marked with whether it is `superseded`."""
        # Subqueries, not joins: a planner that starts from the batches would read every row.
        published = ImportBatch.objects.filter(pk=OuterRef("batch_id"), state=BatchState.PUBLISHED)
        later = Supersession.objects.filter(Exists(published), measurement=OuterRef("pk"))
        return self.filter(Exists(published)).annotate(superseded=Exists(later))

    def current(self) -> Self:
        """The values that count."""
        return self.published().filter(superseded=False)


class Measurement(models.Model):
    """One result, in its parameter's own unit. Replicates share station, parameter, time and depth."""

    station = models.ForeignKey(Station, models.PROTECT, verbose_name=_("station"), **UNCHECKED)
    parameter = models.ForeignKey(Parameter, models.PROTECT, verbose_name=_("parameter"), **UNCHECKED)
    time = models.BigIntegerField()  # seconds since 1970 in UTC; a date alone is its midnight in UTC
    clock = models.SmallIntegerField()  # a `parsing.types.TimeKind`
    depth = models.FloatField(_("depth (m)"), null=True)
    value = models.FloatField(_("value"))  # for a non-detect, its limit
    qualifier = models.CharField(_("qualifier"), max_length=1, blank=True)  # "<", ">" or none
    flag = models.TextField(_("flag"), blank=True)  # why the value is kept out of models and statistics
    batch = models.ForeignKey(ImportBatch, models.PROTECT, db_constraint=False, verbose_name=_("import"))
    flag_code = _build_optional_text_field(_("flag code"))
    flag_source = _build_optional_text_field(
        _("flag source")
    )  # a FlagSource; USER with no flag: a user cleared it
    layer = _build_optional_text_field(
        _("layer")
    )  # "surface" or "bottom" where the source says so and gives no depth
    raw_qualifier = _build_optional_text_field(_("reported qualifier"))  # the source's own codes, unchanged
    method = _build_optional_text_field(_("method"))
    laboratory = _build_optional_text_field(_("laboratory"))
    sample = _build_optional_text_field(_("sample"))
    comment = _build_optional_text_field(_("comment"))
    time_anomaly = models.SmallIntegerField(default=0, db_default=0)  # a `timestamps.TimeAnomaly`
    action = models.SmallIntegerField(default=0, db_default=0)  # an Action
    origin = models.BigIntegerField(null=True)  # the id of the delivered row that this row amends

    objects = MeasurementQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["station", "parameter", "time"], name="measurement_series"),
            models.Index(
                fields=["station", "parameter", "time"],
                condition=~models.Q(flag=""),
                name="measurement_flagged",
            ),
            models.Index(
                fields=["origin"], condition=models.Q(origin__isnull=False), name="measurement_amendments"
            ),
        ]
        verbose_name = _("measurement")
        verbose_name_plural = _("measurements")

    def __str__(self) -> str:
        return f"{self.station.code} {self.date} {self.parameter.code} {self.qualifier}{self.value:g}"

    @property
    def date(self) -> str:
        return format_iso_time(self.time, self.clock, self.station.zone)

    @property
    def formatted_time(self) -> str:
        """For a reader: the day, and the time on the station's clock if one was given."""
        return self.date[:19].replace("T", " ").removesuffix(":00")

    @property
    def flag_source_label(self) -> str:
        return str(FlagSource(self.flag_source).label) if self.flag_source else ""

    @property
    def details(self) -> list[tuple[str, str]]:
        """The label and text of each detail that the source gave."""
        fields: list[Any] = [self._meta.get_field(name) for name in DETAIL_COLUMNS]
        return [(field.verbose_name, text) for field in fields if (text := getattr(self, field.name))]

    @property
    def formatted_value(self) -> str:
        """Every digit of the value, with the reader's decimal mark."""
        return format_exact(self.value)


class Supersession(models.Model):
    """A later batch replaced this value, for as long as that batch is published."""

    measurement = models.ForeignKey(Measurement, models.DO_NOTHING, db_constraint=False)
    batch = models.ForeignKey(ImportBatch, models.CASCADE, db_constraint=False)

    def __str__(self) -> str:
        return f"{self.measurement_id} by {self.batch_id}"


class Confirmation(models.Model):
    """A later batch held these values too, and takes them over if their own batch is undone.

    The resends of a rolling file share a `resend_chain`. Those published after `batch` and before
    `ended_at` hold the values too, so a resend stores only how it differs from the previous one.
    """

    # An inclusive range of measurement ids, within one block of CONFIRMATION_BLOCK_SIZE.
    first_id = models.BigIntegerField()
    last_id = models.BigIntegerField()
    batch = models.ForeignKey(ImportBatch, models.CASCADE, **UNCHECKED)
    chain = models.BigIntegerField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["first_id"], name="confirmation_start"),
            models.Index(fields=["batch"], name="confirmation_batch"),
            models.Index(fields=["chain", "ended_at"], name="confirmation_chain"),
        ]

    def __str__(self) -> str:
        return f"{self.first_id} to {self.last_id} also in {self.batch_id}"


class Conflict(models.Model):
    """A delivered value that differs from a user's amendment. The amendment counts until it is settled."""

    measurement = models.ForeignKey(Measurement, models.DO_NOTHING, db_constraint=False)
    batch = models.ForeignKey(ImportBatch, models.CASCADE, db_constraint=False)  # that raised the conflict

    def __str__(self) -> str:
        return f"{self.measurement_id} in conflict since {self.batch_id}"


class Relocation(models.Model):
    """A batch changed this row's station, parameter or unit in place. Its undo reverts that."""

    measurement = models.ForeignKey(Measurement, models.DO_NOTHING, db_constraint=False)
    batch = models.ForeignKey(ImportBatch, models.CASCADE, db_constraint=False)
    value = models.FloatField()  # before the change

    def __str__(self) -> str:
        return f"{self.measurement_id} relocated by {self.batch_id}"
