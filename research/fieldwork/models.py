"""Stored rounds and surfaces. They hold numbers and codes; text is translated when it is displayed."""

from typing import TypedDict

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext as _

from measurements.models import Layer
from research.fieldwork.engine.contours import BandCollection
from research.fieldwork.messages import format_round_title, format_surface_title, format_withheld_reason


class Location(TypedDict):
    code: str | None  # None for a starting position that is not a station
    name: str
    latitude: float
    longitude: float


class Stop(Location):
    straight_km_to_next: float


class StationMean(Location):
    value: float
    days: int  # the number of days sampled


class ValidatedStationMean(StationMean):
    left_out: dict[str, float]  # the leave-one-out prediction, by method


class SurfaceScope(TypedDict):
    parameter: str
    layer: str
    first_day: str  # ISO 8601
    last_day: str
    omitted: list[str]  # codes of the requested stations with no coordinates or no value


class StoredFit(TypedDict):
    method: str
    size: int
    rmse: float
    bands: BandCollection | None  # None unless the surface beats the mean


class FieldworkResult(models.Model):
    id = models.BigIntegerField(primary_key=True)  # the id of the job that computed it, which URLs contain
    finished_at = models.DateTimeField()

    class Meta:
        abstract = True


class Round(FieldworkResult):
    method = models.CharField(max_length=20)  # as requested: a network, or "best"
    network = models.CharField(max_length=20)  # whose tour was used
    polished = models.BooleanField()
    straight_km = models.FloatField()
    unpolished_straight_km = models.JSONField()  # by network; None if it had no valid tour
    stops = models.JSONField()  # list[Stop] in visiting order; a starting position has an empty name

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("fieldwork:round", args=[self.pk])

    @property
    def title(self) -> str:
        return format_round_title(len(self.stops))

    @property
    def named_stops(self) -> list[Stop]:
        """`stops`, with a starting position named in the active language."""
        stops: list[Stop] = self.stops
        return [stop if stop["code"] else {**stop, "name": _("Start")} for stop in stops]


class Surface(FieldworkResult):
    parameter_code = models.TextField()
    layer = models.CharField(max_length=10, choices=Layer)
    first_day = models.DateField()
    last_day = models.DateField()
    omitted = models.JSONField()  # as in SurfaceScope
    stations = models.JSONField()  # list[ValidatedStationMean]
    site_count = models.PositiveIntegerField()  # distinct positions among `stations`
    mean_rmse = models.FloatField()
    levels = models.JSONField()  # list[float], shared by the stations and all fits
    fits = models.JSONField()  # list[StoredFit]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("fieldwork:surface", args=[self.pk])

    @property
    def title(self) -> str:
        return format_surface_title(self.parameter_code, str(self.first_day), str(self.last_day))

    @property
    def withheld_reason(self) -> str | None:
        return None if any(fit["bands"] for fit in self.fits) else format_withheld_reason()
