"""Stations and parameters side by side: along a river, and over time."""

from collections.abc import Sequence
from datetime import UTC, datetime, time
from typing import Any

import numpy as np
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from assessment import charts
from assessment.filters import StationSelection, select_stations
from assessment.forms import SPANS, SeriesFilterForm
from assessment.profiles import build_profile, get_season_names, group_by_course
from assessment.spans import get_span_start, select_days_since
from assessment.trends import get_harmful_direction
from core.common.exceptions import DomainError
from core.common.export import build_csv_response, generate_csv_chunks
from measurements import series
from measurements.export import HEADER, export_rows
from measurements.models import Measurement, Parameter
from measurements.selectors import choose_parameter, find_parameter, list_measured_parameters
from measurements.timestamps import DAY_SECONDS
from standards.selectors import StandardSet
from stations.models import Station
from stations.selectors import StationRow, make_unknown_station_error, search_stations

MAX_COMPARED_STATIONS = 8
MAX_COMPARED_PARAMETERS = 4
MAX_PROFILE_STATIONS = 60
DEFAULT_PROFILE_YEARS = 10


def _parse_station_picker(
    request: HttpRequest, selection: StationSelection, max_count: int, default_codes: Sequence[str] = ()
) -> dict[str, Any]:
    """Return the context for `assessment/picker.html`, from the `stations` and `add` query parameters."""
    by_code = {station.code: station for station in selection.all_stations}
    codes, error_message = list(dict.fromkeys(request.GET.getlist("stations") or default_codes)), ""
    if unknown := [code for code in codes if code not in by_code]:
        raise make_unknown_station_error(unknown[0])
    too_many = _("At most %(number)s stations fit on this chart.") % {"number": max_count}
    if len(codes) > max_count:
        raise DomainError(too_many)
    if search_text := request.GET.get("add", "").strip():
        matches = (
            [by_code[search_text]]
            if search_text in by_code
            else search_stations(selection.all_stations, search_text)
        )
        if len(codes) == max_count:
            error_message = too_many
        elif len(matches) == 1:
            codes = list(dict.fromkeys([*codes, matches[0].code]))
        elif matches:
            error_message = _("Several stations match “%(text)s”. Choose one from the list.") % {
                "text": search_text
            }
        else:
            error_message = str(make_unknown_station_error(search_text))
    return {
        "picked": [by_code[code] for code in codes],
        "error_message": error_message,
        "search_text": search_text,
    }


def _redirect_to_picked_stations(request: HttpRequest, picked: list[StationRow]) -> HttpResponse:
    """Redirect to the URL with `picked` as its `stations` parameter, and without `add`."""
    query = request.GET.copy()
    query.setlist("stations", [station.code for station in picked])
    del query["add"]
    return redirect(f"{request.path}?{query.urlencode()}")


def profile(request: HttpRequest) -> HttpResponse:
    selection = select_stations(request, SeriesFilterForm)
    parameters = list_measured_parameters()
    standards = StandardSet()
    context = _parse_station_picker(request, selection, MAX_PROFILE_STATIONS)
    if context["search_text"] and not context["error_message"]:
        return _redirect_to_picked_stations(request, context["picked"])
    parameter = choose_parameter(selection.choices["parameter"], parameters)
    courses = group_by_course(selection.all_stations)
    course = request.GET.get("course", "")
    if course not in courses:  # the filters are not shown here, so they only choose the course to start on
        selected = set(selection.stations)
        course = max(courses, key=lambda name: len(selected.intersection(courses[name])), default="")
    span = selection.choices["span"] if "span" in request.GET else DEFAULT_PROFILE_YEARS
    context |= {
        "selection": selection,
        "parameter": parameter,
        "parameters": parameters,
        "courses": [] if context["picked"] else list(courses),
        "course": course,
        "station_query": selection.build_station_query(parameter),
        "spans": SPANS,
        "choices": {"span": span},
        "seasons": get_season_names(),
        "stations": context["picked"] or courses.get(course, []),
    }
    if len(context["stations"]) > 1 and (
        river_profile := build_profile(context["stations"], parameter, selection.layer, span)
    ):
        context["profile"] = river_profile
        context["figure"] = charts.build_profile_chart(river_profile, standards)
        context["sentence"] = river_profile.describe_extremum(
            get_harmful_direction(parameter.code, standards)
        )
        context["standards"] = (
            [standards.get_common_rules(river_profile.stations, river_profile.last_year)]
            if "shapes" in context["figure"]["layout"]
            else []
        )
    return render(request, "assessment/profile.html", context)


def _get_compared_parameters(request: HttpRequest, measured: list[Parameter]) -> list[Parameter]:
    codes = list(dict.fromkeys(filter(None, request.GET.getlist("parameters"))))
    if len(codes) > MAX_COMPARED_PARAMETERS:
        raise DomainError(
            _("At most %(number)s parameters fit on this chart.") % {"number": MAX_COMPARED_PARAMETERS}
        )
    return list(dict.fromkeys(map(find_parameter, codes))) or [choose_parameter("", measured)]


def compare(request: HttpRequest) -> HttpResponse:
    selection, measured = select_stations(request, SeriesFilterForm), list_measured_parameters()
    linked_codes = [selection.choices["station"]] if selection.choices["station"] else []
    context = _parse_station_picker(request, selection, MAX_COMPARED_STATIONS, linked_codes)
    stations = context["picked"]
    if context["search_text"] and not context["error_message"]:
        return _redirect_to_picked_stations(request, stations)
    parameters, start = _get_compared_parameters(request, measured), get_span_start(selection.choices["span"])
    records = dict(
        series.iterate_station_series([p.code for p in parameters], [p.pk for p in stations], selection.layer)
    )
    lines = [
        (station, parameter, days)
        for parameter in parameters
        for station in stations
        if parameter.code in records.get(station.pk, {})
        and len(days := select_days_since(records[station.pk][parameter.code], start))
    ]
    plotted_pairs = {(station, parameter) for station, parameter, _days in lines}
    context |= {
        "selection": selection,
        "choices": selection.choices,
        "spans": SPANS,
        "parameters": parameters,
        "other_parameters": [candidate for candidate in measured if candidate not in parameters]
        if len(parameters) < MAX_COMPARED_PARAMETERS
        else [],
        "figure": lines and charts.build_comparison_chart(lines),
        "panels": len({parameter for _station, parameter, _days in lines}),
        "missing": [
            f"{station}: {candidate}"
            for candidate in parameters
            for station in stations
            if (station, candidate) not in plotted_pairs
        ],
        "station_codes": [station.code for station in stations],
        "rows": [
            (
                station,
                parameter,
                selection.build_station_query(parameter),
                *map(series.to_date, days["day"][[0, -1]]),
                int(days["count"].sum()),
                np.quantile(days["mean"], [0, 0.5, 1]).tolist(),
            )
            for station, parameter, days in lines
        ],
    }
    return render(request, "assessment/compare.html", context)


def download_comparison(request: HttpRequest) -> StreamingHttpResponse:
    """The single measurements of the compared stations, parameters and years, at every depth."""
    selection = select_stations(request, SeriesFilterForm)
    ids = [
        station.pk for station in _parse_station_picker(request, selection, MAX_COMPARED_STATIONS)["picked"]
    ]
    stations = sorted(Station.objects.filter(pk__in=ids), key=lambda station: station.code)
    parameters = _get_compared_parameters(request, list_measured_parameters())
    values, first_day = Measurement.objects.current(), ""
    if start := get_span_start(selection.choices["span"]):
        # A day early, because the span starts in each station's own zone; the rows have the local date.
        values = values.filter(time__gte=datetime.combine(start, time(), UTC).timestamp() - DAY_SECONDS)
        first_day = start.isoformat()
    rows, date_index = export_rows(stations, parameters, values) if stations else (), HEADER.index("date")
    return build_csv_response(
        "comparison.csv", generate_csv_chunks(HEADER, (row for row in rows if row[date_index] >= first_day))
    )
