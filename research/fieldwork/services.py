"""Validate a request for a round or a surface, and enqueue its job."""

from datetime import date, timedelta

from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.jobs.models import Job
from forecasting.messages import translate_engine_errors
from measurements import series
from measurements.models import Layer
from measurements.selectors import DEFAULT_PARAMETER, find_parameter
from research.fieldwork.engine.surfaces import find_sites
from research.fieldwork.engine.tours import select_networks
from research.fieldwork.jobs import compute_round, compute_surface
from research.fieldwork.messages import FIELDWORK_MESSAGES, format_round_title, format_surface_title
from research.fieldwork.models import Location, StationMean, SurfaceScope
from research.fieldwork.selectors import get_locations, get_positions

DEFAULT_PERIOD_DAYS = 365  # including both ends


def start_round(
    user: User | None,
    stations: list[str],
    start: str = "",
    latitude: float | None = None,
    longitude: float | None = None,
    method: str = "best",
    polish: bool = True,
) -> Job:
    """The round begins at the station `start`, or at `latitude` and `longitude`, or else at `stations[0]`."""
    if (latitude is None) != (longitude is None):
        raise DomainError(_("A starting position needs both a latitude and a longitude."))
    if start and latitude is not None:
        raise DomainError(_("Start from a station or from a position, not from both."))
    stops, unlocated_codes = get_locations([start, *stations] if start else stations)
    if unlocated_codes:
        raise DomainError(
            _("These stations have no coordinates: %(codes)s.") % {"codes": ", ".join(unlocated_codes)}
        )
    if latitude is not None and longitude is not None:
        stops.insert(0, Location(code=None, name="", latitude=latitude, longitude=longitude))
    if len(stops) < 2:
        raise DomainError(_("A round needs a starting point and at least one other station."))
    with translate_engine_errors(FIELDWORK_MESSAGES):
        select_networks(len(stops), method)
    arguments = {"stops": stops, "method": method, "polish": polish}
    return compute_round.enqueue(arguments, format_round_title(len(stops)), user=user)


def start_surface(
    user: User | None,
    stations: list[str],
    parameter: str = DEFAULT_PARAMETER,
    layer: str = Layer.SURFACE.value,
    first_day: date | None = None,
    last_day: date | None = None,
    hidden: int | None = None,
    algorithm: str = "bayes",
) -> Job:
    """`last_day` defaults to the day of the stations' latest value, and `first_day` to a year before it."""
    parameter = find_parameter(parameter).code
    locations = {str(location["code"]): location for location in get_locations(stations)[0]}
    series_by_station = series.load_network_series([parameter], list(locations), layer, last_day).get(
        parameter, {}
    )
    if not series_by_station:
        raise DomainError(
            _("No chosen station has both coordinates and values of %(parameter)s by then.")
            % {"parameter": parameter}
        )
    if first_day and last_day and first_day > last_day:
        raise DomainError(_("The period ends before it begins."))
    days_by_station = {code: series_by_station[code].days for code in locations if code in series_by_station}
    last_day = last_day or max(d["day"][-1] for d in days_by_station.values()).astype("datetime64[D]").item()
    first_day = first_day or last_day - timedelta(days=DEFAULT_PERIOD_DAYS - 1)
    points: list[StationMean] = []
    for code, days in days_by_station.items():
        if len(daily_means := days["mean"][days["day"] >= series.to_day_number(first_day)]):
            points.append({**locations[code], "value": float(daily_means.mean()), "days": len(daily_means)})
    with translate_engine_errors(FIELDWORK_MESSAGES):
        find_sites(get_positions(points))
    scope = SurfaceScope(
        parameter=parameter,
        layer=layer,
        first_day=first_day.isoformat(),
        last_day=last_day.isoformat(),
        omitted=sorted(set(stations) - {point["code"] for point in points}),
    )
    title = format_surface_title(parameter, scope["first_day"], scope["last_day"])
    arguments = {"about": scope, "points": points, "hidden": hidden, "algorithm": algorithm}
    return compute_surface.enqueue(arguments, title, user=user)
