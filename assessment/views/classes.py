"""Quality classes of the network in one year, and of one station in all years."""

from collections import Counter
from itertools import chain
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from assessment.export import tables as export_tables
from assessment.filters import StationSelection, select_stations
from assessment.forms import ClassFilterForm
from assessment.maps import build_class_legend
from assessment.spans import CLASS_PAGE_SIZE, EARLIER_CLASS_YEARS, get_judged_years
from core.common.export import build_csv_response, generate_csv_chunks
from core.common.forms import parse_query_params
from measurements import series
from measurements.views.station_context import get_station_context
from standards.classify import (
    Classification,
    classify_years,
    get_applied_standards,
)
from standards.models import Group
from standards.network_classes import (
    classify_stations,
    classify_stations_by_year,
    get_prevailing_year,
    rank_stations,
)
from standards.selectors import StandardRules, StandardSet
from stations.selectors import StationRow


def _get_present_groups(classifications: list[Classification]) -> list[Group]:
    present = {grade.rule.group for classification in classifications for grade in classification.grades}
    return [group for group in Group if group in present]


def _get_group_classifications(
    classification: Classification, groups: list[Group]
) -> list[Classification | None]:
    return list(map(classification.groups.get, groups))


def count_classes(
    standards: list[StandardRules], classifications: list[Classification]
) -> list[tuple[str, str, str, int]]:
    """Return the legend of the classes in `standards`, each entry with its number of stations."""
    counts = Counter(classification.numeral for classification in classifications)
    return [(style, numeral, name, counts[numeral]) for style, numeral, name in build_class_legend(standards)]


def get_years(selection: StationSelection, standards: StandardSet) -> range:
    is_network = len(selection.stations) == len(selection.all_stations)
    return get_judged_years(standards, selection.layer, None if is_network else selection.ids)


def _get_default_year(selection: StationSelection, standards: StandardSet) -> int | None:
    year = get_prevailing_year(classify_stations(selection.stations, standards, selection.layer))
    return year or next(iter(get_years(selection, standards)), None)


def network_classes(request: HttpRequest) -> HttpResponse:
    selection = select_stations(request, ClassFilterForm)
    standards = StandardSet(selection.choices["standard"])
    years = get_years(selection, standards)
    context: dict[str, Any] = {"selection": selection, "years": years, "ladders": standards.ladders}
    if not years:
        return render(request, "assessment/classes.html", context)
    year = selection.choices["year"] or _get_default_year(selection, standards) or years[0]
    classified_stations = rank_stations(selection.stations, standards, selection.layer, year)
    page = Paginator(classified_stations, CLASS_PAGE_SIZE).get_page(request.GET.get("page"))
    groups = _get_present_groups([classification for _station, classification in page])
    earlier = range(year - EARLIER_CLASS_YEARS, year)
    stations = [station for station, _classification in page]
    by_year = classify_stations_by_year(stations, standards, selection.layer, earlier)
    history = {station.pk: [classes.get(station.pk) for classes in by_year] for station in stations}
    applied = get_applied_standards(classification for _station, classification in classified_stations)
    context |= {
        "year": year,
        "earlier": earlier,
        "groups": groups,
        "page": page,
        "counts": count_classes(
            applied,
            [classification for _station, classification in classified_stations],
        ),
        "has_saline_station": any(classification.is_saline for _station, classification in page),
        "unsampled": len(selection.stations) - len(classified_stations),
        "unclassed": sum(not classification.rank for _station, classification in classified_stations),
        "standards": get_applied_standards(chain((pair[1] for pair in page), *history.values())),
        "rows": [
            (
                station,
                classification,
                _get_group_classifications(classification, groups),
                history[station.pk],
            )
            for station, classification in page
        ],
    }
    return render(request, "assessment/classes.html", context)


def load_classes(request: HttpRequest) -> tuple[int | None, list[tuple[StationRow, Classification]]]:
    """Return the year and the classes that the query string selects."""
    selection = select_stations(request, ClassFilterForm)
    standards = StandardSet(selection.choices["standard"])
    year = selection.choices["year"] or _get_default_year(selection, standards)
    return year, rank_stations(selection.stations, standards, selection.layer, year) if year else []


def download(request: HttpRequest) -> StreamingHttpResponse:
    year, classified_stations = load_classes(request)
    rows = export_tables.build_class_rows(classified_stations)
    chunks = generate_csv_chunks(list(export_tables.CLASS_COLUMNS), rows)
    return build_csv_response(f"classes-{year or ''}.csv", chunks)


def build_grades_context(classification: Classification) -> dict[str, Any]:
    """Return the context for `assessment/grades.html`."""
    table = classification.standard
    assert table
    return {
        "classification": classification,
        "has_saline_station": classification.is_saline,
        "class_name": table.classes[classification.rank - 1][2] if classification.rank else "",
        "bounded": table.classes[:-1],
        "deciding": [table.parameters[code] for code in classification.codes],
        "details": [
            (
                Group(name),
                group,
                [(table.parameters[grade.rule.parameter], grade) for grade in group.grades],
            )
            for name, group in classification.groups.items()
        ],
        "missing": [table.parameters[code] for code in classification.missing],
        "uncovered": not all(grade.covered for grade in classification.grades),
        "computed": any(grade.computed for grade in classification.grades),
        "has_class_range": any(grade.best != grade.worst for grade in classification.grades),
    }


def station_classes(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    station, choices = station_context.station, parse_query_params(ClassFilterForm, request)
    standards = StandardSet(choices["standard"])
    records = series.load_station_series(
        station_context.station.pk, standards.required_codes, station_context.layer
    )
    classifications = classify_years(records, station.elevation, standards.get_lineage(station))[::-1]
    context = station_context.context | {"ladders": standards.ladders, "choices": choices}
    if classifications:
        latest = next(
            (classification for classification in classifications if classification.rank), classifications[0]
        )
        selected = next(
            (classification for classification in classifications if classification.year == choices["year"]),
            latest,
        )
        groups = _get_present_groups(classifications)
        by_code = [
            {grade.rule.parameter: grade for grade in classification.grades}
            for classification in classifications
        ]
        codes = [code for code in standards.parameters if any(code in grades for grades in by_code)]
        context |= build_grades_context(selected) | {
            "groups": groups,
            "parameters": [standards.parameters[code] for code in codes],
            "standards": get_applied_standards(classifications),
            "rows": [
                (
                    classification,
                    _get_group_classifications(classification, groups),
                    [grades.get(code) for code in codes],
                )
                for classification, grades in zip(classifications, by_code, strict=True)
            ],
        }
    return render(request, "assessment/station_classes.html", context)
