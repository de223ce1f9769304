"""A station's values: the list, the export, the entry of a visit, and one value's history and correction."""

from datetime import date, datetime, timedelta
from urllib.parse import quote, urlencode

from django.contrib import messages
from django.db.models import OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from core.accounts.models import Role
from core.accounts.permissions import get_post_data, get_user, require_role
from core.common.exceptions import DomainError
from core.common.export import build_csv_response, generate_csv_chunks
from core.common.forms import parse_query_params
from measurements import services
from measurements.export import COMMON_PARAMETER_CODES, HEADER, export_rows
from measurements.forms import CorrectionForm, ValuesQuery, VisitForm
from measurements.models import (
    DETAIL_COLUMNS,
    Action,
    BatchState,
    ImportBatch,
    Measurement,
    Parameter,
    Series,
)
from measurements.parsing.types import TimeKind
from measurements.selectors import DEFAULT_PARAMETER, find_parameter, get_history, get_open_conflicts
from measurements.series import to_day_number
from measurements.timestamps import DAY_SECONDS
from stations.models import Station
from stations.selectors import find_station

PAGE_SIZE = 100
MAX_HISTORY_LENGTH = 200


def value_list(request: HttpRequest, code: str) -> HttpResponse:
    station, query = find_station(code), parse_query_params(ValuesQuery, request)
    current = Measurement.objects.current().filter(station=station)
    # For an EXISTS, PostgreSQL would read all of the station's values.
    last_time = Subquery(current.filter(parameter=OuterRef("pk")).order_by("-time").values("time")[:1])
    station_parameters = list(
        Parameter.objects.alias(last=last_time).filter(last__isnull=False).order_by("pk")
    )
    parameter = find_parameter(
        query["parameter"] or (station_parameters[0].code if station_parameters else DEFAULT_PARAMETER)
    )
    values = current.filter(parameter=parameter)
    if query["flagged"]:
        values = values.exclude(flag="")
    if query["until"]:
        values = values.filter(_build_until_filter(query["until"], station))
    if query["before"]:
        time, pk = map(int, query["before"].split("_"))
        values = values.filter(time__lte=time).exclude(time=time, pk__gte=pk)
    rows = list(values.order_by("-time", "-pk")[: PAGE_SIZE + 1])
    batches = ImportBatch.objects.only("name", "kind").in_bulk({row.batch_id for row in rows})
    for row in rows:
        row.station, row.batch = station, batches[row.batch_id]
    context = {
        "station": station,
        "parameter": parameter,
        "parameters": station_parameters
        if parameter in station_parameters
        else [parameter, *station_parameters],
        "query": query,
        "station_context": {"query": urlencode({"parameter": parameter.code})},
        "series_query": urlencode({"station": station.code, "parameter": parameter.code}, quote_via=quote),
        "rows": rows[:PAGE_SIZE],
        "with_depth": any(row.depth is not None or row.layer for row in rows),
        "with_details": any(row.details for row in rows),
        "conflict_count": get_open_conflicts().filter(station=station).count(),
        "next_cursor": f"{rows[-2].time}_{rows[-2].pk}" if len(rows) > PAGE_SIZE else "",
    }
    return render(request, "measurements/values.html", context)


def _build_until_filter(day: date, station: Station) -> Q:
    end = (to_day_number(day) + 1) * DAY_SECONDS
    offset = (
        station.zone.utcoffset(datetime.combine(max(day, date(1900, 1, 1)), datetime.max.time()))
        or timedelta()
    )
    is_date = Q(clock=TimeKind.DATE)
    condition = (is_date & Q(time__lt=end)) | (~is_date & Q(time__lt=end - int(offset.total_seconds())))
    return Q(time__lt=end + DAY_SECONDS) & condition


def value_page(request: HttpRequest, pk: int) -> HttpResponse:
    visible = Measurement.objects.filter(batch__state__in=[BatchState.PUBLISHED, BatchState.UNDONE])
    value = get_object_or_404(visible.select_related("station", "parameter"), pk=pk)
    initial = {"value": value.qualifier + value.formatted_value, "flagged": services.is_flag_editable(value)}
    form = CorrectionForm(get_post_data(Role.ADMIN, request), initial=initial)
    if form.is_valid():
        cleaned_data = form.cleaned_data
        try:
            batch = services.correct_value(
                value,
                cleaned_data["value"],
                cleaned_data["reason"],
                flagged=cleaned_data["flagged"],
                user=get_user(request),
            )
        except DomainError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, _("The correction is stored. The earlier value stays in the history."))
            return redirect("measurements:value", Measurement.objects.get(batch=batch).pk)
    context = {
        "value": value,
        "form": form,
        "Action": {action.name: action.value for action in Action},
        "history": get_history(value)[:MAX_HISTORY_LENGTH],
        "is_current": Measurement.objects.current().filter(pk=pk).exists(),
    }
    return render(request, "measurements/value.html", context)


def measurement_export(request: HttpRequest) -> StreamingHttpResponse:
    stations = [find_station(code) for code in dict.fromkeys(request.GET.getlist("station"))]
    parameters = [find_parameter(code) for code in request.GET.getlist("parameter")]
    name = f"measurements-{stations[0].code}.csv" if len(stations) == 1 else "measurements.csv"
    return build_csv_response(name, generate_csv_chunks(HEADER, export_rows(stations, parameters)))


_MAX_RESULT_FIELDS = 900  # under Django's DATA_UPLOAD_MAX_NUMBER_FIELDS of 1000


@require_role(Role.ADMIN)
def visit_form(request: HttpRequest) -> HttpResponse:
    code = request.POST.get("station") or request.GET.get("station", "")
    default_codes = set(
        Series.objects.filter(station__code=code).values_list("parameter__code", flat=True)
    ) or set(COMMON_PARAMETER_CODES)
    parameters = sorted(
        Parameter.objects.order_by("pk"), key=lambda parameter: parameter.code not in default_codes
    )[:_MAX_RESULT_FIELDS]
    form = VisitForm(parameters, request.POST or None, initial={"station": code})
    replaced: list[Measurement] = []
    if form.is_valid():
        cleaned = form.cleaned_data
        details = {name: cleaned[name] for name in DETAIL_COLUMNS if cleaned.get(name)}
        visit = services.Visit(
            cleaned["station"], cleaned["day"], cleaned["at"], cleaned["depth"], cleaned["results"], details
        )
        replaceable_ids = [int(pk) for pk in cleaned["replace"].split(",") if pk]
        try:
            batch = services.record_visit(visit, get_user(request), replaceable_ids)
        except services.UnconfirmedReplacementError as error:
            form.add_error(None, str(error))
            replaced = error.values
        except DomainError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, _("The visit is stored."))
            return redirect(batch)
    fields = {
        name: parameter.code in default_codes or bool(form[name].value())
        for name, parameter in form.parameters.items()
    }
    context = {
        "form": form,
        "replaced": [(value, form[f"value-{value.parameter_id}"].value()) for value in replaced],
        "replaced_ids": ",".join(str(value.pk) for value in replaced),
        "default_fields": [form[name] for name, is_visible in fields.items() if is_visible],
        "other_fields": [form[name] for name, is_visible in fields.items() if not is_visible],
        "stations": Station.objects.order_by("code").values_list("code", "name"),
    }
    return render(request, "measurements/visit.html", context)
