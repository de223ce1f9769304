from django.db import models

from measurements.models.parameter import Parameter
from stations.models import Station


class InputForecastBlock(models.Model):
    """The forecasts of one parameter at one station that were issued in one calendar month.

    A new issue rewrites one small row, and a backtest reads twelve rows for each year.
    """

    station = models.ForeignKey(Station, models.CASCADE, related_name="+", db_index=False)
    parameter = models.ForeignKey(Parameter, models.CASCADE, related_name="+")
    month = models.IntegerField()  # of the issues, since January 1970
    revision = models.BigIntegerField()  # a digest of the values in effect, small enough to be summed
    format_version = models.SmallIntegerField(default=1)
    packed = models.BinaryField()  # see `input_forecasts.records`

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["station", "parameter", "month"], name="one_input_forecast_block")
        ]

    def __str__(self) -> str:
        return f"{self.station.code} {self.parameter.code} {self.month}"
