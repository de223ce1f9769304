"""Station selection from a request's query string."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, TypedDict
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from core.common.forms import Form, parse_query_params
from core.common.text import fold_text
from measurements.models import Layer, Parameter, Series
from measurements.selectors import DEFAULT_PARAMETER
from measurements.thresholds import (
    DEFAULT_THRESHOLDS,
    get_selected_threshold,
    get_threshold_params,
)
from measurements.views.station_context import STATION_FILTERS
from standards.selectors import StandardSet
from standards.thresholds import get_oxygen_thresholds
from stations.selectors import (
    StationRow,
    find_basin,
    get_station_rows,
    make_unknown_station_error,
    search_stations,
)

if TYPE_CHECKING:
    from django.utils.functional import _StrOrPromise as StrOrPromise


class StationFilterForm(Form):
    q = forms.CharField(label=_("Search"), required=False, max_length=300)
    station = forms.CharField(label=_("Station"), required=False, strip=False)
    basin = forms.CharField(label=_("Basin"), required=False, strip=False)
    water_body = forms.CharField(label=_("Water body"), required=False, strip=False)
    water_body_type = forms.CharField(label=_("Type of water body"), required=False, strip=False)
    layer = forms.ChoiceField(label=_("Layer"), choices=Layer.choices, required=False)


FILTER_PLACEHOLDERS = {
    "basin": _("All basins"),
    "water_body": _("All water bodies"),
    "water_body_type": _("All types"),
}


class FilterMenu(TypedDict):
    name: str
    label: StrOrPromise | None
    placeholder: StrOrPromise
    options: list[str]
    selected: str


@dataclass(frozen=True)
class StationSelection:
    all_stations: list[StationRow]
    stations: list[StationRow]
    choices: dict[str, Any]
    selected_threshold: float | None  # of oxygen
    threshold_params: dict[str, str]
    oxygen: Parameter

    @cached_property
    def standards(self) -> StandardSet:
        """The standards as they are assigned."""
        return StandardSet()

    @cached_property
    def threshold(self) -> float | None:
        """The selected threshold, else the stations' common default. None where their defaults differ."""
        if self.selected_threshold is not None:
            return self.selected_threshold
        defaults = set(get_oxygen_thresholds(self.stations, self.standards).values())
        return None if len(defaults) > 1 else next(iter(defaults), DEFAULT_THRESHOLDS[DEFAULT_PARAMETER])

    @property
    def layer(self) -> str:
        return self.choices["layer"] or Layer.SURFACE.value

    @property
    def layered(self) -> bool:
        return Series.objects.filter(parameter__code=DEFAULT_PARAMETER, layer=Layer.BOTTOM).exists()

    @property
    def ids(self) -> list[int]:
        return [station.pk for station in self.stations]

    @property
    def title(self) -> str:
        if self.choices["station"] and self.stations:
            return str(self.stations[0])
        filter_values = [self.choices[name] for name in (*FILTER_PLACEHOLDERS, "q") if self.choices[name]]
        return " · ".join(dict.fromkeys(filter_values)) or str(_("All stations"))

    @property
    def filter_params(self) -> dict[str, str]:
        """The filters that select stations, without `station`."""
        return {name: self.choices[name] for name in STATION_FILTERS if self.choices[name]}

    @property
    def params(self) -> dict[str, str]:
        """The filters, layer and threshold, for a link to another page of the network."""
        params = {name: self.choices[name] for name in StationFilterForm.base_fields if self.choices[name]}
        return params | self.threshold_params

    @property
    def query(self) -> str:
        return urlencode(self.params)

    def build_station_query(self, parameter: Parameter) -> str:
        """For a link to a station's page of `parameter`, where `threshold` would be that parameter's."""
        params = {"parameter": parameter.code} | self.params
        if parameter.code != DEFAULT_PARAMETER:
            params.pop("threshold", None)
        return urlencode(params)

    @property
    def options(self) -> str:
        """Every station, for a <datalist>. A template's loop would take ten times as long."""
        return mark_safe(
            "".join(f'<option value="{escape(p.code)}">{escape(p.name)}</option>' for p in self.all_stations)
        )

    @property
    def filters(self) -> list[FilterMenu]:
        """A menu for each station attribute that has several values or is filtered on."""
        menus: list[FilterMenu] = []
        for name, placeholder in FILTER_PLACEHOLDERS.items():
            values = {getattr(station, name) or "" for station in self.all_stations}
            if len(values) > 1 or self.choices[name]:
                options = sorted((values | {self.choices[name]}) - {""}, key=fold_text)
                label = StationFilterForm.base_fields[name].label
                menus.append(
                    {
                        "name": name,
                        "label": label,
                        "placeholder": placeholder,
                        "options": options,
                        "selected": self.choices[name],
                    }
                )
        return menus


def select_stations(
    request: HttpRequest, form: type[StationFilterForm] = StationFilterForm
) -> StationSelection:
    """Read the query string with `form`. A `station` takes precedence over the other filters."""
    choices, network = parse_query_params(form, request), get_station_rows()
    if choices["basin"]:
        find_basin(choices["basin"])
    if code := choices["station"]:
        stations = [station for station in network if station.code == code]
        if not stations:
            raise make_unknown_station_error(code)
    else:
        stations = search_stations(network, choices["q"]) if choices["q"] else network
        for name in FILTER_PLACEHOLDERS:
            if choices[name]:
                stations = [station for station in stations if getattr(station, name) == choices[name]]
    oxygen = Parameter.objects.get(code=DEFAULT_PARAMETER)
    threshold = get_selected_threshold(request, oxygen)
    return StationSelection(
        network, stations, choices, threshold, get_threshold_params(request, oxygen), oxygen
    )
