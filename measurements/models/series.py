from datetime import date
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from core.common.formatting import format_significant
from measurements.models.parameter import Parameter
from stations.models import Station

BLOCK_DAYS = 32  # an `HourlyBlock` is then at most 12 kB


class Layer(models.TextChoices):
    SURFACE = "surface", _("Surface")
    BOTTOM = "bottom", _("Bottom")


class ValueKind(models.TextChoices):
    """What the one value of a day stands for."""

    SAMPLE = "sample", _("single result")
    DAILY_MEAN = "daily-mean", _("daily mean")
    PARTIAL_DAY = "partial-day", _("mean of part of the day")


class LatestValue(NamedTuple):
    """The last day of a series, complete or not. Its fields are the columns LATEST_VALUE_FIELDS."""

    day: date
    value: float  # for a non-detect, its limit
    qualifier: str
    kind: str  # a `ValueKind`

    def __str__(self) -> str:
        return f"{self.qualifier} {format_significant(self.value)}".lstrip()

    @property
    def kind_label(self) -> str:
        return str(ValueKind(self.kind).label)

    def is_below(self, threshold: float) -> bool:
        """Whether the value is known to be under `threshold`."""
        if self.qualifier == "<":
            return self.value <= threshold
        return not self.qualifier and self.value < threshold


LATEST_VALUE_FIELDS = ("last_day", "last_value", "last_qualifier", "last_kind")


class Series(models.Model):
    """A station's usable values of one parameter, by day. The store derives it from the measurements."""

    station = models.ForeignKey(Station, models.CASCADE, related_name="series", db_index=False)
    parameter = models.ForeignKey(Parameter, models.CASCADE, related_name="series")
    layer = models.CharField(max_length=10, choices=Layer)
    # A digest of the parameter and the complete days, small enough to be summed.
    revision = models.BigIntegerField()
    frequency = models.CharField(max_length=10)  # the finest that the record supports now
    has_daily_record = models.BooleanField(default=False)  # now or ever
    count = models.IntegerField()  # of measurements
    first_day = models.DateField()
    last_day = models.DateField()  # complete or not
    last_value = models.FloatField()  # that day's mean, with a non-detect at its limit
    last_qualifier = models.CharField(max_length=1, blank=True)  # "<", ">" or none
    last_kind = models.CharField(max_length=12, choices=ValueKind, default=ValueKind.SAMPLE)
    format_version = models.SmallIntegerField(default=1, db_index=True)  # see `aggregation.FORMAT_VERSION`
    last_sensor_day = models.DateField(null=True)  # the last day with a computed minimum and maximum
    has_hours = models.BooleanField(default=False)  # see `aggregation.is_hourly_record`
    last_hour = models.IntegerField(null=True)  # of a sensor's last reading; see `aggregation.HOUR`
    hourly_revision = models.BigIntegerField(default=0)  # like `revision`, but of incomplete days too
    # An array of `aggregation.DAY`. It is the last column, so that SQLite reads the others without it.
    packed = models.BinaryField()

    class Meta:
        indexes = [  # a row fills a page or more, so questions about all series are answered from here
            models.Index(
                fields=[
                    "layer",
                    "parameter",
                    "station",
                    "revision",
                    "frequency",
                    "count",
                    "first_day",
                    "last_day",
                ],
                name="series_summaries",
            )
        ]
        constraints = [models.UniqueConstraint(fields=["station", "parameter", "layer"], name="one_series")]

    def __str__(self) -> str:
        return f"{self.station.code} {self.parameter.code} {self.layer}"

    @property
    def latest(self) -> LatestValue:
        return LatestValue(self.last_day, self.last_value, self.last_qualifier, self.last_kind)


class HourlyBlock(models.Model):
    """The hourly means of BLOCK_DAYS days of a series. A delivery rewrites only the changed blocks."""

    series = models.ForeignKey(Series, models.CASCADE, related_name="hourly_blocks", db_index=False)
    number = models.IntegerField()  # day // BLOCK_DAYS
    packed = models.BinaryField()  # an array of `aggregation.HOUR`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["series", "number"], name="one_hourly_block")]

    def __str__(self) -> str:
        return f"block {self.number} of series {self.series_id}"
