"""The printable bulletin, the workbook and the EFI download."""

from dataclasses import replace
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from assessment import charts, maps
from assessment.compliance import build_report, get_report_year
from assessment.compliance_rows import render_criterion_rows
from assessment.export.workbook import write_workbook
from assessment.filters import StationSelection, select_stations
from assessment.forms import WorkbookFilterForm, YearFilterForm
from assessment.profiles import build_profile, group_by_course
from assessment.spans import BULLETIN_TREND_YEARS, get_span_start, select_days_since
from assessment.station_status import StationStatus, get_priority_key, get_statuses, summarize_statuses
from assessment.trends import TrendSummary, compute_station_trends, compute_trend, get_harmful_direction
from assessment.views.classes import build_grades_context, count_classes, get_years
from core.common.compression import compress_quickly
from core.common.export import build_attachment_headers, build_csv_response
from forecasting import export
from forecasting.headlines import format_chance_scope
from forecasting.models import Forecast
from forecasting.selectors import get_station_forecasts
from forecasting.views.forecast import build_period_rows, get_summary_context
from measurements import series
from measurements.selectors import DEFAULT_PARAMETER
from standards.classify import get_applied_standards
from standards.network_classes import classify_stations, get_class_changes, get_recent_years
from standards.selectors import StandardSet
from stations.selectors import StationRow

MAX_LISTED_STATIONS = 50
MAX_NAMED_STATIONS = 5


def bulletin(request: HttpRequest) -> HttpResponse:
    """`year` chooses the year of the classes. Without it, each station has its latest, as on the map."""
    selection = select_stations(request, YearFilterForm)
    standards = selection.standards
    statuses = get_statuses(selection.stations, standards, selection.layer, selection.threshold)
    if year := selection.choices["year"]:
        classifications = classify_stations(selection.stations, standards, selection.layer, year)
        statuses = [
            replace(status, classification=classifications.get(status.station.pk)) for status in statuses
        ]
    ranked_statuses, years = sorted(statuses, key=get_priority_key), get_years(selection, standards)
    report = build_report(selection, standards, get_report_year(year, years))
    context = {
        "selection": selection,
        "today": timezone.localdate(),
        "threshold": selection.threshold,
        "year": year,
        "years": years,
        "report": report,
        "ranked": ranked_statuses,
        "headline": summarize_statuses(ranked_statuses),
        "standards": get_applied_standards(status.classification for status in ranked_statuses),
        "has_saline_station": any(
            status.classification and status.classification.is_saline for status in ranked_statuses
        ),
        "trend_years": BULLETIN_TREND_YEARS,
    }
    if len(ranked_statuses) == 1:
        context |= _build_station_context(selection, ranked_statuses[0], standards)
        context["entries"] = list(
            render_criterion_rows(report.assessed, selection.params | {"year": report.year})
        )
        return render(request, "assessment/bulletin_station.html", context)
    context |= _build_basin_context(selection, ranked_statuses, standards)
    return render(request, "assessment/bulletin_basin.html", context)


def _build_station_context(
    selection: StationSelection, status: StationStatus, standards: StandardSet
) -> dict[str, Any]:
    records = series.load_station_series(
        status.station.pk, standards.required_codes | {DEFAULT_PARAMETER}, selection.layer
    )
    parameters = {DEFAULT_PARAMETER: selection.oxygen} | standards.parameters
    start = get_span_start(BULLETIN_TREND_YEARS)
    trends = [
        TrendSummary(parameter, compute_trend(days), get_harmful_direction(code, standards))
        for code, parameter in parameters.items()
        if code in records and len(days := select_days_since(records[code], start))
    ]
    context: dict[str, Any] = {
        "status": status,
        "trend_summaries": [
            trend for trend in trends if trend.direction or trend.parameter.code == DEFAULT_PARAMETER
        ],
    }
    if status.classification:
        context |= build_grades_context(status.classification)
    if status.risk:
        forecast = Forecast.objects.select_related("station", "parameter").get(pk=status.risk.forecast_id)
        context["forecast_summary"] = forecast_summary = get_summary_context(
            forecast, status.threshold, risk_source=forecast, standards=standards
        )
        if DEFAULT_PARAMETER in records:
            forecast_summary["chance_scope"] = format_chance_scope(
                forecast, records[DEFAULT_PARAMETER], status.threshold
            )
        forecast_summary["rows"] = build_period_rows(
            forecast, forecast_summary["threshold"], forecast_summary["classes"]
        )
    return context


def _format_station_names(stations: list[StationRow]) -> str:
    names = ", ".join(map(str, stations[:MAX_NAMED_STATIONS]))
    remaining_count = len(stations) - MAX_NAMED_STATIONS
    return (
        _("%(names)s and %(number)s more") % {"names": names, "number": remaining_count}
        if remaining_count > 0
        else names
    )


def _build_class_context(selection: StationSelection, ranked_statuses: list[StationStatus]) -> dict[str, Any]:
    """The counts and the map, which show the same stations: the active ones, or all in a chosen year."""
    if selection.choices["year"]:
        ranked_statuses = [replace(status, dormant=False) for status in ranked_statuses]
    active = [status for status in ranked_statuses if not status.dormant]
    classifications = [
        status.classification for status in active if status.classification and status.classification.rank
    ]
    years = [classification.year for classification in classifications] or [selection.choices["year"]]
    if years == [None] or not classifications:
        return {}
    return {
        "first_class_year": min(years),
        "last_class_year": max(years),
        "counts": count_classes(get_applied_standards(classifications), classifications),
        "classless": len(active) - len(classifications),
        "map": maps.build_station_map(ranked_statuses, "class", selection.query),
    }


def _find_class_changes(
    selection: StationSelection, ranked_statuses: list[StationStatus], standards: StandardSet
) -> dict[int, int]:
    """Return `compare_years` by station id, where the class is from the newest year or the one before."""
    years = get_recent_years(
        {status.station.pk: status.classification for status in ranked_statuses if status.classification}
    )
    return get_class_changes(selection.stations, years, standards, selection.layer)


def _build_basin_context(
    selection: StationSelection, ranked_statuses: list[StationStatus], standards: StandardSet
) -> dict[str, Any]:
    oxygen, active = selection.oxygen, [status for status in ranked_statuses if not status.dormant]
    harmful_direction = get_harmful_direction(oxygen.code, standards)
    station_trends = compute_station_trends(selection.ids, oxygen.code, selection.layer, BULLETIN_TREND_YEARS)
    trends = {pk: TrendSummary(oxygen, trend, harmful_direction) for pk, trend in station_trends.items()}
    if year := selection.choices["year"]:
        compared = ranked_statuses
        worse = _("In %(year)s, the class was worse than the year before at: %(names)s.")
        better = _("In %(year)s, the class was better than the year before at: %(names)s.")
    else:
        compared = active
        worse = _("The class is worse than the year before at: %(names)s.")
        better = _("The class is better than the year before at: %(names)s.")
    changes = _find_class_changes(selection, compared, standards)
    points = {
        _("Oxygen was last measured below the threshold at: %(names)s."): [
            status for status in active if status.below_threshold
        ],
        _("Oxygen is likely to fall below the threshold at: %(names)s."): [
            status for status in active if status.risk and status.risk.likely
        ],
        _("Oxygen has been falling at: %(names)s."): [
            status
            for status in active
            if status.station.pk in trends and trends[status.station.pk].direction < 0
        ],
        worse: [status for status in compared if changes.get(status.station.pk, 0) > 0],
        better: [status for status in compared if changes.get(status.station.pk, 0) < 0],
    }
    context = _build_class_context(selection, ranked_statuses) | {
        "rows": [(status, trends.get(status.station.pk)) for status in ranked_statuses[:MAX_LISTED_STATIONS]],
        "unlisted": max(len(ranked_statuses) - MAX_LISTED_STATIONS, 0),
        "points": [
            text % {"year": year, "names": _format_station_names([status.station for status in statuses])}
            for text, statuses in points.items()
            if statuses
        ],
    }
    course, longest = max(
        group_by_course(selection.stations).items(), key=lambda item: len(item[1]), default=("", [])
    )
    if len(longest) <= MAX_LISTED_STATIONS and (
        profile := build_profile(longest, oxygen, selection.layer, BULLETIN_TREND_YEARS)
    ):
        context |= {
            "course": course,
            "profile": profile,
            "figure": charts.build_profile_chart(profile, standards),
            "extremum": profile.describe_extremum(-1),
        }
    return context


def workbook(request: HttpRequest) -> FileResponse:
    selection = select_stations(request, WorkbookFilterForm)
    file = write_workbook(selection, selection.choices["since"])
    content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    return FileResponse(
        file,
        content_type=content_type,
        headers=build_attachment_headers(f"{selection.title[:80]}-{timezone.localdate()}.xlsx"),
    )


def efi_download(request: HttpRequest) -> StreamingHttpResponse:
    selection = select_stations(request)
    chunks = export.generate_efi_chunks(get_station_forecasts(selection.ids, selection.layer))
    return compress_quickly(request, build_csv_response(f"forecasts-efi-{timezone.localdate()}.csv", chunks))
