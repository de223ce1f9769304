"""Inputs of a model that are measured at another station, written `STATION:PARAMETER`."""

from collections.abc import Collection, Iterable
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q

from measurements.models import Layer, Parameter, Series
from measurements.selectors import find_parameters
from measurements.series import DailySeries, load_network_series
from stations.models import Station

SEPARATOR = ":"


class StationInput(NamedTuple):
    station: str  # the present code
    parameter: str

    def __str__(self) -> str:
        return SEPARATOR.join(self)


def _list_splits(code: str) -> list[tuple[str, str]]:
    """Codes of stations and of parameters may contain SEPARATOR themselves."""
    return [(code[:index], code[index + 1 :]) for index, letter in enumerate(code) if letter == SEPARATOR]


def parse_station_inputs(codes: Iterable[str]) -> dict[str, StationInput]:
    """Resolve those of `codes` that name an existing station and are not themselves a parameter's code."""
    splits = {code: _list_splits(code) for code in codes if SEPARATOR in code and "\0" not in code}
    if not splits:
        return {}
    names = {station.strip() for pairs in splits.values() for station, _parameter in pairs}
    rows = Station.objects.filter(Q(code__in=names) | Q(aliases__code__in=names))
    pairs = list(rows.values_list("code", "aliases__code"))
    stations = {alias: code for code, alias in pairs} | {code: code for code, _alias in pairs}
    parameter_codes = set(Parameter.objects.filter(code__in=splits).values_list("code", flat=True))
    return {
        code: StationInput(stations[station.strip()], parameter.strip())
        for code in splits.keys() - parameter_codes
        for station, parameter in splits[code]
        if station.strip() in stations
    }


def find_input_codes(names: Collection[str]) -> list[str]:
    """Return the canonical spelling of each input in `names`. Raise `NotFound` for an unknown one."""
    sources = parse_station_inputs(names)
    parameters = find_parameters([sources[name].parameter if name in sources else name for name in names])
    return [
        str(StationInput(sources[name].station, parameter.code)) if name in sources else parameter.code
        for name, parameter in zip(names, parameters, strict=True)
    ]


def get_input_parameters(codes: Collection[str]) -> set[str]:
    """Return the codes of the parameters that the inputs `codes` read, at any station."""
    sources = parse_station_inputs(codes)
    return {sources[code].parameter if code in sources else code for code in codes}


def load_model_series(
    codes: Collection[str], stations: Collection[str] | None, layer: str, until: date | None = None
) -> dict[str, dict[str, DailySeries]]:
    """As `load_network_series`. A `STATION:PARAMETER` code gives every station that surface series."""
    records = load_network_series(codes, stations, layer, until)
    if not (sources := parse_station_inputs(codes)):
        return records
    source_stations, parameters = map(set, zip(*sources.values(), strict=True))
    source_records = load_network_series(parameters, source_stations, Layer.SURFACE, until)
    targets = list(Station.objects.values_list("code", flat=True)) if stations is None else stations
    for code, source in sources.items():
        if record := source_records.get(source.parameter, {}).get(source.station):
            records[code] = dict.fromkeys(targets, record)
    return records


def get_station_input_revisions(codes: Collection[str]) -> list[int]:
    """Return the revisions of the series that the `STATION:PARAMETER` codes among `codes` read."""
    if not (sources := set(parse_station_inputs(codes).values())):
        return []
    rows = Series.objects.filter(
        station__code__in={source.station for source in sources}, layer=Layer.SURFACE
    )
    revisions = rows.values_list("station__code", "parameter__code", "revision")
    return sorted(revision for station, parameter, revision in revisions if (station, parameter) in sources)


def get_upstream_neighbours(stations: Collection[str] | None = None) -> dict[str, str]:
    """Return by station code the nearest of `stations` with a lower order on the same water body."""
    rows = Station.objects.exclude(water_body="").filter(order__isnull=False)
    if stations is not None:
        rows = rows.filter(code__in=stations)
    ordered = rows.order_by("basin", "water_body", "order", "code")
    return {
        lower[3]: upper[3]
        for upper, lower in pairwise(ordered.values_list("basin", "water_body", "order", "code"))
        if upper[:2] == lower[:2] and upper[2] != lower[2]
    }
