"""Starting, downloading and deleting a sweep or the thesis's study."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, require_role
from core.common.exceptions import DomainError
from core.common.export import build_csv_response, generate_csv_chunks
from research.laboratory import sweep_results, sweeps
from research.laboratory.forms.sweeps import SweepForm, ThesisStudyForm
from research.laboratory.views.families import build_family_tabs, get_requested_family


@require_role(Role.ANALYST)
def new_sweep_page(request: HttpRequest) -> HttpResponse:
    family = get_requested_family(request)
    form = SweepForm(request.POST if request.method == "POST" else None, family)
    return _handle_sweep_form(
        request, form, "laboratory/new_sweep.html", {"families": build_family_tabs(family)}
    )


@require_role(Role.ANALYST)
def thesis_study_page(request: HttpRequest) -> HttpResponse:
    return _handle_sweep_form(
        request,
        ThesisStudyForm(request.POST if request.method == "POST" else None),
        "laboratory/thesis_study.html",
        {},
    )


def _handle_sweep_form(
    request: HttpRequest, form: ThesisStudyForm | SweepForm, template: str, context: dict[str, Any]
) -> HttpResponse:
    if form.is_valid():
        try:
            return redirect(sweeps.start_sweep(form.build_sweep(), get_authenticated_user(request)))
        except DomainError as error:
            form.add_error(None, str(error))
    return render(request, template, context | {"form": form})


def download_sweep(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    header, rows = sweep_results.build_sweep_table(sweeps.find_sweep(pk))
    return build_csv_response(f"sweep-{pk}.csv", generate_csv_chunks(header, list(rows)))


@require_role(Role.ANALYST)
@require_POST
def delete_sweep(request: HttpRequest, pk: int) -> HttpResponse:
    sweeps.delete_sweep(sweeps.find_sweep(pk))
    messages.success(request, _("The sweep was deleted."))
    return redirect("laboratory:index")
