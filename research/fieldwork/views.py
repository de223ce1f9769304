from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from assessment.filters import select_stations
from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, get_post_data
from core.common.exceptions import DomainError, NotFound
from core.common.export import build_attachment_headers
from core.common.formatting import format_exact
from core.jobs.models import Job
from measurements.models import Layer
from measurements.selectors import find_parameter
from research.fieldwork.engine.surfaces import MAX_SITES
from research.fieldwork.engine.tours import MAX_STOPS, NETWORKS
from research.fieldwork.forms import RoundForm, SurfaceForm
from research.fieldwork.gpx import build_gpx_response
from research.fieldwork.messages import METHOD_LABELS
from research.fieldwork.models import FieldworkResult, Location, Round, Surface
from research.fieldwork.selectors import get_at_risk_codes, get_picker_rows, get_visible_results
from research.fieldwork.services import start_round, start_surface

MIN_RELIABLE_SITES = 10  # with fewer, a surface often beats the mean by chance (docs/fieldwork.md)
RECENT_RESULT_COUNT = 8


def plan_round(request: HttpRequest) -> HttpResponse:
    rounds = get_visible_results(Round, request.user)
    return _handle_picker(request, "fieldwork/plan_round.html", RoundForm, start_round, MAX_STOPS, rounds)


def plan_surface(request: HttpRequest) -> HttpResponse:
    surfaces = get_visible_results(Surface, request.user).defer("stations", "fits")
    template = "fieldwork/plan_surface.html"
    return _handle_picker(request, template, SurfaceForm, start_surface, MAX_SITES, surfaces)


def _handle_picker(
    request: HttpRequest,
    template: str,
    form_class: type[forms.Form],
    start_job: Callable[..., Job],
    max_stations: int,
    results: QuerySet[FieldworkResult],
) -> HttpResponse:
    """Render the station picker and its form, prefilled from the query string, or start the job on POST."""
    post_data = get_post_data(Role.ANALYST, request)
    params = post_data or request.GET
    form, stations = form_class(post_data, initial=params.dict()), params.getlist("stations")
    selection = select_stations(request)
    if "at-risk" in params:
        stations = get_at_risk_codes(selection)
        message = _("Stations at risk of oxygen below %(threshold)s mg/L (%(scope)s): %(count)s.")
        scope = f"{selection.title}, {Layer(selection.layer).label}"
        values = {"scope": scope, "count": len(stations)}
        if selection.threshold is None:
            message = _("Stations at risk of oxygen below their threshold (%(scope)s): %(count)s.")
        else:
            values["threshold"] = format_exact(selection.threshold)
        messages.info(request, message % values)
    if form.is_valid():
        try:
            if not stations:
                raise DomainError(_("Choose some stations first."))
            return redirect(start_job(get_authenticated_user(request), stations, **form.cleaned_data))
        except DomainError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "selection": selection,
        "picker": {
            "stations": get_picker_rows(),
            "selected": stations,
            "start": params.get("start"),
            "max_stations": max_stations,
        },
        "recent_results": results[:RECENT_RESULT_COUNT],
    }
    return render(request, template, context, status=400 if form.errors else 200)


def _encode_picker_query(locations: Sequence[Location], **fields: Any) -> str:
    codes = [location["code"] for location in locations if location["code"]]
    return urlencode(fields | {"stations": codes}, doseq=True)


def round_detail(request: HttpRequest, pk: int) -> HttpResponse:
    sampling_round = get_object_or_404(get_visible_results(Round, request.user), pk=pk)
    lengths = sampling_round.unpolished_straight_km
    networks = [
        {
            "name": METHOD_LABELS[code],
            "km": lengths.get(code),
            "ran": code in lengths,
            "used": code == sampling_round.network,
        }
        for code in NETWORKS
        if sampling_round.method in (code, "best")
    ]
    first_stop = sampling_round.stops[0]
    start_fields = (
        {"start": first_stop["code"]}
        if first_stop["code"]
        else {"latitude": first_stop["latitude"], "longitude": first_stop["longitude"]}
    )
    picker_query = _encode_picker_query(sampling_round.stops, method=sampling_round.method, **start_fields)
    context = {"round": sampling_round, "networks": networks, "picker_query": picker_query}
    return render(request, "fieldwork/round.html", context)


def round_gpx(request: HttpRequest, pk: int) -> HttpResponse:
    return build_gpx_response(get_object_or_404(get_visible_results(Round, request.user), pk=pk))


def surface_detail(request: HttpRequest, pk: int) -> HttpResponse:
    surface = get_object_or_404(get_visible_results(Surface, request.user), pk=pk)
    series_fields = {"parameter": surface.parameter_code, "layer": surface.layer}
    context = {
        "surface": surface,
        "parameter": find_parameter(surface.parameter_code),
        "fits": sorted(surface.fits, key=lambda fit: fit["rmse"]),
        "map_data": {"stations": surface.stations, "fits": surface.fits, "levels": surface.levels},
        "station_query": f"?{urlencode(series_fields)}",
        "picker_query": _encode_picker_query(
            surface.stations, **series_fields, first_day=surface.first_day, last_day=surface.last_day
        ),
        "has_few_sites": surface.site_count < MIN_RELIABLE_SITES,
    }
    return render(request, "fieldwork/surface.html", context)


def surface_geojson(request: HttpRequest, pk: int, method: str) -> HttpResponse:
    for fit in get_object_or_404(get_visible_results(Surface, request.user), pk=pk).fits:
        if fit["method"] == method and fit["bands"]:
            headers = build_attachment_headers(f"surface-{pk}-{method}.geojson")
            return JsonResponse(fit["bands"], content_type="application/geo+json", headers=headers)
    raise NotFound(_("No such surface was drawn."))
