"""Matches a file's stations and parameters to the stored ones."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd
from django.db.models import Model
from numpy.typing import NDArray

from core.common.text import fold_text
from measurements.importing.report_types import NewStation, StationLabel
from measurements.importing.station_history import load_stations
from measurements.models import Parameter, ParameterAlias
from measurements.parsing.text import normalize_label
from measurements.parsing.types import Message, ParameterSpec, ParseResult, StationSpec, TimeKind
from measurements.store.structure import convert_values
from measurements.timestamps import localize_times
from stations.models import Basin, Station, StationAlias
from stations.selectors import get_station_aliases
from stations.zones import parse_zone

STATION_FIELDS = ("name", "latitude", "longitude", "elevation", "water_body_type", "water_body", "order")
MAX_LISTED_STATIONS = 500
MAX_FUZZY_MATCHED_STATIONS = 300
MIN_FUZZY_LENGTH = 7  # in a shorter code, one different letter means another station
MIN_SIMILARITY = 0.88
_FIRST_PLACEHOLDER_ID = 1 << 19  # of an unsaved parameter; greater than any stored id
_BATCH_SIZE = 500


def list_known_parameters() -> list[ParameterSpec]:
    """Return the stored parameters, after the aliases of merged ones, which a stored code overrides."""
    aliases = ParameterAlias.objects.values_list("code", "code", "unit")
    stored = Parameter.objects.values_list(*(spec_field.name for spec_field in fields(ParameterSpec)))
    return [ParameterSpec(*row) for row in (*aliases, *stored)]


def index_stations(stations: list[Station]) -> dict[str, Station]:
    """Return `stations` by code and by alias. A code takes precedence."""
    by_id = {station.pk: station for station in stations}
    by_alias = {code: by_id[pk] for code, pk in get_station_aliases().items() if pk in by_id}
    return by_alias | {station.code: station for station in stations}


def create_basins(names: Iterable[str]) -> tuple[dict[str, int], list[Basin]]:
    """Create the missing basins. Return all basin ids by name, and the new basins."""
    ids = dict(Basin.objects.values_list("name", "pk"))
    new_basins = Basin.objects.bulk_create([Basin(name=name) for name in sorted({*names} - {"", *ids})])
    return ids | {basin.name: basin.pk for basin in new_basins}, new_basins


@dataclass
class Match:
    """The rows for a reading's stations and parameters, in its order. Two positions may share a row."""

    stored_stations: list[Station]  # all of them, unless every code of the reading is a stored one
    stations: list[Station] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)
    new_stations: list[Station] = field(default_factory=list)
    new_parameters: list[Parameter] = field(default_factory=list)
    rezoned_stations: list[Station] = field(default_factory=list)
    station_aliases: dict[int, StationAlias] = field(default_factory=dict)  # by position
    parameter_aliases: dict[int, ParameterAlias] = field(default_factory=dict)

    def save(self, reading: ParseResult) -> list[Model]:
        """Save and return the new stations, parameters and basins."""
        basin_names = {spec.code: spec.basin for spec in reading.stations}
        basin_ids, new_basins = create_basins(basin_names[station.code] for station in self.new_stations)
        for station in self.new_stations:
            station.basin_id = basin_ids.get(basin_names[station.code])
        Station.objects.bulk_create(self.new_stations, _BATCH_SIZE)
        Station.objects.bulk_update(self.rezoned_stations, ["time_zone"], _BATCH_SIZE)
        Parameter.objects.bulk_create(self.new_parameters, _BATCH_SIZE)
        return [*self.new_stations, *self.new_parameters, *new_basins]

    def build_frame(self, values: pd.DataFrame) -> pd.DataFrame:
        """Return `values` as the store takes them: with ids, times in UTC and the stored units."""
        station, parameter = values["station"].to_numpy(), values["parameter"].to_numpy()
        parameter_ids = [row.pk or _FIRST_PLACEHOLDER_ID + index for index, row in enumerate(self.parameters)]
        columns: dict[str, np.ndarray] = self._localize_times(values) | {
            "station": self.get_station_ids()[station],
            "value": self.convert_units(values),
            "parameter": np.array(parameter_ids, np.int32)[parameter],
        }
        for name, aliases in (("station", self.station_aliases), ("parameter", self.parameter_aliases)):
            if aliases:
                alias_ids = {position: alias.pk for position, alias in aliases.items()}
                columns[f"{name}_alias"] = values[name].map(alias_ids).fillna(0).to_numpy(np.int32)
        return values.assign(**columns)

    def get_station_ids(self) -> NDArray[np.int32]:
        """Return the id of each of `stations`, or an unused one if it is not saved."""
        first_id = max((row.pk for row in self.stored_stations), default=0) + 1
        return np.array([row.pk or first_id + index for index, row in enumerate(self.stations)], np.int32)

    def convert_units(self, values: pd.DataFrame) -> NDArray[np.float64]:
        """Return the column `value` in the stored units, which a former code may not have had."""
        value: NDArray[np.float64] = values["value"].to_numpy()
        for position, alias in self.parameter_aliases.items():
            if (alias.factor, alias.offset) != (1, 0):
                value, mask = value.copy(), values["parameter"].to_numpy() == position
                value[mask] = convert_values(value[mask], alias.factor, alias.offset)
        return value

    def _localize_times(self, values: pd.DataFrame) -> dict[str, np.ndarray]:
        is_local = values["clock"].to_numpy() == TimeKind.LOCAL
        zones = {station.time_zone for station in self.stations} - {"UTC"}
        if not (zones and is_local.any()):
            return {}
        time, anomaly = values["time"].to_numpy(copy=True), np.zeros(len(values), np.int8)
        for zone in zones:
            is_in_zone = np.array([station.time_zone == zone for station in self.stations])
            if (mask := is_local & is_in_zone[values["station"].to_numpy()]).any():
                time[mask], anomaly[mask] = localize_times(time[mask], parse_zone(zone))
        return {"time": time, "time_anomaly": anomaly} if anomaly.any() else {"time": time}


def match_reading(reading: ParseResult) -> Match:
    codes = [spec.code for spec in reading.stations]
    stations = load_stations(code__in=codes) if len(codes) <= _BATCH_SIZE else []
    match = Match(stations if len(stations) == len(codes) else load_stations())
    _match_stations(match, reading)
    stored = {parameter.code: parameter for parameter in Parameter.objects.all()}
    aliases = {alias.code: alias for alias in ParameterAlias.objects.select_related("parameter")}
    for position, spec in enumerate(reading.parameters):
        if spec.code in stored:
            match.parameters.append(stored[spec.code])
        elif spec.code in aliases:
            match.parameter_aliases[position] = aliases[spec.code]
            match.parameters.append(aliases[spec.code].parameter)
        else:
            match.new_parameters.append(Parameter(**vars(spec)))
            match.parameters.append(match.new_parameters[-1])
    return match


def _match_stations(match: Match, reading: ParseResult) -> None:
    by_code = index_stations(match.stored_stations)
    aliases = StationAlias.objects.in_bulk(field_name="code")
    by_name = defaultdict(list)
    for stored in match.stored_stations:
        by_name[fold_text(stored.name)].append(stored)
    for position, spec in enumerate(reading.stations):
        station = by_code.get(spec.code)
        if station and station.code != spec.code:
            match.station_aliases[position] = aliases[spec.code]
        if (
            not station
            and spec.code
            and spec.name in ("", spec.code)
            and len(by_name[fold_text(spec.code)]) == 1
        ):
            station = by_name[fold_text(spec.code)][0]
            reading.notes.append(Message("station_by_name", {"name": spec.code, "station": station.code}))
        zone = "" if spec.timezone == "+00:00" else spec.timezone  # UTC times do not locate a station
        if not station:
            station = _build_station(spec, zone)
            match.new_stations.append(station)
        elif zone and station.time_zone == "UTC" and not station.has_measurements:  # type: ignore[attr-defined]
            station.time_zone = zone
            match.rezoned_stations.append(station)
        match.stations.append(station)


def _build_station(spec: StationSpec, zone: str) -> Station:
    station = Station(code=spec.code, **{name: getattr(spec, name) for name in STATION_FIELDS})
    station.time_zone = zone or station.time_zone
    return station


def find_similar_stations(new_stations: list[Station], stored_stations: list[Station]) -> list[NewStation]:
    """Return each new station with those that it may be another spelling of. The digits must be equal."""
    by_digits: dict[str, dict[str, Station]] = defaultdict(dict)

    def add_to_index(station: Station) -> None:
        for spelling in _list_spellings(station):
            by_digits[re.sub(r"\D", "", spelling)].setdefault(spelling, station)

    for station in stored_stations if new_stations else ():
        add_to_index(station)
    entries: list[NewStation] = []
    for index, station in enumerate(new_stations):
        similar: dict[str, str] = {}
        for spelling in _list_spellings(station):
            candidates, matches = by_digits[re.sub(r"\D", "", spelling)], [spelling]
            if len(spelling) >= MIN_FUZZY_LENGTH and index < MAX_FUZZY_MATCHED_STATIONS:
                matches += difflib.get_close_matches(spelling, candidates, 2, MIN_SIMILARITY)
            similar |= {candidates[key].code: candidates[key].name for key in matches if key in candidates}
        add_to_index(station)
        labels = [StationLabel(code=code, name=name) for code, name in similar.items()]
        entries.append({"code": station.code, "name": station.name, "similar": labels})
    return sorted(entries, key=lambda entry: not entry["similar"])[:MAX_LISTED_STATIONS]


def _list_spellings(station: Station) -> set[str]:
    unprefixed = re.sub(r"^[A-Z0-9_]+-(?=\d{8})", "", station.code)  # "USGS-01234500"
    texts = (station.code, unprefixed, station.name)
    return {re.sub(r"(?<!\d)0+(?=\d)", "", normalize_label(text)) for text in texts} - {""}
