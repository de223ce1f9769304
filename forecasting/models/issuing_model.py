from django.db import models

from forecasting.models.base import FREQUENCIES, MEAN, SeriesModelBase
from forecasting.models.saved_model import SavedModel


class IssuingModel(SeriesModelBase):
    """The model and options that publish a series' forecast.

    A series gets its row when it is first published, and is refreshed from then on.
    An unsaved instance holds the defaults.
    """

    statistic = models.CharField(max_length=10, default=MEAN)
    frequency = models.CharField(max_length=10, choices=FREQUENCIES, blank=True)  # blank: the record's
    horizon = models.IntegerField(null=True)  # set only with `frequency`, and above its default horizon
    model = models.CharField(max_length=30, default="auto")
    config = models.JSONField(default=dict)  # options that are absent take the model's defaults
    saved_model = models.OneToOneField(SavedModel, models.CASCADE, null=True, related_name="issuing_model")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["station", "parameter", "layer", "statistic"], name="one_issuing_model_per_series"
            )
        ]

    def __str__(self) -> str:
        return self.saved_model.name if self.saved_model else self.model
