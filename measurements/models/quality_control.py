"""Settings of the quality-control tests. A row with a batch applies while that batch is published."""

from django.db import models

from measurements.models.batch import ImportBatch
from measurements.models.parameter import Parameter
from stations.models import Station


class QcOverride(models.Model):
    """An admin's settings for a parameter, at one station or at all. NULL inherits a setting.

    It replaces the earlier overrides of the same parameter and station.
    """

    batch = models.ForeignKey(ImportBatch, models.CASCADE, related_name="+")
    parameter = models.ForeignKey(Parameter, models.CASCADE, related_name="+")
    station = models.ForeignKey(Station, models.CASCADE, null=True, related_name="+")
    minimum = models.FloatField(null=True)
    maximum = models.FloatField(null=True)
    spike_threshold = models.FloatField(null=True)
    rate_of_change_threshold = models.FloatField(null=True)
    flat_line_hours = models.FloatField(null=True)
    tests = models.JSONField(default=dict)  # by flag code, whether the test runs

    def __str__(self) -> str:
        return f"{self.parameter_id} at {self.station_id} since {self.batch_id}"


class QcExemption(models.Model):
    """The measurements that were stored before quality control existed. At most one row."""

    last_measurement_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"up to {self.last_measurement_id}"


class QcEnrollment(models.Model):
    """An admin asked to test a station's measurements despite the `QcExemption`."""

    batch = models.ForeignKey(ImportBatch, models.CASCADE, related_name="+")
    station = models.ForeignKey(Station, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.station_id} since {self.batch_id}"
