"""The yearly compliance report, and the values behind each of its figures."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from assessment.compliance import ComplianceReport, build_report, get_report_year
from assessment.compliance_rows import render_criterion_rows
from assessment.export.compliance import COMPLIANCE_COLUMNS, build_compliance_rows
from assessment.filters import StationSelection, select_stations
from assessment.forms import ClassFilterForm
from assessment.views.classes import get_years
from core.common.exceptions import NotFound
from core.common.export import build_csv_response, generate_csv_chunks
from measurements.series import load_station_series, to_date
from standards.compliance import assess_year
from standards.messages import format_estimate
from standards.rules import Rule
from standards.samples import Samples, select_samples
from standards.selectors import StandardSet
from standards.statistics import Estimate, compute_windows, find_exceedances

PAGE_SIZE = 50
VALUE_DIGITS = 5


class CriterionForm(ClassFilterForm):
    station = forms.CharField(label=gettext_lazy("Station"), strip=False)
    criterion = forms.IntegerField(label=gettext_lazy("Criterion"), min_value=1)


class SampleRow(NamedTuple):
    day: date
    value: str
    window_mean: str  # of the window that ends on `day`, for a rolling statistic
    is_outside: bool
    is_undecided: bool


def load_report(selection: StationSelection, standards: StandardSet) -> ComplianceReport:
    year = selection.choices["year"] or get_report_year(None, get_years(selection, standards))
    return build_report(selection, standards, year)


def compliance(request: HttpRequest) -> HttpResponse:
    selection = select_stations(request, ClassFilterForm)
    standards = StandardSet(selection.choices["standard"])
    years = get_years(selection, standards)
    report = build_report(selection, standards, get_report_year(selection.choices["year"], years))
    page = Paginator(report.assessed, PAGE_SIZE).get_page(request.GET.get("page"))
    forced = {"standard": standards.forced.code} if standards.forced else {}
    context = {
        "selection": selection,
        "years": sorted({*years, report.year}, reverse=True),
        "options": standards.by_code.values(),
        "today": timezone.localdate(),
        "report": report,
        "page": page,
        "entries": list(render_criterion_rows(page, selection.params | {"year": report.year} | forced)),
    }
    return render(request, "assessment/compliance.html", context)


def download(request: HttpRequest) -> StreamingHttpResponse:
    selection = select_stations(request, ClassFilterForm)
    report = load_report(selection, StandardSet(selection.choices["standard"]))
    rows = build_compliance_rows(report.entries, report.year)
    return build_csv_response(
        f"compliance-{report.year}.csv", generate_csv_chunks(list(COMPLIANCE_COLUMNS), rows)
    )


def criterion_values(request: HttpRequest) -> HttpResponse:
    selection = select_stations(request, CriterionForm)
    standards, (station,) = StandardSet(selection.choices["standard"]), selection.stations
    year = get_report_year(selection.choices["year"], get_years(selection, standards))
    records = load_station_series(station.pk, standards.required_codes, selection.layer)
    entry = assess_year(station, records, standards.get_lineage(station), year)
    criteria = entry.criteria
    if selection.choices["criterion"] > len(criteria):
        raise NotFound(_("The station's standard has no such criterion."))
    criterion = criteria[selection.choices["criterion"] - 1]
    samples, is_computed = select_samples(criterion.rule, records, station.elevation, year)
    context = {
        "selection": selection,
        "station": station,
        "year": year,
        "standard": entry.standard,
        "criterion": criterion,
        "source_code": "DO" if is_computed else criterion.rule.parameter,
        "rows": list(_build_sample_rows(criterion.rule, samples)),
    }
    return render(request, "assessment/compliance_values.html", context)


def _build_sample_rows(rule: Rule, samples: Samples) -> Iterator[SampleRow]:
    def format_value(values: list[float]) -> str:
        return format_estimate(Estimate(*values), rule.limit.finite_ends, VALUE_DIGITS)

    windows = compute_windows(rule, samples)
    masks = (mask.tolist() for mask in find_exceedances(rule.limit, windows))
    by_day = {
        day: (format_value(values), is_outside, may_be_outside and not is_outside)
        for (day, *values), is_outside, may_be_outside in zip(windows.tolist(), *masks, strict=True)
    }
    for day, *values in samples.tolist():
        yield SampleRow(to_date(day), format_value(values), *by_day.get(day, ("", False, False)))
