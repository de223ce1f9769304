"""Daily weather from Open-Meteo, for every station that has a position."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, TypedDict

from django.db.models import Exists, OuterRef
from django.utils import timezone

from core.common.export import Row
from core.common.outbound import OutboundError
from measurements.models import Measurement, Series
from sources.connectors import base
from sources.exceptions import SourceError
from sources.models import Source
from stations.models import Station
from stations.zones import parse_zone

CREDIT = "Open-Meteo.com (CC BY 4.0)"  # stored as each value's method, so exports carry it too
HEADER = ("station", "date", "parameter", "value", "unit", "method")
RECENT_DAYS = 10  # from the forecast endpoint, since the archive is five days behind
FORECAST_DAYS = 16
# The free service allows 600 calls a minute, and a year of one station counts as up to 26.
MAX_STATIONS_PER_PULL = 20
RESUME_SECONDS = 60


class Variable(NamedTuple):
    """A daily variable of the service, and the parameter that takes it."""

    name: str
    service_unit: str
    parameter: str
    unit: str
    factor: float = 1


type DailyValues = dict[tuple[date, Variable], float]

VARIABLES = (
    Variable("temperature_2m_mean", "°C", "AirT", "°C"),
    Variable("precipitation_sum", "mm", "Rain", "mm"),
    Variable("shortwave_radiation_sum", "MJ/m²", "Radiation", "W/m²", 1e6 / 86_400),
)


@dataclass(frozen=True)
class Location:
    station_id: int
    code: str
    latitude: float
    longitude: float
    time_zone: str
    variables: list[Variable]  # those that the station does not measure itself

    @property
    def key(self) -> str:
        """A station that moves gets its history again."""
        return f"{self.station_id} {self.latitude} {self.longitude} {self.time_zone}"


class Cursor(TypedDict):
    last_station_id: int  # 0 between two passes over the stations
    archived_until: dict[str, str]  # by `Location.key`


def get_locations(source: Source) -> list[Location]:
    """Return the stations that follow the cursor: those of one pull, and one more if there is any."""
    stations = Station.objects.exclude(latitude=None).exclude(longitude=None).order_by("pk")
    stations = stations.filter(pk__gt=source.cursor.get("last_station_id", 0))
    rows = list(
        stations.values_list("pk", "code", "latitude", "longitude", "time_zone")[: MAX_STATIONS_PER_PULL + 1]
    )
    own_values = Measurement.objects.current().filter(
        station=OuterRef("station"), parameter=OuterRef("parameter")
    )
    series = Series.objects.filter(
        station__in=[row[0] for row in rows],
        parameter__code__in=[variable.parameter for variable in VARIABLES],
    )
    measured = set(
        series.filter(Exists(own_values.exclude(method=CREDIT))).values_list("station", "parameter__code")
    )
    return [
        Location(*row, [variable for variable in VARIABLES if (row[0], variable.parameter) not in measured])  # type: ignore[arg-type]
        for row in rows
    ]


def fetch_files(source: Source, locations: list[Location]) -> base.FetchResult:
    """Keep the stations that were fetched before an error: a quota may end a pull every time."""
    if not locations and not source.cursor:
        raise SourceError("no_located_stations")
    cursor = Cursor(
        last_station_id=source.cursor.get("last_station_id", 0),
        archived_until=dict(source.cursor.get("archived_until", {})),
    )
    sessions = _open_session(source, "api"), _open_session(source, "archive-api")
    rows: list[Row] = []
    forecasts: list[base.WeatherForecast] = []
    error = None
    for location in locations[: 1 if source.is_draft else MAX_STATIONS_PER_PULL]:
        try:
            if location.variables:
                today = timezone.localdate(timezone=parse_zone(location.time_zone))
                values = _fetch_location(source, location, today, cursor, *sessions)
                rows += _list_past_rows(location, values, base.get_start_time(source).date(), today)
                forecasts += [
                    _build_forecast(location, variable, values, today) for variable in location.variables
                ]
        except (OutboundError, SourceError) as caught:
            error = caught
            break
        cursor["last_station_id"] = location.station_id
    has_more = len(locations) > MAX_STATIONS_PER_PULL
    if not (has_more or error):
        cursor["last_station_id"] = 0
    result = base.build_table_result(source, "weather.csv", HEADER, rows, cursor)
    result.resume_after, result.error = RESUME_SECONDS if has_more else None, error
    result.forecasts = [] if source.is_draft else forecasts
    return result


def _open_session(source: Source, subdomain: str) -> base.Session:
    prefix = "customer-" if source.secret else ""
    url = source.url or f"https://{prefix}{subdomain}.open-meteo.com"
    return base.Session(url, {}, {"apikey": source.secret} if source.secret else {})


@base.expect_documented_format()
def _fetch_location(
    source: Source,
    location: Location,
    today: date,
    cursor: Cursor,
    forecast: base.Session,
    archive: base.Session,
) -> DailyValues:
    query = {
        "latitude": location.latitude,
        "longitude": location.longitude,
        "timezone": _get_zone_name(location.time_zone),
        "daily": ",".join(variable.name for variable in location.variables),
    }
    first_day, archive_end = base.get_start_time(source).date(), today - timedelta(days=RECENT_DAYS + 1)
    archived_until = cursor["archived_until"].get(location.key)
    archive_start = date.fromisoformat(archived_until) + timedelta(days=1) if archived_until else first_day
    values: DailyValues = {}
    if archive_start <= archive_end:
        period = {"start_date": archive_start, "end_date": archive_end}
        values |= dict(_parse_days(archive.get_json("v1/archive", query | period), location))
    days = {"past_days": RECENT_DAYS, "forecast_days": FORECAST_DAYS}
    values |= dict(_parse_days(forecast.get_json("v1/forecast", query | days), location))
    if archive_start <= archive_end:
        cursor["archived_until"][location.key] = archive_end.isoformat()
    return values


def _list_past_rows(location: Location, values: DailyValues, first_day: date, today: date) -> list[Row]:
    return [
        (location.code, day, variable.parameter, value, variable.unit, CREDIT)
        for (day, variable), value in values.items()
        if first_day <= day < today
    ]


def _build_forecast(
    location: Location, variable: Variable, values: DailyValues, today: date
) -> base.WeatherForecast:
    return base.WeatherForecast(
        station_id=location.station_id,
        parameter=variable.parameter,
        unit=variable.unit,
        issued=today.isoformat(),
        values={
            day.isoformat(): value for (day, own), value in values.items() if own == variable and day >= today
        },
    )


def _parse_days(
    reply: Mapping[str, base.Json], location: Location
) -> Iterator[tuple[tuple[date, Variable], float]]:
    for variable in location.variables:
        if reply["daily_units"][variable.name] != variable.service_unit:
            raise SourceError("invalid_response")
        for day, value in zip(reply["daily"]["time"], reply["daily"][variable.name], strict=True):
            if value is not None:
                yield (date.fromisoformat(day), variable), round(float(value) * variable.factor, 2)


def _get_zone_name(time_zone: str) -> str:
    """The service takes only names. Those under Etc/ have the opposite sign to the offset."""
    if not (offset := re.fullmatch(r"([+-]\d\d):(\d\d)", time_zone)):
        return time_zone
    return f"Etc/GMT{-int(offset[1]):+d}" if offset[2] == "00" else "auto"
