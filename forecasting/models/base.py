from django.db import models
from django.utils.translation import gettext_lazy as _

from measurements.models import Layer, Parameter
from stations.models import Station
lazy from measurements.series import SeriesKey

FREQUENCIES = {"daily": _("Daily"), "monthly": _("Monthly"), "quarterly": _("Quarterly")}
HOURLY = "hourly"  # never the frequency of a record, an issuing model or a saved model
FORECAST_FREQUENCIES = {HOURLY: _("Hourly"), **FREQUENCIES}
MEAN, MINIMUM, MAXIMUM = "mean", "minimum", "maximum"
STATISTICS = {MEAN: _("Mean"), MINIMUM: _("Daily minimum"), MAXIMUM: _("Daily maximum")}


class SeriesModelBase(models.Model):
    """The series and frequency of a model or a forecast."""

    station = models.ForeignKey(Station, models.CASCADE)
    parameter = models.ForeignKey(Parameter, models.CASCADE)
    layer = models.CharField(max_length=10, choices=Layer, default=Layer.SURFACE)
    frequency = models.CharField(max_length=10, choices=FREQUENCIES)

    class Meta:
        abstract = True

    @property
    def series_key(self) -> SeriesKey:
        return SeriesKey(self.station.code, self.parameter.code, self.layer)
