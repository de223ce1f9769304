from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet

from assessment.filters import StationSelection
from assessment.station_status import get_statuses
from core.accounts.models import User
from forecasting.engine.periods import Floats
from research.fieldwork.models import FieldworkResult, Location
from standards.selectors import StandardSet
from stations.models import Station
from stations.selectors import make_unknown_station_error


def get_visible_results[M: FieldworkResult](model: type[M], user: User | AnonymousUser) -> QuerySet[M]:
    """Return the rounds or surfaces, newest first. Like jobs, they are excluded from public reading."""
    results = model._default_manager.order_by("-id")
    return results if user.is_authenticated else results.none()


def get_locations(codes: Iterable[str]) -> tuple[list[Location], list[str]]:
    """Return the distinct stations' locations in the order of `codes`, and the codes with no coordinates."""
    rows = {row[0]: row[1:] for row in Station.objects.values_list("code", "name", "latitude", "longitude")}
    locations, unlocated_codes = [], []
    for code in dict.fromkeys(codes):
        if code not in rows:
            raise make_unknown_station_error(code)
        name, latitude, longitude = rows[code]
        if latitude is None or longitude is None:
            unlocated_codes.append(code)
        else:
            locations.append(Location(code=code, name=name, latitude=latitude, longitude=longitude))
    return locations, unlocated_codes


def get_positions(locations: Sequence[Location]) -> Floats:
    """Return shape (n, 2): longitude and latitude in degrees."""
    positions = [(location["longitude"], location["latitude"]) for location in locations]
    return np.array(positions, float).reshape(-1, 2)


def get_at_risk_codes(selection: StationSelection) -> list[str]:
    """Return the codes of the selected stations that are at risk, at the selection's layer and threshold."""
    statuses = get_statuses(selection.stations, StandardSet(), selection.layer, selection.threshold)
    return [status.station.code for status in statuses if status.at_risk and status.station.is_located]


def get_picker_rows() -> list[tuple[Any, ...]]:
    """Return each located station's code, name, latitude and longitude, then its other searchable fields."""
    stations = Station.objects.filter(latitude__isnull=False, longitude__isnull=False).order_by("code")
    fields = ("code", "name", "latitude", "longitude", "water_body", "basin__name", "water_body_type")
    return list(stations.values_list(*fields))
