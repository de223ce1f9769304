"""One site of the USGS Water Data OGC API."""

from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from typing import TypedDict

from django.utils import timezone

from core.common.export import Row
from core.common.outbound import OutboundError
from measurements.importing.saved_options import SerializedOptions
from measurements.parsing.formats import usgs as usgs_format
from measurements.parsing.formats.base import Legend
from measurements.parsing.types import CodeAnswer, make_code_key
from sources.connectors import base
from sources.exceptions import SourceError
from sources.models import Source, UsgsCollection
from stations.models import Station

DEFAULT_URL = "https://api.waterdata.usgs.gov/ogcapi/v1"
# The service does not sort, so a time window is fetched whole before the cursor moves past it.
WINDOWS = {UsgsCollection.CONTINUOUS: timedelta(days=90), UsgsCollection.DAILY: timedelta(days=3650)}
# Approval revises provisional values months later, and telemetry gaps are filled late.
REVISION_WINDOW = timedelta(days=365)
REVISION_INTERVAL = timedelta(days=1)
METRES_PER_FOOT = 0.3048
HEADER = (
    *("station", "date", "parameter", "value", "qualifier", "time_series_id"),
    *("name", "latitude", "longitude", "elevation", "water_body_type", "timezone"),
)
# By abbreviation: the zone with daylight saving time, and the offset without it.
TIME_ZONES = {
    "AST": ("America/Halifax", "-04:00"),
    "EST": ("America/New_York", "-05:00"),
    "CST": ("America/Chicago", "-06:00"),
    "MST": ("America/Denver", "-07:00"),
    "PST": ("America/Los_Angeles", "-08:00"),
    "AKST": ("America/Anchorage", "-09:00"),
    "HST": ("America/Adak", "-10:00"),
}
# Any other qualifier becomes a question for the admin.
QUALIFIERS = {
    **dict.fromkeys(("ESTIMATED", "REVISED"), CodeAnswer.CLEAN),
    **dict.fromkeys(("ICE", "EQUIP", "MAINT", "BACKWATER", "DRY", "TEST"), CodeAnswer.FLAG),
    "LESSTHAN": CodeAnswer.NON_DETECT,
    "GREATERTHAN": CodeAnswer.ABOVE,
}


class Cursor(TypedDict):
    station: Row  # the last columns of HEADER
    position: str  # values before this time have been fetched
    revised_at: str  # revisions before this time have been fetched


def get_location_id(source: Source) -> str:
    return source.site if "-" in source.site else f"USGS-{source.site}"


def get_import_options(source: Source) -> SerializedOptions:
    """A station that an RDB file created has the bare site number as its code, and is continued."""
    location_id = get_location_id(source)
    number = location_id.partition("-")[2]
    codes = set(Station.objects.filter(code__in=[number, location_id]).values_list("code", flat=True))
    return {
        "decimal": "point",
        "codes": {make_code_key("qualifier", code): str(answer) for code, answer in QUALIFIERS.items()},
        "stations": {location_id: number} if codes == {number} else {},
    }


@base.expect_documented_format()
def fetch_files(source: Source) -> base.FetchResult:
    session = base.Session(source.url or DEFAULT_URL, {"X-Api-Key": source.secret} if source.secret else {})
    now, first_time, location_id = timezone.now(), base.get_start_time(source), get_location_id(source)
    cursor = Cursor(
        station=source.cursor.get("station") or _fetch_station(session, location_id),
        position=source.cursor.get("position") or base.format_time(first_time),
        revised_at=source.cursor.get("revised_at") or base.format_time(now),
    )
    position, window = base.parse_time(cursor["position"]), WINDOWS[UsgsCollection(source.collection)]
    if source.is_draft:
        position = max(position, now - timedelta(days=7))
    start = max(first_time, position - timedelta(hours=source.overlap_hours))
    is_backfill = position + window < now
    end = base.format_time(position + window) if is_backfill else ".."
    values = dict(_fetch_values(session, source, time=f"{base.format_time(start)}/{end}"))
    times = (base.parse_time(text) for text, _series in values)
    latest = max((time for time in times if position < time <= now), default=position)
    # The overlap of a silent site stays anchored near the present, so that its window does not grow.
    cursor["position"] = end if is_backfill else base.format_time(max(latest, now - window / 2))
    revised_at = base.parse_time(cursor["revised_at"])
    if not is_backfill and now - revised_at >= REVISION_INTERVAL:
        revision_start = max(first_time, min(now - REVISION_WINDOW, start))
        period = f"{base.format_time(revision_start)}/{base.format_time(start)}"
        since = base.format_time(revised_at - timedelta(hours=1))
        values = dict(_fetch_values(session, source, time=period, last_modified=f"{since}/..")) | values
        cursor["revised_at"] = base.format_time(now)
    rows = [(location_id, *values[key], *cursor["station"]) for key in sorted(values)]
    result = base.build_table_result(source, f"{location_id}.csv", HEADER, rows, cursor)
    result.resume_after = 0 if is_backfill else None
    return result


def _fetch_station(session: base.Session, location_id: str) -> Row:
    try:
        feature = session.get_json(f"collections/monitoring-locations/items/{location_id}", {"f": "json"})
    except OutboundError as error:
        if error.details.get("status") == 404:
            raise SourceError("unknown_site", site=location_id) from None
        raise
    properties = feature["properties"]
    longitude, latitude, *_height = (feature.get("geometry") or {}).get("coordinates") or (None, None)
    feet = properties.get("altitude")
    daylight_zone, standard_zone = TIME_ZONES.get(properties.get("time_zone_abbreviation"), ("", ""))
    return [
        *(properties.get("monitoring_location_name"), latitude, longitude),
        None if feet is None else round(float(feet) * METRES_PER_FOOT, 2),
        properties.get("site_type"),
        daylight_zone if properties.get("uses_daylight_savings") == "Y" else standard_zone,
    ]


def _fetch_values(
    session: base.Session, source: Source, **filters: str
) -> Iterator[tuple[tuple[str, str], Row]]:
    """Yield each value with its key of time and series, since pages may overlap."""
    query = {"f": "json", "monitoring_location_id": get_location_id(source), "limit": base.PAGE_SIZE}
    excluded_series = base.get_excluded_codes(source, "time_series_id")
    for page in session.iterate_pages(
        f"collections/{source.collection}/items", query | filters, _get_next_link
    ):
        for feature in page["features"]:
            entry = feature["properties"]
            label = _get_parameter_label(entry["parameter_code"], entry.get("statistic_id") or "00000")
            series, time = entry["time_series_id"], entry["time"]
            if label and entry["value"] is not None and series not in excluded_series:
                qualifiers = entry.get("qualifier") or []
                qualifier = qualifiers if isinstance(qualifiers, str) else ";".join(qualifiers)
                yield (time, series), (time, label, base.parse_number(entry["value"]), qualifier, series)


@cache
def _get_parameter_label(parameter_code: str, statistic_id: str) -> str:
    """Return a label such as "DO (mg/L) minimum", or "" for a code that the importer does not know."""
    assert usgs_format.FORMAT.expand_label
    return usgs_format.FORMAT.expand_label(f"{parameter_code}_{statistic_id}", Legend())


def _get_next_link(page: base.Json) -> str | None:
    links = page.get("links", ()) if page["features"] else ()
    return next((link["href"] for link in links if link.get("rel") == "next"), None)
