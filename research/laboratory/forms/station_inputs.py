"""Choosing inputs that are measured at other stations."""

from django import forms
from django.utils.translation import gettext_lazy as _

from measurements.models import Layer, Series
from measurements.station_inputs import StationInput, get_upstream_neighbours
from stations.models import Station

SUGGESTED_PARAMETERS = ("DO", "T", "BOD5", "Q")


def make_station_inputs_field() -> forms.CharField:
    return forms.CharField(
        label=_("Inputs from other stations"),
        required=False,
        max_length=600,
        help_text=_("STATION:PARAMETER, with commas between several."),
    )


def list_upstream_inputs(station: Station) -> list[str]:
    """Return the input codes of the SUGGESTED_PARAMETERS that the upstream neighbour has."""
    if station.order is None or not (neighbour := get_upstream_neighbours().get(station.code)):
        return []
    series = Series.objects.filter(station__code=neighbour, layer=Layer.SURFACE)
    codes = set(series.values_list("parameter__code", flat=True))
    return [str(StationInput(neighbour, code)) for code in SUGGESTED_PARAMETERS if code in codes]
