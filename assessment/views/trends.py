"""Trends of one parameter across the network, and of all parameters at one station."""

from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from assessment import charts
from assessment.export import tables
from assessment.filters import StationSelection, select_stations
from assessment.forms import SPANS, SeriesFilterForm
from assessment.spans import get_span_start, select_days_since
from assessment.trends import TrendSummary, compute_station_trends, compute_trend, get_harmful_direction
from core.common.export import build_csv_response, generate_csv_chunks
from core.common.forms import parse_query_params
from measurements import series
from measurements.models import Parameter
from measurements.selectors import choose_parameter, list_measured_parameters
from measurements.views.station_context import get_station_context
from standards.selectors import StandardSet
from stations.selectors import StationRow

PAGE_SIZE = 40


def summarize_trends(
    selection: StationSelection, parameter: Parameter, span: int | None, standards: StandardSet
) -> list[tuple[StationRow, TrendSummary]]:
    """The fastest worsening first, and records that have ended after those that continue."""
    trends = compute_station_trends(selection.ids, parameter.code, selection.layer, span)
    harmful_direction = get_harmful_direction(parameter.code, standards)
    summaries = [
        (station, TrendSummary(parameter, trends[station.pk], harmful_direction))
        for station in selection.stations
        if station.pk in trends
    ]
    newest_year = max((trend.last_year for trend in trends.values() if trend), default=0)

    def has_ended(trend_summary: TrendSummary) -> bool:
        return not trend_summary.trend or trend_summary.trend.last_year < newest_year - 1

    return sorted(summaries, key=lambda pair: (has_ended(pair[1]), pair[1].sort_key))


def network_trends(request: HttpRequest) -> HttpResponse:
    selection, parameters = select_stations(request, SeriesFilterForm), list_measured_parameters()
    parameter = choose_parameter(selection.choices["parameter"], parameters)
    summaries = summarize_trends(selection, parameter, selection.choices["span"], StandardSet())
    summary_by_direction = {
        (trend_summary.trend is None, trend_summary.direction): trend_summary
        for _station, trend_summary in summaries
    }
    counts = Counter(
        (trend_summary.trend is None, trend_summary.direction) for _station, trend_summary in summaries
    )
    context = {
        "selection": selection,
        "choices": selection.choices,
        "parameter": parameter,
        "parameters": parameters,
        "spans": SPANS,
        "station_query": selection.build_station_query(parameter),
        "unsampled": len(selection.stations) - len(summaries),
        "counts": [
            (trend_summary.label, counts[kind]) for kind, trend_summary in summary_by_direction.items()
        ],
        "page": Paginator(summaries, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "assessment/trends.html", context)


def load_trends(request: HttpRequest) -> tuple[Parameter, list[tuple[StationRow, TrendSummary]]]:
    """Return the parameter and the trends that the query string selects."""
    selection = select_stations(request, SeriesFilterForm)
    parameter = choose_parameter(selection.choices["parameter"], list_measured_parameters())
    return parameter, summarize_trends(selection, parameter, selection.choices["span"], StandardSet())


def download(request: HttpRequest) -> StreamingHttpResponse:
    parameter, summaries = load_trends(request)
    rows = tables.build_trend_rows(summaries)
    return build_csv_response(
        f"trends-{parameter.code}.csv", generate_csv_chunks(list(tables.TREND_COLUMNS), rows)
    )


def station_trends(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    choices = parse_query_params(SeriesFilterForm, request)
    standards = StandardSet()
    complete_records = series.load_station_series(
        station_context.station.pk,
        [parameter.code for parameter in station_context.parameters],
        station_context.layer,
    )
    start = get_span_start(choices["span"])
    records = {
        code: part for code, days in complete_records.items() if len(part := select_days_since(days, start))
    }
    summaries = {
        parameter.code: TrendSummary(
            parameter,
            compute_trend(records[parameter.code]),
            get_harmful_direction(parameter.code, standards),
        )
        for parameter in station_context.parameters
        if parameter.code in records
    }
    context = station_context.context | {
        "choices": choices,
        "spans": SPANS,
        "trend_summaries": list(summaries.values()),
    }
    if trend_summary := summaries.get(station_context.parameter.code):
        context |= {
            "trend_summary": trend_summary,
            "figure": charts.build_trend_chart(trend_summary, records[station_context.parameter.code]),
        }
    return render(request, "assessment/station_trend.html", context)
