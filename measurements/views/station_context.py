"""Which of a station's series its pages show."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest

from core.common.forms import parse_query_params
from measurements.forms import SeriesQuery
from measurements.models import Layer, Parameter, Series
from measurements.selectors import DEFAULT_PARAMETER, choose_parameter
from measurements.thresholds import get_threshold, get_threshold_params
from stations.models import Station
from stations.selectors import find_station

STATION_FILTERS = ("q", "basin", "water_body", "water_body_type")  # query parameters of the network's pages


@dataclass(frozen=True)
class StationPageContext:
    """The series that a station's pages show, among all those that it has."""

    station: Station
    parameter: Parameter
    layer: str
    all_series: list[Series]
    threshold: float | None
    threshold_params: dict[str, str]
    filter_params: dict[str, str]  # from the network page that linked here

    @property
    def series(self) -> Series | None:
        return next(
            (
                series
                for series in self.all_series
                if (series.parameter, series.layer) == (self.parameter, self.layer)
            ),
            None,
        )

    @property
    def parameters(self) -> list[Parameter]:
        return list(dict.fromkeys(series.parameter for series in self.all_series))

    @property
    def has_bottom_layer(self) -> bool:
        return any(series.layer == Layer.BOTTOM for series in self.all_series)

    @property
    def params(self) -> dict[str, str]:
        """The parameter, layer, threshold and filters, for a link to another of the station's pages."""
        layer_params = {"layer": self.layer} if self.has_bottom_layer or self.layer != Layer.SURFACE else {}
        return {"parameter": self.parameter.code} | layer_params | self.threshold_params | self.filter_params

    @property
    def query(self) -> str:
        return urlencode(self.params)

    @property
    def network_query(self) -> str:
        """For a link to a page of the network, where `threshold` is always that of oxygen."""
        excluded = {"parameter"} if self.parameter.code == DEFAULT_PARAMETER else {"parameter", "threshold"}
        return urlencode({name: value for name, value in self.params.items() if name not in excluded})

    @property
    def context(self) -> dict[str, Any]:
        """What `stations/base.html` needs."""
        return {"station_context": self, "station": self.station, "parameter": self.parameter}


def get_station_context(request: HttpRequest, code: str) -> StationPageContext:
    station, query = find_station(code), parse_query_params(SeriesQuery, request)
    all_series = list(station.series.select_related("parameter").defer("packed").order_by("parameter"))
    parameter = choose_parameter(query["parameter"], [series.parameter for series in all_series])
    layer, threshold = query["layer"] or Layer.SURFACE.value, get_threshold(request, parameter, station.pk)
    threshold_params = get_threshold_params(request, parameter)
    filter_params = {name: request.GET[name] for name in STATION_FILTERS if request.GET.get(name)}
    return StationPageContext(
        station, parameter, layer, all_series, threshold, threshold_params, filter_params
    )
