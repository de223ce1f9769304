from datetime import timedelta
from urllib.parse import urlencode

from django import forms
from django.db.models import F
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from core.accounts.models import Role
from core.accounts.permissions import has_role
from core.common import charts
from core.common.forms import Form, parse_query_params
from measurements.corrections.forms import SINCE_LABEL, UNTIL_LABEL
from measurements.corrections.views import get_corrections
from measurements.readings.charts import build_record_chart
from measurements.readings.selectors import Record
from measurements.time_ranges import parse_time_range
from measurements.views.station_context import StationPageContext, get_station_context

MAX_LISTED_CORRECTIONS = 5
DEFAULT_SENSOR_SPAN = timedelta(days=29)


class RangeQuery(Form):
    since = forms.CharField(label=SINCE_LABEL, required=False)
    until = forms.CharField(label=UNTIL_LABEL, required=False)


def get_chart_source(station_context: StationPageContext) -> str:
    """The `source` of a figure that charts.js reloads for each range that the reader zooms to."""
    path = reverse("measurements:readings-chart", args=[station_context.station.code])
    return f"{path}?{station_context.query}"


def _build_chart(station_context: StationPageContext, since: str, until: str) -> charts.Figure:
    station = station_context.station
    time_range = parse_time_range(since, until, station.zone)
    record = Record(station, station_context.parameter, station_context.layer)
    figure = build_record_chart(record, time_range, station_context.threshold)
    if since and until:
        ends = (time_range.start, time_range.end)
        figure["layout"]["xaxis"]["range"] = [end.replace(tzinfo=None).isoformat() for end in ends]
    return figure


@require_safe
def readings_chart(request: HttpRequest, code: str) -> HttpResponse:
    return JsonResponse(
        _build_chart(get_station_context(request, code), **parse_query_params(RangeQuery, request))
    )


@require_safe
def readings_page(request: HttpRequest, code: str) -> HttpResponse:
    station_context, query = get_station_context(request, code), parse_query_params(RangeQuery, request)
    series = station_context.series
    if series and series.last_hour is not None and not any(query.values()):
        first_day = max(series.first_day, series.last_day - DEFAULT_SENSOR_SPAN)
        query = {"since": first_day.isoformat(), "until": series.last_day.isoformat()}
    figure = _build_chart(station_context, **query)
    context = station_context.context | {"figure": figure | {"source": get_chart_source(station_context)}}
    series_params = {"parameter": station_context.parameter.code, "layer": station_context.layer}
    context["download_query"] = urlencode(
        series_params | query | {"include_flagged": "true", "format": "csv"}
    )
    if has_role(request.user, Role.ADMIN):
        corrections = get_corrections().filter(
            choices__station=station_context.station.code, choices__parameter=station_context.parameter.code
        )
        with_reasons = corrections.defer("report", "created").annotate(reason=F("report__reason"))
        context["corrections"] = with_reasons.order_by("-pk")[:MAX_LISTED_CORRECTIONS]
    return render(request, "measurements/readings/page.html", context)
