from django.db import models

from measurements.models import Parameter
from stations.models import Station


class PoolFit(models.Model):
    """The coefficients from which published forecasts are updated. Deleting the row forces a refit."""

    key = models.BigIntegerField()  # see `revisions.compute_fit_key`
    data_read_at = models.DateTimeField()
    trained_until = models.IntegerField()  # the pool's last period
    stations = models.JSONField()  # the codes of the pool
    state = models.BinaryField()  # see `serialization.pack_state`

    class Meta:
        indexes = [models.Index(fields=["key"], name="pool_fit_key")]

    def __str__(self) -> str:
        return f"fit of {len(self.stations)} stations"


class StationFit(models.Model):
    """One station's fit and backtest, shared by the forecasts that it publishes until the next refit."""

    station = models.ForeignKey(Station, models.CASCADE, related_name="+")
    parameter = models.ForeignKey(Parameter, models.CASCADE, related_name="+")
    pool_fit = models.ForeignKey(PoolFit, models.SET_NULL, null=True, related_name="station_fits")
    basis = models.JSONField(null=True)  # see `updating.FitBasis`; None if the fit cannot be reused
    summary = models.BinaryField(null=True)  # see `serialization.pack_summary`; set when it is replaced
    description = models.JSONField(null=True)  # with `arrays`, as in `Evidence`; None once it is replaced
    arrays = models.BinaryField(null=True)

    def __str__(self) -> str:
        return f"fit {self.pk}"
