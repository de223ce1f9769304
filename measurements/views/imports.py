"""Uploading, previewing, confirming and undoing."""

from typing import Any

from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from core.accounts.models import Role
from core.accounts.permissions import get_user, require_role
from core.common import charts
from core.common.exceptions import DomainError
from core.common.export import build_attachment_headers
from core.common.forms import format_form_errors
from core.common.pagination import load_page
from core.jobs.models import Status
from measurements.export import build_template_workbook
from measurements.importing import services, uploads
from measurements.importing.forms import ImportOptionsForm
from measurements.importing.messages import CODE_ANSWERS
from measurements.importing.report_types import ImportReport
from measurements.models import BatchKind, BatchState, ImportBatch, Measurement, Original
from measurements.parsing import limits
from measurements.selectors import get_batches, get_open_conflicts
from stations.models import Station

UPLOAD_KINDS = (BatchKind.STATIONS, BatchKind.FORECASTS, BatchKind.FILE)  # also the names of the file fields
PAGE_SIZE = 30
MAX_LISTED_VALUES = 200
MAX_LINKED_STATIONS = 8
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def _get_batch(pk: int) -> ImportBatch:
    return get_object_or_404(ImportBatch.objects.select_related("job", "user").defer("created"), pk=pk)


@require_role(Role.ADMIN)
def import_list(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            return redirect(_start_upload_preview(request))
        except DomainError as error:
            messages.error(request, str(error))
    is_automatic = "automatic" in request.GET
    batches = (
        get_batches(is_automatic=is_automatic).select_related("user").defer("report", "created", "choices")
    )
    batches = batches.annotate(counts=F("report__counts")).order_by("-created_at" if is_automatic else "-pk")
    context = {
        "page": load_page(batches.__getitem__, request.GET.get("page", ""), PAGE_SIZE),
        "is_automatic": is_automatic,
        "has_deliveries": is_automatic or get_batches(is_automatic=True).order_by("created_at")[:1].exists(),
        "most": limits.MAX_BYTES // limits.MEGABYTE,
    }
    return render(request, "measurements/imports.html", context)


def _start_upload_preview(request: HttpRequest) -> ImportBatch:
    kind = next((kind for kind in UPLOAD_KINDS if kind in request.FILES), BatchKind.FILE)
    if not (files := request.FILES.getlist(kind)):
        raise DomainError(_("Choose a file first."))
    batch = services.receive_uploads(files, get_user(request), kind)
    services.start_preview(batch, get_user(request), choices={}, detect_kind=True)
    return batch


@require_role(Role.ADMIN)
@never_cache
def import_page(request: HttpRequest, pk: int) -> HttpResponse:
    batch = _get_batch(pk)
    if request.method == "POST":
        try:
            _submit_options(request, batch)
        except DomainError as error:
            messages.error(request, str(error))
        return redirect(batch)
    job, report = batch.job, batch.report
    files = list(batch.originals.defer("content").order_by("pk"))
    report_files = {file.name: file for file in files if file.is_report}
    context: dict[str, Any] = {
        "batch": batch,
        "report": report,
        "counts": report.get("counts", {}),
        "job": job if job and job.status != Status.SUCCEEDED else None,
        "is_working": bool(job and not job.finished),
        "uploads": [file for file in files if not file.is_report],
        "changes_file": report_files.get(uploads.CHANGES_FILE_NAME),
        "exclusions_file": report_files.get(uploads.EXCLUSIONS_FILE_NAME),
        "plots": _build_plots(report),
        "linked_stations": [
            Station(code=station["code"], name=station["name"])
            for station in report.get("stations", [])[:MAX_LINKED_STATIONS]
        ],
    }
    if batch.kind == BatchKind.EDIT or (batch.sender and "columns" not in report):
        entered_values = Measurement.objects.filter(batch=batch).prefetch_related("station", "parameter")
        context["entered_values"] = entered_values.order_by("time", "pk")[:MAX_LISTED_VALUES]
    if batch.state == BatchState.PUBLISHED and context["counts"].get("conflicts"):
        context["open_conflict_count"] = get_open_conflicts(batch).count()
    if "columns" in report and not context["is_working"]:
        context |= _get_form_context(batch)
    return render(request, "measurements/import.html", context)


def _get_form_context(batch: ImportBatch) -> dict[str, Any]:
    form, report = ImportOptionsForm(batch), batch.report
    context = {"form": form, "column_groups": form.column_groups}
    if batch.state not in (BatchState.PENDING, BatchState.WRITING):
        return context
    return context | {
        "is_editable": True,
        "is_ready": report["counts"]["read"] and not report["doubts"] and "repeats" not in report,
        "meanings": [(value.partition(":")[0], value, name) for value, name in form.column_meanings.items()],
        "code_answers": [(str(answer), label) for answer, label in CODE_ANSWERS.items()],
        "stations": Station.objects.order_by("code").values_list("code", "name"),
    }


def _submit_options(request: HttpRequest, batch: ImportBatch) -> None:
    """Store only what was previewed: a changed option is previewed first, whichever button sent it."""
    form, user = ImportOptionsForm(batch, request.POST), get_user(request)
    if batch.kind not in UPLOAD_KINDS or not form.is_valid():
        raise DomainError(format_form_errors(form) or _("This import has already been stored."))
    if "switch_kind" in request.POST:
        kind = BatchKind.FILE if request.POST["switch_kind"] == BatchKind.FILE else BatchKind.STATIONS
        services.start_preview(batch, user, choices={}, kind=kind)
    elif "reset" in request.POST:
        services.start_preview(batch, user, choices={}, remember=False)
    elif "confirm" in request.POST and form.get_options() == batch.choices:
        services.start_import(batch, user, choices=batch.choices, conflicts=form.cleaned_data["conflicts"])
    else:
        services.start_preview(batch, user, choices=form.get_options(), remember=False)


def _build_plots(report: ImportReport) -> list[tuple[str, charts.Figure]]:
    parameters = {parameter["code"]: parameter for parameter in report.get("parameters", ())}
    plots = []
    for plot in report.get("plot", ()):
        parameter = parameters[plot["parameter"]]
        dots = charts.build_marker_trace(
            plot["y"], plot["y"], parameter["name"], charts.ACCENT, marker={"size": 5, "opacity": 0.7}
        )
        figure = charts.build_figure(
            [dots | {"x": plot["x"]}], y_title=parameter["unit"], xaxis={"type": "date"}
        )
        plots.append((parameter["name"], figure))
    return plots


@require_role(Role.ADMIN)
@require_POST
def import_undo(request: HttpRequest, pk: int) -> HttpResponse:
    batch = _get_batch(pk)
    services.start_undo(batch, get_user(request))
    return redirect(batch)


@require_role(Role.ADMIN)
@require_POST
def import_discard(request: HttpRequest, pk: int) -> HttpResponse:
    services.discard_batch(_get_batch(pk))
    return redirect("measurements:imports")


@require_role(Role.ADMIN)
@require_POST
def import_repeat(request: HttpRequest, pk: int) -> HttpResponse:
    """Preview a batch's files anew, as after an undo."""
    source = _get_batch(pk)
    batch = services.copy_batch(source, get_user(request))
    services.start_preview(batch, get_user(request), choices=source.choices, remember=False)
    return redirect(batch)


@require_role(Role.ADMIN)
def import_file(request: HttpRequest, pk: int, file: int) -> StreamingHttpResponse:
    original = get_object_or_404(Original, pk=file, batch=pk)
    headers = build_attachment_headers(original.name) | {"Content-Length": str(original.size)}
    return StreamingHttpResponse(
        uploads.stream_file(original), content_type="application/octet-stream", headers=headers
    )


@require_role(Role.ADMIN)
def import_template(request: HttpRequest) -> HttpResponse:
    return HttpResponse(
        build_template_workbook(),
        content_type=_XLSX,
        headers=build_attachment_headers("measurements-template.xlsx"),
    )
