"""Datastreams of an OGC SensorThings 1.1 service. Each Thing is a station."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from itertools import chain, islice
from urllib.parse import quote, urlsplit

from django.utils import timezone

from core.common.export import Row
from core.common.outbound import OutboundError
from sources.connectors import base
from sources.exceptions import SourceError
from sources.models import Source

MAX_DATASTREAMS = 200
MAX_NEW_ROWS = 50_000  # in one pull; the next starts at once
MAX_PREVIEW_ROWS = 100  # for each datastream
LONG_INTERVAL = timedelta(hours=23)
SENSOR_COLUMN = "sensor id"
HEADER = (
    "date",
    "value",
    "qualifier",
    "station",
    "name",
    "latitude",
    "longitude",
    "parameter",
    "unit",
    SENSOR_COLUMN,
)
_EXPANSION = {"$expand": "Thing/Locations,ObservedProperty"}


@dataclass(frozen=True)
class Datastream:
    id: str
    path: str
    no_data_value: float | str | None
    cells: Row  # the columns of HEADER from "station" on


@base.expect_documented_format()
def fetch_files(source: Source) -> base.FetchResult:
    parts = urlsplit(source.url)
    path = parts.path.rstrip("/")
    versioned_path = path if re.search(r"/v1\.\d$", path) else f"{path}/v1.1"
    session = base.Session(parts._replace(path=versioned_path).geturl(), base.build_authorization(source))
    positions: dict[str, str] = dict(source.cursor.get("positions", {}))
    rows: list[Row] = []
    now, first_time, new_count = timezone.now(), base.get_start_time(source), 0
    excluded_ids = base.get_excluded_codes(source, SENSOR_COLUMN)
    for datastream in _fetch_datastreams(session, source):
        if datastream.id in excluded_ids:
            continue
        position = base.parse_time(positions[datastream.id]) if datastream.id in positions else first_time
        start = max(first_time, position - timedelta(hours=source.overlap_hours))
        limit = MAX_PREVIEW_ROWS if source.is_draft else MAX_NEW_ROWS - new_count
        observations = _fetch_observations(session, datastream, start, position, limit)
        new_times = [time for time, _cells in observations if position < time <= now]
        positions[datastream.id] = max(new_times, default=position).isoformat()
        rows += [(*cells, *datastream.cells) for _time, cells in observations if cells]
        if (new_count := new_count + len(new_times)) >= MAX_NEW_ROWS:
            break
    result = base.build_table_result(source, "observations.csv", HEADER, rows, {"positions": positions})
    result.resume_after = 0 if new_count >= MAX_NEW_ROWS else None
    return result


def _fetch_datastreams(session: base.Session, source: Source) -> list[Datastream]:
    ids = dict.fromkeys(source.datastreams.replace(",", " ").split())
    paths = [_build_path("Datastreams", int(id) if id.isdecimal() else id.strip("'")) for id in ids]
    pages = chain.from_iterable(
        _request_pages(session, path, _EXPANSION)[0] for path in paths or ["Datastreams"]
    )
    entities = list(
        islice((entity for page in pages for entity in page.get("value", [page])), MAX_DATASTREAMS + 1)
    )
    if len(entities) > MAX_DATASTREAMS:
        raise SourceError("too_many_datastreams", limit=MAX_DATASTREAMS)
    if not entities:
        raise SourceError("no_datastreams")
    return [_describe_datastream(session, entity) for entity in entities]


def _describe_datastream(session: base.Session, entity: base.Json) -> Datastream:
    path = _build_path("Datastreams", entity["@iot.id"])
    thing = entity.get("Thing") or session.get_json(f"{path}/Thing", {})
    observed_property = entity.get("ObservedProperty") or session.get_json(f"{path}/ObservedProperty", {})
    if (locations := thing.get("Locations")) is None:
        locations = session.get_json(f"{_build_path('Things', thing['@iot.id'])}/Locations", {})["value"]
    longitude, latitude = _get_coordinates(locations)
    unit, properties = entity.get("unitOfMeasurement") or {}, entity.get("properties") or {}
    code = (thing.get("properties") or {}).get("samplingFeatureCode") or thing["name"]
    no_data_value = properties.get("noDataValue", entity.get("noDataValue"))
    id = str(entity["@iot.id"])
    cells = (
        code,
        thing["name"],
        latitude,
        longitude,
        observed_property["name"],
        unit.get("symbol") or unit.get("name"),
        id,
    )
    return Datastream(
        id, path, None if no_data_value is None else base.parse_number(str(no_data_value)), cells
    )


def _get_coordinates(locations: base.Json) -> tuple[float | None, float | None]:
    for location in (entry["location"] for entry in locations if isinstance(entry["location"], dict)):
        geometry = location.get("geometry") or location
        if geometry.get("type") == "Point":
            return geometry["coordinates"][0], geometry["coordinates"][1]
    return None, None


def _fetch_observations(
    session: base.Session, datastream: Datastream, start: datetime, position: datetime, limit: int
) -> list[tuple[datetime, Row]]:
    """Return the observations from `start` on, up to the page that holds the `limit`th after `position`."""
    query = {
        "$filter": f"phenomenonTime ge {base.format_time(start)}",
        "$orderby": "phenomenonTime asc",
        "$top": base.PAGE_SIZE,
    }
    pages, is_sorted = _request_pages(session, f"{datastream.path}/Observations", query)
    observations: dict[object, tuple[datetime, Row]] = {}  # by id, since pages may overlap
    new_count = 0
    for page in pages:
        for entity in page["value"]:
            first, _slash, last = entity["phenomenonTime"].partition("/")
            if (time := base.parse_time(first)) >= start:
                duration = base.parse_time(last) - time if last else timedelta()
                # The middle of a day-long interval lies in that day in every time zone.
                moment = time + duration / 2 if duration >= LONG_INTERVAL else time
                value = _parse_result(entity["result"])
                is_missing = value is None or value == datastream.no_data_value
                cells = () if is_missing else (moment.isoformat(), value, _get_qualifier(entity))
                observations[entity.get("@iot.id", first)] = time, cells
                new_count += time > position
        if is_sorted and new_count >= limit:
            break
    return list(observations.values())


def _parse_result(result: base.Json) -> float | str | None:
    """A result that is neither a number nor text becomes a cell that the importer reports as no number."""
    if isinstance(result, bool | list | dict):
        return f"({type(result).__name__})"
    return None if result is None else base.parse_number(str(result))


def _get_qualifier(entity: base.Json) -> str:
    quality = entity.get("resultQuality")
    if isinstance(quality, dict):  # as HydroServer sends it
        qualifiers = quality.get("resultQualifiers") or ()
        return ";".join(entry["code"] if isinstance(entry, dict) else str(entry) for entry in qualifiers)
    return quality if isinstance(quality, str) else ""


def _request_pages(
    session: base.Session, path: str, query: Mapping[str, object]
) -> tuple[Iterator[base.Json], bool]:
    """Return the pages, and whether the service implements the options in `query`."""
    pages = session.iterate_pages(path, query, _get_next_link)
    try:
        return chain([next(pages)], pages), True
    except OutboundError as error:
        if error.details.get("status") != HTTPStatus.NOT_IMPLEMENTED:
            raise
    return session.iterate_pages(path, {}, _get_next_link), False


def _get_next_link(page: base.Json) -> str | None:
    return page.get("@iot.nextLink") if page.get("value") else None


def _build_path(collection: str, id: int | str) -> str:
    literal = str(id) if isinstance(id, int) else "'{}'".format(id.replace("'", "''"))
    return f"{collection}({quote(literal, safe="'")})"
