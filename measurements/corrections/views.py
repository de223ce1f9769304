from datetime import timedelta
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from core.accounts.models import Role
from core.accounts.permissions import get_user, require_role
from core.common.exceptions import DomainError
from core.jobs.models import Status
from measurements import maintenance
from measurements.corrections.forms import FORM_GROUPS, FORMS, ReasonForm
from measurements.corrections.jobs import start_correction
from measurements.models import BatchKind, BatchState, ImportBatch
from measurements.qc.forms import QC_FORMS
from measurements.time_ranges import parse_time_range
from stations.models import Station

PAGE_SIZE = 30
CHART_MARGIN = timedelta(days=1)


def get_corrections() -> QuerySet[ImportBatch]:
    states = (BatchState.PUBLISHED, BatchState.UNDONE)
    return ImportBatch.objects.filter(kind=BatchKind.CORRECTION, state__in=states).select_related("user")


@require_role(Role.ADMIN)
def correction_list(request: HttpRequest) -> HttpResponse:
    corrections = get_corrections().defer("report", "created").annotate(reason=F("report__reason"))
    groups = [
        (heading, [(kind, form.title, form.description) for kind, form in forms.items()])
        for heading, forms in FORM_GROUPS.items()
    ]
    page = Paginator(corrections.order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "measurements/corrections/list.html", {"groups": groups, "page": page})


@require_role(Role.ADMIN)
def correction_form(request: HttpRequest, kind: str) -> HttpResponse:
    """The operation is in the query string, so the POST of the reason applies exactly what was previewed."""
    if not (form_class := FORMS.get(kind) or QC_FORMS.get(kind)):
        raise Http404
    initial = request.GET.dict()
    initial.setdefault("source", initial.get("station" if kind == "merge-stations" else "parameter", ""))
    form = form_class(request.GET if "preview" in request.GET else None, initial=initial)
    if form.is_valid():
        try:
            return _preview_or_start(request, form.build_operation())
        except DomainError as error:
            form.add_error(None, str(error))
    stations = Station.objects.order_by("code").values_list("code", "name")
    return render(request, "measurements/corrections/form.html", {"form": form, "stations": stations})


def _preview_or_start(request: HttpRequest, operation: maintenance.Operation) -> HttpResponse:
    preview = maintenance.preview_operation(operation)
    form = ReasonForm(request.POST or None, initial={"previewed_title": preview.title})
    if form.is_valid():
        job = start_correction(operation, preview.value_count, get_user(request), **form.cleaned_data)
        return redirect(job)
    return render(request, "measurements/corrections/preview.html", {"form": form, "preview": preview})


@require_role(Role.ADMIN)
def correction_detail(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(get_corrections().defer("created"), pk=pk)
    undo_job = batch.job if batch.job and batch.job.status != Status.SUCCEEDED else None
    can_undo = batch.state == BatchState.PUBLISHED and (undo_job is None or undo_job.finished)
    context = {
        "batch": batch,
        "job": undo_job,
        "can_undo": can_undo,
        "readings_url": _get_readings_url(batch),
    }
    return render(request, "measurements/corrections/detail.html", context)


def _get_readings_url(batch: ImportBatch) -> str:
    """The chart around the range of a correction of one parameter, or an empty string."""
    fields = batch.choices
    if not all(fields.get(name) for name in ("station", "parameter", "since", "until")):
        return ""
    if not (station := Station.objects.filter(code=fields["station"]).first()):
        return ""
    time_range = parse_time_range(fields["since"], fields["until"], station.zone)
    query = {
        "parameter": fields["parameter"],
        "layer": fields.get("layer", ""),
        "since": (time_range.start - CHART_MARGIN).date(),
        "until": (time_range.end + CHART_MARGIN).date(),
    }
    return f"{reverse('measurements:readings', args=[station.code])}?{urlencode(query)}"
