from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from forecasting.models.base import SeriesModelBase


class SavedModel(SeriesModelBase):
    """A trained model, which forecasts from new data without retraining."""

    name = models.CharField(_("name"), max_length=200)
    family = models.CharField(max_length=30)  # a name in the engine's registry
    config = models.JSONField(default=dict)
    trained_until = models.IntegerField()  # the last period of its training data
    summary = models.JSONField(default=dict)  # the metrics by which models are listed and compared
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    state = models.JSONField()  # versioned; see `registry.restore`

    def __str__(self) -> str:
        return self.name

    @property
    def issuing(self) -> bool:
        """Whether it publishes its series' forecasts. Lists need `select_related("issuing_model")`."""
        return hasattr(self, "issuing_model")
