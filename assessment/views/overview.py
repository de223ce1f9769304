"""The overview: the map and the ranked list of stations."""

from collections.abc import Callable
from datetime import date
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import cache_control

from assessment import maps
from assessment.export import tables as export_tables
from assessment.filters import StationFilterForm, StationSelection, select_stations
from assessment.models import MapLayer
from assessment.setup_guide import get_setup_steps
from assessment.station_status import StationStatus, get_priority_key, get_statuses, summarize_statuses
from core.accounts.models import Role
from core.accounts.permissions import has_role
from core.common.charts import render_sparkline
from core.common.export import build_csv_response, generate_csv_chunks
from core.common.text import fold_text
from measurements import series
from measurements.selectors import DEFAULT_PARAMETER
from standards.classify import get_applied_standards

PAGE_SIZE = 25
SORT_ORDERS: dict[str, tuple[Any, Callable[[StationStatus], Any]]] = {
    "risk": (_("Highest risk first"), get_priority_key),
    "class": (
        _("Worst class first"),
        lambda status: (
            status.dormant,
            -(status.classification.rank if status.classification else 0),
            get_priority_key(status),
        ),
    ),
    "oxygen": (
        _("Lowest oxygen first"),
        lambda status: (not status.latest, status.dormant, status.latest.value if status.latest else 0),
    ),
    "age": (_("Longest unsampled first"), lambda status: status.latest.day if status.latest else date.max),
    "name": (_("By name"), lambda status: fold_text(str(status.station))),
}


class OverviewFilterForm(StationFilterForm):
    colour = forms.ChoiceField(label=_("Colour"), choices=[("risk", ""), ("class", "")], required=False)
    sort = forms.ChoiceField(
        label=_("Order"), choices=[(k, v[0]) for k, v in SORT_ORDERS.items()], required=False
    )


def _rank_stations(request: HttpRequest) -> tuple[StationSelection, list[StationStatus]]:
    selection = select_stations(request, OverviewFilterForm)
    statuses = get_statuses(selection.stations, selection.standards, selection.layer, selection.threshold)
    return selection, sorted(statuses, key=SORT_ORDERS[selection.choices["sort"] or "risk"][1])


def _add_sparklines(
    statuses: list[StationStatus], selection: StationSelection
) -> list[tuple[StationStatus, str]]:
    records = series.iterate_station_series(
        [DEFAULT_PARAMETER], [status.station.pk for status in statuses], selection.layer
    )
    thresholds = {status.station.pk: status.threshold for status in statuses}
    lines = {pk: render_sparkline(days[DEFAULT_PARAMETER]["mean"], thresholds[pk]) for pk, days in records}
    return [(status, lines.get(status.station.pk, "")) for status in statuses]


def overview(request: HttpRequest) -> HttpResponse:
    selection, ranked = _rank_stations(request)
    tables = get_applied_standards(status.classification for status in ranked)
    headline = summarize_statuses(ranked)
    colour = selection.choices["colour"] or ("risk" if headline.current_forecast_count else "class")
    page = Paginator(ranked, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "selection": selection,
        "steps": get_setup_steps(selection.standards, selection.all_stations)
        if has_role(request.user, Role.ADMIN)
        else [],
        "threshold": selection.threshold,
        "sort": selection.choices["sort"] or None,
        "orders": [(name, label) for name, (label, _key) in SORT_ORDERS.items()],
        "headline": headline,
        "page": page,
        "rows": _add_sparklines(list(page), selection),
        "has_map": any(station.is_located for station in selection.all_stations),
        "map": maps.build_station_map(ranked, colour, selection.query),
        "legend": maps.build_class_legend(tables) if colour == "class" else maps.build_risk_legend(ranked),
        "standards": tables,
        "has_saline_station": any(
            status.classification and status.classification.is_saline for status in page
        ),
    }
    return render(request, "assessment/overview.html", context)


def download(request: HttpRequest) -> StreamingHttpResponse:
    _selection, ranked = _rank_stations(request)
    rows = export_tables.build_status_rows(ranked)
    return build_csv_response("stations.csv", generate_csv_chunks(list(export_tables.STATUS_COLUMNS), rows))


@cache_control(private=True, max_age=30 * 24 * 3600)
def layer(request: HttpRequest, pk: int) -> HttpResponse:
    return HttpResponse(get_object_or_404(MapLayer, pk=pk).geojson, content_type="application/geo+json")
