from urllib.parse import urlencode

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext as _

from core.jobs.models import Job
from forecasting.engine.evaluation.diagnostics import Check
from forecasting.models import FREQUENCIES, SavedModel
from measurements.models import Layer, Parameter
from stations.models import Station
lazy from forecasting.engine.sweep import Grid


class Diagnosis(models.Model):
    """A saved model's diagnostics, computed once at training time."""

    model = models.OneToOneField(SavedModel, models.CASCADE, primary_key=True)
    checks = models.JSONField()  # of `diagnostics.Check`
    autocorrelation = models.JSONField()  # a `diagnostics.Correlogram`
    cross_correlations = models.JSONField()  # [input code, correlogram]
    by_lead = models.JSONField()  # of `metrics.LeadScore`, from the backtest

    def __str__(self) -> str:
        return str(self.model)

    @property
    def checklist(self) -> list[Check]:
        return [Check(**check) for check in self.checks]


class Sweep(models.Model):
    name = models.CharField(max_length=200)
    parameter = models.ForeignKey(Parameter, models.CASCADE)
    layer = models.CharField(max_length=10, choices=Layer)
    frequency = models.CharField(max_length=10, choices=FREQUENCIES)
    stages = models.JSONField()  # of `SweepStage`
    fits = models.IntegerField()  # total over all stages
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("laboratory:sweep", args=[self.pk])

    @property
    def stage_numbers(self) -> range:
        return range(1, len(self.stages) + 1)

    def get_grid(self, stage: int) -> Grid:
        stored = self.stages[stage - 1]
        return Grid(stored["family"], dict(stored["vary"]), stored["config"])

    def get_station_codes(self, stage: int) -> list[str]:
        return self.stages[stage - 1]["stations"]


class Trial(models.Model):
    """One configuration at one station."""

    sweep = models.ForeignKey(Sweep, models.CASCADE, related_name="trials", db_index=False)
    stage = models.PositiveSmallIntegerField()
    station = models.ForeignKey(Station, models.CASCADE)
    point = models.PositiveSmallIntegerField()  # an index into the grid's points
    figures = models.JSONField(null=True)  # `FitMetrics`, or None if the model could not be fitted
    notes = models.JSONField()  # of `StoredMessage`: warnings, or the reason for the failure

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sweep", "stage", "station", "point"], name="one_trial")
        ]

    def __str__(self) -> str:
        return f"{self.sweep} {self.stage} {self.station.code} {self.point}"


class Ranking(models.Model):
    """All models, ranked for one series on the same backtest origins."""

    id = models.BigIntegerField(primary_key=True)  # the id of the job that computed it
    station = models.ForeignKey(Station, models.CASCADE)
    parameter = models.ForeignKey(Parameter, models.CASCADE)
    layer = models.CharField(max_length=10, choices=Layer)
    report = models.JSONField()  # a `RankingReport`
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.station.code} {self.parameter.code} {self.layer}"

    def get_absolute_url(self) -> str:
        query = urlencode({"parameter": self.parameter.code, "layer": self.layer, "job": self.pk})
        return f"{reverse('laboratory:ranking', args=[self.station.code])}?{query}"


class ReservoirStudy(models.Model):
    """Estimators of a reservoir's daily release. The study stays readable after its station is deleted."""

    id = models.BigIntegerField(primary_key=True)  # the id of the job that computed it
    station = models.ForeignKey(Station, models.SET_NULL, null=True)
    request = models.JSONField()  # the fields of a `ReservoirRequest`
    report = models.JSONField()  # a `ReservoirReport`
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return _("Reservoir study of %(station)s") % {"station": self.station or self.request["station"]}

    def get_absolute_url(self) -> str:
        return reverse("laboratory:reservoir-study", args=[self.pk])
