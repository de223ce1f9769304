from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Model, QuerySet
from django.utils.translation import gettext

from core.common.exceptions import NotFound
from core.common.text import fold_text
from stations.models import Basin, Station, StationAlias

MAX_LISTED_IDS = 400  # a longer list takes longer to send than the other stations' rows take to read


def make_unknown_station_error(code: str) -> NotFound:
    return NotFound(gettext("There is no station “%(code)s”.") % {"code": code})


def get_station_aliases() -> dict[str, int]:
    """Station ids by former code."""
    return dict(StationAlias.objects.values_list("code", "station"))


def find_station(code: str) -> Station:
    """Return the station with `code` as its code, or else as an alias. Raises NotFound."""
    stations = Station.objects.select_related("basin")
    if station := stations.filter(code=code).first() or stations.filter(aliases__code=code).first():
        return station
    raise make_unknown_station_error(code)


def find_basin(name: str) -> Basin:
    try:
        return Basin.objects.get(name=name)
    except Basin.DoesNotExist:
        raise NotFound(gettext("There is no basin “%(name)s”.") % {"name": name}) from None


def filter_by_stations[Row: Model](rows: QuerySet[Row], station_ids: Collection[int]) -> QuerySet[Row]:
    """Return a superset of the `rows` at `station_ids`. The caller skips those of other stations."""
    return rows if len(station_ids) > MAX_LISTED_IDS else rows.filter(station__in=list(station_ids))


class StationRow(NamedTuple):
    """A station's fields as a tuple, which is faster to load than a model instance."""

    pk: int
    code: str
    name: str
    latitude: float | None
    longitude: float | None
    elevation: float | None
    water_body_type: str
    water_body: str
    order: float | None
    standard: str
    basin: str | None

    def __str__(self) -> str:
        return self.name or self.code

    @property
    def is_located(self) -> bool:
        return self.latitude is not None and self.longitude is not None


def get_station_rows(stations: QuerySet[Station] | None = None) -> list[StationRow]:
    stations = Station.objects.all() if stations is None else stations
    rows = stations.values_list(*StationRow._fields[:-1], "basin__name")
    return sorted(map(StationRow._make, rows), key=lambda row: row.code)


def search_stations(rows: list[StationRow], text: str) -> list[StationRow]:
    """Return the `rows` whose code or names contain every word of `text`, ignoring case and accents."""
    words = fold_text(text).split()
    names = (fold_text(f"{row.code} {row.name} {row.water_body} {row.basin or ''}") for row in rows)
    return [row for row, name in zip(rows, names, strict=True) if all(word in name for word in words)]
